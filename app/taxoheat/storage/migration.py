"""Reading a file of an older format as the current one.

Temporary tables and views with the current schema shadow the old tables, so the file itself is not modified. To upgrade
it, `saving.upgrade_project` writes a new file and atomically replaces the old one.
"""

import json
import sqlite3

from taxoheat.model.curation import Opinion
from taxoheat.storage import format_1, legacy_names, rows, schema

_FORMAT_2_VIEWS = """
CREATE TEMP VIEW markers AS SELECT *, '{}' AS details FROM main.markers;
CREATE TEMP VIEW states AS SELECT edit, entry, lineage, excluded, trusted, note,
    iif(instr(details, '"opinions"'), add_remark_decisions(details), details) AS details, rowid AS rowid
    FROM main.states;
"""


def get_absent_tables(version: int) -> frozenset[str]:
    """Return the tables of the current schema that a file of format `version` lacks."""
    return format_1.ABSENT_TABLES if version < 2 else frozenset()


def create_migration_views(db: sqlite3.Connection, version: int) -> None:
    """Expose the file of `db`, which has the older format `version`, under the current schema."""
    db.execute(f"CREATE TEMP TABLE properties ({schema.TABLES['properties']})")
    db.execute("INSERT INTO temp.properties SELECT key, value FROM main.properties")
    if version < 2:
        format_1.create_views(db)
    else:
        db.create_function("add_remark_decisions", 1, _add_remark_decisions)
        db.executescript(_FORMAT_2_VIEWS)
    legacy_names.declare_legacy_names(db)
    _copy_measure_settings(db)


def _add_remark_decisions(details: str) -> str:
    """Return a state's `details` with each remark's `decision`, which keys the curator's rejection of that remark.

    In format 2 the key was the first sentence of the reason.
    """
    parts = json.loads(details)
    opinions = (Opinion(*fields) for fields in parts.get("opinions", ()))
    parts["opinions"] = [
        opinion._replace(decision=opinion.reason.partition(". ")[0]) if opinion.is_remark else opinion
        for opinion in opinions
    ]
    return json.dumps(parts)


def _copy_measure_settings(db: sqlite3.Connection) -> None:
    """Set the property `measure_settings` from the view state, where formats 1 and 2 kept it."""
    view_state = rows.read_properties(db).get("remembered", {})
    settings: dict[str, dict[str, object]] = {}
    query = "SELECT marker, name, measure FROM markers JOIN measures USING (marker)"
    for marker_index, marker_name, measure in db.execute(query).fetchall():
        key = f"measure:{measure}:{marker_name}" if marker_index else f"measure:{measure}"
        if key in view_state:
            settings.setdefault(marker_name, {})[measure] = view_state[key]
    rows.set_properties(db, measure_settings=settings)
