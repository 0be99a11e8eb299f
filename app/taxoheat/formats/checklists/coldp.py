"""A Catalogue of Life Data Package: the table NameUsage, or the tables Name, Taxon and Synonym.

In NameUsage, the `parentID` of a synonym is its accepted name. Type species come from the table NameRelation.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from taxoheat.formats.checklists.columns import find_header, get_first_nonempty, normalise_heading, read_columns
from taxoheat.formats.checklists.name_table import CLASSIFICATION_RANKS, NameTable, find_linked_rows, make_empty_links
from taxoheat.formats.checklists.usages import build_name_table
from taxoheat.formats.text.input_stream import InputStream

_NAME_COLUMNS = ("id", "scientificname", "authorship", "rank", "publishedinyear", "namepublishedinyear")
_USAGE_COLUMNS = ("parentid", "namephrase", *CLASSIFICATION_RANKS)


def read_table(source: InputStream) -> NameTable | None:
    layout = find_header(source, "id", "scientificname", "status", "parentid")
    return None if layout is None else _read_tables({"nameusage": source})


def read_archive(files: Mapping[str, InputStream]) -> NameTable | None:
    tables = {normalise_heading(name.partition(".")[0]): source for name, source in files.items() if "/" not in name}
    return _read_tables(tables) if "nameusage" in tables or {"name", "taxon"} <= tables.keys() else None


def _read_table_columns(source: InputStream, required: str, *optional: str) -> pd.DataFrame:
    layout = find_header(source, required)
    if layout is None:
        raise source.make_error(f"this table of a ColDP archive has no column '{required}'")
    return read_columns(source, layout, [required, *optional])


def _read_tables(tables: Mapping[str, InputStream]) -> NameTable:
    if "nameusage" in tables:
        rows = _read_table_columns(tables["nameusage"], *_NAME_COLUMNS, "status", "namestatus", *_USAGE_COLUMNS)
        rows["nameid"] = rows["id"]
    else:
        rows = _join_tables(tables)
    is_synonym = rows["status"].str.contains("syn|misappl", case=False)
    usages = rows[["id", "rank", "status", *CLASSIFICATION_RANKS]].assign(
        name=rows["scientificname"],
        authors=rows["authorship"],
        year=get_first_nonempty(rows, "publishedinyear", "namepublishedinyear"),
        remark=(rows["namephrase"] + " " + rows["namestatus"]).str.strip(),
        parent_id=rows["parentid"].mask(is_synonym, ""),
        accepted_id=rows["parentid"].where(is_synonym, ""),
    )
    types = make_empty_links(len(rows))
    if "namerelation" in tables:
        relations = _read_table_columns(tables["namerelation"], "nameid", "relatednameid", "type")
        relations = relations[relations["type"].str.casefold() == "type"]
        pairs = np.array(
            [find_linked_rows(relations[column], rows["nameid"]) for column in ("nameid", "relatednameid")]
        )
        pairs = pairs[:, (pairs >= 0).all(axis=0)]
        # Publishers write the relation in either direction.
        genera, species = np.where(rows["rank"].str.casefold().to_numpy()[pairs[0]] == "genus", pairs, pairs[::-1])
        types[genera] = species
    return build_name_table(usages, types)


def _join_tables(tables: Mapping[str, InputStream]) -> pd.DataFrame:
    """Join the tables Name, Taxon and Synonym into one with the columns of NameUsage."""
    parts = [_read_table_columns(tables["taxon"], "nameid", "id", *_USAGE_COLUMNS).assign(status="accepted")]
    if "synonym" in tables:
        synonyms = _read_table_columns(tables["synonym"], "nameid", "taxonid", "status", "namephrase")
        parts.append(synonyms.rename(columns={"taxonid": "parentid"}).replace({"status": {"": "synonym"}}))
    names = _read_table_columns(tables["name"], *_NAME_COLUMNS, "status")
    names = names.rename(columns={"id": "nameid", "status": "namestatus"})
    return pd.concat(parts).merge(names, how="right", on="nameid").fillna({"status": "bare name"}).fillna("")
