"""The import dialog. Files are read as soon as their paths are entered, and the detected format can be overridden."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from taxoheat.core.errors import AmbiguousValuesError, InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress
from taxoheat.formats.detected_format import DetectedFormat, get_formats_by_role
from taxoheat.formats.format_table import DATA, TAXONOMY
from taxoheat.formats.options import (
    ID,
    LAYOUTS,
    METADATA,
    OPTION_LABELS,
    RANK,
    VALUE_KINDS,
    ReadOptions,
    parse_list,
)
from taxoheat.gui.dialogs.column_roles import ColumnRoleTable
from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.dialogs.path_field import PathField
from taxoheat.gui.widgets.text import capitalise_first, create_label, elide_text
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workflows.inputs import loader
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.inputs.preview import InputPreview, build_preview
from taxoheat.workflows.projects import find_project_file

_OPTIONS_BY_ROLE = frozendict(
    {
        DATA: ("layout", "matrix", "values", "value_column"),
        TAXONOMY: ("sheet", "id_column", "where", "ranks", "placeholders", "real_names"),
    }
)
_PLACEHOLDERS = frozendict(
    {
        "where": "Such as marker_code=COI-5P",
        "ranks": "Columns, from the top rank down",
        "placeholders": "More texts that name no taxon",
        "real_names": "Names that look like placeholders",
    }
)
_FIELDS_PER_COLUMN = 3
_NO_TAXONOMY_MESSAGE = "Every entry starts unnamed, and taxa can be made from clusters. Name their ranks under “Ranks”."
_DEBOUNCE_MS = 400  # delay between the last keystroke and reading the files


class ImportDialog(FormDialog):
    """`on_accepted` receives the parsed inputs, or the path of a project file.

    If Open is pressed before the preview is shown, it waits for the read, and proceeds only if no id or cell is
    missing.
    """

    def __init__(self, parent: QWidget, jobs: JobRunner, on_accepted: Callable[[LoadedInputs | Path], None]) -> None:
        super().__init__(parent, "Open", "Open")
        self._jobs, self._on_accepted = jobs, on_accepted
        self._options = ReadOptions()
        self._preview: InputPreview | None = None
        self._is_accept_pending = False
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._start_read)

        mode = QFileDialog.FileMode.ExistingFile
        self.data = PathField("A matrix, a list of pairs, sequences or a project", mode)
        self.taxonomy = PathField("Rank columns or lineages (optional)", mode)
        self.tree = PathField("Newick or NEXUS (optional)", mode)
        self.taxonomy.fallback_field = self.tree.fallback_field = self.data
        for title, field in {"Data": self.data, "Taxonomy": self.taxonomy, "Tree": self.tree}.items():
            self.form.addRow(title, field)
            field.line_edit.textChanged.connect(partial(self._on_path_changed, title.lower()))

        self.boxes: dict[str, QComboBox] = {}
        self.list_fields: dict[str, QLineEdit] = {}
        self._forms: dict[str, QFormLayout] = {}
        self.summary_labels = {role: create_label(wrap=True) for role in _OPTIONS_BY_ROLE}
        self._groups = [self._build_option_group(role) for role in _OPTIONS_BY_ROLE]
        row = QHBoxLayout()
        for group, stretch in zip(self._groups, (1, 2), strict=True):
            row.addWidget(group, stretch)
        self.form.addRow(row)
        self.status_label = create_label(wrap=True, shrink=True)
        self.form.addRow(self.status_label)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.column_table = ColumnRoleTable()
        self.column_table.role_selected.connect(self._set_role)
        self.tabs.addTab(self.column_table, OPTION_LABELS["columns"])
        self.form.addRow(self.tabs)
        self.resize(70 * self.fontMetrics().height(), 38 * self.fontMetrics().height())
        self.finished.connect(self._cancel_read)
        self._show_preview({}, "Name a file, and what it holds is shown here.")
        self.ok_button.setEnabled(False)

    def _build_option_group(self, role: str) -> QGroupBox:
        group = QGroupBox(role.title())
        column, row = QVBoxLayout(group), QHBoxLayout()
        column.addWidget(self.summary_labels[role])
        column.addLayout(row)
        column.addStretch()
        for index, name in enumerate(_OPTIONS_BY_ROLE[role]):
            if not index or (role == TAXONOMY and index == _FIELDS_PER_COLUMN):
                form = QFormLayout()
                row.addLayout(form, 1)
            self._forms[name] = form
            if name in _PLACEHOLDERS:
                line_edit = self.list_fields[name] = QLineEdit(placeholderText=_PLACEHOLDERS[name])
                line_edit.setMinimumHeight(
                    self.boxes["layout"].sizeHint().height()
                )  # so that the two forms' rows line up
                line_edit.setToolTip("Separated by commas")
                line_edit.textEdited.connect(lambda text, name=name: self._override_options(**{name: parse_list(text)}))
                form.addRow(OPTION_LABELS[name], line_edit)
            else:
                box = self.boxes[name] = QComboBox(minimumContentsLength=16)
                box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
                box.activated.connect(partial(self._on_option_selected, name))
                form.addRow(OPTION_LABELS[name], box)
        return group

    @property
    def _paths(self) -> list[Path]:
        return [field.path for field in (self.data, self.taxonomy, self.tree) if field.path]

    def _on_path_changed(self, role: str, _: str = "") -> None:
        """Reset the options of `role`, which would not apply to another file.

        The placeholder options apply to any file.
        """
        is_taxonomy_source = role == DATA and self.taxonomy.path is None
        names = [*_OPTIONS_BY_ROLE.get(role, ()), *(_OPTIONS_BY_ROLE[TAXONOMY] if is_taxonomy_source else ())]
        if "where" in names:
            names.append("columns")
            self.list_fields["where"].clear()
        stale_options = set(names) - {"placeholders", "real_names"}
        self._override_options(**{name: getattr(ReadOptions(), name) for name in stale_options})

    def _on_option_selected(self, name: str, index: int) -> None:
        value = self.boxes[name].itemData(index)
        if name == "id_column":
            self._set_role(value, ID)
            return
        if name == "sheet":
            self._override_options(columns=(), ranks=())
        elif name == "matrix":
            self._override_options(values=None, value_column=None)
        self._override_options(**{name: value})
        self._start_read()

    def _set_role(self, column: str, role: str) -> None:
        """Assign `role` to `column`. A single-column role is removed from the column that had it."""
        roles = dict(item.rsplit("=", 1) for item in self._options.columns)
        if role not in (RANK, METADATA):
            roles = {name: column_role for name, column_role in roles.items() if column_role != role}
        roles[column] = role
        self._override_options(columns=tuple(f"{name}={column_role}" for name, column_role in roles.items()), ranks=())
        self._start_read()

    def _override_options(self, **overrides: Any) -> None:
        self._cancel_read()
        self._options = replace(self._options, **overrides)
        self.ok_button.setEnabled(self.data.path is not None)
        self._timer.start()

    def _cancel_read(self) -> None:
        self._timer.stop()
        self._jobs.cancel_jobs(JobId.PREVIEW_INPUT)
        self._preview, self._is_accept_pending = None, False

    def _start_read(self) -> None:
        self._timer.stop()
        paths, options = self._paths, self._options
        if self.data.path is None:
            self._show_preview({}, "Name the data.")
            return

        def read_preview(progress: Progress) -> InputPreview | Path:
            return find_project_file(paths[:1]) or build_preview(loader.read_files(paths, options, progress), progress)

        self.status_label.setText("Reading…")
        self._jobs.submit_job(JobId.PREVIEW_INPUT, read_preview, self._on_read, self._on_error)

    def _on_read(self, result: InputPreview | Path) -> None:
        self._preview = result if isinstance(result, InputPreview) else None
        if self._is_accept_pending and (isinstance(result, Path) or not any(result.issues.values())):
            self._accept_result(result)
        elif isinstance(result, Path):
            self._show_preview({}, "This is a project, which opens as it was left.")
        else:
            rows, detected_formats = result.inputs.joined.rows, result.inputs.detected_formats
            status = (
                f"{(rows >= 0).sum():,} of {format_count(len(rows))} are in the taxonomy."
                if TAXONOMY in detected_formats
                else ""
            )
            if tree := result.inputs.phylogeny:
                status += f" The tree has {format_count(len(tree.tips), 'tip', 'tips')}."
            self._show_preview(detected_formats, status.strip() or _NO_TAXONOMY_MESSAGE, result)

    def _on_error(self, error: Exception) -> None:
        self._is_accept_pending = False
        self._show_preview(
            get_formats_by_role(error),
            "These files cannot be opened yet.",
            error_text=str(error) or type(error).__name__,
        )
        if isinstance(error, AmbiguousValuesError):
            self.status_label.setText("Say under “Values” what the matrix holds.")
        elif not isinstance(error, InputError | MemoryError):
            raise error

    def _show_preview(
        self,
        detected_formats: Mapping[str, DetectedFormat],
        status: str,
        result: InputPreview | None = None,
        error_text: str = "",
    ) -> None:
        self.status_label.setText(status)
        data, table = (detected_formats.get(role, DetectedFormat()) for role in _OPTIONS_BY_ROLE)
        sizes = (result.size_text, format_count(len(result.inputs.table.ids), "row", "rows")) if result else ("", "")
        for role, detected, size, group in zip(_OPTIONS_BY_ROLE, (data, table), sizes, self._groups, strict=True):
            title = capitalise_first(detected.title)
            self.summary_labels[role].setText(": ".join(filter(None, (title, size))) if title else "None")
            group.setEnabled(bool(detected_formats or error_text))
        for name, line_edit in self.list_fields.items():
            line_edit.setEnabled(name == "ranks" or TAXONOMY in detected_formats or bool(error_text))
        self._populate_box("layout", {None: "Recognised", **LAYOUTS}, None)
        self._populate_box("matrix", _to_title_map(data.parts), data.part)
        self._populate_box("values", VALUE_KINDS if data.values or (error_text and data.title) else {}, data.values)
        self._populate_box("sheet", _to_title_map(table.parts), table.part)
        self._populate_box("value_column", _to_title_map(data.value_columns), data.value_column)
        self._forms["value_column"].setRowVisible(self.boxes["value_column"], len(data.value_columns) > 1)
        # A table with sequences is read as the data first, so after an error only `data` has its columns.
        column_source = table if table.columns or self.taxonomy.path else data
        roles = zip(column_source.columns, column_source.roles, strict=False)
        id_column = next((name for name, role in roles if role == ID), None)
        self._populate_box("id_column", _to_title_map(column_source.columns), id_column)
        self.column_table.show_rows(column_source)
        ranks_field = self.list_fields["ranks"]
        ranks_field.setPlaceholderText(
            "To build, such as: genus, species" if list(detected_formats) == [DATA] else _PLACEHOLDERS["ranks"]
        )
        if not self._options.ranks and not (ranks_field.hasFocus() and not ranks_field.text()):
            ranks_field.setText(", ".join(result.inputs.table.ranks) if result and TAXONOMY in detected_formats else "")
            ranks_field.setCursorPosition(0)
        self._rebuild_tabs(result, error_text, bool(column_source.columns))

    def _populate_box(self, name: str, titles: Mapping[Any, str], detected_value: str | None) -> None:
        box = self.boxes[name]
        box.clear()
        for value, title in titles.items():
            box.addItem(elide_text(title, 60), value)
        current = getattr(self._options, name) or detected_value
        box.setCurrentIndex(list(titles).index(current) if current in titles else -1)
        box.setEnabled(len(titles) > 1)

    def _rebuild_tabs(self, result: InputPreview | None, error_text: str, has_columns: bool) -> None:
        """Rebuild the message tabs. The column table is not recreated, so it retains its scroll position and focus."""
        for index in reversed(range(1, self.tabs.count())):
            page = self.tabs.widget(index)
            self.tabs.removeTab(index)
            if page:
                page.deleteLater()
        pages = {"Problem" if error_text else "Notes": [error_text]}
        if result:
            lines_by_title = {"Notes": list(result.inputs.notices), **result.issues, "Unnamed": result.placeholders}
            pages = {f"{title} ({len(lines):,})": lines for title, lines in lines_by_title.items() if lines} or pages
        for title, lines in pages.items():
            text = QPlainTextEdit("\n".join(lines), readOnly=True, tabChangesFocus=True)
            text.setPlaceholderText("Nothing was assumed, altered or left out." if result else "")
            self.tabs.addTab(text, title)
        self.tabs.setTabVisible(0, has_columns)
        self.tabs.setCurrentIndex(0 if has_columns and not error_text else 1)

    def accept(self) -> None:
        if self._preview:
            self._accept_result(self._preview)
            return
        self._is_accept_pending = True
        if JobId.PREVIEW_INPUT not in self._jobs.running:
            self._start_read()

    def _accept_result(self, result: InputPreview | Path) -> None:
        super().accept()
        self._on_accepted(result if isinstance(result, Path) else result.inputs)


def _to_title_map(names: Sequence[str]) -> dict[str, str]:
    return {name: name for name in names}
