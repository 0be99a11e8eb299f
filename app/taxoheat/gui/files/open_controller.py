"""Opening data files. The open project is replaced only after the new one has loaded."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from taxoheat.core.errors import AmbiguousValuesError, InputError
from taxoheat.core.progress import Progress
from taxoheat.gui.files.preparation import prepare_heatmap
from taxoheat.gui.files.save_controller import SaveController
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.model.dataset import Dataset
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs import loader
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.projects import find_project_file
from taxoheat.workflows.views.distance_histogram import DistanceHistogram
lazy from taxoheat.gui.dialogs.import_dialog import ImportDialog
lazy from taxoheat.gui.dialogs.value_kind import prompt_value_kind


class OpenController:
    def __init__(self, window: ProjectWindow, save_controller: SaveController) -> None:
        self._window, self._save_controller = window, save_controller

    def choose_files(self) -> None:
        ImportDialog(self._window, self._window.jobs, self._open_dialog_result).open()

    def _open_dialog_result(self, result: LoadedInputs | Path) -> None:
        if isinstance(result, Path):
            self.open_files([result])
        else:
            self.open_dataset(result.build_dataset)

    def open_example(self, name: str) -> None:
        self.open_dataset(partial(loader.load_example, name))

    def open_files(
        self, paths: Sequence[Path], values: str | None = None, trusted: str | None = None, **options: Any
    ) -> None:
        """Open a project file, or data files with their taxonomy and tree, without the import dialog."""
        if project := find_project_file(paths):
            if len(paths) == 1:
                self._save_controller.open_project(project)
            else:
                self._window.show_error(
                    InputError(f"a project must be opened alone, got {len(paths):,} files", project)
                )
            return

        def on_error(error: Exception) -> None:
            if isinstance(error, AmbiguousValuesError) and self._window.is_interactive:
                prompt_value_kind(self._window, error, lambda kind: self.open_files(paths, kind, trusted, **options))
            else:
                self._window.show_error(error)

        self.open_dataset(partial(loader.load_files, paths, values, **options), trusted, on_error)

    def open_dataset(
        self,
        load: Callable[[Progress], Dataset],
        trusted: str | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `load` as a job, and show its dataset as a new project.

        Without `on_error`, errors are shown in a message box.
        """
        window = self._window

        def load_project(progress: Progress) -> tuple[OpenProject, DistanceHistogram]:
            dataset = load(progress)
            return OpenProject(dataset, window.jobs, trusted), prepare_heatmap(dataset, progress)

        def on_loaded(loaded: tuple[OpenProject, DistanceHistogram]) -> None:
            self._save_controller.confirm_close(partial(window.show_project, *loaded))

        window.jobs.submit_job(JobId.OPEN, load_project, on_loaded, on_error)
        window.refresh_state()
