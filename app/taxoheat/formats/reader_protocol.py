"""What a reader receives besides its input stream, and what it returns besides its content."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from taxoheat.formats.detected_format import DetectedFormat
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions


@dataclass(frozen=True)
class ReadContext:
    """The options to apply, the list that receives notices and, for a taxonomy, the ids to join it to."""

    options: ReadOptions
    notices: NoticeList
    data_ids: Sequence[str] = ()


@dataclass(frozen=True)
class ParsedContent[T]:
    """The result of a reader that detects structure, or that may stop at `remainder_line`, before the end of the file.

    Other readers return their content alone.
    """

    content: T
    detected: DetectedFormat = field(default_factory=DetectedFormat)
    remainder_line: int | None = None
