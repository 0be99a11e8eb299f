"""A Darwin Core checklist: an archive whose `meta.xml` describes a table of taxa, or that table alone.

Links may be ids or names, and the classification may be links or columns. Type species come from the extension
Types and Specimen. A table alone may also have the headings of GBIF's, WoRMS's, WCVP's, ITIS's or Index Fungorum's
downloads. Without `scientificName`, a name is composed of its genus and epithets.
"""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from taxoheat.core.arrays import Indices
from taxoheat.formats.checklists.columns import find_header, get_first_nonempty, normalise_heading, read_columns
from taxoheat.formats.checklists.dwc_descriptor import (
    DESCRIPTOR,
    DescribedTable,
    list_described_tables,
    read_described_table,
)
from taxoheat.formats.checklists.name_search import group_rows_by_key, parse_listed_name
from taxoheat.formats.checklists.name_table import (
    CLASSIFICATION_RANKS,
    NameTable,
    find_linked_rows,
    make_empty_links,
    to_string_array,
)
from taxoheat.formats.checklists.usages import build_name_table
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.name_words import INFRASPECIFIC_MARKERS, KINGDOMS

_HEADINGS = frozendict(
    {
        "scientificname": ("taxonname", "nameoffungus", "completename"),
        "taxonid": ("taxonkey", "aphiaid", "plantnameid", "recordnumber", "tsn"),
        "scientificnameauthorship": ("authorship", "authority", "taxonauthors", "authors", "author"),
        "namepublishedinyear": ("yearofpublication",),
        "taxonrank": ("rank", "rankname"),
        "taxonomicstatus": ("taxonstatus", "namestatus", "nameusage"),
        "nomenclaturalstatus": ("unacceptreason", "unacceptabilityreason", "nomenclaturalremarks"),
        "parentnameusageid": ("parentplantnameid", "parenttsn"),
        "parentnameusage": (),
        "taxonremarks": (),
        "nomenclaturalcode": (),
        "higherclassification": (),
        "acceptednameusageid": (
            *("acceptedtaxonkey", "acceptedtaxonid", "aphiaidaccepted", "validaphiaid", "acceptedplantnameid"),
            *("currentnamerecordnumber", "tsnaccepted"),
        ),
        "acceptednameusage": (
            *("acceptedscientificname", "acceptedname", "scientificnameaccepted", "validname", "currentname"),
        ),
    }
)
"""Each term that is read, with the headings that other downloads use for it."""
_TERMS = ("id", "coreid", *_HEADINGS, *CLASSIFICATION_RANKS)
_NAME_PART_TERMS = ("genericname", "specificepithet", "infraspecificepithet", "taxonrank", *CLASSIFICATION_RANKS)


def read_table(source: InputStream) -> NameTable | None:
    name_headings = ("scientificname", *_HEADINGS["scientificname"], "specificepithet")
    headers = (find_header(source, heading) for heading in name_headings)
    layout = next(filter(None, headers), None)
    if layout is None:
        return None
    columns = dict(layout.columns)
    for term, headings in _HEADINGS.items():
        for heading in filter(layout.columns.__contains__, headings):
            columns.setdefault(term, layout.columns[heading])
    # Without an accepted name, a column `status` may be anything, such as a conservation status.
    if "status" in columns and not columns.keys().isdisjoint({"acceptednameusageid", "acceptednameusage"}):
        columns.setdefault("taxonomicstatus", columns["status"])
    taxa = _read_taxa(partial(read_columns, source, replace(layout, columns=columns)))
    return _build_name_table(taxa, make_empty_links(len(taxa)))


def read_archive(files: Mapping[str, InputStream]) -> NameTable:
    tables = list_described_tables(files)
    taxon_tables = [table for table in tables if table.row_type == "taxon"]
    if not taxon_tables:
        raise files[DESCRIPTOR].make_error("this Darwin Core archive has no table of taxa, so it is not a checklist")
    taxa = _read_taxa(partial(read_described_table, taxon_tables[0], files))
    if len(taxa) and not taxa["scientificname"].any():
        raise files[DESCRIPTOR].make_error("its table of taxa has no names in scientificName or specificEpithet")
    if taxon_tables[0].is_core:
        synonyms = [_read_synonym_extension(table, files) for table in taxon_tables[1:]]
        taxa = pd.concat([taxa, *synonyms], ignore_index=True)
    types = make_empty_links(len(taxa))
    for table in tables:
        if table.row_type == "typesandspecimen":
            _link_type_species(taxa, read_described_table(table, files, (*_TERMS, "typestatus")), types)
    return _build_name_table(taxa, types)


def _read_taxa(read_terms: Callable[[Collection[str]], pd.DataFrame]) -> pd.DataFrame:
    taxa = read_terms(_TERMS)
    if len(taxa) and not taxa["scientificname"].any():
        taxa["scientificname"] = read_terms(_NAME_PART_TERMS).apply(_compose_name, axis=1)
    return taxa


def _compose_name(parts: pd.Series) -> str:
    """Return the name of a row from its `_NAME_PART_TERMS`, or "" if they are incomplete."""
    rank = parts["taxonrank"].casefold()
    # In a synonym's row, `genus` may be that of the accepted name.
    genus = parts["genericname"] or parts["genus"]
    if not parts["specificepithet"]:
        return str(genus if rank in ("genus", "") else parts[rank] if rank in CLASSIFICATION_RANKS else "")
    marker = INFRASPECIFIC_MARKERS.get(rank.rstrip("."), "") if parts["infraspecificepithet"] else ""
    words = genus, parts["specificepithet"], marker, parts["infraspecificepithet"]
    return " ".join(filter(None, words)) if genus else ""


def _find_kingdom(classification: str) -> str:
    """Return the lowest kingdom or domain in the list `classification`, or ""."""
    return next((word for word in reversed(re.findall(r"\w+", classification)) if word in KINGDOMS), "")


def _read_synonym_extension(table: DescribedTable, files: Mapping[str, InputStream]) -> pd.DataFrame:
    """Read an extension of taxa. Its rows are other names of the core's taxa."""
    synonyms = read_described_table(table, files, _TERMS)
    return synonyms.assign(acceptednameusageid=get_first_nonempty(synonyms, "acceptednameusageid", "coreid"))


def _link_type_species(taxa: pd.DataFrame, specimens: pd.DataFrame, types: Indices) -> None:
    species = specimens[specimens["typestatus"].map(normalise_heading) == "typespecies"]
    keys = [parse_listed_name(text).name.key for text in species["scientificname"]]
    names, authors = to_string_array(taxa["scientificname"]), to_string_array(taxa["scientificnameauthorship"])
    rows_by_key = group_rows_by_key(names, authors, set(keys))
    for genus, key in zip(find_linked_rows(species["coreid"], taxa["id"]), keys, strict=True):
        if genus >= 0 and key in rows_by_key:
            types[genus] = rows_by_key[key][0]


def _build_name_table(taxa: pd.DataFrame, types: Indices) -> NameTable:
    ids = get_first_nonempty(taxa, "taxonid", "id")

    def to_taxon_ids(links: pd.Series) -> pd.Series:
        """Translate the `links` that refer to the archive's own `id`, where that differs from `taxonID`."""
        rows = np.where(links.isin(ids), -1, find_linked_rows(links, taxa["id"]))
        return links.where(rows < 0, ids.to_numpy()[rows])

    usages = taxa[list(CLASSIFICATION_RANKS)].assign(
        id=ids,
        name=taxa["scientificname"],
        authors=taxa["scientificnameauthorship"],
        year=taxa["namepublishedinyear"],
        rank=taxa["taxonrank"],
        status=taxa["taxonomicstatus"],
        remark=(taxa["nomenclaturalstatus"] + " " + taxa["taxonremarks"]).str.strip(),
        parent_id=to_taxon_ids(taxa["parentnameusageid"]),
        parent_name=taxa["parentnameusage"],
        accepted_id=to_taxon_ids(taxa["acceptednameusageid"]),
        accepted_name=taxa["acceptednameusage"],
    )
    if not usages["kingdom"].any():
        usages["kingdom"] = taxa["higherclassification"].map(cache(_find_kingdom))
    codes = taxa["nomenclaturalcode"].unique()
    return replace(build_name_table(usages, types), scope=codes[0] if len(codes) == 1 else "")
