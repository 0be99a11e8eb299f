"""Writing a tree as Newick.

A name is quoted only if the syntax requires it, since R's ape keeps the quotes as part of the name. An underscore does
not require quotes.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from taxoheat.formats.output.atomic_write import open_text_output
from taxoheat.model.dendrogram import Dendrogram
from taxoheat.model.phylogeny import Phylogeny

_NEEDS_QUOTES = re.compile(r"""[\s()\[\],:;'"\x00-\x1f\ufeff]""")


def _quote_label(name: str) -> str:
    return "'" + name.replace("'", "''") + "'" if _NEEDS_QUOTES.search(name) else name


def format_newick(phylogeny: Phylogeny, digits: int | None = None) -> str:
    """Return `phylogeny` as Newick, with branch lengths at `digits` significant digits, or exact if it is None."""
    parents, lengths, ends = phylogeny.parents.tolist(), phylogeny.lengths.tolist(), phylogeny.clade_ends.tolist()

    def format_label(node: int) -> str:
        length = f"{lengths[node]:.{digits}g}" if digits else repr(lengths[node]).removesuffix(".0")
        return _quote_label(phylogeny.names[node]) + ("" if math.isnan(lengths[node]) else f":{length}")

    parts = []
    for node, end in enumerate(ends):
        if end > node + 1:
            parts.append("(")
            continue
        parts.append(format_label(node))
        while node and ends[parents[node]] == end:
            node = parents[node]
            parts.append(")" + format_label(node))
        parts.append("," if node else ";\n")
    return "".join(parts)


def format_dendrogram(tree: Dendrogram, ids: Sequence[str]) -> str:
    """Return the dendrogram `tree` as Newick, with `ids` as its leaf labels."""
    return format_newick(Phylogeny.from_dendrogram(tree, ids), digits=6)


def write_newick(phylogeny: Phylogeny, path: Path) -> tuple[str, ...]:
    with open_text_output(path) as file:
        file.write(format_newick(phylogeny))
    return ()
