"""User-facing errors."""

import errno
from pathlib import Path
from typing import Any

from taxoheat.core.messages import Message, OptionReference

_OUT_OF_MEMORY_MESSAGE = "there is not enough memory. Close other programs, or split the data by a higher taxon"


class InputError(ValueError):
    """Input that cannot be used.

    Attributes
    ----------
    cause : what is wrong, without the location
    path, part, line : the file, its sheet or archive member, and the line number from 1, where they are known
    partial_results : what the failed operation had determined, by name, from which the user can correct the input
    """

    def __init__(self, cause: str, path: Path | None = None, line: int | None = None, part: str = "") -> None:
        self.cause, self.path, self.line, self.part = cause, path, line, part
        self.partial_results: dict[str, Any] = {}
        super().__init__(self.message)

    @property
    def message(self) -> Message:
        """The location and the cause."""
        fields = str(self.path or ""), self.part and f"'{self.part}'", f"line {self.line}" if self.line else ""
        location = ", ".join(filter(None, fields))
        return Message(t"{location}: {self.cause}" if location else t"{self.cause}")

    @property
    def option(self) -> str | None:
        """The name of the first option that the cause refers to."""
        return next((part.name for part in self.message.parts if isinstance(part, OptionReference)), None)


class AmbiguousValuesError(InputError):
    """A matrix may hold either distances or similarities, and the user must specify which."""


def describe_error(error: Exception) -> str | None:
    """Return a message for an `error` caused by the input or the system, or None if it is a bug in Taxoheat."""
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return _OUT_OF_MEMORY_MESSAGE
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return None
