"""Benchmarks of reading matrices, a list of pairs, sequences and a taxonomy, against numpy, pandas and scikit-bio.

Each reader runs in its own process. "first" includes the imports and the first read, as in a command; "again" is the
fastest later read, as in an open window. A file is deleted as soon as it has been timed.
"""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from timing import build_alignment, has_peer, is_selected, print_row

_MAX_PAIR_COUNT = 12_497_500  # all pairs of 5,000 entries; a longer list has a distance threshold, like mothur's
_MAX_FILE_BYTES = 2e9
_TAXOHEAT_SCRIPT = "from taxoheat.formats.reading import read_file; content = read_file(path).content"
_LOADTXT_SCRIPT = (
    "import numpy; content = numpy.loadtxt(path, 'float32', delimiter={!r}, skiprows=1, usecols=range(1, n + 1))"
)
_SCATTER_SCRIPT = """import numpy, pandas
    pairs = pandas.read_csv(path, sep='\\t', names=list('abc'), dtype=dict(a='category', b='category', c='float32'))
    ids = pairs.a.cat.categories.union(pairs.b.cat.categories)
    a, b = (pairs[end].cat.set_categories(ids).cat.codes for end in 'ab')
    content = numpy.full((n, n), numpy.inf, 'float32')
    content[a, b] = content[b, a] = pairs.c"""  # several times faster than DataFrame.pivot
_TIMER_SCRIPT = """
import pathlib, resource, sys, time
path, n = pathlib.Path(sys.argv[1]), int(sys.argv[2])
for _ in range(3 if path.stat().st_size < 5e8 else 2):
    wall, processor = time.perf_counter(), time.process_time()
    {}
    print(time.perf_counter() - wall, time.process_time() - processor)
    del content
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == 'darwin' else 1024), 0)
"""


def _generate_points(count):
    """Return `count` integer positions on a line, in millionths, and a name for each."""
    return np.random.default_rng(0).integers(0, 10**6, count), [f"entry{entry:05}".encode() for entry in range(count)]


def _build_cell_texts(delimiter):
    return np.array([f"{delimiter}0.{number:06}" for number in range(10**6)], "S9")


def _write_matrix(file, count, delimiter="\t", phylip=False, lower=False):
    (points, names), cells = _generate_points(count), _build_cell_texts(delimiter)
    file.write((b"%d" % count if phylip else b"\t".join([b"id", *names])) + b"\n")
    for entry, name in enumerate(names):
        file.write(name + cells[np.abs(points[: entry if lower else count] - points[entry])].tobytes() + b"\n")


def _write_pairs(file, count):
    (points, names), cells = _generate_points(count), _build_cell_texts("\t")
    lines = np.zeros(count, "S10,S1,S10,S9,S1")
    lines["f1"], lines["f2"], lines["f4"] = b"\t", names, b"\n"
    # Of the pairs of uniform points in [0, 1], the fraction 1 - (1 - t)² is nearer than t.
    listed_fraction = min(_MAX_PAIR_COUNT / (count * (count - 1) // 2), 1)
    threshold = 10**6 * (1 - (1 - listed_fraction) ** 0.5)
    for entry, name in enumerate(names):
        distances = np.abs(points[:entry] - points[entry])
        neighbours = np.flatnonzero(distances < threshold)
        lines["f0"][neighbours], lines["f3"][neighbours] = name, cells[distances[neighbours]]
        file.write(lines[neighbours].tobytes())


def _write_npz(file, count):
    points, names = _generate_points(count)
    positions = (points / 10**6).astype(np.float32)
    values = np.subtract.outer(positions, positions)
    np.savez(file, ids=names, distances=np.abs(values, out=values))


def _write_fasta(file, count):
    alignment = build_alignment(count)
    for name, residues in zip(alignment.ids, map(bytes, alignment.residues), strict=True):
        lines = (residues[start : start + 60] for start in range(0, len(residues), 60))
        file.write(b">%s\n%s\n" % (name.encode(), b"\n".join(lines)))


def _write_taxonomy(file, count):
    file.write(b"id\tphylum\tclass\torder\tfamily\tgenus\n")
    for name, point in zip(*_generate_points(count)[::-1], strict=True):
        taxa = (b"Taxon%d" % (point * count // 10**6 // size) for size in (3000, 800, 200, 50, 12))
        file.write(b"\t".join([name, *taxa]) + b"\n")


_READ_CSV_SCRIPT = "import pandas; content = pandas.read_csv(path, sep='\\t', index_col=0)"
FILES = {
    "a square TSV": (
        _write_matrix,
        {"numpy.loadtxt": _LOADTXT_SCRIPT.format("\t"), "pandas.read_csv": _READ_CSV_SCRIPT},
    ),
    "a square PHYLIP": (
        partial(_write_matrix, delimiter=" ", phylip=True),
        {"numpy.loadtxt": _LOADTXT_SCRIPT.format(" ")},
    ),
    "a lower PHYLIP": (partial(_write_matrix, phylip=True, lower=True), {}),
    "a list of pairs": (_write_pairs, {"pandas.read_csv, scattered": _SCATTER_SCRIPT}),
    "an .npz": (_write_npz, {"numpy.load, unchecked": "import numpy; content = numpy.load(path)['distances']"}),
    "aligned FASTA": (
        _write_fasta,
        {"skbio.io.read": "import skbio; content = list(skbio.io.read(str(path), 'fasta'))"},
    ),
    "a taxonomy": (_write_taxonomy, {"pandas.read_csv": _READ_CSV_SCRIPT}),
}
"""The writer of each file, and the scripts with which the peers read it."""


def _write_input(title, path, count):
    with path.open("wb") as file:
        FILES[title][0](file, count)


def _time_reader(title, reader, path, count):
    output = subprocess.check_output([sys.executable, "-c", _TIMER_SCRIPT.format(reader), path, str(count)])
    (first, _), *later_costs, (peak, _) = np.array(output.split(), float).reshape(-1, 2)
    warm, cpu = np.min(later_costs, axis=0)
    print_row(title, f"first {first:6.2f} s  again {warm:7.3f} s  (CPU {cpu:7.3f} s)  peak {peak / 2**30:.2f} GiB")


def run_peer_benchmarks(count, directory):
    path = directory / "input"
    for title in filter(is_selected, FILES):
        if "square" in title and (size := 9 * count**2) > _MAX_FILE_BYTES:
            print_row(title, f"not run: the file would take {size / 1e9:.1f} GB")
            continue
        with ProcessPoolExecutor(1) as executor:  # Linux counts a parent's peak memory in its children's
            executor.submit(_write_input, title, path, count).result()
        _time_reader(f"{title}, {path.stat().st_size / 1e6:,.1f} MB", _TAXOHEAT_SCRIPT, path, count)
        for name, reader in FILES[title][1].items():
            if has_peer(name, name.partition(".")[0]):
                _time_reader(f"  {name}", reader, path, count)
        path.unlink()
