"""Reading, screening and grouping labelled sequences, before any distance is computed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.finders.soscc.screens import Screens, find_low_quality
from taxoheat.formats.detection import detect_file
from taxoheat.formats.format_table import DATA, TAXONOMY
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import join_ids
from taxoheat.formats.text.cells import format_examples
from taxoheat.formats.text.input_stream import InMemoryFile, InputStream
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import Alignment, AnySequences, Sequences
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workflows.inputs import measurement
from taxoheat.workflows.inputs.parse import collect_notices, parse_inputs
from taxoheat.workflows.inputs.set_files import read_set_directory
from taxoheat.workflows.inputs.sets import get_column_values, group_sequences


@dataclass(frozen=True, eq=False)
class Specimens:
    """Sequences with optional labels. `rows` gives each entry's row in `table`, or -1."""

    data: AnySequences
    table: TaxonomyTable | None
    rows: Indices
    notices: tuple[str, ...]

    def measure_distances(
        self, metric: str | None, settings: Settings, progress: Progress = ignore_progress
    ) -> tuple[DistanceMatrix, tuple[str, ...]]:
        """Return the matrix and the notices that a project of these sequences and labels would have."""
        taxonomy = self.table.build_taxonomy(self.rows) if self.table else None
        return measurement.measure_distances(self.data, metric, settings, progress, taxonomy)

    def get_reference_taxonomy(self, column: str | None = None) -> tuple[Taxonomy, int] | None:
        """Return the labels as a taxonomy and a rank index: `column` alone, or all ranks with the working rank."""
        if self.table is None:
            return None
        if column:
            return Taxonomy([column], ([cell] for cell in get_column_values(self.table, self.rows, column))), 0
        taxonomy = self.table.build_taxonomy(self.rows)
        return taxonomy, taxonomy.choose_working_rank()


def read_specimens(
    path: Path | InMemoryFile,
    labels: Path | InMemoryFile | None = None,
    group_by: str | None = None,
    screens: Screens | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> Specimens:
    """Read sequences and `labels`, apply `screens`, and then group by `group_by`.

    `options` are fields of `ReadOptions`.
    """
    if group_by and not labels:
        raise InputError("sequences can be grouped only with labels, a table that has that column")
    read_options = ReadOptions(**options)
    source = InputStream(path, progress)
    directory_sets = read_set_directory(path, progress) if isinstance(path, Path) and path.is_dir() else None
    files = (
        {} if directory_sets else {DATA: detect_file(source, read_options.drop_mapping() if labels else read_options)}
    )
    if labels:
        files[TAXONOMY] = detect_file(InputStream(labels), read_options)
    results = parse_inputs(files, directory_sets)
    data, table, notices = (
        results[DATA].content,
        results[TAXONOMY].content if labels else None,
        collect_notices(results),
    )
    assert isinstance(table, TaxonomyTable | None)
    if not isinstance(data, Alignment | Sequences):
        raise InputError("this file holds no sequences; `taxoheat convert` rewrites a matrix", source.path)
    rows, join_notices = join_ids(data.ids, table) if table else (np.full(len(data), -1), ())
    notices += join_notices
    is_rejected = find_low_quality(data, screens) if screens and screens != Screens() else np.zeros(len(data), bool)
    if is_rejected.any():
        if np.count_nonzero(~is_rejected) < 2:
            raise InputError("fewer than two sequences pass the screens; loosen them", source.path)
        rejected_ids = [data.ids[entry] for entry in np.flatnonzero(is_rejected)]
        notices += (
            f"Left out by the screens: {len(rejected_ids):,} of {len(data):,} sequences "
            f"({format_examples(rejected_ids)}).",
        )
        data, rows = data.get_subset(np.flatnonzero(~is_rejected)), rows[~is_rejected]
    if table and group_by:
        data, table, group_notices = group_sequences(data, table, rows, group_by)
        rows, notices = np.arange(len(data)), notices + group_notices
    return Specimens(data, table, rows, notices)
