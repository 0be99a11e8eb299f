"""The part of a nomenclatural checklist that a project stores, and the look-up of a taxon in it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from taxoheat.nomenclature.authorship import CitationMatch, compare_citations
from taxoheat.nomenclature.checklist_homonyms import Compatibility, RankedNames, compare_classifications
from taxoheat.nomenclature.ranks import RANK_LEVELS, TOP_TAXON_RANKS
from taxoheat.nomenclature.scientific_name import ScientificName, parse_name, parse_taxon


class NameUsage(NamedTuple):
    """A checklist's record of one name. The names have no authors.

    `accepted` is the name itself, or the accepted name of a synonym, or "" if the name is not accepted and has no
    replacement. `rank` and `parents` are those of the accepted taxon. `parents` has a (rank, name) pair for each
    ancestor, highest first. `caveat` is a status, such as `misapplied`, that forbids a rename to `accepted`.
    """

    name: str
    accepted: str
    rank: str = ""
    parents: tuple[tuple[str, str], ...] = ()
    year: int | None = None
    type_species: str = ""
    authors: str = ""
    caveat: str = ""

    @property
    def is_accepted(self) -> bool:
        return parse_name(self.accepted).key == parse_name(self.name).key

    def compare_authors(self, name: ScientificName) -> CitationMatch:
        return compare_citations(name.authors, f"{self.year or ''} {self.authors}")


class NameMatch(NamedTuple):
    """The usages of a taxon's name.

    Attributes
    ----------
    usages : those that fit the taxon best, with their `compatibility`; several only if the name is ambiguous
    rivals : those that fit less well but may be meant, and have another accepted name
    homonyms : those of another group
    """

    usages: tuple[NameUsage, ...] = ()
    compatibility: Compatibility = Compatibility.OTHER_GROUP
    rivals: tuple[NameUsage, ...] = ()
    homonyms: tuple[NameUsage, ...] = ()


@dataclass(frozen=True)
class Checklist:
    """Name usages from one checklist.

    Attributes
    ----------
    missing : each name that was looked up and not found, with the most similar name or ""
    is_complete : whether `usages` is the whole checklist; otherwise it concerns the names that were looked up
    path, name_count : the checklist's file and its size in names, for the look-up of further names
    scope : a taxon that the checklist omits, or a code of nomenclature, that covers all names; or ""
    """

    title: str
    usages: tuple[NameUsage, ...] = ()
    missing: Mapping[str, str] = field(default_factory=dict)
    is_complete: bool = False
    path: str = ""
    name_count: int = 0
    scope: str = ""

    @cached_property
    def _usages_by_key(self) -> dict[str, list[NameUsage]]:
        usages = defaultdict(list)
        for usage in self.usages:
            usages[parse_name(usage.name).key].append(usage)
        return dict(usages)

    @cached_property
    def _similar_names(self) -> dict[str, str]:
        return {parse_name(name).key: similar for name, similar in self.missing.items()}

    @cached_property
    def has_infraspecific_names(self) -> bool:
        return any(parse_name(usage.accepted).infraspecific_epithets for usage in self.usages)

    def is_checked(self, name: ScientificName) -> bool:
        """Return whether it is known if the checklist has `name`."""
        return self.is_complete or name.key in self._usages_by_key or name.key in self._similar_names

    def get_similar_name(self, name: ScientificName) -> str:
        return self._similar_names.get(name.key, "")

    def match_taxon(self, taxon: Sequence[str], rank: str, ranks: Sequence[str] = ()) -> NameMatch:
        """Look up the last name of the lineage `taxon`, which has `rank`. `ranks` are those of the lineage.

        A species with a strain that is not listed is looked up without the strain. Usages are distinguished by their
        rank, their ancestors and their authors. Among equals, an accepted name takes precedence over a synonym.
        """
        name, rank = parse_taxon(taxon), rank.casefold()
        usages = self._usages_by_key.get(name.key, [])
        if not usages and name.can_rename and name.tail and not name.infraspecific_epithets:
            usages = self._usages_by_key.get(parse_name(name.binomial).key, [])
        if not usages:
            return NameMatch()
        ancestors, is_covered = self._list_ancestors(taxon, ranks)
        if name.epithet and rank not in RANK_LEVELS:
            rank = "species"
        compatibilities = {
            usage: compare_classifications(ancestors, (("", self.scope), *usage.parents), rank, is_covered)
            for usage in usages
        }
        homonyms = tuple(usage for usage in usages if compatibilities[usage] is Compatibility.OTHER_GROUP)
        usages = [usage for usage in usages if usage not in homonyms]
        if not usages:
            return NameMatch(homonyms=homonyms)
        cited = [usage for usage in usages if name.authors and usage.compare_authors(name) is CitationMatch.AGREEING]
        if cited:
            usages = [usage for usage in usages if usage.compare_authors(name) is not CitationMatch.CONTRADICTORY]
        ancestor_keys = {parse_name(ancestor).key for _, ancestor in ancestors}

        def score_usage(usage: NameUsage) -> tuple[bool, Compatibility, bool, bool, int]:
            shared_count = len(ancestor_keys.intersection(parse_name(parent).key for _, parent in usage.parents))
            is_accepted, is_cited = usage.is_accepted, usage in cited
            return usage.rank in (rank, ""), compatibilities[usage], is_cited, is_accepted, shared_count * is_accepted

        best_score = max(map(score_usage, usages))
        best = tuple(usage for usage in usages if score_usage(usage) == best_score)
        accepted_keys = {parse_name(usage.accepted).key for usage in best}
        rivals = tuple(usage for usage in usages if parse_name(usage.accepted).key not in accepted_keys)
        return NameMatch(best, best_score[1], rivals, homonyms)

    def _list_ancestors(self, taxon: Sequence[str], ranks: Sequence[str]) -> tuple[RankedNames, bool]:
        """Return the ancestors of `taxon`, and whether the checklist has any of them above the genus.

        The result includes the accepted names of the ancestors, and their parents in the checklist.
        """
        names = [parse_name(text) for text in taxon]
        genus = parse_taxon(taxon).genus
        own, listed = [("", name.homonym_group) for name in names if name.homonym_group], []
        if len(taxon) == 1 and names[0].canonical in TOP_TAXON_RANKS:
            own.append(("", names[0].text))  # the domain Bacteria is not the insect genus
        for index, name in enumerate(names[:-1]):
            rank = ranks[index].casefold().replace("superkingdom", "domain") if index < len(ranks) else ""
            if not name.key or name.canonical == genus or rank == "genus":
                continue
            matches = [usage for usage in self._usages_by_key.get(name.key, []) if usage.accepted and not usage.caveat]
            matches = [usage for usage in matches if usage.is_accepted] or matches
            matches = [usage for usage in matches if usage.rank not in ("genus", "subgenus")]
            own.append((rank, name.text))
            if len(matches) == 1:
                listed += [*matches[0].parents, (matches[0].rank, matches[0].accepted)]
        # The project's own names come first, and so decide the group if the two contradict each other.
        return [*own, *listed], bool(listed)

    def find_usages(self, taxon: Sequence[str], rank: str) -> list[NameUsage]:
        """Return the usages that fit `taxon` best. See `match_taxon`."""
        return list(self.match_taxon(taxon, rank).usages)

    def get_year(self, taxon: Sequence[str], rank: str) -> int | None:
        """Return the earliest year among the usages of `taxon` at `rank`, or None."""
        return min((usage.year for usage in self.find_usages(taxon, rank) if usage.year), default=None)

    def get_type_species(self, genus: Sequence[str]) -> str:
        """Return the binomial of the type species of `genus`, or "" if it is unknown or now in another genus."""
        species = parse_name(next((usage.type_species for usage in self.find_usages(genus, "genus")), ""))
        return species.binomial if parse_name(species.genus).key == parse_taxon(genus).key else ""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON-serialisable values. A usage has its `parents` as an index into `lineages`."""
        lineages: dict[RankedNames, int] = {}
        usages = [(*usage[:3], lineages.setdefault(usage.parents, len(lineages)), *usage[4:]) for usage in self.usages]
        source = {name: getattr(self, name) for name in _SOURCE_FIELDS}
        return {"title": self.title, "usages": usages, "lineages": list(lineages), "missing": self.missing, **source}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Checklist:
        """Read the result of `to_dict`, or that of project format 2, in which each usage has its own `parents`."""
        lineages = {index: tuple(map(tuple, parents)) for index, parents in enumerate(fields.get("lineages", ()))}
        usages = tuple(
            NameUsage(name, accepted, rank, lineages[parents] if lineages else tuple(map(tuple, parents)), *others)
            for name, accepted, rank, parents, *others in fields["usages"]
        )
        source = {name: fields[name] for name in _SOURCE_FIELDS if name in fields}
        return cls(fields["title"], usages, fields["missing"], **source)


_SOURCE_FIELDS = ("is_complete", "path", "name_count", "scope")
