"""The inputs, timers and output helpers that the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from typing import NamedTuple

EXAMPLE_ENTRY_COUNT = 5181
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkOptions:
    """The command-line options."""

    title_filters = ()
    skip_peers = False
    use_real_data = False


class Cost(NamedTuple):
    """Wall-clock and CPU time, in seconds."""

    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:8.3f} s  (CPU {self.cpu:7.3f} s)"


def build_dataset(count):
    """Return the 16S example, or simulated nested clusters with about 12 entries per genus, 1% misfiled, 0.5%
    unnamed.
    """
    import numpy as np
    from scipy.spatial.distance import cdist

    from simulated_datasets import RANKS, simulate_nested_points
    from taxoheat.model.dataset import Dataset
    from taxoheat.model.distances import DistanceMatrix
    from taxoheat.model.entries import TaxonomyTable
    from taxoheat.workflows.inputs.loader import load_example

    if count == EXAMPLE_ENTRY_COUNT:
        return load_example("16s")
    if BenchmarkOptions.use_real_data:
        return _sample_example_dataset(count)
    points, true_lineages = simulate_nested_points(
        count, 11, (max(2, round(count / 1680)), 10, min(14, max(2, count // 240)))
    )
    lineages = true_lineages[-(count // 100) - 1 :] + true_lineages[count // 100 + 1 :]
    for entry in range(count // 2, count // 2 + count // 200):
        lineages[entry] = (*lineages[entry][:-1], "uncultured")
    values = np.empty((count, count), np.float32)  # filled in blocks, to keep the peak memory low
    for start in range(0, count, 250):
        values[start : start + 250] = cdist(points[start : start + 250], points)
    ids = tuple(f"e{entry:05}" for entry in range(count))
    table = TaxonomyTable(ids, RANKS, tuple(lineages))
    return Dataset.from_distances(DistanceMatrix(ids, values), table, np.arange(count), "simulated")


def _sample_example_dataset(count):
    import numpy as np

    from taxoheat.distances.packed import MAX_DENSE_ENTRY_COUNT, PackedDistances
    from taxoheat.distances.substitution_models import compute_alignment_distances
    from taxoheat.model.dataset import Dataset
    from taxoheat.model.entries import TaxonomyTable
    from taxoheat.workflows.inputs.loader import load_example

    alignment, taxonomy = build_alignment(count), load_example("16s").entries.taxonomy
    matrix = (
        compute_alignment_distances(alignment)
        if count <= MAX_DENSE_ENTRY_COUNT
        else PackedDistances.from_alignment(alignment)
    )
    table = TaxonomyTable(
        matrix.ids, taxonomy.ranks, tuple(taxonomy.lineages[entry] for entry in sample_entries(count))
    )
    return Dataset.from_distances(matrix, table, np.arange(count), "drawn from 16S")


def sample_entries(count):
    import numpy as np

    return np.resize(np.random.default_rng(11).permutation(EXAMPLE_ENTRY_COUNT), count)


def build_alignment(count):
    """Return `count` sequences of the example. Beyond its size they are repeated, with 2% of the bases resampled."""
    import numpy as np

    from taxoheat.model.sequences import Alignment
    from taxoheat.workflows.inputs.loader import load_example

    rng, bases = np.random.default_rng(12), np.frombuffer(b"ACGT", np.uint8)
    residues = load_example("16s").markers[0].alignment.residues[sample_entries(count)]
    for row in residues[EXAMPLE_ENTRY_COUNT:]:
        sites = np.flatnonzero(np.isin(row, bases) & (rng.random(len(row)) < 0.02))
        row[sites] = rng.choice(bases, len(sites))
    return Alignment(tuple(f"s{entry}" for entry in range(count)), residues)


def is_selected(title):
    return not BenchmarkOptions.title_filters or any(word in title for word in BenchmarkOptions.title_filters)


def print_row(title, text):
    print(f"  {title:44}{text}", flush=True)


def time_call(task, repeats=1):
    costs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        task()
        costs.append(Cost(time.perf_counter() - wall, time.process_time() - cpu))
    return min(costs)


def time_and_print(title, task, repeats=1):
    if not is_selected(title):
        return None
    print_row(title, cost := time_call(task, repeats))
    return cost


def has_peer(title, module, skip_reason=""):
    """Return whether to run the peer `module`. If it is skipped, print the reason."""
    if BenchmarkOptions.skip_peers:
        return False
    if reason := skip_reason if find_spec(module) else f"{module} is not installed":
        print_row(f"  {title}", f"not run: {reason}")
    return not reason


def print_comparison(title, our_cost, peer_cost):
    print_row(
        f"  {title}",
        f"{peer_cost}  {peer_cost.wall / our_cost.wall:.1f}× ours; {peer_cost.cpu / our_cost.cpu:.1f}× by CPU",
    )


def get_peak_memory():
    """Return this process's maximum resident memory so far, in bytes."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT_BYTES


def format_memory(peak_bytes, entry_count):
    return f"peak {peak_bytes / 2**30:.2f} GiB, of which the matrix is {4 * entry_count**2 / 2**30:.2f}"


def time_process(arguments, directory, **environment):
    """Return the cost and the peak memory of a Python subprocess.

    Linux includes the parent's peak, so keep that small.
    """
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen(
            [sys.executable, *arguments], cwd=directory, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if status:
            output.seek(0)
            raise RuntimeError(f"{' '.join(arguments)} failed: {output.read()}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime), usage.ru_maxrss * _RSS_UNIT_BYTES
