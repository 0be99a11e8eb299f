"""Reading the sequence files of an archive as one dataset.

The files of one gene give the same result as their concatenation. Different genes become markers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.core.unique_names import make_names_unique
from taxoheat.formats.containers.genes import GeneGroup, SequenceFile, group_by_gene
from taxoheat.formats.containers.releases import are_alternative_clusterings
from taxoheat.formats.detected_format import DetectedFormat
from taxoheat.formats.detection import DetectedFile, detect_file
from taxoheat.formats.format_table import DATA, TAXONOMY
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.parsing import ReadResult, parse_single_file
from taxoheat.formats.sequences import fasta
from taxoheat.formats.sequences.markers import SequencesByMarker
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import BLANK_CHARACTERS, InputStream
from taxoheat.model.marker import DEFAULT_MARKER_NAME
from taxoheat.model.sequences import Alignment, Sequences

FASTA_SUFFIXES = ".fasta", ".fa", ".fas", ".fna", ".ffn", ".faa", ".fsa"
_COMPRESSION_SUFFIXES = ".gz", ".xz", ".bz2", ".zst"
_MAX_MARKER_COUNT = 50


def get_fasta_stem(name: str) -> str | None:
    """Return the file `name` without directories and extensions, or None unless it has one of `FASTA_SUFFIXES`."""
    path = PurePosixPath(name)
    uncompressed_path = path.with_suffix("") if path.suffix.lower() in _COMPRESSION_SUFFIXES else path
    return uncompressed_path.stem if uncompressed_path.suffix.lower() in FASTA_SUFFIXES else None


def list_sequence_members(archive: DetectedFile) -> list[DetectedFile]:
    """Return the members to combine: those that may hold sequences, or none if the archive offers alternatives.

    A non-empty member that is named as FASTA counts even if it is unreadable, so that its error is reported.
    """

    def is_sequence_file(member: DetectedFile) -> bool:
        if member.matched_format and member.matched_format.can_hold_sequences:
            return True
        # `sample` raises if the member is damaged.
        return bool(get_fasta_stem(member.name) and not member.readable_format and member.source.sample.strip())

    members = list(filter(is_sequence_file, archive.parts))
    # A table with a sequence column describes the sequence files beside it.
    members = [member for member in members if not _is_table(member)] or members
    return [] if are_alternative_clusterings(member.name for member in members) else members


def _is_table(member: DetectedFile) -> bool:
    return member.matched_format is not None and member.matched_format.roles[0] == TAXONOMY


def parse_sequence_members(
    archive: DetectedFile, notices: NoticeList, members: Sequence[DetectedFile]
) -> tuple[ReadResult, list[DetectedFile]] | None:
    """Return the sequences of `members` and the members that held any, or None if fewer than two did."""
    sequence_files = list(_iter_sequence_files(archive.source.reopen(), members))
    if len(sequence_files) < 2:
        return None
    hint = Message(t"{refer_to_option('matrix')} reads one file")
    groups = group_by_gene(sequence_files, _MAX_MARKER_COUNT)
    if groups is None:
        cause = f"more than {_MAX_MARKER_COUNT} files have the same ids with unrelated sequences"
        raise archive.source.make_error(
            Message(t"{cause}; {hint}. If each file is one entry, unpack them into a folder")
        )
    results = [_parse_group(archive, group) for group in groups]
    names = make_names_unique([_get_marker_name(group) for group in groups])
    for name, group in zip(names, groups, strict=True):
        file_names = [member.file.name for member in group.files]
        if len(groups) > 1:
            notices.add(f"the marker {name} was read from {format_examples(file_names)}.")
        elif len(file_names) > 1:
            summary = f"{len(file_names):,} files were read as one marker: {format_examples(file_names)}"
            notices.add(Message(t"{summary}. If they hold different genes, {hint}."))
        if copies := [member.file.name for member in group.copies]:
            notices.add(
                Message(t"not read, since their records are in the other files: {format_examples(copies)}; {hint}.")
            )
    result = results[0]
    if len(results) > 1:
        result = _combine_markers(results, names)
        notices.add(Message(t"the marker {next(iter(result.markers))} is in use; {hint}."))
    return result, [member.file for member in sequence_files]


def _iter_sequence_files(archive: InputStream, members: Sequence[DetectedFile]) -> Iterator[SequenceFile]:
    for index, member in enumerate(members):
        archive.report_progress(index / len(members))
        result = parse_single_file(member, DATA, options=replace(member.options, where=()))
        if isinstance(result.content, Alignment | Sequences):  # a NEXUS or MEGA file may hold distances
            has_named_markers = bool(result.markers.keys() - {DEFAULT_MARKER_NAME})
            yield SequenceFile(member, result.markers if has_named_markers else {"": result.content})


def _get_marker_name(group: GeneGroup) -> str:
    file_name = group.files[0].file.name
    return group.gene or get_fasta_stem(file_name) or PurePosixPath(file_name).stem


def _parse_group(archive: DetectedFile, group: GeneGroup) -> ReadResult:
    if len(group.files) == 1:
        return parse_single_file(group.files[0].file, DATA)
    if not all(fasta.is_fasta(member.file.source) for member in group.files):
        return _merge_records(archive.source, group)
    text = "".join(f"{_read_text(member.file.source)}\n" for member in group.files).encode()
    source = archive.source.reopen().make_memory_part(f"{group.files[0].file.name} and others", lambda: text)
    file = detect_file(source, archive.options.drop_part_selection())
    options = file.options if _have_one_width(group.files) else replace(file.options, layout="unaligned")
    try:
        return parse_single_file(file, DATA, options=options)
    except InputError:
        _reject_conflict(archive.source, group)
        raise


def _read_text(source: InputStream) -> str:
    return "".join(block.text for block in source.iter_blocks(1)).rstrip(BLANK_CHARACTERS.replace(";", ""))


def _have_one_width(members: Sequence[SequenceFile]) -> bool:
    """Return whether all sequences of `members` are aligned, with the same number of sites."""
    contents = [sequences for member in members for sequences in member.markers.values()]
    widths = {sequences.residues.shape[1] if isinstance(sequences, Alignment) else None for sequences in contents}
    return len(widths) == 1 and None not in widths


def _reject_conflict(archive: InputStream, group: GeneGroup) -> None:
    if group.conflict:
        name, first, second = group.conflict
        files = f"{quote_excerpt(first.file.name)} and {quote_excerpt(second.file.name)}"
        cause = f"the id {quote_excerpt(name)} has different sequences in {files}"
        raise archive.make_error(Message(t"{cause}; make the ids unique, or read one with {refer_to_option('matrix')}"))


def _merge_records(archive: InputStream, group: GeneGroup) -> ReadResult:
    """Return the records of `group`, whose files are not all FASTA, as unaligned sequences."""
    _reject_conflict(archive, group)
    residues_by_marker: dict[str, dict[str, bytes]] = {}
    for member in group.files:
        for marker, sequences in member.markers.items():
            records = zip(sequences.ids, sequences.unaligned.residues, strict=True)
            residues_by_marker.setdefault(marker or DEFAULT_MARKER_NAME, {}).update(records)
    markers: SequencesByMarker = {
        marker: Sequences(tuple(residues), tuple(residues.values()))
        for marker, residues in sorted(residues_by_marker.items(), key=lambda item: -len(item[1]))
    }
    files = [member.file for member in group.files]
    return ReadResult(next(iter(markers.values())), (), markers, files, DetectedFormat(files[0].get_format(DATA).title))


def _combine_markers(results: Sequence[ReadResult], names: Sequence[str]) -> ReadResult:
    """Return the markers of all `results`. One that its file does not name gets the corresponding one of `names`."""
    named_sequences = []
    for result, name in zip(results, names, strict=True):
        assert isinstance(result.content, Alignment | Sequences)
        for marker, sequences in (result.markers or {DEFAULT_MARKER_NAME: result.content}).items():
            named_sequences.append((name if marker == DEFAULT_MARKER_NAME else marker, sequences))
    marker_names, contents = zip(*named_sequences, strict=True)
    notices = tuple(notice for result in results for notice in result.notices)
    files = [file for result in results for file in result.files]
    return ReadResult(
        contents[0],
        notices,
        dict(zip(make_names_unique(marker_names), contents, strict=True)),
        files,
        results[0].detected,
    )
