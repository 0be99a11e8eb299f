"""FASTA: DNA, RNA or protein, aligned or not, in either case, wrapped or not.

If the headers contain a taxonomy, their column mapping defines the ids and the markers. Otherwise the id is the first
word of the header or, if the first words are not unique, the whole header. Sequences of equal length are aligned.
Sequences of different lengths are unaligned, unless they look like a damaged alignment.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice

from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import METADATA, ReadOptions, refer_to_option
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.records import fasta_headers
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.sequences.alignments import SequenceCollector, parse_residues
from taxoheat.formats.sequences.markers import SequencesByMarker, group_by_marker
from taxoheat.formats.taxonomies.columns.column_mapping import build_mapping
from taxoheat.formats.taxonomies.selection import RowSelection
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import BLANK_CHARACTERS, InputStream, Line
from taxoheat.model.sequences import AnySequences

_COMMENT_PREFIXES = (";", "#")
_MAX_SAMPLED_LINE_COUNT = 100_000
_SENTENCE = re.compile(r"^(?=.*[eio])[A-Z][a-z]+( [a-z]+)+\.?$", re.MULTILINE)
"""A server's message in place of residues, such as BioMart's `Sequence unavailable`."""


def is_fasta(source: InputStream) -> bool:
    texts = (line.text.lstrip() for line in source.head)
    return next((text for text in texts if not text.startswith(_COMMENT_PREFIXES)), "").startswith(">")


def has_mapped_headers(source: InputStream, options: ReadOptions) -> bool:
    """Return whether `source` is FASTA, and `options.columns` assigns roles to its header fields."""
    return bool(options.columns) and is_fasta(source)


def has_lineages(source: InputStream) -> bool:
    """Return whether the first headers contain a taxonomy."""
    if not is_fasta(source):
        return False
    lines = (
        line.text.strip() for line in islice(source.iter_all_lines(report_progress=False), _MAX_SAMPLED_LINE_COUNT)
    )
    titles = list(
        islice((text[1:].strip() for text in lines if text.startswith(">")), fasta_headers.SAMPLED_HEADER_COUNT)
    )
    return bool(build_mapping(source, fasta_headers.parse_headers(titles)).taxonomic_columns)


def _add_lines(records: SequenceCollector, text: str, first_line: int) -> None:
    for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
        if line.startswith(">"):
            records.start_sequence(line[1:].strip(), number)
        elif line.strip(BLANK_CHARACTERS) and not line.startswith(_COMMENT_PREFIXES):
            if not records.ids:
                raise records.source.make_error("FASTA begins with a header, such as >id", number)
            if _SENTENCE.match(line):
                cause = f"{quote_excerpt(line)} in {quote_excerpt(records.ids[-1])} is text, not a sequence"
                raise records.source.make_error(cause, number)
            records.extend_sequence(line, number)


def _add_block(records: SequenceCollector, block: Line) -> None:
    """Add the records in `block`. A header followed by only residues, the common case, is parsed in one step."""
    leading_text, *record_texts = block.text.split("\n>")
    _add_lines(records, leading_text, block.number)
    number = block.number + leading_text.count("\n") + 1
    for record in record_texts:
        title, _, body = record.partition("\n")
        residues = None if " " in body and _SENTENCE.search(body) else parse_residues(body)
        records.add_sequence(title.strip(), number, residues or b"")
        if residues is None:
            _add_lines(records, body, number + 1)
        number += record.count("\n") + 1


def _read_records(source: InputStream, notices: NoticeList) -> SequenceCollector:
    """Read the records, with whole headers as their ids."""
    records = SequenceCollector(source, notices)
    for block in source.iter_blocks(source.head[0].number):
        _add_block(records, block)
        records.ends_with_newline = block.text.endswith("\n") or not block.text.strip(BLANK_CHARACTERS)
    return records


def _build_sequences(records: SequenceCollector, options: ReadOptions) -> AnySequences:
    lengths = list(map(len, records.sequences))
    if options.layout == "unaligned" or not lengths:
        return records.to_sequences()
    modal_length, modal_count = Counter(lengths).most_common(1)[0]
    is_truncated = not records.ends_with_newline and modal_count == len(lengths) - 1 > 1 and lengths[-1] < modal_length
    is_nearly_uniform = modal_count >= min(0.9 * len(lengths), len(lengths) - 1)
    is_damaged = is_nearly_uniform and 2 * sum(b"-" in sequence for sequence in records.sequences) >= len(lengths)
    if modal_count == len(lengths) or is_truncated or is_damaged:
        return records.to_alignment(
            hint=Message(t". To have the sequences aligned afresh, use {refer_to_option('layout', 'unaligned')}")
        )
    return records.to_sequences()


def _describe_header_fields(titles: list[str]) -> DetectedFormat:
    """Return the fields of the headers `titles`, to which the user can assign roles."""
    fields = fasta_headers.parse_headers(titles) if titles else None
    if not fields or not any(map(any, fields.columns[1:])):
        return DetectedFormat()
    rows = list(zip(*fields.columns, strict=True))
    return DetectedFormat(columns=fields.names, roles=[METADATA] * len(fields.columns), rows=rows)


def read_fasta(source: InputStream, context: ReadContext) -> ParsedContent[AnySequences]:
    """Read the sequences, ignoring everything in the headers except the ids."""
    records = _read_records(source, context.notices)
    detected = _describe_header_fields(records.ids[:20])
    records.ids = fasta_headers.extract_ids(records.ids)
    if any(" " in name for name in records.ids):
        common_prefix = Counter(name.partition(" ")[0] for name in records.ids).most_common(1)[0][0]
        context.notices.add(f"the ids are whole headers, since several begin with {quote_excerpt(common_prefix)}.")
    with attach_format(detected):
        return ParsedContent(_build_sequences(records, context.options), detected)


def read_in_memory(source: InputStream, context: ReadContext, sequences: Iterable[tuple[str, str]]) -> AnySequences:
    """Read `sequences`, which are in-memory (id, sequence) pairs."""
    records = SequenceCollector(source, context.notices)
    for name, text in sequences:
        records.start_sequence(name, 0)
        records.extend_sequence("".join(text.split()), 0)
    return _build_sequences(records, context.options)


def read_fields(source: InputStream, context: ReadContext) -> Fields:
    records = _read_records(source, context.notices)
    fields = fasta_headers.parse_headers(records.ids)
    if fasta_headers.are_ids_missing(records.ids):
        context.notices.add(f"the headers hold no ids, so the sequences are numbered seq1 to seq{len(fields)}.")
    if "lineage" in fields.headings:
        empty_count = fields.columns[fields.headings.index("lineage")].count("")
        if empty_count:
            context.notices.add(f"{empty_count:,} of {len(fields):,} headers have no lineage.")
    return replace(fields, lines=records.lines, sequences=list(map(bytes, records.sequences)))


def read_markers(source: InputStream, context: ReadContext, selection: RowSelection) -> SequencesByMarker:
    """Return the sequences by marker. With a marker field they are unaligned: BOLD pads many sequences with gaps."""
    return group_by_marker(
        source,
        context,
        selection,
        partial(_build_sequences, options=context.options)
        if selection.mapping.marker is None
        else SequenceCollector.to_sequences,
    )
