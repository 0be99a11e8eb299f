"""Benchmarks of neighbour joining against scikit-bio, average linkage against scipy and fastcluster, and a PNG against
seaborn.

Each starts from a matrix in memory, after a small warm-up run that imports and compiles.
"""

from importlib import import_module

import numpy as np
from timing import EXAMPLE_ENTRY_COUNT, build_dataset, has_peer, print_comparison, print_row, time_and_print, time_call

from taxoheat.clustering.linkage import compute_linkage
from taxoheat.core.progress import ignore_progress
from taxoheat.gui import qt_startup
from taxoheat.phylo.neighbour_joining import build_nj_tree
from taxoheat.workbench import exports
from taxoheat.workbench.project import OpenProject


def _get_skip_reason(count):
    return (
        f"it needs minutes and many gigabytes past {2 * EXAMPLE_ENTRY_COUNT:,} entries"
        if count > 2 * EXAMPLE_ENTRY_COUNT
        else ""
    )


def _to_finite_array(matrix):
    return np.nan_to_num(matrix.values, nan=matrix.far_distance, posinf=matrix.far_distance).astype(float)


def run_tree_benchmarks(count, directory):
    small, matrix, lengths = build_dataset(60).distances, build_dataset(count).distances, {}
    build_nj_tree(small)
    ours = time_and_print("neighbour joining", lambda: lengths.update(ours=np.nansum(build_nj_tree(matrix).lengths)), 3)
    if ours and has_peer("scikit-bio nj", "skbio", _get_skip_reason(count)):
        from skbio import DistanceMatrix
        from skbio.tree import nj

        nj(DistanceMatrix(_to_finite_array(small)))
        peer_matrix = DistanceMatrix(_to_finite_array(matrix), matrix.ids)
        theirs = time_call(lambda: lengths.update(theirs=sum(node.length or 0 for node in nj(peer_matrix).preorder())))
        print_comparison("scikit-bio nj", ours, theirs)
        print_row("  the trees' lengths", "{ours:.6f} and {theirs:.6f}".format(**lengths))
    _time_average_linkage(small, matrix)


def _time_average_linkage(small, matrix):
    from scipy.spatial.distance import squareform

    compute_linkage(small.values, np.arange(len(small)), small.far_distance)
    ours = time_and_print(
        "average linkage", lambda: compute_linkage(matrix.values, np.arange(len(matrix)), matrix.far_distance), 2
    )
    for module in ("scipy.cluster.hierarchy", "fastcluster") if ours else ():
        if has_peer(module, module):
            link = import_module(module).average
            print_comparison(module, ours, time_call(lambda link=link: link(squareform(matrix.values, checks=False))))


def run_figure_benchmarks(count, directory):
    """Time Taxoheat and seaborn, which both order the rows, build a dendrogram and write a PNG 1,920 pixels high."""
    qt_startup.get_application(needs_display=False)
    from taxoheat.gui.heatmap.figure import save_figure

    def draw_heatmap(dataset):
        save_figure(directory / "ours.png", exports.snapshot_results(OpenProject(dataset))(ignore_progress))

    def draw_clustermap(values):
        import seaborn
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        # Without a linkage, seaborn would first compute distances between the rows, which is far slower.
        merges = linkage(squareform(values, checks=False), "average")
        seaborn.clustermap(values, row_linkage=merges, col_linkage=merges).savefig(directory / "theirs.png", dpi=192)

    small, dataset = build_dataset(60), build_dataset(count)
    draw_heatmap(small)
    ours = time_and_print("a heatmap PNG", lambda: draw_heatmap(dataset))
    if ours and has_peer("seaborn clustermap", "seaborn", _get_skip_reason(count)):
        draw_clustermap(_to_finite_array(small.distances))
        values = _to_finite_array(dataset.distances)
        print_comparison("seaborn clustermap", ours, time_call(lambda: draw_clustermap(values)))
