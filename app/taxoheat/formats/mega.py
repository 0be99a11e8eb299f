"""MEGA's `.meg`: `#mega`, commands from `!` to `;`, names after `#`, and distances or sequences.

Distances follow all the names, as a lower-left or upper-right triangle without its diagonal. Standard errors, which
MEGA puts in square brackets, are comments. Sequences follow each name, whole or interleaved, and a dot repeats the
first. A group in braces after a name is not part of the id.
"""

import re
from collections.abc import Iterator

from taxoheat.formats.matrices.rows import NamedRow
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.sequences import alignments
from taxoheat.formats.text.input_stream import InputStream, Line
from taxoheat.formats.text.tokens import collect_distances, split_tokens_into_rows, strip_comments
from taxoheat.model.sequences import Alignment

_NAME = re.compile(r"\s*#\s*(\S+?)(?:_? ?\{[^}]*\})?(?:\s+|$)(.*)", re.DOTALL)


def _strip_commands(source: InputStream, settings: dict[str, str]) -> Iterator[Line]:
    """Yield the lines from the first name on, and store the keys of `!Format` in `settings`."""
    command, has_started = "", False
    for line in source.iter_lines(blank_characters=" \t\n"):
        text = line.text.strip()
        if command or text.startswith("!"):
            command += text + " "
            if ";" in text:
                if command.lower().startswith("!format"):
                    settings.update(re.findall(r"(\w+)\s*=\s*([^\s;]+)", command.lower()))
                command = ""
        elif has_started or (line != source.head[0] and re.match(r"(\[[\s\d]*\]\s*)?#", text)):
            has_started = True
            yield Line(line.number, re.sub(r'"[^"]*"', " ", text))  # early MEGA versions quote their comments


def read_mega(source: InputStream, context: ReadContext) -> RawMatrix | Alignment:
    settings: dict[str, str] = {}
    lines = list(strip_comments(source, _strip_commands(source, settings)))
    name_matches = {number: match for number, text in lines if (match := _NAME.match(text))}
    if not lines or lines[0].number not in name_matches:
        raise source.make_error("there are no names, which begin with #")
    declared_count = next((int(settings[key]) for key in ("ntaxa", "nseqs") if settings.get(key, "").isdecimal()), 0)
    body = [line for line in lines if line.number not in name_matches]
    if settings.get("datatype", "distance" if body and re.search(r"\d", body[0].text) else "").startswith("dist"):
        return _read_distances(source, [match[1] for match in name_matches.values()], declared_count, body, settings)
    symbols = {"indel": "-", "missing": "?", "identical": ".", "matchchar": "."}
    translation = {ord(settings[key]): symbol for key, symbol in symbols.items() if len(settings.get(key, "")) == 1}
    rows, name = [], ""
    for number, text in lines:
        name, text = name_matches[number].groups() if number in name_matches else (name, text)
        rows.append(NamedRow(number, name, text.translate(translation)))
    return alignments.collect_interleaved(source, context.notices, rows).to_alignment(declared_count, dot_is_match=True)


def _read_distances(
    source: InputStream, names: list[str], declared_count: int, body: list[Line], settings: dict[str, str]
) -> RawMatrix:
    entry_count = len(names)
    if declared_count not in (0, entry_count):
        raise source.make_error(f"there are {entry_count:,} names, where the file announces {declared_count:,}")
    shape = settings.get("dataformat") or (
        "upper" if body and len(body[0].text.split()) == entry_count - 1 else "lower"
    )
    rows = split_tokens_into_rows(
        source, body, entry_count, lambda row: entry_count - 1 - row if shape.startswith("upper") else row, names
    )
    return collect_distances(source, rows, entry_count)
