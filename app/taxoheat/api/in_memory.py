"""Conversion of in-memory objects to the readers' intermediate forms, so that they are validated as files are."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy from scipy.spatial.distance import squareform

from taxoheat.api.arguments import FilePath, to_path
from taxoheat.api.notices import translate_errors
from taxoheat.core.errors import InputError
from taxoheat.core.limits import check_matrix_size
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import InMemoryFile
from taxoheat.workflows.inputs.specimens import Specimens, read_specimens

type SequenceData = FilePath | Mapping[str, str] | pd.Series
type DataArgument = SequenceData | pd.DataFrame | NDArray[Any]
type TableArgument = FilePath | pd.DataFrame | pd.Series | Mapping[str, str]


def to_specimens(sequences: SequenceData, labels: TableArgument | None, group_by: str | None = None) -> Specimens:
    with translate_errors():
        return read_specimens(to_data_input(sequences), None if labels is None else to_table_input(labels), group_by)


def to_data_input(data: DataArgument, ids: Iterable[object] | None = None) -> Path | InMemoryFile:
    if not isinstance(data, str | os.PathLike | Mapping | pd.Series | pd.DataFrame | np.ndarray):
        raise TypeError(f"the data must be a path, a DataFrame, an array or sequences by id, not {type(data).__name__}")
    if isinstance(data, np.ndarray) != (ids is not None):
        raise InputError(f"`ids` is required for an array, and invalid for other data; got {type(data).__name__}")
    if isinstance(data, str | os.PathLike):
        return to_path(data)
    if isinstance(data, pd.DataFrame):
        return InMemoryFile("data", _copy_matrix_values(_align_columns_to_index(data), data.index))
    if isinstance(data, np.ndarray):
        assert ids is not None
        return InMemoryFile("data", _copy_matrix_values(data, ids))
    sequences = [(str(name), residues) for name, residues in data.items()]
    for name, residues in sequences:
        if not isinstance(residues, str):
            raise InputError(f"the sequence of {quote_excerpt(name)} must be text, not {type(residues).__name__}")
    return InMemoryFile("data", sequences)


def _align_columns_to_index(frame: pd.DataFrame) -> pd.DataFrame:
    rows, columns = frame.index.astype(str), frame.columns.astype(str)  # read_csv parses only the row ids as numbers
    if rows.equals(columns):
        return frame
    if not (columns.is_unique and rows.sort_values().equals(columns.sort_values())):
        raise InputError("a matrix must have the same ids in its index and its columns; read_csv needs index_col=0")
    return frame.iloc[:, columns.get_indexer(rows)]


def _copy_matrix_values(matrix: pd.DataFrame | NDArray[Any], ids: Iterable[object]) -> RawMatrix:
    """Return a float32 copy of `matrix` with its `ids`, since the reader repairs the values in place."""
    names = list(map(str, ids))
    if matrix.shape not in ((len(names), len(names)), (math.comb(len(names), 2),)):
        raise InputError(f"the matrix must be square or condensed for {len(names):,} ids, got the shape {matrix.shape}")
    check_matrix_size(len(names))
    try:
        if isinstance(matrix, pd.DataFrame):
            # Filling missing values is slow, and only pandas extension types need it.
            has_numpy_dtypes = all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in set(matrix.dtypes))
            matrix = matrix.to_numpy() if has_numpy_dtypes else matrix.to_numpy(np.float32, na_value=np.nan)
        with np.errstate(over="ignore"):
            values = np.ma.filled(matrix.astype(np.float32), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"a matrix must hold only numbers ({error})") from None
    if values.ndim == 1:
        values = squareform(values, checks=False)
    # The transpose has the same distances, and avoids a copy into C order.
    return RawMatrix(names, np.ascontiguousarray(values.T if values.flags.f_contiguous else values))


def to_table_input(table: TableArgument, id_column: str | None = None) -> Path | InMemoryFile:
    """Return `table` as an input for the taxonomy reader.

    An unnamed integer index is treated as row numbers, since as ids it could match the wrong entries.
    """
    if isinstance(table, str | os.PathLike):
        return to_path(table)
    if isinstance(table, Mapping):
        table = pd.Series(dict(table))
    if isinstance(table, pd.Series):
        default_heading = "lineage" if any(";" in str(value) for value in table) else "group"
        table = table.to_frame(default_heading if table.name is None else table.name).rename_axis(
            str(table.index.name or "id")
        )
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"the taxonomy must be a path, a DataFrame, a Series or a dict, not {type(table).__name__}")
    has_row_numbers = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    if has_row_numbers and len(table.columns) < 2:
        raise InputError("the taxonomy has no ids; give them as its index, with a name if they are integers")
    if has_row_numbers:
        table = table.dropna(how="all")
    if not len(table):
        raise InputError("the taxonomy has no rows")
    headings = [heading.strip() if isinstance(heading, str) else "" for heading in table.columns]
    columns = [_to_strings(column) for _, column in table.items()]
    if not has_row_numbers:
        headings.insert(0, id_column if id_column and id_column == table.index.name else "id")
        columns.insert(0, _to_strings(pd.Series(table.index.to_flat_index())))
    return InMemoryFile("taxonomy", Fields(headings, columns))


def _to_strings(column: pd.Series) -> list[str]:
    return list(column.convert_dtypes().astype("string").fillna("").str.strip())


def to_tree_input(tree: FilePath) -> Path | InMemoryFile:
    is_newick = isinstance(tree, str) and tree.rstrip().endswith(";")
    return InMemoryFile("tree", str(tree).encode()) if is_newick else to_path(tree)
