"""Running batches on the workers of a Dask scheduler. Dask is optional, so it is imported only on connecting.

The data that all batches share is submitted as tasks, not scattered: the scheduler then retains it, and can resend it
when the workers that had it have died. Only a few batches per thread are pending at any time.
"""

import logging
import pickle
import re
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
lazy from distributed import Client, KilledWorker
lazy from distributed.protocol.pickle import dumps  # also serialises closures

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.batches import CLUSTER_RUNNER
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled, Progress
from taxoheat.distances.tiling.tile_file import TileFile
from taxoheat.distances.tiling.tiles import Tiling

CONNECT_TIMEOUT_SECONDS = 5.0
MESSAGE_BYTES = 1 << 26
"""The maximum size of the shared data in one message to the scheduler."""
_PENDING_PER_THREAD = 3  # the maximum number of submitted batches per worker thread
_MAX_GATHER_COUNT = 32  # the maximum number of results in one message
_LOGGER_NAMES = "distributed", "distributed.client"
"""Each logger has its own level, and would add tracebacks to the error messages."""
_RESUME_HINT = ". Finished tiles are kept: repeat the command to resume"
_ADDRESS = re.compile(r"(\w+://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,5})")


type BatchFunction = Callable[[Any], Any]


def _unpickle_function(*parts: bytes) -> BatchFunction:
    function: BatchFunction = pickle.loads(b"".join(parts))
    return function


def _run_batch(expected_version: str, function: BatchFunction, batch: bytes) -> Any:
    worker_version = version("taxoheat")
    if worker_version != expected_version:
        raise InputError(
            f"a worker has Taxoheat {worker_version}, and this is {expected_version}; install the same on every machine"
        )
    return function(pickle.loads(batch))


def _compute_chunk(tiling: Tiling, ranges: tuple[range, range]) -> DistanceArray:
    return tiling.compute_chunk(*ranges)


class DaskScheduler:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self.address = client, address

    def count_threads(self) -> int:
        """Return the current total thread count of the workers."""
        with self._translate_errors():
            return sum(self._client.nthreads().values())

    def run_batches(
        self,
        function: BatchFunction,
        batches: Sequence[Any],
        store_result: Callable[[int, Any], None],
        step: str,
        progress: Progress,
    ) -> None:
        """Run `batches` on the cluster, with the contract of `batches.run_batches`."""
        for index, result in self._iter_results(function, enumerate(batches), step, progress, 0, len(batches)):
            store_result(index, result)

    def fill_tile_file(self, tile_file: TileFile, progress: Progress) -> None:
        """Compute the chunks that are missing from `tile_file`, and write each as it arrives."""
        missing = ((index, tile_file.get_chunk_ranges(index)) for index in map(int, np.flatnonzero(~tile_file.is_done)))
        function, done_count = partial(_compute_chunk, tile_file.tiling), int(tile_file.is_done.sum())
        for index, chunk in self._iter_results(
            function, missing, tile_file.tiling.step, progress, done_count, len(tile_file.is_done), _RESUME_HINT
        ):
            tile_file.write_chunk(index, chunk)

    def _submit_function(self, function: BatchFunction, run_id: str) -> Any:
        data = dumps(function)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parts = [
                self._client.submit(bytes, data[start : start + MESSAGE_BYTES], key=(f"data-{run_id}", start))
                for start in range(0, len(data), MESSAGE_BYTES)
            ]
        return self._client.submit(_unpickle_function, *parts, key=f"work-{run_id}")

    def _iter_results(
        self,
        function: BatchFunction,
        batches: Iterator[tuple[int, Any]],
        step: str,
        progress: Progress,
        done_count: int,
        total_count: int,
        hint: str = "",
    ) -> Iterator[tuple[int, Any]]:
        """Yield each batch's index and result as it completes. `done_count` of `total_count` were finished earlier."""
        if done_count == total_count:
            return
        run_id, local_version = uuid.uuid4().hex, version("taxoheat")
        completed: SimpleQueue[Any] = SimpleQueue()
        pending: dict[Any, int] = {}
        thread_count, count_time = self.count_threads(), time.monotonic()
        progress("Sending the sequences", done_count / total_count)
        with self._translate_errors(hint):
            function_future = self._submit_function(function, run_id)
            while done_count < total_count:
                if time.monotonic() > count_time + 1:  # the worker count can change
                    thread_count, count_time = self.count_threads(), time.monotonic()
                progress(step if thread_count else "Waiting for workers", done_count / total_count)
                for index, batch in islice(batches, max(0, _PENDING_PER_THREAD * max(1, thread_count) - len(pending))):
                    future = self._client.submit(
                        _run_batch, local_version, function_future, pickle.dumps(batch), key=(f"batch-{run_id}", index)
                    )
                    pending[future] = index
                    future.add_done_callback(completed.put)
                ready: list[Any] = []
                with suppress(Empty):
                    while len(ready) < _MAX_GATHER_COUNT:
                        ready.append(completed.get(block=not ready, timeout=0.5))
                for future, result in zip(ready, self._client.gather(ready), strict=True):
                    yield pending.pop(future), result
                done_count += len(ready)

    @contextmanager
    def _translate_errors(self, hint: str = "") -> Iterator[None]:
        try:
            yield
        except InputError, Cancelled:
            raise
        except Exception as error:  # a worker may raise an exception of any type
            if isinstance(error, KilledWorker):
                cause = f"workers of {self.address} keep dying, perhaps for lack of memory"
            elif isinstance(error, CancelledError | OSError) or self._client.status != "running":
                cause = f"the scheduler at {self.address} was lost, or cancelled the work"
            else:
                detail = f"{type(error).__name__}: {error}".splitlines()[0]
                cause = f"the cluster at {self.address} failed ({detail}). All its machines need the same Taxoheat"
            raise InputError(cause + hint) from None


@contextmanager
def connect_scheduler(address: str) -> Iterator[DaskScheduler]:
    """Connect to `address`. Within the context, this thread's alignments and neighbour searches run on the cluster."""
    if not find_spec("distributed"):
        raise InputError("a cluster needs Dask, which is optional: pip install 'dask[distributed]'")
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match["port"]) < 1 << 16:
        raise InputError(f"the scheduler address must have the form tcp://HOST:PORT, got '{address}'")
    with ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGER_NAMES):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except Exception as error:  # a service other than Dask on this port can cause any exception
            detail = str(error.__cause__ or error).rpartition(">: ")[2].strip() or "no answer"
            raise InputError(f"no Dask scheduler can be reached at {address} ({detail.splitlines()[0]})") from None
        stack.callback(client.close)
        scheduler = DaskScheduler(client, address)
        stack.callback(CLUSTER_RUNNER.reset, CLUSTER_RUNNER.set(scheduler.run_batches))
        yield scheduler
