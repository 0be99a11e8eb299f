"""Finding names among the millions of a checklist. Only the texts that have the right words are parsed."""

import re
import string
from collections.abc import Collection, Container, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.nomenclature.name_tokens import fold_text
from taxoheat.nomenclature.name_words import AUTHOR_PARTICLES, CONCEPT_WORDS, QUALIFIERS
from taxoheat.nomenclature.scientific_name import NameKind, ScientificName, parse_name

type StringArray = NDArray[np.object_]

_WORD = re.compile(r"[^\W_]+")
_PREFIX_WORDS = frozenset({"", "x", "candidatus", "ca", "cand", "i"})
_CONCEPT = re.compile(rf"[\s,;(\[]+(?:{'|'.join(sorted(CONCEPT_WORDS))}|p\. ?p)(?![\w-])")
_LOWER_CASE_WORD = re.compile(r"\S+ ([a-z]+)(?:[ .]|$)")
_QUALIFIER_WORDS = frozenset(" ".join(QUALIFIERS).lower().split())
_CITATION_WORDS = AUTHOR_PARTICLES | CONCEPT_WORDS | {"hort", "anon", "corrig", "nom", "nomen", "gen", "ex", "p"}


class ListedName(NamedTuple):
    """A checklist's name. `concept` is a phrase that restricts it, such as `auct. non L.` or `pro parte`."""

    name: ScientificName
    concept: str = ""


def parse_listed_name(text: str, authors: str = "") -> ListedName:
    """Parse a checklist's `text`, with the `authors` from another column."""
    name = parse_name(text, authors)
    concept = authors if _CONCEPT.search(f" {authors}") else ""
    if not name.is_certain and (match := _CONCEPT.search(text)):
        prefix = parse_name(text[: match.start()])
        if prefix.kind in (NameKind.UNINOMIAL, NameKind.SPECIES):
            name, concept = prefix, text[match.start() :].strip(" ,;()[]")
    if not name.is_certain and name.kind is NameKind.UNINOMIAL and name.authors:
        name = parse_name(name.text, name.authors)  # in a checklist, a capitalised second word is an author
    return ListedName(name, concept)


def _split_words(text: str) -> list[str]:
    """Return the folded words of `text`, from the uninomial on."""
    if text[:1] == "x" and text[1:2].isupper():  # a hybrid sign
        text = text[1:]
    words = _WORD.findall(text.lower() if text.isascii() else fold_text(text))
    while len(words) > 1 and words[0] in _PREFIX_WORDS:
        del words[0]
    return words or [""]


def _can_be_uninomial(text: str) -> bool:
    match = _LOWER_CASE_WORD.match(text)
    return not match or match[1] in _CITATION_WORDS or match[1] in _QUALIFIER_WORDS


class _FirstWordIndex:
    """The `rows` of `texts`, indexed by their folded first word."""

    def __init__(self, texts: StringArray, rows: Indices) -> None:
        self._rows, self._texts = rows, texts[rows]
        self._codes, words = pd.factorize(np.array([text.partition(" ")[0] for text in self._texts.tolist()], object))
        self.words = [
            word.lower() if word.isascii() and word.isalpha() and word[0] != "x" else _split_words(word)[0]
            for word in words.tolist()
        ]

    def iter_rows(self, first_words: Container[str]) -> Iterator[tuple[int, str]]:
        """Yield the rows that begin with one of `first_words` or with a prefix, each with its text."""
        mask = np.array([word in first_words or word in _PREFIX_WORDS for word in self.words], bool)[self._codes]
        return zip(self._rows[mask].tolist(), self._texts[mask].tolist(), strict=True)


def _find_open_names(texts: list[str]) -> Mask:
    """Return which `texts` have the form `Alba sp. 7`."""
    return np.array([" sp. " in text and " sp. nov" not in text for text in texts], bool)


class NameIndex:
    """The texts of a checklist's names. Open names, which are half of NCBI's, are indexed only if one is requested."""

    def __init__(self, texts: StringArray) -> None:
        self._texts, self._is_open = texts, _find_open_names(texts.tolist())
        self._index = _FirstWordIndex(texts, np.flatnonzero(~self._is_open))

    def find_candidates(self, keys: Collection[str]) -> list[int]:
        """Return the rows whose text has the first and the last word of one of `keys`: a superset of the matches."""
        candidates = _search_index(self._index, keys)
        if open_keys := list(compress(keys, _find_open_names(list(keys)))):
            candidates += _search_index(_FirstWordIndex(self._texts, np.flatnonzero(self._is_open)), open_keys)
        return candidates

    def find_similar_names(self, names: Collection[ScientificName]) -> dict[str, str]:
        """Map the key of each of the Latin `names` to a listed name that differs in one letter of its last word."""
        known_words = set(self._index.words)
        genera = {name.uninomial.lower() for name in names if name.epithet}
        binomials = {" ".join(_split_words(text)[:2]) for _, text in self._index.iter_rows(genera)}
        similar = {}
        for name in names:
            if not name.epithet or name.uninomial.lower() in known_words:
                matches = (binomials if name.epithet else known_words).intersection(_generate_single_edits(name.key))
                similar[name.key] = min(matches - {name.key}, default="").capitalize()
        return similar


def _search_index(index: _FirstWordIndex, keys: Collection[str]) -> list[int]:
    last_words: dict[str, set[str]] = {}
    for first, *others in map(_split_words, keys):
        # A key has the standard form of a qualifier, such as `agg.` for a text's `aggr.`.
        last_word = next((word for word in reversed(others) if word not in _QUALIFIER_WORDS), "")
        last_words.setdefault(first, set()).add(last_word)
    candidates = []
    for row, text in index.iter_rows(last_words):
        words = _split_words(text)
        expected = last_words.get(words[0])
        if expected and (not expected.isdisjoint(words[1:]) or ("" in expected and _can_be_uninomial(text))):
            candidates.append(row)
    return candidates


def _generate_single_edits(name: str) -> Iterator[str]:
    for index in range(name.rfind(" ") + 2, len(name) + 1):
        prefix, suffix = name[:index], name[index:]
        yield prefix + suffix[1:]
        for letter in string.ascii_lowercase:
            yield prefix + letter + suffix
            yield prefix + letter + suffix[1:]


def group_rows_by_key(texts: StringArray, authors: StringArray, keys: Collection[str]) -> dict[str, list[int]]:
    """Return the rows of `texts` for each of `keys` that occurs."""
    rows: dict[str, list[int]] = {}
    for row in NameIndex(texts).find_candidates(keys) if keys else ():
        rows.setdefault(parse_listed_name(texts[row], authors[row]).name.key, []).append(row)
    return rows
