"""Panel layout: in a side column, below the heatmap, instead of the heatmap, or in a separate window."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QSplitter,
    QStackedWidget,
    QStyle,
    QStyleOptionTab,
    QStylePainter,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from taxoheat.gui.widgets.icons import IconButton
from taxoheat.workbench.project import OpenProject


class PanelLocation(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    BELOW = "below"  # below the heatmap, while its tab is current
    CENTRE = "centre"  # replaces the heatmap, while its tab is current
    WINDOW = "window"


@dataclass(frozen=True)
class PanelSpec:
    """A row of the panel table. `factory` receives the project and the window's actions by name."""

    name: str
    title: str
    factory: Callable[[OpenProject, Mapping[str, QAction]], QWidget]
    default_location: PanelLocation
    tooltip: str
    manual_page: str = "window.md"  # file name, with an optional #anchor


@dataclass(frozen=True)
class DockState:
    """Both mappings are keyed by panel name. `locations` omits the panels that are at their default location."""

    KEY: ClassVar[str] = "dock"
    locations: Mapping[str, str] = field(default_factory=dict)
    window_geometries: Mapping[str, str] = field(default_factory=dict)  # base64 of `QWidget.saveGeometry`
    current_tab: str | None = None

    def __post_init__(self) -> None:
        for location in self.locations.values():
            PanelLocation(location)  # raises ValueError for an unknown location


class _CompactTabBar(QTabBar):
    def tabSizeHint(self, index: int) -> QSize:
        """Return a size narrower than the style's, so that all tabs fit on a laptop screen."""
        metrics = self.fontMetrics()
        width = metrics.horizontalAdvance(self.tabText(index)) + metrics.height()
        return QSize(width, super().tabSizeHint(index).height())

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the tab text directly, because the style would clip it to its own wide margins."""
        painter = QStylePainter(self)
        with painter:
            for tab in sorted(range(self.count()), key=lambda tab: tab == self.currentIndex()):
                option = QStyleOptionTab()
                self.initStyleOption(option, tab)
                painter.drawControl(QStyle.ControlElement.CE_TabBarTabShape, option)
                painter.drawText(self.tabRect(tab), Qt.AlignmentFlag.AlignCenter, self.tabText(tab))


class _PanelWindow(QWidget):
    closed = Signal()

    def __init__(self, parent: QWidget, title: str, panel: QWidget, actions: Iterable[QAction]) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle(f"{title} – Taxoheat")
        self.addActions(list(actions))  # so that their shortcuts also work in this window
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(panel)
        panel.show()
        self.resize(parent.window().size() * 0.7)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()


class PanelDock(QSplitter):
    """Three columns of panels, with the heatmap in the middle column."""

    visible_panels_changed = Signal()

    def __init__(
        self,
        project: OpenProject,
        actions: Mapping[str, QAction],
        panel_specs: Sequence[PanelSpec],
        heatmap: QWidget,
        *banners: QWidget,
    ) -> None:
        super().__init__(childrenCollapsible=False)
        self.project, self._actions, self._heatmap = project, actions, heatmap
        self.panel_specs = {spec.name: spec for spec in panel_specs}
        self.panels = {spec.name: spec.factory(project, actions) for spec in panel_specs}
        self.locations: dict[str, PanelLocation] = {}
        self._windows: dict[str, _PanelWindow] = {}
        self._columns = {
            location: QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
            for location in (PanelLocation.LEFT, PanelLocation.RIGHT)
        }
        self._tab_stack = QStackedWidget()
        self.tabs = _CompactTabBar(shape=QTabBar.Shape.RoundedSouth, expanding=False, documentMode=True, drawBase=False)
        self._centre = self._build_centre(banners)
        for index, column in enumerate(
            (self._columns[PanelLocation.LEFT], self._centre, self._columns[PanelLocation.RIGHT])
        ):
            self.addWidget(column)
            self.setStretchFactor(index, int(index == 1))
        state = self._state
        for spec in panel_specs:
            self._move_panel(spec.name, PanelLocation(state.locations.get(spec.name, spec.default_location)))
        self._columns[PanelLocation.RIGHT].setSizes([900, 1250])
        self.tabs.currentChanged.connect(self._show_current_tab)
        self._rebuild_tabs(state.current_tab)

    @property
    def _state(self) -> DockState:
        return self.project.view_state.load(DockState)

    def _build_centre(self, banners: Iterable[QWidget]) -> QWidget:
        stack = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        stack.addWidget(self._heatmap)
        stack.addWidget(self._tab_stack)
        stack.setSizes([1000, 1000])
        bar = QHBoxLayout()
        bar.addWidget(self.tabs, 1)
        for name in ("panel-centre", "panel-window"):
            bar.addWidget(IconButton(name, self._actions[name]))
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in banners:
            layout.addWidget(widget)
        layout.addWidget(stack, 1)
        layout.addLayout(bar)
        return centre

    def distribute_width(self, width: int) -> None:
        """Give each side column a fraction of `width` (pixels), capped in line heights, and the heatmap the
        remainder.
        """
        line_height = self.fontMetrics().height()
        left_width, right_width = (
            min(round(0.19 * width), 24 * line_height),
            min(round(0.235 * width), 32 * line_height),
        )
        self.setSizes([left_width, width - left_width - right_width - 2 * self.handleWidth(), right_width])

    @property
    def current_tab(self) -> str | None:
        """The name of the current tab's panel, or None for the heatmap tab."""
        return self.tabs.tabData(self.tabs.currentIndex())

    @property
    def active_panel_name(self) -> str | None:
        """The name of the panel whose separate window is active; otherwise `current_tab`."""
        active_window = QApplication.activeWindow()
        return next((name for name, window in self._windows.items() if window is active_window), self.current_tab)

    def get_panel[Widget: QWidget](self, panel_type: type[Widget]) -> Widget:
        return next(panel for panel in self.panels.values() if isinstance(panel, panel_type))

    def show_panel(self, panel: QWidget) -> None:
        name = next(name for name, candidate in self.panels.items() if candidate is panel)
        if name in self._windows:
            self._windows[name].raise_()
            self._windows[name].activateWindow()
        elif self.locations[name] not in self._columns:
            self._select_tab(name)

    def toggle_location(self, name: str, location: PanelLocation) -> None:
        """Move panel `name` to `location` or, if it is already there, to its default location (BELOW if that is the
        same).
        """
        default_location = self.panel_specs[name].default_location
        if self.locations[name] is location:
            location = PanelLocation.BELOW if default_location is location else default_location
        current_tab = self.current_tab
        self._move_panel(name, location)
        custom_locations = {
            name: str(location)
            for name, location in self.locations.items()
            if location is not self.panel_specs[name].default_location
        }
        self.project.view_state.save(replace(self._state, locations=custom_locations))
        self._rebuild_tabs(name if location in (PanelLocation.BELOW, PanelLocation.CENTRE) else current_tab)
        if name in self._windows:
            self._windows[name].show()

    def _move_panel(self, name: str, location: PanelLocation) -> None:
        panel, window = self.panels[name], self._windows.get(name)
        self._save_window_geometries()
        self.locations[name] = location
        if location in self._columns:
            neighbours = [other for other in self.panel_specs if self.locations.get(other) is location]
            self._columns[location].insertWidget(neighbours.index(name), panel)
            panel.show()
        elif location is PanelLocation.WINDOW:
            self._windows[name] = self._create_panel_window(name)
        elif self._tab_stack.indexOf(panel) < 0:
            self._tab_stack.addWidget(panel)
        if window:
            del self._windows[name]
            window.hide()
            window.deleteLater()
        for side, column in self._columns.items():
            column.setVisible(side in self.locations.values())

    def _create_panel_window(self, name: str) -> _PanelWindow:
        # The parent is `_centre`, because a QSplitter would treat a child window as another column.
        window = _PanelWindow(self._centre, self.panel_specs[name].title, self.panels[name], self._actions.values())
        geometry = self._state.window_geometries.get(name, "")
        window.restoreGeometry(QByteArray.fromBase64(geometry.encode()))
        window.closed.connect(lambda: self.toggle_location(name, PanelLocation.WINDOW))
        return window

    def _save_window_geometries(self) -> None:
        visible_windows = {name: window for name, window in self._windows.items() if window.isVisible()}
        geometries = {name: window.saveGeometry().toBase64().toStdString() for name, window in visible_windows.items()}
        if geometries:
            state = self._state
            self.project.view_state.save(replace(state, window_geometries={**state.window_geometries, **geometries}))

    def _rebuild_tabs(self, current_name: str | None) -> None:
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        self.tabs.addTab("Heatmap")
        for name, spec in self.panel_specs.items():
            if self.locations[name] in (PanelLocation.BELOW, PanelLocation.CENTRE):
                tab = self.tabs.addTab(spec.title)
                self.tabs.setTabData(tab, name)
                self.tabs.setTabToolTip(tab, spec.tooltip)
        self._select_tab(current_name)
        self.tabs.blockSignals(False)
        self._show_current_tab()

    def _select_tab(self, name: str | None) -> None:
        tabs = range(self.tabs.count())
        self.tabs.setCurrentIndex(next((tab for tab in tabs if self.tabs.tabData(tab) == name), 0))

    def _show_current_tab(self) -> None:
        name = self.current_tab
        if name:
            self._tab_stack.setCurrentWidget(self.panels[name])
        self._tab_stack.setVisible(name is not None)
        self._heatmap.setVisible(name is None or self.locations[name] is PanelLocation.BELOW)
        self.project.view_state.save(replace(self._state, current_tab=name))
        self.visible_panels_changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        for window in self._windows.values():
            window.show()

    def hide_windows(self) -> None:
        """Save the geometries of the panel windows and hide them. The view state still records them as open."""
        self._save_window_geometries()
        for window in self._windows.values():
            window.hide()
