"""The descriptor of a Darwin Core archive, `meta.xml`, as in TDWG's Darwin Core text guide.

It describes one core table and any extensions. Each has its files, their layout, and the term of each column.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

import pandas as pd

from taxoheat.formats.checklists.columns import ChecklistLayout, normalise_heading, read_columns
from taxoheat.formats.text.input_stream import InputStream

DESCRIPTOR = "meta.xml"
_ESCAPES = frozendict({r"\t": "\t", r"\n": "\n", r"\r": "\r"})


class DescribedTable(NamedTuple):
    """`row_type` is normalised like a heading. The column of `<id>` is `id`, and that of `<coreid>` is `coreid`."""

    row_type: str
    is_core: bool
    element: ElementTree.Element


def list_described_tables(files: Mapping[str, InputStream]) -> list[DescribedTable]:
    """Return the tables of the descriptor in `files`, the core first."""
    with files[DESCRIPTOR].open_binary() as file:
        try:
            archive = ElementTree.parse(file).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise files[DESCRIPTOR].make_error(f"the XML is damaged ({error})") from None
    return [
        DescribedTable(normalise_heading(element.get("rowType", "")), tag == "core", element)
        for tag in ("core", "extension")
        for element in archive.iterfind(f"{{*}}{tag}")
    ]


def read_described_table(
    table: DescribedTable, files: Mapping[str, InputStream], terms: Collection[str]
) -> pd.DataFrame:
    """Read the columns `terms` from every file of `table`."""
    descriptor = files[DESCRIPTOR]
    locations = [(location.text or "").strip() for location in table.element.iterfind(".//{*}location")]
    if not locations:
        raise descriptor.make_error(f"the table '{table.row_type}' has no location")
    sources = [_find_file(location, files) for location in locations]
    layout = _parse_layout(table.element, descriptor)
    return pd.concat([read_columns(source, layout, terms) for source in sources], ignore_index=True)


def _find_file(location: str, files: Mapping[str, InputStream]) -> InputStream:
    """Return the file at `location`. For an address, that is the file of the same name beside the descriptor."""
    path = PurePosixPath(location.replace("\\", "/"))
    for name in (str(path), unquote(str(path)), path.name):
        if name.casefold() in files:
            return files[name.casefold()]
    raise files[DESCRIPTOR].make_error(f"it describes the file '{location}', which is missing")


def _parse_layout(element: ElementTree.Element, descriptor: InputStream) -> ChecklistLayout:
    def get_text(attribute: str, default: str) -> str:
        return re.sub(r"\\[tnr]", lambda match: _ESCAPES[match[0]], element.get(attribute, default))

    def parse_count(attribute: str, text: str) -> int:
        if not text.strip().isdecimal():
            raise descriptor.make_error(f"{attribute} must be a whole number, got '{text}'")
        return int(text)

    columns, defaults = {}, {}
    # Darwin Core's own terms come last, and so override a term of the same name in another namespace.
    for field in sorted(element, key=lambda field: "/dwc/terms/" in field.get("term", "")):
        tag = field.tag.rpartition("}")[2]
        for name in map(normalise_heading, filter(None, (tag if tag in ("id", "coreid") else "", field.get("term")))):
            if field.get("index"):
                columns[name] = parse_count("index", field.attrib["index"])
            if field.get("default"):
                defaults[name] = field.attrib["default"]
    # An XML parser turns a literal tab or line break in an attribute into a space.
    delimiter = get_text("fieldsTerminatedBy", ",").replace(" ", "\t") or "\t"
    terminator = get_text("linesTerminatedBy", "").replace("\r\n", "\n")
    encoding = element.get("encoding", "")
    return ChecklistLayout(
        columns,
        delimiter,
        parse_count("ignoreHeaderLines", element.get("ignoreHeaderLines") or "0"),
        quote=get_text("fieldsEnclosedBy", '"')[:1],
        defaults=defaults,
        encoding="" if normalise_heading(encoding) in ("utf8", "utf16") else encoding,
        line_terminator=terminator if terminator.strip() else "",
    )
