"""The API's studies of sequences, which need no project. Each returns the table of the corresponding command."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from taxoheat.api import frames
from taxoheat.api.in_memory import SequenceData, TableArgument, to_specimens
from taxoheat.api.notices import warn_notices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import ignore_progress
from taxoheat.distances.alignment_free.covariance import CountTransform
from taxoheat.distances.measures import MEASURES
from taxoheat.distances.subspace import DEFAULT_KAPPA
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.phylo import mutation_tree
from taxoheat.workflows.inputs.specimens import Specimens
from taxoheat.workflows.studies import dispersion as maps
from taxoheat.workflows.studies import subspaces as spaces
from taxoheat.workflows.studies import sweep as sweeping


def _require_reference(specimens: Specimens, by: str | None) -> tuple[Taxonomy, int]:
    if (reference := specimens.get_reference_taxonomy(by)) is None:
        raise InputError("this function needs `labels`, the group of each sequence; got None")
    return reference


def resolve_covariance_settings(settings: dict[str, Any], transform: CountTransform | None) -> dict[str, Any]:
    """Return the validated `settings` with `transform`.

    `transform` is not a parameter of the measure, since neither a command nor a project file can hold a function.
    """
    resolved_settings = MEASURES["covariance"].resolve_settings(settings)
    if transform is not None and (resolved_settings["square"] or not callable(transform)):
        raise InputError(
            f"`transform` must be a function, and cannot be combined with `square`; "
            f"got {transform=} and square={resolved_settings['square']}"
        )
    return resolved_settings | {"transform": transform}


def sweep(
    sequences: SequenceData,
    labels: TableArgument | None = None,
    *,
    by: str | None = None,
    weights: Iterable[float] = sweeping.WEIGHTS,
    eps: Iterable[float] = sweeping.RADII,
    **settings: Any,
) -> pd.DataFrame:
    """Run DBSCAN on the hybrid distance at each of `weights` and `eps`.

    The score is the Jaccard index or, without `labels`, the silhouette.
    """
    if "weight" in settings:
        raise InputError("a sweep takes `weights`, not `weight`")
    specimens = to_specimens(sequences, labels)
    reference = None if labels is None and by is None else _require_reference(specimens, by)
    points = sweeping.run_sweep(specimens.data, reference, settings, list(weights), list(eps)).points
    warn_notices(specimens.notices)
    rows = [(point.weight, point.radius, point.score, point.cluster_count) for point in points]
    return pd.DataFrame(rows, columns=["weight", "eps", "score", "clusters"])


def subspaces(
    sequences: SequenceData, labels: TableArgument, *, by: str | None = None, kappa: float = DEFAULT_KAPPA
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each taxon's effective rank, and the square table of the smallest principal angles, in degrees."""
    specimens = to_specimens(sequences, labels)
    result = spaces.run_subspace_survey(specimens.data, *_require_reference(specimens, by), kappa)
    warn_notices(specimens.notices)
    ranks = pd.DataFrame(map(result.build_row, range(len(result.taxa))), columns=list(result.COLUMNS)).set_index(
        "taxon"
    )
    return ranks, pd.DataFrame(result.angles, ranks.index, ranks.index.rename(None))


def trials(
    sequences: SequenceData,
    labels: TableArgument,
    *,
    by: str | None = None,
    groups: int = 2,
    trials: int = spaces.DEFAULT_TRIAL_COUNT,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Return the misses of LSA and of average linkage, on repeated samples of `groups` taxa."""
    resolved_settings = MEASURES["subspace"].resolve_settings(settings)
    del resolved_settings["realign"]  # every trial realigns
    specimens = to_specimens(sequences, labels)
    results = spaces.run_trials(
        specimens.data, *_require_reference(specimens, by), groups, trials, seed, ignore_progress, **resolved_settings
    )
    warn_notices(specimens.notices)
    return frames.from_rows((trial.build_row() for trial in results), spaces.TRIAL_COLUMNS, text_column="taxa")


def simulate(
    depth: int, rate: float, *, sites: int = mutation_tree.DEFAULT_SITE_COUNT, trees: int = 1, seed: int = 0
) -> pd.DataFrame:
    """Return the `sequence` and the `tree` of every node of unrelated random mutation trees, by id."""
    alignment = mutation_tree.simulate_trees(depth, rate, sites, trees, seed)
    rows = zip(
        map(bytes.decode, alignment.unaligned.residues), map(mutation_tree.get_tree_name, alignment.ids), strict=True
    )
    return pd.DataFrame(rows, frames.build_id_index(alignment.ids), ["sequence", "tree"])


def simulated_ranks(
    depths: Iterable[int] = spaces.DEPTHS,
    rates: Iterable[float] = spaces.RATES,
    *,
    sites: int = mutation_tree.DEFAULT_SITE_COUNT,
    kappa: float = spaces.SIMULATED_KAPPA,
    seed: int = 0,
) -> pd.DataFrame:
    """Return the effective rank of a mutation tree for each combination of `depths` and `rates`."""
    rows = spaces.compute_tree_ranks(list(depths), list(rates), sites, kappa, seed)
    return pd.DataFrame(rows, columns=list(spaces.TreeRank._fields))


def dispersion(
    sequences: SequenceData,
    labels: TableArgument | None = None,
    *,
    group_by: str | None = None,
    by: str | None = None,
    classes: Sequence[str] = (),
    rule: str = "mean",
    times: int | None = None,
    seed: int = 0,
    transform: CountTransform | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return each set's covariance distance to two taxa, by default the largest, or else its principal coordinates.

    With `times`, return the limiting map, of sequences that are resampled that many times as long.
    """
    resolved_settings, specimens = (
        resolve_covariance_settings(settings, transform),
        to_specimens(sequences, labels, group_by),
    )
    is_unlabelled = labels is None and by is None and not len(classes)
    taxonomy, rank = (
        (Taxonomy(["group"], [[""]] * len(specimens.data)), 0) if is_unlabelled else _require_reference(specimens, by)
    )
    codes = taxonomy.codes[rank]
    class_codes = maps.select_classes(taxonomy, rank, classes)
    matrix = maps.compute_set_distances(specimens.data, times, seed=seed, **resolved_settings)
    dispersion_map = maps.compute_dispersion_map(matrix, np.arange(len(matrix)), codes, class_codes, rule)
    warn_notices(specimens.notices)
    axes = maps.get_axis_names(taxonomy, rank, class_codes)
    frame = pd.DataFrame(
        dispersion_map.points, frames.build_id_index(matrix.ids[entry] for entry in dispersion_map.entries), axes
    )
    frame.insert(0, "taxon", [taxonomy.paths[entry][rank] for entry in dispersion_map.entries])
    return frame


def length_experiment(
    sequences: SequenceData,
    labels: TableArgument,
    *,
    group_by: str | None = None,
    by: str | None = None,
    lengths: Iterable[int] = maps.LENGTH_FACTORS,
    copies: int | None = None,
    rule: str = "mean",
    seed: int = 0,
    transform: CountTransform | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return the leave-one-out separation of the taxa, with the sets resampled at each of `lengths`."""
    resolved_settings, specimens = (
        resolve_covariance_settings(settings, transform),
        to_specimens(sequences, labels, group_by),
    )
    taxonomy, rank = _require_reference(specimens, by)
    checks = maps.run_length_experiment(
        specimens.data, taxonomy.codes[rank], list(lengths), copies, rule, seed, **resolved_settings
    )
    warn_notices(specimens.notices)
    return pd.DataFrame(map(asdict, checks.values()), pd.Index(list(checks), name="times"))
