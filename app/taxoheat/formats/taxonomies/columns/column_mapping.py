"""The column mapping: whether each column is the id, a rank, a lineage, a sequence, the marker, or metadata.

Roles that the user has set take precedence, and the rest are inferred. Inference needs evidence, so an ambiguous column
is metadata. `rank_columns.py` infers the ranks, and `id_columns.py` the id.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from taxoheat.core.messages import Message
from taxoheat.formats.options import (
    COLUMN_ROLES,
    ID,
    LINEAGE,
    MARKER,
    METADATA,
    RANK,
    SEQUENCE,
    ReadOptions,
    find_name_index,
    refer_to_option,
    require_name_index,
)
from taxoheat.formats.records.fields import Fields, sample_cells
from taxoheat.formats.taxonomies.columns import column_types, id_columns, rank_columns
from taxoheat.formats.taxonomies.columns.column_types import (
    compute_match_fraction,
    extract_rank_name,
    get_heading_key,
    is_rank,
)
from taxoheat.formats.taxonomies.lineages.parsing import is_lineage
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.ranks import MAIN_RANKS, RANK_LEVELS
from taxoheat.nomenclature.scientific_name import NameKind, parse_name
from taxoheat.nomenclature.titles import has_sequence_words


@dataclass
class ColumnMapping:
    """The role of each column. Columns are given by their indices.

    Attributes
    ----------
    ids : the id column, or several whose cells are joined by full stops, as in SILVA's `accession.start.stop`
    ranks : the name of each rank column, from the top down
    sequences : one sequence column, or one for each marker
    requested_columns : the columns whose roles the options set
    is_inferred_by_join : whether the id columns were selected because they join the data
    """

    ids: list[int]
    ranks: dict[int, str] = field(default_factory=dict)
    lineage: int | None = None
    sequences: list[int] = field(default_factory=list)
    marker: int | None = None
    requested_columns: frozenset[int] = frozenset()
    is_inferred_by_join: bool = False

    @property
    def taxonomic_columns(self) -> list[int]:
        return [*self.ranks] if self.lineage is None else [self.lineage, *self.ranks]

    def get_role(self, index: int) -> str:
        """Return the role of the column `index`: one of `COLUMN_ROLES`, or the name of a main rank."""
        rank = self.ranks.get(index, "").casefold()
        if rank in MAIN_RANKS and index not in self.ids:
            return rank
        columns_by_role = {ID: self.ids, RANK: self.ranks, LINEAGE: [self.lineage], SEQUENCE: self.sequences}
        columns_by_role[MARKER] = [self.marker]
        return next((role for role, indices in columns_by_role.items() if index in indices), METADATA)


def _parse_requested_roles(
    source: InputStream, fields: Fields, options: ReadOptions
) -> tuple[dict[int, str], dict[int, str]]:
    """Return the roles that the options assign to columns, and the names of the ranks among them in the requested
    order.
    """
    roles, ranks = dict[int, str](), dict[int, str]()
    if options.id_column:
        roles[require_name_index(source, options.id_column, fields.names, refer_to_option("id_column"))] = ID
    rank_names = [extract_rank_name(name).casefold() for name in fields.names]
    selected = [
        fields.names.index(name)
        if name in fields.names
        else find_name_index(extract_rank_name(name), rank_names, allow_number=False)
        for name in options.ranks
    ]
    if selected and None not in selected:
        if len(set(selected)) < len(selected):
            raise source.make_error(Message(t"{refer_to_option('ranks')} names a rank twice"))
        roles |= {index: RANK for index in selected if index is not None and index not in roles}
        ranks = {index: extract_rank_name(fields.names[index]) for index in selected if index is not None}
        if len(ranks) == 1 and compute_match_fraction(fields.columns[next(iter(ranks))], is_lineage) > 0.5:
            roles[ranks.popitem()[0]] = LINEAGE
    for item in options.columns:
        column, _, role = map(str.strip, item.rpartition("="))
        if not column or not (role.casefold() in COLUMN_ROLES or is_rank(role)):
            expected = f"COLUMN=ROLE, where the role is {', '.join(COLUMN_ROLES)} or a rank such as genus"
            raise source.make_error(
                Message(t"{refer_to_option('columns')} takes {expected}, and not {quote_excerpt(item)}")
            )
        index = require_name_index(source, column, fields.names, refer_to_option("columns"))
        roles[index] = RANK if is_rank(role) else role.casefold()
        ranks.pop(index, None)
        if is_rank(role):
            ranks[index] = role
    for role in (LINEAGE, MARKER):
        if list(roles.values()).count(role) > 1:
            raise source.make_error(
                Message(t"{refer_to_option('columns')} gives two columns the role {role}, which only one can have")
            )
    return roles, ranks


def build_mapping(
    source: InputStream, fields: Fields, options: ReadOptions | None = None, data_ids: Sequence[str] = ()
) -> ColumnMapping:
    """Return the mapping of `fields` that `options` request, completed by inference and by the join to `data_ids`."""
    options = options or ReadOptions()
    roles, requested_ranks = _parse_requested_roles(source, fields, options)

    def get_columns(role: str) -> list[int]:
        return sorted(index for index in roles if roles[index] == role)

    default_ids = id_columns.infer_id_columns(fields, roles)
    mapping = ColumnMapping(get_columns(ID) or default_ids, requested_columns=frozenset(roles))
    if not get_columns(ID) and data_ids:
        mapping.ids = id_columns.select_join_columns(fields, default_ids, data_ids, roles)
        mapping.is_inferred_by_join = mapping.ids != default_ids
    non_rank_columns = {
        *roles,
        *(index for index in {*mapping.ids, *default_ids} if not is_rank(fields.headings[index])),
    }
    non_rank_columns -= {index for index in default_ids if column_types.is_rank_like(fields.headings[index])} - {
        *mapping.ids,
        *roles,
    }
    unassigned = [index for index in range(len(fields.columns)) if index not in non_rank_columns]
    exported = column_types.find_exported_rank_columns(fields.headings)
    other_columns = [index for index in unassigned if index not in exported]
    mapping.sequences = get_columns(SEQUENCE) or _infer_sequence_columns(fields, other_columns)
    mapping.marker = next(iter(get_columns(MARKER)), None)
    if mapping.marker is None and len(mapping.sequences) < 2:
        mapping.marker = _infer_marker_column(fields, other_columns, mapping)
    unassigned = [index for index in unassigned if index not in (*mapping.sequences, mapping.marker)]
    mapping.lineage = next(iter(get_columns(LINEAGE)), None)
    if options.ranks and (requested_ranks or mapping.lineage is not None):
        mapping.ranks = requested_ranks | {
            index: fields.names[index] for index in get_columns(RANK) if index not in requested_ranks
        }
        return mapping
    if exported:
        inferred = {index: fields.headings[index] for index in exported if index in unassigned}
    else:
        if mapping.lineage is None:
            mapping.lineage = _infer_lineage_column(fields, unassigned)
        inferred = rank_columns.infer_rank_columns(
            fields, [index for index in unassigned if index != mapping.lineage], mapping.lineage
        )
        if mapping.lineage is None and not get_columns(RANK):
            if fields.is_from_headers:
                mapping.lineage = _infer_binomial_column(fields, unassigned) if len(inferred) < 2 else None
            elif (names := _infer_binomial_column(fields, unassigned)) is not None and (
                not rank_columns.has_taxonomic_evidence(fields, inferred, fields.columns[names])
            ):
                mapping.lineage, inferred = names, {}
            elif names is not None and _can_extend_to_species(fields, inferred, names):
                mapping.lineage = names
        if (
            fields.is_from_headers
            and mapping.marker == 2
            and 1 in unassigned
            and mapping.lineage is None
            and len(inferred) < 2
        ):
            mapping.lineage, inferred = 1, {}  # BOLD's `id|taxon|marker`, however few of the taxa are species
    added = {index: requested_ranks.get(index) or extract_rank_name(fields.names[index]) for index in get_columns(RANK)}
    mapping.ranks = rank_columns.sort_ranks(inferred | added) if added else inferred
    return mapping


def _infer_sequence_columns(fields: Fields, unassigned: Sequence[int]) -> list[int]:
    if fields.sequences is not None:
        return []
    headed = [index for index in unassigned if column_types.is_sequence(fields.headings[index])]
    headed = [index for index in headed if not column_types.contains_numbers(fields.columns[index])]
    # Primers and barcode tags are DNA too, so other columns count only if they are named as genes or have no name.
    unheaded = [
        index
        for index in unassigned
        if not fields.headings[index] or column_types.contains_gene_names([fields.headings[index]])
    ]
    candidates = headed or [index for index in unheaded if column_types.contains_dna(fields.columns[index])]
    if not candidates and not any(fields.headings):  # short amplicons, as in a table from CRABS
        candidates = [index for index in unheaded if column_types.contains_plain_dna(fields.columns[index])][-1:]
    unqualified = [
        index for index in headed if column_types.extract_marker_name(fields.headings[index]) == fields.headings[index]
    ]
    return unqualified[:1] or candidates


def _infer_marker_column(fields: Fields, unassigned: Sequence[int], mapping: ColumnMapping) -> int | None:
    for index in unassigned:
        key = get_heading_key(fields.headings[index])
        if column_types.is_marker_heading(key):
            return index
        if column_types.is_gene_heading(key):
            has_duplicate_ids = len(set(fields.columns[mapping.ids[0]])) < len(fields)
            if has_duplicate_ids or (mapping.sequences and column_types.contains_multiple_genes(fields.columns[index])):
                return index
        if not key and fields.is_from_headers and column_types.contains_gene_names(fields.columns[index]):
            return index
    return None


def _infer_lineage_column(fields: Fields, unassigned: Sequence[int]) -> int | None:
    """Return the column of lineage strings, or None if the table has rank columns.

    Among several, prefer the one with the most lineages of equal depth.
    """
    if sum(is_rank(fields.headings[index]) for index in unassigned) > 1:
        return None
    scores = {}
    has_taxonomic_heading = any(column_types.is_taxonomic(fields.headings[index]) for index in unassigned)
    for index in unassigned:
        heading, lineage_fraction = fields.headings[index], compute_match_fraction(fields.columns[index], is_lineage)
        has_lineage_heading = column_types.is_lineage_heading(heading) and (
            lineage_fraction > 0 or fields.is_from_headers
        )
        if has_lineage_heading or (
            lineage_fraction > 0.5 and not has_taxonomic_heading and not column_types.is_metadata(heading)
        ):
            depths = Counter(cell.count(";") for cell in sample_cells(fields.columns[index]) if cell)
            scores[index] = (has_lineage_heading, max(depths.values(), default=0))
    return max(scores, key=scores.__getitem__, default=None)


def _infer_binomial_column(fields: Fields, unassigned: Collection[int]) -> int | None:
    """Return a column of species names, which serves as a lineage of genus and species, or None."""
    for index in unassigned:
        heading, column = fields.headings[index], fields.columns[index]
        is_name_heading = column_types.is_scientific_name_heading(heading)
        if (
            (is_name_heading or get_heading_key(heading) in ("", "identification", "name", "taxon"))
            and compute_match_fraction(column, column_types.is_species_name) > 0.3
            and compute_match_fraction(column, has_sequence_words) < 0.5
            and compute_match_fraction(column, lambda cell: parse_name(cell).kind in (NameKind.SPECIES, NameKind.OPEN))
            > (0.3 if is_name_heading else 0.5)
        ):
            return index
    return None


def _can_extend_to_species(fields: Fields, ranks: Mapping[int, str], names: int) -> bool:
    """Return whether the column `names` can supply the species below the rank columns `ranks`."""
    lowest_level = column_types.get_rank_level(list(ranks.values())[-1])
    is_above_species = lowest_level is not None and lowest_level < RANK_LEVELS["species"]
    # In SILVA and similar databases, the `organism` of a chloroplast or a symbiont is its host.
    is_own_name = bool(fields.headings[names]) and not column_types.is_organism_heading(fields.headings[names])
    return is_above_species and is_own_name and names not in ranks


def describe_mapping(fields: Fields, mapping: ColumnMapping, ranks: Sequence[str]) -> str:
    """Return a notice that describes `mapping`."""

    def format_columns(indices: Collection[int | None]) -> str:
        return format_examples([fields.names[index] for index in indices if index is not None], 6)

    metadata = [index for index in range(len(fields.columns)) if mapping.get_role(index) == METADATA]
    parts = {
        "id": format_columns(mapping.ids),
        "lineage": format_columns([mapping.lineage]),
        "ranks": ", ".join(ranks),
        "marker": format_columns([mapping.marker]),
        "sequence": format_columns(mapping.sequences),
        "metadata": format_columns(metadata),
    }
    summary = "; ".join(f"{role} {text}" for role, text in parts.items() if text)
    return Message(t"read as {summary}. To change this, set {refer_to_option('columns')} when you open the file.")
