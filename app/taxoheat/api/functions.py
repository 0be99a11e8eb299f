"""The API's functions that create a project, and `measure` and `convert`, which need none."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from taxoheat.api import frames
from taxoheat.api.arguments import FilePath, normalise_read_options, to_path
from taxoheat.api.in_memory import (
    DataArgument,
    SequenceData,
    TableArgument,
    to_data_input,
    to_specimens,
    to_table_input,
    to_tree_input,
)
from taxoheat.api.notices import translate_errors, warn_notices
from taxoheat.api.project import Project
from taxoheat.api.studies import resolve_covariance_settings
from taxoheat.core.errors import InputError
from taxoheat.distances.alignment_free.covariance import CountTransform
from taxoheat.formats.project_file import is_project
from taxoheat.workbench import project as inner
from taxoheat.workbench import trees
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.view_state import restore_project
from taxoheat.workflows.inputs import loader, measurement
from taxoheat.workflows.outputs import conversion
from taxoheat.workflows.projects import read_stored_project
from taxoheat.workflows.studies import dispersion as maps


def read(
    data: DataArgument,
    taxonomy: TableArgument | None = None,
    tree: FilePath | None = None,
    *,
    ids: Iterable[object] | None = None,
    values: str | None = None,
    trusted: str | None = None,
    **options: Any,
) -> Project:
    """Start a project from a matrix or sequences, and join a taxonomy and a tree to them by id.

    Parameters
    ----------
    data : a file; a square DataFrame; a square or condensed array; or a dict or Series of sequences by id
    taxonomy : a file; a DataFrame of rank columns or of lineages; or a Series or dict of names or lineages by id
    tree : a Newick or NEXUS file, or Newick text
    ids : the ids of an array's rows
    values : "distance", "fraction" or "percent", where the matrix does not show which it holds
    trusted : the taxonomy's column that marks trusted entries
    options : the commands' other options for reading, such as `columns={"realm": "metadata"}` or `ranks=["genus"]`
    """
    options = normalise_read_options(options)
    files = [to_data_input(data, ids)]
    if isinstance(files[0], Path) and is_project(files[0]):
        raise InputError("this is a project; open it with open_project", files[0])
    files += [] if taxonomy is None else [to_table_input(taxonomy, options.get("id_column"))]
    files += [to_tree_input(tree)] if tree else []
    with translate_errors():
        dataset = loader.load_files(files, values, **options)
    project = inner.OpenProject(dataset, trusted_column=trusted)
    trees.attach_input_tree(project)
    warn_notices((*project.notices, *trees.get_tree_notices(project)))
    return Project(project)


def example(name: str = "gamma") -> Project:
    """Return the 16S rRNA example: "gamma" is its 916 Gammaproteobacteria, and "16s" all 5,181 entries."""
    if name not in loader.EXAMPLES:
        raise InputError(f"there is no example '{name}'; choose from {', '.join(loader.EXAMPLES)}")
    return Project(inner.OpenProject(loader.load_example(name)))


def open_project(path: FilePath) -> Project:
    """Read a project file, with its history. The file changes only on `save`."""
    stored = read_stored_project(to_path(path))
    return Project(restore_project(stored, JobRunner()), stored.revision)


def measure(
    sequences: SequenceData,
    metric: str | None = None,
    *,
    labels: TableArgument | None = None,
    group_by: str | None = None,
    transform: CountTransform | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return the distances between `sequences` as a read-only DataFrame, as `taxoheat distances` computes them.

    With `labels` and `group_by`, the sequences that share a name in that column are one entry. For "covariance",
    `transform` takes a set's counts, as an array of shape (sequences, k-mers), and returns a row for each sequence.
    """
    specimens = to_specimens(sequences, labels, group_by)
    if transform is None:
        matrix, notices = specimens.measure_distances(metric, settings)
    elif metric == "covariance":
        matrix = maps.compute_set_distances(specimens.data, **resolve_covariance_settings(settings, transform))
        notices = measurement.describe_matrix_gaps(matrix, metric)
    else:
        raise InputError(f"only the covariance measure takes a `transform`, got {metric=}")
    warn_notices(specimens.notices + notices)
    return frames.from_matrix(matrix)


def convert(
    source: FilePath,
    target: FilePath,
    to: str | None = None,
    sequences: FilePath | None = None,
    *,
    marker: str | None = None,
    dereplicate: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write a file in another format, as `taxoheat convert` does. Without `to`, the target's extension decides."""
    fasta_path = to_path(sequences) if sequences else None
    export_options: dict[str, Any] = {"marker": marker, "dereplicate": dereplicate, "overwrite": overwrite}
    with translate_errors():
        notices = conversion.convert_file(
            to_path(source), to_path(target), to, fasta_path, **export_options, **normalise_read_options(options)
        )
    warn_notices(notices)
