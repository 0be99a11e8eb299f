"""Reading a checklist of any supported format, which is detected by content."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats import archives
from taxoheat.formats.checklists import coldp, darwin_core, gtdb, lpsn, taxdump
from taxoheat.formats.checklists.dwc_descriptor import DESCRIPTOR
from taxoheat.formats.checklists.extract import extract_checklist
from taxoheat.formats.checklists.name_table import NameTable
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.checklist import Checklist

_TABLE_READERS = (lpsn.read_table, coldp.read_table, darwin_core.read_table, gtdb.read_table)
_FORMATS = "NCBI's taxdump, a Darwin Core or ColDP archive, or a table from LPSN or GTDB"
_DIRECTORY_MEMBERS = (taxdump.NAMES_FILE, taxdump.NODES_FILE, DESCRIPTOR)


def read_checklist(path: Path, names: Collection[str], progress: Progress = ignore_progress) -> Checklist:
    """Return the part of the checklist in the file or directory `path` that a project with `names` stores."""
    table = _read_name_table(path, progress)
    if table is None:
        raise InputError(f"this is not a checklist. Give {_FORMATS}", path)
    if not len(table.names):
        raise InputError("the checklist has no rows", path)
    checklist = extract_checklist(table, names, path.resolve().name, str(path.resolve()))
    if checklist.missing.keys() >= set(names):
        raise InputError(f"none of the checklist's {len(table.names):,} names occurs in this taxonomy", path)
    return checklist


def _read_name_table(path: Path, progress: Progress) -> NameTable | None:
    directory = path.parent if path.is_file() and path.name in _DIRECTORY_MEMBERS else path
    if directory.is_dir():
        # Only a descriptor can refer to a file in a subdirectory.
        paths = directory.rglob("*") if (directory / DESCRIPTOR).is_file() else directory.iterdir()
        return _read_archive(
            {file.relative_to(directory).as_posix().casefold(): InputStream(file, progress) for file in paths}
        )
    source = InputStream(path, progress)
    if archives.is_workbook(source):
        return _read_first_table(archives.list_sheets(source))
    if archives.is_zip(source):
        return _read_members(archives.list_zip_members(source))
    if archives.is_tar(source):
        return taxdump.read_tar(source) or _read_members(archives.list_tar_members(source))
    return _read_first_table([source])


def _read_members(members: list[InputStream]) -> NameTable | None:
    """Read an archive's `members`, which are named from the descriptor's directory, or else by their file name."""
    paths = {PurePosixPath(member.part.casefold()): member for member in members}
    files = {path.name: member for path, member in paths.items()}
    if directories := [path.parent for path in paths if path.name == DESCRIPTOR]:
        root = min(directories, key=lambda directory: len(directory.parts))
        files |= {str(path.relative_to(root)): member for path, member in paths.items() if path.is_relative_to(root)}
    return _read_archive(files) or _read_first_table(members)


def _read_archive(files: Mapping[str, InputStream]) -> NameTable | None:
    for present, needed in (taxdump.NAMES_FILE, taxdump.NODES_FILE), (taxdump.NODES_FILE, taxdump.NAMES_FILE):
        if present in files and needed not in files:
            raise files[present].make_error(f"NCBI's taxdump also needs {needed} beside this file")
    if taxdump.NAMES_FILE in files:
        return taxdump.read_files(files)
    if DESCRIPTOR in files:
        return darwin_core.read_archive(files)
    return coldp.read_archive(files)


def _read_first_table(sources: Iterable[InputStream]) -> NameTable | None:
    tables = (read(source) for source in sources if source.sample for read in _TABLE_READERS)
    return next(filter(None, tables), None)
