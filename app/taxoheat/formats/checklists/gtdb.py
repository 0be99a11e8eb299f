"""GTDB's tables: the taxonomy (an id and a lineage, without a header), the metadata and the species clusters.

They list accepted names only. The metadata also marks type species.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from taxoheat.formats.checklists.columns import ChecklistLayout, find_header, read_columns
from taxoheat.formats.checklists.name_table import (
    NameTable,
    make_empty_links,
    make_empty_strings,
    to_string_array,
    with_classification,
)
from taxoheat.formats.text.cells import split_cells
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.ranks import MAIN_RANKS, RANK_PREFIXES

_LINEAGE, _IS_TYPE = "gtdbtaxonomy", "gtdbtypespeciesofgenus"
_RANKS = tuple(rank for rank in MAIN_RANKS if rank != "kingdom")


def _detect_headerless_layout(source: InputStream) -> ChecklistLayout | None:
    for number, text in source.head:
        for delimiter in "\t,;":
            cells = split_cells(text, delimiter)
            if len(cells) > 1 and cells[1].startswith("d__") and "s__" in cells[1]:
                return ChecklistLayout({_LINEAGE: 1}, delimiter, number - 1)
    return None


def read_table(source: InputStream) -> NameTable | None:
    layout = find_header(source, _LINEAGE) or _detect_headerless_layout(source)
    if layout is None:
        return None
    genomes = read_columns(source, layout, [_LINEAGE, _IS_TYPE])
    lineages = genomes[_LINEAGE].drop_duplicates(ignore_index=True)
    names = pd.DataFrame(
        {rank: lineages.str.extract(rf"\b{RANK_PREFIXES[rank]}__([^;]*)")[0].str.strip() for rank in _RANKS}
    ).fillna("")
    species_count = len(names)
    species = NameTable(
        names=to_string_array(names["species"]),
        authors=make_empty_strings(species_count),
        ranks=np.full(species_count, "species", object),
        parents=make_empty_links(species_count),
        accepted=np.arange(species_count),
        caveats=make_empty_strings(species_count),
        types=make_empty_links(species_count),
    )
    table = with_classification(species, names)
    type_lineages = genomes[_LINEAGE][genomes[_IS_TYPE].str.casefold().isin(["t", "true"])]
    type_rows = np.flatnonzero(lineages.isin(type_lineages) & (names["genus"] != ""))
    types = table.types.copy()
    types[table.parents[type_rows]] = type_rows
    return replace(table, types=types)
