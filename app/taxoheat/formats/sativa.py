"""SATIVA's list of mislabelled sequences, `NAME.mis`.

It has a row for each sequence that SATIVA would move, with tabs between the cells. Lines that begin with a semicolon
are comments, and the last of them is the header. A lineage does not name its ranks, and lineages differ in length.
"""

import re
from typing import NamedTuple

from taxoheat.formats.text.cells import parse_value, split_cells
from taxoheat.formats.text.input_stream import InputStream

_ID, _CONFIDENCE, _PROPOSED = "seqid", "confidence", "proposedtaxonomypath"


class SativaMislabel(NamedTuple):
    """A mislabelled sequence. `names` is the proposed lineage from the top rank, without prefixes such as `g__`."""

    id: str
    names: tuple[str, ...]
    confidence: float


def _find_header(source: InputStream) -> tuple[int, str, list[str]] | None:
    """Return the header's line number, delimiter and cells, or None."""
    for number, text in source.head:
        for delimiter in "\t,;":
            cells = [cell.lstrip(";").casefold() for cell in split_cells(text.lstrip(";"), delimiter)]
            if {_ID, _CONFIDENCE, _PROPOSED} <= set(cells):
                return number, delimiter, cells
    return None


def is_sativa_list(source: InputStream) -> bool:
    return _find_header(source) is not None


def read_mislabels(source: InputStream) -> list[SativaMislabel]:
    header = _find_header(source)
    if header is None:
        raise source.make_error("SATIVA's list has the columns SeqID, Confidence and ProposedTaxonomyPath")
    header_line, delimiter, headings = header
    mislabels = []
    for number, text in source.iter_lines():
        if number <= header_line or text.startswith(";"):
            continue
        cells = dict(zip(headings, split_cells(text, delimiter), strict=False))
        confidence = parse_value(cells.get(_CONFIDENCE, ""))
        if not cells.get(_PROPOSED) or confidence is None or not 0 <= confidence <= 1:
            raise source.make_error("this row needs a proposed lineage and a confidence from 0 to 1", number)
        names = (re.sub(r"^[a-z]{1,2}__", "", name.strip()) for name in cells[_PROPOSED].split(";"))
        mislabels.append(SativaMislabel(cells[_ID], tuple(filter(None, names)), confidence))
    return mislabels
