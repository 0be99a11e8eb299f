"""Recognising a database release whose files are alternative clusterings of the same records, as UNITE's are."""

import re
from collections.abc import Iterable

_THRESHOLD = re.compile(r"(?<![^\W_])([6-9]\d|dynamic)(?![^\W_])")
_DEVELOPER_FILE = re.compile(r"_dev\.|developer/")


def are_alternative_clusterings(names: Iterable[str]) -> bool:
    """Return whether the file `names` differ by a clustering threshold, as `refs_97.fasta` and `refs_99.fasta` do.

    Consecutive numbers, as of plates or samples, are not thresholds.
    """
    tokens = [set(_THRESHOLD.findall(name)) for name in names]
    thresholds = set().union(*tokens)
    numbers = {int(threshold) for threshold in thresholds - {"dynamic"}}
    has_consecutive_numbers = any(number + 1 in numbers for number in numbers)
    return all(tokens) and ("dynamic" in thresholds or ({97, 99} <= numbers and not has_consecutive_numbers))


def is_developer_file(name: str) -> bool:
    """Return whether `name` is one of UNITE's untrimmed copies of its sequences."""
    return bool(_DEVELOPER_FILE.search(name))
