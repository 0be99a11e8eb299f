"""The API's methods for editing the table of entries."""

import pandas as pd

from taxoheat.api.base import ProjectBase
from taxoheat.api.lookup import Ids, resolve_ids
from taxoheat.core.errors import InputError
from taxoheat.curation import cell_edits
from taxoheat.curation.cell_edits import CellEdits
from taxoheat.curation.document import Document
from taxoheat.curation.entry_table import EntryTable
from taxoheat.formats.text.cells import format_examples


class CellMethods(ProjectBase):
    def set_cells(self, table: pd.DataFrame, why: str = "") -> None:
        """Write names, metadata or `curator_note` from a table by id. A missing value changes nothing."""
        cell_edits.set_cells(self._project, _extract_cells(self._project, table), why)

    def fill(self, ids: Ids, column: str, text: str, why: str = "") -> None:
        """Write one text in a column for these entries. In a rank's column it may be a lineage."""
        cells = {EntryTable(self._project).get_column(column): dict.fromkeys(self._resolve_entries(ids), text)}
        cell_edits.set_cells(self._project, cells, why)

    def replace(
        self,
        old: str,
        new: str,
        column: str | None = None,
        ids: Ids | None = None,
        *,
        whole: bool = False,
        match_case: bool = True,
        why: str = "",
    ) -> int:
        """Replace text in one column or in all, perhaps only in `whole` cells. Return the number of cells."""
        table = EntryTable(self._project)
        columns = (
            [table.get_column(column)]
            if column
            else [candidate for candidate in table.columns if candidate.is_editable]
        )
        entries = range(len(self._project.dataset)) if ids is None else self._resolve_entries(ids)
        cells = cell_edits.find_replacements(table, old, new, columns, entries, whole, match_case)
        cell_edits.replace_cells(self._project, old, new, cells, why)
        return sum(map(len, cells.values()))

    def add_rank(self, name: str, above: str | None = None, why: str = "") -> None:
        """Add a rank without names, above another or else at the bottom."""
        cell_edits.add_rank(self._project, name, above, why)

    def remove_rank(self, name: str, why: str = "") -> None:
        """Remove a rank with its names."""
        cell_edits.remove_rank(self._project, name, why)


def _extract_cells(document: Document, frame: pd.DataFrame) -> CellEdits:
    """Return the cells of `frame` by column and entry, omitting missing values."""
    entries = resolve_ids(document.dataset.entries.index_by_id, frame)
    if len(entries) < len(frame):
        ids = frame.index.astype(str)
        raise InputError(
            f"the table has several rows for the id {format_examples(list(ids[ids.duplicated()].unique()))}"
        )
    table = EntryTable(document)
    return {
        table.get_column(str(name)): {
            entry: str(value) for entry, value in zip(entries, values, strict=True) if pd.notna(value)
        }
        for name, values in frame.convert_dtypes().items()  # so that 2019 beside a NaN is not written 2019.0
    }
