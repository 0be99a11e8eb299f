"""Text formatting and text widgets.

Qt renders strings that resemble HTML as HTML, so user text must pass through here.
"""

import html
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QComboBox, QLabel, QMenu, QSizePolicy, QToolButton

from taxoheat.model.taxonomy import Taxon, trim_unnamed_ranks
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon


def capitalise_first(text: str) -> str:
    """Return `text` with an upper-case first letter. Unlike `str.capitalize`, the other letters are unchanged."""
    return text[:1].upper() + text[1:]


def elide_text(text: str, max_length: int = 80) -> str:
    """Elide the middle of `text` if it exceeds `max_length`. Similar names usually differ at the start or the end."""
    return (
        text if len(text) <= max_length else f"{text[: max_length - max_length // 3 - 1]}…{text[-(max_length // 3) :]}"
    )


def get_full_name(lineage: Sequence[str], rank: int = -1) -> str:
    """Return the name at `rank` of `lineage`. A bare epithet, as in Greengenes, is prefixed with its genus."""
    name, parent = lineage[rank], "".join(lineage[:rank][-1:])
    species = parse_taxon((parent, name))
    return species.canonical if parse_name(name).is_epithet and species.is_binomial else name


def get_lowest_full_name(path: Taxon) -> str:
    return get_full_name(trim_unnamed_ranks(path) or ("",))


def get_short_name(lineage: Sequence[str], rank: int = -1) -> str:
    """Return the name at `rank` of `lineage`.

    A prefix equal to the parent's name, as in a binomial, becomes an initial.
    """
    name, parent = get_full_name(lineage, rank), "".join(lineage[:rank][-1:])
    is_binomial = len(parent) > 2 and name.startswith((f"{parent} ", f"{parent}_"))
    return f"{name[0]}. {name[len(parent) + 1 :]}" if is_binomial else name


def get_match_rank(name: str, query: str) -> int:
    """Return a sort key for a `name` that contains `query`: 0 for an exact match, 1 for a prefix match, otherwise 2."""
    name, query = name.casefold(), query.casefold()
    return (name != query) + (not name.startswith(query))


def format_taxon_path(lineage: tuple[str, ...]) -> str:
    return " › ".join(elide_text(name) for name in lineage if name)


def format_ancestors(taxon: tuple[str, ...]) -> str:
    """Return the ancestors of `taxon`, lowest rank first, because a narrow cell truncates the end."""
    return ", ".join(name for name in reversed(taxon[:-1]) if name)


def format_taxon(ranks: Sequence[str], taxon: tuple[str, ...]) -> str:
    return f"{elide_text(ranks[len(taxon) - 1], 24)} {elide_text(taxon[-1], 48)}"


def format_tooltip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>".replace("\n", "<br>")


def format_shortcut(keys: str) -> str:
    """Return `keys` in the platform's notation, such as ⌘ for Ctrl on macOS."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


def format_menu_text(text: str) -> str:
    return " ".join(elide_text(text).split()).replace("&", "&&")


def create_button(text: str) -> QToolButton:
    tool_button = QToolButton()
    tool_button.setText(text)
    return tool_button


def create_menu_button(text: str, actions: Sequence[QAction] = ()) -> QToolButton:
    tool_button = create_button(f"{text}  ")  # padding for the arrow
    tool_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    tool_button.setMenu(QMenu(tool_button))
    tool_button.menu().addActions(actions)
    return tool_button


def create_rank_box(ranks: Sequence[str], current_rank: int) -> QComboBox:
    combo_box = QComboBox()
    combo_box.addItems([elide_text(rank, 24) for rank in ranks])
    combo_box.setCurrentIndex(current_rank)
    return combo_box


def create_label(text: str = "", wrap: bool = False, shrink: bool = False) -> QLabel:
    """Return a plain-text label. With `shrink`, long text never widens the window."""
    text_label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if shrink:
        policy = text_label.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        text_label.setSizePolicy(policy)
    return text_label
