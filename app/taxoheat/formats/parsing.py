"""Parsing one detected file, sheet or member that is not itself a container."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.detection import DetectedFile, detect_file
from taxoheat.formats.format_table import DATA, EXPECTED_CONTENT, TAXONOMY, FileFormat
from taxoheat.formats.matrices.values import RawMatrix, convert_by_range, convert_if_kind_is_known
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions, refer_to_option
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.sequences.markers import SequencesByMarker
from taxoheat.formats.taxonomies.selection import build_selection
from taxoheat.formats.taxonomies.taxonomy import build_table
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment, Sequences


@dataclass(frozen=True, eq=False)
class ReadResult:
    """The content of a file, with the reader's notices.

    Attributes
    ----------
    content : a `RawMatrix` only until `resolve_values` has decided between distances and similarities
    markers : if the file names markers, the sequences of each; `content` is the first of them
    files : the file, sheets or members that the content came from
    detected : the format and structure of the first of `files`
    """

    content: RawMatrix | DistanceMatrix | Alignment | Sequences | TaxonomyTable | Phylogeny
    notices: tuple[str, ...]
    markers: SequencesByMarker = field(default_factory=dict)
    files: Sequence[DetectedFile] = ()
    detected: DetectedFormat = field(default_factory=DetectedFormat)

    @property
    def ids(self) -> tuple[str, ...]:
        """The distinct ids of all markers, starting with those of the first."""
        assert not isinstance(self.content, Phylogeny)
        if len(self.markers) < 2:
            return tuple(self.content.ids)
        return tuple(dict.fromkeys(entry_id for marker in self.markers.values() for entry_id in marker.ids))


def parse_single_file(
    file: DetectedFile, role: str | None, data_ids: Sequence[str] = (), options: ReadOptions | None = None
) -> ReadResult:
    """Parse `file` in `role`, or in its default role.

    `data_ids` select the id column of a taxonomy. `options` replace those of `file`.
    """
    file_format, source = file.get_format(role), file.source.reopen()
    detected, role = DetectedFormat(file_format.title), role or file_format.roles[0]
    context = ReadContext(options or file.options, NoticeList(source.path.name), data_ids)
    with attach_format(detected):
        if file_format.list_parts:
            raise source.make_error("this archive holds another; unpack it first")
        if not file_format.has_role(role):
            raise source.make_error(f"this is {file_format.title}, but the {role} must be {EXPECTED_CONTENT[role]}")
        if role == DATA:
            parsed = _read_stacked_matrix(file, source, context, file_format)
        else:
            parsed = _read_content(file, source, context, file_format, role)
    content, detected = parsed.content, detected.merge(parsed.detected)
    if isinstance(content, RawMatrix):
        with attach_format(detected):
            content, kind = convert_if_kind_is_known(source, context.notices, content, context.options.values)
        detected = replace(detected, values=kind)
    markers = content if isinstance(content, dict) else {}
    notices = tuple(dict.fromkeys(context.notices))
    return ReadResult(next(iter(markers.values()), content), notices, markers, [file], detected)


def resolve_values(result: ReadResult, table: TaxonomyTable | None) -> ReadResult:
    """Return `result` with a `RawMatrix` converted to distances, as its value range and `table` indicate.

    Raise `AmbiguousValuesError` if they are inconclusive.
    """
    if not isinstance(result.content, RawMatrix):
        return result
    source = result.files[0].source
    notices = NoticeList(source.path.name)
    matrix, kind = convert_by_range(source, notices, result.content, table)
    return replace(
        result, content=matrix, notices=(*result.notices, *notices), detected=replace(result.detected, values=kind)
    )


def _read_content(
    file: DetectedFile, source: InputStream, context: ReadContext, file_format: FileFormat, role: str
) -> ParsedContent[Any]:
    assert file_format.read
    has_fields = TAXONOMY in file_format.roles and file.fields is not None
    content = file.fields if has_fields else file_format.read(source, context)
    if not isinstance(content, Fields):
        return content if isinstance(content, ParsedContent) else ParsedContent(content)
    if context.options == file.options:
        file.fields = content
    selection = build_selection(source, context, content)
    build = build_table if role == TAXONOMY else file_format.read_markers
    with attach_format(selection.detected):
        return ParsedContent(build(source, context, selection), selection.detected)


def _detect_remainder(source: InputStream, options: ReadOptions, line: int | None) -> DetectedFile | None:
    """Return the text of `source` from `line` on, or None unless it is another matrix."""
    if line:
        with suppress(InputError):
            remainder = detect_file(source.slice_from_line(line), options.drop_part_selection())
            return remainder if remainder.can_read_as(DATA) else None
    return None


def _read_stacked_matrix(
    file: DetectedFile, source: InputStream, context: ReadContext, file_format: FileFormat
) -> ParsedContent[Any]:
    """Return the data in `file`, or the requested one of its consecutive matrices.

    The start of each matrix is found by reading the preceding one.
    """
    parsed = _read_content(file, source, context, file_format, DATA)
    if parsed.detected.parts:  # the reader has applied the `matrix` option
        return parsed
    requested, number, detected = context.options.matrix or "1", 1, DetectedFormat()
    while True:
        remainder = _detect_remainder(source, context.options, parsed.remainder_line)
        detected = detected.merge(parsed.detected)
        if not source.part and (remainder or number > 1):
            parts = [str(index + 1) for index in range(number + bool(remainder))]
            detected = replace(detected, parts=parts, part=str(number))
        if requested == str(number):
            break
        with attach_format(detected):
            if not remainder:
                raise source.make_error(
                    Message(
                        t"{refer_to_option('matrix')} {quote_excerpt(requested)} is not in the file; "
                        t"the last is number {number}"
                    )
                )
            del parsed  # so that only one matrix is in memory at a time
            context.notices.clear()
            source, context, number = remainder.source, replace(context, options=remainder.options), number + 1
            parsed = _read_content(remainder, source, context, remainder.get_format(DATA), DATA)
    if parsed.remainder_line:
        hint = (
            Message(t"; {refer_to_option('matrix', str(number + 1))} reads the matrix there")
            if remainder and not source.part
            else ""
        )
        context.notices.add(Message(t"line {parsed.remainder_line} and all below it were left out{hint}."))
    return replace(parsed, detected=detected)
