"""The annotations that classifiers write beside the names of a lineage: confidences, taxon numbers and rank labels."""

import re
from collections.abc import Sequence

from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import RANK_LEVELS

NUMBER = re.compile(r"\d+(\.\d+)?%?")
SCORE_SUFFIX = re.compile(r"\s*(\(\d+(\.\d+)?%?\)|\(taxid \d+\)|\[(\w+, )?\d+(\.\d+)?%\]|: [01]\.\d+)$")
"""The confidence of mothur, SINTAX, IDTAXA or CAT, or Kraken's taxon number."""

_RANK_SUFFIX = re.compile(r"(?P<name>.*?) ?[(\[](?P<rank>[A-Za-z ]+)(?:, [\d.]+%)?[)\]]")
_MEGAN_PREFIX = re.compile(r"^\[(SK|[DKPCOFGS])\] ")
_COLUMN_PREFIX = re.compile(r"^(?:[a-z]{1,2}__|D_\d+__|[dkpcofgs]:)")
_ROOT_LABELS = ("rootrank", "cellularorganisms")


def _find_rank_labels(fields: Sequence[str]) -> list[tuple[str, str]]:
    """Return the (name, label) pairs of `fields` if most labels are ranks, or else an empty list."""
    candidates = []
    if len(fields) % 3 == 0 and all(map(NUMBER.fullmatch, fields[2::3])):
        candidates.append(list(zip(fields[::3], fields[1::3], strict=True)))
    if len(fields) % 2 == 0 and fields[1].islower():
        candidates.append(list(zip(fields[::2], fields[1::2], strict=True)))
    if fields[0].endswith((")", "]")) and all(matches := list(map(_RANK_SUFFIX.fullmatch, fields))):
        candidates.append([(match["name"], match["rank"]) for match in matches if match])
    for pairs in candidates:
        labels = [label.casefold() for _, label in pairs if label.casefold() not in ("no rank", "clade")]
        if 2 * sum(label in RANK_LEVELS or label in _ROOT_LABELS for label in labels) > len(labels):
            return pairs
    return []


def convert_rank_labels(fields: list[str]) -> list[str]:
    """Return the non-empty list `fields` with each rank label converted to a prefix such as `genus__`.

    A label follows its name in the next field (RDP) or in brackets (IDTAXA), or precedes it as `[G]` (MEGAN).
    """
    if fields[0].startswith("["):
        return [_MEGAN_PREFIX.sub(r"\1__", field) for field in fields]
    pairs = [(name.strip('"'), label.casefold()) for name, label in _find_rank_labels(fields)]
    if not pairs:
        return fields
    return [f"{rank if rank in RANK_LEVELS else 'clade'}__{name}" for name, rank in pairs if rank not in _ROOT_LABELS]


def strip_column_annotations(column: Sequence[str]) -> Sequence[str]:
    """Return the rank `column` without a prefix such as `g__`, or a score, that all its names have."""
    for pattern in (SCORE_SUFFIX, _COLUMN_PREFIX):
        cells = set(column)
        if not all(pattern.search(cell) or not is_name(cell) for cell in cells):
            continue
        # Different prefixes mark the higher taxa with which a classifier pads the rank.
        if pattern is SCORE_SUFFIX or len({match[0] for match in map(pattern.match, cells) if match}) == 1:
            column = tuple(pattern.sub("", cell) for cell in column)
    return column
