"""The lock that allows only one writer per project.

It is an exclusive transaction on an empty database next to the project. The operating system therefore releases it when
its process terminates, and others can still read the project itself.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

from taxoheat.storage.schema import connect_database, translate_write_errors


class ProjectLock:
    def __init__(self, project_path: Path) -> None:
        """Acquire the lock. Raise `SaveError` if another process holds it, or the directory is not writable."""
        self._path = project_path.with_name(f".{project_path.name}-lock")
        with translate_write_errors(project_path):
            self._db = connect_database(self._path, create=True, timeout=0)
            try:
                self._db.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.Error:
                self._db.close()
                raise

    def release(self) -> None:
        self._db.close()
        with suppress(OSError):
            self._path.unlink()
