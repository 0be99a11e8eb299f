"""The controls of a clustering request, generated from the table of methods."""

import math
from dataclasses import replace

from PySide6.QtCore import QLocale, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QHBoxLayout, QSpinBox, QWidget

from taxoheat.clustering import METHODS, SETTINGS
from taxoheat.core.settings import Setting
from taxoheat.gui.widgets.text import capitalise_first, create_label
from taxoheat.model.clusters import COUNT, THRESHOLD
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import FULL_RANK, ClusteringRequest
from taxoheat.workflows.inputs.measurement import has_sequences

_MATRIX_SOURCE, _PCOA_SOURCE, _SVD_SOURCE = range(3)


class SettingBox(QDoubleSpinBox):
    """A spin box for a `Setting`. If the setting has no default, one step below its minimum means automatic."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        self.setToolTip(capitalise_first(setting.help))
        self._setting = setting
        self.setLocale(QLocale.c())
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("automatic") + 34)
        self.setSpecialValueText("automatic" if setting.default is None else "")
        self.set_scale(*((0, 1) if setting.value_type is int else (3, 0.01)))
        self.set_setting_value(None)

    def set_scale(self, decimals: int, step: float) -> None:
        value, setting = self.get_setting_value(), self._setting
        self.setDecimals(decimals)
        self.setSingleStep(step)
        self.setRange(setting.minimum - step * (setting.default is None), min(setting.maximum, 1e9))
        self.set_setting_value(value)

    def scale_to_distance(self, distance: float) -> None:
        """Set the decimals and the step for values of the magnitude of `distance`."""
        decade = math.floor(math.log10(distance))
        decimals, step = max(0, 4 - decade), 10.0 ** (decade - 2)
        if (self.decimals(), self.singleStep()) != (decimals, step):
            with QSignalBlocker(self):
                self.set_scale(decimals, step)

    def get_setting_value(self) -> float | None:
        """Return the value, or None for automatic."""
        return None if self.value() < self._setting.minimum else self._setting.value_type(self.value())

    def set_setting_value(self, value: float | None) -> None:
        """Set `value` without emitting a signal. None selects the default, or automatic if there is no default."""
        value = self._setting.default if value is None else value
        with QSignalBlocker(self):
            self.setValue(self.minimum() if value is None else value)


class _ControlRow(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(6)

    def _on_control_changed(self) -> None:
        self._update_visibility()
        self.changed.emit()

    def _update_visibility(self) -> None:
        raise NotImplementedError


class MethodControls(_ControlRow):
    """The method selector and the method's settings. `changed` is emitted only for changes by the user."""

    def __init__(self, project: OpenProject) -> None:
        super().__init__()
        self.method, self.cut = QComboBox(maxVisibleItems=len(METHODS)), QComboBox()
        for row, (name, method) in enumerate(METHODS.items()):
            self.method.addItem(method.title, name)
            self.method.setItemData(row, method.summary, Qt.ItemDataRole.ToolTipRole)
        for setting in (COUNT, THRESHOLD):
            self.cut.addItem(f"by {setting.title}", setting.name)
        self.spin_boxes = {name: SettingBox(setting) for name, setting in SETTINGS.items()}
        self._titles = {name: create_label(setting.title) for name, setting in SETTINGS.items()}
        for combo in (self.method, self.cut):
            self.row.addWidget(combo)
            combo.currentIndexChanged.connect(self._on_control_changed)
        for name, spin in self.spin_boxes.items():
            self.row.addWidget(self._titles[name])
            self.row.addWidget(spin)
            spin.valueChanged.connect(self._on_control_changed)
        self.scale_to_distance(project.dataset.distances.far_distance)
        self._update_visibility()

    def scale_to_distance(self, distance: float) -> None:
        self.spin_boxes[THRESHOLD.name].scale_to_distance(distance)

    def _get_active_settings(self) -> list[str]:
        names = [setting.name for setting in METHODS[self.method.currentData()].settings]
        if self._has_cut():
            names.remove(self.cut.itemData(1 - self.cut.currentIndex()))
        return names

    def _has_cut(self) -> bool:
        return {COUNT, THRESHOLD} <= set(METHODS[self.method.currentData()].settings)

    @property
    def is_cut_by_count(self) -> bool:
        return COUNT.name in self._get_active_settings()

    def _update_visibility(self) -> None:
        self.cut.setVisible(self._has_cut())
        for name, spin in self.spin_boxes.items():
            spin.setVisible(name in self._get_active_settings())
            self._titles[name].setVisible(
                name in self._get_active_settings() and not (self._has_cut() and self.cut.findData(name) >= 0)
            )

    def build_request(self) -> ClusteringRequest:
        return ClusteringRequest(self.method.currentData()).with_settings(
            {name: self.spin_boxes[name].get_setting_value() for name in self._get_active_settings()}
        )

    def show_request(self, request: ClusteringRequest) -> None:
        with QSignalBlocker(self):
            self.method.setCurrentIndex(self.method.findData(request.method))
            self.cut.setCurrentIndex(request.threshold is not None)
        for name in self._get_active_settings():
            self.spin_boxes[name].set_setting_value(request.get_explicit_settings().get(name))

    def set_initial_threshold(self, threshold: float | None) -> None:
        """Preset `threshold` after a cut by count, so that switching to a cut by distance starts at the same height."""
        if threshold is not None and THRESHOLD.name not in self._get_active_settings():
            self.spin_boxes[THRESHOLD.name].set_setting_value(threshold)


class ClusteringInputControls(_ControlRow):
    """Selects the clustering input (the matrix or coordinates) and the number of dimensions."""

    def __init__(self, project: OpenProject, allow_matrix: bool = True) -> None:
        super().__init__()
        self.source = QComboBox()
        self.source.setToolTip("What the method is given")
        source_titles = {
            _MATRIX_SOURCE: "on the distances",
            _PCOA_SOURCE: "on principal coordinates",
            _SVD_SOURCE: "on the SVD of words",
        }
        for source, title in source_titles.items():
            if {_MATRIX_SOURCE: allow_matrix, _SVD_SOURCE: has_sequences(project.dataset)}.get(source, True):
                self.source.addItem(title, source)
        self.source.setCurrentIndex(0 if allow_matrix else self.source.count() - 1)
        entry_count = len(project.dataset)
        self.dimensions = QSpinBox(minimum=FULL_RANK, maximum=entry_count, value=min(10, entry_count - 1))
        self.dimensions.setKeyboardTracking(False)
        self.dimensions.setPrefix("rank ")
        self.dimensions.setSpecialValueText("full rank")
        self.dimensions.setToolTip("How many axes to keep. 0 keeps them all")
        for widget in (self.source, self.dimensions):
            self.row.addWidget(widget)
        self.source.currentIndexChanged.connect(self._on_control_changed)
        self.dimensions.valueChanged.connect(self._on_control_changed)
        self._update_visibility()

    def _update_visibility(self) -> None:
        self.dimensions.setVisible(self.source.currentData() != _MATRIX_SOURCE)

    def apply_to_request(self, request: ClusteringRequest) -> ClusteringRequest:
        source = self.source.currentData()
        return replace(
            request, svd=source == _SVD_SOURCE, dimensions=None if source == _MATRIX_SOURCE else self.dimensions.value()
        )

    def show_request(self, request: ClusteringRequest) -> None:
        source = _SVD_SOURCE if request.svd else _MATRIX_SOURCE if request.dimensions is None else _PCOA_SOURCE
        with QSignalBlocker(self):
            if (row := self.source.findData(source)) >= 0:
                self.source.setCurrentIndex(row)
            if request.dimensions is not None:
                self.dimensions.setValue(request.dimensions)
