"""The dialog that opens a directory in which each FASTA file is one entry."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFileDialog, QWidget

from taxoheat.core.progress import Progress
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.path_field import PathField
from taxoheat.gui.widgets.text import create_label
from taxoheat.model.dataset import Dataset
from taxoheat.workflows.inputs.set_files import load_set_directory


class SetDirectoryDialog(FormDialog):
    def __init__(self, parent: QWidget, open_dataset: Callable[[Callable[[Progress], Dataset]], None]) -> None:
        super().__init__(parent, "Open a folder of sets", "Open")
        self.directory_field = PathField("A folder of FASTA files", QFileDialog.FileMode.Directory)
        self.taxonomy = PathField("A row for each set (optional)", QFileDialog.FileMode.ExistingFile)
        self.taxonomy.fallback_field = self.directory_field
        help_text = (
            "Each FASTA file is one entry, such as a segmented genome. Its id is its name without the extension."
        )
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Folder", self.directory_field)
        self.form.addRow("Taxonomy", self.taxonomy)
        self.ok_button.setEnabled(False)
        self.directory_field.line_edit.textChanged.connect(
            lambda: self.ok_button.setEnabled(self.directory_field.path is not None)
        )

        def on_accepted() -> None:
            assert self.directory_field.path
            open_dataset(partial(load_set_directory, self.directory_field.path, self.taxonomy.path))

        self.accepted.connect(on_accepted)
