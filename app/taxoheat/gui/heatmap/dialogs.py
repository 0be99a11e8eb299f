"""Dialogs for the colour bands, the metadata strips and the second marker.

Each takes a function that returns the heatmap, because the heatmap of taxa may be replaced while the dialog is open.
"""

from collections.abc import Callable
from itertools import zip_longest

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QListWidget, QListWidgetItem

from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.heatmap.view import HeatmapView
from taxoheat.gui.widgets.text import create_label, elide_text
from taxoheat.model.thresholds import PRESETS

type HeatmapGetter = Callable[[], HeatmapView]
_MAX_BAND_COUNT = 7
_MAX_COLUMN_COUNT = 4


class BandsDialog(FormDialog):
    def __init__(self, get_heatmap: HeatmapGetter) -> None:
        heatmap = get_heatmap()
        super().__init__(heatmap.window(), "Colour bands", "Apply")
        self.preset, self._source_label = QComboBox(), create_label()
        self._source_label.setEnabled(False)
        self._choices = {name: tuple(preset.identities.items()) for name, preset in PRESETS.items()}
        self._choices["None: a smooth scale"] = ()
        bands = heatmap.settings.bands
        if bands not in self._choices.values():
            self._choices["Your own"] = bands
        self.preset.addItems(list(self._choices))
        help_text = "A pair exactly at a cut-off is inside it. The presets hold for uncorrected identity only."
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Start from", self.preset)
        self.form.addRow(self._source_label)
        self.rows = [
            (QLineEdit(placeholderText="name"), QDoubleSpinBox(decimals=2, maximum=100, singleStep=0.5))
            for _ in range(_MAX_BAND_COUNT)
        ]
        for name, identity in self.rows:
            identity.setLocale(QLocale.c())
            identity.setSuffix(" % identity")
            identity.setSpecialValueText("unused")
            self.form.addRow(name, identity)
        if bands:
            self.preset.setCurrentIndex(list(self._choices.values()).index(bands))
        self.preset.currentTextChanged.connect(self._fill_rows)
        self._fill_rows(self.preset.currentText())
        self.accepted.connect(lambda: get_heatmap().update_settings(bands=self._get_bands()))

    def _fill_rows(self, choice: str) -> None:
        self._source_label.setText(PRESETS[choice].source if choice in PRESETS else "")
        for (name, identity), band in zip_longest(self.rows, self._choices[choice][:_MAX_BAND_COUNT]):
            name.setText(band[0] if band else "")
            identity.setValue(band[1] if band else 0)

    def _get_bands(self) -> tuple[tuple[str, float], ...]:
        names = {identity.value(): name.text().strip() for name, identity in reversed(self.rows) if identity.value()}
        return tuple((names[identity], identity) for identity in sorted(names, reverse=True))


class StripsDialog(FormDialog):
    def __init__(self, get_heatmap: HeatmapGetter) -> None:
        heatmap = get_heatmap()
        super().__init__(heatmap.window(), "Metadata strips", "Apply")
        self.columns = QListWidget()
        self._names = list(heatmap.project.dataset.entries.column_names)
        for name in self._names:
            item = QListWidgetItem(elide_text(name), self.columns)
            item.setCheckState(Qt.CheckState.Checked if name in heatmap.settings.columns else Qt.CheckState.Unchecked)
        self.form.addRow(create_label(f"Tick up to {_MAX_COLUMN_COUNT} columns to show beside the ranks."))
        self.form.addRow(self.columns)
        self.columns.itemChanged.connect(
            lambda: self.ok_button.setEnabled(len(self._get_checked_columns()) <= _MAX_COLUMN_COUNT)
        )
        self.accepted.connect(lambda: get_heatmap().update_settings(columns=self._get_checked_columns()))

    def _get_checked_columns(self) -> tuple[str, ...]:
        states = (self.columns.item(row).checkState() for row in range(len(self._names)))
        return tuple(name for name, state in zip(self._names, states, strict=True) if state == Qt.CheckState.Checked)


class SecondMarkerDialog(FormDialog):
    def __init__(self, get_heatmap: HeatmapGetter) -> None:
        heatmap = get_heatmap()
        super().__init__(heatmap.window(), "Two markers", "Apply")
        dataset = heatmap.project.dataset
        self.marker = QComboBox()
        for marker in dataset.markers:
            if marker is not dataset.marker:
                self.marker.addItem(elide_text(marker.name), marker.name)
        self.marker.addItem(f"{elide_text(dataset.marker.name)}: show one marker only", "")
        self.marker.setCurrentIndex(max(self.marker.findData(heatmap.settings.second_marker or None), 0))
        self.form.addRow("Lower triangle", create_label(elide_text(dataset.marker.name)))
        self.form.addRow("Upper triangle", self.marker)
        self.accepted.connect(
            lambda: get_heatmap().update_settings(second_marker=self.marker.currentData(), second_limits=None)
        )
