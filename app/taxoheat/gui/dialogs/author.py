"""The dialog that sets the author name recorded with each edit."""

from PySide6.QtWidgets import QLineEdit, QWidget

from taxoheat.curation.document import Document, get_default_author
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.widgets.text import create_label
from taxoheat.workbench.preferences import Preferences


class AuthorDialog(FormDialog):
    def __init__(self, parent: QWidget, preferences: Preferences, document: Document | None) -> None:
        super().__init__(parent, "Your name", "Save")
        self.name = QLineEdit(preferences.get_value("author", ""), placeholderText=get_default_author())
        self.form.addRow(create_label("Your edits carry this name from now on, in every project.", wrap=True))
        self.form.addRow("Name", self.name)

        def save_author() -> None:
            name = " ".join(self.name.text().split())
            preferences.set_value("author", name)
            if document:
                document.author = name or get_default_author()

        self.accepted.connect(save_author)
