"""Recognising a project file. `storage` reads and writes it."""

from pathlib import Path

PROJECT_SUFFIX = ".taxoheat"
APPLICATION_ID = int.from_bytes(b"TxHt")
_SQLITE_SIGNATURE = b"SQLite format 3\0"


def is_project(path: Path | str) -> bool:
    """Return whether `path` is a project, by its header or, so that a damaged one is reported, its extension."""
    path = Path(path)
    if path.suffix.lower() == PROJECT_SUFFIX:
        return True
    try:
        if not path.is_file():  # reading a pipe would consume it
            return False
        with path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header.startswith(_SQLITE_SIGNATURE) and int.from_bytes(header[68:]) == APPLICATION_ID
