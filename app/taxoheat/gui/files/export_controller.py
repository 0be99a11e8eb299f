"""Exporting from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Notices
from taxoheat.core.progress import Progress
from taxoheat.gui.dialogs.messages import prompt_choice, show_message
from taxoheat.gui.files.save_controller import SaveController
from taxoheat.gui.widgets.text import elide_text
from taxoheat.gui.window.project_window import ProjectWindow
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
lazy from taxoheat.gui.dialogs.export import ExportDialog, FormatChoice, FormatDialog
lazy from taxoheat.gui.heatmap.figure import Figure, save_figure
lazy from taxoheat.gui.heatmap.figure_dialog import FigureDialog
lazy from taxoheat.gui.heatmap.page import FigureOptions
lazy from taxoheat.workbench import exports
lazy from taxoheat.workflows.outputs.export import CurationResults
lazy from taxoheat.workflows.outputs.export_formats import EXPORT_FORMATS
lazy from taxoheat.workflows.outputs.results_directory import FIGURE_FILE

_MAX_NOTICE_COUNT, _MAX_NOTICE_LENGTH = 6, 300  # in the message text; the details are not truncated


class ExportController:
    def __init__(self, window: ProjectWindow, save_controller: SaveController) -> None:
        self._window, self._save_controller = window, save_controller
        self._last_export_directory: Path | None = None
        self._last_directory: Path | None = None
        self._format: str | None = None

    def reset_directories(self) -> None:
        """Clear the last-used directories. Call when another project is opened."""
        self._last_export_directory = self._last_directory = None

    @property
    def _project(self) -> OpenProject:
        assert self._window.project is not None
        return self._window.project

    @property
    def _default_directory(self) -> Path:
        return self._save_controller.default_directory

    def choose_directory(self, on_done: Callable[[], None] = lambda: None) -> None:
        parent_directory = self._default_directory
        names = ("curated", *(f"curated-{number}" for number in range(2, 1000)))
        unused_directory = next(
            (parent_directory / name for name in names if not (parent_directory / name).exists()), parent_directory
        )
        ExportDialog(
            self._window, self._last_export_directory or unused_directory, partial(self._export_directory, on_done)
        ).open()

    def choose_format(self) -> None:
        output_directory = self._last_directory or self._default_directory
        initial_format = self._format or next(iter(EXPORT_FORMATS))
        FormatDialog(self._window, output_directory, initial_format, self._project.dataset, self._export_format).open()

    def choose_figure(self) -> None:
        assert self._window.workspace is not None
        heatmap, path = (
            self._window.workspace.active_heatmap,
            (self._last_directory or self._default_directory) / FIGURE_FILE,
        )
        try:
            FigureDialog(self._window, self._project, heatmap, path, self._save_figure).open()
        except InputError as error:
            self._window.show_error(error)

    def _export_directory(self, on_done: Callable[[], None], output_directory: Path) -> None:
        project, workspace = self._project, self._window.workspace
        assert workspace is not None
        curation, settings = project.curation, workspace.heatmap.settings
        # Limits that are fitted to one taxon would saturate the full heatmap.
        limits = None if settings.focus else settings.limits

        def draw_figure(path: Path, results: CurationResults, progress: Progress) -> Notices:
            save_figure(path, results, limits, progress)
            return ()

        def on_exported() -> None:
            project.exported = curation
            self._last_export_directory = output_directory if project is self._window.project else None
            self._window.refresh_state()
            on_done()

        self._submit_export(exports.prepare_results_export(project, output_directory, draw_figure), on_exported)

    def _export_format(self, choice: FormatChoice) -> None:
        self._format, self._last_directory = choice.format, choice.target.parent
        self._submit_export(
            exports.prepare_format_export(
                self._project, choice.target, choice.format, choice.sequences, choice.marker, choice.dereplicate
            )
        )

    def _save_figure(self, path: Path, figure: Figure, options: FigureOptions) -> None:
        self._last_directory = path.parent

        def write_figure(staging_path: Path, progress: Progress) -> None:
            figure.save_to_file(staging_path, options, progress)

        self._submit_export(exports.prepare_figure_export(self._project, path, write_figure))

    def _submit_export(self, export: exports.PendingExport, on_done: Callable[[], None] = lambda: None) -> None:
        """Run `export` as a job. Ask before overwriting files that may contain a user's edits."""
        window, target = self._window, export.target

        def on_exported(notices: Notices) -> None:
            window.status_bar.set_message(f"Exported to {target}")
            if notices:
                text = "\n\n".join(elide_text(notice, _MAX_NOTICE_LENGTH) for notice in notices[:_MAX_NOTICE_COUNT])
                full_text = "\n\n".join(notices)
                show_message(
                    window, "Exported", f"Exported to {target}\n\n{text}", "" if full_text == text else full_text
                )
            on_done()

        def start_job(overwrite: bool) -> None:
            window.jobs.submit_job(JobId.EXPORT, partial(export.write, overwrite), on_exported)

        try:
            if JobId.EXPORT in window.jobs.running:  # a job of the same id would cancel it
                raise InputError("another export is running; wait until it finishes, or cancel it", target)
            conflicts = export.find_conflicts()
        except InputError as error:
            window.show_error(error)
            return
        if conflicts:
            names = ", ".join(path.name for path in conflicts)
            text = f"{conflicts[0].parent} already contains {names}, which may have edits that this export lacks."
            prompt_choice(window, "Replace files?", text, {"Replace": partial(start_job, True)})
        else:
            start_job(False)
