"""The registry of clustering methods, which generates the panel's controls and the command's options."""

from functools import partial

from taxoheat.clustering import aqbc, dbscan, gaussians, greedy, hierarchical, lsa, medoids
from taxoheat.clustering.linkage import LINKAGES
from taxoheat.clustering.method import ClusteringMethod
from taxoheat.model.clusters import COUNT, THRESHOLD

METHODS = frozendict(
    {
        **{
            name: ClusteringMethod(
                title,
                f"a tree by {title.lower()}, cut",
                partial(hierarchical.cluster_hierarchical, name),
                (COUNT, THRESHOLD),
            )
            for name, title in LINKAGES.items()
        },
        "dbscan": ClusteringMethod(
            "DBSCAN", "chains of close neighbours", dbscan.cluster_dbscan, (THRESHOLD, dbscan.MIN_SAMPLES)
        ),
        "kmedoids": ClusteringMethod("k-medoids", "groups around central entries", medoids.cluster_k_medoids, (COUNT,)),
        "greedy": ClusteringMethod(
            "Greedy", "all that lies near the first entry left, in turn", greedy.cluster_greedy, (COUNT, THRESHOLD)
        ),
        "kmeans": ClusteringMethod("k-means", "groups around mean coordinates", gaussians.cluster_k_means, (COUNT,)),
        "em": ClusteringMethod("EM", "a mixture of Gaussians", gaussians.cluster_mixture, (COUNT,)),
        "mdbc": ClusteringMethod(
            "MDBC", "k-means, then reassignment by density", gaussians.cluster_by_density, (COUNT,)
        ),
        "aqbc": ClusteringMethod(
            "AQBC", "dense spheres, each with a fitted radius", aqbc.cluster_aqbc, (aqbc.SIGNIFICANCE,)
        ),
        "lsa": ClusteringMethod("LSA", "groups that each lie in a subspace", lsa.cluster_lsa, (COUNT, *lsa.SETTINGS)),
    }
)
SETTINGS = frozendict({setting.name: setting for method in METHODS.values() for setting in method.settings})
