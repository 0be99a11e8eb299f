"""Benchmarks of the command line as whole processes, including imports, reading and writing."""

import time
from concurrent.futures import ProcessPoolExecutor

from timing import build_alignment, build_dataset, format_memory, is_selected, print_row, time_process

_COMMANDS = {
    "curate": "curate m.npz t.tsv -o evidence",
    "curate --method soscc": "curate m.npz t.tsv -o soscc --method soscc",
    "the window on files, until idle": "m.npz t.tsv --screenshot files.png",
    "the window on a project, until idle": "evidence/project.taxoheat --screenshot project.png",
    "distances": "distances s.fasta -o d.npz",
    "cluster": "cluster m.npz -o c.tsv --method average --taxonomy t.tsv",
    "tree": "tree m.npz -o nj.nwk",
    "tree --method upgma": "tree m.npz -o upgma.nwk --method upgma",
    "convert a matrix to TSV": "convert m.npz -o m.tsv",
    "convert a taxonomy": "convert t.tsv -o q.tsv --to qiime2",
}
_FIRST_PAINT_SCRIPT = """
import os, time
from PySide6.QtWidgets import QFrame, QMainWindow
from taxoheat.cli import main
def record_paint(name):
    if not os.path.exists(name):
        open(name, "w").write(repr(time.time()))
QFrame.paintEvent = lambda *_: record_paint("splash")
QMainWindow.paintEvent = lambda *_: (record_paint("window"), os._exit(0))
main([])
"""


def _run_taxoheat(arguments, directory, **environment):
    return time_process(["-m", "taxoheat", *arguments.split()], directory, **environment)


def run_startup_benchmarks(_, directory):
    """Time warm starts, as the best of five, and a first start with an empty cache of compiled kernels."""
    rows = {"--help": "--help", "curate --example": "curate --example -o out", "the window": "--screenshot s.png"}
    for title in filter(is_selected, rows):
        cost, peak_bytes = min(_run_taxoheat(rows[title], directory) for _ in range(5))
        print_row(f"{title}, warm", f"{cost}  {format_memory(peak_bytes, 0).partition(',')[0]}")
    if is_selected("first start"):
        start_time, empty_cache = time.time(), str(directory / "kernels")
        time_process(
            ["-c", _FIRST_PAINT_SCRIPT], directory, NUMBA_CACHE_DIR=empty_cache, TAXOHEAT_HOME=str(directory / "home")
        )
        for name in ("splash", "window"):
            print_row(
                f"first start, until the {name} appears", f"{float((directory / name).read_text()) - start_time:8.3f} s"
            )
        print_row(
            "first start, until it is idle",
            _run_taxoheat(rows["the window"], directory, NUMBA_CACHE_DIR=empty_cache)[0],
        )


def _write_inputs(count, directory):
    from taxoheat.formats.writing import write_file

    dataset = build_dataset(count)
    write_file(dataset.distances, directory / "m.npz")
    write_file(dataset.entries.table, directory / "t.tsv", "ranks")
    alignment = build_alignment(count)
    with (directory / "s.fasta").open("wb") as file:
        for name, residues in zip(alignment.ids, alignment.residues, strict=True):
            file.write(b">%s\n%s\n" % (name.encode(), residues.tobytes()))


def run_command_benchmarks(count, directory):
    with ProcessPoolExecutor(1) as executor:  # so that this process stays small
        executor.submit(_write_inputs, count, directory).result()
    for title in filter(is_selected, _COMMANDS):
        if "project" in title and not (directory / "evidence").exists():
            _run_taxoheat(_COMMANDS["curate"], directory)
        cost, peak_bytes = _run_taxoheat(_COMMANDS[title], directory)
        print_row(title, f"{cost}  {format_memory(peak_bytes, count)}")
