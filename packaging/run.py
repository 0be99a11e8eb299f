"""Install Taxoheat into `.venv` beside this checkout's README, then open it or test it.

    python3 packaging/run.py [ARGUMENTS FOR taxoheat]
    python3 packaging/run.py --test [ARGUMENTS FOR pytest]

It needs nothing but Python, and installs again only when `pyproject.toml` has changed.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / "python")
PYTEST_PARALLEL_ARGUMENTS = ["-n", "logical", "--maxprocesses", "4", "--dist", "worksteal"]
QT_CHECK_SCRIPT = """
from taxoheat.gui import qt_startup
try:
    qt_startup.get_application(needs_display=False)
except qt_startup.QtUnavailableError as error:
    raise SystemExit(error)
raise SystemExit(0 if qt_startup.has_font() else qt_startup.NO_FONT_MESSAGE)
"""


def install_package(is_testing: bool) -> None:
    stamp = VENV / ("installed-for-tests" if is_testing else "installed")
    expected_stamp = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text(encoding='utf-8')}"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == expected_stamp:
        return
    print(f"Installing Taxoheat into {VENV}. This takes a minute or two, once.", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)]):
        sys.exit("Python could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", ".[test]" if is_testing else "."], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(expected_stamp, encoding="utf-8")


def run_checks(arguments: list[str]) -> int:
    if not arguments:
        arguments = PYTEST_PARALLEL_ARGUMENTS
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # the workers already use every core
    if subprocess.call([PYTHON, "-c", QT_CHECK_SCRIPT]):
        if os.environ.get("CI"):
            return 1
        print("Qt cannot start, so the tests in tests/gui are skipped.", flush=True)
        arguments = ["-p", "no:pytest-qt", "--ignore", "tests/gui", *arguments]
    checks = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"], ["pytest", *arguments]]
    failed_tools = [
        tool for tool, *tool_arguments in checks if subprocess.call([str(SCRIPTS / tool), *tool_arguments], cwd=ROOT)
    ]
    if failed_tools:
        print("Failed:", ", ".join(failed_tools))
    return int(bool(failed_tools))


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036 - this script must run on an older Python
        sys.exit(f"Taxoheat needs Python 3.15 or newer, and this is {sys.version.split()[0]}.")
    is_testing = arguments[:1] == ["--test"]
    install_package(is_testing)
    return run_checks(arguments[1:]) if is_testing else subprocess.call([PYTHON, "-m", "taxoheat", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
