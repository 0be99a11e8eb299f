"""Tokenising shared by NEXUS and MEGA: comments in square brackets, and matrices with line breaks anywhere."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from taxoheat.formats.matrices.rows import NamedRow, RowCollector
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.text.cells import SPACE, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream, Line

QUOTED_TOKEN = r"(?<![^\s,(=\]])'(?:[^']|'')*'"
_TOKEN = re.compile(rf"{QUOTED_TOKEN}|\S+")
_QUOTED_OR_BRACKET = re.compile(rf"{QUOTED_TOKEN}|[\[\]]")
_BRACKET = re.compile(r"[\[\]]")


def strip_comments(source: InputStream, lines: Iterable[Line]) -> Iterator[Line]:
    """Yield `lines` without comments, which may nest and span lines. A bracket in single quotes is part of a name."""
    depth = comment_line = 0
    for number, text in lines:
        fragments, start, offset = [], 0, 0
        while (depth or "[" in text) and (match := (_BRACKET if depth else _QUOTED_OR_BRACKET).search(text, offset)):
            offset = match.end()
            if match[0] == "[":
                if not depth:
                    fragments.append(text[start : match.start()])
                    comment_line = number
                depth += 1
            elif depth:
                depth, start = depth - 1, offset
        text = " ".join(fragments if depth else [*fragments, text[start:]])
        if text.strip():
            yield Line(number, text)
    if depth:
        raise source.make_error("a comment is never closed; the file seems cut off", comment_line)


def split_tokens(text: str) -> list[str]:
    if "'" not in text:
        return text.split()
    return [
        token[1:-1].replace("''", "'") if re.fullmatch(QUOTED_TOKEN, token) else token for token in _TOKEN.findall(text)
    ]


def split_tokens_into_rows(
    source: InputStream,
    lines: Iterable[Line],
    row_count: int,
    get_row_length: Callable[[int], int],
    names: Sequence[str] | None,
) -> Iterator[NamedRow]:
    """Split the tokens of `lines` into `row_count` rows, of `get_row_length(index)` values each.

    If `names` is None, each row starts with its name.
    """
    lines, pending, number = iter(lines), list[str](), 0
    for index in range(row_count):
        token_count, first_line = get_row_length(index) + (names is None), number if pending else 0
        while len(pending) < token_count and (line := next(lines, None)):
            number, first_line = line.number, first_line or line.number
            pending += split_tokens(line.text)
        if len(pending) < token_count:
            cause = f"the values end in row {index + 1} of {row_count}; the file is cut off, or a value is missing"
            raise source.make_error(cause, number)
        cells, pending = pending[:token_count], pending[token_count:]
        name = cells.pop(0) if names is None else names[index]
        yield NamedRow(first_line or number, name, " ".join(cells) or None)
    if not pending and (line := next(lines, None)):
        number, pending = line.number, split_tokens(line.text)
    if pending:
        raise source.make_error(
            f"{quote_excerpt(pending[0])} is left over after the {row_count} rows of the matrix", number
        )


def collect_distances(source: InputStream, rows: Iterable[NamedRow], entry_count: int) -> RawMatrix:
    collector = RowCollector(source, rows, SPACE, entry_count)
    return RawMatrix(collector.names, collector.to_square(entry_count)[0], collector.lines, kind="distance")
