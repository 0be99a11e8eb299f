"""Progress reporting and cancellation of long computations."""

from collections.abc import Callable

type Progress = Callable[[str, float], None]
"""Callback that takes the current step's label and its completed fraction. It raises `Cancelled` to cancel."""


class Cancelled(Exception):
    """Raised by a progress callback to cancel the computation."""


def ignore_progress(step: str, fraction: float) -> None:
    """Discard a progress report. This is the default `Progress` callback."""
