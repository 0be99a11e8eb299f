import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.core.arrays import split_runs
from taxoheat.ordering import entry_order


def is_nested(taxonomy, order):
    return all(len(split_runs(order, blocks)) == len(set(blocks)) for blocks in taxonomy.node_codes)


def test_listed_order_uses_first_appearance_with_unnamed_last():
    lineages = [("Z", ""), ("Z", "b"), ("A", "c"), ("Z", "a"), ("Z", "b")]
    dataset = make_linear_dataset(range(5), lineages, ranks=("family", "genus"))
    assert entry_order.compute_listed_order(
        dataset.distances, dataset.entries.taxonomy, dataset.entries.table_order
    ).tolist() == [
        1,
        4,
        3,
        0,
        2,
    ]


@given(seed=st.integers(0, 9999))
def test_medioid_order_chains_nearest_remaining_group(seed):
    dataset, _ = simulate_dataset(50, seed)
    groups = entry_order.order_by_medioids(
        dataset.distances, entry_order.group_in_input_order(dataset.entries.taxonomy, 2, dataset.entries.table_order)
    )
    for index, fixed in enumerate(groups[:-1]):
        assert np.argmin([dataset.distances.values[np.ix_(fixed, other)].mean() for other in groups[index + 1 :]]) == 0


def test_binarised_clustering_groups_entries_within_gof():
    matrix = make_linear_dataset([0, 50, 1, 51, 2, 90], [("a",)] * 6, ranks=["genus"]).distances
    (order,) = entry_order.order_within_groups(matrix, [np.arange(6)], binarise_at=2)
    assert set(order[:3]) == {0, 2, 4}
    assert set(order[3:5]) == {1, 3}


@pytest.mark.parametrize("compute_order", [entry_order.compute_listed_order, entry_order.compute_nested_order])
@given(seed=st.integers(0, 9999))
def test_order_keeps_taxa_contiguous(compute_order, seed):
    dataset, _ = simulate_dataset(50, seed, misfiled=9, unnamed=6, unknown=0.2, far=0.1)
    order = compute_order(dataset.distances, dataset.entries.taxonomy, dataset.entries.table_order)
    assert sorted(order) == list(range(50))
    assert is_nested(dataset.entries.taxonomy, order)


def test_free_order_can_split_family():
    lineages = [lineage for lineage in (("F", "a"), ("G", "b"), ("G", "c"), ("F", "d")) for _ in range(2)]
    dataset = make_linear_dataset([0, 1, 10, 11, 22, 23, 90, 91], lineages, ranks=("family", "genus"))
    order = entry_order.compute_free_order(dataset.distances, dataset.entries.taxonomy, dataset.entries.table_order)
    assert (order // 2).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@given(seed=st.integers(0, 9999))
def test_edits_move_only_edited_rows_and_keep_taxa_contiguous(seed):
    dataset, _ = simulate_dataset(40, seed)
    before, rng = dataset.entries.taxonomy, np.random.default_rng(seed)
    order = entry_order.compute_nested_order(dataset.distances, before, dataset.entries.table_order)
    moves = {
        entry: (*before.lineages[rng.integers(40)][:depth], *[rng.choice(["new", ""])] * (3 - depth))
        for entry, depth in zip(rng.choice(40, 8).tolist(), rng.integers(0, 4, 8), strict=True)
    }
    after = before.with_lineages(moves)
    updated_order = entry_order.update_order(order, before, after)
    assert [entry for entry in updated_order if entry not in moves] == [entry for entry in order if entry not in moves]
    assert is_nested(after, updated_order)


@given(seed=st.integers(0, 9999), rank=st.integers(0, 2))
def test_taxon_rename_preserves_row_order(seed, rank):
    dataset, _ = simulate_dataset(40, seed)
    before = dataset.entries.taxonomy
    order = entry_order.compute_nested_order(dataset.distances, before, dataset.entries.table_order)
    members = before.get_members(before.paths[order[0]][: rank + 1]).tolist()
    # Lower names change too, like the species of a renamed genus, and the new names sort in reverse order.
    names = {name: f"{999 - number}" for number, name in enumerate(sorted(set(np.ravel(before.paths))))}
    renamed = {entry: (*before.paths[entry][:rank], *map(names.get, before.paths[entry][rank:])) for entry in members}
    assert np.array_equal(entry_order.update_order(order, before, before.with_lineages(renamed)), order)
    after = before.with_lineages(renamed | {int(order[-1]): renamed[order[0]]})
    updated_order = entry_order.update_order(order, before, after)
    assert np.array_equal(updated_order[updated_order != order[-1]], order[:-1])
    assert is_nested(after, updated_order)


def test_reparented_taxon_preserves_internal_order():
    lineages = [("A", "F", "z"), ("A", "F", "m"), ("A", "F", "a"), ("A", "G", "g"), ("B", "H", "h")]
    before = make_linear_dataset(range(5), lineages).entries.taxonomy
    after = before.with_lineages({entry: ("B", *lineages[entry][1:]) for entry in range(3)})
    assert entry_order.update_order(np.arange(5), before, after).tolist() == [3, 4, 0, 1, 2]
