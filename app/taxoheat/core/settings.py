"""The settings of a measure, a clustering method or a finder. CLI options and dialog fields are generated from them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from taxoheat.core.errors import InputError

type Settings = Mapping[str, Any]
"""A value for each setting, by name. None leaves the choice to the method."""


@dataclass(frozen=True)
class Setting:
    """A boolean, string, tuple or bounded numeric setting. With a default of None, the method chooses the value."""

    name: str
    title: str
    help: str
    value_type: type = bool
    default: float | None = False
    minimum: float = 0
    maximum: float = math.inf

    def validate_value(self, value: Any) -> Any:
        """Return `value` converted to `value_type`, or the default for None. Raise `InputError` if it is out of
        range.
        """
        if value is None:
            return self.default
        if self.value_type in (str, tuple):
            return self.value_type(value)
        if not (math.isfinite(value) and self.minimum <= value <= self.maximum and value == self.value_type(value)):
            type_text = "a whole number" if self.value_type is int else "a number"
            range_text = (
                f"of at least {self.minimum:,}"
                if self.maximum == math.inf
                else f"from {self.minimum:,} to {self.maximum:,}"
            )
            raise InputError(f"{self.name.replace('_', ' ')} must be {type_text} {range_text}, got {value}")
        return self.value_type(value)


def validate_settings(definitions: Iterable[Setting], values: Settings, method: str) -> dict[str, Any]:
    """Return a validated value for each of `definitions`. Raise `InputError` for an unknown name in `values`."""
    settings = {setting.name: setting for setting in definitions}
    for name in values.keys() - settings.keys():
        valid_names = ", ".join(key.replace("_", " ") for key in settings) or "none"
        raise InputError(f"{name.replace('_', ' ')} is not a setting of {method}, which takes {valid_names}")
    return {name: setting.validate_value(values.get(name)) for name, setting in settings.items()}
