"""The directory for per-user data that belongs to no project."""

import os
from pathlib import Path

from platformdirs import user_data_path


def get_user_data_directory() -> Path:
    """Return `$TAXOHEAT_HOME` if it is set, otherwise the platform's user data directory."""
    return Path(os.environ.get("TAXOHEAT_HOME") or user_data_path("taxoheat", appauthor=False)).resolve()
