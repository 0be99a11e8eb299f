"""Reading sequence sets from a directory in which each FASTA file is one entry."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.containers.sequence_members import FASTA_SUFFIXES, get_fasta_stem
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.parsing import ReadResult
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.reading import read_taxonomy
from taxoheat.formats.sequences import fasta
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.formats.text.cells import format_examples
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import SEGMENT_SEPARATOR, Sequences
from taxoheat.workflows.inputs.join import build_unnamed_table
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.inputs.measurement import measure_distances


def _get_entry_id(path: Path) -> str | None:
    """Return the entry id for `path`, or None if it is not a file with a FASTA extension."""
    return get_fasta_stem(path.name) if path.is_file() else None


def list_input_files(path: Path) -> list[Path]:
    """Return the FASTA files in `path` if it is a directory, otherwise `[path]`."""
    return (
        sorted(file_path for file_path in path.iterdir() if _get_entry_id(file_path) and file_path.name[0] != ".")
        if path.is_dir()
        else [path]
    )


def read_set_directory(directory: Path, progress: Progress = ignore_progress) -> ReadResult:
    """Read each FASTA file in `directory` as one entry, whose id is the file name without the extension."""
    if not directory.is_dir():
        raise InputError("there is no such folder", directory)
    files, sets, notices = list_input_files(directory), dict[str, bytes](), list[str]()
    if len(files) < 2:
        raise InputError(f"a folder of sets needs two or more FASTA files ({', '.join(FASTA_SUFFIXES)})", directory)
    for path in files:
        progress("Reading the sets", len(sets) / len(files))
        entry_id = _get_entry_id(path) or ""
        if entry_id in sets:
            raise InputError(f"another file also gives the id '{entry_id}'", path)
        context = ReadContext(ReadOptions(layout="unaligned"), NoticeList(path.name))
        sets[entry_id] = SEGMENT_SEPARATOR.join(fasta.read_fasta(InputStream(path), context).content.unaligned.residues)
        notices += context.notices
    if ignored_names := sorted(
        file_path.name for file_path in set(directory.iterdir()) - set(files) if file_path.name[0] != "."
    ):
        notices.append(
            f"Not read as sets, since they are not named as FASTA files are: {format_examples(ignored_names)}."
        )
    return ReadResult(Sequences(tuple(sets), tuple(sets.values())), tuple(notices))


def read_directory_inputs(
    directory: Path, taxonomy: Path | None = None, progress: Progress = ignore_progress, **options: Any
) -> LoadedInputs:
    """Read the sets in `directory`, and join them to `taxonomy`, which has a row per set and is read with `options`."""
    loaded = read_set_directory(directory, progress)
    sets = loaded.content
    assert isinstance(sets, Sequences)
    labels = read_taxonomy(taxonomy, **options) if taxonomy else ReadResult(build_unnamed_table(sets.ids), ())
    table = labels.content
    assert isinstance(table, TaxonomyTable)
    sources = tuple(file_path.resolve() for file_path in (*list_input_files(directory), taxonomy) if file_path)
    return LoadedInputs(
        sets, table, match_table(sets.ids, table), directory.resolve().name, sources, loaded.notices + labels.notices
    )


def load_set_directory(directory: Path, taxonomy: Path | None = None, progress: Progress = ignore_progress) -> Dataset:
    """Load the sets in `directory` as a dataset with covariance distances."""
    inputs = read_directory_inputs(directory, taxonomy, progress)
    sets = inputs.data
    assert isinstance(sets, Sequences)
    matrix, notices = measure_distances(sets, "covariance", progress=progress)
    dataset = replace(inputs, data=matrix, notices=inputs.notices + notices).build_dataset(progress)
    return dataset.with_marker(replace(dataset.marker, sequences=sets))
