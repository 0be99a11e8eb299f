"""Temporary tables and views that expose a file of format 1, which had one marker, under the current schema."""

import json
import re
import sqlite3
import zlib

from taxoheat.formats.options import DIAGONAL_VALUES
from taxoheat.model.finding import PLACEMENT_TOPIC
from taxoheat.model.marker import DEFAULT_MARKER_NAME, LOADED_MEASURE
from taxoheat.model.sequences import SEGMENT_SEPARATOR
from taxoheat.storage import rows, schema
from taxoheat.storage.legacy_names import is_legacy_name, read_lineage_texts

ABSENT_TABLES = frozenset({"markers", "arrays"})

_MAX_ALIGNED_LENGTH = 20_000  # of a sequence, in the releases that wrote format 1
# Release 0.1.0 wrapped a text in ASCII brackets, and 0.2.0 in angle brackets.
_WRAPPED_PLACEHOLDER = re.compile(r"unnamed (?:⟨(.+)⟩|\((.+)\))", re.DOTALL)
_WRAPPED_NAME = re.compile(r"⟨(.+)⟩|\[(.+)\]", re.DOTALL)

_VIEWS = """
CREATE TEMP VIEW taxonomy AS SELECT row, id, strip_lineage_wrappers(lineage) AS lineage, cells FROM main.taxonomy;
CREATE TEMP VIEW edits AS SELECT edit, strip_wrappers(label) AS label, strip_wrappers(why) AS why, made,
    '' AS author, (SELECT value FROM temp.properties WHERE key = 'start') AS extent, '{}' AS details
    FROM main.edits;
CREATE TEMP VIEW states AS SELECT edit, entry, strip_lineage_wrappers(lineage) AS lineage, excluded, trusted, note,
    encode_details(confirmed, deferred) AS details, rowid AS rowid FROM main.states;
CREATE TEMP VIEW measures AS SELECT 0 AS marker, measure, (SELECT count(*) FROM main.entries) AS rows,
    NULL AS parameters, rowid AS rowid FROM main.measures WHERE complete;
CREATE TEMP VIEW sequences AS SELECT 0 AS marker, kind, number AS row, convert_band(crc32, residues) AS residues
    FROM main.sequences;
CREATE TEMP VIEW distances AS SELECT 0 AS marker, measure, entry AS row, crc32, earlier FROM main.distances;
"""


def create_views(db: sqlite3.Connection) -> None:
    """Expose the format 1 file of `db` under the current schema. `properties` must already be temporary."""
    old_properties = rows.read_properties(db)
    loaded_texts, edited_texts = read_lineage_texts(db, "taxonomy"), read_lineage_texts(db, "states")
    bare_keys = set(map(_fold_text, loaded_texts | edited_texts))
    placeholders = _find_overrides(loaded_texts, _WRAPPED_PLACEHOLDER, bare_keys)
    real_names = {
        wrapped: text
        for wrapped, text in _find_overrides(loaded_texts, _WRAPPED_NAME, bare_keys).items()
        if not is_legacy_name(text)
    }
    original_texts = placeholders | real_names
    (entry_count,) = db.execute("SELECT count(*) FROM entries").fetchone()
    (table_row_count,) = db.execute("SELECT count(*) FROM taxonomy").fetchone()

    def strip_lineage_wrappers(lineage: str) -> str:
        return json.dumps([original_texts.get(text, text) for text in json.loads(lineage)])

    def strip_wrappers(sentence: str) -> str:
        for wrapped, text in original_texts.items():
            sentence = sentence.replace(wrapped, text)
        return sentence

    db.create_function("strip_lineage_wrappers", 1, strip_lineage_wrappers)
    db.create_function("strip_wrappers", 1, strip_wrappers)
    db.create_function("encode_details", 2, _encode_details)
    db.create_function("convert_band", 2, _convert_band)
    for name in ABSENT_TABLES:
        db.execute(f"CREATE TEMP TABLE {name} ({schema.TABLES[name]})")
    db.execute(
        "INSERT INTO temp.markers VALUES (0, ?, ?, ?, '{}')",
        [DEFAULT_MARKER_NAME, _infer_identity(db), json.dumps(list(range(entry_count)))],
    )
    gof_settings = old_properties.get("settings", {})
    start = {
        "entries": entry_count,
        "rows": table_row_count,
        "columns": len(old_properties["columns"]),
        "markers": [entry_count],
    }
    new_properties = {
        "start": {"ranks": old_properties["ranks"], **start},
        "placeholders": sorted(placeholders.values()),
        "real_names": sorted(real_names.values()),
        "fingerprints": [old_properties["fingerprint"]],
        "read_options": {},
        "other_read_options": [{"values": values} for values in DIAGONAL_VALUES],  # format 1 did not record it
        "settings": {"soscc": gof_settings, old_properties.get("method") or "soscc": gof_settings},
        "measures": {DEFAULT_MARKER_NAME: old_properties.get("measure", LOADED_MEASURE)},
    }
    rows.set_properties(db, **new_properties)
    db.executescript(_VIEWS)


def _infer_identity(db: sqlite3.Connection) -> str:
    """Return `Marker.identity`. Format 1 used p-distance for alignments and for alignable sequences."""
    query = "SELECT min(kind = ? OR (length(residues) <= ? AND NOT instr(residues, ?))) FROM main.sequences"
    (is_p_distance,) = db.execute(query, [schema.ALIGNED, _MAX_ALIGNED_LENGTH, SEGMENT_SEPARATOR]).fetchone()
    return "identity" if is_p_distance else ""


def _fold_text(text: str) -> str:
    """Return the key by which the options `placeholders` and `real_names` matched a text in format 1."""
    return " ".join(text.replace("_", " ").split()).casefold()


def _find_overrides(loaded_texts: set[str], pattern: re.Pattern[str], bare_keys: set[str]) -> dict[str, str]:
    """Map each of `loaded_texts` that was wrapped to override its placeholder status to the original text.

    An override wrapped every spelling of the text. So if one is still in `bare_keys`, either the brackets are literal
    or an edit used the text in its default sense. The wrapped text then stays, with the status that it had.
    """
    inner_texts = {match[0]: match[1] or match[2] for match in map(pattern.fullmatch, loaded_texts) if match}
    return {wrapped: text for wrapped, text in inner_texts.items() if _fold_text(text) not in bare_keys}


def _encode_details(confirmed: int, deferred: int) -> str:
    marks = {"rejected": confirmed, "deferred": deferred}
    return json.dumps({name: [[PLACEMENT_TOPIC, DEFAULT_MARKER_NAME]] for name, is_set in marks.items() if is_set})


def _convert_band(crc: int, residues: bytes) -> bytes:
    """Return `residues` as a format 2 band. If they fail `crc`, the result fails its own checksum."""
    return zlib.compress(residues, 0) if zlib.crc32(residues) == crc else b""
