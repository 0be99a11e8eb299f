"""Reading a project file. Nothing in it is executed: it holds only text, numbers and JSON."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress
from taxoheat.curation.document import Document, ProjectData
from taxoheat.curation.history import CurationWork, Edit, History
from taxoheat.formats.project_file import APPLICATION_ID
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.distances import Distances
from taxoheat.model.entries import Entries, TaxonomyTable
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.phylogeny import Tree
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.storage import bulk, migration, rows, schema
from taxoheat.storage.rows import parse_texts, read_properties
from taxoheat.storage.schema import require_valid
from taxoheat.storage.writer import MeasureKey, StoredView

type SourceLoader = Callable[[str, Sequence[Path], Sequence[Mapping[str, Any]]], Iterator[Dataset]]
"""Reloads a project's data, given the data set's name, its source files, and the read options to try."""


@dataclass(frozen=True, eq=False)
class StoredProject:
    """A project as read, with what a writer needs to continue writing its file.

    `measures` are those that are complete in the file.
    """

    path: Path
    version: int
    revision: str
    project_data: ProjectData
    view: StoredView
    measures: dict[MeasureKey, Distances]

    def to_document(self) -> Document:
        document = Document(self.project_data)
        document.dataset, document.tree = self.apply_view(document.dataset), self.view.tree
        return document

    def apply_view(self, dataset: Dataset) -> Dataset:
        """Return `dataset` with its additional measures, and with the marker and the measures that were active."""
        markers, notices, active_measures = [], dataset.notices, self.view.values.get("measures", {})
        for marker_index, marker in enumerate(dataset.markers):
            for (owner_index, name), distances in self.measures.items():
                if owner_index == marker_index and name != LOADED_MEASURE and len(distances) == len(marker):
                    marker = marker.with_measure(name, distances)
            active_measure = active_measures.get(marker.name, LOADED_MEASURE)
            if active_measure not in marker.measures:
                notices += (
                    f"The project was closed before the distances '{active_measure}' were saved. Measure them again.",
                )
                active_measure = LOADED_MEASURE
            settings = self.view.values.get("measure_settings", {}).get(marker.name, {})
            markers.append(replace(marker.with_measure(active_measure), settings=settings))
        active_marker = self.view.values.get("marker")
        active_index = next(
            (marker_index for marker_index, marker in enumerate(markers) if marker.name == active_marker), 0
        )
        return replace(dataset, markers=tuple(markers), active_marker_index=active_index, notices=notices)


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the project at `path` for reading. Any error in the file is raised as one `InputError`."""
    try:
        if not path.is_file():
            raise InputError("there is no such file", path)
        with closing(schema.connect_database(path)) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise InputError("this is not a Taxoheat project", path)
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > schema.VERSION:
                cause = f"a newer Taxoheat wrote this project (format {version}; this one reads {schema.VERSION})"
                raise InputError(f"{cause}. Upgrade to open it", path)
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            required_tables = schema.TABLES.keys() - migration.get_absent_tables(version)
            require_valid(tables >= required_tables, "a table is missing")
            for table in required_tables - set(schema.BULK_TABLES):
                require_valid(
                    db.execute(f"PRAGMA quick_check({table})").fetchone() == ("ok",), f"the table '{table}' is corrupt"
                )
            if version < schema.VERSION:
                migration.create_migration_views(db, version)
            db.execute("PRAGMA query_only = ON")
            yield db
    except InputError:
        raise
    except (sqlite3.Error, OSError, ValueError, TypeError, LookupError, AttributeError) as error:
        code = schema.get_error_code(error)
        if isinstance(error, OSError) or code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY):
            raise InputError(f"cannot be read: {schema.describe_cause(error)}", path) from error
        if code == sqlite3.SQLITE_CANTOPEN:
            raise InputError("cannot be read: the file could not be opened; check its permissions", path) from error
        cause = f"this file is damaged, or is not a Taxoheat project ({error}). It has been left as it is"
        raise InputError(cause, path) from error


def _pad_texts(texts: tuple[str, ...], length: int) -> tuple[str, ...]:
    return texts[:length] + ("",) * (length - len(texts))


def _read_name_rule(properties: dict[str, Any]) -> NameRule:
    return NameRule(frozenset(properties["placeholders"]), frozenset(properties["real_names"]))


def _read_history(
    db: sqlite3.Connection, properties: dict[str, Any], entry_count: int, path: Path
) -> tuple[Curation, History, Curation]:
    """Return the loaded states of all entries, the history, and the current states."""
    ranks, start, rule = tuple(properties["ranks"]), rows.parse_extent(properties["start"]), _read_name_rule(properties)
    steps: dict[int, dict[int, EntryState]] = defaultdict(dict)
    parse_state = cache(rows.parse_state)  # many entries share a state
    query = "SELECT edit, entry, lineage, excluded, trusted, note, details FROM states ORDER BY rowid"
    for edit_number, entry, *cells in db.execute(query):
        steps[edit_number][entry] = parse_state(*cells)
    pad_state = cache(lambda state: replace(state, lineage=_pad_texts(state.lineage, len(ranks))))
    loaded = Curation(ranks, tuple(pad_state(steps[0][entry]) for entry in range(entry_count)), rule)
    curation = replace(loaded, states=loaded.states[: start.entries]).with_ranks(start.ranks)
    states, edits, position = dict(enumerate(curation.states)), list[Edit](), properties["position"]
    query = "SELECT edit, label, why, made, author, extent, details FROM edits ORDER BY edit"
    for edit_number, label, reason, timestamp, author, fields, details in db.execute(query):
        after, extent = steps[edit_number], rows.parse_extent(json.loads(fields))
        require_valid(edit_number == len(edits) + 1, "an edit is missing")
        is_consistent = all(
            0 <= entry < entry_count and len(state.lineage) == len(extent.ranks) for entry, state in after.items()
        )
        require_valid(is_consistent, "a state fits no entry")
        before = {entry: states[entry] for entry in after if entry in states}
        edit = rows.with_details(
            Edit(label, before, after, extent, reason, author, datetime.fromisoformat(timestamp)),
            details,
            path.resolve(),
        )
        require_valid(after or edit.checklist or extent != (edits[-1].extent if edits else start), "an edit is missing")
        edits.append(edit)
        states.update(after)
        if edit_number == position:
            curation = Curation(extent.ranks, tuple(states[entry] for entry in range(extent.entries)), rule)
    require_valid(0 <= position <= len(edits), "an edit is missing")
    return loaded, History(start, tuple(edits), position), curation


def _read_entries(db: sqlite3.Connection, properties: dict[str, Any]) -> Entries:
    ranks, headings = tuple(properties["ranks"]), properties["columns"]
    records = db.execute("SELECT id, lineage, cells FROM taxonomy ORDER BY row").fetchall()
    table_ids, lineages, cells = zip(*records, strict=True)
    parse_lineage = cache(lambda text: _pad_texts(parse_texts(text), len(ranks)))
    parse_cells = cache(lambda text: _pad_texts(parse_texts(text), len(headings)))
    columns = dict(zip(headings, zip(*map(parse_cells, cells), strict=True), strict=True))
    table = TaxonomyTable(table_ids, ranks, tuple(map(parse_lineage, lineages)), columns, _read_name_rule(properties))
    records = db.execute("SELECT id, ifnull(taxonomy_row, -1) FROM entries ORDER BY entry").fetchall()
    ids, table_rows = zip(*records, strict=True)
    require_valid(min(table_rows) >= -1 and max(table_rows) < len(table_ids), "an entry's row is missing")
    return Entries(ids, table, np.array(table_rows, np.intp))


def read_curation_work(path: Path | str) -> CurationWork:
    """Return the entries, sequences, curation and history of the project at `path`, without its distances."""
    with open_database(Path(path)) as db:
        db.execute("BEGIN")
        properties = read_properties(db)
        entries, markers = _read_entries(db, properties), rows.read_markers(db)
        for marker_index, marker in enumerate(markers):
            if db.execute("SELECT 1 FROM measures WHERE marker = ?", [marker_index]).fetchone():
                ids = tuple(entries.ids[entry] for entry in marker.members.tolist())
                markers[marker_index] = _with_sequences(db, marker_index, marker, ids)
        loaded, history, curation = _read_history(db, properties, len(entries), Path(path))
        entry_count = len(curation.states)
        loaded = replace(loaded, states=loaded.states[:entry_count]).with_ranks(curation.ranks)
        return CurationWork(
            properties["name"],
            entries.ids[:entry_count],
            loaded,
            curation,
            history,
            entries=entries,
            markers=tuple(markers),
            phylogeny=rows.read_tree(db, schema.ACTIVE_TREE) or rows.read_tree(db, schema.IMPORTED_TREE),
        )


def _with_sequences(db: sqlite3.Connection, marker_index: int, marker: Marker, ids: tuple[str, ...]) -> Marker:
    alignment, sequences = bulk.read_alignment(db, marker_index, ids), bulk.read_sequences(db, marker_index, ids)
    return replace(marker, alignment=alignment, sequences=sequences)


def read_revision(path: Path) -> str:
    with open_database(path) as db:
        return read_properties(db)["revision"]


def read_project(path: Path, load_sources: SourceLoader, progress: Progress) -> StoredProject:
    """Read the project at `path`."""
    with open_database(path) as db:
        db.execute("BEGIN")  # a consistent snapshot, even if a window is editing the file
        properties = read_properties(db)
        entries = _read_entries(db, properties)
        loaded, history, _ = _read_history(db, properties, len(entries), path)
        imported, active_tree = rows.read_tree(db, schema.IMPORTED_TREE), rows.read_tree(db, schema.ACTIVE_TREE)
        empty_markers = rows.read_markers(db)
        measure_rows = db.execute("SELECT marker, measure, rows, parameters FROM measures ORDER BY rowid").fetchall()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        db.execute("COMMIT")
        project_path = path.resolve()
        sources = tuple(rows.resolve_portable_path(source, project_path) for source in properties["sources"])
        reload_dataset = cache(lambda: _reload_dataset(project_path, properties, sources, load_sources, progress))
        markers, measures = [], dict[MeasureKey, Distances]()
        for marker_index, empty_marker in enumerate(empty_markers):
            ids = tuple(entries.ids[entry] for entry in empty_marker.members.tolist())
            marker_measures = [row[1:] for row in measure_rows if row[0] == marker_index]
            if any(measure == LOADED_MEASURE for measure, *_ in marker_measures):
                marker = _read_marker(db, marker_index, empty_marker, ids, marker_measures, progress)
                measures |= {(marker_index, measure): distances for measure, distances in marker.measures.items()}
            else:
                marker = replace(
                    reload_dataset().markers[marker_index],
                    name=empty_marker.name,
                    demarcation=empty_marker.demarcation,
                    derivation=empty_marker.derivation,
                )
            markers.append(
                replace(marker, measures={LOADED_MEASURE: marker.measures[LOADED_MEASURE]}, measure=LOADED_MEASURE)
            )
            require_valid(markers[-1].distances.ids == ids, "the distances fit no entries")
        require_valid(
            tuple(map(len, markers)) == history.get_extent_at(len(history.edits)).markers, "a marker is missing"
        )
        notices, options = tuple(properties["notices"]), properties["read_options"]
        dataset = Dataset(entries, tuple(markers), 0, properties["name"], sources, notices, imported, options)
        dataset = replace(dataset, trusted_column=properties.get("trusted_column"))
        tree = Tree(properties["tree"], active_tree, entries.ids[: history.extent.entries]) if active_tree else None
        project_data = ProjectData(dataset, loaded, history)
        return StoredProject(
            project_path, version, properties["revision"], project_data, StoredView(properties, tree), measures
        )


def _read_marker(
    db: sqlite3.Connection,
    marker_index: int,
    empty_marker: Marker,
    ids: tuple[str, ...],
    measure_rows: Sequence[tuple[str, int, str | None]],
    progress: Progress,
) -> Marker:
    """Return `empty_marker` with its sequences and the measures of `measure_rows`, which may omit its last rows."""
    marker = _with_sequences(db, marker_index, empty_marker, ids)
    alignment, measures = marker.alignment, dict[str, Distances]()
    for measure, row_count, parameters in measure_rows:
        if parameters is None:
            measures[measure] = bulk.read_matrix(db, marker_index, measure, ids[:row_count], progress)
        elif alignment and row_count == len(ids):
            packed = bulk.read_packed(db, marker_index, measure, parameters, alignment)
            measures |= {measure: packed} if packed else {}
    for measure, distances in measures.items():
        distances.persistent_cache.update(bulk.read_results(db, marker_index, measure))
    return replace(marker, measures=measures)


def _reload_dataset(
    path: Path, properties: dict[str, Any], sources: Sequence[Path], load_sources: SourceLoader, progress: Progress
) -> Dataset:
    """Reload the data from their origin, for a file whose writer terminated before the distances were written."""

    def read_origin() -> Iterator[Dataset]:
        if properties.get("origin"):
            with suppress(InputError):
                yield read_project(
                    rows.resolve_portable_path(properties["origin"], path), load_sources, progress
                ).project_data.dataset

    option_candidates = [properties["read_options"], *properties.get("other_read_options", ())]
    for dataset in chain(read_origin(), load_sources(properties["name"], sources, option_candidates)):
        if [bulk.compute_fingerprint(marker.measures[LOADED_MEASURE]) for marker in dataset.markers] == properties[
            "fingerprints"
        ]:
            return dataset
    raise InputError(
        f"the edits are safe in this file, but its distances were not yet written, and {properties['name']} has "
        "moved or changed. Open the data, choose File › Carry on from an older project, and pick this file",
        path,
    )
