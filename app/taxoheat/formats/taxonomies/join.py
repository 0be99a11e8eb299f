"""Joining a matrix's entries to a taxonomy's rows by id.

Equal ids are joined first. The remaining ids are compared under increasingly lenient normalisations, and a pair is
joined only if neither side has another candidate. Leading zeros are never ignored, and two versions of an accession
differ.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.formats.options import refer_to_option
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.model.entries import TaxonomyTable

_FILE_NAME = re.compile(
    r"(?:.*[/\\])?(.+?)(?:\.(?:fna|fa|fas|fasta|faa|ffn|fsa|fastq|fq|gbk|gbff|gb))?(?:\.(?:gz|xz|bz2|zst))?",
    re.I | re.S,
)
STRICT_NAME_LENGTH = 10
"""The number of characters to which strict PHYLIP truncates a name."""
_PYANI_NUMBER = re.compile(r":\d+$")
_VERSIONED = re.compile(r"([A-Za-z]+_?[A-Z]*\d+)\.\d{1,2}")
_ASSEMBLY = re.compile(r"GC[AF]_\d{9}\.\d+")

ACCESSION = re.compile(r"[A-Z]{1,6}_?[A-Z]{0,6}\d{5,}(?:\.\d+)?")
_EMBEDDED_ACCESSION = re.compile(rf"(?<![^\W_]){ACCESSION.pattern}(?![^\W_])")
TOP_PREFIX = r"(?:[dkr]|sk|D_0)__"
"""The prefix of the first name in a lineage with rank prefixes."""

type IdNormaliser = Callable[[str], str]


def strip_lineage(name: str) -> str:
    """Return the id in `name`, which another program took from a header with no space before its lineage."""
    return re.split(rf";tax=|###|[|;]{TOP_PREFIX}", name)[0]


def strip_version(name: str) -> str:
    match = _VERSIONED.fullmatch(name)
    return match[1] if match else name


def _extract_assembly_accession(name: str) -> str:
    """Return the accession in GTDB's `RS_GCF_000005845.2` or NCBI's `GCF_000005845.2_ASM584v2_genomic.fna`."""
    match = _ASSEMBLY.search(name)
    return match[0] if match else ""


def _extract_accession(name: str) -> str:
    """Return the first accession embedded in `name`, as in `ENA|AB000001|AB000001.1` or `AB000001.1:5-600`."""
    match = _EMBEDDED_ACCESSION.search(name)
    return match[0] if match else ""


def _extract_unversioned_accession(name: str) -> str:
    return strip_version(_extract_accession(name))


def _strip_annotations(name: str) -> str:
    """Return `name` without FASTA's `>`, MAFFT's prefix for a reversed sequence, or VSEARCH's abundance."""
    return re.sub(r"^>|^_R_|;size=\d+;?$", "", name)


def _get_first_field(name: str) -> str:
    return name.partition("|")[0]


def _normalise_id(name: str) -> str:
    return re.sub(r"[\s_]+", "_", normalize("NFC", name).strip().strip("'\"")).casefold()


def _get_file_stem(name: str) -> str:
    path_match = _FILE_NAME.fullmatch(name)
    # Without an extension a slash may be part of the name, as in A/Ohio/2009.
    is_file = path_match and (not name.endswith(path_match[1]) or name.startswith(("/", "./", "../")))
    return _normalise_id(path_match[1] if path_match and is_file else name)


def _get_first_word(name: str) -> str:
    return _normalise_id((name.split() or [""])[0])


def _get_id_before_lineage(name: str) -> str:
    return _get_first_word(strip_lineage(name))


def _normalise_r_name(name: str) -> str:
    return re.sub(r"\W|_", ".", re.sub(r"^X(?=\d)", "", name.strip())).casefold()


def _truncate_id(name: str) -> str:
    return re.sub(r"\s", "_", name[:STRICT_NAME_LENGTH]).rstrip("_").casefold()


def _normalise_if_truncated(name: str) -> str:
    return _truncate_id(name) if STRICT_NAME_LENGTH - 1 <= len(name) <= STRICT_NAME_LENGTH else ""


def _list_normalisers(ids: Sequence[str], table_ids: Sequence[str]) -> list[tuple[IdNormaliser, IdNormaliser]]:
    """Return pairs of normalisers for an entry's id and a row's id, from the strictest to the most lenient."""
    pairs: list[tuple[IdNormaliser, IdNormaliser]] = [
        (_normalise_id, _normalise_id),
        (_get_file_stem, _get_file_stem),
        (_normalise_r_name, _normalise_r_name),
        (_get_first_word, _normalise_id),
        (_normalise_id, _get_first_word),
    ]
    if any(strip_lineage(name) != name for name in ids):
        pairs.append((_get_id_before_lineage, _get_id_before_lineage))
    pairs.append((_normalise_id, _get_id_before_lineage))
    pairs += [(strip_version, str), (str, strip_version), (_extract_assembly_accession, _extract_assembly_accession)]
    pairs += [(_get_first_field, str), (str, _get_first_field), (_strip_annotations, _strip_annotations)]
    for normaliser in (_extract_accession, _extract_unversioned_accession):
        pairs += [(normaliser, str), (str, normaliser)]
    pairs += [(_extract_accession, strip_version), (strip_version, _extract_accession)]
    if all(len(re.sub(r"~\d+$", "", name)) <= STRICT_NAME_LENGTH for name in ids):
        pairs.append((_normalise_if_truncated, _truncate_id))
    # pyani appends a genome's number to each of its labels, whatever their form.
    if all(map(_PYANI_NUMBER.search, ids)):
        pairs += [(_ignore_pyani_number(normalise_entry), normalise_row) for normalise_entry, normalise_row in pairs]
    elif all(map(_PYANI_NUMBER.search, table_ids)):
        pairs += [(normalise_entry, _ignore_pyani_number(normalise_row)) for normalise_entry, normalise_row in pairs]
    return pairs


def _ignore_pyani_number(normaliser: IdNormaliser) -> IdNormaliser:
    return lambda name: normaliser(_PYANI_NUMBER.sub("", name))


def _group_by_key(names: Sequence[str], indices: Iterable[int], normaliser: IdNormaliser) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index in indices:
        groups[normaliser(names[index])].append(index)
    return groups


class JoinResult(NamedTuple):
    """The result of a join. `rows` has each entry's row in the table, or -1.

    `inexact` describes the inexact matches. `missing` has the unmatched ids of the data, and `extra` those of the
    table.
    """

    rows: Indices
    inexact: list[str]
    missing: list[str]
    extra: list[str]

    @property
    def notices(self) -> tuple[str, ...]:
        rows, inexact, missing, extra = self
        notices = []
        if inexact:
            notices.append(f"{len(inexact):,} ids were joined by a near match, such as {', '.join(inexact[:3])}.")
        if missing:
            counts = f"{len(missing):,} of {len(rows):,}"
            notices.append(f"{counts} entries are not in the taxonomy, and are unnamed: {format_examples(missing)}.")
        if extra:
            counts = f"{len(extra):,} of the taxonomy's {len(rows) - len(missing) + len(extra):,}"
            notices.append(f"{counts} ids are not in the data: {format_examples(extra)}.")
        return tuple(notices)


def join_ids(ids: Sequence[str], table: TaxonomyTable) -> tuple[Indices, tuple[str, ...]]:
    """Return the row in `table` of each of `ids`, or -1, and notices of inexact matches and unmatched ids."""
    result = match_table(ids, table)
    return result.rows, result.notices


def _match_ids(ids: Sequence[str], table_ids: Sequence[str]) -> JoinResult:
    unmatched = {name: row for row, name in enumerate(table_ids)}
    rows = np.array([unmatched.pop(name, -1) for name in ids], np.intp)
    inexact = []
    for normalise_entry, normalise_row in _list_normalisers(ids, table_ids) if unmatched and (rows < 0).any() else ():
        if not unmatched or (rows >= 0).all():
            break
        candidates = _group_by_key(table_ids, unmatched.values(), normalise_row)
        for key, entries in _group_by_key(ids, np.flatnonzero(rows < 0).tolist(), normalise_entry).items():
            if key and len(entries) == 1 == len(candidates.get(key, ())):
                name = table_ids[candidates[key][0]]
                rows[entries[0]] = unmatched.pop(name)
                inexact.append(f"{quote_excerpt(ids[entries[0]])} as {quote_excerpt(name)}")
    return JoinResult(rows, inexact, [ids[entry] for entry in np.flatnonzero(rows < 0).tolist()], list(unmatched))


def count_matches(ids: Sequence[str], table_ids: Sequence[str]) -> int:
    """Return the number of `ids` that join `table_ids`. Try inexact matches only if most have no exact match."""
    exact_count = len(set(ids).intersection(table_ids))
    return (
        exact_count
        if 2 * exact_count >= min(len(ids), len(table_ids))
        else int((_match_ids(ids, table_ids).rows >= 0).sum())
    )


def match_table(ids: Sequence[str], table: TaxonomyTable) -> JoinResult:
    """Join `ids` to `table`. Raise `InputError` if none matches."""
    result = _match_ids(ids, table.ids)
    if (result.rows < 0).all():
        raise InputError(
            Message(
                t"no id of the data is in the taxonomy. The data have {format_examples(ids, 3)}; the taxonomy has "
                t"{format_examples(table.ids, 3)}. If its ids are in another column, name it with "
                t"{refer_to_option('id_column')}"
            )
        )
    return result
