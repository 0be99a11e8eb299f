"""Split the text of a scientific name into tokens that keep their offsets in that text."""

import re
import unicodedata
from typing import NamedTuple

# Each character maps to exactly one character, so that offsets stay valid.
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u2032\u02bc\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2715\u2716\u2a09\u2a2f", "×")
    | dict.fromkeys("\u200b\ufeff†", " ")
    | {"\uff08": "(", "\uff09": ")", "\uff0c": ",", "\uff06": "&"}
)
_LIGATURES = str.maketrans({"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ß": "ss"})
_INVISIBLE_CHARACTERS = str.maketrans("", "", "\u00ad\u200c\u200d\u200e\u200f\u2060")
_STROKED_LETTERS = str.maketrans("øłđ", "old")

_ITALIC_TAG = re.compile(r"</?(?:i|em)>", re.IGNORECASE)
_LEADING_QUOTATION = re.compile(r"""\s*(["']).+?(\1)(?![^\W_])""")
_FIRST_WORD = re.compile(r"\s*\S+")
_SEPARATOR = re.compile(
    r"""(?P<protected>
        (?<![^\W_])[a-z]+_[a-z]_\d+             # midas_s_100
      | (?<=[a-z]{2})(?<!Candidatus)_[A-Z]{1,2}(?=$|_[a-z]{2})  # GTDB suffix
    ) | _ | (?<=\S)\+(?=.)""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""[()\[\],;&×"?]
    | x(?=[A-Z][a-z]{2})      # hybrid sign attached to a genus
    | [a-z]+\.(?!-)           # abbreviation, which may lack the following space
    | [A-Z]\.(?=[a-z]{4})     # abbreviated genus attached to its epithet
    | [^\s()\[\],;&×"?]+""",
    re.VERBOSE,
)


class Token(NamedTuple):
    """A word or punctuation mark. `value` is normalised; `start` and `end` are offsets in the original text."""

    value: str
    start: int
    end: int


class TokenizedText(NamedTuple):
    """`spaced_text` has the length of the original text, with a space for each separator and enclosing quote."""

    spaced_text: str
    tokens: list[Token]
    closing_quote_offset: int | None
    separator: str


def tokenize_name(text: str) -> TokenizedText:
    """Return the tokens of `text`. `_` and `+` separate words only before the first whitespace."""
    spaced_text = text if text.isascii() else text.translate(_PUNCTUATION)
    if "<" in text:
        spaced_text = _ITALIC_TAG.sub(lambda tag: " " * len(tag[0]), spaced_text)
    closing_quote_offset = None
    if quotation := _LEADING_QUOTATION.match(spaced_text):
        closing_quote_offset = quotation.start(2)
        for offset in (quotation.start(1), closing_quote_offset):
            spaced_text = f"{spaced_text[:offset]} {spaced_text[offset + 1 :]}"
    separator = " "
    if ("_" in text or "+" in text) and (first_word := _FIRST_WORD.match(spaced_text)):
        words = _SEPARATOR.sub(lambda match: match["protected"] or " ", first_word[0])
        separator = next((old for old, new in zip(first_word[0], words, strict=True) if old != new), " ")
        spaced_text = words + spaced_text[first_word.end() :]
    tokens = [Token(_normalise_word(match[0]), *match.span()) for match in _TOKEN.finditer(spaced_text)]
    return TokenizedText(spaced_text, [token for token in tokens if token.value], closing_quote_offset, separator)


def normalise_text(text: str) -> str:
    """Return `text` in NFC, with single spaces between words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold_text(text: str) -> str:
    """Return `text` without distinctions of case, diacritics, ligatures, and forms of hyphen, quote and space."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", _normalise_word(text.translate(_PUNCTUATION)).casefold())
        text = "".join(character for character in decomposed if not unicodedata.combining(character))
        text = text.translate(_STROKED_LETTERS)
    return " ".join(text.lower().split())


def _normalise_word(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFKC", word.translate(_INVISIBLE_CHARACTERS)).translate(_LIGATURES)
