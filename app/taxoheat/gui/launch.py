"""Qt entry points for the command line: run the window, or draw a figure without one.

Imports are deferred: Qt may be unavailable, and the splash screen must appear before the slow imports.
"""

import builtins
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy from PySide6.QtCore import QBuffer, Qt, QTimer, qInstallMessageHandler
lazy from PySide6.QtWidgets import QApplication

from taxoheat.core import garbage_collection
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.gui import qt_startup
lazy from taxoheat.gui.heatmap.figure import save_figure
lazy from taxoheat.gui.splash import SplashScreen
lazy from taxoheat.gui.widgets.theme import DARK_THEME, LIGHT_THEME
lazy from taxoheat.gui.window.main_window import MainWindow
lazy from taxoheat.workflows.outputs.export import CurationResults
lazy from taxoheat.workflows.outputs.images import write_image


def _initialise_application(needs_display: bool) -> QApplication:
    garbage_collection.raise_gc_threshold()
    app = qt_startup.get_application(needs_display)
    # PySide reads the source of each module that is imported after it, for a `__feature__` that we never use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    return app


def draw_heatmap(path: Path, results: CurationResults, progress: Progress) -> tuple[str, ...]:
    """Write the heatmap figure to `path` and return notices.

    Missing Qt libraries give a notice, not an error, so that the tables are still written.
    """
    try:
        _initialise_application(needs_display=False)
    except qt_startup.QtUnavailableError as error:
        return (f"{path.name} was not drawn. {error}",)
    save_figure(path, results, None, progress)
    return () if qt_startup.has_font() else (qt_startup.NO_FONT_MESSAGE,)


def _save_screenshot(window: MainWindow, path: Path, input_paths: Sequence[Path], overwrite: bool) -> None:
    sources, buffer = window.project.dataset.sources if window.project else (), QBuffer()
    if not window.grab().save(buffer, "PNG", 60):
        raise InputError("the screenshot cannot be encoded as PNG", path)
    write_image(path, bytes(buffer.data().data()), (*input_paths, *sources), overwrite)


def run_window(
    paths: Sequence[Path], trusted: str | None, screenshot_path: Path | None, overwrite: bool = False, **options: Any
) -> None:
    """Open `paths`, or the example if there are none, and run the event loop until the window closes.

    With `screenshot_path`, run non-interactively, save a screenshot once the window is idle, and raise any error.
    """
    app = _initialise_application(needs_display=screenshot_path is None)
    sys.setswitchinterval(0.0005)  # worker threads must release the GIL to the GUI thread promptly
    if not qt_startup.has_font():
        print(qt_startup.NO_FONT_MESSAGE, file=sys.stderr)
    splash = SplashScreen()
    if not screenshot_path:
        splash.import_modules()
    window = MainWindow(is_interactive=screenshot_path is None)
    is_dark = window.preferences.get_value("dark", app.styleHints().colorScheme() == Qt.ColorScheme.Dark)
    window.set_theme(DARK_THEME if is_dark else LIGHT_THEME, should_save=False)
    sys.excepthook = lambda error_type, error, error_traceback: (
        window.show_error(error) if isinstance(error, Exception) else None
    )
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    if paths:
        window.open_controller.open_files(paths, trusted=trusted, **options)
    else:
        window.open_controller.open_example("gamma")

    def capture_when_idle() -> None:
        if window.is_idle or window.error:
            timer.stop()
            window.status_bar.poll_jobs()
            if screenshot_path and not window.error:
                try:
                    _save_screenshot(window, screenshot_path, paths, overwrite)
                except InputError as error:
                    window.error = error
            window.close()

    if screenshot_path:
        qInstallMessageHandler(lambda *_: None)  # the offscreen platform warns about every unsupported window hint
        timer = QTimer(window, interval=10)
        timer.timeout.connect(capture_when_idle)
        timer.start()
    else:
        window.window_layout.restore_geometry()
        QTimer.singleShot(0, window, window.save_controller.prompt_recovery)
    window.show()
    splash.close()
    app.exec()
    sys.excepthook = sys.__excepthook__
    if window.error:
        raise window.error
