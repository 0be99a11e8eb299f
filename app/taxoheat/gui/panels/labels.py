"""Entry labels for views that do not show the taxon separately."""

from taxoheat.gui.widgets.text import get_full_name, get_short_name
from taxoheat.model.entries import Entries
from taxoheat.model.taxonomy import Taxonomy, trim_unnamed_ranks


def format_label_with_taxon(entries: Entries, taxonomy: Taxonomy, entry: int) -> str:
    """Return the label of `entry`, prefixed with its lowest taxon unless the label already starts with that name."""
    taxon, label = trim_unnamed_ranks(taxonomy.paths[entry]), entries.format_label(entry)
    return label if not taxon or label.startswith(get_full_name(taxon)) else f"{get_short_name(taxon)} · {label}"
