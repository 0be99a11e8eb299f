"""The last step of the job that opens data or a project, which lets the window draw its first frame immediately."""

from taxoheat.core.progress import Progress
from taxoheat.gui.heatmap.cells import compile_raster_kernels
from taxoheat.model.dataset import Dataset
from taxoheat.workflows.views.distance_histogram import DistanceHistogram, compute_distance_histogram


def prepare_heatmap(dataset: Dataset, progress: Progress) -> DistanceHistogram:
    progress("Preparing the heatmap", 0.0)
    compile_raster_kernels(dataset.distances, dataset.entries.table_order)
    return compute_distance_histogram(dataset.distances)
