"""The sequences in the rows of a file, by marker."""

from collections import defaultdict
from collections.abc import Callable

from taxoheat.core.messages import Message
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.sequences.alignments import SequenceCollector
from taxoheat.formats.taxonomies.columns.column_types import extract_marker_name, is_filled
from taxoheat.formats.taxonomies.selection import RowSelection
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.marker import DEFAULT_MARKER_NAME
from taxoheat.model.sequences import AnySequences

type SequencesByMarker = dict[str, AnySequences]
"""The sequences of each marker, in descending order of sequence count."""


def group_by_marker(
    source: InputStream,
    context: ReadContext,
    selection: RowSelection,
    build: Callable[[SequenceCollector], AnySequences] = SequenceCollector.to_sequences,
) -> SequencesByMarker:
    """Return the sequences in `selection` by marker, converted by `build`. Rows without a sequence are skipped."""
    fields, mapping = selection.fields, selection.mapping
    records: dict[str, SequenceCollector] = defaultdict(lambda: SequenceCollector(source, context.notices))
    for row, (name, marker) in enumerate(zip(selection.ids, selection.markers, strict=True)):
        line = fields.get_line_number(row) or 0
        if fields.sequences is not None:
            records[marker or DEFAULT_MARKER_NAME].add_sequence(name, line, fields.sequences[row])
        for index in mapping.sequences:
            text = fields.columns[index][row]
            if is_filled(text) and text.strip("-"):
                collector = records[
                    extract_marker_name(fields.names[index]) if mapping.sequences[1:] else marker or DEFAULT_MARKER_NAME
                ]
                collector.start_sequence(name, line)
                collector.extend_sequence(text, line)
    if not records:
        raise source.make_error(
            Message(t"there are no sequences; if a column holds them, say which with {refer_to_option('columns')}")
        )
    names = sorted(records, key=lambda marker: -len(records[marker].ids))
    if len(names) > 1:
        counts = ", ".join(f"{marker} ({len(records[marker].ids):,})" for marker in names)
        hint = Message(t"To read only one, set {refer_to_option('where')} when you open the file.")
        context.notices.add(Message(t"the markers are {counts}. The first is in use. {hint}"))
    return {marker: build(records[marker]) for marker in names}
