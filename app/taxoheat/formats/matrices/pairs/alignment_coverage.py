"""The alignment coverage of a pair, and merging a pair's hits into one identity.

Coverage is the aligned fraction of the shorter sequence, as in skani and GTDB, so an incomplete genome stays near its
relatives. The thresholds are FastANI's minimum coverage, and GTDB's minimum for two genomes of one species.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices
from taxoheat.formats.matrices.pairs.blocks import PairBlock

type FloatingArray = NDArray[np.floating]

MIN_COVERAGE = 0.2
SPECIES_IDENTITY, MIN_SPECIES_COVERAGE = 0.95, 0.5
COVERAGE_ROLE = "coverage"
_MAX_START_FRACTION = 0.05  # of a sequence's length


def are_hits(roles: Mapping[str, object]) -> bool:
    """Return whether a line with the column `roles` is one local alignment, of which a pair may have several."""
    return "aligned_length" in roles or ("query_start" in roles and "query_end" in roles)


def compute_coverages(blocks: Sequence[PairBlock]) -> list[FloatingArray] | None:
    """Return the (pairs,) coverage from 0 to 1 for each of `blocks`, or None if the file does not give it."""
    roles = blocks[0].extents
    coverage_roles = [role for role in roles if role.startswith(COVERAGE_ROLE)]
    if coverage_roles:
        fractions = [np.fmax.reduce([pairs.extents[role] for role in coverage_roles]) for pairs in blocks]
        are_percent = any((fraction > 1.5).any() for fraction in fractions)  # gaps can take a fraction a little past 1
        return [fraction / 100 for fraction in fractions] if are_percent else fractions
    if "matched_fragments" in roles and "query_fragments" in roles:
        return [pairs.extents["matched_fragments"] / pairs.extents["query_fragments"].clip(1) for pairs in blocks]
    return None


def merge_hits(blocks: Sequence[PairBlock], entry_count: int) -> PairBlock:
    """Merge the hits in `blocks` into one pair per query and subject, with its coverage.

    The identity is the mean over the aligned sites of the query. A site that is in several hits counts once.
    """
    hits = PairBlock(
        np.concatenate([pairs.id_codes for pairs in blocks], axis=1),
        np.concatenate([pairs.values for pairs in blocks]),
        np.concatenate([np.asarray(pairs.lines) for pairs in blocks]).tolist(),
        {role: np.concatenate([pairs.extents[role] for pairs in blocks]) for role in blocks[0].extents},
    )
    _, first_hit, pair_of_hit = np.unique(hits.get_flat_indices(entry_count), return_index=True, return_inverse=True)
    id_codes = hits.id_codes[:, first_hit]
    spans = [_get_hit_spans(hits, side) for side in ("query", "subject")]
    new_sites = [_count_new_sites(pair_of_hit, span) for span in spans if span is not None]
    if "aligned_length" in hits.extents:  # VSEARCH reports the whole sequences as the span of every hit
        new_sites.append(np.nan_to_num(hits.extents["aligned_length"]))
    weights = new_sites[0] + 1e-9  # a zero-length hit still contributes its identity
    identities = np.bincount(pair_of_hit, weights * hits.values) / np.bincount(pair_of_hit, weights)
    identities[id_codes[0] == id_codes[1]] = np.fmax.reduce(
        hits.values
    )  # repeats within a sequence must not lower its self-identity
    aligned = np.min([np.bincount(pair_of_hit, sites) for sites in new_sites], axis=0)
    reported = compute_coverages([hits])
    if reported and spans[0] is None:
        coverage = np.zeros(len(aligned))
        np.fmax.at(coverage, pair_of_hit, reported[0])
    else:
        lengths = _estimate_lengths(hits, spans, entry_count)
        coverage = np.minimum(aligned / lengths[id_codes].min(axis=0).clip(1), 1)
    lines = [hits.lines[hit] for hit in first_hit.tolist()]
    return PairBlock(id_codes, identities.astype(np.float32), lines, {COVERAGE_ROLE: coverage.astype(np.float32)})


def _get_hit_spans(hits: PairBlock, side: str) -> Indices | None:
    """Return the (2, hits) first and last site on `side`, sorted because reverse-strand hits are listed backwards."""
    if f"{side}_start" not in hits.extents or f"{side}_end" not in hits.extents:
        return None
    sites = np.nan_to_num([hits.extents[f"{side}_start"], hits.extents[f"{side}_end"]], posinf=0)
    return np.sort(sites, axis=0).astype(np.intp)


def _count_new_sites(pair_of_hit: Indices, span: Indices) -> FloatingArray:
    """Return the (hits,) number of each hit's sites that no earlier-starting hit of the same pair covers."""
    first, last = span + pair_of_hit * (span.max() + 1)  # offset each pair into its own coordinate range
    order = np.lexsort((-last, first))
    previous_end = np.concatenate([[-1], np.maximum.accumulate(last[order])[:-1]])
    sites = np.empty(len(order))
    sites[order] = (last[order] - np.maximum(first[order] - 1, previous_end)).clip(0)
    return sites


def _estimate_lengths(hits: PairBlock, spans: Sequence[Indices | None], entry_count: int) -> FloatingArray:
    """Return the (entries,) sequence lengths: as reported, or else the end of the last hit (exact with a self-hit)."""
    lengths, starts = np.zeros(entry_count), np.full(entry_count, np.inf)
    for ids, side, span in zip(hits.id_codes, ("query", "subject"), spans, strict=True):
        if f"{side}_length" in hits.extents:
            np.fmax.at(lengths, ids, hits.extents[f"{side}_length"])
            starts[ids] = 0
        elif span is not None:
            np.fmax.at(lengths, ids, span[1])
            np.fmin.at(starts, ids, span[0] - 1)
        elif "aligned_length" in hits.extents:
            np.fmax.at(lengths, ids, hits.extents["aligned_length"])
            starts[ids] = 0
    # Hits only in the middle of a sequence underestimate its length, so use at least the median length.
    is_length_unknown = starts > _MAX_START_FRACTION * lengths
    return np.where(is_length_unknown, np.maximum(lengths, np.median(lengths)), lengths)
