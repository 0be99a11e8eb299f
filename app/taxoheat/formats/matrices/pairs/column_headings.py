"""Classifying the columns of a pair list by their headings."""

import re
from collections.abc import Sequence

from taxoheat.formats.taxonomies.columns.column_types import get_heading_key

BLAST_HEADER = (
    *("qseqid", "sseqid", "pident", "length", "mismatch", "gapopen"),
    *("qstart", "qend", "sstart", "send", "evalue", "bitscore"),
)
"""BLAST's default tabular columns. DIAMOND, MMseqs2 and VSEARCH write the same."""

FASTANI_HEADER = ("query", "reference", "ANI", "matched fragments", "query fragments")

_QUERY, _SUBJECT = "(q|query)", "([str]|subject|target|ref|reference)"
# Each is matched against a heading's letters and digits, in lower case.
_EXTENT_HEADINGS = frozendict(
    {
        "query_start": rf"{_QUERY}start",
        "query_end": rf"{_QUERY}end",
        "subject_start": rf"{_SUBJECT}start",
        "subject_end": rf"{_SUBJECT}end",
        "query_length": rf"{_QUERY}len(gth)?",
        "subject_length": rf"{_SUBJECT}len(gth)?",
        "aligned_length": r"length|(aln|align|aligned|alignment)len(gth)?",
        "matched_fragments": r"(matched|mapped|aligned|orthologous)(frag(ment)?s|matches)|matches|mappings",
        "query_fragments": r"(query|total)frag(ment)?s",
    }
)
_COVERAGE = re.compile(
    r"cov(?!ar|param)|(aln|align|aligned|alignment|orthologous)(frac|perc)|(frac(tion)?|perc(ent(age)?)?|^)aligned$"
    r"|^af|af\d?$"
)
_SIMILARITY = re.compile(
    r"(?<![a-z])([tg]|ortho|fast|sk)?a[na]i[bmu]?(?![a-z])|ident|(?<![a-z])(p|pct|perc)_?id(?![a-z])|(?<!dis)similar",
    re.IGNORECASE,
)
_DISTANCE = re.compile(r"dist|dissim|diverg|snp", re.IGNORECASE)
_WHOLE_GENOME_ANI = re.compile(r"(t|g|total|global)ani")
_NO_MEASURE = re.compile(
    r"^(n|num|number|std|sd|se)(\b|_)|count|^nident$|^identical$|len|[ep][-_ ]?val|score|mismatch|gap|id?x$|index$",
    re.IGNORECASE,
)


def is_similarity(heading: str) -> bool:
    return bool(_SIMILARITY.search(heading))


def is_distance(heading: str) -> bool:
    return bool(_DISTANCE.search(heading))


def is_measure(heading: str) -> bool:
    return is_similarity(heading) or is_distance(heading)


def is_local_identity(heading: str) -> bool:
    """Return whether `heading` names an identity over the aligned parts only, unlike Vclust's tANI and gANI."""
    return is_similarity(heading) and not _WHOLE_GENOME_ANI.fullmatch(get_heading_key(heading))


def find_extent_columns(header: Sequence[str], numeric_columns: Sequence[int]) -> dict[str, int]:
    """Return those of `numeric_columns` that describe the extent of the alignment, by role."""
    roles: dict[str, int] = {}
    for column in numeric_columns:
        key = get_heading_key(header[column])
        if _COVERAGE.search(key):
            roles[f"coverage_{column}"] = column
        for role, pattern in _EXTENT_HEADINGS.items():
            if re.fullmatch(pattern, key):
                roles.setdefault(role, column)
    return roles


def find_value_columns(header: Sequence[str], numeric_columns: Sequence[int]) -> list[int]:
    """Return those of `numeric_columns` that may contain a distance or a similarity, the most likely first."""
    extents = find_extent_columns(header, numeric_columns).values()
    measures = [
        column for column in numeric_columns if column not in extents and not _NO_MEASURE.search(header[column])
    ]
    named_measures = [column for column in measures if is_measure(header[column])]
    return named_measures + [column for column in measures if column not in named_measures]
