"""Handling of duplicate ids, shared by all formats."""

from collections.abc import Callable, Sequence

from taxoheat.formats.notices import NoticeList
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream


def deduplicate_ids(
    source: InputStream,
    notices: NoticeList,
    ids: Sequence[str],
    lines: Sequence[int] | None,
    is_same: Callable[[int, int], bool],
    add_notice: bool = True,
) -> list[int]:
    """Return the index of the first occurrence of each of `ids`.

    Duplicates for which `is_same` is true are dropped, with a notice if `add_notice`. Others raise `InputError`.
    """
    first_indices: dict[str, int] = {}
    duplicates: dict[str, None] = {}
    for index, name in enumerate(ids):
        line = lines[index] if lines else None
        if not name:
            raise source.make_error("an id is missing", line)
        first = first_indices.setdefault(name, index)
        if first != index:
            if not is_same(first, index):
                locations = (
                    f"lines {lines[first]} and {line}" if lines and line else f"rows {first + 1} and {index + 1}"
                )
                raise source.make_error(
                    f"the id {quote_excerpt(name)} occurs twice with different data, in {locations}", line
                )
            duplicates[name] = None
    if duplicates and add_notice:
        notices.add(f"identical repeats were read once: {format_examples(duplicates)}.")
    return list(first_indices.values())
