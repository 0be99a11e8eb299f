"""k-medoids by FasterPAM (Schubert & Rousseeuw 2021): the best of several seeded restarts.

The authors' library holds the GIL for a whole pass, which at 20,000 entries freezes the window for seconds.
"""

import numpy as np

from taxoheat.clustering.method import ClusteringInput, Partition
from taxoheat.core.arrays import DistanceArray, Indices
from taxoheat.core.limits import check_memory
from taxoheat.core.parallel import compile_kernel
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Settings
from taxoheat.statistics.dense_rows import DenseRows, build_dense_rows, fetch_row

_MAX_PASS_COUNT = 100
_CHUNK_SIZE = 512
_MIN_RELATIVE_GAIN = 1e-12  # a smaller gain may be rounding error, and equivalent medoids would be swapped forever


def cluster_k_medoids(inputs: ClusteringInput, settings: Settings) -> Partition:
    if settings["clusters"] == 1:
        return Partition(np.zeros(len(inputs), np.intp))
    check_memory(4 * settings["clusters"] * len(inputs), f"{settings['clusters']:,} medoids need")
    rows = build_dense_rows(*inputs.distances, inputs.progress)
    restart_count, rng = 10 if len(inputs) <= 2000 else 2, np.random.default_rng(0)
    results: list[tuple[float, Indices]] = []
    for _ in range(restart_count):
        medoids = rng.choice(len(inputs), int(settings["clusters"]), replace=False)
        results.append(
            run_faster_pam(rows, medoids, lambda step, _: inputs.progress(step, len(results) / restart_count))
        )
    return Partition(min(results, key=lambda result: result[0])[1])


def run_faster_pam(rows: DenseRows, medoids: Indices, progress: Progress = ignore_progress) -> tuple[float, Indices]:
    """Swap two or more initial `medoids` until no swap lowers the loss. Return the loss and each entry's cluster."""
    count, medoids = len(rows.entries), medoids.copy()
    table = np.empty((len(medoids), count), np.float32)  # the medoids' rows
    for medoid, row in zip(medoids.tolist(), table, strict=True):
        row[:] = fetch_row(rows, medoid, row)
    top_medoids, top_distances = np.zeros((2, count), np.intp), np.full((2, count), np.inf, np.float32)
    for medoid in range(len(medoids)):
        _update_nearest(table, medoid, top_medoids, top_distances, 0, count)
    idle_count = 0
    for start in list(range(0, count, _CHUNK_SIZE)) * _MAX_PASS_COUNT:
        progress("Clustering", start / count)
        stop = min(start + _CHUNK_SIZE, count)
        idle_count = (
            0
            if _swap_medoids(rows, table, medoids, top_medoids, top_distances, start, stop)
            else idle_count + stop - start
        )
        if idle_count >= count:
            break
    top_medoids[0, medoids] = np.arange(len(medoids))  # two medoids may coincide
    return float(top_distances[0].sum(dtype=float)), top_medoids[0]


@compile_kernel
def _update_nearest(
    table: DistanceArray, medoid: int, top_medoids: Indices, top_distances: DistanceArray, start: int, stop: int
) -> None:
    """Record `medoid` for each entry from `start` to `stop` for which it is the nearest or second nearest."""
    for entry in range(start, stop):
        distance = table[medoid, entry]
        if distance < top_distances[0, entry]:
            top_medoids[1, entry], top_distances[1, entry] = top_medoids[0, entry], top_distances[0, entry]
            top_medoids[0, entry], top_distances[0, entry] = medoid, distance
        elif distance < top_distances[1, entry]:
            top_medoids[1, entry], top_distances[1, entry] = medoid, distance


@compile_kernel
def _swap_medoids(
    rows: DenseRows,
    table: DistanceArray,
    medoids: Indices,
    top_medoids: Indices,
    top_distances: DistanceArray,
    start: int,
    stop: int,
) -> int:
    """Swap each candidate with the cheapest medoid to remove, if that lowers the loss. Return the swap count."""
    removal_loss = np.zeros(len(medoids))
    change = np.zeros(len(medoids))
    swap_count = 0
    is_stale = True
    loss = 0.0
    nearest = top_medoids[0]
    first = top_distances[0]
    second = top_distances[1]
    buffer = np.empty(table.shape[1], np.float32)
    for candidate in range(start, stop):
        if is_stale:
            removal_loss[:] = 0
            loss = 0.0
            is_stale = False
            for entry in range(len(first)):
                removal_loss[nearest[entry]] += np.float64(second[entry]) - first[entry]
                loss += first[entry]
        row = fetch_row(rows, candidate, buffer)
        shared_change = 0.0
        replaced = 0
        for medoid in range(len(medoids)):
            change[medoid] = removal_loss[medoid]
        for entry in range(len(row)):
            if row[entry] < second[entry]:
                distance = np.float64(row[entry])
                shared_change += min(distance - first[entry], 0.0)
                change[nearest[entry]] += max(distance, first[entry]) - second[entry]
        for medoid in range(len(medoids)):
            replaced = medoid if change[medoid] < change[replaced] else replaced
        if change[replaced] + shared_change < -_MIN_RELATIVE_GAIN * (loss + removal_loss[replaced]):
            medoids[replaced] = candidate
            swap_count = swap_count + 1
            is_stale = True
            for entry in range(len(row)):
                table[replaced, entry] = row[entry]
                low, high = replaced, replaced + 1
                if top_medoids[0, entry] == replaced or top_medoids[1, entry] == replaced:
                    low = 0
                    high = len(medoids)
                    first[entry] = np.inf
                    second[entry] = np.inf
                for medoid in range(low, high):
                    _update_nearest(table, medoid, top_medoids, top_distances, entry, entry + 1)
    return swap_count
