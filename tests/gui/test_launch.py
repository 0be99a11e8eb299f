import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from stored_projects import make_full_project
from taxoheat.workbench.autosave import write_project

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


def run_taxoheat(working_directory, *arguments, **variables):
    headless_environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    command = [sys.executable, "-m", "taxoheat", *arguments]
    return subprocess.run(
        command,
        cwd=working_directory,
        env=headless_environment | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_screenshot_runs_without_display(tmp_path):
    process = run_taxoheat(tmp_path, "--screenshot", "window.png")
    assert (process.returncode, process.stderr) == (0, "")
    assert QImage(str(tmp_path / "window.png")).size().toTuple() == (1366, 768)


def test_screenshot_does_not_modify_project(tmp_path, data_directory):
    write_project(make_full_project(), path := tmp_path / "p.taxoheat")
    before = path.read_bytes()
    process = run_taxoheat(tmp_path, path, "--screenshot", "window.png")
    assert (process.returncode, process.stderr, path.read_bytes()) == (0, "", before)
    assert {*tmp_path.iterdir(), *data_directory.iterdir()} == {
        path,
        tmp_path / "window.png",
        data_directory / "written.txt",
    }


def test_screenshot_rejects_invalid_input(tmp_path):
    (tmp_path / "empty.csv").write_text("")
    process = run_taxoheat(tmp_path, "empty.csv", "--screenshot", "window.png")
    assert process.returncode == 2
    assert process.stderr.startswith("taxoheat: empty.csv")


def test_curate_draws_figure_without_display(tmp_path):
    assert run_taxoheat(tmp_path, "curate", "--example", "-o", "out", "--method", "soscc").returncode == 0
    assert QImage(str(tmp_path / "out" / "heatmap.png")).height() == pytest.approx(
        1920, rel=0.05
    )  # the height depends on the label font


_CONCURRENT_IMAGES_SCRIPT = """
import builtins, threading, time
from taxoheat.gui import qt_startup
qt_startup.get_application(needs_display=False)
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage
real = builtins.__import__
builtins.__import__ = lambda name, *rest, **named: (name == "os" and time.sleep(0.3)) or real(name, *rest, **named)
draw = lambda: QImage(QSize(1, 1), QImage.Format.Format_RGB32)
threading.Thread(target=draw).start()
time.sleep(0.1)
draw()
"""


def test_concurrent_first_images_do_not_deadlock():
    """PySide imports `os` on its first check for a path argument. The script delays that import to force the race."""
    assert subprocess.run([sys.executable, "-c", _CONCURRENT_IMAGES_SCRIPT], timeout=60).returncode == 0


@linux_only
def test_missing_display_is_reported(tmp_path):
    process = run_taxoheat(tmp_path)
    assert process.returncode == 1
    assert "no display" in process.stderr


@linux_only
def test_platform_plugin_failure_is_reported_without_abort(tmp_path):
    process = run_taxoheat(tmp_path, QT_QPA_PLATFORM="absent")
    assert process.returncode == 1
    assert process.stderr.startswith("taxoheat: ")
