"""A pair list whose lines have the value before the two ids. It is read like any other pair list."""

from taxoheat.formats.matrices.pairs import reader
from taxoheat.formats.matrices.pairs.layout import detect_value_first_layout
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.text.input_stream import InputStream


def is_value_first_list(source: InputStream) -> bool:
    return detect_value_first_layout(source) is not None


def read_value_first_list(source: InputStream, context: ReadContext) -> ParsedContent[RawMatrix]:
    layout = detect_value_first_layout(source)
    assert layout
    return reader.read_with_layout(source, context, layout)
