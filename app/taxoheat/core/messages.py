"""Messages that refer to options, which the window, the commands and the API each name in their own way."""

from collections.abc import Callable
from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Self

type Notices = tuple[str, ...]
"""Sentences for the user on what was assumed, altered or omitted."""


@dataclass(frozen=True)
class OptionReference:
    """The option `name`, perhaps with a `value`. `label` is its text in the window."""

    name: str
    value: str | None
    label: str

    def __str__(self) -> str:
        return self.label


class Message(str):
    """The text of a t-string as the window shows it, with its `OptionReference`s retained in `parts`.

    A `Message` that is interpolated into another t-string keeps its references. An f-string loses them.
    """

    parts: tuple[str | OptionReference, ...]

    def __new__(cls, template: Template | str) -> Self:
        parts: list[str | OptionReference] = []
        for item in [template] if isinstance(template, str) else template:
            if isinstance(item, str):
                parts.append(item)
            elif isinstance(item.value, Message):
                parts += item.value.parts
            elif isinstance(item.value, OptionReference):
                parts.append(item.value)
            else:
                parts.append(format(convert(item.value, item.conversion), item.format_spec))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(parts)
        return message


def render_message(message: str, format_reference: Callable[[OptionReference], str]) -> str:
    """Return `message` with each of its option references formatted by `format_reference`."""
    if not isinstance(message, Message):
        return message
    return "".join(part if isinstance(part, str) else format_reference(part) for part in message.parts)
