"""Dialogs that select the export format and the output path."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.path_field import PathField
from taxoheat.gui.widgets.text import create_label
from taxoheat.model.dataset import Dataset
from taxoheat.workflows.outputs.export_formats import DEREPLICATION_TITLES, EXPORT_FORMATS


class OutputPathField(PathField):
    """The path of a file or directory that need not exist yet."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder, QFileDialog.FileMode.Directory)
        self.is_directory = False

    def _open_file_dialog(self) -> None:
        if self.is_directory:
            super()._open_file_dialog()
            return
        dialog = QFileDialog(self, self.line_edit.placeholderText(), str(self.path or ""))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setOption(
            QFileDialog.Option.DontConfirmOverwrite
        )  # the export asks for confirmation, for typed paths too
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.line_edit.setText)
        dialog.open()


class ExportDialog(FormDialog):
    def __init__(self, parent: QWidget, output_directory: Path, on_accepted: Callable[[Path], None]) -> None:
        super().__init__(parent, "Export", "Export")
        self.directory_field = PathField(
            "A folder for the results", QFileDialog.FileMode.Directory, str(output_directory)
        )
        help_text = (
            "Writes the taxonomy with your edits, the findings that still await a decision, the figure, its tree, "
        )
        self.form.addRow(create_label(help_text + "and a report.", wrap=True))
        self.form.addRow("Folder", self.directory_field)
        self.directory_field.line_edit.textChanged.connect(
            lambda: self.ok_button.setEnabled(self.directory_field.path is not None)
        )
        self.accepted.connect(lambda: on_accepted(self.directory_field.path or output_directory))


class FormatChoice(NamedTuple):
    format: str
    target: Path
    sequences: Path | None  # a sequence file, if the format needs sequences and the marker has none
    marker: str
    dereplicate: str | None


class FormatDialog(FormDialog):
    def __init__(
        self,
        parent: QWidget,
        output_directory: Path,
        initial_format: str,
        dataset: Dataset,
        on_accepted: Callable[[FormatChoice], None],
    ) -> None:
        super().__init__(parent, "Export as", "Export")
        self._dataset, self._output_directory, self._suggested_name = dataset, output_directory, ""
        self.format, self.marker, self.dereplication_box = (
            QComboBox(maxVisibleItems=len(EXPORT_FORMATS)),
            QComboBox(),
            QComboBox(),
        )
        for name, export_format in EXPORT_FORMATS.items():
            self.format.addItem(f"{name}: {export_format.title}", name)
        self.format.setCurrentIndex(list(EXPORT_FORMATS).index(initial_format))
        self.marker.addItems([marker.name for marker in dataset.markers])
        self.marker.setCurrentIndex(dataset.active_marker_index)
        self.dereplication_box.addItem("Keep them all", None)
        for mode, title in DEREPLICATION_TITLES.items():
            self.dereplication_box.addItem(title, mode)
        self.target = OutputPathField("Where to write")
        self.sequences = PathField("FASTA, aligned or not, with the entries' ids", QFileDialog.FileMode.ExistingFile)
        self._target_label = create_label()
        self.form.addRow(
            create_label("Your edits are included. Findings that await a decision are not applied.", wrap=True)
        )
        self.form.addRow("Format", self.format)
        self.form.addRow("Marker", self.marker)
        self.form.addRow("Identical sequences", self.dereplication_box)
        self.form.addRow("Sequences", self.sequences)
        self.form.addRow(self._target_label, self.target)
        self.form.setRowVisible(self.marker, len(dataset.markers) > 1)
        self.form.setRowVisible(self.sequences, any(marker.input_sequences is None for marker in dataset.markers))
        self.format.currentIndexChanged.connect(self._on_format_changed)
        for box in (self.marker, self.dereplication_box):
            box.currentIndexChanged.connect(self._update_enabled_state)
        for field in (self.target, self.sequences):
            field.line_edit.textChanged.connect(self._update_enabled_state)
        self._on_format_changed()
        self.accepted.connect(lambda: on_accepted(self._get_choice()))

    def _get_choice(self) -> FormatChoice:
        return FormatChoice(
            self.format.currentData(),
            self.target.path or self._output_directory,
            self.sequences.path if self.sequences.isEnabled() else None,
            self.marker.currentText(),
            self.dereplication_box.currentData() if self.dereplication_box.isEnabled() else None,
        )

    def _on_format_changed(self) -> None:
        name = self.format.currentData()
        export_format, path = EXPORT_FORMATS[name], self.target.path
        extension = export_format.extensions[0] if export_format.extensions else ""
        if path is None or not path.name or path.name == self._suggested_name:
            self._suggested_name = f"curated-{name}{extension}"
            self.target.line_edit.setText(str((path.parent if path else self._output_directory) / self._suggested_name))
        elif path.suffix.lower() not in export_format.extensions:
            self.target.line_edit.setText(str(path.with_suffix(extension)))
        self.target.is_directory = export_format.is_directory
        self._target_label.setText("Folder" if export_format.is_directory else "File")
        self._update_enabled_state()

    def _update_enabled_state(self) -> None:
        export_format = EXPORT_FORMATS[self.format.currentData()]
        self.dereplication_box.setEnabled(export_format.can_dereplicate)
        needs_sequences = export_format.needs_sequences(self.dereplication_box.currentData())
        self.sequences.setEnabled(
            needs_sequences and self._dataset.markers[self.marker.currentIndex()].input_sequences is None
        )
        self.ok_button.setEnabled(bool(self.target.path and (self.sequences.path or not self.sequences.isEnabled())))
