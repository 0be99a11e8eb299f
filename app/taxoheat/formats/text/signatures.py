"""Format detection by the signature at the start of a file."""

import re
from collections.abc import Callable

from taxoheat.formats.text.input_stream import InputStream


def make_magic_detector(*prefixes: bytes) -> Callable[[InputStream], bool]:
    """Return a predicate that tests whether a file's bytes start with one of `prefixes`."""
    return lambda source: source.sample.startswith(prefixes)


def make_regex_detector(pattern: str) -> Callable[[InputStream], bool]:
    """Return a predicate that tests whether a file's first lines match `pattern`, ignoring case."""

    def is_match(source: InputStream) -> bool:
        text = "".join(line.text[:300].strip() + "\n" for line in source.head[:8])
        return bool(re.match(pattern, text, re.IGNORECASE))

    return is_match
