"""PyInstaller's recipe for a folder that runs without Python. Install Taxoheat first, and not as editable.

    pyinstaller packaging/taxoheat.spec
"""

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent

analysis = Analysis(
    [str(HERE / "bundled.py")],
    # A command's module is imported by its name, which the analysis can't follow.
    hiddenimports=collect_submodules("taxoheat.cli"),
    datas=[
        (str(ROOT / "resources"), "taxoheat_resources"),
        (str(ROOT / "docs"), "taxoheat_resources/docs"),
        *copy_metadata("taxoheat"),
    ],
    # The API and Dask need a Python of the user's own. The rest are optional imports of our libraries.
    excludes=[
        *("taxoheat.api", "dask", "distributed"),
        *("ete3.treeview", "PyQt5", "PyQt6", "matplotlib", "tkinter", "IPython", "pytest"),
    ],
    # Without a kernel's source file, numba keys its cache by the working folder, and compiles again in each.
    module_collection_mode={"taxoheat": "py"},
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="taxoheat",
    icon=str(HERE / "taxoheat.ico") if sys.platform == "win32" else None,
    upx=False,
)
COLLECT(program, analysis.binaries, analysis.datas, name="taxoheat", upx=False)

for source, name in {
    ROOT / "LICENSE": "LICENSE",
    ROOT / "resources" / "icon.svg": "taxoheat.svg",
    HERE / "taxoheat.desktop": "taxoheat.desktop",
}.items():
    (Path(DISTPATH) / "taxoheat" / name).write_bytes(source.read_bytes())
