"""Applying the options `ranks`, `placeholders` and `real_names` to a taxonomy."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import LINEAGE, find_name_index, refer_to_option
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.taxonomies.columns.column_types import extract_rank_name
from taxoheat.formats.taxonomies.lineages import parsing
from taxoheat.formats.taxonomies.lineages.annotations import strip_column_annotations
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.placeholders import NameRule, is_name


def apply_taxonomy_options(
    source: InputStream, context: ReadContext, table: TaxonomyTable, detected: DetectedFormat
) -> TaxonomyTable:
    if context.options.ranks:
        table = _apply_ranks(source, context.notices, table, context.options.ranks, detected)
    return replace(table, rule=_build_name_rule(context, table))


def _apply_ranks(
    source: InputStream,
    notices: NoticeList,
    table: TaxonomyTable,
    requested_ranks: Sequence[str],
    detected: DetectedFormat,
) -> TaxonomyTable:
    """Return `table` with the columns `requested_ranks` as its ranks, or else with its ranks renamed to them."""
    columns = {**dict(zip(table.ranks, zip(*table.lineages, strict=True), strict=True)), **table.columns}
    headings = {extract_rank_name(heading).casefold(): heading for heading in reversed(columns)}
    selected = [
        name if name in columns else headings.get(extract_rank_name(name).casefold(), "") for name in requested_ranks
    ]
    if len({heading or name for heading, name in zip(selected, requested_ranks, strict=True)}) < len(requested_ranks):
        raise source.make_error(Message(t"{refer_to_option('ranks')} names a rank twice"))
    if tuple(selected) == table.ranks or (
        len(requested_ranks) == 1 and find_name_index(requested_ranks[0], detected.columns, False) is not None
    ):
        return table  # already applied by the column mapping
    if all(selected):
        names = zip(*(strip_column_annotations(columns[heading]) for heading in selected), strict=True)
        other_columns = {heading: cells for heading, cells in columns.items() if heading not in selected}
        return TaxonomyTable(table.ids, tuple(selected), tuple(names), other_columns)
    is_same_order = all(heading in ("", rank) for heading, rank in zip(selected, table.ranks, strict=False))
    if len(requested_ranks) != len(table.ranks) or not (is_same_order or LINEAGE in detected.roles):
        raise source.make_error(
            f"there is no column {quote_excerpt(requested_ranks[selected.index('')])}. As ranks, give some of "
            f"{format_examples(columns, 30)}, "
            f"or a new name for each of the {len(table.ranks)} ranks"
        )
    renamed = [f"{old} → {new}" for old, new in zip(table.ranks, requested_ranks, strict=True) if old != new]
    notices.add(f"ranks were renamed: {format_examples(renamed, len(renamed))}.")
    return replace(table, ranks=tuple(requested_ranks))


def _normalise_name(text: str) -> str:
    return " ".join(text.replace("_", " ").split()).casefold()


def _build_name_rule(context: ReadContext, table: TaxonomyTable) -> NameRule:
    placeholder_keys, real_name_keys = (
        set(map(_normalise_name, texts)) for texts in (context.options.placeholders, context.options.real_names)
    )
    distinct = set(table.lineages)
    fillers = frozenset(
        text for text in parsing.find_filler_names(distinct) if _normalise_name(text) not in real_name_keys
    )
    texts = {text for lineage in distinct for text in lineage if text} if placeholder_keys or real_name_keys else set()
    placeholders = frozenset(text for text in texts if is_name(text) and _normalise_name(text) in placeholder_keys)
    real_names = frozenset(
        text for text in texts if not is_name(text) and _normalise_name(text) in real_name_keys - placeholder_keys
    )
    absent = sorted((placeholder_keys | real_name_keys) - set(map(_normalise_name, texts)))
    if absent:
        context.notices.add(f"no lineage has {format_examples(absent)}.")
    return NameRule(placeholders | fillers, real_names)


def get_declaration_notices(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    """Return notices of the declared placeholders and real names of `table`, which the file at `path` does not
    record.
    """
    placeholders, names = (
        sorted(table.rule.placeholders - parsing.find_filler_names(set(table.lineages))),
        sorted(table.rule.real_names),
    )
    return tuple(
        f"{path.name}: when you read it back, give these {label} again: {format_examples(texts, 20)}."
        for label, texts in {"placeholders": placeholders, "real names": names}.items()
        if texts
    )
