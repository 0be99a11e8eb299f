"""Perform the steps of docs/tutorial.md, and regenerate its screenshots.

PYTHONPATH=tests/scaffolding python tests/gui/tutorial.py docs/tutorial
"""

import sys
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from taxoheat.gui import qt_startup
from window_driver import WindowDriver


def run_tutorial(driver, capture=lambda name, widget: None):
    """Perform the tutorial from an empty window to the last edit. Call `capture` wherever the page has a screenshot."""
    window = driver.window

    def submit_text(field, text):
        driver.set_field_text(field, text)
        driver.wait_until_idle()
        QTest.keyClick(field, Qt.Key.Key_Return)
        driver.wait_until_idle()

    def select_finding(entry_id):
        """Press N until the first finding of `entry_id` is selected."""
        for _ in driver.project.findings:
            driver.press_keys("N")
            if driver.project.dataset.entries.index_by_id[entry_id] in driver.project.selection:
                return
        raise AssertionError(f"{entry_id} has no finding")

    window.commands["example:gamma"].trigger()
    driver.wait_until_idle()
    select_finding("S000436671")
    capture("finding", window)
    driver.press_keys("1")
    evidence = driver.workspace.evidence_panel
    evidence.tabs.setCurrentWidget(evidence.tree)
    driver.wait_until_idle()
    capture("alignment", window)
    driver.press_keys("H")
    evidence.tabs.setCurrentWidget(evidence.page)
    driver.press_keys("A")

    select_finding("S000009721")
    driver.press_keys("Ctrl+F")
    submit_text(window.focusWidget(), "Listonella")
    driver.press_keys("J")
    submit_text(driver.get_dialog().name, "Vibrio")
    driver.press_keys("Ctrl+F")
    window.focusWidget().clear()
    driver.workspace.review_panel.entries.setFocus()

    select_finding("7000004128331637")
    driver.press_keys("A")
    driver.set_field_text(driver.get_dialog().name, "Clam symbionts")
    driver.wait_until_idle()
    capture("naming", driver.get_dialog())
    submit_text(driver.get_dialog().name, "Clam symbionts")

    driver.press_keys("Ctrl+Z")
    driver.press_keys("Ctrl+Shift+Z")
    driver.workspace.show_panel(driver.workspace.history_panel)


def main(output_directory):
    app = qt_startup.get_application(needs_display=False)
    from screenshot import in_256_colours

    from taxoheat.gui.widgets.theme import LIGHT_THEME
    from taxoheat.gui.window.main_window import MainWindow

    def save_screenshot(name, widget):
        window.status_bar.poll_jobs()
        app.processEvents()
        assert in_256_colours(widget.grab().toImage()).save(str(output_directory / f"{name}.png"))

    qt_api.set_qt_api("pyside6")
    window = MainWindow(is_interactive=False)
    window.set_theme(LIGHT_THEME)
    window.show()
    run_tutorial(WindowDriver(QtBot(None), window), save_screenshot)
    window.close_without_prompt()
    return window.error


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
