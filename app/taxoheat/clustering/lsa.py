"""LSA (Yan & Pollefeys 2006): spectral clustering of the affinities between local subspaces."""

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.clustering.spectral import compute_spectral_labels
from taxoheat.core.settings import Setting, Settings
from taxoheat.model.clusters import COUNT

SETTINGS = (Setting("subspace_rank", "rank", "dimensions of each local subspace; the paper's is 7", int, None, 1, 30),)


def cluster_lsa(inputs: ClusteringInput, settings: Settings) -> Partition:
    assert inputs.local_subspaces
    count = settings[COUNT.name]
    distances = inputs.local_subspaces(
        inputs, clusters=count, **{option.name: settings[option.name] for option in SETTINGS}
    )
    inputs.progress("Spectral clustering", 0.0)
    return Partition(compute_spectral_labels(distances, count))
