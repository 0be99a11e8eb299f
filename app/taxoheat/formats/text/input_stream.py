"""Access to a file as bytes, text and numbered lines, independent of its compression, encoding and line ends."""

import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO, cast

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.text.decoding import BLOCK_BYTES, Utf8Reader, iter_decoded_blocks

_SIGNATURE_BYTES = 1 << 14
_HEAD_LINE_COUNT = 64
_BINARY_MESSAGE = "this is a binary file, not text in UTF-8, UTF-16 or Windows-1252"
_DECOMPRESSORS: frozendict[bytes, Callable[[BinaryIO], object]] = frozendict(
    {
        rb"\x1f\x8b": gzip.open,
        rb"\xfd7zXZ": lzma.open,
        rb"BZh\d1AY&SY": bz2.open,
        # pzstd begins with a skippable frame, and `zstd --long` needs a larger window than the default.
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
            zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}
        ),
    }
)
_DECOMPRESSION_ERRORS = (
    *(EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstd.ZstdError),
    *(zipfile.BadZipFile, tarfile.TarError),
)
_BYTE_ORDER_MARK = "\ufeff"  # concatenated files also have it in the middle
BLANK_CHARACTERS = ' \t\n,;"`\x1a\xa0'
"""A line of only these characters counts as blank."""

type RawStream = tuple[io.BufferedReader, int]
"""A stream of the stored (possibly compressed) bytes, and its size in bytes."""

type RawOpener = Callable[[], AbstractContextManager[RawStream]]


class Line(NamedTuple):
    number: int
    text: str


class InMemoryFile(NamedTuple):
    """An API argument that replaces a file: `RawMatrix`, `Fields`, a list of (id, sequence), or encoded text."""

    name: str
    content: object


def open_bytes(data: bytes) -> AbstractContextManager[RawStream]:
    return nullcontext((io.BufferedReader(io.BytesIO(data)), len(data)))


@contextmanager
def open_path(path: Path) -> Iterator[RawStream]:
    if path.is_dir():
        raise InputError("this is a folder, not a file", path)
    if path.exists() and not path.is_file():
        raise InputError("this is a pipe or a device; save the data as a file", path)
    with path.open("rb") as file:
        yield file, path.stat().st_size


class InputStream:
    """A file, or its sheet or member `part`, from `start_line` on. It can be read any number of times.

    `content` is that of an `InMemoryFile`, or None.
    """

    def __init__(self, file: Path | InMemoryFile, progress: Progress = ignore_progress) -> None:
        self.path, self.content = (
            (Path(file.name), file.content) if isinstance(file, InMemoryFile) else (Path(file), None)
        )
        self.open_raw: RawOpener = (
            partial(open_bytes, self.content) if isinstance(self.content, bytes) else partial(open_path, self.path)
        )
        self.progress, self.part, self.start_line = progress, "", 1
        self._next_fraction = 0.0

    def reopen(self) -> InputStream:
        """Return a stream of the same bytes, whose progress starts from 0."""
        other = InputStream(self.path, self.progress)
        other.content, other.open_raw = self.content, self.open_raw
        other.part, other.start_line = self.part, self.start_line
        return other

    def make_part(self, part: str, open_raw: RawOpener) -> InputStream:
        """Return a stream of the sheet or member `part`, whose bytes `open_raw` opens."""
        child = InputStream(self.path, lambda _, fraction: self.report_progress(fraction))
        child.part, child.open_raw = part, open_raw
        return child

    def make_memory_part(self, part: str, get_data: Callable[[], bytes]) -> InputStream:
        """Return a stream of `part`, whose bytes `get_data` returns."""
        return self.make_part(part, lambda: open_bytes(get_data()))

    def slice_from_line(self, line: int) -> InputStream:
        """Return a stream of the text from `line` on."""
        remainder = self.make_part(self.part, self.open_raw)
        remainder.start_line = line
        return remainder

    def make_error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(cause, self.path, line, self.part)

    def report_progress(self, fraction: float) -> None:
        if fraction >= self._next_fraction:
            self.progress(f"Reading {self.path.name}", fraction)
            self._next_fraction = min(fraction + 0.01, 1.0)

    @contextmanager
    def _open_decompressed(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        """Yield the decompressed stream, and a function that returns the fraction read."""
        try:
            with self.open_raw() as (file, size):
                decompress = next(
                    (opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, file.peek(10))), None
                )
                yield cast(BinaryIO, decompress(file) if decompress else file), lambda: file.tell() / max(size, 1)
        except FileNotFoundError:
            raise self.make_error("there is no such file") from None
        except _DECOMPRESSION_ERRORS:
            raise self.make_error("the compressed file is cut off or damaged; copy or download it again") from None
        except OSError as error:
            raise self.make_error(f"cannot be read: {error.strerror or error}") from None

    @contextmanager
    def open_binary(self) -> Iterator[BinaryIO]:
        """Yield the decompressed stream. An I/O or decompression error while it is read becomes an `InputError`."""
        with self._open_decompressed() as (file, _):
            yield file

    @cached_property
    def sample(self) -> bytes:
        """The first bytes, from which a binary format is detected."""
        with self.open_binary() as file:
            return file.read(_SIGNATURE_BYTES)

    @contextmanager
    def _open_decoded(self) -> Iterator[tuple[Iterator[str], Callable[[], float]]]:
        with self._open_decompressed() as (file, get_fraction):
            try:
                yield iter_decoded_blocks(file), get_fraction
            except UnicodeError:
                raise self.make_error(_BINARY_MESSAGE) from None

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[tuple[TextIO, Callable[[], float]]]:
        """Yield the text stream, which is not seekable, and a function that returns the fraction read.

        `newline` is as for the built-in `open`.
        """
        with (
            self._open_decoded() as (blocks, get_fraction),
            io.TextIOWrapper(io.BufferedReader(Utf8Reader(blocks)), "utf-8", newline=newline) as text,
        ):
            yield text, get_fraction

    def _reject_binary(self, text: str, line: int) -> None:
        if "\0" in text:
            raise self.make_error(
                f"there is a NUL byte, so {_BINARY_MESSAGE}", line + text.count("\n", 0, text.index("\0"))
            )

    def _iter_whole_lines(self, report_progress: bool) -> Iterator[str]:
        """Yield the text in chunks of whole lines, with every line end translated to a line feed."""
        newlines, pending, fraction = io.IncrementalNewlineDecoder(None, translate=True), list[str](), 0.0
        with self._open_decoded() as (blocks, get_fraction):
            for text in map(newlines.decode, blocks):
                if report_progress:
                    self.report_progress(fraction)
                fraction, end = get_fraction(), text.rfind("\n") + 1
                if end:
                    yield "".join([*pending, text[:end]])
                    pending.clear()
                pending.append(text[end:])
        yield "".join(pending) + newlines.decode("", final=True)

    def _iter_chunks(self, first_line: int, report_progress: bool) -> Iterator[str]:
        """Yield the text from `first_line` on, in chunks of whole lines. An unterminated last line is one chunk."""
        skip_count = first_line - 1
        for chunk in self._iter_whole_lines(report_progress):
            if skip_count:
                *skipped_lines, chunk = chunk.split("\n", skip_count)
                skip_count -= len(skipped_lines)
            if chunk and not skip_count:
                yield chunk.removeprefix(_BYTE_ORDER_MARK).replace("\n" + _BYTE_ORDER_MARK, "\n")

    def iter_all_lines(self, report_progress: bool = True) -> Iterator[Line]:
        """Yield every line with its line end, except for very long runs of blank lines."""
        number = self.start_line
        for chunk in self._iter_chunks(number, report_progress):
            self._reject_binary(chunk, number)
            if (
                len(chunk) >= BLOCK_BYTES // 2
                and not chunk[:40].strip(BLANK_CHARACTERS)
                and not chunk.strip(BLANK_CHARACTERS)
            ):
                number += chunk.count("\n")
                continue
            start = 0
            while start < len(chunk):
                end = chunk.find("\n", start) + 1 or len(chunk)
                yield Line(number, chunk[start:end])
                start, number = end, number + 1

    def iter_lines(self, report_progress: bool = True, blank_characters: str = BLANK_CHARACTERS) -> Iterator[Line]:
        """Yield the lines that contain more than `blank_characters`."""
        return (
            line
            for line in self.iter_all_lines(report_progress)
            if line.text[:40].strip(blank_characters) or line.text.strip(blank_characters)
        )

    def iter_blocks(self, first_line: int) -> Iterator[Line]:
        """Yield the text from `first_line` on, in blocks of many lines. An unterminated last line is one block."""
        for chunk in self._iter_chunks(first_line, report_progress=True):
            self._reject_binary(chunk, first_line)
            yield Line(first_line, chunk)
            first_line += chunk.count("\n")

    @cached_property
    def head(self) -> list[Line]:
        """The first non-blank lines, from which a text format is detected."""
        with closing(self.iter_lines(report_progress=False)) as lines:  # type: ignore[type-var]
            head = list(islice(lines, _HEAD_LINE_COUNT))
        if not head:
            raise self.make_error("the file is empty")
        return head
