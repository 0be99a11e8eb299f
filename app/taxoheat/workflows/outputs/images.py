"""Writing an encoded image under the overwrite policy."""

from collections.abc import Iterable
from pathlib import Path

from taxoheat.formats.output.overwrite_policy import OverwritePolicy


def write_image(path: Path, content: bytes, inputs: Iterable[Path] = (), overwrite: bool = False) -> None:
    """Write `content` to `path` atomically. None of `inputs` is replaced, even with `overwrite`."""
    with OverwritePolicy(tuple(inputs), overwrite).write_staged_file(path) as staging_path:
        staging_path.write_bytes(content)
