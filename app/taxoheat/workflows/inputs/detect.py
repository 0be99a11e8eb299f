"""Stage 1 of loading: detecting the format and the role of each input file."""

from collections.abc import Sequence
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.core.progress import Progress
from taxoheat.formats.detection import DetectedFile, detect_file
from taxoheat.formats.format_table import DATA, TAXONOMY, TREE
from taxoheat.formats.options import ReadOptions, refer_to_option
from taxoheat.formats.text.input_stream import InMemoryFile, InputStream


def detect_inputs(
    paths: Sequence[Path | InMemoryFile], options: ReadOptions, progress: Progress
) -> dict[str, DetectedFile]:
    """Return the file for each role. `paths` may be in any order; if two fit either role, the first is the data."""
    files = [detect_file(InputStream(path, progress), options) for path in paths]
    trees = [file for file in files if not file.can_read_as(DATA) and file.can_read_as(TREE)]
    others = [file for file in files if file not in trees]
    if len(trees) > 1 or not 1 <= len(others) <= 2:
        raise InputError("give one matrix or file of sequences, and at most one taxonomy and one tree")
    roles = _assign_two_files(*others) if len(others) == 2 else _assign_one_file(others[0])
    _validate_options(options, roles.get(TAXONOMY))
    return roles | {TREE: trees[0]} if trees else roles


def _assign_one_file(file: DetectedFile) -> dict[str, DetectedFile]:
    has_taxonomy = file.can_read_as(TAXONOMY, is_strict=not file.options.sheet)
    return {DATA: file, TAXONOMY: file} if has_taxonomy else {DATA: file}


def _assign_two_files(data: DetectedFile, taxonomy: DetectedFile) -> dict[str, DetectedFile]:
    def is_valid_pair(first: DetectedFile, second: DetectedFile) -> bool:
        return first.can_read_as(DATA) and second.can_read_as(TAXONOMY)

    if not is_valid_pair(data, taxonomy) and is_valid_pair(taxonomy, data):
        data, taxonomy = taxonomy, data
    options = data.options
    if options.has_mapping:  # it describes the taxonomy's columns, and can change the format of the data
        data = detect_file(data.source, options.drop_mapping())
    return {DATA: data, TAXONOMY: taxonomy}


def _validate_options(options: ReadOptions, taxonomy: DetectedFile | None) -> None:
    if options.sheet and not (taxonomy and taxonomy.get_format().list_parts):
        advice = Message(t"{refer_to_option('matrix')} picks the sheet of the data")
        raise InputError(Message(t"{refer_to_option('sheet')} picks the taxonomy's sheet, and it has none; {advice}"))
    for option in ("id_column", "columns", "where"):
        if getattr(options, option) and not taxonomy:
            raise InputError(Message(t"{refer_to_option(option)} corrects a taxonomy, and none was given"))
    if len(set(options.ranks)) < len(options.ranks):
        raise InputError(Message(t"{refer_to_option('ranks')} names a rank twice"))
