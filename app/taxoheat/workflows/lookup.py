"""Resolution of the taxon names that users write in options, fields and API calls.

A name may be qualified by the names above it, as in `Family;Genus`. Unnamed ranks may be left out, and case is ignored
if no name matches exactly.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.model.taxonomy import Taxon, Taxonomy, format_lineage


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(";")]


def _find_taxa(taxonomy: Taxonomy, names: Sequence[str], ignore_case: bool) -> list[Taxon]:
    """Return the taxa whose named path ends in `names`, from the top rank down."""
    normalise: Callable[[str], str] = str.casefold if ignore_case else str
    suffix = list(map(normalise, names))
    return [
        taxon
        for taxa in taxonomy.nodes
        for taxon in taxa
        if normalise(taxon[-1]) == suffix[-1] and [normalise(name) for name in taxon if name][-len(suffix) :] == suffix
    ]


def _require_single_taxon(text: str, taxa: Sequence[Taxon]) -> Taxon:
    if len(taxa) > 1:
        raise InputError(
            f"{quote_excerpt(text)} names several taxa; give one of {', '.join(map(format_lineage, taxa))}"
        )
    return taxa[0]


def resolve_taxon(taxonomy: Taxonomy, text: str) -> Taxon:
    """Return the taxon that `text` names, which may be new.

    The names after the last existing taxon are new lower taxa. The first name must exist, so that a misspelling cannot
    create a taxon of the top rank.
    """
    names = _split_names(text)
    for ignore_case, name_count in product((False, True), range(len(names), 0, -1)):
        if taxa := _find_taxa(taxonomy, names[:name_count], ignore_case):
            is_full_path = len(names) > 1 and len(taxa[0]) == name_count
            existing_taxon = taxa[0] if is_full_path else _require_single_taxon(";".join(names[:name_count]), taxa)
            return (*existing_taxon, *names[name_count:])
    raise InputError(f"there is no taxon {quote_excerpt(names[0])}. A new one needs its parent, as in 'Parent;Name'")


def resolve_entries(taxonomy: Taxonomy, ids: Sequence[str], text: str) -> Indices:
    """Return the sorted members of the taxon that `text` names or, if there is none, the entries of its
    comma-separated ids. Homonyms with the same members are not ambiguous.
    """
    names = _split_names(text)
    if taxa := _find_taxa(taxonomy, names, ignore_case=False) or _find_taxa(taxonomy, names, ignore_case=True):
        distinct_taxa = {tuple(taxonomy.get_members(taxon).tolist()): taxon for taxon in taxa}
        return np.sort(taxonomy.get_members(_require_single_taxon(text, list(distinct_taxa.values()))))
    entry_by_id = {entry_id: entry for entry, entry_id in enumerate(ids)}
    requested_ids = [text] if text in entry_by_id else [entry_id.strip() for entry_id in text.split(",")]
    if missing_ids := [entry_id for entry_id in requested_ids if entry_id not in entry_by_id]:
        raise InputError(f"there is no taxon or entry {quote_excerpt(missing_ids[0])}")
    return np.unique([entry_by_id[entry_id] for entry_id in requested_ids])
