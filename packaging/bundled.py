"""The entry point of the PyInstaller bundle."""

import multiprocessing
import sys

from taxoheat.cli import main

if __name__ == "__main__":
    multiprocessing.freeze_support()  # a library's worker process runs this program again, and must not open a window
    sys.exit(main())
