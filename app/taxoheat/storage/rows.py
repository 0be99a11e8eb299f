"""Conversion of a project's entries, states and trees to and from table rows."""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.curation.document import ProjectData
from taxoheat.curation.history import Edit, EditOrigin, MergeCredit
from taxoheat.formats.project_file import APPLICATION_ID
from taxoheat.model.curation import EntryState, Opinion
from taxoheat.model.dataset import DatasetExtent
from taxoheat.model.finding import DecisionKey
from taxoheat.model.marker import Derivation, Marker
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.thresholds import Thresholds
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.storage import schema
from taxoheat.storage.schema import require_valid

type DatabaseRow = tuple[Any, ...]

LARGE_PAGE_ENTRY_COUNT = 10_000  # large pages are faster, but short rows of distances would leave them half empty
_EMPTY_EXTENT = DatasetExtent((), 0, 0, 0, ())
_encode_names = lru_cache(1 << 14)(json.JSONEncoder(ensure_ascii=False).encode)
to_json = json.JSONEncoder(default=lambda array: array.tolist()).encode


def insert_rows(db: sqlite3.Connection, table: str, rows: Iterable[DatabaseRow], column_count: int) -> None:
    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * column_count)})", rows)


def set_properties(db: sqlite3.Connection, **properties: Any) -> None:
    insert_rows(db, "properties", ((key, to_json(value)) for key, value in properties.items()), 2)


def read_properties(db: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM properties")}


def parse_texts(text: str) -> tuple[str, ...]:
    names = tuple(json.loads(text))
    require_valid(all(isinstance(name, str) for name in names), "a name is not text")
    return names


def parse_extent(fields: dict[str, Any]) -> DatasetExtent:
    return DatasetExtent(
        tuple(fields["ranks"]), fields["entries"], fields["rows"], fields["columns"], tuple(fields["markers"])
    )


def to_portable_path(path: Path, project_path: Path) -> str:
    """Return `path` relative to the project's directory, so that they can move together.

    The home directory is never named.
    """
    user_directory = Path.home().resolve()
    if path.is_relative_to(user_directory) and not project_path.is_relative_to(user_directory):
        return (Path("~") / path.relative_to(user_directory)).as_posix()
    if path.anchor != project_path.anchor:  # on another drive
        return path.as_posix()
    return f"./{Path(os.path.relpath(path, project_path.parent)).as_posix()}"


def resolve_portable_path(text: str, project_path: Path) -> Path:
    return (project_path.parent / Path(text).expanduser()).resolve()


def _serialise_state_details(state: EntryState) -> str:
    if not (
        state.rejected or state.deferred or state.reversed or state.metadata or state.opinions or state.former_names
    ):
        return "{}"
    details = {
        "rejected": sorted(state.rejected),
        "deferred": sorted(state.deferred),
        "reversed": sorted(state.reversed),
        "metadata": state.metadata,
        "opinions": state.opinions,
        "former_names": sorted(state.former_names),
    }
    return to_json({name: items for name, items in details.items() if items})


def add_states(db: sqlite3.Connection, edit: int, states: Iterable[tuple[int, EntryState]]) -> None:
    rows = (  # sqlite3 binds an int at once, but looks for an adapter for each bool
        (
            edit,
            int(entry),
            _encode_names(state.lineage),
            int(state.excluded),
            int(state.trusted),
            state.note,
            _serialise_state_details(state),
        )
        for entry, state in states
    )
    insert_rows(db, "states", rows, 7)


def parse_state(lineage: str, excluded: int, trusted: int, note: str, details: str) -> EntryState:
    parts = json.loads(details)
    opinions = (Opinion(*fields) for fields in parts.get("opinions", ()))
    return EntryState(
        parse_texts(lineage),
        bool(excluded),
        bool(trusted),
        rejected=frozenset(DecisionKey(*key) for key in parts.get("rejected", ())),
        deferred=frozenset(DecisionKey(*key) for key in parts.get("deferred", ())),
        note=note,
        reversed=frozenset(parts.get("reversed", ())),
        metadata=tuple((column, cell) for column, cell in parts.get("metadata", ())),
        opinions=tuple(opinion._replace(lineage=tuple(opinion.lineage)) for opinion in opinions),
        former_names=frozenset((int(rank), name) for rank, name in parts.get("former_names", ())),
    )


def serialise_edit_details(edit: Edit, project_path: Path) -> str:
    credits = [
        [origin.label, origin.reason, origin.author, origin.timestamp.isoformat(), field, entries]
        for origin, field, entries in edit.credits
    ]
    checklist = edit.checklist
    if checklist and checklist.path:
        checklist = replace(checklist, path=to_portable_path(Path(checklist.path), project_path))
    details = {"credits": credits, "checklist": checklist and checklist.to_dict()}
    return to_json({name: value for name, value in details.items() if value})


def with_details(edit: Edit, details: str, project_path: Path) -> Edit:
    parts = json.loads(details)
    credits = tuple(
        MergeCredit(EditOrigin(label, reason, author, datetime.fromisoformat(timestamp)), field, tuple(entries))
        for label, reason, author, timestamp, field, entries in parts.get("credits", ())
    )
    require_valid(all(entry in edit.after for credit in credits for entry in credit.entries), "a credit fits no entry")
    checklist = Checklist.from_dict(parts["checklist"]) if "checklist" in parts else None
    if checklist and checklist.path:
        checklist = replace(checklist, path=str(resolve_portable_path(checklist.path, project_path)))
    return replace(edit, credits=credits, checklist=checklist)


def _serialise_marker_details(marker: Marker) -> str:
    details: dict[str, Any] = {}
    if marker.demarcation:
        details["demarcation"] = {
            "identities": dict(marker.demarcation.identities),
            "source": marker.demarcation.source,
        }
    if marker.derivation:
        details["derivation"] = marker.derivation._asdict()
    return to_json(details)


def read_markers(db: sqlite3.Connection) -> list[Marker]:
    """Return the markers, without their measures and sequences."""
    markers = []
    for name, identity, members, text in db.execute(
        "SELECT name, identity, members, details FROM markers ORDER BY marker"
    ):
        details = json.loads(text)
        markers.append(
            Marker(
                name,
                np.array(json.loads(members), np.intp),
                {},
                identity=identity,
                demarcation=Thresholds(**details["demarcation"]) if "demarcation" in details else None,
                derivation=Derivation(**details["derivation"]) if "derivation" in details else None,
            )
        )
    return markers


def write_tree(db: sqlite3.Connection, name: str, tree: Phylogeny | None) -> None:
    db.execute("DELETE FROM nodes WHERE tree = ?", [name])
    if tree:
        nodes = zip(tree.parents.tolist(), tree.lengths.tolist(), tree.names, strict=True)
        insert_rows(db, "nodes", ((name, index, *node) for index, node in enumerate(nodes)), 5)


def read_tree(db: sqlite3.Connection, name: str) -> Phylogeny | None:
    nodes = db.execute("SELECT parent, length, name FROM nodes WHERE tree = ? ORDER BY node", [name]).fetchall()
    if not nodes:
        return None
    parents, lengths, names = zip(*nodes, strict=True)
    require_valid(
        parents[0] == -1 and all(0 <= parent <= node for node, parent in enumerate(parents[1:])), "a tree is broken"
    )
    return Phylogeny(np.array(parents, np.intp), np.array(lengths, np.float64), names)


def write_data(db: sqlite3.Connection, project_data: ProjectData, valid_extent: DatasetExtent = _EMPTY_EXTENT) -> None:
    """Write the entries, the taxonomy and the markers' members beyond `valid_extent`, which the file already holds.

    An existing row may then have fewer names or cells than there are ranks or columns. The rest are blank.
    """
    dataset, table = project_data.dataset, project_data.dataset.entries.table
    db.execute("DELETE FROM entries WHERE entry >= ?", [valid_extent.entries])
    db.execute("DELETE FROM states WHERE edit = 0 AND entry >= ?", [valid_extent.entries])
    db.execute("DELETE FROM taxonomy WHERE row >= ?", [valid_extent.rows])
    db.execute("DELETE FROM markers")
    set_properties(db, ranks=table.ranks, columns=list(table.columns))
    rows = [row if row >= 0 else None for row in dataset.entries.rows[valid_extent.entries :].tolist()]
    insert_rows(
        db,
        "entries",
        zip(range(valid_extent.entries, len(dataset)), dataset.ids[valid_extent.entries :], rows, strict=True),
        3,
    )
    add_states(db, 0, enumerate(project_data.loaded.states[valid_extent.entries :], valid_extent.entries))
    columns = (cells[valid_extent.rows :] for cells in (table.ids, table.lineages, *table.columns.values()))
    added = enumerate(zip(*columns, strict=True), valid_extent.rows)
    insert_rows(
        db, "taxonomy", ((index, row[0], _encode_names(row[1]), _encode_names(row[2:])) for index, row in added), 4
    )
    for index, marker in enumerate(dataset.markers):
        insert_rows(
            db,
            "markers",
            [(index, marker.name, marker.identity, to_json(marker.members), _serialise_marker_details(marker))],
            5,
        )


class DatabaseTemplate:
    """An in-memory database of a project without its edits and bulk data. It is slow to build and fast to copy."""

    def __init__(self, project_data: ProjectData, fingerprints: list[int]) -> None:
        dataset = self.dataset = project_data.dataset
        db = self.db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, db.close)
        db.execute(f"PRAGMA page_size = {16384 if len(dataset) >= LARGE_PAGE_ENTRY_COUNT else 4096}")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {schema.VERSION}")
        for name, columns in schema.TABLES.items():
            db.execute(f"CREATE TABLE {name} ({' '.join(columns.split())})")
        set_properties(
            db,
            name=dataset.name,
            notices=dataset.notices,
            read_options=dataset.read_options,
            trusted_column=dataset.trusted_column,
            placeholders=sorted(project_data.loaded.rule.placeholders),
            real_names=sorted(project_data.loaded.rule.real_names),
            start=vars(project_data.history.start),
            fingerprints=fingerprints,
        )
        write_data(db, project_data)
        write_tree(db, schema.IMPORTED_TREE, dataset.phylogeny)
        db.commit()
