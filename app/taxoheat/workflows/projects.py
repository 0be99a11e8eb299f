"""Reading project files, including recovery of a project whose distances were never written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.project_file import is_project
from taxoheat.model.dataset import Dataset
from taxoheat.storage import reader
from taxoheat.storage.reader import StoredProject
from taxoheat.workflows.inputs import loader


def find_project_file(paths: Sequence[Path]) -> Path | None:
    """Return the first project file among `paths`, or None if all are data files."""
    return next(filter(is_project, paths), None)


def read_stored_project(path: Path | str, progress: Progress = ignore_progress) -> StoredProject:
    """Read the project at `path`. Distances that it lacks are reloaded from its source files or from the example."""

    def iter_source_datasets(
        name: str, sources: Sequence[Path], option_sets: Sequence[Mapping[str, Any]]
    ) -> Iterator[Dataset]:
        for key, example in loader.EXAMPLES.items():
            if not sources and example.title == name:
                yield loader.load_example(key, progress)
        for options in option_sets if sources else ():
            with suppress(InputError, OSError):
                yield loader.load_files(sources, progress=progress, **options)

    return reader.read_project(Path(path), iter_source_datasets, progress)
