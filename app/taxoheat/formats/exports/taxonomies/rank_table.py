"""The `ranks` format: the columns `id`, one per rank, and then the metadata.

If the headings alone would not round-trip the ranks, `status` and `original` follow the ranks, as in a curation's
export.
"""

from pathlib import Path

from taxoheat.formats.output.atomic_write import write_table
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.taxonomies.columns import column_types
from taxoheat.formats.taxonomies.columns.column_mapping import build_mapping
from taxoheat.formats.taxonomies.columns.marks import build_export_columns, is_export
from taxoheat.formats.taxonomies.columns.rank_consistency import find_rank_conflict
from taxoheat.formats.taxonomies.corrections import get_declaration_notices
from taxoheat.formats.taxonomies.lineages.annotations import strip_column_annotations
from taxoheat.formats.taxonomies.normalisation import normalise_lineages
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.entries import TaxonomyTable


def _can_infer_ranks(table: TaxonomyTable, names: list[tuple[str, ...]], path: Path) -> bool:
    fields = Fields(["id", *table.ranks, *table.columns], [table.ids, *names, *table.columns.values()])
    mapping = build_mapping(InputStream(path), fields)
    return (
        all(map(column_types.is_taxonomic, table.ranks))
        and (mapping.ids, mapping.lineage, list(mapping.ranks.items())) == ([0], None, list(enumerate(table.ranks, 1)))
        and all(strip_column_annotations(column) == column for column in names)
        and not find_rank_conflict(fields, mapping.ranks)
        and not normalise_lineages(table.lineages)[1]
    )


def write_rank_table(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    names, other_columns = list(zip(*table.lineages, strict=True)), table.columns
    if is_export(other_columns) or not _can_infer_ranks(table, names, path):
        other_columns = build_export_columns(table)
    rows = zip(table.ids, *names, *other_columns.values(), strict=True)
    return write_table(path, ["id", *table.ranks, *other_columns], rows) + get_declaration_notices(table, path)
