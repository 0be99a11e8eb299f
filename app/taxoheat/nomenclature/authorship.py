"""Recognise the citation of authors and year that follows a name or an epithet."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from taxoheat.nomenclature import name_words
from taxoheat.nomenclature.name_tokens import fold_text

_YEAR = re.compile(r"(1[5-9]\d\d|20\d\d)(?:[a-z]|[-/]\d{2,4})?\.?")
_SURNAME = re.compile(r"(?:(?:d|l|t|dell|de|al|el|van|von)['-]?|'t)?([^\W\d_])(?:[^\W\d_]|[-.'])*:?")
_STRAIN_CAPITALS = re.compile(r"[a-z][A-Z]$|[A-Z]{2}")
_INFORMAL_WORDS = frozenset(
    {"group", "clade", "cluster", "complex", "strain", "isolate", "type", "hybrid", "sp", "sedis", "auct", "sensu"}
)
_CONNECTORS = frozenset({"&", ",", ";", ":", "et", "and", "y", "e", "i", "und", "ex", "in", "apud", "emend", "amp"})
_AUTHOR_SUFFIXES = frozenset({"al", "f", "fil", "filius", "j", "jr", "jun", "sen", "bis", "ter"})
_ANONYMOUS_AUTHORS = frozenset({"hort.", "anon.", "corrig."})
_STATUS_WORDS = frozenset({"nom.", "nomen", "comb.", "stat.", "orth.", "ined."})
_NEW_TAXON_RANKS = frozenset({"gen.", "fam.", "ord.", "subsp.", "ssp.", "var."})
_STATUS = re.compile(r"[a-z]+\.|nudum|dubium|novum|oblitum|protectum|conservandum")
_CLOSING_BRACKETS = frozendict({"(": ")", "[": "]"})


class CitationMatch(Enum):
    CONTRADICTORY = auto()
    UNKNOWN = auto()
    AGREEING = auto()


def compare_citations(first: str, second: str) -> CitationMatch:
    """Compare two citations of authors and year. A surname may be abbreviated, and the years may differ by one."""
    first_year, second_year = find_year(first), find_year(second)
    if first_year and second_year and abs(first_year - second_year) > 1:
        return CitationMatch.CONTRADICTORY
    first_names, second_names = (
        [fold_text(word) for word in re.findall(r"[^\W\d_]+", citation) if word[0].isupper()]
        for citation in (first, second)
    )
    if not (first_names and second_names):
        return CitationMatch.UNKNOWN
    has_shared_name = any(a.startswith(b) or b.startswith(a) for a in first_names for b in second_names)
    return CitationMatch.AGREEING if has_shared_name else CitationMatch.CONTRADICTORY


def find_authorship_end(words: Sequence[str], start: int) -> int:
    """Return the index after the longest authorship that begins at `words[start]`, or `start` if there is none.

    An authorship has balanced brackets, and ends with an author, a year or a status such as `nom. nud.`.
    """
    end = index = start
    expected_brackets: list[str] = []
    has_author = is_complete = False
    while index < len(words):
        word = words[index]
        if word in _CLOSING_BRACKETS:
            expected_brackets.append(_CLOSING_BRACKETS[word])
            is_complete = False
        elif expected_brackets and word == expected_brackets[-1]:
            expected_brackets.pop()
        elif (status_end := _find_status_end(words, index)) > index:
            index, is_complete = status_end - 1, True
        elif _is_author(words, index, has_author):
            has_author = is_complete = True
        elif has_author and (_YEAR.fullmatch(word) or _is_author_suffix(words, index)):
            is_complete = True
        elif word in name_words.AUTHOR_PARTICLES or _is_connector(words, index, start):
            is_complete = False
        elif not (word in ("?", ".") and is_complete):
            break
        index += 1
        if is_complete and not expected_brackets:
            end = index
    return end


def is_unmistakable_authorship(words: Sequence[str]) -> bool:
    """Return whether `words` hold a year, an abbreviation or a conjunction, which plain capitalised words lack."""
    return any(word in ("&", "et", "ex") or "." in word or _YEAR.fullmatch(word) for word in words)


def find_year(authors: str) -> int | None:
    """Return the first year in `authors`: that of the basonym, if it is cited."""
    match = re.search(rf"\b{_YEAR.pattern}(?!\d)", authors)
    return int(match[1]) if match else None


def _get_word(words: Sequence[str], index: int) -> str:
    return words[index] if index < len(words) else ""


def _is_author(words: Sequence[str], index: int, has_author: bool) -> bool:
    word = words[index]
    if word in _ANONYMOUS_AUTHORS:
        return True
    match = _SURNAME.fullmatch(word)
    if not match or not match[1].isupper() or word.lower().partition(".")[0] in _INFORMAL_WORDS:
        return False
    if "." in word:
        return True
    if not word.isupper():
        return not _STRAIN_CAPITALS.search(word)
    # Capitals are usually a culture collection (`DSM 1901`) or a strain, but may be initials or a surname.
    following = _get_word(words, index + 1)
    if following in ("&", "et") or (following == "," and _YEAR.fullmatch(_get_word(words, index + 2))):
        return len(word) > 1 or has_author
    is_inside_citation = has_author or words[index - 1] == "("
    return is_inside_citation and len(word) <= 2 and following not in ("", ")") and not following.isdigit()


def _is_author_suffix(words: Sequence[str], index: int) -> bool:
    suffix, following = words[index].removesuffix("."), _get_word(words, index + 1)
    if suffix == "f" and following not in _CONNECTORS and following not in name_words.AUTHOR_PARTICLES:
        # Before an epithet, `f.` means forma and not filius.
        return not name_words.is_epithet_word(following) and following != "sp."
    return suffix in _AUTHOR_SUFFIXES


def _is_connector(words: Sequence[str], index: int, start: int) -> bool:
    return index > start and words[index].removesuffix(".") in _CONNECTORS


def _find_status_end(words: Sequence[str], start: int) -> int:
    if words[start] in _NEW_TAXON_RANKS and _get_word(words, start + 1) == "nov.":
        return start + 2
    if words[start] not in _STATUS_WORDS:
        return start
    end = start + 1
    while _STATUS.fullmatch(_get_word(words, end)):
        end += 1
    return end
