"""Normalising hand-entered rank columns: spelling variants of a name, and a name given once for a block of rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from unicodedata import normalize

from taxoheat.formats.text.cells import format_examples
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.placeholders import is_name

_DITTO_MARKS = frozenset({'"', "''", "”", "“", "„", "″", "〃", '-"-', "ditto", "idem", "do."})
_PLAIN_NAME = re.compile(r"[A-Z][a-z]{2,}(?: [a-z]+)*")
_ABBREVIATED_GENUS = re.compile(r"([A-Z][a-z]{0,2})\. ?(?=[a-z])")


def normalise_lineages(lineages: Sequence[Lineage], fill_down: bool = True) -> tuple[list[Lineage], list[str]]:
    """Return `lineages` with spelling variants unified and, if `fill_down`, merged cells filled, and notices of
    that.
    """
    notices = []
    if fill_down and not _DITTO_MARKS.isdisjoint(chain.from_iterable(lineages)):
        lineages = list(accumulate(lineages, _resolve_ditto_marks))
        notices.append("a ditto mark in a rank column was read as the name above it.")
    rank = _find_first_merged_rank(lineages) if fill_down else None
    if rank is not None:
        lineages = _fill_down(lineages, rank)
        notices.append("a name is written once for a block of rows, as in merged cells, so it was filled down.")
    if expansions := _find_abbreviated_lineages(set(lineages)):
        lineages = list(map(expansions.get, lineages, lineages, strict=True))
        notices.append("an abbreviated genus was written out in species that also occur in full.")
    counts = Counter(lineages)
    spellings = [_find_canonical_spellings(column, counts.values()) for column in zip(*counts, strict=True)]
    if changes := [f"{name} → {canonical}" for replacements in spellings for name, canonical in replacements.items()]:
        lineages = [tuple(map(dict.get, spellings, lineage, lineage, strict=True)) for lineage in lineages]
        notices.append(f"names that differ only in case or spacing were read as one: {format_examples(changes, 20)}.")
    return list(lineages), notices


def _find_abbreviated_lineages(lineages: set[Lineage]) -> dict[Lineage, Lineage]:
    """Map each of `lineages` with a species such as `A. cerana` under `Apis` to the one with `Apis cerana`."""
    expansions = {}
    for lineage in (lineage for lineage in lineages if "." in "".join(lineage)):
        for index, name in enumerate(lineage):
            if match := _ABBREVIATED_GENUS.match(name):
                genus = next((higher for higher in reversed(lineage[:index]) if higher.startswith(match[1])), "")
                expanded = (*lineage[:index], f"{genus} {name[match.end() :]}", *lineage[index + 1 :])
                if expanded in lineages:
                    expansions[lineage] = expanded
    return expansions


def _resolve_ditto_marks(above: Lineage, lineage: Lineage) -> Lineage:
    return tuple(previous if name in _DITTO_MARKS else name for previous, name in zip(above, lineage, strict=True))


def _find_first_merged_rank(lineages: Sequence[Lineage]) -> int | None:
    """Return the index of the highest rank with gaps, if its names are unique and its taxa continue in the gaps."""
    for rank in range(len(lineages[0]) - 1):
        gap_count = sum(not lineage[rank] and any(lineage[rank:]) for lineage in lineages)
        if gap_count:
            named = [lineage[: rank + 1] for lineage in lineages if lineage[rank]]
            are_unique = bool(lineages[0][rank]) and len(set(named)) == len(named) > 1
            has_continuation = any(
                above[rank]
                and above[rank + 1]
                and not row[rank]
                and _is_continuation(above[rank + 1 :], row[rank + 1 :])
                for above, row in pairwise(lineages)
            )
            return rank if are_unique and has_continuation and gap_count >= len(named) else None
    return None


def _is_continuation(above: Lineage, row: Lineage) -> bool:
    return above[0] == row[0] or (not row[0] and any(row))


def _fill_down(lineages: Sequence[Lineage], rank: int) -> list[Lineage]:
    filled, above = [], lineages[0]
    for lineage in lineages:
        first = next((rank_index for rank_index in range(rank, len(lineage)) if lineage[rank_index]), rank)
        if first > rank and lineage[:rank] == above[:rank]:
            lineage = above[:first] + lineage[first:]
        filled.append(lineage)
        above = lineage if any(lineage) else above
    return filled


@lru_cache(maxsize=1 << 16)
def get_spelling_key(name: str) -> str:
    """Return a key that is equal for all spelling variants of `name`."""
    if _PLAIN_NAME.fullmatch(name):
        return name.lower()
    # Case distinguishes short codes, such as the clades Ia and IA, or IIIa and IIIA.
    words = normalize("NFKC", name).replace("_", " ").rstrip(".").split()
    return re.sub(r"\b(?![IVX]+\w\b)[^\W\d]{3,}\b", lambda word: word[0].casefold(), " ".join(words))


def _find_canonical_spellings(column: Sequence[str], weights: Iterable[int]) -> dict[str, str]:
    """Map each variant in `column` to the most frequent spelling. Ties go to the capitalised, then the shortest one."""
    distinct = set(column)
    if len(set(map(get_spelling_key, distinct))) == len(distinct):
        return {}
    counts, variants = Counter[str](), defaultdict(list)
    for name, weight in zip(column, weights, strict=True):
        counts[name] += weight
    for name in counts:
        variants[get_spelling_key(name)].append(name)
    spellings = {}
    for texts in variants.values():
        names = list(filter(is_name, texts)) if len(texts) > 1 else []
        if not names:
            continue
        canonical = max(names, key=lambda name: (counts[name], name == get_spelling_key(name).capitalize(), -len(name)))
        spellings.update({name: canonical for name in names if name != canonical})
    return spellings
