"""Adapting a taxonomy to the constraints of an output format, with notices of the changes.

Distinct ids, names or taxa are never merged: on a collision, the altered one gets the suffix `_2`, `_3` and so on.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.unique_names import allocate_unique_name
from taxoheat.formats.taxonomies.columns.marks import EXCLUDED, PROPOSED, STATUS, is_export
from taxoheat.formats.text.cells import escape_formula, format_examples
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Lineage, format_lineage
from taxoheat.nomenclature.placeholders import NameRule, is_name

type Sanitiser = Callable[[str], str]
CONTROL_CHARACTERS = r"\x00-\x1f\x7f\x85\u2028\u2029"
"""The body of a regex character class: line and cell terminators, and other control characters."""

_MAX_ROUTINE_ITEM_COUNT = 30
_NULLS = ("none", "null", "nan")  # null markers, which a classifier would mistake for taxa
_RANK_SUBSTITUTES = frozendict(
    {"domain": ("superkingdom", "kingdom", "realm"), "phylum": ("division",), "strain": ("subspecies",)}
)


def make_sanitiser(pattern: str) -> Sanitiser:
    """Return a function that replaces each match of `pattern`, and each control character, with an underscore."""
    forbidden = re.compile(f"{pattern}|[{CONTROL_CHARACTERS}]")
    return lambda text: forbidden.sub("_", text)


def disable_formula(text: str) -> str:
    """Return `text`, with an underscore for its first character if a spreadsheet would evaluate it.

    Other programs would take the apostrophe of `escape_formula` for part of the id or name.
    """
    unquoted = text.lstrip('"')
    return text if escape_formula(unquoted) == unquoted else f"_{text[1:]}"


def make_cell_sanitiser(pattern: str) -> Sanitiser:
    """Like `make_sanitiser`, for a text that begins a cell. The function also applies `disable_formula`."""
    sanitise = make_sanitiser(pattern)
    return lambda text: disable_formula(sanitise(text))


# Readers parse a leading `#` as the start of a comment, and `"` as that of a quotation.
sanitise_cell = make_cell_sanitiser(r'^[#"]')
sanitise_word = make_cell_sanitiser(r'^[#">]|\s')
sanitise_sequence_id = make_cell_sanitiser(r'^[#">]|[\s:]')
"""For a FASTA file and its taxonomy files. An id ends at a space, and mothur converts `:` to `_`."""


def get_statuses(table: TaxonomyTable) -> Sequence[str]:
    return table.columns[STATUS] if is_export(table.columns) else ("",) * len(table.ids)


class ExportTable:
    """A table that is being adapted to an output format.

    Excluded entries are dropped or, with `keep_excluded`, get an empty lineage.
    """

    def __init__(self, table: TaxonomyTable, path: Path, keep_excluded: bool = False) -> None:
        self.ids, self.ranks, self.lineages = list(table.ids), list(table.ranks), list(table.lineages)
        self.notices: tuple[str, ...] = ()
        self.rule = table.rule
        self._path = path
        self._clear_null_names()
        statuses = get_statuses(table)
        proposed_count = statuses.count(PROPOSED)
        if proposed_count:
            self.add_notice(f"lineages that are proposals, which nobody has reviewed: {proposed_count:,}.")
        if keep_excluded:
            blank = ("",) * len(self.ranks)
            self.lineages = [
                blank if entry_status == EXCLUDED else lineage
                for entry_status, lineage in zip(statuses, self.lineages, strict=True)
            ]
        else:
            self.filter_rows([status != EXCLUDED for status in statuses], "excluded")

    def _clear_null_names(self) -> None:
        names = set(chain.from_iterable(set(self.lineages)))
        nulls = {name for name in names if name.casefold() in _NULLS and not self.rule.is_name(name)}
        if nulls:
            self.transform_lineages(lambda lineage: tuple("" if name in nulls else name for name in lineage))
            self.add_notice(f"written as a rank without a name: {format_examples(sorted(nulls))}.")

    def add_notice(self, text: str) -> None:
        self.notices += (f"{self._path.name}: {text}",)

    def report_items(self, description: str, items: Sequence[str], routine: Sequence[str] = (), rule: str = "") -> None:
        """Add a notice that lists `items`, and the first few `routine` items, which follow from `rule`."""
        if items or routine:
            text = ", ".join([*items, *routine[:_MAX_ROUTINE_ITEM_COUNT]])
            suffix = (
                f", and {len(routine) - _MAX_ROUTINE_ITEM_COUNT:,} more {rule}"
                if len(routine) > _MAX_ROUTINE_ITEM_COUNT
                else ""
            )
            self.add_notice(f"{description} ({len(items) + len(routine):,}): {text}{suffix}.")

    def filter_rows(self, mask: Sequence[bool], reason: str) -> None:
        """Drop the rows at which `mask` is false, and give `reason` in a notice."""
        if not any(mask):
            raise InputError(f"there is nothing to write, since every entry is {reason}", self._path)
        dropped_ids = [name for name, is_selected in zip(self.ids, mask, strict=True) if not is_selected]
        if dropped_ids:
            self.add_notice(f"entries left out as {reason} ({len(dropped_ids):,}): {format_examples(dropped_ids, 20)}.")
            self.ids = [name for name, is_selected in zip(self.ids, mask, strict=True) if is_selected]
            self.lineages = [lineage for lineage, is_selected in zip(self.lineages, mask, strict=True) if is_selected]

    def drop_unnamed_rows(self) -> None:
        self.filter_rows([any(lineage) for lineage in self.lineages], "without a name at any rank written")

    def _build_replacements(self, texts: Iterable[str], sanitise: Sanitiser, description: str) -> dict[str, str]:
        # Sorted, so that the numbering does not depend on the row order.
        candidates = {text: sanitise(text) for text in sorted(set(texts))}
        used_names = {text for text, sanitised in candidates.items() if sanitised == text}
        changes = {
            text: allocate_unique_name(sanitised, used_names)
            for text, sanitised in candidates.items()
            if sanitised != text
        }
        notable, routine = list[str](), list[str]()
        for old, new in changes.items():
            (routine if new == old.replace(" ", "_") else notable).append(f"{old!r} → {new!r}")
        self.report_items(
            f"{description} altered to suit the format", notable, routine, "whose spaces became underscores"
        )
        return candidates | changes

    def sanitise_ids(self, sanitise: Sanitiser, extra_ids: Iterable[str] = ()) -> dict[str, str]:
        """Sanitise the ids, and return the map from old to new. `extra_ids` are in the export but not in the table."""
        replacements = self._build_replacements(chain(self.ids, extra_ids), sanitise, "ids")
        self.ids = [replacements[name] for name in self.ids]
        return replacements

    def sanitise_names(self, sanitise: Sanitiser) -> dict[str, str]:
        """Sanitise the taxon names, and return the map from old to new."""

        def sanitise_name(name: str) -> str:
            sanitised = sanitise(name)
            return f"x{sanitised}x" if is_name(name) and not is_name(sanitised) else sanitised

        names = set(chain.from_iterable(set(self.lineages)))
        replacements = self._build_replacements(names, sanitise_name, "names")
        self.rule = NameRule(
            frozenset(replacements[text] for text in names if not self.rule.is_name(text)),
            frozenset(replacements[text] for text in names if self.rule.is_name(text)),
        )
        self.transform_lineages(lambda lineage: tuple(replacements[name] for name in lineage))
        return replacements

    def transform_lineages(self, transform: Callable[[Lineage], Lineage]) -> None:
        distinct = {lineage: transform(lineage) for lineage in set(self.lineages)}
        self.lineages = [distinct[lineage] for lineage in self.lineages]

    def fill_gaps(self, fill_trailing: bool) -> None:
        """Fill each empty rank with mothur's placeholder, `Parent_unclassified`.

        Unless `fill_trailing`, trailing empty ranks are removed.
        """

        def fill_lineage(lineage: Lineage) -> Lineage:
            names, placeholder = list(lineage), "unclassified"
            while names and not names[-1] and not fill_trailing:
                names.pop()
            for rank, name in enumerate(names):
                names[rank] = name or placeholder
                placeholder = f"{name}_unclassified" if self.rule.is_name(name) else placeholder
            return tuple(names)

        original = self.lineages
        self.transform_lineages(fill_lineage)
        gap_count = sum("" in old[: len(new)] for old, new in zip(original, self.lineages, strict=True))
        if gap_count:
            self.add_notice(
                f"lineages in which a rank without a name was written as 'Parent_unclassified': {gap_count:,}."
            )

    def drop_unranked_clades(self) -> None:
        """Drop the clade columns that only some lineages fill, since a classifier would treat each as a rank."""
        lineages = set(self.lineages)
        unranked = [
            rank
            for index, rank in enumerate(self.ranks)
            if re.fullmatch(r"clade\d*", rank)
            and any(not lineage[index] and any(lineage[index:]) for lineage in lineages)
        ]
        if unranked:
            self.select_ranks([rank.casefold() for rank in self.ranks if rank not in unranked])

    def select_ranks(self, target_ranks: Sequence[str], optional: Collection[str] = ()) -> None:
        """Retain only `target_ranks`.

        One that the table lacks is empty. `optional` ranks are never filled by position.
        """
        indices = self._find_rank_indices(target_ranks, optional)
        retained = [index for index in indices if index is not None]
        dropped = [rank for rank in range(len(self.ranks)) if rank not in retained]
        self.report_items("ranks that the format lacks were dropped", [self.ranks[rank] for rank in dropped])
        renamed = [
            f"{self.ranks[index]} → {rank}"
            for rank, index in zip(target_ranks, indices, strict=True)
            if index is not None and self.ranks[index].casefold() != rank
        ]
        self.report_items("ranks were written as others", renamed)
        self._rename_homonyms(sorted(retained), dropped)
        self.transform_lineages(lambda lineage: tuple("" if index is None else lineage[index] for index in indices))
        self.ranks = list(target_ranks)

    def _find_rank_indices(self, target_ranks: Sequence[str], optional: Collection[str]) -> list[int | None]:
        present = {name.casefold(): rank for rank, name in enumerate(self.ranks)}
        unused_ranks = {name: rank for name, rank in present.items() if name not in target_ranks}
        indices = [
            present.get(
                rank,
                next((unused_ranks[name] for name in _RANK_SUBSTITUTES.get(rank, ()) if name in unused_ranks), None),
            )
            for rank in target_ranks
        ]
        if any(index is not None for index in indices):
            return indices
        by_position = iter(range(len(self.ranks)))
        return [None if rank in optional else next(by_position, None) for rank in target_ranks]

    def _rename_homonyms(self, retained: Sequence[int], dropped: Sequence[int]) -> None:
        """Number the homonyms that only a `dropped` rank distinguished. A gap at that rank distinguishes nothing."""
        used_names, changes = set(chain.from_iterable(set(self.lineages))), []
        for rank in retained:
            dropped_above = [index for index in dropped if index < rank]
            if not dropped_above:
                continue
            path = [index for index in retained if index <= rank]
            homonyms: dict[Lineage, Counter[Lineage]] = defaultdict(Counter)
            for lineage in self.lineages:
                if self.rule.is_name(lineage[rank]):
                    homonyms[self._get_names_at(lineage, path)][self._get_names_at(lineage, dropped_above)] += 1
            numbered = {}
            for taxon, parents in sorted(homonyms.items()):
                for group in _group_compatible_lineages(parents)[1:]:
                    name = allocate_unique_name(taxon[-1], used_names)
                    numbered.update({(taxon, parent): name for parent in group})
                    changes.append(f"{taxon[-1]!r} in {format_lineage(group[0])!r} → {name!r}")
            for row, lineage in enumerate(self.lineages if numbered else ()):
                new = numbered.get((self._get_names_at(lineage, path), self._get_names_at(lineage, dropped_above)))
                if new:
                    self.lineages[row] = (*lineage[:rank], new, *lineage[rank + 1 :])
        self.report_items("homonyms that only a dropped rank distinguished were numbered", changes)

    def _get_names_at(self, lineage: Lineage, ranks: Iterable[int]) -> Lineage:
        return tuple(lineage[rank] if self.rule.is_name(lineage[rank]) else "" for rank in ranks)


def _group_compatible_lineages(parents: Counter[Lineage]) -> list[list[Lineage]]:
    """Group the lineages in `parents` so that no rank has two names in a group. The most frequent is in the first."""
    groups: list[list[Lineage]] = []
    for lineage in sorted(parents, key=lambda candidate: (-parents[candidate], candidate)):
        for group in groups:
            if all(len(set(names) - {""}) < 2 for names in zip(lineage, *group, strict=True)):
                group.append(lineage)
                break
        else:
            groups.append([lineage])
    return groups
