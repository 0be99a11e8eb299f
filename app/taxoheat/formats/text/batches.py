"""Parsing a long text in batches on worker threads, while the calling thread reads it."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

MIN_COMPILED_SCAN_CHARS = 1 << 20
"""The number of characters from which a compiled scanner is used. Less does not justify its first compilation."""


def map_batches[Batch, Parsed](parse: Callable[[Batch], Parsed], batches: Iterable[Batch]) -> Iterator[Parsed]:
    """Yield `parse(batch)` for each of `batches`, in order. `batches` is consumed lazily."""
    worker_count = min(os.process_cpu_count() or 1, 4)  # more workers would wait for input
    with ThreadPoolExecutor(worker_count) as pool:
        yield from pool.map(parse, batches, buffersize=worker_count + 1)
