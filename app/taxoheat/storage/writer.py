"""Writing one project file. Each method leaves the file consistent, whenever the process terminates.

The template (everything but distances and sequences) is fast to write, and edits can follow it immediately. The bulk
data are written from another thread, in transactions so short that an edit never waits long for the lock. An edit that
adds data is the exception: those data could not be recovered, so what was not written in advance is part of its own
transaction.
"""

import os
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from taxoheat.core.progress import Progress
from taxoheat.curation.document import ProjectData
from taxoheat.curation.history import Edit
from taxoheat.model.dataset import Dataset, DatasetExtent
from taxoheat.model.distances import Distances
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.phylogeny import Tree
from taxoheat.storage import bulk, rows, schema
from taxoheat.storage.schema import SaveError, translate_write_errors

type MeasureKey = tuple[int, str]
"""A marker's index, and the name of one of its measures."""
type ResultKey = tuple[int, str, str]
"""A `MeasureKey`, and a name in that measure's `persistent_cache`."""

TRANSACTION_BYTES = 2_000_000  # of bulk data in one transaction, while edits may be waiting
_RESERVED_BYTES = 1_000_000  # of disk space that bulk data must leave free for edits
_LARGE_FILE_BYTES = 50_000_000  # above it, a file is deleted asynchronously


@dataclass(frozen=True, eq=False)
class StoredView:
    """The stored state that is not an edit: the active tree, and JSON-serialisable values."""

    values: Mapping[str, Any] = field(default_factory=dict)
    tree: Tree | None = None


class PendingMeasures(NamedTuple):
    """The measures to write, each with its marker. They are valid only while the file's data are `dataset`."""

    dataset: Dataset
    markers: dict[MeasureKey, Marker]


def build_database_template(project_data: ProjectData) -> rows.DatabaseTemplate:
    return rows.DatabaseTemplate(
        project_data,
        [bulk.compute_fingerprint(marker.measures[LOADED_MEASURE]) for marker in project_data.dataset.markers],
    )


class ProjectWriter:
    """Writes a project file incrementally. `dataset`, `edits`, `tree` and `measures` mirror what the file holds."""

    def __init__(self, path: Path, revision: str | None = None, display_path: Path | None = None) -> None:
        """Open `path`, or create it if `revision` is None.

        Messages name `display_path`, which the file may later replace.
        """
        self.path, self.revision, self._display_path = path, revision, display_path or path
        self.dataset: Dataset | None = None
        self.edits: Sequence[Edit] = ()
        self.tree: Tree | None = None
        self.measures: dict[MeasureKey, Distances] = {}
        self._written_results: dict[ResultKey, NDArray[Any]] = {}
        self._written_view: dict[str, str] = {}
        self._pending_view: tuple[dict[str, str], Tree | None] = {}, None
        self._connection_lock, self._bulk_lock = threading.Lock(), threading.Lock()
        self._open_connection(create=revision is None)

    def _open_connection(self, create: bool) -> None:
        with translate_write_errors(self._display_path):
            self._db = schema.connect_database(self.path, create)
            self._db.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")

    def close(self) -> None:
        with self._connection_lock:
            self._db.close()

    def reopen_connection(self) -> None:
        with self._connection_lock, suppress(SaveError):  # the next write reports the error
            self._open_connection(create=False)

    def delete_file(self) -> None:
        self.close()
        remove_project_file(self.path)

    def move_file(self, target: Path) -> None:
        """Atomically replace `target` with this file."""
        self.close()
        with translate_write_errors(target):
            if target.exists():
                shutil.copymode(target, self.path)
                with suppress(sqlite3.Error), closing(schema.connect_database(target)) as old:
                    old.execute("PRAGMA user_version")  # rolls a hot journal back into the old file, not this one
            _get_journal_path(target).unlink(missing_ok=True)
            self.path = self._display_path = self.path.replace(target)
        self._open_connection(create=False)

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection_lock, translate_write_errors(self._display_path), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            if self.revision:
                revisions = db.execute("SELECT value FROM properties WHERE key = 'revision'").fetchall()
                if revisions != [(rows.to_json(self.revision),)]:
                    raise SaveError("another window or program has changed it", self._display_path)
            yield db

    def write_template(self, template: rows.DatabaseTemplate, origin: Path | None = None) -> None:
        """Copy `template` into the file. `origin` is the project file of which this is an unsaved copy."""
        with self._connection_lock, translate_write_errors(self._display_path):
            template.db.backup(self._db)
            self.dataset = template.dataset
        with self._open_transaction() as db:
            self._set_sources(db, template.dataset)
            rows.set_properties(db, origin=origin and rows.to_portable_path(origin, self._display_path))

    def _set_sources(self, db: sqlite3.Connection, dataset: Dataset) -> None:
        rows.set_properties(
            db, sources=[rows.to_portable_path(source, self._display_path) for source in dataset.sources]
        )

    def commit_edits(self, project_data: ProjectData, by_curator: bool = True) -> None:
        edits = project_data.history.edits
        common_count = min(len(edits), len(self.edits))
        while common_count and edits[common_count - 1] is not self.edits[common_count - 1]:
            common_count -= 1
        revision = uuid.uuid4().hex
        with self._open_transaction() as db:
            measures = self.measures
            for table in ("edits", "states"):
                db.execute(f"DELETE FROM {table} WHERE edit > ?", [common_count])
            if project_data.dataset is not self.dataset:
                measures = self._update_data(db, project_data, project_data.history.get_extent_at(common_count))
            for edit_number, edit in enumerate(edits[common_count:], common_count + 1):
                cells = (
                    edit.label,
                    edit.reason,
                    edit.timestamp.isoformat(),
                    edit.author,
                    rows.to_json(vars(edit.extent)),
                )
                details = rows.serialise_edit_details(edit, self._display_path)
                rows.insert_rows(db, "edits", [(edit_number, *cells, details)], 7)
                rows.add_states(db, edit_number, edit.after.items())
            edited = by_curator and bool(edits)
            rows.set_properties(db, position=project_data.history.position, revision=revision, edited=edited)
            db.commit()
            # Updated before the lock is released to the other thread.
            self.dataset, self.edits, self.measures, self.revision = project_data.dataset, edits, measures, revision

    def _update_data(
        self, db: sqlite3.Connection, project_data: ProjectData, valid_extent: DatasetExtent
    ) -> dict[MeasureKey, Distances]:
        """Update the file's data to `project_data`, beyond `valid_extent`.

        Return the measures that the file then holds.
        """
        rows.write_data(db, project_data, valid_extent)
        self._set_sources(db, project_data.dataset)
        markers, measures = project_data.dataset.markers, dict[MeasureKey, Distances]()
        for table in ("measures", *schema.BULK_TABLES):
            db.execute(f"DELETE FROM {table} WHERE marker >= ?", [len(markers)])
        for marker_index, marker in enumerate(markers):
            current, stored = marker.measures[LOADED_MEASURE], self.measures.get((marker_index, LOADED_MEASURE))
            if stored is current:
                measures |= {key: distances for key, distances in self.measures.items() if key[0] == marker_index}
                continue
            first_row = valid_extent.markers[marker_index] if stored and marker_index < len(valid_extent.markers) else 0
            if (
                stored
                and first_row
                and bulk.compute_fingerprint(stored, first_row) != bulk.compute_fingerprint(current, first_row)
            ):
                first_row = 0  # the new rows have changed the distances among the old
            db.execute("DELETE FROM measures WHERE marker = ?", [marker_index])
            db.execute("DELETE FROM arrays WHERE marker = ?", [marker_index])
            db.execute("DELETE FROM sequences WHERE marker = ? AND row >= ?", [marker_index, first_row])
            db.execute(
                "DELETE FROM distances WHERE marker = ? AND (measure != ? OR row >= ?)",
                [marker_index, LOADED_MEASURE, first_row],
            )
            query = "SELECT 1 FROM sequences WHERE marker = ? AND kind = ?"
            if marker.sequences and not db.execute(query, [marker_index, schema.UNALIGNED]).fetchone():
                first_row = 0  # the marker had only an alignment until now
            _insert_bulk_rows(db, bulk.iter_measure_rows(marker_index, marker, LOADED_MEASURE, first_row))
            measures[marker_index, LOADED_MEASURE] = current
        return measures

    def set_pending_view(self, view: StoredView) -> bool:
        """Store `view` for `write_view`, and return whether the file is out of date."""
        values = {**view.values, "tree": view.tree and view.tree.title}
        self._pending_view = {key: rows.to_json(value) for key, value in values.items()}, view.tree
        return (
            self._pending_view[0] != self._written_view
            or view.tree is not self.tree
            or bool(self._select_unwritten(self._collect_results()))
        )

    def _collect_results(self) -> dict[ResultKey, NDArray[Any]]:
        # The caches are copied, since a finder may be adding a result.
        caches = {key: distances.persistent_cache.copy() for key, distances in self.measures.items()}
        return {(*key, name): array for key, arrays in caches.items() for name, array in arrays.items()}

    def _select_unwritten(self, results: Mapping[ResultKey, NDArray[Any]]) -> dict[ResultKey, NDArray[Any]]:
        return {key: array for key, array in results.items() if self._written_results.get(key) is not array}

    def write_view(self) -> None:
        """Write the latest pending view, read under the lock so that a slow thread cannot restore an older one."""
        with self._open_transaction() as db:
            view, tree = self._pending_view
            rows.insert_rows(db, "properties", view.items(), 2)
            if tree is not self.tree:
                rows.write_tree(db, schema.ACTIVE_TREE, tree.phylogeny if tree else None)
            results = self._collect_results()
            for measure_key in self.measures:
                bulk.delete_other_results(db, *measure_key, (key[2] for key in results if key[:2] == measure_key))
            _insert_bulk_rows(
                db, (bulk.build_result_row(*key, array) for key, array in self._select_unwritten(results).items())
            )
            db.commit()
            self._written_view, self.tree = view, tree
            self._written_results = results

    def find_pending_measures(self, active_dataset: Dataset, next_dataset: Dataset | None = None) -> PendingMeasures:
        """Return the unwritten measures of the file's data, of `active_dataset`, and of the new markers in
        `next_dataset`.

        A reader ignores a marker's bulk data until an edit lists the marker.
        """
        assert self.dataset
        markers = self.dataset.markers + (next_dataset.markers[len(self.dataset.markers) :] if next_dataset else ())
        required = {(marker_index, LOADED_MEASURE): marker for marker_index, marker in enumerate(markers)}
        for marker_index, marker in enumerate(active_dataset.markers):
            required |= {(marker_index, name): marker for name in marker.measures if name != LOADED_MEASURE}
        return PendingMeasures(
            self.dataset, {key: marker for key, marker in required.items() if not self._has_measure(key, marker)}
        )

    def _has_measure(self, key: MeasureKey, marker: Marker) -> bool:
        return self.measures.get(key) is marker.measures[key[1]]

    def write_measures(self, pending: PendingMeasures, progress: Progress, is_exclusive: bool = False) -> None:
        """Write the `pending` measures. Stop if an edit has changed the data, because `pending` is then stale.

        With `is_exclusive`, no edit can be waiting, so the transactions are longer.
        """
        batch_size = 6 * TRANSACTION_BYTES if is_exclusive else TRANSACTION_BYTES
        with self._bulk_lock:
            for (marker_index, name), marker in pending.markers.items():
                if self._has_measure((marker_index, name), marker):
                    continue
                size = bulk.estimate_size(marker, name)
                self._check_disk_space(size + _RESERVED_BYTES)
                for batch_index, batch in enumerate(
                    _iter_batches(bulk.iter_measure_rows(marker_index, marker, name), batch_size)
                ):
                    progress("Distances", min(batch_index * batch_size / size, 1.0))
                    with self._open_transaction() as db:
                        if self.dataset is not pending.dataset:
                            return
                        if not batch_index:
                            self._invalidate_measure(db, marker_index, name)
                        _insert_bulk_rows(db, iter(batch))
                        if batch[-1][0] == "measures":
                            db.commit()
                            self.measures = {**self.measures, (marker_index, name): marker.measures[name]}

    def _invalidate_measure(self, db: sqlite3.Connection, marker_index: int, name: str) -> None:
        """Delete the measure `name` before it is rewritten. Its distance rows are left to be replaced."""
        self.measures = {key: distances for key, distances in self.measures.items() if key != (marker_index, name)}
        for table in ("measures", "arrays"):
            db.execute(f"DELETE FROM {table} WHERE marker = ? AND measure = ?", [marker_index, name])
        if name == LOADED_MEASURE:
            db.execute("DELETE FROM sequences WHERE marker = ?", [marker_index])

    def _check_disk_space(self, required_bytes: float) -> None:
        with translate_write_errors(self._display_path):
            free_bytes = shutil.disk_usage(self.path.parent).free
        if required_bytes > free_bytes:
            raise SaveError(
                f"{schema.DISK_FULL_MESSAGE} ({required_bytes / 1e6:,.0f} MB needed, {free_bytes / 1e6:,.0f} MB free)",
                self._display_path,
            )


def _insert_bulk_rows(db: sqlite3.Connection, bulk_rows: bulk.BulkRows) -> None:
    for table, row in bulk_rows:
        rows.insert_rows(db, table, [row], len(row))


def _iter_batches(bulk_rows: bulk.BulkRows, batch_bytes: int) -> Iterator[list[tuple[str, rows.DatabaseRow]]]:
    batch, size = [], 0
    for table, row in bulk_rows:
        batch.append((table, row))
        size += len(row[-1] or "")
        if size >= batch_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _get_journal_path(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def remove_project_file(path: Path) -> None:
    """Delete `path` and its journal. On POSIX a large file is unlinked while open, and a thread does the slow close."""
    open_file = None
    with suppress(OSError):
        if os.name == "posix" and path.stat().st_size > _LARGE_FILE_BYTES:
            open_file = path.open("rb")
    for file_path in (path, _get_journal_path(path)):
        with suppress(OSError):
            file_path.unlink()
    if open_file:
        threading.Thread(target=open_file.close, daemon=True).start()
