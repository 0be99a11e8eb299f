import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from simulated_datasets import make_matrix
from taxoheat.core.errors import InputError
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.statistics import barcode_gap
from taxoheat.statistics.barcode_gap import compute_barcode_gaps


def build_linear_inputs(**positions):
    points = np.concatenate(list(positions.values()))
    names = [(name,) for name, taxon_positions in positions.items() for _ in taxon_positions]
    return make_matrix(abs(points[:, None] - points)), Taxonomy(["species"], names)


def test_grades_match_bags_rules():
    matrix, taxonomy = build_linear_inputs(
        eleven=[0] * 11,
        ten=[1] * 10,
        three=[2] * 3,
        split=[3, 3, 4],
        two_split=[5, 6],
        shared=[7] * 20 + [8],
        single_shared=[7.01],
        uncultured=[0],
    )
    grades = {row.taxon[-1]: row.grade for row in compute_barcode_gaps(matrix, taxonomy, 0, 0.02).taxa}
    assert grades == {
        "eleven": "A",
        "ten": "B",
        "three": "B",
        "split": "C",
        "two_split": "D",
        "shared": "E",
        "single_shared": "E",
    }


def test_default_cutoff_maximises_gap_count():
    table = compute_barcode_gaps(*build_linear_inputs(a=[0, 0.01], b=[0.06, 0.09], c=[1, 1.5], d=[1.51]), 0)
    assert table.cutoff == 0.04
    assert table.taxa[1].gap == pytest.approx(0.02)


def test_pair_at_cutoff_is_linked():
    assert compute_barcode_gaps(*build_linear_inputs(a=[0, 0.03]), 0, 0.03).taxa[0].cluster_count == 1


@pytest.mark.parametrize("cutoff", [-1, math.nan, math.inf])
def test_barcode_gaps_reject_invalid_cutoff(cutoff):
    with pytest.raises(InputError, match="cutoff"):
        compute_barcode_gaps(*build_linear_inputs(a=[0]), 0, cutoff)


def simulate_clustered_distances(rng, entry_count, taxon_count):
    """Return distances and taxon codes. Each taxon has two tight clusters, so the neighbour lists miss some links."""
    codes = rng.integers(taxon_count, size=entry_count)
    centres = rng.random((taxon_count, 1, 2)) + rng.normal(0, 0.03, (taxon_count, 2, 2))
    points = centres[codes, rng.integers(2, size=entry_count)] + rng.normal(0, 0.002, (entry_count, 2))
    return cdist(points, points).astype(np.float32), codes


@given(st.integers(0, 1000), st.integers(1, 200), st.integers(1, 6), st.sampled_from([0, 0.1, 0.98]))
def test_gap_table_matches_reference(seed, entry_count, taxon_count, missing_fraction):
    rng = np.random.default_rng(seed)
    values, codes = simulate_clustered_distances(rng, entry_count, taxon_count)
    for special in (np.nan, np.inf):
        is_masked = np.triu(rng.random(values.shape) < missing_fraction, 1)
        values[is_masked | is_masked.T] = special
    codes[rng.random(entry_count) < 0.1] = -1
    excluded = rng.random(entry_count) < 0.1
    taxonomy = Taxonomy(["species"], [(f"t{code}" if code >= 0 else "",) for code in codes])
    table = compute_barcode_gaps(make_matrix(values), taxonomy, 0, 0.05, excluded)
    values, codes = values[~excluded][:, ~excluded], codes[~excluded]
    np.fill_diagonal(values, np.nan)
    labels = connected_components(values <= 0.05)[1]
    measured = ~np.isnan(values).all(axis=1)
    assert len(table.taxa) == len(set(codes) - {-1})
    for row in table.taxa:
        is_member = codes == int(row.taxon[0][1:])
        is_other = ~is_member & (codes >= 0)
        assert len(row.entries) == is_member.sum()
        np.testing.assert_equal(row.max_within, np.fmax.reduce(values[is_member][:, is_member], None, initial=np.nan))
        np.testing.assert_equal(row.min_between, np.fmin.reduce(values[is_member][:, is_other], None, initial=np.nan))
        assert (
            row.nearest_taxon == () or row.min_between in values[is_member][:, codes == int(row.nearest_taxon[0][1:])]
        )
        assert row.cluster_count == len(set(labels[is_member & measured]))
        assert (row.grade == "E") == bool(set(labels[is_member]) & set(labels[is_other]))


def test_sampled_table_approximates_exact_table(monkeypatch):
    values, codes = simulate_clustered_distances(np.random.default_rng(0), 2000, 8)
    matrix, taxonomy = make_matrix(values), Taxonomy(["species"], [(f"t{code}",) for code in codes])
    exact = compute_barcode_gaps(matrix, taxonomy, 0, 0.05)
    monkeypatch.setattr(barcode_gap, "MAX_EXACT_ENTRY_COUNT", 400)
    monkeypatch.setattr(barcode_gap, "LARGE_TAXON_SIZE", 100)
    monkeypatch.setattr(barcode_gap, "MAX_SAMPLED_PAIR_COUNT", 160_000)
    sampled = compute_barcode_gaps(matrix.get_subset(np.arange(2000)), taxonomy, 0, 0.05)
    for exact_row, sampled_row in zip(exact.taxa, sampled.taxa, strict=True):
        assert (exact_row.grade, exact_row.cluster_count, exact_row.nearest_taxon) == (
            sampled_row.grade,
            sampled_row.cluster_count,
            sampled_row.nearest_taxon,
        )
        assert (sampled_row.max_within, sampled_row.min_between) == pytest.approx(
            (exact_row.max_within, exact_row.min_between), abs=0.003
        )
