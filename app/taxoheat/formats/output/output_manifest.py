"""The manifest of the files that Taxoheat wrote, which distinguishes an unmodified output from any other file.

It is one text file in the user's data directory, with a line per output: a fingerprint of its name and content, and the
revision of the curator's edits in it, if any. It contains no paths, so a directory may be moved or copied.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from taxoheat.core.user_directory import get_user_data_directory

MAX_HASHED_BYTES = 50_000_000  # a larger file is identified by its size and modification time, without reading it


def _get_manifest_path() -> Path:
    return get_user_data_directory() / "written.txt"


def compute_fingerprint(path: Path) -> str:
    # The name is included, since an output may be byte-identical to the user's own file.
    digest = hashlib.sha256(path.name.encode(errors="replace") + b"\0")
    status = path.stat()
    if status.st_size > MAX_HASHED_BYTES:
        digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
    else:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def record_outputs(paths: Iterable[Path], revision: str) -> None:
    """Append `paths` with `revision` to the manifest. Ignore I/O errors: overwriting then needs confirmation."""
    with suppress(OSError):
        lines = "".join(f"{compute_fingerprint(path)} {revision}\n" for path in paths)
        _get_manifest_path().parent.mkdir(parents=True, exist_ok=True)
        with _get_manifest_path().open("a", encoding="ascii") as file:
            file.write(lines)


def find_revisions(path: Path) -> set[str]:
    """Return the revisions recorded for the file at `path`, with "" for no edits. An unrecorded file has none."""
    try:
        lines = _get_manifest_path().read_text("ascii", "replace").splitlines()
    except OSError:
        return set()
    key = compute_fingerprint(path) + " "
    return {line.removeprefix(key) for line in lines if line.startswith(key)}
