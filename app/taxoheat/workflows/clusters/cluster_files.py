"""Loading the input files of `taxoheat cluster`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import DistanceMatrix
from taxoheat.workflows.inputs import loader, measurement, set_files, sets


def load_cluster_dataset(
    paths: Sequence[Path], group_by: str | None, use_svd: bool, progress: Progress, **options: Any
) -> Dataset:
    """Load a dataset from `paths`, in which sequences with the same value in the column `group_by` are one entry.

    With `use_svd`, the SVD distance is used, which avoids aligning the sequences.
    """
    if paths[0].is_dir():
        inputs = set_files.read_directory_inputs(paths[0], next(iter(paths[1:]), None), progress, **options)
    else:
        inputs = loader.read_files(paths, ReadOptions(**options), progress)
    data = inputs.data
    if isinstance(data, DistanceMatrix):
        if group_by:
            raise InputError("only sequences can be grouped, and this is a matrix", paths[0])
        return inputs.build_dataset(progress)
    if group_by:
        data.validate_single_alphabet()
        data, table, notices = sets.group_sequences(data, inputs.table, inputs.joined.rows[: len(data)], group_by)
        notices = inputs.notices + inputs.joined.notices + notices
        inputs = replace(
            inputs, data=data, table=table, joined=match_table(data.ids, table), notices=notices, other_markers={}
        )
    if not use_svd:
        return inputs.build_dataset(progress)
    matrix, _ = measurement.measure_distances(data, "svd", progress=progress)
    dataset = replace(inputs, data=matrix).build_dataset(progress)
    return dataset.with_marker(replace(dataset.marker, sequences=data.unaligned))
