"""The options that override what is detected in a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from taxoheat.core.messages import Message, OptionReference
from taxoheat.formats.text.cells import format_examples, quote_excerpt, split_cells
from taxoheat.formats.text.input_stream import InputStream

DIAGONAL_VALUES = frozendict({"distance": 0.0, "fraction": 1.0, "percent": 100.0})
"""The value of an entry compared with itself, for each kind of value."""

VALUE_KINDS = frozendict(
    {"distance": "Distances", "fraction": "Similarities, 0 to 1", "percent": "Percent similarities"}
)

LAYOUTS = frozendict(
    {"grid": "Grid", "pairs": "List of pairs", "phylip": "PHYLIP matrix", "unaligned": "FASTA, to be aligned"}
)
"""The readers that the `layout` option can select. The other formats have an unambiguous signature."""

COLUMN_ROLES = ID, RANK, LINEAGE, SEQUENCE, MARKER, METADATA = "id", "rank", "lineage", "sequence", "marker", "metadata"
"""The roles of a table column or a FASTA header field."""

OPTION_LABELS = frozendict(
    {
        "layout": "Read as",
        "matrix": "Matrix or sheet",
        "values": "Values",
        "value_column": "Value column",
        "sheet": "Sheet",
        "id_column": "Id column",
        "columns": "Columns",
        "where": "Only rows",
        "ranks": "Ranks",
        "placeholders": "Placeholders",
        "real_names": "Real names",
    }
)
"""The label of each `ReadOptions` field in the import dialog."""

_CHOICES = {"values": VALUE_KINDS, "layout": LAYOUTS}


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading a file. Each is a command-line option and a field of the import dialog.

    An empty option is detected from the file. `columns` contains items such as `realm=metadata`, and `where` items such
    as `marker_code=COI-5P` or `genus!=Apis`.
    """

    values: str | None = None
    layout: str | None = None
    matrix: str | None = None
    value_column: str | None = None
    sheet: str | None = None
    id_column: str | None = None
    columns: Sequence[str] = ()
    where: Sequence[str] = ()
    ranks: Sequence[str] = ()
    placeholders: Sequence[str] = ()
    real_names: Sequence[str] = ()

    @property
    def has_mapping(self) -> bool:
        return self != self.drop_mapping()

    def drop_mapping(self) -> ReadOptions:
        """Return a copy without the column mapping options, for reading the data when they refer to another file."""
        empty = {name: () for name in ("columns", "where", "ranks") if getattr(self, name)}
        return replace(self, id_column=None, **empty)  # type: ignore[arg-type]

    def drop_part_selection(self) -> ReadOptions:
        """Return a copy without `matrix` and `sheet`, for reading the part that they have selected."""
        return replace(self, matrix=None, sheet=None)


def refer_to_option(name: str, value: str | None = None) -> OptionReference:
    """Return a reference to the `ReadOptions` field `name`, with `value` if given, for use in a `Message`."""
    value_text = "" if value is None else f": {_CHOICES[name].get(value, value) if name in _CHOICES else value}"
    return OptionReference(name, value, f"“{OPTION_LABELS[name]}{value_text}”")


def parse_list(text: str) -> tuple[str, ...]:
    """Return the items of the comma-separated `text`. An item that contains a comma is in double quotes."""
    return tuple(filter(None, split_cells(text, ",")))


def find_name_index(query: str, names: Sequence[str], allow_number: bool = True) -> int | None:
    """Return the index of `query` in `names`, or None.

    An exact match takes precedence over a case-insensitive one, and then, if `allow_number`, a 1-based number.
    """
    numbers = [str(index + 1) for index in range(len(names))] if allow_number else []
    for candidates in (names, [name.casefold() for name in names], numbers):
        for variant in (query, query.casefold()):
            if variant in candidates:
                return candidates.index(variant)
    return None


def require_name_index(source: InputStream, requested: str, names: Sequence[str], option: OptionReference) -> int:
    """Return the index of `requested` in `names`, or raise an `InputError` for `source` that names `option`."""
    index = find_name_index(requested, names)
    if index is None:
        raise source.make_error(
            Message(t"{option} {quote_excerpt(requested)} is not in the file, which has {format_examples(names, 30)}")
        )
    return index
