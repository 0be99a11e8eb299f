import numpy as np

from simulated_alignments import make_curation
from simulated_datasets import make_linear_dataset
from taxoheat.phylo import tip_selection


def test_tip_sample_maximises_taxa_and_prefers_types():
    dataset = make_linear_dataset(range(23), ["FA"] * 20 + ["FB", "GC", "GC"], ranks=["family", "genus"])
    curation = make_curation(dataset, [7])
    assert tip_selection.select_representatives(np.arange(23), curation.taxonomy, curation.trusted, 3).tolist() == [
        7,
        20,
        21,
    ]
    assert tip_selection.select_representatives(np.arange(23), curation.taxonomy, curation.trusted, 2).tolist() == [
        7,
        21,
    ]
