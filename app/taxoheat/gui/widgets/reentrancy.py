"""A flag that lets a handler ignore the signals that its own update causes."""

from collections.abc import Iterator
from contextlib import contextmanager


class ReentrancyGuard:
    def __init__(self) -> None:
        self.is_active = False

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Set `is_active` inside the block, and restore it even if the block raises."""
        was_active, self.is_active = self.is_active, True
        try:
            yield
        finally:
            self.is_active = was_active
