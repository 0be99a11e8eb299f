"""Atomic file writing, and escaping cells so that spreadsheets display them literally.

A path that is not staged by an `OverwritePolicy` is written under the default policy, which replaces only unmodified
outputs.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TextIO

from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.text.cells import escape_formula, format_examples, quote_cell

_DEFAULT_POLICY = OverwritePolicy()
# A large buffer, because a thread that frequently releases the GIL for an instant starves the GUI thread.
_BUFFER_BYTES = 1 << 20
# Only a line with one of these can have a cell that needs quotes or an apostrophe.
_NEEDS_ESCAPING = frozendict({delimiter: re.compile(rf"""["\r\n]|{delimiter}['\s]*[=@+-]""") for delimiter in ",\t"})


def write_atomically(path: Path) -> AbstractContextManager[Path]:
    """Return a context manager for a temporary path with the same name, which replaces `path` if the block succeeds."""
    return _DEFAULT_POLICY.write_staged_file(path)


@contextmanager
def open_text_output(path: Path, overwrite_policy: OverwritePolicy = _DEFAULT_POLICY) -> Iterator[TextIO]:
    """Yield a UTF-8 text file that replaces `path` if the block succeeds."""
    with (
        overwrite_policy.write_staged_file(path) as temporary,
        temporary.open("w", _BUFFER_BYTES, "utf-8", errors="replace", newline="") as file,
    ):
        yield file


def write_lines(path: Path, lines: Iterable[str], overwrite_policy: OverwritePolicy = _DEFAULT_POLICY) -> None:
    with open_text_output(path, overwrite_policy) as file:
        file.writelines(line + "\n" for line in lines)


def get_delimiter(path: Path) -> str:
    return "," if path.suffix.lower() == ".csv" else "\t"


def format_escaped_line(cells: Iterable[object], delimiter: str, escaped_cells: dict[str, None]) -> str:
    """Return `cells` as a line without its terminator. Add those that got an apostrophe to `escaped_cells`."""
    cells = tuple(cells)
    texts = ["" if cell is None else str(cell) for cell in cells]
    line = delimiter.join(texts)
    if line.count(delimiter) == len(texts) - 1 and not _NEEDS_ESCAPING[delimiter].search(delimiter + line):
        return line
    formatted = []
    for cell, text in zip(cells, texts, strict=True):
        escaped = escape_formula(text) if isinstance(cell, str) else text
        if escaped != text:
            escaped_cells[text] = None
        formatted.append(quote_cell(escaped, delimiter))
    return delimiter.join(formatted)


def get_formula_notices(path: Path, escaped_cells: Collection[str]) -> tuple[str, ...]:
    excerpts = format_examples([text if len(text) <= 20 else f"{text[:19]}…" for text in escaped_cells])
    notice = (
        f"{path.name}: a spreadsheet would take some cells for formulas, so they begin with an apostrophe: {excerpts}."
    )
    return (notice,) if escaped_cells else ()


def write_table(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    overwrite_policy: OverwritePolicy = _DEFAULT_POLICY,
) -> tuple[str, ...]:
    """Write UTF-8 TSV (CSV in a `.csv` file), and return notices of what was altered. None is a blank cell."""
    delimiter = get_delimiter(path)
    escaped_cells: dict[str, None] = {}
    with open_text_output(path, overwrite_policy) as file:
        file.write(format_escaped_line(header, delimiter, escaped_cells) + "\n")
        file.writelines(format_escaped_line(row, delimiter, escaped_cells) + "\n" for row in rows)
    return get_formula_notices(path, escaped_cells)
