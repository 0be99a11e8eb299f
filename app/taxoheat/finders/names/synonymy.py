"""Comparison of the taxonomy with a checklist: synonyms, homonyms, unknown names and different parents.

A rename is applied without review only if it is certain. If the checklist's record may concern another taxon, the
rename is proposed for review. If the record gives no single suitable name, the finding has no action.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from taxoheat.finders.names.taxon_index import NamedTaxa
from taxoheat.model.evidence import Fact, Facts
from taxoheat.model.evidence.checklists import (
    BracketedGenus,
    DifferentParent,
    ExistingDestination,
    MatchProblem,
    PossibleHomonym,
    RenameObstacle,
    RenameProblem,
    UnacceptedName,
    UncertainMatch,
    UncheckedName,
    UnknownName,
)
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.taxonomy import Taxon, list_path_taxa, move_lineage, trim_unnamed_ranks
from taxoheat.nomenclature.authorship import CitationMatch
from taxoheat.nomenclature.checklist import Checklist, NameMatch, NameUsage
from taxoheat.nomenclature.checklist_homonyms import Compatibility, is_same_kingdom
from taxoheat.nomenclature.ranks import STANDARD_RANKS
from taxoheat.nomenclature.scientific_name import NameKind, ScientificName, parse_name, parse_taxon

_CERTAIN_CONFIDENCE, _REVIEW_CONFIDENCE, _DOUBTFUL_CONFIDENCE = 0.95, 0.7, 0.4  # for ranking; not fitted


def find_checklist_conflicts(taxa: NamedTaxa, checklist: Checklist) -> Iterator[Finding]:
    matches = {taxon: checklist.match_taxon(taxon, taxa.ranks[len(taxon) - 1], taxa.ranks) for taxon in taxa.members}
    accepted_species = {
        taxon[: taxa.genus_rank + 1]: usage
        for taxon, match in matches.items()
        for usage in match.usages
        if usage.is_accepted and _is_species_of_own_genus(taxon, taxa.genus_rank)
    }
    covered_taxa = set()  # by the record of their species, and so not unknown
    for taxon, match in matches.items():
        if any(usage.is_accepted for usage in match.usages):
            yield from _report_accepted_name(taxa, checklist, taxon, matches)
        elif match.usages:
            yield from _report_synonym(taxa, checklist, taxon, match, accepted_species.get(taxon))
        elif match.homonyms:
            yield from _report_homonym(taxa, checklist, taxon, match.homonyms[0])
        elif usages := _find_species_usages(taxa, checklist, taxon):
            species = parse_taxon(taxon).cited_species
            is_accepted = any(usage.is_accepted for usage in usages)
            if not is_accepted and len(taxon) - 1 <= taxa.species_rank:
                facts = (UnacceptedName(checklist.title, species, usages),)
                yield from taxa.iter_findings(taxon, "synonym", _DOUBTFUL_CONFIDENCE, facts, None)
            if not is_accepted or _is_autonym(parse_taxon(taxon)) or not checklist.has_infraspecific_names:
                covered_taxa.add(taxon)
    remaining = {taxon: match for taxon, match in matches.items() if taxon not in covered_taxa}
    yield from _report_unknown_names(taxa, checklist, remaining)
    yield from _report_transfers(taxa, checklist, matches)


def _get_key(name: str) -> str:
    return parse_name(name).key


def _find_species_usages(taxa: NamedTaxa, checklist: Checklist, taxon: Taxon) -> tuple[NameUsage, ...]:
    """Return the usages of the species in a longer name, such as a subspecies, a cultivar or `Albula cf. vera`."""
    species = parse_taxon(taxon).cited_species
    parent = taxon[: min(len(taxon) - 1, taxa.species_rank)]
    return checklist.match_taxon((*parent, species), "species", taxa.ranks).usages if species else ()


def _is_species_of_own_genus(taxon: Taxon, genus_rank: int) -> bool:
    return len(taxon) - 1 > genus_rank and _get_key(parse_taxon(taxon).genus) == _get_key(taxon[genus_rank])


def _is_autonym(name: ScientificName) -> bool:
    return all(item.epithet == name.epithet for item in name.infraspecific_epithets)


def _find_project_path(taxa: NamedTaxa, usage: NameUsage, old: Taxon, rank: int) -> Taxon | None:
    """Return the path down to `rank` of the taxon or parent of `usage`, under its lowest parent in the project.

    Ranks that the checklist lacks keep their names from `old`, and so does a kingdom that the checklist has under
    another name or at another rank. Return None if that parent has several homonyms.
    """
    names_by_rank = dict([*usage.parents, (usage.rank, usage.accepted)])
    below: list[str] = []
    for level in range(rank, -1, -1):
        name = names_by_rank.get(taxa.ranks[level].casefold())
        is_above_checklist = name is None and not any(item.casefold() in names_by_rank for item in taxa.ranks[:level])
        homonyms = taxa.find_by_name(level, name) if name else []
        if is_above_checklist or old[: level + 1] in homonyms or is_same_kingdom(old[level], usage.parents):
            return (*old[: level + 1], *below)
        if homonyms:
            parent = NameUsage(name or "", name or "", taxa.ranks[level].casefold(), usage.parents)
            homonyms = [taxon for taxon in homonyms if _can_be_same_taxon(taxa, taxon, parent)]
        if homonyms:
            return (*homonyms[0], *below) if len(homonyms) == 1 else None
        below.insert(0, name or "")
    return tuple(below)


def _can_be_same_taxon(taxa: NamedTaxa, taxon: Taxon, usage: NameUsage) -> bool:
    """Return whether the project's `taxon` can be the accepted taxon of `usage`, and not a homonym of it."""
    accepted = usage._replace(name=usage.accepted)
    return not Checklist("", (accepted,)).match_taxon(taxon, usage.rank, taxa.ranks).homonyms


def _report_homonym(taxa: NamedTaxa, checklist: Checklist, taxon: Taxon, usage: NameUsage) -> Iterator[Finding]:
    return taxa.iter_findings(taxon, "homonym", _DOUBTFUL_CONFIDENCE, (PossibleHomonym(checklist.title, usage),), None)


def _has_single_replacement(usages: Sequence[NameUsage]) -> bool:
    """Return whether all `usages` give the same accepted name, without a caveat."""
    key = _get_key(usages[0].accepted)
    return bool(usages[0].accepted) and all(not usage.caveat and _get_key(usage.accepted) == key for usage in usages)


def _find_rename_obstacle(name: ScientificName, usage: NameUsage, rank: str) -> RenameObstacle | None:
    """Return why the accepted name of `usage` cannot replace `name` at `rank`, or None if it can."""
    accepted = parse_name(usage.accepted)
    if name.has_doubtful_genus or accepted.has_doubtful_genus:
        return RenameObstacle(RenameProblem.DOUBTFUL_GENUS, usage)
    # A species rank that holds a trinomial can take either a species or another trinomial.
    is_trinomial_replacement = rank == "species" and name.infraspecific_epithets and accepted.is_binomial
    if usage.rank and usage.rank != rank and rank in STANDARD_RANKS and not is_trinomial_replacement:
        return RenameObstacle(RenameProblem.OTHER_RANK, usage)
    if not accepted.can_rename or accepted.tail or not (name.can_rename or name.kind is NameKind.VIRUS):
        return RenameObstacle(RenameProblem.NOT_PLAIN_NAME, usage)
    if name.kind is not NameKind.VIRUS and _get_form(name) != _get_form(accepted) and not is_trinomial_replacement:
        return RenameObstacle(RenameProblem.OTHER_FORM, usage)
    return None


def _get_form(name: ScientificName) -> tuple[bool, bool, int]:
    return bool(name.epithet), bool(name.subgenus and not name.epithet), len(name.infraspecific_epithets)


def _find_review_reason(name: ScientificName, match: NameMatch) -> UncertainMatch | None:
    """Return why `match` may concern another taxon than `name`, or None if it is certain."""
    if match.rivals:
        return UncertainMatch(MatchProblem.RIVAL_USAGE, match.rivals[0])
    if match.compatibility is not Compatibility.COMPATIBLE:
        return UncertainMatch(MatchProblem.OTHER_GROUP, match.usages[0])
    if all(usage.compare_authors(name) is CitationMatch.CONTRADICTORY for usage in match.usages):
        return UncertainMatch(MatchProblem.OTHER_AUTHORS, match.usages[0])
    return None if name.can_rename else UncertainMatch(MatchProblem.NOT_BINOMIAL, match.usages[0])


def _collect_facts(*facts: Fact | None) -> Facts:
    return tuple(filter(None, facts))


def _report_synonym(
    taxa: NamedTaxa, checklist: Checklist, taxon: Taxon, match: NameMatch, accepted_species: NameUsage | None
) -> Iterator[Finding]:
    """Yield the findings on a synonym. `accepted_species` is a species that the checklist keeps in this genus."""
    name, usage = parse_taxon(taxon), match.usages[0]
    status = UnacceptedName(checklist.title, name.canonical, match.usages)
    if not _has_single_replacement(match.usages):
        return taxa.iter_findings(taxon, "synonym", _DOUBTFUL_CONFIDENCE, (status,), None)
    obstacle = _find_rename_obstacle(name, usage, taxa.ranks[len(taxon) - 1].casefold())
    destination = None if obstacle else _resolve_accepted_taxon(taxa, usage, taxon)
    if destination is None:
        return taxa.iter_findings(taxon, "synonym", _DOUBTFUL_CONFIDENCE, _collect_facts(status, obstacle), None)
    review_reason = _find_review_reason(name, match)
    if accepted_species and not review_reason:
        review_reason = UncertainMatch(MatchProblem.ACCEPTED_SPECIES, accepted_species)
    facts = _collect_facts(status, review_reason, ExistingDestination() if destination in taxa.members else None)
    confidence = _REVIEW_CONFIDENCE if review_reason else _CERTAIN_CONFIDENCE
    return taxa.iter_findings(taxon, "synonym", confidence, facts, partial(move_lineage, taxon=destination))


def _resolve_accepted_taxon(taxa: NamedTaxa, usage: NameUsage, taxon: Taxon) -> Taxon | None:
    """Return the destination of a synonym's entries.

    A new name keeps the old parent, except a species of another genus.
    """
    rank, old, accepted = len(taxon) - 1, parse_name(taxon[-1]), parse_name(usage.accepted)
    parent: Taxon | None = taxon[:-1]
    if old.is_epithet:
        new_name = accepted.canonical.partition(f"{accepted.genus} ")[2]
    else:
        is_underscored = "_" in old.text and " " not in old.text
        new_name = usage.accepted.replace(" ", "_") if is_underscored else usage.accepted
        # A strain is kept, unless the checklist's synonym includes it.
        if old.tail and old.key != _get_key(usage.name):
            new_name = old.replace_species(usage.accepted) or ""
    if accepted.epithet and taxa.genus_rank < rank:
        if rank > taxa.species_rank:
            return (*taxon[:-1], new_name) if accepted.binomial == parse_taxon(taxon).binomial else None
        if _get_key(accepted.genus) != _get_key(taxon[taxa.genus_rank]):
            genus = _resolve_accepted_genus(taxa, usage, taxon)
            parent = genus and (*genus, *[""] * (rank - len(genus)))
    if parent is None or not new_name:
        return None
    homonyms = [item for item in taxa.find_by_name(rank, new_name) if _can_be_same_taxon(taxa, item, usage)]
    if sister := next((item for item in homonyms if item[:-1] == parent), None):
        return sister
    if accepted.epithet or not homonyms:
        return (*parent, new_name)
    return homonyms[0] if len(homonyms) == 1 else None


def _resolve_accepted_genus(taxa: NamedTaxa, usage: NameUsage, old: Taxon) -> Taxon | None:
    accepted = parse_name(usage.accepted)
    listed_genus = dict(usage.parents).get("genus", "")
    name = listed_genus if _get_key(listed_genus) == _get_key(accepted.genus) else accepted.genus
    parents = tuple(parent for parent in usage.parents if parent[0] != "genus")
    return _find_project_path(taxa, NameUsage(name, name, "genus", parents), old, taxa.genus_rank)


def _report_accepted_name(
    taxa: NamedTaxa, checklist: Checklist, taxon: Taxon, matches: dict[Taxon, NameMatch]
) -> Iterator[Finding]:
    """Yield the findings on a genus in brackets, or on another parent.

    Only the lowest parent that both sources name is compared. A difference above it concerns a higher taxon.
    """
    usages = matches[taxon].usages
    usage, name = usages[0], parse_taxon(taxon)
    if parse_name(usage.accepted).has_doubtful_genus and not name.has_doubtful_genus:
        doubt = BracketedGenus(checklist.title, name.canonical, usage.accepted)
        yield from taxa.iter_findings(taxon, "parent", _DOUBTFUL_CONFIDENCE, (doubt,), None)
        return
    names_by_rank = dict(usage.parents)
    parent = max(
        (item for item in list_path_taxa(taxon[:-1]) if taxa.ranks[len(item) - 1].casefold() in names_by_rank),
        default=(),
    )
    is_ambiguous = len({item.parents for item in usages}) > 1
    if not parent or is_ambiguous or usage.rank != taxa.ranks[len(taxon) - 1].casefold() or name.epithet:
        return
    parent_keys = {parse_taxon(parent).key, *(_get_key(item.accepted) for item in matches[parent].usages)}
    if parent_keys.intersection(map(_get_key, names_by_rank.values())) or is_same_kingdom(parent[-1], usage.parents):
        return
    parent_rank = taxa.ranks[len(parent) - 1]
    expected = names_by_rank[parent_rank.casefold()]
    parent_path = _find_project_path(taxa, usage, taxon, len(taxon) - 2)
    facts = (DifferentParent(checklist.title, taxon[-1], parent_rank, expected, parent[-1]),)
    change = partial(move_lineage, taxon=parent_path) if parent_path else None
    yield from taxa.iter_findings(taxon, "parent", _REVIEW_CONFIDENCE, facts, change)


def _report_unknown_names(taxa: NamedTaxa, checklist: Checklist, matches: dict[Taxon, NameMatch]) -> Iterator[Finding]:
    """Yield the names that were not looked up, and the missing ones within the ranks and groups of `checklist`."""
    latin = [taxon for taxon in matches if parse_taxon(taxon).is_latin]
    checked = [taxon for taxon in latin if checklist.is_checked(parse_taxon(taxon))]
    total_counts = Counter(map(len, checked))
    known_counts = Counter(len(taxon) for taxon in latin if matches[taxon].usages)
    covered_depths = {depth for depth in known_counts if 2 * known_counts[depth] >= total_counts[depth]}
    for taxon in latin:
        name, parent = parse_taxon(taxon), trim_unnamed_ranks(taxon[:-1])
        if matches[taxon].usages or matches[taxon].homonyms:
            continue
        subject = checklist.title, name.canonical, taxa.ranks[len(taxon) - 1]
        parent_is_listed = parent in matches and bool(matches[parent].usages) and known_counts[len(taxon)] > 0
        parents_are_unlisted = len(taxon) in covered_depths and not known_counts[len(parent)]
        is_checked = checklist.is_checked(name)
        if not is_checked and known_counts[len(taxon)]:
            yield from taxa.iter_findings(taxon, "unchecked", _DOUBTFUL_CONFIDENCE, (UncheckedName(*subject),), None)
        elif is_checked and (parent_is_listed or parents_are_unlisted):
            facts = (UnknownName(*subject, checklist.get_similar_name(name)),)
            yield from taxa.iter_findings(taxon, "unknown", _DOUBTFUL_CONFIDENCE, facts, None)


def _report_transfers(taxa: NamedTaxa, checklist: Checklist, matches: dict[Taxon, NameMatch]) -> Iterator[Finding]:
    """Yield the entries without a species whose organism name `checklist` has transferred to another genus."""
    rank = taxa.genus_rank
    for genus in (taxon for taxon in taxa.members if len(taxon) == rank + 1):
        entries_by_species: dict[str, list[int]] = {}
        for entry in taxa.members[genus].tolist():
            organism = parse_name(taxa.data.organisms[entry])
            has_same_genus = organism.is_binomial and _get_key(organism.genus) == _get_key(genus[-1])
            if has_same_genus and not organism.has_doubtful_genus and not any(taxa.taxonomy.paths[entry][rank + 1 :]):
                entries_by_species.setdefault(organism.binomial, []).append(entry)
        own_keys = {_get_key(genus[-1]), *(_get_key(usage.accepted) for usage in matches[genus].usages)}
        for species, entries in entries_by_species.items():
            name, match = parse_name(species), checklist.match_taxon((*genus, species), "species", taxa.ranks)
            if not match.usages or _get_key(parse_name(match.usages[0].accepted).genus) in own_keys:
                continue
            # The rank is not compared, since only the genus of the accepted name is used.
            usages = [item._replace(accepted=_get_species(item.accepted), rank="") for item in match.usages]
            is_applicable = _has_single_replacement(usages) and not _find_rename_obstacle(name, usages[0], "species")
            destination = _resolve_accepted_genus(taxa, usages[0], genus) if is_applicable else None
            review_reason = _find_review_reason(name, match)
            facts = _collect_facts(UnacceptedName(checklist.title, name.canonical, match.usages), review_reason)
            confidence = _REVIEW_CONFIDENCE if review_reason else _CERTAIN_CONFIDENCE
            for entry in entries:
                current = taxa.taxonomy.lineages[entry]
                yield Finding(
                    entry,
                    FindingKind.NAME,
                    rank,
                    confidence if destination else _DOUBTFUL_CONFIDENCE,
                    current,
                    move_lineage(current, destination) if destination else current,
                    facts,
                    explicit_action=FindingAction.REFILE if destination else FindingAction.NONE,
                    group=f"transfer: {genus[-1]} to {destination[-1]}" if destination else f"transfer: {species}",
                )


def _get_species(text: str) -> str:
    """Return the binomial of a certain name `text`, or else `text`."""
    name = parse_name(text)
    return name.binomial if name.can_rename and name.is_binomial else text
