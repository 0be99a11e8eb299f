"""The API's methods for exporting files and figures."""

from taxoheat.api.arguments import FilePath, to_path
from taxoheat.api.base import ProjectBase
from taxoheat.api.notices import warn_notices
from taxoheat.core.progress import ignore_progress
from taxoheat.gui import launch, qt_startup
from taxoheat.workbench import exports
from taxoheat.workflows.outputs import export
from taxoheat.workflows.outputs.overwrite_policies import build_document_policy
from taxoheat.workflows.outputs.results_directory import RESULT_FILES, write_results
lazy from taxoheat.gui.heatmap.figure import build_results_figure
lazy from taxoheat.gui.heatmap.page import FigureOptions


class OutputMethods(ProjectBase):
    def write(
        self,
        path: FilePath,
        to: str | None = None,
        sequences: FilePath | None = None,
        *,
        marker: str | None = None,
        dereplicate: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Write the taxonomy, the tree, the distances or the changes in a format of `taxoheat convert`.

        `dereplicate` is "lca" or "majority". Without `overwrite`, a file that may hold someone's work is refused.
        """
        sequences = to_path(sequences) if sequences else None
        pending = exports.prepare_format_export(self._project, to_path(path), to, sequences, marker, dereplicate)
        warn_notices(pending.write(overwrite, ignore_progress))

    def _build_results(self) -> export.CurationResults:
        self._get_report()
        return exports.snapshot_results(self._project)(ignore_progress)

    def export(self, folder: FilePath, *, overwrite: bool = False) -> None:
        """Write the tables, the figure, its tree and the report, as the window's Export does.

        Without `overwrite`, a file that may hold someone's work is refused. Without Qt, no figure is drawn.
        """
        folder, overwrite_policy = to_path(folder), build_document_policy(self._project, overwrite)
        overwrite_policy.check_directory(folder, RESULT_FILES)
        warn_notices(write_results(self._build_results(), folder, overwrite_policy, launch.draw_heatmap))

    def save_figure(
        self,
        path: FilePath,
        *,
        width: float | None = None,
        height: float | None = None,
        font_size: float = 9,
        title: str | None = None,
        italics: bool = True,
        dpi: int = 300,
        second_marker: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Draw the heatmap as PNG, SVG or PDF, by the extension. It needs Qt, but no display.

        The page's size is in millimetres and the font's in points. "" leaves out the title, or the second marker.
        """
        path, overwrite_policy = to_path(path), build_document_policy(self._project, overwrite)
        overwrite_policy.check_file(path)
        qt_startup.get_application(needs_display=False)
        options = FigureOptions(width, height, font_size, title, italics, dpi)
        with overwrite_policy.write_staged_file(path) as staging_path:
            build_results_figure(self._build_results(), second_marker=second_marker).save_to_file(staging_path, options)
