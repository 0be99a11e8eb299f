"""Size and memory limits, which are checked before allocation."""

from pathlib import Path

import psutil

from taxoheat.core.errors import InputError

MAX_MATRIX_ENTRY_COUNT = 50_000
"""The limit for a dense matrix."""
MAX_SEQUENCE_COUNT = 1_000_000
"""The limit for distances that are measured on demand."""
_MAX_UNCHECKED_ENTRY_COUNT = 256
_SIZE_HINT = "Split the data by a higher taxon, or drop identical sequences."


def check_matrix_size(entry_count: int, path: Path | None = None) -> None:
    """Raise `InputError` if a matrix of `entry_count` entries exceeds the limit or the free memory."""
    if entry_count > MAX_MATRIX_ENTRY_COUNT:
        raise InputError(
            f"{entry_count:,} entries are more than the limit of {MAX_MATRIX_ENTRY_COUNT:,}. {_SIZE_HINT}", path
        )
    if entry_count > _MAX_UNCHECKED_ENTRY_COUNT:  # querying free memory is slower than filling a small matrix
        check_memory(4 * entry_count**2, f"{entry_count:,} entries need", path)


def check_sequence_count(count: int, path: Path | None = None) -> None:
    if count > MAX_SEQUENCE_COUNT:
        raise InputError(f"{count:,} sequences are more than the limit of {MAX_SEQUENCE_COUNT:,}. {_SIZE_HINT}", path)


def _get_free_memory() -> int:
    """Return the free memory in bytes. A cluster's scheduler or `ulimit -v` may limit it below the machine's."""
    free_bytes: int = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            return min(free_bytes, max(limit - int(process.memory_info().vms), 0))
    return free_bytes


def check_memory(required_bytes: int, message_prefix: str, path: Path | None = None) -> None:
    """Raise `InputError`, with a message that starts with `message_prefix`, unless `required_bytes` are free."""
    free_bytes = _get_free_memory()
    if required_bytes > free_bytes:
        raise InputError(
            f"{message_prefix} {required_bytes / 1e9:.1f} GB of memory, and {free_bytes / 1e9:.1f} GB is free. "
            f"{_SIZE_HINT}",
            path,
        )
