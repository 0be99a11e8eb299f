"""The invariant of every table reader: each record of the file is either read or omitted for a stated reason."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from taxoheat.formats.notices import NoticeList
from taxoheat.formats.text.input_stream import InputStream


@dataclass
class RecordCounter:
    """Counts the records that enter a stage of reading, and those that the stage omits."""

    source: InputStream
    notices: NoticeList
    total_count: int = 0
    omitted_count: int = 0

    def count_records[T](self, records: Iterable[T]) -> Iterator[T]:
        """Yield `records`, and add each to `total_count`."""
        for record in records:
            self.total_count += 1
            yield record

    def omit_records(self, count: int, notice: str) -> None:
        """Account for `count` omitted records, and report them with `notice` unless there are none."""
        self.omitted_count += count
        if count:
            self.notices.add(notice)

    def verify_count(self, read_count: int) -> None:
        """Raise `InputError` unless `read_count` and the omitted records add up to the total."""
        if read_count + self.omitted_count != self.total_count:
            raise self.source.make_error(
                f"of {self.total_count:,} records, {read_count:,} were read and {self.omitted_count:,} were left out; "
                "this is a bug in Taxoheat, please report it"
            )
