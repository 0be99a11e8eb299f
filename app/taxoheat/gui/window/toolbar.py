"""The toolbar of the most frequent actions. In a narrow window its buttons show only icons."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QToolBar, QWidget

from taxoheat.gui.widgets import icons
from taxoheat.gui.widgets.text import create_menu_button, elide_text
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.orders import DEFAULT_ORDER, ORDER_NAMES, get_order_short_title, get_order_title

_ACTION_GROUPS = (
    ("open", "save", "export"),
    ("undo", "redo"),
    ("previous", "next"),
    ("accept", "reject", "defer"),
    ("move", "trust", "exclude", "note"),
)
_CAPTIONS = frozendict(
    {
        "next": "Next",
        "accept": "Accept",
        "reject": "Reject",
        "defer": "Defer",
        "move": "Move",
        "trust": "Trust",
        "exclude": "Exclude",
    }
)


class Toolbar(QToolBar):
    """`marker_selected` passes the name of the marker that the user selected."""

    marker_selected = Signal(str)

    def __init__(self, commands: Mapping[str, QAction]) -> None:
        super().__init__("Toolbar", movable=False, iconSize=QSize(icons.ICON_SIZE_PIXELS, icons.ICON_SIZE_PIXELS))
        self.toggleViewAction().setVisible(False)
        self._commands = commands
        self.buttons: dict[str, icons.IconButton] = {}
        for group_index, names in enumerate(_ACTION_GROUPS):
            if group_index:
                self.addSeparator()
            self._add_buttons(*names)
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)

        self.marker_box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.marker_box.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # with focus it would consume the single-key shortcuts
        self.marker_box.setToolTip("The marker whose distances and sequences are shown")
        self.marker_box.activated.connect(lambda index: self.marker_selected.emit(self._marker_names[index]))
        self._marker_names: list[str] = []
        self._marker_box_action = self.addWidget(self.marker_box)
        self._order_button = create_menu_button("", [commands[f"order:{name}"] for name in ORDER_NAMES])
        # Fixed to the width of the longest text, so that the adjacent buttons do not move.
        max_text_width = max(self.fontMetrics().horizontalAdvance(get_order_short_title(name)) for name in ORDER_NAMES)
        self._order_button.setFixedWidth(max_text_width + 2 * self.fontMetrics().height())
        self.addWidget(self._order_button)
        self._add_buttons("reorder", "zoom-selection", "zoom-all")

    def _add_buttons(self, *names: str) -> None:
        for name in names:
            self.buttons[name] = icons.IconButton(name, self._commands[name], _CAPTIONS.get(name, ""))
            self.addWidget(self.buttons[name])

    def show_project(self, project: OpenProject | None) -> None:
        order = (project and project.order_name) or DEFAULT_ORDER
        self._order_button.setText(get_order_short_title(order))
        self._order_button.setToolTip(f"The heatmap's order: {get_order_title(order)}")
        self._order_button.setEnabled(project is not None)
        names = [marker.name for marker in project.dataset.markers] if project else []
        self._marker_box_action.setVisible(len(names) > 1)
        if names != self._marker_names:
            self._marker_names = names
            self.marker_box.clear()
            self.marker_box.addItems([f"Marker: {elide_text(name, 20)}" for name in names])
            self._fit_to_width()
        self.marker_box.setCurrentIndex(project.dataset.active_marker_index if project else -1)

    def _fit_to_width(self) -> None:
        for style in (Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonIconOnly):
            for name in _CAPTIONS:
                self.buttons[name].setToolButtonStyle(style)
            if self.sizeHint().width() <= self.width():
                return

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_to_width()
        super().resizeEvent(event)
