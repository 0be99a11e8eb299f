"""Notices, which the commands print as notes, as Python warnings."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from taxoheat.core.errors import InputError
from taxoheat.core.messages import OptionReference, render_message


class Notice(UserWarning):
    """Something was assumed, altered or left out."""


def _format_keyword(reference: OptionReference) -> str:
    if reference.name == "overwrite":
        return "pass `overwrite=True`"
    return f'`{reference.name}="{reference.value}"`' if reference.value else f"`{reference.name}`"


@contextmanager
def translate_errors() -> Iterator[None]:
    """Render the option references of an `InputError` as API keywords."""
    try:
        yield
    except InputError as error:
        error.args = (render_message(error.message, _format_keyword),)
        raise


def warn_notices(notices: Iterable[str]) -> None:
    """Issue each notice as a warning. Call it directly from a public function, so that it names the user's line."""
    for notice in notices:
        warnings.warn(render_message(notice, _format_keyword), Notice, stacklevel=3)
