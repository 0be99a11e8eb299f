"""Opening a script's project in a window.

The window runs in a subprocess, because Qt would take over a notebook's event loop, cannot open a window after
rendering offscreen, and aborts if there is no display.
"""

import re
import subprocess
import sys
import uuid
from collections.abc import Callable
from datetime import datetime

from taxoheat.api.notices import warn_notices
from taxoheat.core.user_directory import get_user_data_directory
from taxoheat.formats.output.overwrite_policy import convert_write_errors
from taxoheat.formats.project_file import PROJECT_SUFFIX
from taxoheat.gui.qt_startup import QtUnavailableError
from taxoheat.storage.reader import read_revision
from taxoheat.storage.writer import remove_project_file
from taxoheat.workbench.autosave import read_project, write_project
from taxoheat.workbench.project import OpenProject

WINDOW_COMMAND = [sys.executable, "-m", "taxoheat"]


def show_project(project: OpenProject, on_closed: Callable[[OpenProject], None]) -> None:
    """Open `project` in a window, and pass the edited project to `on_closed`, even after an interrupt.

    The window reports each edit as saved, so the file is retained if it was edited: the script may exit without saving.
    """
    name = re.sub(r"\W+", "-", project.dataset.name)[:40]
    path = (
        get_user_data_directory()
        / "shown"
        / f"{name}-{datetime.now():%Y-%m-%d-%H%M}-{uuid.uuid4().hex[:4]}{PROJECT_SUFFIX}"
    )
    with convert_write_errors(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_project(project, path)
    revision = read_revision(path)
    try:
        process = subprocess.run([*WINDOW_COMMAND, path], stderr=subprocess.PIPE, text=True, errors="replace")
    finally:
        on_closed(read_project(path))
        if read_revision(path) == revision:
            remove_project_file(path)
    if path.exists():
        warn_notices([f"The edits made in the window are in the project now, and stay saved in {path}."])
    if process.returncode:
        raise QtUnavailableError(process.stderr.removeprefix("taxoheat: ").strip() or "the window ended unexpectedly")
