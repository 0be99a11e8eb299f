"""Decoding a byte stream in UTF-8, UTF-16 or Windows-1252, one block at a time."""

import io
from collections.abc import Buffer, Iterator
from typing import BinaryIO

lazy from charset_normalizer import from_bytes
lazy from charset_normalizer.utils import identify_sig_or_bom

BLOCK_BYTES = 1 << 21
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _read_block(file: BinaryIO) -> bytes:
    """Return about `BLOCK_BYTES` of `file`. Two ASCII bytes at an even offset end a character in every encoding."""
    pieces = [file.read(BLOCK_BYTES)]
    while not pieces[-1][-2:].isascii():
        pieces.append(file.read(2))
    return b"".join(pieces)


def iter_decoded_blocks(file: BinaryIO) -> Iterator[str]:
    """Yield the text of `file` in blocks. Raise `UnicodeError` if a block is valid in none of the encodings."""
    block = _read_block(file)
    _, byte_order_mark = identify_sig_or_bom(block)
    block = block.removeprefix(byte_order_mark)
    while block:
        # Ids and sequences are not prose, so limit the heuristic to one character: successful decoding decides.
        match = from_bytes(
            byte_order_mark + block, 1, 1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if match is None:
            raise UnicodeError
        yield str(match)
        block = _read_block(file)


class Utf8Reader(io.RawIOBase):
    """The text `blocks` as a stream of UTF-8, for parsers that need a file object."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._block = blocks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        while not (size := self._block.readinto(buffer)) and (text := next(self._blocks, None)) is not None:
            self._block = io.BytesIO(text.encode())
        return size
