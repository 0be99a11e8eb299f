"""Cells of delimited text: splitting lines, parsing values, and escaping spreadsheet formulas."""

import csv
import math
import re
from collections.abc import Collection
from itertools import islice
from unicodedata import normalize

from taxoheat.core.plurals import format_remainder

SPACE = " "
"""As a delimiter, any run of spaces and tabs."""

SPECIAL_VALUES = frozendict(
    {
        **dict.fromkeys(
            ["", "na", "n/a", "#n/a", "nan", "-nan", "<na>", "null", "none", "-", "--", "?", "n/c"], math.nan
        ),
        **dict.fromkeys(["–", "—", "*", "**", "***"], math.nan),
        **dict.fromkeys(["inf", "+inf", "infinity"], math.inf),
    }
)
"""The non-numeric values of a matrix cell, in lower case."""

SUMMARY_LABELS = ("total", "sum", "grand total", "mean", "average")
"""The labels of a spreadsheet's final row, in lower case."""

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\xa0\u2009\u202f](?=\d{3})")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"|(\S+)')


def split_cells(text: str, delimiter: str) -> list[str]:
    """Return the cells of the line `text`, without quotes and padding."""
    if delimiter == SPACE:
        if '"' not in text:
            return text.split()
        return [unquoted or quoted_text.replace('""', '"') for quoted_text, unquoted in _SPACED_CELL.findall(text)]
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) if '"' in text else None
    except csv.Error:  # an unmatched quote, which makes the rest of a long line one field
        cells = None
    return list(map(str.strip, cells or text.split(delimiter)))


def split_first_cell(text: str, delimiter: str) -> tuple[str, str | None]:
    """Return the first cell of `text`, and the remaining text or None."""
    separator = r"\s+" if delimiter == SPACE else re.escape(delimiter)
    if match := re.match(rf' *"((?:[^"]|"")*)" *?({separator}|\s*$)', text):
        return match[1].replace('""', '"').strip(), text[match.end() :] or None
    first, *rest = text.split(None, 1) or [""] if delimiter == SPACE else text.split(delimiter, 1)
    return first.strip(), rest[0] if rest else None


def quote_cell(cell: str, delimiter: str) -> str:
    """Return `cell`, in double quotes if it contains `delimiter`, a quote or a line break."""
    needs_quotes = delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell
    return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def parse_value(cell: str) -> float | None:
    """Parse `cell` as a number with a decimal point or comma, or as one of `SPECIAL_VALUES`. Otherwise return None."""
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    normalised = cell if cell.isascii() else normalize("NFKC", _THOUSANDS_SPACE.sub("", cell)).replace("−", "-")
    number = normalised.removesuffix("%").rstrip()
    if is_number(number):
        return float(number.replace(",", "."))
    return SPECIAL_VALUES.get(cell.lower())


def get_id_pattern(name: str) -> str:
    """Return `name` with each run of digits replaced by 0, so that ids such as `OTU7` and `OTU12` compare equal."""
    return re.sub(r"\d+", "0", name)


def _is_formula(cell: str) -> bool:
    # Leading apostrophes are ignored, so that a name which begins with '= round-trips.
    stripped = cell.lstrip("' \t\r\n")
    return stripped.startswith(("=", "@", "+", "-")) and stripped != "-" and not is_number(stripped)


def escape_formula(cell: str) -> str:
    """Return `cell`, with a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    return "'" + cell if _is_formula(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def quote_excerpt(cell: str) -> str:
    """Return `cell` in single quotes and truncated to 80 characters, for a message."""
    return f"'{cell if len(cell) <= 80 else cell[:77] + '...'}'"


def format_examples(names: Collection[str], max_count: int = 5) -> str:
    """Return the first `max_count` of `names`, quoted, followed by the number of the others."""
    text = ", ".join(map(quote_excerpt, islice(names, max_count)))
    return text + format_remainder(len(names), max_count)
