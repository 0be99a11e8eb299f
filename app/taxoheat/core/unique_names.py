"""Making a name unique with a numeric suffix."""

from collections.abc import Iterable
from itertools import chain, count


def allocate_unique_name(name: str, used_names: set[str], separator: str = "_") -> str:
    """Return the first of `name`, `name_2`, `name_3`… that is not in `used_names`, and add it to `used_names`."""
    candidates = chain([name], (f"{name}{separator}{number}" for number in count(2)))
    unique_name = next(candidate for candidate in candidates if candidate not in used_names)
    used_names.add(unique_name)
    return unique_name


def make_names_unique(names: Iterable[str]) -> list[str]:
    """Return `names` with a suffix `_2`, `_3` and so on appended to each duplicate."""
    used_names: set[str] = set()
    return [allocate_unique_name(name, used_names) for name in names]
