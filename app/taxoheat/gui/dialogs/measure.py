"""Dialogs that select a measure and its settings. The fields are generated from the measure table."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from taxoheat.core.progress import Progress
from taxoheat.core.settings import Setting, Settings
from taxoheat.distances.measures import MEASURES, PARAMETERS
from taxoheat.gui.dialogs.base import get_dialog_parent
from taxoheat.gui.dialogs.messages import FormDialog, show_message
from taxoheat.gui.widgets.text import capitalise_first, create_label, elide_text, format_tooltip
from taxoheat.model.dataset import Dataset
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import can_measure, get_measure_settings, remeasure_project
from taxoheat.workflows.inputs.sets import group_dataset

type SettingWidget = QCheckBox | QSpinBox | QDoubleSpinBox


class SettingFields(dict[str, SettingWidget]):
    """One form row per parameter. For an optional number, the step below its minimum means automatic (None)."""

    def __init__(self, form: QFormLayout, parameters: Iterable[Setting]) -> None:
        for setting in parameters:
            field: Any = (
                QCheckBox(setting.title)
                if setting.value_type is bool
                else QSpinBox()
                if setting.value_type is int
                else QDoubleSpinBox()
            )
            if setting.value_type is not bool:
                field.setLocale(QLocale.c())
                field.setRange(setting.minimum - (setting.default is None), setting.maximum)
                field.setSingleStep(1 if setting.value_type is int else (setting.maximum - setting.minimum) / 20)
                field.setSpecialValueText("automatic" if setting.default is None else "")
            field.setToolTip(format_tooltip(capitalise_first(setting.help)))
            form.addRow("" if setting.value_type is bool else setting.title, field)
            self[setting.name] = field

    def set_values(self, settings: Settings) -> None:
        for name, value in settings.items():
            field: Any = self.get(name)
            if isinstance(field, QCheckBox):
                field.setChecked(value)
            elif field:
                field.setValue(field.minimum() if value is None else value)

    def get_value(self, name: str) -> float | None:
        field = self[name]
        if isinstance(field, QCheckBox):
            return field.isChecked()
        return None if field.value() < PARAMETERS[name].minimum else field.value()


def measure_and_notify(parent: QWidget, project: OpenProject, name: str, settings: Settings) -> None:
    window = get_dialog_parent(parent)

    def show_notices(notices: tuple[str, ...]) -> None:
        if notices:
            show_message(window, "Distances", "\n\n".join(notices))

    remeasure_project(project, name, settings, show_notices)


class MeasureDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Measure distances", "Measure")
        self._project = project
        self.measure, self.summary = QComboBox(), create_label()
        for name, measure in MEASURES.items():
            if can_measure(project, name):
                self.measure.addItem(measure.title, name)
        self.measure.setCurrentIndex(max(0, self.measure.findData(project.measure)))
        max_summary_width = max(
            self.fontMetrics().horizontalAdvance(candidate.summary) for candidate in MEASURES.values()
        )
        self.summary.setMinimumWidth(max_summary_width + self.fontMetrics().height())
        self.form.addRow("Measure", self.measure)
        self.form.addRow("", self.summary)
        self.fields = SettingFields(self.form, PARAMETERS.values())
        self.measure.currentIndexChanged.connect(self._on_measure_changed)
        self._on_measure_changed()

        window = get_dialog_parent(parent)

        def on_accepted() -> None:
            name = self.measure.currentData()
            settings = {setting.name: self.fields.get_value(setting.name) for setting in MEASURES[name].parameters}
            measure_and_notify(window, project, name, settings)

        self.accepted.connect(on_accepted)

    def _on_measure_changed(self) -> None:
        name = self.measure.currentData()
        settings = get_measure_settings(self._project, name)
        self.summary.setText(f"{capitalise_first(MEASURES[name].summary)}.")
        self.fields.set_values(settings)
        for parameter, field in self.fields.items():
            self.form.setRowVisible(field, parameter in settings)
        self.form.activate()
        self.adjustSize()


class GroupDialog(FormDialog):
    """`open_dataset` receives a job function that returns the grouped dataset."""

    def __init__(
        self, parent: QWidget, dataset: Dataset, open_dataset: Callable[[Callable[[Progress], Dataset]], None]
    ) -> None:
        super().__init__(parent, "Group sequences into entries", "Group")
        self.column = QComboBox()
        for heading in (*reversed(dataset.entries.table.ranks), *dataset.entries.table.columns):
            self.column.addItem(elide_text(heading, 40), heading)
        help_text = (
            "Sequences with the same name in a column become one entry, as the proteins of a species do. "
            "The entries open as a new project, with the names that were loaded and none of your edits."
        )
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Column", self.column)
        self.accepted.connect(lambda: open_dataset(partial(group_dataset, dataset, self.column.currentData())))
