"""Message boxes, file dialogs, and the base class of the form dialogs."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QMessageBox, QWidget

from taxoheat.gui.dialogs.base import Dialog, get_dialog_parent


def _create_message_box(parent: QWidget, title: str, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, title, text, parent=get_dialog_parent(parent))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_message(parent: QWidget, title: str, text: str, details: str = "", is_warning: bool = False) -> None:
    box = _create_message_box(
        parent, title, text, QMessageBox.Icon.Warning if is_warning else QMessageBox.Icon.Information
    )
    box.addButton(QMessageBox.StandardButton.Ok).setIcon(QIcon())
    box.setDetailedText(details)
    box.open()


def prompt_choice(parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], None]]) -> None:
    """Show a button for each of `choices` (label to callback), and Cancel. The first is the default."""
    box = _create_message_box(parent, title, text, QMessageBox.Icon.Question)
    for index, (choice, callback) in enumerate(choices.items()):
        button = box.addButton(choice, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, callback=callback: callback())
        if index == 0:
            box.setDefaultButton(button)
    box.addButton(QMessageBox.StandardButton.Cancel).setIcon(QIcon())
    box.open()


def choose_file(
    parent: QWidget,
    title: str,
    initial_path: Path,
    name_filter: str,
    on_selected: Callable[[Path], None],
    suffix: str = "",
) -> None:
    """Prompt for a file to open in the directory `initial_path` or, with `suffix`, for a file to save as
    `initial_path`.
    """
    dialog = QFileDialog(get_dialog_parent(parent), title, str(initial_path), name_filter)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if suffix:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.accepted.connect(lambda: on_selected(Path(dialog.selectedFiles()[0])))
    dialog.open()


class FormDialog(Dialog):
    """A form layout above an accept button and Cancel. Enter in any field accepts the dialog."""

    def __init__(self, parent: QWidget, title: str, button_text: str) -> None:
        super().__init__(parent, title)
        # Qt's check boxes are invisible in the dark theme. A rule for all indicators would add boxes to combo boxes.
        self.setStyleSheet("QCheckBox::indicator:unchecked, QListWidget::indicator:unchecked {border: 1px solid gray}")
        self.form = QFormLayout()
        cancel_button = self.buttons.addButton(QDialogButtonBox.StandardButton.Cancel)
        cancel_button.setIcon(QIcon())
        cancel_button.setAutoDefault(False)
        self.ok_button = self.buttons.addButton(button_text, QDialogButtonBox.ButtonRole.AcceptRole)
        self.ok_button.setDefault(True)
        self.content.addStrut(28 * self.fontMetrics().height())
        self.content.addLayout(self.form, 1)

    def showEvent(self, event: QShowEvent) -> None:
        # The buttons were made before the fields, and so would come first and take the focus.
        fields = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.isEnabled()
            and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            and widget.parent() is not self.buttons
        ]
        if self.focusWidget() not in fields:
            fields[0].setFocus(Qt.FocusReason.TabFocusReason)
        super().showEvent(event)


def find_open_form(window: QWidget) -> QDialog | None:
    """Return a visible form or file dialog of `window`, or None."""
    dialogs = (*window.findChildren(FormDialog), *window.findChildren(QFileDialog))
    return next((dialog for dialog in dialogs if dialog.isVisible()), None)
