"""Matrices as Clustal and EMBOSS print them.

Clustal's percent identity matrix (`.pim`) has comments, then rows of a number with a colon, a name and the values.
EMBOSS `distmat` has a preamble, a line that numbers the columns, then an upper triangle between tabs, whose rows end
in their name and number. It counts substitutions per 100 sites.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile

from taxoheat.formats.matrices.rows import NamedRow, RowCollector
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.text.cells import SPACE, split_first_cell
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.formats.text.tokens import collect_distances

CLUSTAL_SIGNATURE = r"(#.*\n)*#\s*Percent\s+Identity\s+Matrix|1: \S+ +100(\.0+)? .*\n2: "
EMBOSS_SIGNATURE = r"Distance Matrix\n-{5}"


def read_clustal_matrix(source: InputStream, context: ReadContext) -> RawMatrix:
    def iter_rows() -> Iterator[NamedRow]:
        for number, text in source.iter_lines():
            if not text.lstrip().startswith("#"):
                yield NamedRow(number, *split_first_cell(re.sub(r"^\s*(\d+:)?\s*", "", text), SPACE))

    first_row = next(iter_rows(), None)
    collector = RowCollector(source, iter_rows(), SPACE, len((first_row.text or "").split()) if first_row else 0)
    return RawMatrix(collector.names, collector.to_square()[0], collector.lines, kind="percent")


def read_emboss(source: InputStream, context: ReadContext) -> RawMatrix:
    lines = dropwhile(lambda line: line.text.split(None, 2)[:2] != ["1", "2"], source.iter_lines())
    header = next(lines, None)
    if header is None:
        raise source.make_error("the line that numbers the columns is missing")

    def iter_rows() -> Iterator[NamedRow]:
        for index, (number, text) in enumerate(lines, 1):
            cells = text.rsplit(None, 2)
            if cells[2:] != [str(index)]:
                raise source.make_error(
                    f"row {index} does not end in its name and number; the file seems cut off", number
                )
            yield NamedRow(number, cells[1], " ".join(cells[0].split()))

    raw_matrix = collect_distances(source, iter_rows(), len(header.text.split()))
    raw_matrix.values /= 100
    context.notices.add("EMBOSS counts per 100 sites, so the values were divided by 100.")
    return raw_matrix
