import json

import numpy as np
import pytest

from simulated_sequences import PROTEIN
from taxoheat.distances import extension, measures, packed
from taxoheat.distances.packed import PackedDistances
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.model.sequences import Alignment
from taxoheat.neighbours import inverted_file
from taxoheat.sequence.bit_planes import pack_alignment


def simulate_alignment(count, letters="ACGT", site_count=330, seed=0):
    """Return mutated copies of previous rows. Some rows are fragments, one is random, and the last is empty."""
    rng, codes = np.random.default_rng(seed), np.frombuffer(letters.encode(), np.uint8)
    rows = rng.choice(codes, (count, site_count))
    for row in range(1, count - 2):
        rows[row] = np.where(rng.random(site_count) < 0.05, rows[row], rows[rng.integers(row)])
    rows[rng.random(rows.shape) < 0.02] = ord("X")
    rows[1::20, :200] = rows[2::20, 130:] = rows[-1] = ord("-")
    return Alignment(tuple(map(str, range(count))), rows)


@pytest.fixture
def pruned_search(monkeypatch):
    monkeypatch.setattr(packed, "MAX_EXACT_PAIR_COUNT", 100_000)
    monkeypatch.setattr(packed, "PROBED_CELL_COUNT", 40)
    monkeypatch.setattr(inverted_file, "BATCH_SIZE", 400)


@pytest.mark.parametrize(("model", "letters"), [("p", "ACGT"), ("jc69", "ACGT"), ("k2p", "ACGT"), ("poisson", PROTEIN)])
def test_packed_distances_equal_dense_matrix(model, letters):
    alignment, rng = simulate_alignment(300, letters), np.random.default_rng(0)
    matrix, packed_distances = (
        compute_alignment_distances(alignment, model=model),
        PackedDistances.from_alignment(alignment, model),
    )
    rows, columns = np.append(rng.integers(300, size=270), 299), rng.permutation(300)
    assert np.isnan(matrix.values).any()
    np.testing.assert_array_equal(packed_distances.get_block(rows, columns), matrix.get_block(rows, columns))
    np.testing.assert_array_equal(packed_distances.get_pairs(rows[:, None], columns), matrix.get_block(rows, columns))
    np.testing.assert_array_equal(packed_distances.to_dense(columns).values, matrix.to_dense(columns).values)
    np.testing.assert_array_equal(
        packed_distances.get_subset(columns[:50]).to_dense().values, matrix.to_dense(columns[:50]).values
    )
    np.testing.assert_array_equal(
        packed_distances.find_nearest(rows, 5, columns), matrix.find_nearest(rows, 5, columns)
    )
    assert 0.9 * matrix.max_finite <= packed_distances.max_finite <= matrix.max_finite
    with pytest.raises(IndexError):
        packed_distances.get_block(rows, np.array([300]))


def test_bit_planes_preserve_site_order_and_overlaps():
    alignment = simulate_alignment(40)
    states = alignment.to_states()
    is_known = states < 4
    bits = np.unpackbits(pack_alignment(alignment).view(np.uint8), axis=2, bitorder="little")[..., :330]
    np.testing.assert_array_equal(bits[:, 2], is_known)
    np.testing.assert_array_equal((bits[:, 0] + 2 * bits[:, 1])[is_known], states[is_known])
    rows = np.arange(40)
    overlaps = PackedDistances.from_alignment(alignment).count_shared_sites(rows[:, None], rows)
    np.testing.assert_array_equal(overlaps, is_known.astype(int) @ is_known.T)


@pytest.mark.parametrize(("k", "step"), [(10, 1), (10, 5), (40, 1)])
@pytest.mark.parametrize("model", ["p", "k2p"])
def test_pruned_search_recall_exceeds_95_percent(pruned_search, model, k, step):
    alignment = simulate_alignment(1500)
    packed_distances, all_entries = PackedDistances.from_alignment(alignment, model), np.arange(1500)
    neighbours, actual = packed_distances.find_nearest(all_entries, k, all_entries[::step])
    _, exact = compute_alignment_distances(alignment, model=model).find_nearest(all_entries, k, all_entries[::step])
    assert (neighbours[-1] == -1).all() and np.isnan(actual[-1]).all()
    assert (neighbours[:-1] % step == 0).all() and (neighbours != all_entries[:, None]).all()
    assert (np.diff(np.sort(neighbours[:-1]), axis=1) > 0).all() and (actual[:-1, 1:] >= actual[:-1, :-1]).all()
    np.testing.assert_array_equal(actual[:-1], packed_distances.get_pairs(all_entries[:-1, None], neighbours[:-1]))
    assert (actual[:-1] <= exact[:-1, -1:]).mean() > 0.95


def test_backend_depends_on_size_and_restores_from_state(pruned_search, monkeypatch):
    alignment = simulate_alignment(600)
    assert measures.build_on_demand_distances("k2p", alignment, {}) is None
    monkeypatch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", 599)
    packed_distances = measures.build_on_demand_distances("k2p", alignment, {"min_overlap": 140})
    packed_distances.get_neighbour_table()
    parameters, arrays = packed_distances.get_state()
    monkeypatch.delattr(packed, "search_inverted_file")
    restored = PackedDistances.from_state(alignment, json.loads(json.dumps(parameters)), arrays)
    np.testing.assert_array_equal(
        restored.to_dense().values, compute_alignment_distances(alignment, 140, model="k2p").values
    )
    np.testing.assert_array_equal(
        restored.find_nearest(np.arange(600), 3), packed_distances.find_nearest(np.arange(600), 3)
    )
    with pytest.raises(ValueError, match="neighbours must have"):
        PackedDistances.from_state(alignment.get_subset(np.arange(50)), parameters, arrays)


def test_extended_distances_equal_recomputed_distances():
    alignment = simulate_alignment(200)
    first = alignment.get_subset(np.arange(170))
    expected = compute_alignment_distances(alignment, model="jc69")
    dense = extension.extend_distances(compute_alignment_distances(first, model="jc69"), alignment, "jc69")
    np.testing.assert_array_equal(dense.values, expected.values)
    packed_distances = PackedDistances.from_alignment(first, "jc69")
    packed_distances.get_neighbour_table()
    table = extension.extend_distances(packed_distances, alignment).get_neighbour_table()
    np.testing.assert_array_equal(table, expected.find_nearest(np.arange(200), packed.TABLE_NEIGHBOUR_COUNT)[0])
