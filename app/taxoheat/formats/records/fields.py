"""Rows of text fields: the common representation of tables, FASTA headers and GenBank records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from taxoheat.core.unique_names import make_names_unique

type ColumnCells = Sequence[str]


@dataclass(frozen=True, eq=False)
class Fields:
    """The cells of a file, before roles are assigned to columns.

    Attributes
    ----------
    headings : "" for a column without a heading
    lines : each row's line number, or None if there is no file
    sequences : each row's residues, if they are not in a column
    is_from_headers : whether the columns are parts of FASTA headers, which contain arbitrary text
    filtered_count : the number of further rows, which the `where` filter rejected while the file was read
    """

    headings: Sequence[str]
    columns: Sequence[ColumnCells]
    lines: Sequence[int] | None = None
    sequences: Sequence[bytes] | None = None
    is_from_headers: bool = False
    filtered_count: int = 0

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def names(self) -> list[str]:
        """The unique name of each column, for messages and options."""
        return make_names_unique([heading or f"column{number}" for number, heading in enumerate(self.headings, 1)])

    def get_line_number(self, row: int) -> int | None:
        return self.lines[row] if self.lines else None

    def select_rows(self, rows: Sequence[int]) -> Fields:
        return replace(
            self,
            columns=[[column[row] for row in rows] for column in self.columns],
            lines=self.lines and [self.lines[row] for row in rows],
            sequences=self.sequences and [self.sequences[row] for row in rows],
        )


def sample_cells(column: ColumnCells, size: int = 500) -> list[str]:
    """Return at most `size` evenly spaced cells of `column`."""
    return list(column[:: 1 + len(column) // size])
