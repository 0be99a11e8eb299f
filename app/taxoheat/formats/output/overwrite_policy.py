"""The overwrite policy, through which every output replaces a file.

An input or a project is never replaced. Any other file is replaced without confirmation only if Taxoheat wrote it, it
is unmodified, and it contains no edits that the new file lacks. Outputs are first written to a hidden staging
directory, so a failure leaves all existing files unchanged.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message, OptionReference
from taxoheat.formats.output import output_manifest, staging
from taxoheat.formats.project_file import is_project

_OVERWRITE_OPTION = OptionReference("overwrite", None, "choose to overwrite")


class OverwriteConfirmationError(InputError):
    """The files at `paths` may contain a user's work, so overwriting them requires confirmation."""

    def __init__(self, cause: str, paths: list[Path]) -> None:
        others = f" (also {', '.join(path.name for path in paths[1:])})" if paths[1:] else ""
        super().__init__(Message(t"{cause}{others}; write somewhere else, or {_OVERWRITE_OPTION}"), paths[0])
        self.paths = paths


@dataclass(frozen=True)
class OverwritePolicy:
    """The rules for the files that a front end is about to write.

    Attributes
    ----------
    inputs : the files from which the outputs are computed
    overwrite : whether the user has agreed to replace files that are neither inputs nor projects
    revision : identifies the curator's edits in the outputs; "" if there are none
    known_revisions : the revisions in the project's history
    origin : identifies the inputs, as the revision of any decisions that they contain
    """

    inputs: tuple[Path, ...] = ()
    overwrite: bool = False
    revision: str = ""
    known_revisions: frozenset[str] = frozenset()
    origin: str = ""

    def with_inputs(self, paths: Iterable[Path]) -> OverwritePolicy:
        return replace(self, inputs=(*self.inputs, *paths))

    def check_paths(self, paths: Iterable[Path]) -> None:
        """Raise `OverwriteConfirmationError` if one of `paths` needs confirmation, or `InputError` if protected."""
        causes = {}
        for path in paths:
            with convert_write_errors(path):
                self._reject_protected(path)
                if not self.overwrite and path.exists():
                    causes[path] = self._get_conflict_reason(path)
        conflicts = [path for path, cause in causes.items() if cause]
        if conflicts:
            raise OverwriteConfirmationError(causes[conflicts[0]], conflicts)

    def check_file(self, path: Path) -> None:
        """Call `check_paths` on `path`, and check that its directory exists."""
        self.check_paths([path])
        if not path.resolve().parent.is_dir():
            raise InputError("cannot be written: its directory does not exist", path)

    def check_directory(self, directory: Path, patterns: Iterable[str]) -> None:
        """Call `check_paths` on the files that match `patterns` in `directory`, which need not exist yet."""
        with convert_write_errors(directory):
            existing_ancestor = next(
                ancestor for ancestor in (directory, *directory.absolute().parents) if ancestor.exists()
            )
            if not existing_ancestor.is_dir():
                raise InputError("this is a file, and the results need a directory", existing_ancestor)
            if not os.access(existing_ancestor, os.W_OK | os.X_OK):
                raise InputError("cannot be written: Permission denied", directory)
            self.check_paths(_find_matching_files(directory, patterns))

    def reject_input_path(self, path: Path) -> None:
        if path.exists() and any(input_path.exists() and path.samefile(input_path) for input_path in self.inputs):
            raise InputError("this file is an input, and would be overwritten; write somewhere else", path)

    def _reject_protected(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise InputError("cannot be written: it is a directory or a device, not a file", path)
        self.reject_input_path(path)
        if is_project(path):
            raise InputError("this file is a project, and would be overwritten; write somewhere else", path)

    def _get_conflict_reason(self, path: Path) -> str:
        if not path.stat().st_size:
            return ""
        revisions = output_manifest.find_revisions(path)
        if not revisions:
            return "this file may hold someone's work, since it is not an unchanged output of Taxoheat"
        return "" if revisions & {"", self.origin, *self.known_revisions} else "this file holds a curator's edits"

    @contextmanager
    def write_staged_file(self, path: Path) -> Iterator[Path]:
        """Yield a staging path for `path`.

        On success, move that file, and any written next to it, to the target directory.
        """
        if staging.is_staged(path):  # an outer policy checks it
            yield path
            return
        self.check_file(path)
        with self._open_staging_directory(path.parent, path) as staging_directory:
            yield staging_directory / path.name

    @contextmanager
    def write_staged_directory(self, directory: Path, patterns: Collection[str] = ()) -> Iterator[Path]:
        """Yield a staging directory for `directory`. On success, move either all of its files there, or none.

        An unmodified output that matches one of `patterns` and was not rewritten is removed, so that `directory`
        contains the files of one run.
        """
        if staging.is_staged(directory / "file"):
            directory.mkdir(exist_ok=True)
            yield directory
            return
        self.check_directory(directory, ())
        missing = [ancestor for ancestor in (directory, *directory.parents) if not os.path.lexists(ancestor)]
        try:
            with self._open_staging_directory(directory, directory, patterns) as staging_directory:
                yield staging_directory
        except BaseException:
            for created in missing:
                with suppress(OSError):
                    created.rmdir()
            raise

    @contextmanager
    def _open_staging_directory(self, directory: Path, target: Path, patterns: Collection[str] = ()) -> Iterator[Path]:
        with convert_write_errors(target), staging.open_scratch_directory(directory) as scratch_directory:
            # Notices include the directory's name.
            staging_directory = scratch_directory / "new" / (directory.resolve().name or "root")
            staging_directory.mkdir(parents=True)
            try:
                yield staging_directory
            except InputError as error:
                if not (error.path and error.path.is_relative_to(staging_directory)):
                    raise
                output_path = directory / error.path.relative_to(staging_directory)
                raise InputError(error.cause, output_path, error.line, error.part) from None
            new_files = {directory / file.name: file for file in sorted(staging_directory.iterdir())}
            self.check_paths(new_files)  # again, since a file may have changed during a long run
            stale_paths = [
                path
                for path in _find_matching_files(directory, patterns)
                if path not in new_files and self._is_unmodified_output(path)
            ]
            # Recorded before the first rename, so that a rerun recognises every file after a kill.
            output_manifest.record_outputs(new_files.values(), self.revision)
            staging.swap_files(new_files, stale_paths, scratch_directory)

    def _is_unmodified_output(self, path: Path) -> bool:
        try:
            self._reject_protected(path)
        except InputError:
            return False
        return not self._get_conflict_reason(path)


@contextmanager
def convert_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` in the block to an `InputError` about `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from error


def _find_matching_files(directory: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in directory.glob(pattern)})
