"""The tables of a curation: `taxonomy.tsv`, `findings.tsv` and `taxa.tsv`. docs/outputs.md lists their columns."""

import math
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from taxoheat.formats.exports.taxonomies.species import SpeciesRanks
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.formats.taxonomies.columns.marks import (
    CONFIRMED,
    EDITED,
    EXCLUDED,
    NOTE,
    ORIGINAL,
    PROPOSED,
    STATUS,
    TRUST_COLUMNS,
    TRUSTED,
    UNCHANGED,
    is_export,
)
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.finding import Finding, Neighbour, TaxonFinding
from taxoheat.model.taxonomy import Lineage, format_lineage

NEW_COMBINATION, TAXONOMY_ID, REVERSED = "new_combination", "taxonomy_id", "reversed"
_OPTIONAL_COLUMNS = (TAXONOMY_ID, NEW_COMBINATION, CONFIRMED, NOTE, REVERSED)  # written only if a row has a value


def list_metadata_columns(table: TaxonomyTable) -> list[str]:
    """Return the column names of `table`, without those that were generated if it is an export."""
    generated_names = (STATUS, ORIGINAL, TRUSTED, *_OPTIONAL_COLUMNS) if is_export(table.columns) else ()
    return [name for name in table.columns if name not in generated_names]


def build_curated_table(dataset: Dataset, loaded: Curation, curated: Curation, proposed: Curation) -> TaxonomyTable:
    """Return the table of `proposed`, with each entry's status relative to `loaded` and `curated`.

    Rows keep the input order, and a row that matched no entry is unchanged. If the input was itself a curator's export,
    its edits still count as edits.
    """
    table, entry_rows = dataset.entries.table, dataset.entries.rows.tolist()
    entry_by_row = {row: entry for entry, row in enumerate(entry_rows)}
    unlisted = [entry for entry, row in enumerate(entry_rows) if row < 0]
    entries = [entry_by_row.get(row, -1) for row in range(len(table.ids))] + unlisted
    has_trust_changed = any(
        new_state.trusted != old_state.trusted
        for new_state, old_state in zip(proposed.states, loaded.states, strict=True)
    )
    if proposed.trusted.any() and sum(bool(dataset.entries.find_column_name([name])) for name in TRUST_COLUMNS) > 1:
        has_trust_changed = True  # added files mark trust in different columns, of which only one is read back
    rewritten = {STATUS, ORIGINAL, NEW_COMBINATION, CONFIRMED, NOTE, REVERSED} if is_export(table.columns) else set()
    if has_trust_changed:
        rewritten.add(TRUSTED)

    def get_input_column(name: str) -> list[str]:
        return [*table.columns.get(name, [""] * len(table.ids)), *[""] * len(unlisted)]

    def get_edited_column(name: str) -> tuple[str, ...]:
        by_entry = dataset.entries.get_column(name)
        return tuple(
            by_entry[entry] if entry >= 0 else cell for entry, cell in zip(entries, get_input_column(name), strict=True)
        )

    generated = {
        name: get_input_column(name) if name in rewritten else [""] * len(entries)
        for name in (STATUS, ORIGINAL, *_OPTIONAL_COLUMNS, TRUSTED)
    }
    ids = [dataset.ids[entry] if entry >= 0 else table.ids[row] for row, entry in enumerate(entries)]
    lineages = [
        proposed.states[entry].lineage if entry >= 0 else table.lineages[row] for row, entry in enumerate(entries)
    ]
    for row, name in enumerate(table.ids):
        if name != ids[row]:
            generated[TAXONOMY_ID][row] = name
    _fill_decisions(generated, entries, dataset, loaded, curated, proposed)
    _fill_reversed(generated[REVERSED], entries, dataset, proposed)
    marks = [name for name in _OPTIONAL_COLUMNS if any(generated[name])]
    if has_trust_changed:
        marks.append(TRUSTED)
    input_columns = [name for name in dataset.entries.column_names if name not in rewritten]
    headings = _rename_conflicting_columns(input_columns, {"id", *table.ranks, STATUS, ORIGINAL, *marks})
    columns = {name: tuple(generated[name]) for name in (STATUS, ORIGINAL)}
    columns |= {heading: get_edited_column(name) for heading, name in zip(headings, input_columns, strict=True)}
    columns |= {name: tuple(generated[name]) for name in marks}
    former_names = {
        name: [(proposed.ranks[rank], old) for rank, old in state.former_names]
        for name, state in zip(dataset.ids, proposed.states, strict=True)
        if state.former_names and not state.excluded
    }
    return TaxonomyTable(tuple(ids), table.ranks, tuple(lineages), columns, proposed.rule, former_names)


def _fill_decisions(
    columns: dict[str, list[str]],
    entries: Sequence[int],
    dataset: Dataset,
    loaded: Curation,
    curated: Curation,
    proposed: Curation,
) -> None:
    """Fill `columns`, which initially contain an earlier export's values. `entries` has each row's entry, or -1."""
    species = SpeciesRanks(proposed.ranks, proposed.rule)
    organisms, statuses, originals = dataset.entries.descriptions, columns[STATUS], columns[ORIGINAL]
    for row, entry in enumerate(entries):
        initial_lineage = loaded.states[entry].lineage if entry >= 0 else dataset.entries.table.lineages[row]
        was_edited = statuses[row] in (EDITED, EXCLUDED)
        if not was_edited:
            statuses[row], originals[row] = UNCHANGED, format_lineage(initial_lineage)
        if entry < 0:
            continue
        state = proposed.states[entry]
        if state.excluded:
            statuses[row] = EXCLUDED
        elif state.lineage != curated.states[entry].lineage:
            statuses[row] = PROPOSED
        elif was_edited or state.lineage != initial_lineage:
            statuses[row] = UNCHANGED if format_lineage(state.lineage) == originals[row] else EDITED
        if state.lineage != initial_lineage:
            before = _parse_lineage(originals[row], initial_lineage) if was_edited else initial_lineage
            columns[NEW_COMBINATION][row] = _format_flag(
                species.is_new_combination(before, state.lineage, organisms[entry])
            )
        columns[CONFIRMED][row] = _format_flag(bool(state.rejected) and state.is_confirmed)
        columns[TRUSTED][row] = _format_flag(state.trusted)
        columns[NOTE][row] = state.note


def _format_flag(is_marked: bool) -> str:
    return "yes" if is_marked else ""


def _parse_lineage(text: str, default: Lineage) -> Lineage:
    names = text.split(";")
    return default if len(names) > len(default) else (*names, *[""] * (len(default) - len(names)))


def compute_sequence_checksum(residues: bytes) -> str:
    """Return a checksum of `residues` that depends on the strand, so that no export reverses them twice."""
    return f"crc32:{zlib.crc32(residues.replace(b'-', b'').replace(b'U', b'T')):08x}"


def _fill_reversed(cells: list[str], entries: Sequence[int], dataset: Dataset, curation: Curation) -> None:
    reversed_entries = [
        (row, entry) for row, entry in enumerate(entries) if entry >= 0 and curation.states[entry].reversed
    ]
    for marker in dataset.markers if reversed_entries else ():
        sequences, marker_rows = marker.input_sequences, dataset.get_marker_rows(marker)
        for row, entry in reversed_entries:
            if sequences and marker_rows[entry] >= 0 and marker.name in curation.states[entry].reversed:
                checksum = compute_sequence_checksum(bytes(sequences.residues[marker_rows[entry]]))
                cells[row] = " ".join(sorted({*cells[row].split(), checksum}))


def has_decisions(table: TaxonomyTable) -> bool:
    """Return whether `table` is an export that contains a curator's decisions."""
    if not is_export(table.columns):
        return False
    has_marks = any(any(table.columns.get(name, ())) for name in (CONFIRMED, NOTE, TRUSTED))
    return has_marks or not {EDITED, EXCLUDED}.isdisjoint(table.columns[STATUS])


def _rename_conflicting_columns(names: Sequence[str], reserved: set[str]) -> list[str]:
    """Return `names`, with the prefix `previous_` on each that is in `reserved`."""
    used_names = reserved | set(names)
    headings = []
    for name in names:
        if name in reserved:
            while name in used_names:
                name = "previous_" + name
            used_names.add(name)
        headings.append(name)
    return headings


def write_findings(
    path: Path, dataset: Dataset, findings: Iterable[Finding], verdicts: Sequence[str]
) -> tuple[str, ...]:
    ids = dataset.ids

    def format_neighbour(neighbour: Neighbour) -> list[str]:
        return [
            ids[neighbour.entry] if neighbour.entry >= 0 else "",
            "" if math.isnan(neighbour.distance) else f"{neighbour.distance:.6g}",
        ]

    header = "id kind rank confidence current proposed evidence gof new_taxon"
    header += " nearest_own own_distance nearest_other other_distance marker finder action group related site"
    rows = [
        [
            ids[finding.entry],
            finding.kind.value,
            dataset.entries.table.ranks[finding.rank],
            f"{finding.confidence:.3f}",
            format_lineage(finding.current),
            format_lineage(finding.proposed),
            finding.evidence,
            str(verdicts[finding.entry]) if len(verdicts) else "",
            finding.new_taxon,
            *format_neighbour(finding.inside_neighbour),
            *format_neighbour(finding.outside_neighbour),
            finding.marker,
            finding.finder,
            finding.action.value,
            finding.group,
            " | ".join(ids[entry] for entry in finding.related_entries),
            "" if finding.site is None else str(finding.site + 1),
        ]
        for finding in findings
    ]
    return write_table(path, header.split(), rows)


def write_taxa(path: Path, ranks: Sequence[str], findings: Iterable[TaxonFinding]) -> tuple[str, ...]:
    rows = [
        [
            finding.taxon[-1],
            ranks[len(finding.taxon) - 1],
            finding.kind.value,
            finding.detail,
            format_lineage(finding.taxon[:-1]),
        ]
        for finding in findings
    ]
    return write_table(path, ["taxon", "rank", "kind", "detail", "parent"], rows)
