"""The sequence collector that all formats use, and the Clustal, Stockholm and PHYLIP alignment readers.

`-`, `.` and `~` are gaps. However, if the sequences after the first are mostly internal dots, a dot is a match
character that repeats the first sequence, as alignment editors write it. MACSE's frameshift mark `!` is a gap.

Clustal and Stockholm: blocks of lines that each contain a name and a segment of its sequence.

PHYLIP: the sequence and site counts, then sequential or interleaved sequences, with relaxed names or strict
ten-character names. The reader uses the first variant that gives each sequence the declared site count.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.formats.matrices.phylip import rename_truncated_duplicates
from taxoheat.formats.matrices.rows import NamedRow
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.taxonomies.join import STRICT_NAME_LENGTH
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.duplicates import deduplicate_ids
from taxoheat.formats.text.input_stream import InputStream, Line
from taxoheat.model.sequences import Alignment, Sequences

CLUSTAL_SIGNATURE = r"CLUSTAL\b|(MUSCLE|PROBCONS|Kalign)\b.*(alignment|format)|# STOCKHOLM"
PHYLIP_SIGNATURE = r"[1-9]\d*[ \t]+\d+([ \t]+[A-Z])*\n(.*\n)?.*[A-Z?-]{4}[A-Z?. -]*\n"
GAPS = b"-.~"
_GAPS_TO_DASHES = bytes.maketrans(GAPS, b"---")
_RESIDUE_TABLE = re.sub(rb"[^A-Z*?.~-]", b"\0", bytes(range(256)).upper().replace(b"!", b"-"))

type _NameSplitter = Callable[[str], tuple[str, str]]


def parse_residues(text: str) -> bytes | None:
    """Return `text` in upper case without whitespace, or None if it contains anything but residues and gaps."""
    residues = text.encode().translate(_RESIDUE_TABLE, b" \t\v\f\n")
    return None if b"\0" in residues else residues


class SequenceCollector:
    """The sequences read so far from one file, with their ids and line numbers."""

    def __init__(self, source: InputStream, notices: NoticeList) -> None:
        self.source, self.notices = source, notices
        self.ends_with_newline = True
        self.ids: list[str] = []
        self.lines: list[int] = []
        self.sequences: list[bytes | bytearray] = []

    def add_sequence(self, name: str, line: int, residues: bytes) -> None:
        self.ids.append(name)
        self.lines.append(line)
        self.sequences.append(residues)

    def start_sequence(self, name: str, line: int) -> None:
        self.add_sequence(name, line, b"")

    def extend_sequence(self, text: str, line: int, index: int = -1) -> None:
        residues = parse_residues(text)
        if residues is None:
            invalid = next(character for character in text if parse_residues(character) is None)
            raise self.source.make_error(
                f"{invalid!r} in {quote_excerpt(self.ids[index])} is not a residue or a gap", line
            )
        existing = self.sequences[index]
        if existing and isinstance(existing, bytes):  # most sequences arrive in one piece, and are never copied
            self.sequences[index] = bytearray(existing)
        self.sequences[index] += residues

    def _get_unique_indices(self) -> list[int]:
        for name, line, sequence in zip(self.ids, self.lines, self.sequences, strict=True):
            if not sequence:
                raise self.source.make_error(f"{quote_excerpt(name)} has no sequence", line)
        if not self.ids:
            raise self.source.make_error("there are no sequences")
        return deduplicate_ids(
            self.source, self.notices, self.ids, self.lines, lambda a, b: self.sequences[a] == self.sequences[b]
        )

    def to_sequences(self) -> Sequences:
        gapped_indices = [
            index
            for index, sequence in enumerate(self.sequences)
            if b"-" in sequence or b"." in sequence or b"~" in sequence
        ]
        if gapped_indices:
            self.notices.add("the sequences are taken as unaligned, so their gaps were taken out.")
        for index in gapped_indices:
            self.sequences[index] = self.sequences[index].translate(None, GAPS)
        unique_indices = self._get_unique_indices()
        return Sequences(
            tuple(self.ids[row] for row in unique_indices), tuple(bytes(self.sequences[row]) for row in unique_indices)
        )

    def to_alignment(
        self, sequence_count: int = 0, site_count: int = 0, dot_is_match: bool = False, hint: str = ""
    ) -> Alignment:
        """Return the sequences as an `Alignment`, or raise `InputError` with `hint` if their lengths differ.

        `sequence_count` and `site_count` are those that the file declares, or 0. `dot_is_match` is whether it declares
        a dot as the match character.
        """
        if sequence_count not in (0, len(self.ids)):
            raise self.source.make_error(
                f"there are {len(self.ids):,} sequences, where the file announces {sequence_count:,}"
            )
        unique_indices, lengths = self._get_unique_indices(), list(map(len, self.sequences))
        expected = site_count or Counter(lengths).most_common(1)[0][0]
        for index, length in enumerate(lengths):
            if length != expected:
                other = (
                    "the file announces" if site_count else f"{quote_excerpt(self.ids[lengths.index(expected)])} has"
                )
                is_truncated = index == len(lengths) - 1 and length < expected
                cause = f"{quote_excerpt(self.ids[index])} has {length:,} sites and {other} {expected:,}: the "
                cause += "file is cut off" if is_truncated else "alignment is ragged"
                raise self.source.make_error(Message(t"{cause}{hint}"), self.lines[index])
        if not dot_is_match and _is_dot_match_character(self.sequences):
            dot_is_match = True
            self.notices.add("a dot was read as the residue of the first sequence.")
        residues = np.empty((len(unique_indices), expected), np.uint8)
        for row, entry in zip(residues, unique_indices, strict=True):
            row[:] = np.frombuffer(self.sequences[entry].translate(_GAPS_TO_DASHES), np.uint8)
            if dot_is_match:
                np.copyto(row, residues[0], where=np.frombuffer(self.sequences[entry], np.uint8) == ord("."))
        return Alignment(tuple(self.ids[entry] for entry in unique_indices), residues)


def _is_dot_match_character(sequences: list[bytes | bytearray]) -> bool:
    if b"." in sequences[0] or not any(b"." in sequence.strip(b".") for sequence in sequences):
        return False
    return sum(2 * sequence.count(b".") - len(sequence) + sequence.count(b"-") for sequence in sequences[1:]) > 0


def collect_interleaved(source: InputStream, notices: NoticeList, rows: Iterable[NamedRow]) -> SequenceCollector:
    """Collect the sequences from `rows`, each of which contains a name and a segment of its sequence."""
    records, indices = SequenceCollector(source, notices), dict[str, int]()
    for line, name, text in rows:
        if indices.setdefault(name, len(indices)) == len(records.ids):
            records.start_sequence(name, line)
        records.extend_sequence(text or "", line, indices[name])
    return records


def collect_sequential(
    source: InputStream,
    notices: NoticeList,
    lines: Iterable[Line],
    site_count: int,
    split_name: _NameSplitter,
    normalise: Callable[[str], str] = str,
) -> SequenceCollector:
    """Collect consecutive sequences from `lines`, each of which continues until it has `site_count` sites."""
    records = SequenceCollector(source, notices)
    for number, text in lines:
        if not records.ids or len(records.sequences[-1]) >= site_count:
            name, text = split_name(text)
            records.start_sequence(name, number)
        records.extend_sequence(normalise(text), number)
    return records


def read_clustal(source: InputStream, context: ReadContext) -> ParsedContent[Alignment]:
    remainder_lines: list[int] = []

    def iter_rows() -> Iterator[NamedRow]:
        lines = source.iter_lines()
        for number, text in lines:
            if text.startswith("//"):
                remainder_lines.extend(line.number for line in islice(lines, 1))
                return
            # Lines of conservation marks begin with a space, and a row may end in a count of residues.
            if number > source.head[0].number and not text.startswith(("#", " ", "\t")):
                name, *segments = text.split()
                yield NamedRow(number, name, "".join(segments).rstrip("0123456789"))
        if source.head[0].text.startswith("# STOCKHOLM"):
            raise source.make_error("a Stockholm alignment ends with '//'; the file seems cut off")

    alignment = collect_interleaved(source, context.notices, iter_rows()).to_alignment()
    return ParsedContent(alignment, remainder_line=min(remainder_lines, default=None))


def _split_relaxed_name(text: str) -> tuple[str, str]:
    name, *rest = text.split(None, 1)
    return name, "".join(rest)


def _split_strict_name(text: str) -> tuple[str, str]:
    return text[:STRICT_NAME_LENGTH].strip(), text[STRICT_NAME_LENGTH:]


def read_phylip(source: InputStream, context: ReadContext) -> ParsedContent[Alignment]:
    first, *body = source.iter_lines()
    sequence_count, site_count = map(int, re.findall(r"\d+", first.text)[:2])
    remainder_line = None
    for index, line in enumerate(body):
        if line.text.split() == first.text.split():
            remainder_line, body = line.number, body[:index]
            break
    errors = []
    for is_interleaved, split_name in product((True, False), (_split_relaxed_name, _split_strict_name)):
        context.notices.clear()
        try:
            records = (
                _collect_round_robin(source, context.notices, body, sequence_count, split_name)
                if is_interleaved
                else collect_sequential(source, context.notices, body, site_count, split_name)
            )
            rename_truncated_duplicates(context.notices, records.ids)
            return ParsedContent(records.to_alignment(sequence_count, site_count), remainder_line=remainder_line)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _collect_round_robin(
    source: InputStream, notices: NoticeList, body: list[Line], sequence_count: int, split_name: _NameSplitter
) -> SequenceCollector:
    records = SequenceCollector(source, notices)
    for index, (number, text) in enumerate(body):
        if index < sequence_count:
            name, text = split_name(text)
            records.start_sequence(name, number)
        records.extend_sequence(text, number, index % sequence_count)
    return records
