"""User preferences that persist between runs: recent files, the layout and the theme."""

import json
from contextlib import suppress
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.core.user_directory import get_user_data_directory
from taxoheat.formats.output.atomic_write import open_text_output
from taxoheat.formats.output.overwrite_policy import OverwritePolicy


class Preferences:
    """A JSON key-value store.

    The file is reread on every access, because other processes share it. I/O errors are ignored.
    """

    def __init__(self, is_persistent: bool) -> None:
        self._path = get_user_data_directory() / "preferences.json" if is_persistent else None

    def _read_values(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path.read_bytes())) if self._path else {}
        return {}

    def get_value(self, key: str, default: Any) -> Any:
        """Return the value of `key`, or `default` if the value is missing or its type differs from that of
        `default`.
        """
        value = self._read_values().get(key)
        return value if type(value) is type(default) else default

    def set_value(self, key: str, value: Any) -> None:
        stored_values = self._read_values()
        if self._path and stored_values.get(key) != value:
            with suppress(OSError, InputError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with open_text_output(self._path, OverwritePolicy(overwrite=True)) as file:
                    json.dump(stored_values | {key: value}, file, indent=1)
