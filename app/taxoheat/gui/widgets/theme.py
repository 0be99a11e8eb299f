"""All colours except the distance scale. Finding kinds use Okabe and Ito's colour-blind-safe palette."""

import zlib
from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette

from taxoheat.model.finding import SEQUENCE_KINDS, FindingKind

KIND_COLOURS = frozendict(
    {
        FindingKind.MISPLACED: "#d55e00",
        FindingKind.FOREIGN: "#cc79a7",
        FindingKind.UNNAMED: "#56b4e9",
        FindingKind.DOUBTFUL: "#e6c200",
        **dict.fromkeys(SEQUENCE_KINDS, "#009e73"),
        FindingKind.IDENTICAL: "#e69f00",
        FindingKind.NAME: "#0072b2",
        FindingKind.CONFLICT: "#8e6bd8",
    }
)
SELECTION_COLOUR = "#ff4fa0"


@dataclass(frozen=True)
class Theme:
    background: str
    panel_background: str
    foreground: str
    muted_foreground: str
    border: str
    accent: str
    highlight: str  # background of selected items

    def build_palette(self) -> QPalette:
        palette, role = QPalette(QColor(self.panel_background), QColor(self.panel_background)), QPalette.ColorRole
        for colour, roles in (
            (self.background, [role.Base, role.ToolTipBase]),
            (self.panel_background, [role.AlternateBase]),
            (self.foreground, [role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText]),
            (self.muted_foreground, [role.PlaceholderText]),
            (self.border, [role.Mid]),
            (self.highlight, [role.Highlight]),
            (self.accent, [role.Link, role.Accent]),
        ):
            for colour_role in roles:
                palette.setColor(colour_role, QColor(colour))
        for colour_role in (role.WindowText, role.Text, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, colour_role, QColor("#8c9199"))
        return palette

    def build_menu_palette(self) -> QPalette:
        """Return the palette for menus.

        Qt draws their check boxes and separators darker than the panels, so the dark theme needs a lighter menu
        background.
        """
        palette = self.build_palette()
        if self is DARK_THEME:
            palette.setColor(QPalette.ColorRole.Base, QColor("#3d424b"))
            palette.setColor(QPalette.ColorRole.Highlight, QColor("#3b68a3"))
        return palette


LIGHT_THEME = Theme("#ffffff", "#f1f2f4", "#1d2127", "#5f6772", "#c9cdd3", "#1f66c1", "#c9def8")
DARK_THEME = Theme("#191b1f", "#272a30", "#e6e8eb", "#9aa2ad", "#474c55", "#7fb4f5", "#2d4a70")


def get_theme(palette: QPalette) -> Theme:
    return DARK_THEME if palette.window().color().lightness() < 128 else LIGHT_THEME


def hash_to_colour_index(name: str, colour_count: int) -> int:
    """Return an index below `colour_count` that depends only on `name`, so a taxon has one hue in every view."""
    return zlib.crc32(name.encode(errors="replace")) % colour_count
