"""Garbage collector tuning that shortens the start, and prevents pauses in the window.

A full collection holds the GIL while it traverses every object, and Qt, numba and scikit-learn create hundreds of
thousands. Frozen objects are not traversed. Reference counting still frees them, unless they are in a cycle.
"""

import atexit
import gc


def raise_gc_threshold() -> None:
    """Make collections rare, and skip the one at exit. Call before the large imports, whose objects are permanent."""
    gc.set_threshold(20_000)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)


def freeze_gc() -> None:
    """Collect, then freeze the surviving objects. Call when no job is running, so that no job's data is frozen."""
    gc.collect()
    gc.freeze()


def unfreeze_gc() -> None:
    """Unfreeze all objects. A project and its panels form a reference cycle that holds the distance matrix."""
    gc.unfreeze()
