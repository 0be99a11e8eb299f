"""The prompt for a matrix whose values may be distances or identities."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from taxoheat.core.errors import AmbiguousValuesError
from taxoheat.formats.options import VALUE_KINDS
from taxoheat.gui.dialogs.messages import prompt_choice


def prompt_value_kind(parent: QWidget, error: AmbiguousValuesError, on_selected: Callable[[str], None]) -> None:
    """Show `error`, and call `on_selected` with the selected key of `VALUE_KINDS`."""
    choices: dict[str, Callable[[], None]] = {title: partial(on_selected, kind) for kind, title in VALUE_KINDS.items()}
    prompt_choice(parent, "What does the matrix hold?", str(error), choices)
