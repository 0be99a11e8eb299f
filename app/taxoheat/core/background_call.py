"""Cancellable waiting for a long library call that cannot be interrupted but releases the GIL."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread

from taxoheat.core.progress import Progress


def call_in_background[CallResult](function: Callable[[], CallResult], step: str, progress: Progress) -> CallResult:
    """Call `function` on a daemon thread and return its result, while polling `progress`.

    Cancellation or Ctrl+C ends the wait. The call then runs to completion, but does not block the process's exit.
    """
    future: Future[CallResult] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    progress(step, 0.0)
    Thread(target=run_function, name=step, daemon=True).start()
    while wait([future], 0.1).not_done:
        progress(step, 0.0)
    return future.result()
