"""Hidden scratch directories, and moving finished files from them into place."""

import hashlib
import os
import platform
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

lazy import psutil

_PREFIX = ".taxoheat-writing-"


def is_staged(path: Path) -> bool:
    """Return whether `path` is inside a scratch directory."""
    return any(part.startswith(_PREFIX) for part in path.parent.parts)


@contextmanager
def open_scratch_directory(parent: Path) -> Iterator[Path]:
    """Yield a new hidden directory in `parent`, and then delete it. First delete those that killed processes left.

    The name identifies the host and the process, since several may write to one directory at the same time.
    """
    host_prefix = f"{_PREFIX}{hashlib.sha256(platform.node().encode()).hexdigest()[:6]}-"
    for other in parent.glob(f"{host_prefix}*"):
        process_id = other.name.removeprefix(host_prefix).partition("-")[0]
        if process_id.isdecimal() and not psutil.pid_exists(int(process_id)):
            shutil.rmtree(other, ignore_errors=True)
    scratch_directory = parent / f"{host_prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}"
    try:
        scratch_directory.mkdir(parents=True)
        yield scratch_directory
    finally:
        shutil.rmtree(scratch_directory, ignore_errors=True)


def swap_files(new_files: Mapping[Path, Path], stale_paths: Collection[Path], scratch_directory: Path) -> None:
    """Remove `stale_paths` and move each of `new_files`, by output path, into place. On an error, roll back.

    Every old file is removed before the first new one arrives, so the files of two runs never coexist. A symlink is
    preserved, and its target is replaced.
    """
    with ExitStack() as cleanup:
        removals = [(path, scratch_directory / f"old-{path.name}") for path in stale_paths]
        arrivals = []
        for path, new_file in new_files.items():
            target, old_file = path.resolve(), scratch_directory / f"old-{path.name}"
            if path.is_symlink():  # only a rename is atomic, and the target may be on another file system
                target_scratch_directory = cleanup.enter_context(open_scratch_directory(target.parent))
                new_file, old_file = new_file.move(target_scratch_directory / "new"), target_scratch_directory / "old"
            if target.exists():
                shutil.copymode(target, new_file)
                removals.append((target, old_file))
            arrivals.append((new_file, target))
        if len(arrivals) == 1 and not stale_paths:
            Path.replace(*arrivals[0])
            return
        with ExitStack() as rollback:
            for source, target in removals + arrivals:
                rollback.callback(_undo_rename, source, target)
                source.replace(target)
            rollback.pop_all()


def _undo_rename(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        target.replace(source)
