"""The map of the entries of a project, on its active distances or on resampled sets of sequences."""

from collections.abc import Sequence

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.statistics.sampling import filter_covered, sample_randomly
from taxoheat.workflows.inputs.measurement import require_sequences
from taxoheat.workflows.studies.dispersion import DispersionMap, compute_dispersion_map, compute_set_distances

_MAX_POINT_COUNT = 30_000  # if distances are computed on demand; more points would only overlap


class EntryMapper:
    """Computes maps, and caches the distances of the latest resampling."""

    def __init__(self) -> None:
        self._resampled_distances: dict[object, Distances] = {}

    def compute_map(
        self,
        dataset: Dataset,
        entries: Indices,
        codes: Indices,
        classes: Sequence[int],
        rule: str,
        length_factor: int,
        settings: Settings,
        progress: Progress = ignore_progress,
    ) -> DispersionMap:
        """Return the map of `entries`. See `compute_dispersion_map` for `codes`, `classes` and `rule`.

        A `length_factor` above 0 gives the limiting map, with the `settings` of the covariance distance.
        """
        distances = self._resample(dataset, length_factor, settings, progress) if length_factor else dataset.distances
        if not distances.is_dense:
            entries = sample_randomly(filter_covered(distances, entries), _MAX_POINT_COUNT)
        return compute_dispersion_map(distances, entries, codes, classes, rule, progress)

    def _resample(self, dataset: Dataset, length_factor: int, settings: Settings, progress: Progress) -> Distances:
        key = dataset.active_marker_index, length_factor, *settings.values()
        distances = self._resampled_distances.get(key)
        if distances is None:
            self._resampled_distances.clear()
            matrix = compute_set_distances(require_sequences(dataset), length_factor, progress, **settings)
            distances = dataset.get_entry_distances(dataset.marker.with_measure("redrawn", matrix))
            self._resampled_distances[key] = distances
        return distances
