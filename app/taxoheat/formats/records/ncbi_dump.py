"""Reading the lineage tables of NCBI's `new_taxdump` as `Fields`.

Cells are separated by tab, bar, tab, and there is no header. Each row is a taxon: its id, its name and its ancestors.
`rankedlineage.dmp` lists the ancestors from the species up, and `fullnamelineage.dmp` in one cell from the top down.
"""

from taxoheat.formats.records.fields import ColumnCells, Fields
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.scientific_name import NameKind, parse_name

_DELIMITER = "\t|"
_RANKS = ("species", "genus", "family", "order", "class", "phylum", "kingdom", "domain")


def is_ncbi_dump(source: InputStream) -> bool:
    taxon_id, delimiter, _ = source.head[0].text.partition(_DELIMITER + "\t")
    return bool(delimiter) and taxon_id.isdigit()


def read_dump_fields(source: InputStream) -> Fields:
    rows: list[list[str]] = []
    line_numbers = []
    for number, text in source.iter_lines():
        cells = [cell.strip() for cell in text.rstrip().removesuffix(_DELIMITER).split(_DELIMITER)]
        if rows and len(cells) != len(rows[0]):
            cause = f"{quote_excerpt(cells[0])} has {len(cells)} cells, where the first row has {len(rows[0])}"
            raise source.make_error(cause, number)
        rows.append(cells)
        line_numbers.append(number)
    ids, names, *ancestors = zip(*rows, strict=True) if len(rows[0]) > 1 else ((), ())
    if len(ancestors) == len(_RANKS) and not names[0].isdigit():
        columns = _add_own_names(names, ancestors)
        return Fields(["id", *_RANKS[::-1], "name"], [ids, *columns[::-1], names], line_numbers)
    if len(ancestors) == 1 and any(cell.endswith(";") for cell in ancestors[0]):
        lineages = [f"{lineage} {name}".lstrip() for lineage, name in zip(ancestors[0], names, strict=True)]
        return Fields(["id", "lineage"], [ids, lineages], line_numbers)
    raise source.make_error(
        "this table of NCBI's taxdump has no lineages of names; give rankedlineage.dmp or fullnamelineage.dmp"
    )


def _add_own_names(names: ColumnCells, ancestors: list[tuple[str, ...]]) -> list[list[str]]:
    """Return the rank columns `ancestors`, with each of `names` at its own rank, which the file leaves empty.

    A taxon has the rank at which its descendants list it. Otherwise only a species is recognised, by its name.
    """
    columns = [list(column) for column in ancestors]
    taxa = {
        (rank, lineage[rank:])
        for lineage in set(zip(*ancestors, strict=True))
        for rank, name in enumerate(lineage)
        if name
    }
    for row, (name, lineage) in enumerate(zip(names, zip(*ancestors, strict=True), strict=True)):
        empty_count = next((rank for rank, ancestor in enumerate(lineage) if ancestor), len(lineage))
        own_ranks = [rank for rank in range(empty_count) if (rank, (name, *lineage[rank + 1 :])) in taxa]
        if own_ranks:
            columns[own_ranks[0]][row] = name
        elif empty_count and parse_name(name).kind in (NameKind.SPECIES, NameKind.OPEN):
            columns[0][row] = name
    return columns
