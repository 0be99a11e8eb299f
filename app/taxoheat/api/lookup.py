"""The ids and the taxon names that a script passes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from taxoheat.core.errors import InputError
from taxoheat.formats.text.cells import format_examples

type Ids = str | int | Iterable[str | int] | pd.DataFrame
"""One id, several, or a table's index."""

type TaxonName = str | Sequence[str]
"""A taxon's name, optionally followed by lower names after semicolons; or a list of names from the top rank."""


def resolve_ids(entry_by_id: Mapping[str, int], ids: Ids) -> list[int]:
    """Return the entry index of each distinct id. Raise `InputError` for an unknown id."""
    raw_ids: Any = ids.index if isinstance(ids, pd.DataFrame) else ids
    id_list = list(map(str, raw_ids if pd.api.types.is_list_like(raw_ids) else [raw_ids]))
    if unknown_ids := [name for name in id_list if name not in entry_by_id]:
        raise InputError(f"no entry has the id {format_examples(unknown_ids)}")
    return [entry_by_id[name] for name in dict.fromkeys(id_list)]
