"""The default placeholders of formats 1 and 2. A later release knows more, but a saved project must keep its taxa."""

import re
import sqlite3

from taxoheat.nomenclature.placeholders import is_name
from taxoheat.storage import rows

_PLACEHOLDER = re.compile(
    r"""|[-?.]+|\#?n/?a|nan|null|none|other|metagenome|.*\ metagenome|environmental\ samples?
    |not\ (assigned|available)|<na>|n\.[ad]\.|ambiguous\ taxa|no\ ?rank(\ .*)?|undef(\ .*)?|unplaced
    |(un(classified|cultured|identified|known|assigned|named|determined|defined))(\ .*)?
    |.*\ (unclassified|unidentified|noname|gen\.)
    |(.*[ .])?incertae[ .]sedis
    |(.*\ )?(spp?|indet)\.?(:[a-z]{4})?""",
    re.IGNORECASE | re.VERBOSE,
)


def is_legacy_name(text: str) -> bool:
    return not _PLACEHOLDER.fullmatch(text.replace("_", " ").strip())


def read_lineage_texts(db: sqlite3.Connection, table: str) -> set[str]:
    """Return the distinct texts in the column `lineage` of `table`."""
    lineages = db.execute(f"SELECT DISTINCT lineage FROM {table}")
    return {text for (lineage,) in lineages for text in rows.parse_texts(lineage)}


def declare_legacy_names(db: sqlite3.Connection) -> None:
    """Extend the properties `placeholders` and `real_names`, so that each text keeps the status that it had."""
    properties = rows.read_properties(db)
    placeholders, real_names = set(properties["placeholders"]), set(properties["real_names"])
    for text in (read_lineage_texts(db, "taxonomy") | read_lineage_texts(db, "states")) - placeholders - real_names:
        if is_name(text) != is_legacy_name(text):
            (placeholders if is_name(text) else real_names).add(text)
    rows.set_properties(db, placeholders=sorted(placeholders), real_names=sorted(real_names))
