"""Drafts: unsaved projects, which are stored as project files in the user's data directory."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.user_directory import get_user_data_directory
from taxoheat.formats.project_file import PROJECT_SUFFIX
from taxoheat.storage.lock import ProjectLock
from taxoheat.storage.reader import open_database
from taxoheat.storage.rows import read_properties
from taxoheat.storage.schema import translate_write_errors
from taxoheat.storage.writer import remove_project_file


@dataclass(frozen=True)
class Draft:
    path: Path
    name: str
    edit_count: int | None  # None if the file can't be read
    timestamp: datetime


def get_drafts_directory() -> Path:
    return get_user_data_directory() / "unsaved"


def create_draft_path() -> Path:
    """Return an unused path for a draft, and create its directory."""
    with translate_write_errors(get_drafts_directory()):
        get_drafts_directory().mkdir(0o700, parents=True, exist_ok=True)
    return get_drafts_directory() / f"{datetime.now():%Y-%m-%d-%H%M}-{uuid.uuid4().hex[:8]}{PROJECT_SUFFIX}"


def _iter_abandoned_drafts() -> Iterator[Draft]:
    for path in get_drafts_directory().glob(f"*{PROJECT_SUFFIX}"):
        with suppress(InputError, OSError):  # another window holds the lock
            lock = ProjectLock(path)
            try:
                if draft := _read_draft(path):
                    yield draft
                else:
                    remove_project_file(path)
            finally:
                lock.release()


def _read_draft(path: Path) -> Draft | None:
    """Return the draft at `path`, or None if its writer terminated before the first edit was committed."""
    try:
        with open_database(path) as db:
            edit_count, timestamp = db.execute("SELECT count(*), max(made) FROM edits").fetchone()
            return (
                Draft(path, read_properties(db)["name"], edit_count, datetime.fromisoformat(timestamp))
                if edit_count
                else None
            )
    except InputError:
        status = path.stat()
        return Draft(path, path.name, None, datetime.fromtimestamp(status.st_mtime, UTC)) if status.st_size else None


def list_abandoned_drafts() -> list[Draft]:
    """Return the drafts that no window has open, newest first."""
    return sorted(_iter_abandoned_drafts(), key=lambda draft: draft.timestamp, reverse=True)


def discard_draft(draft: Draft) -> None:
    lock = ProjectLock(draft.path)
    remove_project_file(draft.path)
    lock.release()
