"""The registry of distance measures. The CLI options and the GUI dialog are generated from it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size, check_sequence_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Setting, Settings, validate_settings
from taxoheat.distances import overlaps, subspace, substitution_models
from taxoheat.distances.alignment_free import covariance, hybrid, svd
from taxoheat.distances.packed import MAX_DENSE_ENTRY_COUNT, PackedDistances
from taxoheat.distances.tiling.tiles import Tiling
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.sequences import Alignment, AnySequences
from taxoheat.sequence import regions
from taxoheat.sequence.align import multiple_alignment
from taxoheat.sequence.align.shifted_rows import has_shifted_rows
from taxoheat.sequence.kmers import MAX_KMER_LENGTH
from taxoheat.sequence.min_overlap import MIN_OVERLAP

_MAX_OFF_REGION_FRACTION = 0.1
"""If a larger fraction of the sequences lies outside the common region, pairs are aligned separately."""
_MAX_OFF_REGION_FRACTION_IF_LARGE = 0.5
"""The same limit above `MAX_DENSE_ENTRY_COUNT` entries, where pairwise alignment takes hours."""


class MeasureInput(Enum):
    ALIGNMENT = "an alignment, which is made if need be"
    OVERLAPS = "an alignment, or else fragments, which it aligns pair by pair"
    SEQUENCES = "one sequence an entry"
    SETS = "one or several sequences an entry"
    SEVERAL = "several sequences an entry"


class AlignmentMode(Enum):
    """How the sequences are aligned for a measure."""

    NONE = auto()
    AS_GIVEN = auto()
    TOGETHER = auto()
    PAIRWISE = auto()


@dataclass(frozen=True)
class Measure:
    """A distance measure. `compute` takes the input of `input_kind`, then `progress` and the parameters as keywords.

    `build_tiling` takes the same and returns a `Tiling`, so that a cluster can compute a matrix too large for memory.
    """

    title: str
    summary: str
    input_kind: MeasureInput
    compute: Callable[..., DistanceMatrix]
    parameters: tuple[Setting, ...]
    requires_protein: bool | None = None  # True for protein only, False for nucleotides only
    build_tiling: Callable[..., Tiling] | None = None

    def get_input_error(self, data: AnySequences) -> str:
        """Return the reason why this measure cannot be applied to `data`, or ""."""
        if self.requires_protein is not None and self.requires_protein != data.is_protein:
            kinds = "DNA or RNA", "protein"
            return f"is for {kinds[self.requires_protein]}, and the sequences are {kinds[data.is_protein]}"
        if self.input_kind is MeasureInput.SEVERAL and not data.has_sets:
            return "takes sets of sequences, from a column that groups them or a folder of files, and these are single"
        if data.has_sets and self.input_kind not in (MeasureInput.SETS, MeasureInput.SEVERAL):
            return "takes one sequence an entry, and these entries have several"
        return ""

    def resolve_settings(self, settings: Settings) -> dict[str, Any]:
        """Return a validated value for every parameter, from `settings` or its default."""
        return validate_settings(self.parameters, settings, self.title)

    def prepare_input(
        self, data: AnySequences, settings: Settings, progress: Progress
    ) -> tuple[AnySequences, Settings]:
        """Return the sequences, aligned if necessary, and the parameters for `compute`."""
        parameters = self.resolve_settings(settings)
        mode = self.choose_alignment_mode(data, parameters, progress)
        is_single_marker = self.input_kind is MeasureInput.OVERLAPS and not parameters["together"]
        parameters = {name: value for name, value in parameters.items() if PARAMETERS[name] not in _ALIGNMENT_SETTINGS}
        if mode is AlignmentMode.TOGETHER:
            if _OVERLAP.name in parameters:
                parameters[_OVERLAP.name] = substitution_models.clip_overlap_to_median(
                    data.unaligned, parameters[_OVERLAP.name]
                )
            return multiple_alignment.ensure_aligned(data.unaligned, progress, is_single_marker), parameters
        return data if mode is AlignmentMode.AS_GIVEN else data.unaligned, parameters

    def choose_alignment_mode(
        self, data: AnySequences, settings: Settings, progress: Progress = ignore_progress
    ) -> AlignmentMode:
        """Return how `data` is to be aligned. The survey of the sequences is cached, so repeated calls are cheap."""
        if self.input_kind not in (MeasureInput.ALIGNMENT, MeasureInput.OVERLAPS):
            return AlignmentMode.NONE
        realign, pairwise, together = (settings.get(setting.name) for setting in _ALIGNMENT_SETTINGS)
        if pairwise and together:
            raise InputError("set either pairwise or together, not both")
        allows_pairwise = self.input_kind is MeasureInput.OVERLAPS and not together
        if isinstance(data, Alignment) and not (realign or pairwise):
            should_check = allows_pairwise and data.residues.shape[1] <= regions.MAX_SEED_LENGTH
            if not (should_check and has_shifted_rows(data, progress)):
                return AlignmentMode.AS_GIVEN
        multiple_alignment.validate_alignable(data.unaligned)
        max_fraction = (
            _MAX_OFF_REGION_FRACTION if len(data) <= MAX_DENSE_ENTRY_COUNT else _MAX_OFF_REGION_FRACTION_IF_LARGE
        )
        if pairwise or (
            allows_pairwise and regions.get_region_survey(data.unaligned, progress).off_region_fraction > max_fraction
        ):
            return AlignmentMode.PAIRWISE
        return AlignmentMode.TOGETHER


_OVERLAP = Setting(
    "min_overlap",
    "Least overlap",
    "a pair that shares fewer sites than this, or than half the alignment, is unknown",
    int,
    MIN_OVERLAP,
    1,
    10**9,
)
_REALIGN = Setting("realign", "Align afresh", "drop the gaps and align the sequences, even if they look aligned")
_ALIGNMENT_SETTINGS = (
    _REALIGN,
    Setting("pairwise", "Pair by pair", "align each pair where it overlaps, even if the sequences look whole"),
    Setting("together", "All together", "use one alignment, even if the sequences look like fragments"),
)
_KMER_LENGTH = Setting(
    "word", "Word length", "residues in a word; automatic is 6, or 3 for protein", int, None, 1, MAX_KMER_LENGTH
)
_SVD_RANK = Setting("rank", "Rank", "singular values to keep; past the full rank, all", int, None, 1, 10**6)
_COSINE = Setting("cosine", "Cosine distance", "1 − the cosine, which ignores length, instead of Euclidean distance")
_WINDOW = Setting("window", "Window", "residues in a window of d²", int, hybrid.DEFAULT_WINDOW, 1, 10_000)
_ONE_STRAND = Setting("one_strand", "One strand only", "don't also compare the reverse complement")
_WEIGHT = Setting("weight", "Weight of gred", "the share of gred; d² has the rest", float, hybrid.DEFAULT_WEIGHT, 0, 1)
_SUBSPACE_SETTINGS = (
    Setting("projection", "Projection", "dimensions that the SVD keeps", int, None, 1, subspace.MAX_PROJECTION),
    Setting("subspace_rank", "Subspace rank", "dimensions of each local subspace; the paper's is 7", int, None, 1, 30),
    Setting(
        "neighbours", "Neighbours", "to which each local subspace is fitted", int, None, 1, subspace.MAX_NEIGHBOUR_COUNT
    ),
)
_NGRAM = Setting("ngram", "n-gram", "residues in a word; at most 3 for protein", int, 1, 1, 6)
_SQUARE = Setting("square", "Square the counts", "transform each count by squaring it")
_WINDOW_SETTINGS = _KMER_LENGTH, _WINDOW, _ONE_STRAND


def _build_model_measure(title: str, summary: str, name: str, requires_protein: bool | None = None) -> Measure:
    model = substitution_models.SUBSTITUTION_MODELS[name]

    def build_tiling(data: AnySequences, min_overlap: int, progress: Progress) -> Tiling:
        if isinstance(data, Alignment):
            return substitution_models.build_alignment_tiling(data, min_overlap, progress, model)
        return overlaps.build_overlap_tiling(data, min_overlap, progress, model)

    def compute_matrix(data: AnySequences, min_overlap: int, progress: Progress) -> DistanceMatrix:
        if isinstance(data, Alignment):
            return substitution_models.compute_alignment_distances(data, min_overlap, progress, name)
        (values,) = build_tiling(data, min_overlap, progress).compute_matrices(progress)
        return DistanceMatrix(data.ids, values)

    return Measure(
        title,
        summary,
        MeasureInput.OVERLAPS,
        compute_matrix,
        (_OVERLAP, *_ALIGNMENT_SETTINGS),
        requires_protein,
        build_tiling,
    )


MEASURES = frozendict(
    {
        "p": _build_model_measure("p-distance", "the share of aligned sites that differ", "p"),
        "jc69": _build_model_measure(
            "Jukes–Cantor", "substitutions per site, all equally likely", "jc69", requires_protein=False
        ),
        "k2p": _build_model_measure(
            "Kimura 2-parameter",
            "substitutions per site, with transitions at their own rate",
            "k2p",
            requires_protein=False,
        ),
        "poisson": _build_model_measure(
            "Poisson", "amino-acid substitutions per site", "poisson", requires_protein=True
        ),
        "svd": Measure(
            "SVD of word counts",
            "word counts at a reduced rank",
            MeasureInput.SETS,
            svd.compute_svd_distances,
            (_KMER_LENGTH, _SVD_RANK, _COSINE),
            build_tiling=svd.build_svd_tiling,
        ),
        "d2": Measure(
            "Windowed d²",
            "word counts in the two most alike windows",
            MeasureInput.SEQUENCES,
            hybrid.compute_d2_distances,
            _WINDOW_SETTINGS,
            build_tiling=partial(hybrid.build_kmer_tiling, component_names=("d2",)),
        ),
        "gred": Measure(
            "gred",
            "the divergence of whole sequences' word frequencies",
            MeasureInput.SEQUENCES,
            hybrid.compute_gred_distances,
            _WINDOW_SETTINGS,
            build_tiling=partial(hybrid.build_kmer_tiling, component_names=("gred",)),
        ),
        "hybrid": Measure(
            "Hybrid of d² and gred",
            "a local and a global measure, for a gene family",
            MeasureInput.SEQUENCES,
            hybrid.compute_hybrid_distances,
            (_WEIGHT, *_WINDOW_SETTINGS),
            build_tiling=hybrid.build_hybrid_tiling,
        ),
        "subspace": Measure(
            "Subspace affinity",
            "1 − the affinity of the subspaces around two sequences",
            MeasureInput.ALIGNMENT,
            subspace.compute_subspace_distances,
            (*_SUBSPACE_SETTINGS, _REALIGN),
        ),
        "covariance": Measure(
            "Covariance of sets",
            "how word counts vary within each set of sequences",
            MeasureInput.SEVERAL,
            covariance.compute_covariance_distances,
            (_NGRAM, _SQUARE),
        ),
    }
)
PARAMETERS = frozendict({setting.name: setting for measure in MEASURES.values() for setting in measure.parameters})


def choose_default_measure(data: AnySequences) -> str:
    return "p" if isinstance(data, Alignment) or multiple_alignment.can_align(data) else "svd"


def validate_measure(name: str, data: AnySequences, in_memory: bool = True) -> Measure:
    """Return the measure `name`. Raise `InputError` if it is unknown or cannot be applied to `data`."""
    if name not in MEASURES:
        raise InputError(f"there is no measure '{name}'; choose from {', '.join(MEASURES)}")
    if not len(data):
        raise InputError("there are no sequences to measure")
    if in_memory or not MEASURES[name].build_tiling:
        check_matrix_size(len(data))
    data.validate_single_alphabet()
    input_error = MEASURES[name].get_input_error(data)
    if input_error:
        valid_names = ", ".join(other for other, measure in MEASURES.items() if not measure.get_input_error(data))
        raise InputError(f"{name} {input_error}; choose from {valid_names}")
    return MEASURES[name]


def compute_distances(
    name: str, data: AnySequences, settings: Settings, progress: Progress = ignore_progress
) -> DistanceMatrix:
    """Return the distance matrix of `data` by the measure `name`."""
    measure = validate_measure(name, data)
    data, parameters = measure.prepare_input(data, settings, progress)
    return measure.compute(data, progress=progress, **parameters)


def build_on_demand_distances(
    name: str, data: AnySequences, settings: Settings, progress: Progress = ignore_progress
) -> PackedDistances | None:
    """Return the values of `compute_distances` without a matrix, or None if a matrix is preferable or required."""
    if name not in substitution_models.SUBSTITUTION_MODELS or len(data) <= MAX_DENSE_ENTRY_COUNT:
        return None
    check_sequence_count(len(data))
    prepared, parameters = validate_measure(name, data, in_memory=False).prepare_input(data, settings, progress)
    if not isinstance(prepared, Alignment):
        return None
    return PackedDistances.from_alignment(prepared, name, parameters["min_overlap"], progress)
