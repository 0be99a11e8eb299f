"""A taxonomy as an Excel workbook. Every cell is text, so `0101` keeps its zero and `=1+1` is not a formula."""

import io
from pathlib import Path

lazy import xlsxwriter

from taxoheat.core.errors import InputError
from taxoheat.formats.output.atomic_write import get_formula_notices, write_atomically
from taxoheat.formats.taxonomies.columns.marks import build_export_columns
from taxoheat.formats.taxonomies.corrections import get_declaration_notices
from taxoheat.formats.text.cells import escape_formula, quote_excerpt, unescape_formula
from taxoheat.model.entries import TaxonomyTable

_MAX_ROW_COUNT, _MAX_COLUMN_COUNT, _MAX_CELL_CHARS = 1_048_575, 16_384, 32_767  # Excel's, excluding the header


def write_workbook(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    other_columns = build_export_columns(table)
    header, columns = (
        ["id", *table.ranks, *other_columns],
        [table.ids, *zip(*table.lineages, strict=True), *other_columns.values()],
    )
    if len(table.ids) > _MAX_ROW_COUNT or len(header) > _MAX_COLUMN_COUNT:
        raise InputError(
            f"a sheet holds at most {_MAX_ROW_COUNT:,} rows of {_MAX_COLUMN_COUNT:,} cells; write 'ranks' instead", path
        )
    content, escaped_cells = io.BytesIO(), dict[str, None]()
    workbook = xlsxwriter.Workbook(content, {"in_memory": True})
    sheet = workbook.add_worksheet("taxonomy")
    text_format, header_format = (
        workbook.add_format({"num_format": "@"}),
        workbook.add_format({"num_format": "@", "bold": True}),
    )
    for column, (heading, cells) in enumerate(zip(header, columns, strict=True)):
        max_length = max(map(len, (heading, *cells)))
        if max_length > _MAX_CELL_CHARS:
            cause = (
                f"the column {quote_excerpt(heading)} has a cell of more than {_MAX_CELL_CHARS:,} characters, Excel's "
                "limit"
            )
            raise InputError(f"{cause}; write 'ranks' instead", path)
        sheet.set_column(column, column, min(max_length, 40) + 3, text_format)
        for row, cell in enumerate((heading, *cells)):
            if unescape_formula(cell) != cell:  # the reader strips such an apostrophe
                escaped_cells[cell] = None
                sheet.write_string(row, column, escape_formula(cell), text_format)
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would parse it as its own markup
                sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], text_format)
            elif cell:
                sheet.write_string(row, column, cell, text_format if row else header_format)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table.ids), len(header) - 1)
    workbook.close()
    with write_atomically(path) as temporary:
        temporary.write_bytes(content.getvalue())
    return get_formula_notices(path, escaped_cells) + get_declaration_notices(table, path)
