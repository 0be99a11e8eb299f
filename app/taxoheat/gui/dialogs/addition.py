"""Adding entries, or another marker, to the open project."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from taxoheat.core.errors import AmbiguousValuesError
from taxoheat.core.messages import Notices
from taxoheat.gui.dialogs.messages import FormDialog, prompt_choice, show_message
from taxoheat.gui.dialogs.path_field import PathField
from taxoheat.gui.dialogs.value_kind import prompt_value_kind
from taxoheat.gui.widgets.text import capitalise_first, create_label
from taxoheat.workbench.additions import submit_addition
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.additions import EXISTING_ID_POLICIES, ExistingIdsError

_HELP_TEXT = (
    "New sequences are fitted to the project's alignment, then checked and given proposed names. "
    "To add another gene or a matrix, type a new name for the marker. Undo takes it all back."
)


class AdditionDialog(FormDialog):
    def __init__(self, window: QWidget, project: OpenProject, paths: Sequence[Path] = ()) -> None:
        super().__init__(window, "Add entries or a marker", "Add")
        data, taxonomy = (*map(str, paths), "", "")[:2]
        self.data = PathField("Sequences, or a distance matrix", QFileDialog.FileMode.ExistingFile, data)
        self.taxonomy = PathField("Lineages of the new entries (optional)", QFileDialog.FileMode.ExistingFile, taxonomy)
        self.taxonomy.fallback_field = self.data
        self.marker = QComboBox(editable=True)
        self.marker.addItems([marker.name for marker in project.dataset.markers if marker.input_sequences])
        self.marker.setCurrentText(project.dataset.marker.name if project.dataset.marker.input_sequences else "")
        self.form.addRow(create_label(_HELP_TEXT, wrap=True))
        self.form.addRow("Data", self.data)
        self.form.addRow("Taxonomy", self.taxonomy)
        self.form.addRow("Marker", self.marker)
        self.ok_button.setEnabled(bool(data))
        self.data.line_edit.textChanged.connect(lambda: self.ok_button.setEnabled(self.data.path is not None))

        def on_accepted() -> None:
            selected_paths = [path for path in (self.data.path, self.taxonomy.path) if path]
            add_files(window, project, selected_paths, self.marker.currentText().strip() or None)

        self.accepted.connect(on_accepted)


def add_files(
    window: QWidget,
    project: OpenProject,
    paths: Sequence[Path],
    marker: str | None,
    existing: str | None = None,
    values: str | None = None,
) -> None:
    """Read `paths` in a job and add them to `project`. Prompt for `existing` or `values` if the files require them."""
    retry = partial(add_files, window, project, paths, marker)

    def on_added(notices: Notices) -> None:
        if notices:
            show_message(window, "Added", "\n\n".join(notices))

    def on_error(error: Exception) -> None:
        if isinstance(error, ExistingIdsError):
            choices = {title: partial(retry, choice, values) for choice, title in EXISTING_ID_POLICIES.items()}
            prompt_choice(
                window,
                "Some ids exist already",
                f"{capitalise_first(str(error))}.",
                choices,
            )
        elif isinstance(error, AmbiguousValuesError):
            prompt_value_kind(window, error, partial(retry, existing))
        else:
            project.jobs.on_error(error)

    submit_addition(project, paths, marker, existing, values, on_added, on_error)
