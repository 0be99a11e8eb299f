"""The columns of a taxonomy file that mark entries as trusted, excluded or confirmed.

Trust is read from the column that the user names, or else from the first of `TRUST_COLUMNS` in which every cell parses
as a boolean. The other two marks, and the curator's notes, are read only from a file that Taxoheat exported.
"""

import re
from collections.abc import Collection
from functools import cache
from itertools import starmap

from taxoheat.core.errors import InputError
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.finding import PLACEMENT_TOPIC, DecisionKey
from taxoheat.model.taxonomy import Lineage, format_lineage

TRUSTED, CONFIRMED, STATUS, ORIGINAL = "trusted", "confirmed", "status", "original"
NOTE = "curator_note"  # not `note`, which many taxonomies already have
UNCHANGED, PROPOSED, EDITED, EXCLUDED = "unchanged", "proposed", "edited", "excluded"  # the statuses
TRUST_COLUMNS = (TRUSTED, "is_type", "type", "type_strain", "type_material", "type_status", "typestatus")

_YES = re.compile(
    r"y(es)?|t(rue)?|1(\.0)?|x|trusted|(ex[- ]?)?(holo|lecto|neo|syn|epi|iso|para|paralecto|allo)?type(\b.*)?", re.I
)
_NO = re.compile(r"|no?|f(alse)?|0(\.0)?|-|n/?a|nan|none|(non|not)[- ](a )?type.*", re.I)


def is_export(columns: Collection[str]) -> bool:
    return STATUS in columns and ORIGINAL in columns


def build_export_columns(table: TaxonomyTable) -> dict[str, tuple[str, ...]]:
    """Return the metadata columns of `table`, preceded by `status` and `original`, which end an export's ranks."""
    return {
        STATUS: (UNCHANGED,) * len(table.ids),
        ORIGINAL: tuple(map(format_lineage, table.lineages)),
        **table.columns,
    }


def read_marks(dataset: Dataset, trusted_column: str | None = None) -> tuple[Curation, tuple[str, ...]]:
    """Return the curation that the taxonomy file of `dataset` records, and notices about the marks."""
    entry_count, columns = len(dataset), dataset.entries.table.columns
    is_exported = is_export(columns)
    trusted, notices = _read_trusted(dataset, trusted_column)
    excluded = (
        [cell == EXCLUDED for cell in dataset.entries.get_column(STATUS)] if is_exported else [False] * entry_count
    )
    confirmed = _parse_booleans(dataset, CONFIRMED) if is_exported and CONFIRMED in columns else [False] * entry_count
    if any(excluded):
        notices += (f"Excluded, as the column '{STATUS}' says: {sum(excluded):,} of {entry_count:,} entries.",)
    notes = dataset.entries.get_column(NOTE) if is_exported and NOTE in columns else [""] * entry_count
    marks = zip(dataset.entries.taxonomy.lineages, excluded, trusted, confirmed, notes, strict=True)
    placements = frozenset(DecisionKey(PLACEMENT_TOPIC, marker.name) for marker in dataset.markers)

    @cache  # many entries share a state
    def make_state(lineage: Lineage, excluded: bool, trusted: bool, confirmed: bool, note: str) -> EntryState:
        return EntryState(lineage, excluded, trusted, placements if confirmed else frozenset(), note=note)

    states = tuple(starmap(make_state, marks))
    return Curation(dataset.entries.table.ranks, states, dataset.entries.table.rule), notices


def is_yes(cell: str) -> bool:
    return bool(_YES.fullmatch(cell.strip()))


def _parse_booleans(dataset: Dataset, column: str) -> list[bool]:
    return list(map(is_yes, dataset.entries.get_column(column)))


def _read_trusted(dataset: Dataset, requested_column: str | None) -> tuple[list[bool], tuple[str, ...]]:
    path = dataset.sources[-1] if dataset.sources else None
    for candidate in [requested_column] if requested_column else TRUST_COLUMNS:
        column = dataset.entries.find_column_name([candidate])
        if column is None:
            continue
        cells = (cell.strip() for cell in dataset.entries.get_column(column))
        invalid_cell = next((cell for cell in cells if not (_YES.fullmatch(cell) or _NO.fullmatch(cell))), None)
        if invalid_cell is None:
            marks = _parse_booleans(dataset, column)
            return marks, (f"Trusted, as the column '{column}' says: {sum(marks):,} of {len(marks):,} entries.",)
        if requested_column or candidate == TRUSTED:
            raise InputError(
                f"the column '{column}' holds '{invalid_cell}'; write yes or no to say what is trusted", path
            )
    if requested_column:
        raise InputError(f"there is no column '{requested_column}' to read trust from", path)
    return [False] * len(dataset), ()
