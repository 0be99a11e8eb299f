"""The grammar of scientific names, which assigns a role to each token. Callers use `scientific_name` instead.

    name     = [qualifier] ["Candidatus"] [sign] uninomial [group] [subgenus] [species] [authors] [group] [tail]
    species  = [qualifier] [sign] epithet {[authors] [marker] epithet} [qualifier]  |  qualifier

Virus names, descriptions and hybrid formulas are detected first, since they may begin with another organism's binomial.
"""

import re
from collections.abc import Mapping
from enum import IntEnum, StrEnum, auto
from itertools import takewhile
from typing import NamedTuple

from taxoheat.nomenclature import name_words
from taxoheat.nomenclature.authorship import find_authorship_end, find_year, is_unmistakable_authorship
from taxoheat.nomenclature.name_tokens import normalise_text, tokenize_name
from taxoheat.nomenclature.name_words import Qualifier, is_epithet_word, is_numbered_epithet, is_uninomial_word


class NameKind(StrEnum):
    """The form of a text."""

    UNINOMIAL = auto()  # Albula; Albula (Subia); Firmicutes_A
    SPECIES = auto()  # Albula vera, also with infraspecific epithets or a strain
    EPITHET = auto()  # vera; midas_s_100
    OPEN = auto()  # Albula sp. 3; Albula cf. vera; Albula vera complex
    ABBREVIATED = auto()  # A. vera
    HYBRID_FORMULA = auto()  # Albula vera × Albula minor
    VIRUS = auto()  # Human adenovirus 5, but not the ICTV's binomials
    DESCRIPTION = auto()  # Vibrio isolate; marine bacterium; Prevotella 9
    UNPARSED = auto()  # SAR11


class Role(IntEnum):
    """The function of a part in a name."""

    CANDIDATUS = auto()
    GENUS_HYBRID_SIGN = auto()
    UNINOMIAL = auto()
    HOMONYM_GROUP = auto()
    INFRAGENERIC_MARKER = auto()
    SUBGENUS = auto()
    QUALIFIER = auto()
    SPECIES_HYBRID_SIGN = auto()
    EPITHET = auto()
    INFRASPECIFIC_MARKER = auto()
    INFRASPECIFIC_EPITHET = auto()
    AUTHORS = auto()
    TAIL = auto()
    PARENT = auto()


class NamePart(NamedTuple):
    """`value` is normalised; `start` and `end` are offsets in the original text and include any brackets."""

    role: Role
    value: str
    start: int
    end: int


class ParseResult(NamedTuple):
    kind: NameKind
    parts: tuple[NamePart, ...]
    is_certain: bool
    has_doubtful_genus: bool
    is_quoted: bool
    separator: str


_PARSED_KINDS = frozenset({NameKind.UNINOMIAL, NameKind.SPECIES, NameKind.EPITHET, NameKind.OPEN})
_RECORD_WORDS = frozenset({"strain", "isolate", "voucher", "clone"})
_COMPARISONS = frozenset({Qualifier.CF, Qualifier.AFF, Qualifier.NR, Qualifier.UNCERTAIN})
_UNNAMED_SPECIES = frozenset({Qualifier.SP, Qualifier.SPP, Qualifier.SP_NOV})
_EXACT_QUALIFIERS = frozenset({Qualifier.SP_NOV, Qualifier.SENSU_STRICTO})
_ALTERNATIVE_WORDS = frozenset({"/", "+", "or", "and", "&", "vel", "vs.", "?"})
_MAX_PHRASE_LENGTH = 3
_MAX_PARTICLE_LENGTH = 3
_ABBREVIATED_GENUS = re.compile(r"[A-Z][a-z]?\.")
_CODE = re.compile(r"[A-Za-z0-9][\w.-]*")
_STRAIN_CODE = re.compile(r".*\d.*|[A-Z]+|\w+[A-Z].*")
_VIRUS_EPITHET = re.compile(r"[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*")
_NUMBERED_SP = re.compile(r"sp[-_]?(?:\d.*|[A-Z]\d*)")
_GENUS_ENDING = re.compile(r"(?:[aeox]|[aeiopuy]s|um|on)$")
_CAPITALISED_EPITHET = re.compile(r"[A-Z][a-z]+(?:i|ae|a|um|us|is|ense)")


def parse_parts(text: str) -> ParseResult:
    """Return the kind of `text` and its parts, in the order of the text."""
    return _NameParser(text).parse()


class _NameParser:
    """A recursive descent parser. Each `_read_*` method consumes tokens only if its rule matches."""

    def __init__(self, text: str) -> None:
        self._source = tokenize_name(text)
        self._tokens = self._source.tokens
        self._words = [token.value for token in self._tokens]
        self._index = 0
        self._parts: list[NamePart] = []
        self._is_certain = True
        self._has_doubtful_genus = False

    def parse(self) -> ParseResult:
        kind = self._read_name()
        if kind in (NameKind.VIRUS, NameKind.UNPARSED):
            self._parts.clear()
        is_certain = self._is_certain and kind in _PARSED_KINDS
        is_quoted = self._source.closing_quote_offset is not None
        parts = tuple(self._parts)
        return ParseResult(kind, parts, is_certain, self._has_doubtful_genus, is_quoted, self._source.separator)

    def _read_name(self) -> NameKind:
        # Words after `strain` or `isolate` describe the record and not the organism.
        organism_words = list(takewhile(lambda word: word not in _RECORD_WORDS, self._words))
        has_virus_genus = name_words.is_virus_genus(self._peek())
        if any(map(name_words.is_virus_word, organism_words[has_virus_genus:])):
            return NameKind.VIRUS
        if any(word.endswith(name_words.VIRUS_TAXON_ENDINGS) for word in organism_words[1:]):
            return NameKind.VIRUS
        if any(map(name_words.is_associate_word, organism_words)):
            if is_uninomial_word(self._peek()) and name_words.is_associate_word(self._peek(1)):
                self._consume(Role.UNINOMIAL)
                self._read_tail()
            return NameKind.DESCRIPTION
        if self._read_hybrid_formula():
            return NameKind.HYBRID_FORMULA
        if has_virus_genus and self._peek(1):
            return self._read_virus_name()
        self._read_prefixes()
        if _ABBREVIATED_GENUS.fullmatch(self._peek()) and is_epithet_word(self._peek(1)):
            self._consume(Role.UNINOMIAL)
            self._read_species()
            return NameKind.ABBREVIATED
        if self._read_uninomial():
            return self._read_after_uninomial()
        return NameKind.UNPARSED if self._parts else self._read_lone_epithet()

    def _read_hybrid_formula(self) -> bool:
        sign_indices = [index for index in range(1, len(self._words)) if self._is_formula_sign(index)]
        if not sign_indices or not any(map(is_uninomial_word, self._words[: sign_indices[0]])):
            return False
        for end in [*sign_indices, len(self._words)]:
            if end > self._index:
                self._consume(Role.PARENT, end - self._index)
            self._index = end + 1
        return True

    def _is_formula_sign(self, index: int) -> bool:
        sign = self._words[index]
        if sign not in name_words.HYBRID_SIGNS:
            return False
        previous, following = self._words[index - 1], self._peek(index + 1)
        if previous in ("Candidatus", "chromosome") or previous.rstrip(".") in name_words.INFRASPECIFIC_MARKERS:
            return False
        is_after_species = any(word.islower() and word not in name_words.HYBRID_SIGNS for word in self._words[:index])
        if is_epithet_word(following):
            return is_after_species
        if sign == "×":
            return True
        is_before_genus = is_uninomial_word(following) or bool(_ABBREVIATED_GENUS.fullmatch(following))
        return is_before_genus or (sign == "x" and is_after_species and following != "")

    def _read_virus_name(self) -> NameKind:
        """Read a name that begins with a virus genus. The ICTV allows any letters and digits in an epithet."""
        self._consume(Role.UNINOMIAL)
        if self._read_open_species():
            return NameKind.OPEN
        if self._read_homonym_group() and not self._peek():
            return NameKind.UNINOMIAL
        epithet, following = self._peek(), self._peek(1)
        is_english = epithet.isalpha() and epithet.islower() and len(epithet) > 1 and not is_epithet_word(epithet)
        if is_english or not _VIRUS_EPITHET.fullmatch(epithet):
            return NameKind.VIRUS
        if following not in ("", ",") and following.rstrip(".") not in name_words.STRAIN_WORDS:
            return NameKind.VIRUS
        self._consume(Role.EPITHET)
        self._read_tail()
        return NameKind.SPECIES

    def _read_prefixes(self) -> None:
        self._read_qualifier(_COMPARISONS)
        if self._peek() in name_words.CANDIDATUS_WORDS and not self._peek(1).islower():
            self._consume(Role.CANDIDATUS, value="Candidatus")
        if self._peek() in name_words.HYBRID_SIGNS:
            self._consume(Role.GENUS_HYBRID_SIGN, value="×")

    def _read_uninomial(self) -> bool:
        word = self._peek()
        if word == "[" and self._peek(2) == "]" and is_uninomial_word(self._peek(1)):
            self._has_doubtful_genus = True
            self._consume(Role.UNINOMIAL, 3, self._peek(1))
            return True
        if is_uninomial_word(word) or (_CODE.fullmatch(word) and is_numbered_epithet(self._peek(1))):
            is_quoted_alone = self._source.closing_quote_offset == self._tokens[self._index].end
            self._has_doubtful_genus = is_quoted_alone and is_epithet_word(self._peek(1))
            self._consume(Role.UNINOMIAL)
            return True
        return False

    def _read_after_uninomial(self) -> NameKind:
        uninomial = self._parts[-1].value
        self._read_homonym_group()
        self._read_subgenus()
        if self._read_open_species():
            return NameKind.OPEN
        if name_words.can_be_genus(uninomial, self._peek()) and self._read_species():
            return self._read_after_species()
        if self._read_qualifier():
            self._read_tail()
            return NameKind.OPEN
        self._read_uninomial_authors()
        self._read_homonym_group()
        if self._read_tail():
            return NameKind.DESCRIPTION
        return NameKind.OPEN if self._get_values(Role.QUALIFIER) else NameKind.UNINOMIAL

    def _read_homonym_group(self) -> bool:
        """Read NCBI's `(in: flies)` or EUKARYOME's `(Fungi)`."""
        if self._peek() != "(" or ")" not in self._words[self._index :]:
            return False
        length = self._words.index(")", self._index) - self._index + 1
        if self._peek(1) == "in:" and length > 3:
            group = self._get_text(self._index + 2, self._index + length - 1)
        elif length == 3 and (self._peek(1) in name_words.KINGDOMS or self._is_attached_group()):
            group = self._peek(1)
        else:
            return False
        self._consume(Role.HOMONYM_GROUP, length, group)
        return True

    def _is_attached_group(self) -> bool:
        is_attached = self._parts[-1].end == self._tokens[self._index].start
        return is_attached and self._parts[-1].role is Role.UNINOMIAL and is_uninomial_word(self._peek(1))

    def _read_subgenus(self) -> None:
        marker = name_words.INFRAGENERIC_MARKERS.get(self._peek().removesuffix("."))
        if marker and is_uninomial_word(self._peek(1)):
            self._consume(Role.INFRAGENERIC_MARKER, value=marker)
            self._consume(Role.SUBGENUS)
        elif self._peek() == "(" and self._peek(2) == ")":
            is_abbreviated = _ABBREVIATED_GENUS.fullmatch(self._peek(1)) and is_epithet_word(self._peek(3))
            if is_abbreviated or is_uninomial_word(self._peek(1)):
                self._consume(Role.SUBGENUS, 3, self._peek(1))

    def _read_uninomial_authors(self) -> None:
        start, previous_role = self._index, self._parts[-1].role
        if not self._read_authors():
            return
        words = self._words[start : self._index]
        # The first word may be an epithet: one that resembles a particle, or one with the capital of old literature.
        is_followed_by_author = len(words) > 1 and (words[1] == "(" or words[1][0].isupper())
        is_capitalised_epithet = is_followed_by_author and _CAPITALISED_EPITHET.fullmatch(words[0])
        is_genus = not name_words.is_above_genus(self._get_values(Role.UNINOMIAL)[0])
        may_be_epithet = is_genus and (is_capitalised_epithet or is_epithet_word(words[0]))
        # Botany's `(Boott) Sm.` has the form of a subgenus with an author, but usually lacks a year and a Latin ending.
        is_after_parentheses = previous_role is Role.SUBGENUS and not self._get_values(Role.INFRAGENERIC_MARKER)
        may_be_basonym_author = is_after_parentheses and (
            find_year(self._parts[-1].value) is None or not _GENUS_ENDING.search(self._get_values(Role.SUBGENUS)[0])
        )
        if may_be_epithet or may_be_basonym_author or not is_unmistakable_authorship(words):
            self._is_certain = False

    def _read_open_species(self) -> bool:
        """Read `sp.` or a comparison, and what follows it."""
        if _NUMBERED_SP.fullmatch(self._peek()) and not is_numbered_epithet(self._peek()):
            _, start, _ = self._tokens[self._index]
            tail = normalise_text(self._source.spaced_text[start + len("sp") :].lstrip("-_"))
            self._parts.append(NamePart(Role.QUALIFIER, Qualifier.SP, start, start + len("sp")))
            self._parts.append(NamePart(Role.TAIL, tail, start + len("sp"), self._tokens[-1].end))
            return True
        if self._read_qualifier(_COMPARISONS):
            if self._read_species():
                self._read_authors()
        elif not self._read_qualifier(_UNNAMED_SPECIES):
            return False
        self._read_homonym_group()
        self._read_tail()
        return True

    def _read_species(self) -> bool:
        word = self._peek()
        if word in name_words.HYBRID_SIGNS and is_epithet_word(self._peek(1)):
            self._consume(Role.SPECIES_HYBRID_SIGN, value="×")
            self._consume(Role.EPITHET)
        elif is_numbered_epithet(word) or (is_epithet_word(word) and not self._is_at_authors()):
            self._consume(Role.EPITHET)
            # `ex` and `in` are epithets, or the remainder of a damaged citation.
            self._is_certain &= word not in ("ex", "in") or not self._peek() or self._is_at_authors()
        elif word.endswith(".") and not self._peek(1) and len(word) > 4 and is_epithet_word(word[:-1]):
            # The period ends a sentence or abbreviates the epithet.
            self._is_certain = False
            self._consume(Role.EPITHET, value=word[:-1])
        else:
            return False
        while self._read_marked_infraspecific() or self._read_unmarked_infraspecific():
            pass
        return True

    def _read_marked_infraspecific(self) -> bool:
        marker_index = find_authorship_end(self._words, self._index)
        marker, length = self._match_phrase(name_words.INFRASPECIFIC_MARKERS, marker_index)
        if marker is None or not is_epithet_word(self._peek(marker_index + length - self._index)):
            return False
        epithet_index = marker_index + length
        if find_authorship_end(self._words, epithet_index) > epithet_index:
            return False
        self._read_authors()
        self._consume(Role.INFRASPECIFIC_MARKER, length, marker)
        self._consume(Role.INFRASPECIFIC_EPITHET)
        return True

    def _read_unmarked_infraspecific(self) -> bool:
        """Read the third word of a trinomial, unless it may begin an author or the title of a record."""
        word = self._peek()
        if not is_epithet_word(word) or self._is_at_authors():
            return False
        end = find_authorship_end(self._words, self._index + 1)
        has_authors = is_unmistakable_authorship(self._words[self._index + 1 : end])
        if word in name_words.AUTHOR_PARTICLES or len(word) <= _MAX_PARTICLE_LENGTH:
            return False
        is_plausible = name_words.has_latin_ending(word) or (has_authors and len(word) > _MAX_PARTICLE_LENGTH + 1)
        is_nominate = word == self._parts[-1].value
        is_last_word = end == len(self._words) or self._match_phrase(name_words.INFRASPECIFIC_MARKERS, end)[1] > 0
        if is_nominate or (is_last_word and is_plausible):
            self._consume(Role.INFRASPECIFIC_EPITHET)
            return True
        return False

    def _read_after_species(self) -> NameKind:
        self._read_species_authors()
        if self._peek() == "," and self._match_phrase(name_words.QUALIFIERS, self._index + 1)[1]:
            self._index += 1
        if self._read_qualifier():
            self._read_species_authors()
        self._read_homonym_group()
        if self._peek() in _ALTERNATIVE_WORDS:
            return NameKind.UNPARSED
        is_exact = _EXACT_QUALIFIERS.issuperset(self._get_values(Role.QUALIFIER))
        if is_exact and self._peek() and (self._get_values(Role.AUTHORS) or not self._is_at_strain()):
            self._is_certain = False
        self._read_tail()
        return NameKind.SPECIES if is_exact else NameKind.OPEN

    def _read_species_authors(self) -> None:
        start = self._index
        end = find_authorship_end(self._words, start)
        # A capitalised word is a serovar in Salmonella, and usually a locality or a specimen in a sequence label.
        expects_designation = self._source.separator != " " or "Salmonella" in self._get_values(Role.UNINOMIAL)
        if not expects_designation or is_unmistakable_authorship(self._words[start:end]):
            self._read_authors()

    def _read_lone_epithet(self) -> NameKind:
        if self._read_species():
            self._read_authors()
            # Without a genus, only a rank marker or a citation shows that further words belong to a name.
            has_marker = bool(self._get_values(Role.INFRASPECIFIC_MARKER))
            has_citation = is_unmistakable_authorship(self._words[1:])
            is_trinomial_form = bool(self._get_values(Role.INFRASPECIFIC_EPITHET)) and not has_marker
            has_plain_words = bool(self._get_values(Role.AUTHORS)) and not has_citation
            if not (self._peek() or is_trinomial_form or has_plain_words):
                return NameKind.EPITHET
        self._parts.clear()
        is_phrase = len(self._words) > 1 and self._words[0].isalpha() and not self._words[0].isupper()
        return NameKind.DESCRIPTION if is_phrase else NameKind.UNPARSED

    def _read_qualifier(self, allowed: frozenset[Qualifier] = frozenset(Qualifier)) -> bool:
        qualifier, length = self._match_phrase(name_words.QUALIFIERS, self._index)
        if qualifier is None or qualifier not in allowed:
            return False
        self._consume(Role.QUALIFIER, length, qualifier)
        return True

    def _read_authors(self) -> bool:
        length = find_authorship_end(self._words, self._index) - self._index
        if length:
            self._consume(Role.AUTHORS, length)
        return length > 0

    def _read_tail(self) -> bool:
        length = len(self._words) - self._index
        if length:
            self._consume(Role.TAIL, length)
        return length > 0

    def _is_at_authors(self) -> bool:
        is_particle_epithet = self._peek() in name_words.AUTHOR_PARTICLES and self._peek(1) == "("
        return not is_particle_epithet and find_authorship_end(self._words, self._index) > self._index

    def _is_at_strain(self) -> bool:
        word = self._peek()
        if self._words[self._index :] == ["(", "T", ")"]:  # the mark of a type strain
            return True
        return word.rstrip(".:").lower() in name_words.STRAIN_WORDS or bool(_STRAIN_CODE.fullmatch(word))

    def _match_phrase[Value](self, phrases: Mapping[str, Value], start: int) -> tuple[Value | None, int]:
        """Return the value and token count of the longest of `phrases` at index `start`, or `(None, 0)`."""
        words = [word.removesuffix(".") for word in self._words[start : start + _MAX_PHRASE_LENGTH]]
        for length in range(len(words), 0, -1):
            if value := phrases.get(" ".join(words[:length])):
                return value, length
        return None, 0

    def _peek(self, offset: int = 0) -> str:
        index = self._index + offset
        return self._words[index] if index < len(self._words) else ""

    def _consume(self, role: Role, length: int = 1, value: str = "") -> None:
        """Append a part of `length` tokens. `value` defaults to their text."""
        start, end = self._index, self._index + length
        if not value:
            is_name_word = length == 1 and role not in (Role.AUTHORS, Role.TAIL)
            value = self._words[start] if is_name_word else self._get_text(start, end)
        self._parts.append(NamePart(role, value, self._tokens[start].start, self._tokens[end - 1].end))
        self._index = end

    def _get_text(self, start: int, end: int) -> str:
        return normalise_text(self._source.spaced_text[self._tokens[start].start : self._tokens[end - 1].end])

    def _get_values(self, role: Role) -> list[str]:
        return [part.value for part in self._parts if part.role is role]
