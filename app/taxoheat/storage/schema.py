"""The schema of the project file: one SQLite database, as docs/projects.md describes.

Every later release must open every earlier version. A schema change increments `VERSION`, and needs a migration.
"""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taxoheat.core.errors import InputError

VERSION = 3
IMPORTED_TREE, ACTIVE_TREE = "imported", "in force"  # trees
ALIGNED, UNALIGNED = "aligned", "unaligned"  # sequences
FLOAT_DTYPE = "<f4"

TABLES = frozendict(
    {
        "properties": "key TEXT PRIMARY KEY, value TEXT NOT NULL",
        "entries": "entry INTEGER PRIMARY KEY, id TEXT NOT NULL, taxonomy_row INTEGER",
        "taxonomy": "row INTEGER PRIMARY KEY, id TEXT NOT NULL, lineage TEXT NOT NULL, cells TEXT NOT NULL",
        "markers": """marker INTEGER PRIMARY KEY, name TEXT NOT NULL, identity TEXT NOT NULL, members TEXT NOT NULL,
        details TEXT NOT NULL""",
        "edits": """edit INTEGER PRIMARY KEY, label TEXT NOT NULL, why TEXT NOT NULL, made TEXT NOT NULL,
        author TEXT NOT NULL, extent TEXT NOT NULL, details TEXT NOT NULL""",
        "states": """edit INTEGER NOT NULL, entry INTEGER NOT NULL, lineage TEXT NOT NULL, excluded INTEGER NOT NULL,
        trusted INTEGER NOT NULL, note TEXT NOT NULL, details TEXT NOT NULL, PRIMARY KEY (edit, entry)""",
        "nodes": """tree TEXT NOT NULL, node INTEGER NOT NULL, parent INTEGER NOT NULL, length REAL, name TEXT NOT NULL,
        PRIMARY KEY (tree, node)""",
        "measures": """marker INTEGER NOT NULL, measure TEXT NOT NULL, rows INTEGER NOT NULL, parameters TEXT,
        PRIMARY KEY (marker, measure)""",
        "sequences": """marker INTEGER NOT NULL, kind TEXT NOT NULL, row INTEGER NOT NULL, residues BLOB NOT NULL,
        PRIMARY KEY (marker, kind, row)""",
        "distances": """marker INTEGER NOT NULL, measure TEXT NOT NULL, row INTEGER NOT NULL, crc32 INTEGER NOT NULL,
        earlier BLOB NOT NULL, PRIMARY KEY (marker, measure, row)""",
        "arrays": """marker INTEGER NOT NULL, measure TEXT NOT NULL, name TEXT NOT NULL, npy BLOB NOT NULL,
        PRIMARY KEY (marker, measure, name)""",
    }
)
BULK_TABLES = ("sequences", "distances", "arrays")  # written after the rest, and protected by checksums
BAND_ROW_COUNT = 256
"""The number of rows written or read together, so that a window that has the project open is never blocked long."""

DISK_FULL_MESSAGE = "the disk is full"
_READ_ONLY_MESSAGE = "the file or its directory is read-only, or no longer exists"
_CAUSES = frozendict(
    {
        sqlite3.SQLITE_FULL: DISK_FULL_MESSAGE,
        sqlite3.SQLITE_READONLY: _READ_ONLY_MESSAGE,
        sqlite3.SQLITE_CANTOPEN: _READ_ONLY_MESSAGE,
        sqlite3.SQLITE_PERM: _READ_ONLY_MESSAGE,
        sqlite3.SQLITE_IOERR: "the disk failed, or has no space for the file",
        sqlite3.SQLITE_BUSY: "it is in use by another window or program",
        sqlite3.SQLITE_CORRUPT: "the file is damaged",
        sqlite3.SQLITE_NOTADB: "the file is damaged",
    }
)


class SaveError(InputError):
    """A project file could not be written."""

    def __init__(self, cause: str, path: Path) -> None:
        super().__init__(f"cannot be written: {cause}", path)


def require_valid(condition: object, message: str) -> None:
    """Raise `ValueError(message)` unless `condition` is true. The reader then reports the file as damaged."""
    if not condition:
        raise ValueError(message)


def get_error_code(error: Exception) -> int:
    """Return the primary SQLite result code of `error`, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def describe_cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return DISK_FULL_MESSAGE if error.errno == errno.ENOSPC else error.strerror or str(error)
    return _CAUSES.get(get_error_code(error), str(error))


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Re-raise SQLite, operating-system and encoding errors as a `SaveError` for `path`."""
    try:
        yield
    except (sqlite3.Error, OSError, UnicodeError) as error:
        raise SaveError(describe_cause(error), path) from error


def connect_database(path: Path, create: bool = False, timeout: float = 2.0) -> sqlite3.Connection:
    """Connect to `path`. Even a reader requests write access, so that SQLite can roll back after a crash."""
    uri = path.absolute().as_uri()
    if not uri.startswith("file:///"):  # a Windows share, whose server SQLite wants in the path
        uri = uri.replace("file://", "file:////", 1)
    return sqlite3.connect(
        f"{uri}?mode={'rwc' if create else 'rw'}",
        timeout=timeout,
        isolation_level=None,
        check_same_thread=False,
        uri=True,
    )
