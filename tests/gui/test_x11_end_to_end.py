"""End-to-end tests: the program in its own process, on an X display, driven by real key and mouse events."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from simulated_datasets import simulate_dataset
from taxoheat.formats.writing import write_file
from taxoheat.workbench.autosave import read_project
from tsv_tables import read_tsv_by_id

_MISSING_PROGRAMS = [name for name in ("Xvfb", "xdotool") if not shutil.which(name)]
pytestmark = pytest.mark.skipif(
    bool(_MISSING_PROGRAMS), reason=f"a real window needs {' and '.join(_MISSING_PROGRAMS)}"
)


@contextmanager
def start_process(*command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(predicate):
    deadline = time.monotonic() + 180
    while not (result := predicate()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class Desktop:
    """An X display without a window manager, so the focus must be set explicitly."""

    def __init__(self, display):
        self.environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}

    def run_xdotool(self, *arguments):
        process = subprocess.run(
            ["xdotool", *map(str, arguments)], env=self.environment, capture_output=True, timeout=60
        )
        return process.stdout.decode().split()

    def find_windows(self, title):
        return self.run_xdotool("search", "--onlyvisible", "--name", title)

    def set_focus(self, title):
        window = wait_until(lambda: self.find_windows(title))[0]
        self.run_xdotool("windowfocus", "--sync", window)
        return window

    def fill_dialog(self, title, text):
        self.set_focus(title)
        self.run_xdotool("key", "ctrl+a", "type", text)
        self.run_xdotool("key", "Return")
        wait_until(lambda: not self.find_windows(title))


@pytest.fixture
def desktop():
    """Without -noreset, the server resets when its only client (xdotool) exits, and drops a client that is
    connecting.
    """
    server = ("Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp")
    with start_process(*server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        display_number = xvfb.stdout.readline().strip()
        assert display_number.isdigit()
        yield Desktop(f":{display_number}")


_DRAG_SOURCE_SCRIPT = """
import sys
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QLabel
class Files(QLabel):
    def mouseMoveEvent(self, event):
        drag, data = QDrag(self), QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in sys.argv[1:]])
        drag.setMimeData(data)
        print(drag.exec(Qt.DropAction.MoveAction | Qt.DropAction.CopyAction).name, flush=True)
app, files = QApplication([]), Files(windowTitle="Files")
files.setGeometry(0, 0, 100, 100)
files.show()
app.exec()
"""


def test_external_file_drop_opens_over_text_box(desktop, tmp_path):
    dataset, dropped_paths = simulate_dataset(30)[0], (tmp_path / "é 100%.tsv", tmp_path / "taxonomy.tsv")
    write_file(dataset.distances, tmp_path / "first.tsv")
    write_file(dataset.distances, dropped_paths[0])
    write_file(dataset.entries.table, dropped_paths[1])
    with start_process(sys.executable, "-m", "taxoheat", "first.tsv", cwd=tmp_path, env=desktop.environment):
        window = desktop.set_focus("^first.tsv")
        command = sys.executable, "-c", _DRAG_SOURCE_SCRIPT, *dropped_paths
        with start_process(*command, env=desktop.environment, stdout=subprocess.PIPE) as source:
            desktop.run_xdotool("windowmove", window, 0, 0)
            desktop.set_focus("^Files$")
            desktop.run_xdotool("mousemove", 50, 50, "mousedown", 1)
            for point in ((60, 60), (80, 80), (400, 400), (150, 68), (152, 68)):  # the last are on the search box
                desktop.run_xdotool("mousemove", *point, "sleep", 0.4)
            desktop.run_xdotool("mouseup", 1)
            desktop.set_focus("^Open or add")
            desktop.run_xdotool("key", "Return")
            wait_until(lambda: desktop.find_windows("100%.tsv"))
            assert source.stdout.readline() == "CopyAction\n"


def test_finding_is_accepted_saved_and_exported(desktop, tmp_path):
    dataset, truth = simulate_dataset(120, misfiled=1)
    write_file(dataset.distances, tmp_path / "matrix.tsv")
    write_file(dataset.entries.table, tmp_path / "taxonomy.tsv")
    environment = desktop.environment | {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    command = (sys.executable, "-m", "taxoheat", "matrix.tsv", "taxonomy.tsv")
    with start_process(*command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE) as program:
        window = desktop.set_focus("^matrix.tsv")

        def try_accept():
            """Click and accept the first finding, and return the windows whose title shows an edit."""
            width = int(desktop.run_xdotool("getwindowgeometry", "--shell", window)[3].partition("=")[2])
            desktop.run_xdotool("mousemove", "--window", window, width - 150, 125, "click", 1, "key", "a", "sleep", 1)
            return desktop.find_windows("edited")

        wait_until(try_accept)
        desktop.run_xdotool("key", "ctrl+s")
        desktop.fill_dialog("^Save project as", "kept")
        desktop.set_focus("^kept.taxoheat")
        desktop.run_xdotool("key", "ctrl+e")
        desktop.fill_dialog("^Export$", tmp_path / "out")
        wait_until((tmp_path / "out" / "report.html").exists)
        desktop.set_focus("^kept.taxoheat")
        desktop.run_xdotool("key", "ctrl+q")
        assert program.wait(60) == 0
        assert "Traceback" not in program.stderr.read()
    row = read_tsv_by_id(tmp_path / "out" / "taxonomy.tsv")[dataset.ids[0]]
    assert (row["status"], row["genus"]) == ("edited", truth[0][-1])
    assert read_project(tmp_path / "kept.taxoheat").curation.states[0].lineage == truth[0]
