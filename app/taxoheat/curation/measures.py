"""The active measure of a marker, which stays in use when rows are added or removed."""

from collections.abc import Iterable
from dataclasses import replace

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.sequences import AnySequences
from taxoheat.model.taxonomy import Taxonomy
lazy from taxoheat.distances import measures, unrelated
lazy from taxoheat.distances.substitution_models import SUBSTITUTION_MODELS, clip_overlap_to_median
lazy from taxoheat.sequence.min_overlap import MIN_OVERLAP


def select_measure_input(marker: Marker, measure_name: str, settings: Settings) -> tuple[AnySequences, Settings]:
    """Return the sequences of `marker` and the settings for `measure_name`. Raise `InputError` for a matrix.

    A substitution model uses the marker's alignment, unless `settings` has `realign` or `pairwise`.
    """
    data = marker.input_sequences
    if data is None:
        raise InputError(f"the measure {measure_name} needs sequences, and the marker '{marker.name}' is a matrix")
    should_realign = any(settings.get(setting_name) for setting_name in ("realign", "pairwise"))
    if measure_name not in SUBSTITUTION_MODELS or marker.alignment is None or should_realign:
        return data, settings
    aligned_settings = {**settings, "together": True}
    if marker.sequences:
        min_overlap = settings.get("min_overlap") or MIN_OVERLAP
        aligned_settings["min_overlap"] = clip_overlap_to_median(marker.sequences, min_overlap)
    return marker.alignment, aligned_settings


def adjust_unrelated_pairs(
    matrix: DistanceMatrix, data: AnySequences, measure_name: str, settings: Settings, taxonomy: Taxonomy | None
) -> DistanceMatrix | None:
    """Return `matrix` with the pairs that do not overlap at +inf if `taxonomy` shows them to be unrelated, or None."""
    measure = measures.MEASURES[measure_name]
    if taxonomy and measure.choose_alignment_mode(data, settings) is measures.AlignmentMode.PAIRWISE:
        return unrelated.mark_unrelated_as_far(matrix, taxonomy.codes[taxonomy.choose_working_rank()])
    return None


def _compute_measure(dataset: Dataset, marker: Marker, name: str, progress: Progress) -> Distances:
    data, settings = select_measure_input(marker, name, marker.settings.get(name, {}))
    if packed := measures.build_on_demand_distances(name, data, settings, progress):
        return packed
    matrix = measures.compute_distances(name, data, settings, progress)
    taxonomy = dataset.entries.taxonomy.get_subset(marker.members)
    return adjust_unrelated_pairs(matrix, data, name, settings, taxonomy) or matrix


def transfer_measures(
    dataset: Dataset,
    current_markers: Iterable[Marker],
    cached_markers: Iterable[Marker] = (),
    progress: Progress = ignore_progress,
) -> tuple[Marker, ...]:
    """Return the markers of `dataset` with the active measures of `current_markers`, which may have other row counts.

    A measure is recomputed unless one of `cached_markers` has it. One that cannot be computed is replaced by the loaded
    measure.
    """
    cached = {marker.name: marker for marker in cached_markers}
    sources = cached | {marker.name: marker for marker in current_markers}

    def transfer_measure(marker: Marker) -> Marker:
        source = sources.get(marker.name, marker)
        if len(source) == len(marker):
            return source
        marker, name = replace(marker, settings=source.settings), source.measure
        if name == LOADED_MEASURE:
            return marker
        candidate = cached.get(marker.name, source)
        is_cached = len(candidate) == len(marker) and name in candidate.measures
        if is_cached and candidate.settings.get(name) == source.settings.get(name):
            return marker.with_measure(name, candidate.measures[name])
        try:
            return marker.with_measure(name, _compute_measure(dataset, marker, name, progress))
        except InputError:
            return marker

    return tuple(map(transfer_measure, dataset.markers))
