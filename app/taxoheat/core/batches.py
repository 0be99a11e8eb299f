"""Independent batches, which run on local cores or on a cluster with identical results."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress

type BatchRunner = Callable[[Callable[[Any], Any], Sequence[Any], Callable[[int, Any], None], str, Progress], None]

CLUSTER_RUNNER: ContextVar[BatchRunner | None] = ContextVar("cluster runner", default=None)
"""The runner to which `run_batches` delegates while a cluster is connected."""


def run_batches[Batch, BatchResult](
    process_batch: Callable[[Batch], BatchResult],
    batches: Sequence[Batch],
    store_result: Callable[[int, BatchResult], None],
    step: str,
    progress: Progress,
) -> None:
    """Call `store_result(index, process_batch(batch))` for each of `batches`, in any order.

    `process_batch` and the batches must be picklable.
    """
    cluster_runner = CLUSTER_RUNNER.get()
    if cluster_runner:
        cluster_runner(process_batch, batches, store_result, step, progress)
    else:
        run_parallel_chunks(
            lambda index, _: store_result(index, process_batch(batches[index])),
            len(batches),
            step,
            progress,
            chunk_size=1,
        )
