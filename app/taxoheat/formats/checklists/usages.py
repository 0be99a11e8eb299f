"""Name usages, shared by Darwin Core and ColDP: one row per use of a name, with its status and links."""

import numpy as np
import pandas as pd

from taxoheat.core.arrays import Indices, Mask
from taxoheat.formats.checklists.name_search import group_rows_by_key, parse_listed_name
from taxoheat.formats.checklists.name_table import (
    CLASSIFICATION_RANKS,
    NameTable,
    find_linked_rows,
    make_empty_links,
    to_string_array,
    with_classification,
)
from taxoheat.formats.checklists.statuses import Status, classify_statuses, is_restriction

_USAGE_COLUMNS = (
    *("id", "name", "authors", "year", "rank", "status", "remark"),
    *("parent_id", "parent_name", "accepted_id", "accepted_name", *CLASSIFICATION_RANKS),
)
_NO_STATUS = "not accepted"
_AMBIGUOUS_LINK = "synonym, linked to an id that several names have"


def build_name_table(usages: pd.DataFrame, types: Indices) -> NameTable:
    """Build a `NameTable` from `usages`, which has any of `_USAGE_COLUMNS`, and the type species links `types`.

    `remark` is a nomenclatural status or a reason. A link by id takes precedence over a link by name.
    """
    usages = _split_multiple_links(usages.reindex(columns=_USAGE_COLUMNS, fill_value=""))
    usages["rank"] = usages["rank"].str.casefold()
    is_accepted = classify_statuses(usages["status"]) <= Status.ACCEPTED
    links = _resolve_links(usages, "accepted", is_accepted)
    usages, links = _add_unlisted_accepted_names(usages, links)

    rows, statuses = np.arange(len(usages)), classify_statuses(usages["status"])
    is_linked = (links >= 0) & (links != rows)
    has_dangling_link = (links < 0) & (usages["accepted_id"] != "").to_numpy() & (statuses == Status.UNSTATED)
    is_accepted = (statuses <= Status.ACCEPTED) & ~is_linked & ~has_dangling_link
    is_certain = is_linked & np.isin(statuses, [Status.SYNONYM, Status.UNSTATED])
    caveats = np.where(is_accepted | is_certain, "", to_string_array(usages["status"].replace("", _NO_STATUS)))
    remarks = usages["remark"][is_certain]
    restrictions = remarks[remarks.isin(set(filter(is_restriction, remarks.unique())))]
    caveats[restrictions.index] = to_string_array(restrictions)
    repeated = usages[usages["id"].duplicated(keep=False)].drop_duplicates(["id", "name"])
    ambiguous_ids = set(repeated["id"][repeated["id"].duplicated()]) - {""}
    caveats[is_certain & usages["accepted_id"].isin(ambiguous_ids).to_numpy()] = _AMBIGUOUS_LINK
    years = usages["year"]
    table = NameTable(
        names=to_string_array(usages["name"]),
        authors=to_string_array(usages["authors"]),
        ranks=to_string_array(usages["rank"]),
        parents=_resolve_links(usages, "parent", is_accepted),
        accepted=np.select([is_accepted, is_linked], [rows, links], -1),
        caveats=caveats,
        types=np.append(types, make_empty_links(len(usages) - len(types))),
        get_citation=lambda row: years.get(row, ""),
    )
    return with_classification(table, usages)


def _split_multiple_links(usages: pd.DataFrame) -> pd.DataFrame:
    """Give a synonym whose `accepted_id` or `accepted_name` is a list, such as `4|7`, one row for each item."""
    usages = usages.reset_index(drop=True)
    for column, other_column in ("accepted_id", "accepted_name"), ("accepted_name", "accepted_id"):
        lists = usages[usages[column].str.contains("|", regex=False)]
        lists = lists[~lists[column].isin(usages["id"])]
        if len(lists):
            lists[column], lists[other_column] = lists[column].str.split(r"\s*\|\s*"), ""
            items = lists.explode(column)
            is_extra = items.index.duplicated()
            usages.loc[lists.index] = items[~is_extra]
            usages = pd.concat([usages, items[is_extra]], ignore_index=True)
    return usages


def _resolve_links(usages: pd.DataFrame, role: str, is_preferred: Mask) -> Indices:
    """Return the row that the columns `role`_id and `role`_name link to, or -1 if there is none or there are several.

    Among rows with the same name, those that are `is_preferred` take precedence.
    """
    links = find_linked_rows(usages[f"{role}_id"], usages["id"])
    names, authors = to_string_array(usages["name"]), to_string_array(usages["authors"])
    texts = to_string_array(usages[f"{role}_name"])
    unresolved = np.flatnonzero((links < 0) & (texts != ""))
    if not len(unresolved):
        return links
    citations = usages["name"].where(usages["authors"] == "", usages["name"] + " " + usages["authors"])
    is_own_name = ((texts == names) | (texts == to_string_array(citations)))[unresolved]
    if role == "accepted":
        links[unresolved[is_own_name]] = unresolved[is_own_name]
    unresolved = unresolved[~is_own_name]
    unique_citations = citations.where(is_preferred & ~citations.duplicated(keep=False), "")
    links[unresolved] = find_linked_rows(pd.Series(texts[unresolved]), unique_citations)
    unresolved = unresolved[links[unresolved] < 0]
    keys = [parse_listed_name(text).name.key for text in texts[unresolved]]
    rows_by_key = group_rows_by_key(names, authors, set(keys))
    for row, key in zip(unresolved.tolist(), keys, strict=True):
        matches = rows_by_key.get(key, [])
        if row in matches and is_preferred[row]:
            matches = [row]
        matches = [match for match in matches if is_preferred[match]] or matches
        links[row] = matches[0] if len(matches) == 1 else -1
    return links


def _add_unlisted_accepted_names(usages: pd.DataFrame, links: Indices) -> tuple[pd.DataFrame, Indices]:
    """Add a row for each `accepted_name` that links to none. It takes the synonym's rank and ancestors above genus."""
    rows = np.flatnonzero((links < 0) & (usages["accepted_name"] != "").to_numpy())
    if not len(rows):
        return usages, links
    synonyms = usages.iloc[rows]
    added = synonyms[["rank", *CLASSIFICATION_RANKS[:-1]]].assign(name=synonyms["accepted_name"])
    links[rows] = np.arange(len(usages), len(usages) + len(rows))
    usages = pd.concat([usages, added.reindex(columns=_USAGE_COLUMNS, fill_value="")], ignore_index=True)
    return usages, np.append(links, make_empty_links(len(rows)))
