"""Dereplication to one entry per distinct sequence, with the modes `lca` and `majority` of RESCRIPt.

Source: Robeson et al. 2021. Sequences are identical if they are equal over their whole length, without gaps and with U
as T. Unlike in RESCRIPt, a rank without a name agrees with every name, so an unnamed copy never removes a name. If two
lineages tie for the majority, their lowest common ancestor is used, so that the result does not depend on row order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from taxoheat.core.errors import InputError
from taxoheat.formats.exports.taxonomies.format_constraints import get_statuses
from taxoheat.formats.exports.taxonomies.references import GAPS, ReferenceDatabase
from taxoheat.formats.exports.taxonomies.species import SpeciesRanks
from taxoheat.formats.taxonomies.columns.marks import EXCLUDED, TRUST_COLUMNS, is_yes
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.nomenclature.scientific_name import Qualifier, parse_name


def _build_paths(lineages: Sequence[Lineage], rule: NameRule) -> dict[Lineage, Lineage]:
    """Map each of `lineages` to its names, with "" for a placeholder.

    An undetermined species, such as `Albula sp. 12`, is also "" if another lineage has a determined one in `Albula`.
    So is `Albula cf. vera` beside `Albula vera`.
    """
    paths = {lineage: rule.to_path(lineage) for lineage in set(lineages)}
    determined = {
        (rank, parent)
        for path in paths.values()
        for rank, name in enumerate(path)
        if name and not _get_undetermined_parent(name)
        for parent in (*path[:rank], parse_name(name).genus, parse_name(name).binomial)
        if parent
    }
    return {
        lineage: tuple(
            "" if (rank, _get_undetermined_parent(name)) in determined else name for rank, name in enumerate(path)
        )
        for lineage, path in paths.items()
    }


def _get_undetermined_parent(text: str) -> str:
    """Return `Albula` for `Albula sp. 12`, `Albula vera` for `Albula cf. vera`, and otherwise ""."""
    name = parse_name(text)
    if name.qualifier is Qualifier.CF:
        return name.cited_species
    return (name.possible_genus or name.uninomial) if name.qualifier in (Qualifier.SP, Qualifier.SPP) else ""


def find_lowest_common_ancestor(lineages: Sequence[Lineage], rule: NameRule) -> Lineage:
    """Return the names of `lineages`, from the top down to the first rank that has two different names.

    A name is omitted unless some lineage has it below the preceding name, so that no taxon gets an invented parent.
    """
    if len(set(lineages)) == 1:
        return lineages[0]
    paths = _build_paths(lineages, rule).values()
    ancestor, parent_rank = [""] * len(lineages[0]), None
    for rank in range(len(ancestor)):
        named_paths = [path for path in paths if path[rank]]
        if len({path[rank] for path in named_paths}) > 1:
            break
        if any(parent_rank is None or path[parent_rank] for path in named_paths):
            ancestor[rank], parent_rank = named_paths[0][rank], rank
    return tuple(ancestor)


def find_majority_lineage(lineages: Sequence[Lineage], rule: NameRule) -> Lineage:
    """Return the lineage with the most votes. Each of `lineages` votes for every lineage that has all of its names."""
    paths = _build_paths(lineages, rule)
    counts = Counter(paths[lineage] for lineage in lineages)
    masks = {tuple(map(bool, path)) for path in counts}

    def count_votes(path: Lineage) -> int:
        subpaths = {
            tuple(name if is_named else "" for name, is_named in zip(path, mask, strict=True)) for mask in masks
        }
        return sum(counts[subpath] for subpath in subpaths)

    votes = {lineage: count_votes(path) for lineage, path in paths.items()}
    max_votes = max(votes.values())
    return find_lowest_common_ancestor([lineage for lineage, count in votes.items() if count == max_votes], rule)


DEREPLICATION_MODES: frozendict[str, tuple[str, Callable[[Sequence[Lineage], NameRule], Lineage]]] = frozendict(
    {
        "lca": ("their lowest common ancestor", find_lowest_common_ancestor),
        "majority": ("their most frequent lineage", find_majority_lineage),
    }
)


def _has_conflict(lineages: Sequence[Lineage], rule: NameRule) -> bool:
    """Return whether `lineages` have two different names at some rank."""
    return any(len(set(names) - {""}) > 1 for names in zip(*_build_paths(lineages, rule).values(), strict=True))


def _select_representative(reference: ReferenceDatabase, rows: Sequence[int], consensus: Lineage) -> int:
    """Return the first of `rows` that is named at the most ranks of `consensus`.

    In a taxonomy without a species rank, a row whose organism gives the species is preferred. Among equals, a
    trusted row is preferred.
    """
    table = reference.table
    paths = _build_paths([table.lineages[row] for row in rows], table.rule)
    species_ranks = SpeciesRanks(table.ranks, table.rule)
    trust_columns = [cells for name, cells in table.columns.items() if name.casefold() in TRUST_COLUMNS]

    def score_row(row: int) -> tuple[int, bool, bool]:
        name_count = sum(map(all, zip(consensus, paths[table.lineages[row]], strict=True)))
        has_species = bool(species_ranks.get_binomial(consensus, reference.organisms.get(table.ids[row], "")))
        return name_count, has_species, any(is_yes(cells[row]) for cells in trust_columns)

    return max(rows, key=score_row)


def dereplicate_reference(reference: ReferenceDatabase, mode: str) -> tuple[ReferenceDatabase, tuple[str, ...]]:
    """Return `reference` dereplicated by `mode`, and notices.

    Excluded entries and those without a sequence are unchanged, and do not vote.
    """
    if mode not in DEREPLICATION_MODES:
        raise InputError(f"there is no dereplication mode '{mode}'; choose from {', '.join(DEREPLICATION_MODES)}")
    description, consensus = DEREPLICATION_MODES[mode]
    table = reference.table
    groups: dict[bytes | int, list[int]] = defaultdict(list)
    for row, (name, status) in enumerate(zip(table.ids, get_statuses(table), strict=True)):
        sequence = reference.residues.get(name, b"").translate(None, GAPS).replace(b"U", b"T")
        groups[sequence if sequence and status != EXCLUDED else row].append(row)
    representative_rows, lineages, conflict_count = [], [], 0
    for rows in groups.values():
        copies = [table.lineages[row] for row in rows]
        lineages.append(copies[0] if len(rows) == 1 else consensus(copies, table.rule))
        representative_rows.append(rows[0] if len(rows) == 1 else _select_representative(reference, rows, lineages[-1]))
        conflict_count += len(set(copies)) > 1 and _has_conflict(copies, table.rule)
    dereplicated = replace(
        table,
        ids=tuple(table.ids[row] for row in representative_rows),
        lineages=tuple(lineages),
        columns={name: tuple(cells[row] for row in representative_rows) for name, cells in table.columns.items()},
    )
    notice = (
        f"Entries left out as copies of another's sequence: {len(table.ids) - len(representative_rows):,}. "
        f"Sequences whose copies had conflicting names, and got {description}: {conflict_count:,}."
    )
    return replace(reference, table=dereplicated), (notice,)
