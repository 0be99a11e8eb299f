"""Compilation of numba kernels, and the thread pool that runs them.

Kernels are serial and release the GIL. numba's `parallel=True` aborts the process when two threads enter it, and the
GUI runs several jobs concurrently.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, cast

import numba
from numba.extending import intrinsic

from taxoheat.core.progress import Progress, ignore_progress

_VERSION_SUFFIX = "_" + version("taxoheat").replace(".", "_")
_QUEUED_CHUNKS_PER_THREAD = 64  # enough that one slow chunk does not leave the other threads idle


def compile_kernel[KernelFunction: Callable[..., Any]](function: KernelFunction, **options: Any) -> KernelFunction:
    """Return `function` as a numba kernel, which is compiled with `options` on its first call and cached on disk."""
    # The cache file's name includes __qualname__. An upgrade leaves old cache files, which numba may fail to unpickle.
    function.__qualname__ += _VERSION_SUFFIX
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}  # saves compiling the C wrapper
    try:
        return cast(KernelFunction, numba.njit(function, cache=True, **options))
    except RuntimeError:  # neither the installation directory nor the home directory is writable
        return cast(KernelFunction, numba.njit(function, **options))


def compile_reduction_kernel[KernelFunction: Callable[..., Any]](function: KernelFunction) -> KernelFunction:
    """Compile `function` as a kernel that may reassociate floating-point sums, so that they can be vectorised."""
    return compile_kernel(function, fastmath={"reassoc"})


@intrinsic
def count_set_bits(context: Any, value: Any) -> Any:
    """Return the number of set bits in the integer `value`. This intrinsic can be called only from a kernel."""
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def run_parallel_chunks(
    process_chunk: Callable[[int, int], object],
    item_count: int,
    step: str = "",
    progress: Progress = ignore_progress,
    chunk_size: int = 256,
) -> None:
    """Call `process_chunk(start, stop)` on a thread pool for each `chunk_size` indices of `range(item_count)`."""
    starts = range(0, item_count, chunk_size)
    progress(step, 0.0)
    if len(starts) == 1:
        process_chunk(0, item_count)
        return
    thread_count = os.process_cpu_count() or 1
    pool = ThreadPoolExecutor(thread_count)
    try:
        stops = (min(start + chunk_size, item_count) for start in starts)
        results = pool.map(process_chunk, starts, stops, buffersize=_QUEUED_CHUNKS_PER_THREAD * thread_count)
        for completed_count, _ in enumerate(results, 1):
            progress(step, completed_count / len(starts))
    finally:
        pool.shutdown(cancel_futures=True)
