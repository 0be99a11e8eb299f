import threading

import pytest

from taxoheat.gui.widgets.theme import LIGHT_THEME
from taxoheat.gui.window.main_window import MainWindow
from window_driver import WindowDriver


@pytest.fixture
def driver(qtbot, data_directory):
    """A driver for an empty window. The test fails if it leaves a dialog open or a job thread running."""
    initial_threads = set(threading.enumerate())
    window = MainWindow()
    window.set_theme(LIGHT_THEME, should_save=False)
    window.show()
    driver = WindowDriver(qtbot, window)
    yield driver
    open_dialogs = driver.get_dialogs()
    window.close_without_prompt()
    window.deleteLater()
    assert open_dialogs == []
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= initial_threads, timeout=60_000)


@pytest.fixture
def example_driver(driver):
    driver.window.commands["example:gamma"].trigger()
    driver.wait_until_idle()
    return driver
