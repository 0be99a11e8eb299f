"""The findings about whole taxa: new, under the wrong parent, split, or indistinguishable from another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.finders.confidence import MISLABEL_THRESHOLD
from taxoheat.finders.evidence.findings import EntryFindings
from taxoheat.finders.evidence.inference import LabelInference, RankResult
from taxoheat.finders.evidence.placement import Placement
from taxoheat.finders.evidence.posterior import SEPARATE_THRESHOLD
from taxoheat.finders.input import FinderInput
from taxoheat.model.evidence import Fact
from taxoheat.model.evidence.citations import CitedNeighbour
from taxoheat.model.evidence.taxa import ConspecificTypes, ParentComparison, SeparatePart, TaxonOverlap, UnplacedCluster
from taxoheat.model.finding import NO_NEIGHBOUR, Finding, FindingKind, Neighbour, TaxonFinding, TaxonFindingKind
from taxoheat.model.names import find_rank_index
from taxoheat.model.taxonomy import Taxon
from taxoheat.model.thresholds import PRESETS, get_max_distance
from taxoheat.neighbours.graph import NO_INDEX
from taxoheat.statistics.taxon_fit import get_identity_label

_EQUAL_DISTANCE_RATIO = 1.25
_MAX_SPACINGS = 0.5
"""Two taxa are indistinguishable only within this many spacings. At a greater distance, both are merely wide."""
_TOLERANCE_FACTOR = 1 + 1e-5


def build_taxon_findings(
    inference: LabelInference, placement: Placement, entries: EntryFindings
) -> tuple[TaxonFinding, ...]:
    """Return the findings about taxa in order of importance: by kind, then by descending entry count."""
    results = inference.results.values()
    conflicting_types = list(_report_conspecific_types(inference))
    kinds: list[Iterable[TaxonFinding]] = [
        _report_new_taxa(inference.data, entries),
        _report_wrong_parents(inference, placement, entries.findings),
        conflicting_types,
        (item for result in results for item in _report_splits(inference, placement, result)),
        (item for result in results for item in _report_indistinguishable(inference, placement, result)),
    ]
    ordered = [item for kind in kinds for item in sorted(kind, key=lambda item: (-len(item.entries), item.taxon))]
    unique: dict[tuple[Taxon, TaxonFindingKind], TaxonFinding] = {}
    for item in ordered:
        # A taxon that exists only after `close_gaps` cannot be selected or edited.
        if item.kind is TaxonFindingKind.NEW or item.taxon in inference.data.taxonomy:
            unique.setdefault((item.taxon, item.kind), item)
    return tuple(unique.values())


def _build_finding(taxon: Taxon, kind: TaxonFindingKind, fact: Fact, entries: Indices | list[int]) -> TaxonFinding:
    return TaxonFinding(taxon, kind, (fact,), tuple(sorted(np.asarray(entries).tolist())))


def _cite_neighbour(data: FinderInput, neighbour: Neighbour) -> CitedNeighbour | None:
    return None if neighbour.entry == NO_INDEX else CitedNeighbour(data.cite_entry(neighbour.entry), neighbour.distance)


def _report_new_taxa(data: FinderInput, entries: EntryFindings) -> Iterator[TaxonFinding]:
    neighbours = {item.entry: item.outside_neighbour for item in entries.findings}
    for taxon, members in entries.new_taxa.items():
        others = (neighbours[entry] for entry in members if neighbours[entry].entry != NO_INDEX)
        nearest = min(others, key=lambda other: other.distance, default=NO_NEIGHBOUR)
        fact = UnplacedCluster(len(members), _cite_neighbour(data, nearest), data.as_identity)
        yield _build_finding(taxon, TaxonFindingKind.NEW, fact, members)


def _report_wrong_parents(
    inference: LabelInference, placement: Placement, findings: list[Finding]
) -> Iterator[TaxonFinding]:
    moving = defaultdict(list)
    for item in findings:
        rank = placement.retained_from.item(item.entry)
        if item.kind in (FindingKind.MISPLACED, FindingKind.FOREIGN) and rank <= inference.working_rank:
            moving[inference.taxonomy.paths[item.entry][: rank + 1]].append(item)
    data = inference.data
    for taxon, members in moving.items():
        first = members[0]
        proposed = inference.taxonomy.rule.to_path(first.proposed)[: first.rank + 1]
        fact = ParentComparison(
            parent=data.cite_taxon(taxon[: first.rank + 1]),
            proposed_parent=data.cite_taxon(proposed) if proposed[-1] else None,
            example=data.cite_entry(first.entry),
            own=_cite_neighbour(data, first.inside_neighbour),
            other=_cite_neighbour(data, first.outside_neighbour) if proposed[-1] else None,
            as_identity=data.as_identity,
        )
        yield _build_finding(taxon, TaxonFindingKind.WRONG_PARENT, fact, [item.entry for item in members])


def _report_splits(inference: LabelInference, placement: Placement, result: RankResult) -> Iterator[TaxonFinding]:
    """Yield one finding per split taxon. It selects the most doubtful part, and never the core."""
    separate = np.flatnonzero(~result.is_core & (result.sizes > 1) & (result.p_own < SEPARATE_THRESHOLD))
    separate = separate[
        np.lexsort((-result.sizes[separate], -result.p_wrong[separate].round(1), result.taxa[separate]))
    ]
    _, first, counts = np.unique(result.taxa[separate], return_index=True, return_counts=True)
    reported = separate[first]
    members, starts = inference.extractor.graph.group_by_label(result.parts, len(result.sizes))
    cores = np.where(result.to_entry_mask(result.is_core), inference.codes[result.rank], NO_INDEX)
    nearest = inference.extractor.find_nearest_references(cores, members[starts[reported]], result.taxa[reported])
    data = inference.data
    for part, count, neighbour in zip(reported.tolist(), counts.tolist(), nearest, strict=True):
        entries = members[starts[part] : starts[part + 1]]
        is_taxon_move = placement.retained_from[entries] <= inference.working_rank
        core_member = _cite_neighbour(data, neighbour)
        if core_member is None or (is_taxon_move & (placement.p_wrong[entries] > MISLABEL_THRESHOLD)).all():
            continue
        fact = SeparatePart(len(entries), count, data.cite_entry(entries[0]), core_member, data.as_identity)
        yield _build_finding(
            inference.taxonomy.nodes[result.rank][result.taxa[part]], TaxonFindingKind.SPLIT, fact, entries
        )


def _report_indistinguishable(
    inference: LabelInference, placement: Placement, result: RankResult
) -> Iterator[TaxonFinding]:
    """Yield the taxa in which half the members are about as near to one other taxon as to their own, once per pair."""
    if result.scale.is_upper_rank:
        return
    graph, references = inference.extractor.graph, placement.references[result.rank]
    entries = np.flatnonzero(references != NO_INDEX)
    taxa = references[entries]
    sizes = np.bincount(taxa)
    own = graph.find_nearest_labelled(entries, references, taxa, is_inside=True)[1]
    neighbours, other = graph.find_nearest_labelled(entries, references, taxa, is_inside=False)
    limits = _EQUAL_DISTANCE_RATIO * own
    # Below the working rank most taxa have one entry, and the marker is not expected to distinguish them.
    has_median = result.rank == inference.working_rank and np.isfinite(own).any()
    limits[sizes[taxa] == 1] = np.median(own[np.isfinite(own)]) if has_median else -1
    is_mixed = other <= np.minimum(limits, _MAX_SPACINGS * result.scale.spacing) * _TOLERANCE_FACTOR
    entries, other = entries[is_mixed], other[is_mixed]
    pairs = np.column_stack([taxa[is_mixed], references[neighbours[is_mixed]]])
    pairs, pair_indices, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    rows_by_pair = np.split(np.argsort(pair_indices.ravel(), kind="stable"), counts.cumsum())
    matches = {
        (taxon, other_taxon): rows
        for (taxon, other_taxon), rows in zip(pairs.tolist(), rows_by_pair, strict=False)
        if 2 * len(rows) >= sizes[taxon]
    }
    data, nodes = inference.data, inference.taxonomy.nodes[result.rank]
    for (taxon, other_taxon), rows in matches.items():
        if (other_taxon, taxon) in matches and (sizes[other_taxon], other_taxon) < (sizes[taxon], taxon):
            continue
        median = float(np.median(other[rows]))
        fact = TaxonOverlap(len(rows), sizes.item(taxon), data.cite_taxon(nodes[other_taxon]), median, data.as_identity)
        yield _build_finding(nodes[taxon], TaxonFindingKind.INDISTINGUISHABLE, fact, entries[rows])


def _get_species_limit(inference: LabelInference, rank: int) -> float:
    """Return the measure's published species cut-off; for an unknown marker, the strictest or the data's own."""
    kind = get_identity_label(inference.data.marker)
    if kind in PRESETS:
        return float(get_max_distance(PRESETS[kind].identities["species"]))
    strictest = get_max_distance(max(preset.identities["species"] for preset in PRESETS.values())) if kind else 0.0
    return float(np.fmax(strictest, inference.results[rank].scale.within_limit))


def _report_conspecific_types(inference: LabelInference) -> Iterator[TaxonFinding]:
    rank = find_rank_index("species", inference.taxonomy.ranks)
    if rank not in inference.results:
        return
    species, nodes = np.where(inference.data.trusted, inference.codes[rank], NO_INDEX), inference.taxonomy.nodes[rank]
    types = np.flatnonzero(species != NO_INDEX)
    others, distances = inference.extractor.graph.find_nearest_labelled(types, species, species[types], is_inside=False)
    is_close = distances <= _get_species_limit(inference, rank)
    pair_distances = dict(
        zip(zip(types[is_close].tolist(), others[is_close].tolist(), strict=True), distances[is_close], strict=True)
    )
    for (entry, other), distance in pair_distances.items():
        if (other, entry) not in pair_distances or species[entry] > species[other]:
            other_species = inference.data.cite_taxon(nodes[species[other]])
            fact = ConspecificTypes(other_species, float(distance), inference.data.as_identity)
            yield _build_finding(nodes[species[entry]], TaxonFindingKind.INDISTINGUISHABLE, fact, [entry, other])
