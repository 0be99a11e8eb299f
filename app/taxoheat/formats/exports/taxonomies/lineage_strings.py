"""Taxonomies of two columns, an id and a lineage string: QIIME 2, GTDB and mothur."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from taxoheat.formats.exports.taxonomies.format_constraints import (
    ExportTable,
    disable_formula,
    make_sanitiser,
    sanitise_cell,
    sanitise_sequence_id,
)
from taxoheat.formats.output.atomic_write import write_lines
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.ranks import RANK_PREFIXES

LINNAEAN_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")

sanitise_lineage_field = make_sanitiser(";")
_sanitise_mothur_field = make_sanitiser(r'[;"\s]')


def _get_prefixes(ranks: Sequence[str]) -> list[str]:
    """Return each rank's standard prefix or else its name. If one is invalid, number all as in older SILVA releases."""
    prefixes = [RANK_PREFIXES.get(rank.casefold(), rank.casefold()) for rank in ranks]
    max_length = 12 if len(ranks) > 1 else 2  # with no semicolon, only a short prefix marks a lineage
    if len(set(prefixes)) == len(prefixes) and all(
        re.fullmatch(f"[a-z]{{1,{max_length}}}", prefix) for prefix in prefixes
    ):
        return prefixes
    return [f"D_{index}" for index in range(len(ranks))]


def _iter_prefixed_lines(export: ExportTable, separator: str) -> Iterable[str]:
    prefixes = _get_prefixes(export.ranks)
    if prefixes[0] == "D_0":
        export.add_notice("the ranks' names make no prefixes, so they were numbered from D_0.")
    for name, lineage in zip(export.ids, export.lineages, strict=True):
        yield f"{name}\t{separator.join(map('{}__{}'.format, prefixes, lineage, strict=True))}"


def write_qiime2(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    export = ExportTable(table, path)
    export.drop_unranked_clades()
    export.sanitise_ids(sanitise_sequence_id)
    export.sanitise_names(sanitise_lineage_field)
    write_lines(path, ["Feature ID\tTaxon", *_iter_prefixed_lines(export, "; ")])
    return export.notices


def write_gtdb(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    export = ExportTable(table, path)
    export.select_ranks(LINNAEAN_RANKS)
    export.sanitise_ids(sanitise_cell)
    export.sanitise_names(sanitise_lineage_field)
    write_lines(path, _iter_prefixed_lines(export, ";"))
    return export.notices


def _sanitise_mothur_name(name: str) -> str:
    # The semicolon is tested too, since `-1` is a number but `-1;` is a formula.
    field = disable_formula(f"{_sanitise_mothur_field(name)};").removesuffix(";")
    return field.replace("(", "[").replace(")", "]")


def write_mothur(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    export = ExportTable(table, path)
    export.drop_unranked_clades()
    export.sanitise_ids(sanitise_sequence_id)
    export.sanitise_names(_sanitise_mothur_name)
    export.fill_gaps(fill_trailing=True)
    write_lines(
        path, (f"{name}\t{';'.join(lineage)};" for name, lineage in zip(export.ids, export.lineages, strict=True))
    )
    return export.notices
