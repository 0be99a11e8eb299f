"""The "Save figure" dialog: page options beside a preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLocale, QSizeF, Qt, QTimer
from PySide6.QtGui import QImage, QPalette, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from taxoheat.core.errors import InputError
from taxoheat.core.settings import Setting
from taxoheat.gui.dialogs.export import OutputPathField
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.heatmap.figure import Figure
from taxoheat.gui.heatmap.page import DPI, FONT_SIZE, HEIGHT, WIDTH, FigureOptions
from taxoheat.gui.heatmap.view import HeatmapView
from taxoheat.gui.widgets.text import capitalise_first, create_label
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject

_FORMATS = frozendict({".png": "PNG, an image", ".svg": "SVG, for a drawing program", ".pdf": "PDF, for a paper"})
_PREVIEW_SIZE_LINES = 36, 30  # width and height, in line heights
_DEBOUNCE_MS = 200  # milliseconds


def _create_number_field(setting: Setting, unit: str, value: float | None) -> QDoubleSpinBox:
    """Return a spin box for `setting`. If the setting is optional, one step below its minimum means automatic."""
    field = QDoubleSpinBox(decimals=0 if setting.value_type is int else 1, suffix=f" {unit}")
    field.setLocale(QLocale.c())
    field.setToolTip(f"{setting.title} {setting.help}")
    field.setRange(setting.minimum, setting.maximum)
    if setting.default is None:
        field.setMinimum(setting.minimum - 1)
        field.setSpecialValueText("automatic")
    field.setValue(field.minimum() if value is None else value)
    return field


class FigureDialog(FormDialog):
    """Calls `on_save` with the path, the figure and its options. The figures are captured when the dialog opens."""

    def __init__(
        self,
        parent: QWidget,
        project: OpenProject,
        heatmap: HeatmapView,
        path: Path,
        on_save: Callable[[Path, Figure, FigureOptions], None],
    ) -> None:
        figures = heatmap.build_figure(is_whole_matrix=True), heatmap.build_figure(is_whole_matrix=False)
        super().__init__(parent, "Save figure", "Save")
        self._project, self._figures, self._on_save = project, figures, on_save
        self._is_layout_valid = True
        options = project.view_state.load(FigureOptions)
        self.extent, self.format = QComboBox(), QComboBox()
        self.extent.addItems(["The whole heatmap", "The present view"])
        for extension, title in _FORMATS.items():
            self.format.addItem(title, extension)
        self.number_fields = {
            setting: _create_number_field(setting, unit, getattr(options, setting.name))
            for setting, unit in ((WIDTH, "mm"), (HEIGHT, "mm"), (FONT_SIZE, "pt"), (DPI, "dpi"))
        }
        self.title = QLineEdit(
            figures[0].default_title, placeholderText="none", clearButtonEnabled=True, cursorPosition=0
        )
        self.italics = QCheckBox("Genus and species names in italics")
        self.italics.setChecked(options.italics)
        self.target = OutputPathField("Where to save the figure")
        self.preview, self.page_size = create_label(wrap=True), create_label()
        self._build_layout()

        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._request_preview)
        for signal in (
            self.title.textChanged,
            self.italics.toggled,
            *(field.valueChanged for field in self.number_fields.values()),
        ):
            signal.connect(lambda *_: self._debounce_timer.start())
        self.extent.currentIndexChanged.connect(self._on_extent_changed)
        self.target.line_edit.textChanged.connect(self._on_path_changed)
        self.target.line_edit.setText(str(path))
        self.format.currentIndexChanged.connect(self._on_format_changed)
        self.finished.connect(self._stop_preview)
        self.accepted.connect(self._save_figure)
        self._request_preview()

    def _build_layout(self) -> None:
        fields = QFormLayout()
        fields.addRow("Draw", self.extent)
        for setting, field in self.number_fields.items():
            fields.addRow(setting.title, field)
        fields.addRow(self.italics)
        fields.addRow("Format", self.format)
        line_height = self.fontMetrics().height()
        self.preview.setFixedSize(_PREVIEW_SIZE_LINES[0] * line_height, _PREVIEW_SIZE_LINES[1] * line_height)
        self.preview.setBackgroundRole(QPalette.ColorRole.Mid)
        self.preview.setAutoFillBackground(True)
        page, columns = QVBoxLayout(), QHBoxLayout()
        for widget in (self.preview, self.page_size):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
            page.addWidget(widget)
        columns.addLayout(fields, 1)
        columns.addLayout(page)
        self.form.addRow(columns)
        self.form.addRow("Title", self.title)
        self.form.addRow("File", self.target)

    @property
    def _figure(self) -> Figure:
        return self._figures[self.extent.currentIndex()]

    def _get_options(self) -> FigureOptions:
        numbers: dict[str, Any] = {
            setting.name: field.value() if field.value() >= setting.minimum else None
            for setting, field in self.number_fields.items()
        }
        return FigureOptions(title=self.title.text(), italics=self.italics.isChecked(), **numbers)

    def _on_extent_changed(self) -> None:
        if self.title.text() in (figure.default_title for figure in self._figures):
            self.title.setText(self._figure.default_title)
            self.title.setCursorPosition(0)
        self._debounce_timer.start()

    def _request_preview(self) -> None:
        pixel_size = (QSizeF(self.preview.size()) - QSizeF(12, 12)) * self.devicePixelRatioF()
        job = partial(self._figure.render_preview, self._get_options(), pixel_size)
        self._project.jobs.submit_job(JobId.PREVIEW_FIGURE, job, self._show_preview, self._show_error)

    def _show_preview(self, preview: tuple[QImage, QSizeF]) -> None:
        image, millimetres = preview
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image))
        self.page_size.setText(f"{millimetres.width():.0f} × {millimetres.height():.0f} mm")
        self._is_layout_valid = True
        self._on_path_changed()

    def _show_error(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self.preview.setText(capitalise_first(f"{error}."))
        self.page_size.clear()
        self._is_layout_valid = False
        self._on_path_changed()

    def _stop_preview(self) -> None:
        self._debounce_timer.stop()
        self._project.jobs.cancel_jobs(JobId.PREVIEW_FIGURE)

    def _save_figure(self) -> None:
        path, options = self._get_output_path(), self._get_options()
        assert path is not None
        self._project.view_state.save(replace(options, title=None))  # a title applies to one figure only
        self._on_save(path, self._figure, options)

    def _get_output_path(self) -> Path | None:
        """Return the entered path with the extension of the selected format, or None."""
        path = self.target.path
        if path is None or not path.name:
            return None
        stem = path.stem if path.suffix.lower() in _FORMATS else path.name
        extension = self.format.currentData()
        return path if path.suffix.lower() == extension else path.with_name(stem + extension)

    def _on_path_changed(self) -> None:
        path = self.target.path
        if path and path.suffix.lower() in _FORMATS:
            self.format.setCurrentIndex(self.format.findData(path.suffix.lower()))
        self.ok_button.setEnabled(self._is_layout_valid and self._get_output_path() is not None)

    def _on_format_changed(self) -> None:
        path = self._get_output_path()
        if path and path != self.target.path:
            self.target.line_edit.setText(str(path))
