"""Another taxonomy as a second opinion: each entry that it classifies differently gets an `Opinion`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from taxoheat.model.curation import Curation, EntryState, Opinion
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Lineage, Taxon, Taxonomy, list_path_taxa, select_ranks
from taxoheat.nomenclature.ranks import match_ranks
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon


def compute_opinion_states(
    curation: Curation, ids: Sequence[str], table: TaxonomyTable, source: str, reasons: Mapping[str, str]
) -> dict[int, EntryState]:
    """Return the states that change. Earlier opinions of `source` are replaced; `reasons` are its reasons, by id.

    An unnamed rank in `table` gives no opinion. Excluded entries get none.
    """
    rank_indices, rule = match_ranks(table.ranks, curation.ranks), curation.rule | table.rule
    convert_lineage = cache(lambda lineage: rule.to_path(select_ranks(lineage, rank_indices)))
    paths_by_id = dict(zip(table.ids, map(convert_lineage, table.lineages), strict=True))
    unnamed = ("",) * len(curation.ranks)
    their_paths = [paths_by_id.get(name, unnamed) for name in ids]
    renames = _detect_renames(curation.taxonomy, their_paths)
    genus_rank = find_rank_index("genus", curation.ranks)

    @cache
    def propose_lineage(lineage: Lineage, their_path: Taxon) -> Lineage:
        path, names = curation.rule.to_path(lineage), list(lineage)
        is_moved, has_genus = False, any(their_path[genus_rank : genus_rank + 1])
        for rank, name in enumerate(their_path):
            new_name = renames.get(path[: rank + 1])
            if name:
                is_same = _is_same_name(path[: rank + 1], their_path[: rank + 1])
                names[rank] = lineage[rank] if is_same else name
                is_moved = bool(path[rank]) and not is_same and name != new_name
            elif is_moved and not (rank > genus_rank and has_genus):  # an epithet survives a move of genus
                names[rank] = ""
            elif new_name:
                names[rank] = new_name
        return tuple(names)

    states = {}
    for entry, (state, their_path) in enumerate(zip(curation.states, their_paths, strict=True)):
        opinions = tuple(opinion for opinion in state.opinions if opinion.source != source)
        lineage = state.lineage if state.excluded else propose_lineage(state.lineage, their_path)
        if lineage != state.lineage:
            opinions += (Opinion(source, lineage, reason=reasons.get(ids[entry], "")),)
        if set(opinions) != set(state.opinions):
            states[entry] = replace(state, opinions=opinions)
    return states


def _is_same_name(ours: Taxon, theirs: Taxon) -> bool:
    return parse_name(ours[-1]).key == parse_name(theirs[-1]).key or parse_taxon(ours).key == parse_taxon(theirs).key


def _detect_renames(taxonomy: Taxonomy, their_paths: Sequence[Taxon]) -> dict[Taxon, str]:
    """Return the new name of each taxon for which over 50% of members have it in `their_paths`, and none has the old
    one.
    """
    votes: dict[Taxon, Counter[str]] = defaultdict(Counter)
    for (path, their_path), count in Counter(zip(taxonomy.paths, their_paths, strict=True)).items():
        for taxon in list_path_taxa(path):
            their_taxon = their_path[: len(taxon)]
            votes[taxon][taxon[-1] if _is_same_name(taxon, their_taxon) else their_taxon[-1]] += count
    used_names = {(len(taxon), taxon[-1]) for taxon in votes}
    renames = {}
    for taxon, names in votes.items():
        name, count = names.most_common(1)[0]
        if name and 2 * count > names.total() and taxon[-1] not in names and (len(taxon), name) not in used_names:
            renames[taxon] = name
    return renames


def match_unranked_lineages(taxonomy: Taxonomy, name_lists: Mapping[str, Sequence[str]]) -> dict[str, Lineage]:
    """Return, for each of `name_lists` (unranked, highest first), the lowest taxon of `taxonomy` in it, as a
    lineage.
    """
    taxa_by_name: dict[str, list[Taxon]] = defaultdict(list)
    for taxon in (node for nodes in taxonomy.nodes for node in nodes if node[-1]):
        taxa_by_name[parse_name(taxon[-1]).key].append(taxon)

    def find_lowest_taxon(names: list[str]) -> Taxon:
        while names:
            ancestor_names, candidates = Counter(names[:-1]), taxa_by_name.get(names[-1], [])
            parents = {taxon: Counter(parse_name(name).key for name in taxon[:-1] if name) for taxon in candidates}
            # The same epithet occurs in many genera.
            matches = [
                taxon
                for taxon in candidates
                if not parse_name(taxon[-1]).is_epithet or not parents[taxon] - ancestor_names
            ]
            if matches:
                return max(matches, key=lambda taxon: ((parents[taxon] & ancestor_names).total(), -len(taxon)))
            names.pop()
        return ()

    taxa = {key: find_lowest_taxon([parse_name(name).key for name in names]) for key, names in name_lists.items()}
    return {key: taxon + ("",) * (len(taxonomy.ranks) - len(taxon)) for key, taxon in taxa.items()}
