"""Headings that name a rank in another language (`Gattung`), or together with its source (`ncbi_genus`)."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from taxoheat.formats.records.fields import Fields
from taxoheat.formats.taxonomies.columns.column_types import get_heading_key, is_metadata
from taxoheat.formats.taxonomies.columns.rank_consistency import infer_implied_rank
from taxoheat.nomenclature.ranks import RANK_LEVELS, STANDARD_RANKS

_TRANSLATIONS = frozendict(
    {
        "kingdom": "regnum reich reino règne regno",
        "phylum": "filo embranchement",
        "class": "classis klasse clase classe",
        "order": "ordo ordnung orden ordem ordre ordine orde",
        "family": "familia família familie famille famiglia",
        "subfamily": "subfamilia subfamília unterfamilie sousfamille sottofamiglia",
        "tribe": "tribus tribu tribo",
        "genus": "gattung género gênero genero genre genere",
        "species": "art especie espécie espèce espece specie soort",
    }
)
_RANK_BY_TRANSLATION = frozendict({word: rank for rank, words in _TRANSLATIONS.items() for word in words.split()})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_OTHER_TAXON = re.compile(r"host|prey|vector|substrate|parent|old|orig|previous|former|common|sub|super|infra")
"""The qualifiers of a taxon that is not the entry's own at that rank."""


def _split_heading(heading: str) -> tuple[str, str] | None:
    """Return the qualifier and the rank in `heading`, or None. A translation has the qualifier ""."""
    if rank := _RANK_BY_TRANSLATION.get(get_heading_key(heading)):
        return "", rank
    words = [word.casefold() for word in _WORD.findall(heading)]
    ranks = [word for word in words if word in STANDARD_RANKS]
    if len(ranks) != 1 or is_metadata(heading) or any(map(_OTHER_TAXON.match, set(words) - RANK_LEVELS.keys())):
        return None
    return " ".join(word for word in words if word not in ranks), ranks[0]


def find_rank_aliases(fields: Fields, indices: Sequence[int], plain_ranks: Collection[str]) -> dict[int, str]:
    """Return the ranks of the largest set of the columns `indices` with one qualifier, except for `plain_ranks`.

    A qualified set counts only if it outnumbers `plain_ranks`, since it may be a second opinion. One heading alone,
    such as `size_class`, counts only if its names agree. Translations count only beside `plain_ranks`; without those
    they are ranks by nesting, and keep their headings.
    """
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for index in indices:
        if parts := _split_heading(fields.headings[index]):
            groups[parts[0]].setdefault(parts[1], index)
    qualifier = max(groups, key=lambda qualifier: len(groups[qualifier]), default="")
    group = groups[qualifier]
    is_supported = len(group) > max(1, len(plain_ranks)) if qualifier else bool(plain_ranks)
    if qualifier and not plain_ranks and not is_supported:
        is_supported = any(infer_implied_rank(fields.columns[index]) == rank for rank, index in group.items())
    return {index: rank for rank, index in group.items() if is_supported and rank not in plain_ranks}
