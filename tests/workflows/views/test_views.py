import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.curation.document import Document
from taxoheat.workflows.views.destinations import DestinationSearch
from taxoheat.workflows.views.entry_evidence import list_nearest_entries
from taxoheat.workflows.views.separation import compute_separation_bars
from taxoheat.workflows.views.singular_values import SingularValues


@pytest.fixture
def dataset():
    lineages = [("F", "A"), ("F", "A"), ("F", "B"), ("F", "B"), ("G", "C")]
    return make_linear_dataset([0, 1, 10, 12, 30], lineages, ranks=["family", "genus"])


def test_destination_search_sorts_taxa_by_nearest_other_member(dataset):
    search = DestinationSearch(Document(dataset), [2])
    rows = [(row.taxon[-1], row.size, row.is_current) for row in search.list_existing_taxa(1)]
    assert rows == [("B", 2, True), ("A", 2, False), ("C", 1, False)]
    assert [row.taxon for row in search.list_new_taxa("A", 1)] == [("G", "A")]


def test_list_nearest_entries_omits_entry_and_sorts_by_distance(dataset):
    assert list(list_nearest_entries(dataset, dataset.marker, 2)) == [3, 1, 0, 4]


@pytest.mark.parametrize(("selection", "expected_counts"), [(None, (2, 8)), ([0], (1, 3)), ([], (0, 0))])
def test_separation_bars_count_each_pair_once(dataset, selection, expected_counts):
    bars = compute_separation_bars(dataset, dataset.entries.taxonomy, 1, selection)
    assert (bars.within.sum(), bars.between.sum()) == expected_counts


def test_describe_rank_gives_fractions_of_sum_of_squares():
    text = SingularValues(np.array([4.0, 2.0, 1.0]), 2).describe_rank(2)
    assert "95.2%" in text and "80.0%" in text  # 20 of 21, and 4 of 5
