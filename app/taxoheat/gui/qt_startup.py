"""Qt start-up. Reports a missing system library or display, for which Qt itself would abort."""

import os
import sys
from importlib.resources import files
from pathlib import Path

lazy from PySide6.QtCore import QFileInfo, QtMsgType, qInstallMessageHandler
lazy from PySide6.QtGui import QFontDatabase, QIcon
lazy from PySide6.QtWidgets import QApplication

_LIBRARY_HINT = "On Linux, install the packages that docs/install.md lists under “System libraries on Linux”."
_HEADLESS_HINT = "`taxoheat curate` and `taxoheat --screenshot FILE.png` need no display."
NO_FONT_MESSAGE = (
    "No font is installed, so text can't be drawn. On Debian or Ubuntu: sudo apt install fonts-dejavu-core"
)


class QtUnavailableError(RuntimeError):
    """Qt cannot start on this machine. The message gives the fix."""


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def get_application(needs_display: bool) -> QApplication:
    """Return the `QApplication` singleton, creating it if necessary. Without `needs_display` it renders off screen."""
    if needs_display and not has_display():
        raise QtUnavailableError(
            "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Start Taxoheat from a desktop, or "
            f"connect with `ssh -X`. {_HEADLESS_HINT}"
        )
    try:
        existing = QApplication.instance()  # the first use of a lazy import loads Qt
    except ImportError as error:
        raise QtUnavailableError(f"cannot load Qt: {error}. {_LIBRARY_HINT}") from error
    if isinstance(existing, QApplication):
        return existing

    def report_fatal_message(message_type: QtMsgType, context: object, text: str) -> None:
        if message_type == QtMsgType.QtFatalMsg:  # Qt aborts when this handler returns, so it cannot raise
            display_variables = {
                name: os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
            }
            settings = ", ".join(f"{name}={value}" for name, value in display_variables.items() if value)
            cause = f"cannot open the display ({settings}). Check that it is running. {_LIBRARY_HINT} {_HEADLESS_HINT}"
            print(f"taxoheat: {cause}", file=sys.stderr, flush=True)
            os._exit(1)

    previous = qInstallMessageHandler(report_fatal_message)
    # Only Linux may lack a display, and elsewhere the offscreen platform finds no fonts.
    offscreen = not needs_display and sys.platform == "linux"
    app = QApplication(["taxoheat", *(["-platform", "offscreen"] if offscreen else [])])
    qInstallMessageHandler(previous)
    app.setApplicationName("Taxoheat")
    app.setDesktopFileName("taxoheat")
    app.setWindowIcon(QIcon(str(files("taxoheat_resources") / "icon.svg")))
    app.setStyle("Fusion")
    # PySide deadlocks if two threads are the first to make a call that could take a path, such as `QImage(size)`.
    QFileInfo(Path())
    return app


def has_font() -> bool:
    return bool(QFontDatabase.families())
