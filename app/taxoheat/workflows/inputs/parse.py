"""Stage 2 of loading: parsing the detected files."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.formats.detected_format import DetectedFormat, attach_formats_by_role
from taxoheat.formats.detection import DetectedFile
from taxoheat.formats.format_table import DATA, TAXONOMY, TREE
from taxoheat.formats.options import MARKER, find_name_index
from taxoheat.formats.parsing import ReadResult, resolve_values
from taxoheat.formats.reading import parse_file
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.formats.taxonomies.selection import RowCondition, parse_conditions
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import Alignment, Sequences


def parse_inputs(files: Mapping[str, DetectedFile], data: ReadResult | None = None) -> dict[str, ReadResult]:
    """Return the content of each role in `files`. `data` replaces the file of the data role.

    An `InputError` carries the formats detected so far; see `get_formats_by_role`.
    """
    results, formats = {DATA: data} if data else {}, dict.fromkeys(files, DetectedFormat())
    for role in (TREE, DATA, TAXONOMY):  # the ids of the data determine the id column of the taxonomy
        if role in files and role not in results:
            with attach_formats_by_role(formats, role):
                results[role] = parse_file(files[role], role, results[DATA] if role == TAXONOMY else None)
            formats[role] = results[role].detected
    table = results[TAXONOMY].content if TAXONOMY in results else None
    assert isinstance(table, TaxonomyTable | None)
    with attach_formats_by_role(formats, DATA):
        data = resolve_values(results[DATA], table)
    if table and (conditions := parse_conditions(files[TAXONOMY].source, files[TAXONOMY].options)):
        with attach_formats_by_role(formats | {DATA: data.detected}):
            data = _filter_markers(_filter_entries(data, table), conditions, formats[TAXONOMY])
    return results | {DATA: data}


def collect_notices(results: Mapping[str, ReadResult]) -> tuple[str, ...]:
    """Return the distinct notices of the data, the taxonomy and the tree in `results`, in that order."""
    roles = (role for role in (DATA, TAXONOMY, TREE) if role in results)
    return tuple(dict.fromkeys(notice for role in roles for notice in results[role].notices))


def _filter_entries(data: ReadResult, table: TaxonomyTable) -> ReadResult:
    """Return `data` without the entries and the markers that have no row in the filtered `table`."""
    ids = data.ids
    matched_ids = {name for name, row in zip(ids, match_table(ids, table).rows, strict=True) if row >= 0}

    def find_matched_rows(content: DistanceMatrix | Alignment | Sequences) -> Indices:
        return np.flatnonzero([name in matched_ids for name in content.ids])

    if isinstance(data.content, DistanceMatrix):
        return replace(data, content=data.content.to_dense(find_matched_rows(data.content)))
    assert isinstance(data.content, Alignment | Sequences)
    if not data.markers:
        return replace(data, content=data.content.get_subset(find_matched_rows(data.content)))
    markers = {
        name: sequences.get_subset(find_matched_rows(sequences))
        for name, sequences in data.markers.items()
        if len(find_matched_rows(sequences))
    }
    return replace(data, content=next(iter(markers.values())), markers=markers)


def _filter_markers(data: ReadResult, conditions: list[RowCondition], taxonomy_format: DetectedFormat) -> ReadResult:
    """Return `data` without the markers that fail those of `conditions` that test the taxonomy's marker column."""
    markers = data.markers
    for condition in conditions:
        column = find_name_index(condition.column, taxonomy_format.columns)
        if column is not None and taxonomy_format.roles[column] == MARKER:
            markers = {name: sequences for name, sequences in markers.items() if condition.is_match(name)} or markers
    return replace(data, content=next(iter(markers.values()), data.content), markers=markers)
