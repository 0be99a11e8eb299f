"""An input field for a file or directory path, with a Browse button."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QWidget


class PathField(QWidget):
    def __init__(self, placeholder: str, mode: QFileDialog.FileMode, text: str = "") -> None:
        super().__init__()
        self.line_edit = QLineEdit(text, placeholderText=placeholder)
        self.line_edit.setMinimumWidth(26 * self.fontMetrics().height())
        self._mode = mode
        self.fallback_field: PathField | None = None  # supplies the initial directory while this field is empty
        browse_button = QPushButton("Browse…", autoDefault=False)
        browse_button.clicked.connect(self._open_file_dialog)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.line_edit, 1)
        row.addWidget(browse_button)

    @property
    def path(self) -> Path | None:
        text = self.line_edit.text().strip().strip('"')  # Windows copies a path with quotes
        try:
            return Path(text).expanduser() if text else None
        except RuntimeError:  # `~name`, and there is no such user
            return Path(text)

    def _open_file_dialog(self) -> None:
        initial_path = self.path or (self.fallback_field.path if self.fallback_field else None)
        dialog = QFileDialog(self, self.line_edit.placeholderText(), str(initial_path.parent) if initial_path else "")
        dialog.setFileMode(self._mode)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.line_edit.setText)
        dialog.open()
