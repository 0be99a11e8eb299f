"""Toolbar icons: SVG outlines on a 24 x 24 grid, drawn in the theme's text colour."""

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt
from PySide6.QtGui import QAction, QActionEvent, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QToolButton

ICON_SIZE_PIXELS = 18  # width and height
_MAGNIFIER_OUTLINE = "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L21 21"
_OUTLINES = frozendict(
    {
        "open": "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z",
        "save": "M4 4h13l3 3v13H4zM8 4v5h7V4M8 20v-7h8v7",
        "export": "M12 15V3M8 7l4-4 4 4M4 13v7h16v-7",
        "undo": "M8 4L3 9l5 5M3 9h11.5a5.5 5.5 0 0 1 0 11H10",
        "redo": "M16 4l5 5-5 5M21 9H9.5a5.5 5.5 0 0 0 0 11H14",
        "previous": "M12 20V5M6 11l6-6 6 6",
        "next": "M12 4v15M6 13l6 6 6-6",
        "accept": "M4 13l5 5L20 6",
        "reject": "M6 6l12 12M18 6L6 18",
        "defer": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 3",
        "move": "M3 12h12M11 8l4 4-4 4M13 4h8v16h-8",
        "trust": "M12 3l2.7 6 6.3.6-4.8 4.3 1.4 6.4L12 17l-5.6 3.3 1.4-6.4L3 9.6 9.3 9z",
        "exclude": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M5.7 5.7l12.6 12.6",
        "note": "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
        "zoom-selection": _MAGNIFIER_OUTLINE + "M8 10.5h5M10.5 8v5",
        "zoom-all": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
        "reorder": "M20 12a8 8 0 1 1-2.5-5.8L20 9M20 4v5h-5",
        "panel-centre": "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
        "panel-window": "M10 5H4v15h15v-6M14 4h6v6M20 4l-9 9",
    }
)
_COLOURS = frozendict({"accept": "#1fa374", "reject": "#e0672f"})
_SVG_TEMPLATE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{outline}" fill="none" stroke="{colour}" '
    'stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>'
)


def _render_icon(name: str, palette: QPalette) -> QIcon:
    """Return the icon of the action `name`, in the colours of `palette`."""
    icon = QIcon()
    text_colour, disabled_colour = (
        palette.color(group, QPalette.ColorRole.ButtonText).name()
        for group in (QPalette.ColorGroup.Active, QPalette.ColorGroup.Disabled)
    )
    for mode, colour in ((QIcon.Mode.Normal, _COLOURS.get(name, text_colour)), (QIcon.Mode.Disabled, disabled_colour)):
        renderer = QSvgRenderer(QByteArray(_SVG_TEMPLATE.format(outline=_OUTLINES[name], colour=colour).encode()))
        for size in (ICON_SIZE_PIXELS, 2 * ICON_SIZE_PIXELS):  # the second size is for high-DPI screens
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            icon.addPixmap(pixmap, mode)
    return icon


class IconButton(QToolButton):
    """A button for `action` with an icon and an optional caption.

    The action's other buttons and menu items get no icon.
    """

    def __init__(self, name: str, action: QAction, caption: str = "") -> None:
        super().__init__(autoRaise=True)
        self.setIconSize(QSize(ICON_SIZE_PIXELS, ICON_SIZE_PIXELS))
        self._name, self._caption = name, caption
        self._icon = _render_icon(name, self.palette())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setDefaultAction(action)
        self._apply_icon_and_caption()

    def _apply_icon_and_caption(self) -> None:
        self.setIcon(self._icon)
        if self._caption:
            self.setText(self._caption)

    def actionEvent(self, event: QActionEvent) -> None:
        """Reapply the icon and caption, which Qt resets from the action whenever the action changes."""
        super().actionEvent(event)
        self._apply_icon_and_caption()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._icon = _render_icon(self._name, self.palette())
            self._apply_icon_and_caption()
