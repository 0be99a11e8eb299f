"""Container formats: spreadsheets, QIIME 2 artifacts, and zip and tar archives.

Each sheet or member is a separate `InputStream`. A sheet is converted to tab-separated text with one line per row.
Line breaks and tabs in a cell become spaces, except in Taxoheat's own export, which round-trips unchanged. In a QIIME 2
artifact, `UUID/data/` contains the payload, and the provenance is ignored.
"""

import io
import re
import shutil
import tarfile
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial, reduce
from operator import itemgetter
from typing import Any, cast

lazy from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from taxoheat.formats.taxonomies.columns.column_types import find_exported_rank_columns
from taxoheat.formats.text.cells import quote_cell
from taxoheat.formats.text.input_stream import InputStream, RawStream

_WORKBOOK = re.compile(r"xl/workbook\.(xml|bin)|content\.xml")
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])([^>]*)")
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|(thumbs\.db|desktop\.ini)$)|~$", re.IGNORECASE)
"""Hidden files, lock files and backups, which operating systems and editors add to a directory."""
_MAX_EMPTY_CELL_COUNT = 5_000_000
_MAX_SCANNED_SHEET_BYTES = 1 << 26  # A sheet with more XML than this is too large to scan before loading.


@contextmanager
def _open_zip(source: InputStream) -> Iterator[zipfile.ZipFile]:
    with source.open_binary() as file, zipfile.ZipFile(file) as archive:
        yield archive


def is_zip(source: InputStream) -> bool:
    return source.sample.startswith(b"PK\3\4")


def _list_member_names(source: InputStream) -> list[str]:
    with _open_zip(source) as archive:
        return [member.filename for member in archive.infolist() if not member.is_dir()]


def is_workbook(source: InputStream) -> bool:
    is_xls = source.sample.startswith(b"\xd0\xcf\x11\xe0")
    return is_xls or (is_zip(source) and any(map(_WORKBOOK.fullmatch, _list_member_names(source))))


def is_artifact(source: InputStream) -> bool:
    return is_zip(source) and any(re.fullmatch(r"[^/]+/metadata\.yaml", name) for name in _list_member_names(source))


def list_zip_members(source: InputStream) -> list[InputStream]:
    """Return an `InputStream` for each file in the zip archive, or for each payload file of a QIIME 2 artifact.

    The archive's directory is read once, and the file stays open for as long as a member is referenced.
    """
    pattern = r"[^/]+/data/(.+)" if is_artifact(source) else r"(.+)"
    with ExitStack() as stack:
        archive = zipfile.ZipFile(stack.enter_context(source.open_binary()))
        weakref.finalize(archive, stack.pop_all().close)

    @contextmanager
    def open_member(member: zipfile.ZipInfo) -> Iterator[RawStream]:
        try:
            file = archive.open(member)
        except RuntimeError:
            raise source.make_error(
                "the archive is encrypted, or its compression method is unsupported; unpack it first"
            ) from None
        with file:
            yield cast(io.BufferedReader, file), member.file_size

    return [
        source.make_part(match[1], partial(open_member, member))
        for member in archive.infolist()
        if not member.is_dir()
        and not _SYSTEM_FILE.search(member.filename)
        and (match := re.fullmatch(pattern, member.filename))
    ]


def is_tar(source: InputStream) -> bool:
    return source.sample[257:262] == b"ustar"


def list_tar_members(source: InputStream) -> list[InputStream]:
    """Return an `InputStream` for each file in the tar archive, sorted by name.

    A compressed stream has no random access, so the archive is decompressed once, into a temporary file.
    """
    with source.open_binary() as file, ExitStack() as stack:
        decompressed = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(file, decompressed)
        decompressed.seek(0)
        archive = tarfile.TarFile(fileobj=decompressed)
        # `tar --update` appends a new version of a file, which supersedes the earlier ones.
        members = {
            member.name: member for member in archive if member.isfile() and not _SYSTEM_FILE.search(member.name)
        }
        decompressed.seek(archive.offset)  # `tarfile` takes a missing or incomplete header for the end
        if decompressed.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise source.make_error("the archive is cut off or damaged; copy or download it again")
        weakref.finalize(archive, stack.pop_all().close)

    @contextmanager
    def open_member(member: tarfile.TarInfo) -> Iterator[RawStream]:
        yield cast(io.BufferedReader, archive.extractfile(member)), member.size

    return [source.make_part(name, partial(open_member, members[name])) for name in sorted(members)]


def _find_xlsx_cells(xml: bytes) -> list[list[tuple[int, int]]]:
    """Return the (row, column) of each non-empty cell in the worksheet `xml`, as a list of one sheet."""
    cells = _FILLED_CELL.findall(xml)
    columns = {name: reduce(lambda total, letter: 26 * total + letter - 64, name, 0) for name in dict(cells)}
    return [[(int(row), columns[name]) for name, row in cells]]


def _find_ods_cells(xml: bytes) -> list[list[tuple[int, int]]]:
    """Return the (row, column) of each non-empty cell, per sheet. A repeated cell is reported at its last position."""
    sheet_cells: list[list[tuple[int, int]]] = [[]]
    row = column = 0
    for tag, attributes in _ODS_TAG.findall(xml):
        repeated = re.search(rb'-repeated="(\d{1,9})"', attributes)
        count = int(repeated[1]) if repeated else 1
        if tag == b"table":
            sheet_cells.append([])
            row = 0
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in attributes:
                sheet_cells[-1].append((row, column))
    return sheet_cells


def _format_cell_reference(row: int, column: int) -> str:
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def _reject_outlying_cells(source: InputStream) -> None:
    """Raise `InputError` if a sheet's bounding box is large and nearly empty.

    Loading a sheet allocates its bounding box, so one outlying cell can exhaust memory.
    """
    with _open_zip(source) as archive:
        for member in archive.infolist():
            is_ods = member.filename == "content.xml"
            if not (is_ods or _WORKSHEET.fullmatch(member.filename)) or member.file_size > _MAX_SCANNED_SHEET_BYTES:
                continue
            for cells in filter(None, (_find_ods_cells if is_ods else _find_xlsx_cells)(archive.read(member))):
                bottom_cell, rightmost_cell = cells[-1], max(cells, key=itemgetter(1))
                if bottom_cell[0] * rightmost_cell[1] > _MAX_EMPTY_CELL_COUNT + 20 * len(cells):
                    corners = " and ".join(
                        dict.fromkeys(_format_cell_reference(*cell) for cell in (bottom_cell, rightmost_cell))
                    )
                    cause = f"a sheet is nearly empty, but has cells as far out as {corners}"
                    raise source.make_error(f"{cause}; delete what lies outside the table, and save it again")


@contextmanager
def _convert_spreadsheet_errors(source: InputStream) -> Iterator[None]:
    try:
        yield
    except CalamineError as error:
        raise source.make_error(f"the spreadsheet is damaged or has a password ({error}); save it again") from None


def list_sheets(source: InputStream) -> list[InputStream]:
    """Return an `InputStream` for each worksheet, visible sheets first."""
    if is_zip(source):
        _reject_outlying_cells(source)
    with source.open_binary() as file, _convert_spreadsheet_errors(source):
        workbook = CalamineWorkbook.from_filelike(file)
    get_sheet_text = cache(partial(_convert_sheet_to_tsv, source, workbook))
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    worksheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    return [source.make_memory_part(sheet.name, partial(get_sheet_text, sheet.name)) for sheet in worksheets]


def _convert_sheet_to_tsv(source: InputStream, workbook: CalamineWorkbook, name: str) -> bytes:
    with _convert_spreadsheet_errors(source):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    lines, is_verbatim = [], False
    rows: Iterable[Any] = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    for row_index, row in enumerate(rows):
        source.report_progress(row_index / (sheet.total_height + 1))
        is_verbatim = is_verbatim or (not row_index and bool(find_exported_rank_columns(row)))
        cells = ("" if cell == "" else _format_cell(cell, is_verbatim) for cell in row)
        lines.append(("\t".join(cells) + "\n").encode())
    # A title may start to the left of its table.
    margin = min((len(line) - len(line.lstrip(b"\t")) for line in lines if line.strip().count(b"\t") > 1), default=0)
    return b"".join(line[:margin].lstrip(b"\t") + line[margin:] for line in lines)


def _format_cell(cell: Any, is_verbatim: bool) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")  # the id 101 is stored as a float
    text = str(getattr(cell, "value", cell))  # an error has its text in `value`
    return quote_cell(text if is_verbatim else re.sub(r"[\t\r\n]+", " ", text), "\t")
