"""Parsing lineage strings, such as `d__Bacteria; p__Bacillota` or `Bacteria(100);"Firmicutes"(98);`.

Names are separated by semicolons or else by bars, `>`, commas or slashes. A prefix (`g__`, `g_`, `g:`, `genus_`) or a
label gives the rank, so a rank that one lineage skips remains a gap; the file's order of ranks is preserved. Other
ranks are inferred by `rank_inference.py`. Quotes, confidence values, taxon numbers and a root are dropped.
Lineages that begin with the lowest rank are reversed.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from taxoheat.formats.taxonomies.lineages.annotations import (
    NUMBER,
    SCORE_SUFFIX,
    convert_rank_labels,
    strip_column_annotations,
)
from taxoheat.formats.taxonomies.lineages.rank_inference import infer_ranks
from taxoheat.formats.taxonomies.lineages.rank_table import CLADE, build_rank_columns, pad_lineages
from taxoheat.formats.taxonomies.lineages.ranks import infer_enclosing_rank, infer_name_ranks
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import MAIN_RANKS, RANK_BY_PREFIX, RANK_LEVELS, TOP_TAXON_RANKS
from taxoheat.nomenclature.scientific_name import parse_name

_TWO_LETTER_PREFIXES = {rank[:2]: rank for rank in MAIN_RANKS} | {"pk": "superkingdom"}  # of taxtastic
_RANK_BY_PREFIX = (
    RANK_BY_PREFIX
    | _TWO_LETTER_PREFIXES
    | dict.fromkeys(["clade", "no rank", "no_rank", "norank", "cellularroot", "cellular root", "cellular_root"], CLADE)
)
_MINOR_RANK = re.compile(
    r"^(?:species[ _]?(?:sub)?group|forma[ _]?specialis|varietas|morph|isolate|(?:sero|geno|bio|patho)(?:type|group))_"
)
"""NCBI's ranks that are treated as unranked clades, as MIDORI2 writes them."""
_SPECIES_HYPOTHESIS = re.compile(r"_SH\d+\.\d+FU$")  # UNITE appends it to species in its SINTAX files
_PREFIX = re.compile(r"(?:([A-Za-z]{1,12}|D_\d+|clade\d+)__|([dkpcofgst]):)(.*)", re.DOTALL)
_WEAK_PREFIX = re.compile(rf"((?i:{'|'.join([*RANK_LEVELS, *_RANK_BY_PREFIX, 'strain'])})|[a-z-])[_:=](.*)", re.DOTALL)
_PREFIXED = re.compile(r"(?:[a-z]{1,2}|D_0)__|[dkpcofg][:_].*,\s*[pcofgs][:_]")
_PYTHON_LIST = re.compile(r"\[u?'(.*', u?'.*)'\]")
_FINAL_FULL_STOP = re.compile(r"[A-Z][a-z]{2,}\.")  # as GenBank ends a lineage
_SAMPLED_LINEAGE_COUNT = 200
_NUMBERED = re.compile(rf"(?:\w+[_:])?(?:root|{'|'.join(TOP_TAXON_RANKS)})_\d+")
_FILLER_NAME = re.compile(
    r"(.+)(?:_(?:X+|ph|cl|or|fa|ge)|[_ ](?i:phylum|class|order|family|genus))(:[a-z]{4})?"
    r"|(?:phylum|class|order|family|genus)_(.+)"
    r"|(?:(?:Phylum|Class|Order|Family|Genus)[_ ]|[a-z]__)(.*)"
)

type _RankedNames = tuple[tuple[str, str], ...]
"""The (rank, name) pairs of a lineage. The rank is "" if it is not stated."""


def is_lineage(cell: str) -> bool:
    """Return whether `cell` is a lineage: it has semicolons or rank prefixes, or starts with a kingdom."""
    if ";" in cell or (cell[:1].isalpha() and _PREFIXED.match(cell)):
        return True
    first, *others = re.split(r"[,|>/]", cell[:200])
    if _PYTHON_LIST.fullmatch(cell):
        return _is_top_name(first.split("'")[1])
    return first.rstrip() in TOP_TAXON_RANKS and len(others) > 1


@lru_cache(maxsize=1 << 16)
def _split_rank_prefix(field: str) -> tuple[str, str]:
    if field.count('"') == 2 and field[0] == field[-1] == '"':
        field = field[1:-1]
    match = _PREFIX.fullmatch(field)
    if not match:
        return "", field.removeprefix("__")
    prefix = (match[1] or match[2]).lower()
    return "" if prefix.startswith("d_") else _RANK_BY_PREFIX.get(prefix, prefix), match[3].strip()


def _resolve_weak_prefix(prefix: str) -> str:
    return _RANK_BY_PREFIX.get(prefix, CLADE if len(prefix) == 1 else prefix)


def _is_top_name(field: str) -> bool:
    """Return whether `field` certainly begins a lineage, or states its rank."""
    is_root = field.casefold() in ("root", "cellular organisms")
    return is_root or field in TOP_TAXON_RANKS or bool(_PREFIX.fullmatch(field) or _WEAK_PREFIX.fullmatch(field))


def _drop_numeric_fields(fields: list[str]) -> list[str]:
    """Drop a taxon number or AMPtk's best hit before the lineage, and the confidence after each name.

    Other numbers stay, since they may name clusters.
    """
    if len(fields) < 2:
        return fields
    if (fields[0].isdigit() or "|" in fields[0]) and _is_top_name(fields[1]):
        return fields[1:]
    names, numbers = fields[::2], fields[1::2]
    if len(names) != len(numbers) or not all(map(NUMBER.fullmatch, numbers)) or any(map(NUMBER.fullmatch, names)):
        return fields
    clues = (_is_top_name(names[0]), len(names) > 1, not all(map(str.isdigit, numbers)) or numbers[0] == "100")
    return names if sum(clues) > 1 else fields


def _parse_names(text: str, separator: re.Pattern[str]) -> _RankedNames:
    listed = _PYTHON_LIST.fullmatch(text)
    fields = [field.strip() for field in (re.split(r"', u?'", listed[1]) if listed else separator.split(text))]
    while fields and not fields[-1]:
        fields.pop()
    if len(fields) > 1 and _FINAL_FULL_STOP.fullmatch(fields[-1]):
        fields[-1] = fields[-1].removesuffix(".")
    fields = fields and _drop_numeric_fields(convert_rank_labels(fields))
    if fields and fields[-1].startswith("s:"):
        fields[-1] = _SPECIES_HYPOTHESIS.sub("", fields[-1])
    # A number may be part of a name, but not of every name.
    if all(SCORE_SUFFIX.search(field) for field in fields[:2] if field):
        fields = [SCORE_SUFFIX.sub("", field) for field in fields]
    if len(fields) > 1 and fields[0].startswith("cellular") and _NUMBERED.fullmatch(fields[1]):
        del fields[0]
    if fields and _NUMBERED.fullmatch(fields[0]):
        fields = [re.sub(r"_\d+$", "", field) for field in fields]
        fields = [_MINOR_RANK.sub("clade_", field) for field in fields]
    if fields and fields[0].casefold() in ("root", "r__root"):
        del fields[0]
    if fields and "__" not in fields[0]:
        matches = [_WEAK_PREFIX.fullmatch(field) for field in fields]
        if all(matches) and (len(matches) > 1 or fields[0][:2] in ("d_", "k_")):
            return tuple((_resolve_weak_prefix(match[1].lower()), match[2].strip()) for match in matches if match)
    return tuple(map(_split_rank_prefix, fields))


def _detect_separator(texts: Sequence[str]) -> re.Pattern[str]:
    if not any(";" in text for text in texts) and not any(map(_PREFIXED.match, texts[:100])):
        separators = (mark for mark in "|>,/" if any(mark in text and is_lineage(text) for text in texts))
        return re.compile(re.escape(next(separators, "|" if any("|" in text for text in texts) else ",")))
    if not any(mark in text for text in texts for mark in ";|,"):
        return re.compile(r"[ .](?=[a-z]__)")  # R replaces bars with full stops
    return re.compile(r";|[|,]\s*(?=[a-z]{1,2}__|[dkpcofgst][:_])")


def parse_ranked_names(text: str) -> _RankedNames:
    """Return the (rank, name) pairs of the lineage `text`. The rank is "" for a name without a prefix."""
    return _parse_names(text, _detect_separator([text]))


def _is_bottom_up(names: _RankedNames) -> bool:
    """Return whether the stated ranks of `names`, or else at least three inferred ones, rise from the lowest."""
    ranks = [rank for rank, _ in reversed(names) if rank in RANK_LEVELS]
    if not ranks:
        inferred = infer_name_ranks([name for _, name in reversed(names)])
        ranks = list(filter(None, inferred))
        has_evidence = len(ranks) > 2 or ranks == ["genus", "species"]
        if not has_evidence or len(set(ranks)) < len(ranks) or ("species" in ranks and not inferred[-1]):
            return False
    # PR2 puts its `k:` above its `d:`.
    levels = [max(RANK_LEVELS[rank], RANK_LEVELS["kingdom"]) for rank in ranks]
    return levels == sorted(levels) and levels[0] < levels[-1]


def _orient_top_down(parsed: list[_RankedNames]) -> list[_RankedNames]:
    """Reverse all lineages if most of them begin with the lowest rank."""
    sample = [names for names in parsed[:_SAMPLED_LINEAGE_COUNT] if len(names) > 1]
    if 2 * sum(map(_is_bottom_up, sample)) <= len(sample):
        return parsed
    return [tuple(pair for pair in reversed(names) if pair[1].casefold() != "root") for names in parsed]


def _normalise_top_rank(parsed: list[_RankedNames]) -> list[_RankedNames]:
    """Convert Greengenes' `k__Bacteria` to the `d__Bacteria` of SILVA and GTDB where a merged file contains both."""
    domains = {("kingdom", names[0][1]): names[0] for names in parsed if names and names[0][0] == "domain"}
    return [(domains[names[0]], *names[1:]) if names and names[0] in domains else names for names in parsed]


def _drop_padding_prefixes(parsed: list[_RankedNames]) -> list[_RankedNames]:
    """Return `parsed` without its ranks if prefixes only mark padding, as in `…;Alphaceae;f__Alphaceae`."""
    prefixed = ((names, name) for names in parsed for rank, name in names if rank)
    if not all(("", name) in names for names, name in prefixed):
        return parsed
    return [tuple(("", name) for _, name in names) for names in parsed]


def _sort_stated_ranks(parsed: Sequence[_RankedNames]) -> list[str]:
    """Return the stated ranks from the top down, in the order of the lineages, or none if those contradict each
    other.
    """
    patterns = dict.fromkeys(tuple(rank for rank, _ in names if rank not in ("", CLADE)) for names in parsed)
    predecessors: dict[str, set[str]] = {rank: set() for pattern in patterns for rank in pattern}
    for pattern in patterns:
        for higher, lower in pairwise(pattern):
            predecessors[lower].add(higher)
    order: list[str] = []
    while ready := [rank for rank in predecessors if rank not in order and predecessors[rank] <= set(order)]:
        order.append(min(ready, key=lambda rank: RANK_LEVELS.get(rank, -1)))
    if len(order) == len(predecessors):
        return order
    are_known = all(rank in RANK_LEVELS for rank in predecessors)
    are_unique = all(len(set(pattern)) == len(pattern) for pattern in patterns)
    return sorted(predecessors, key=RANK_LEVELS.__getitem__) if are_known and are_unique else []


def _label_unprefixed_lineages(parsed: list[_RankedNames], order: Sequence[str]) -> list[_RankedNames]:
    """Return `parsed` with inferred ranks, among those in `order`, for the lineages that have no prefix at all."""
    unprefixed = [names for names in parsed if len(names) > 1 and not any(rank for rank, _ in names)]
    if not unprefixed or list(order) != sorted(RANK_LEVELS.keys() & order, key=RANK_LEVELS.__getitem__):
        return parsed
    sample = list(dict.fromkeys([*unprefixed, *parsed[:_SAMPLED_LINEAGE_COUNT]]))
    ranks, lineages = infer_ranks([tuple(name for _, name in names) for names in sample])
    labels = [rank if rank in order else "" for rank in ranks]
    labelled = {
        names: tuple((label, name) for label, name in zip(labels, lineage, strict=True) if name)
        for names, lineage in zip(unprefixed, lineages, strict=False)
        if all(name for _, name in names)  # a lineage with gaps is positional
    }
    return [labelled.get(names, names) for names in parsed]


def _assign_ranks(names: _RankedNames, order: list[str]) -> list[str]:
    """Return the rank of each name. One without a prefix, such as `Unassigned`, gets the next rank if that is
    unused.
    """
    ranks, previous_index = [rank for rank, _ in names], -1
    for index, rank in enumerate(ranks):
        if not rank:
            next_index = next(
                (order.index(lower_rank) for lower_rank in ranks[index:] if lower_rank in order), len(order)
            )
            # After `Unclassified`, which may stand for several ranks, a name has no known rank.
            follows_unclassified = (
                index and not names[index - 1][0] and names[index - 1][1].casefold() == "unclassified"
            )
            ranks[index] = (
                CLADE
                if previous_index + 1 >= next_index or (follows_unclassified and is_name(names[index][1]))
                else order[previous_index + 1]
            )
        if ranks[index] != CLADE:
            previous_index = order.index(ranks[index])
    return ranks


def _are_species_names(texts: Sequence[str]) -> bool:
    """Return whether `texts` are names of species. A few may have a semicolon, as in `Apis cerana; det. Smith`."""
    names = [text for text in texts if not is_lineage(text)]
    if 2 * len(names) <= len(texts):
        return False
    species_count = sum(bool(parse_name(text).enclosing_taxon) for text in names)
    return species_count > (0 if len(names) == len(texts) else len(texts) / 2)


def _parse_binomials(texts: Sequence[str]) -> list[_RankedNames]:
    """Parse each binomial as genus and species. An entry that is named only to a higher taxon gets that one name."""
    taxa = [parse_name(text).enclosing_taxon for text in texts]
    genera = {taxon for taxon, text in zip(taxa, texts, strict=True) if taxon and infer_enclosing_rank(text) == "genus"}
    parsed: list[_RankedNames] = []
    for taxon, text in zip(taxa, texts, strict=True):
        if taxon:
            rank = "genus" if taxon in genera else infer_enclosing_rank(text) or CLADE
            parsed.append(((rank, taxon), ("species", text)))
        else:
            rank = "genus" if text in genera else infer_name_ranks([text])[0] or CLADE
            parsed.append(((rank, text),) if text else ())
    return parsed


def parse_lineages(
    texts: Sequence[str], requested_ranks: Sequence[str] = ()
) -> tuple[tuple[str, ...], list[Lineage], bool]:
    """Return the ranks, a lineage for each of `texts`, and whether the texts stated the ranks.

    If they did not, `requested_ranks` may name the rank of each position.
    """
    distinct = list(dict.fromkeys(texts))
    separator = _detect_separator(distinct)
    parsed = _normalise_top_rank(_orient_top_down([_parse_names(text, separator) for text in distinct]))
    parsed = _drop_padding_prefixes(parsed)
    order = _sort_stated_ranks(parsed)
    has_stated_ranks = bool(order)
    if has_stated_ranks:
        parsed = _label_unprefixed_lineages(parsed, order)
    elif _are_species_names(distinct):
        parsed = _parse_binomials(strip_column_annotations(distinct))
        order = _sort_stated_ranks(parsed)
    names = [tuple(name for _, name in lineage) for lineage in parsed]
    if order:
        ranks, lineages = build_rank_columns(names, [_assign_ranks(lineage, order) for lineage in parsed], order)
    else:
        ranks, lineages = infer_ranks(names)
        has_new_rank = not set(map(str.casefold, requested_ranks)) <= set(ranks)
        if has_new_rank and len(requested_ranks) == max(map(len, names)):
            ranks, lineages = tuple(requested_ranks), pad_lineages(names, len(requested_ranks))
    lineage_by_text = dict(zip(distinct, lineages, strict=True))
    return ranks, [lineage_by_text[text] for text in texts], has_stated_ranks


def find_filler_names(lineages: Iterable[Lineage]) -> set[str]:
    """Return the names in `lineages` that only pad a rank with an adjacent rank's name.

    Examples are PR2's `Name_X` and `Name_X:plas`, mothur's `Name_ge`, microViz's `Name Family` and MIDORI's
    `order_Name`. GTDB's `Bacillus_X` is
    a real genus, and has no `Bacillus` in its lineage.
    """
    filler_names = set()
    match_filler = cache(_FILLER_NAME.fullmatch)
    for lineage in lineages:
        for text in lineage:
            match = match_filler(text)
            if not match:
                continue
            # SILVA's `Family_XI` is a name, so only MIDORI's lower-case prefix suffices alone.
            padded_name = match[1] + (match[2] or "") if match[1] else match[4]
            if not padded_name or padded_name in lineage:
                filler_names.add(text)
    return filler_names
