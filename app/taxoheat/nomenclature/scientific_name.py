"""Parse a scientific name once into its parts. Every reader, finder, export and label uses this module.

The forms are those of the codes of nomenclature (ICNP, ICN, ICZN, ICVCN) and the conventions of NCBI, GTDB, MiDAS and
EUKARYOME. The parser has no dictionary of taxa. If a text has two plausible readings, `is_certain` is false: the
canonical name is then the whole text, and `replace_species` returns None.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from taxoheat.nomenclature import name_words
from taxoheat.nomenclature.authorship import CitationMatch, compare_citations, find_year
from taxoheat.nomenclature.name_grammar import NameKind, NamePart, ParseResult, Role, parse_parts
from taxoheat.nomenclature.name_tokens import fold_text, normalise_text
from taxoheat.nomenclature.name_words import Qualifier

__all__ = [
    "InfraspecificEpithet",
    "NameKind",
    "Qualifier",
    "ScientificName",
    "Span",
    "parse_name",
    "parse_species",
    "parse_taxon",
]

type Span = tuple[int, int]
"""Start and end offsets in `ScientificName.text`."""

_PLAIN_BINOMIAL = re.compile(r"([A-Z][a-z]{2,}) ([a-z]{4,})")
_GTDB_SUFFIX = re.compile(r"_[A-Z]{1,2}$")
_SHORT_CODE = re.compile(r"(?<![^\W\d_])[A-Za-z]{1,2}(?![^\W\d_])")
_UNNAMED_MEMBER = re.compile(r"(?:bacterium|archaeon)\b|[a-z]*symbiont of ")
_EPITHET_SUBSTITUTES = frozenset(
    {Qualifier.SP, Qualifier.SPP, Qualifier.SP_NOV, Qualifier.CF, Qualifier.AFF, Qualifier.NR}
)
_SPECIES_GROUPS = frozenset({Qualifier.GROUP, Qualifier.COMPLEX, Qualifier.AGGREGATE, Qualifier.SENSU_LATO})
_HYBRID_SIGN_ROLES = frozenset({Role.GENUS_HYBRID_SIGN, Role.SPECIES_HYBRID_SIGN})
_BINOMIAL_ROLES = _HYBRID_SIGN_ROLES | {Role.UNINOMIAL, Role.EPITHET}
_SUBGENUS_ROLES = frozenset({Role.INFRAGENERIC_MARKER, Role.SUBGENUS})
_ITALIC_ROLES = frozenset({Role.UNINOMIAL, Role.SUBGENUS, Role.EPITHET, Role.INFRASPECIFIC_EPITHET})


class InfraspecificEpithet(NamedTuple):
    """`marker` is a standard abbreviation such as `subsp.` or `var.`, or "" in a zoological trinomial."""

    marker: str
    epithet: str


@dataclass(frozen=True, slots=True)
class ScientificName:
    """The result of `parse_name`. An absent part is "", () or None. Use `key` to compare taxa."""

    text: str
    """The text as given."""
    kind: NameKind
    is_certain: bool
    """Whether the text is a name in which every word has one plausible role."""
    canonical: str
    """The name in standard spelling, or the whole text if the parse is not certain.

    It omits authors, `Candidatus`, quotes, the homonym group, and the subgenus and brackets of a species. It keeps
    what distinguishes taxa: hybrid signs, GTDB suffixes, rank markers, open qualifiers and the tail.
    """
    key: str
    """Equal for spellings of one name. Unlike `canonical` it ignores case, diacritics, hybrid signs and `subsp.`."""
    binomial: str = ""
    """The species that the text names or lies in, with hybrid sign and GTDB suffixes. It needs no certain tail."""
    uninomial: str = ""
    """The first word, of any rank, without its GTDB suffix. See also `genus`."""
    epithet: str = ""
    """The specific epithet, without its GTDB suffix. It may be a code; see `is_numbered`."""
    uninomial_suffix: str = ""
    epithet_suffix: str = ""
    subgenus: str = ""
    """The subgenus, section or series."""
    infraspecific_epithets: tuple[InfraspecificEpithet, ...] = ()
    qualifier: Qualifier | None = None
    is_candidatus: bool = False
    hybrid_parents: tuple[str, ...] = ()
    """The texts between the signs of a hybrid formula."""
    has_doubtful_genus: bool = False
    """Whether brackets or quotes mark the genus as wrong, as in `[Clostridium] leptum`."""
    is_quoted: bool = False
    homonym_group: str = ""
    """`flies` in `Albula (in: flies)`, or `Fungi` in `Albula(Fungi)`. It is not part of `key`."""
    authors: str = ""
    """The last citation in the name, with its year and any status such as `nom. nud.`."""
    tail: str = ""
    """The text after the name, such as a strain."""
    _parts: tuple[NamePart, ...] = field(default=(), repr=False)
    _separator: str = field(default=" ", repr=False)

    @property
    def year(self) -> int | None:
        """The first year in `authors`."""
        return find_year(self.authors)

    @property
    def is_binomial(self) -> bool:
        """Whether the text begins with a species. `Albula cf. vera` and `Albula vera complex` do not."""
        return self.kind is NameKind.SPECIES

    @property
    def is_epithet(self) -> bool:
        """Whether the text is an epithet without its genus, as Greengenes writes a species."""
        return self.kind is NameKind.EPITHET

    @property
    def is_subgenus(self) -> bool:
        """Whether the text is a genus with a subgenus or a section, such as `Albula (Subia)`."""
        return self.kind is NameKind.UNINOMIAL and self.is_certain and bool(self.subgenus)

    @property
    def is_numbered(self) -> bool:
        """Whether the epithet is a database's code, such as `sp002345675` or `midas_s_100`."""
        return name_words.is_numbered_epithet(self.epithet)

    @property
    def is_latin(self) -> bool:
        """Whether this is a certain uninomial or species without a code, a GTDB suffix or a tail."""
        has_code = self.uninomial_suffix or self.epithet_suffix or self.tail or self.is_numbered
        return self.is_certain and self.kind in (NameKind.UNINOMIAL, NameKind.SPECIES) and not has_code

    @property
    def has_latin_ending(self) -> bool:
        """Whether the epithet ends like a Latin word, which is evidence that free text holds a species."""
        return name_words.has_latin_ending(self.epithet)

    @property
    def is_above_genus(self) -> bool:
        """Whether `uninomial` is known to rank above the genus, by its ending or as a common higher taxon."""
        return name_words.is_above_genus(self.uninomial)

    @property
    def genus(self) -> str:
        """The genus with its GTDB suffix, if an epithet or a subgenus shows that the first word is one."""
        return self.possible_genus if self.epithet or self.subgenus else ""

    @property
    def possible_genus(self) -> str:
        """Like `genus`, but also for `Albula` and `Albula sp.`, whose rank only a lineage can confirm."""
        if self.kind not in (NameKind.UNINOMIAL, NameKind.SPECIES, NameKind.OPEN):
            return ""
        if self.is_above_genus and not self.epithet:
            return ""
        return f"{self.uninomial}_{self.uninomial_suffix}" if self.uninomial_suffix else self.uninomial

    @property
    def enclosing_taxon(self) -> str:
        """The taxon that the name of a species places it in, or "" if the text is no such name.

        It is the genus of a binomial or of all parents of a hybrid. In `Diptera sp.`, `Alphaceae bacterium` and
        `Wolbachia endosymbiont of Aedes` it is the first word, whatever its rank.
        """
        if self.kind is NameKind.HYBRID_FORMULA:
            first, *others = map(parse_name, self.hybrid_parents)
            is_shared = all(
                other.genus == first.genus or not other.uninomial or other.uninomial == f"{first.genus[:1]}."
                for other in others
            )
            return first.genus if is_shared else ""
        if self.kind is NameKind.DESCRIPTION:
            return self.uninomial if _UNNAMED_MEMBER.match(self.tail) else ""
        return (self.possible_genus or self.uninomial) if self.species_text else ""

    @property
    def cited_species(self) -> str:
        """`binomial`, or the species to which an open name such as `Albula cf. vera` refers, or ""."""
        if self.kind is not NameKind.OPEN or not self.epithet or self.epithet_suffix:
            return self.binomial
        return f"{self.genus} {self.epithet}"

    @property
    def species_text(self) -> str:
        """`text` to the end of a binomial, `Albula cf. vera`, `Albula vera complex` or `Albula sp.`, or else ""."""
        if self.kind not in (NameKind.SPECIES, NameKind.OPEN) or not (self.epithet or self.is_unnamed_species):
            return ""
        roles = [Role.EPITHET]
        if not self.epithet or self.qualifier in _SPECIES_GROUPS:
            roles.append(Role.QUALIFIER)
        return self.text[: max(part.end for part in self._parts if part.role in roles)]

    @property
    def is_unnamed_species(self) -> bool:
        """Whether a qualifier stands for the epithet, as in `Albula sp. 3`, `Albula sp. nov.` and `Albula cf.`."""
        if self.kind is not NameKind.OPEN or self.epithet or self.qualifier not in _EPITHET_SUBSTITUTES:
            return False
        return self._get_part(Role.QUALIFIER).start > self._get_part(Role.UNINOMIAL).start

    @property
    def can_rename(self) -> bool:
        """Whether the text certainly means the taxon of this name, so that a rename may be applied without review."""
        has_code = self.uninomial_suffix or self.epithet_suffix or self.is_numbered
        return self.is_certain and self.kind is not NameKind.OPEN and not (self.has_doubtful_genus or has_code)

    @property
    def name_without_authors(self) -> str:
        """`canonical` with `Candidatus` and the brackets of a doubtful genus: the form to write into a taxonomy."""
        if not self.is_certain:
            return self.canonical
        name = self.canonical
        if self.has_doubtful_genus and self.epithet:
            genus = self.possible_genus
            name = name.replace(genus, f"[{genus}]", 1)
        return f"Candidatus {name}" if self.is_candidatus else name

    @property
    def italic_spans(self) -> tuple[Span, ...]:
        """The spans of `text` to set in italics. Of a candidate's name, only `Candidatus` is italic.

        The caller decides whether the rank of a uninomial is set in italics.
        """
        spans: list[Span] = []
        for start, end in sorted(self._find_italic_words()):
            if spans and not self.text[spans[-1][1] : start].strip(self._separator):
                start = spans.pop()[0]
            spans.append((start, end))
        return tuple(spans)

    @property
    def abbreviated_text(self) -> str:
        """`text` with the genus before an epithet cut to its initial, or `text` if that would lose a distinction."""
        if not self.genus or not self.epithet or self.uninomial_suffix or self.is_numbered:
            return self.text
        start, end = self._get_word_span(self._get_part(Role.UNINOMIAL))
        return f"{self.text[:start]}{self.uninomial[0]}.{self.text[end:]}"

    def get_spelling_key(self, *, is_genus: bool) -> str:
        """Return a key that is equal for two ways to write one taxon, if their authors agree.

        Unlike `key`, it has the homonym group and the case of short codes such as `Ia` and `IA`. If the name `is_genus`
        by its rank, the key has no subgenus.
        """
        has_subgenus = is_genus and self.is_subgenus
        key = self.possible_genus if has_subgenus else self.key
        codes = [] if has_subgenus or self.hybrid_parents else _SHORT_CODE.findall(self.canonical)
        return " ".join([fold_text(f"{key} {self.homonym_group}".replace("_", " ")).rstrip("."), *codes])

    def is_same_name(self, other: ScientificName, *, is_genus: bool) -> bool:
        """Return whether the two are ways to write one taxon, and not homonyms or two subgenera."""
        if self.has_other_authors(other) or (self.is_subgenus and other.is_subgenus and self.key != other.key):
            return False
        return self.get_spelling_key(is_genus=is_genus) == other.get_spelling_key(is_genus=is_genus)

    def has_other_authors(self, other: ScientificName) -> bool:
        return compare_citations(self.authors, other.authors) is CitationMatch.CONTRADICTORY

    def replace_species(self, species: str, *, keep_authors: bool = False) -> str | None:
        """Return `text` with the name `species` for its binomial, or None if either is unsuitable or not certain.

        The separator, infraspecific epithets and tail stay, and a lone epithet stays without a genus. An autonym
        follows the new epithet. The authors are removed unless `keep_authors`, and so is another genus's subgenus.
        """
        new = parse_name(species)
        if not (self.can_rename and self.epithet and new.is_binomial and new.is_certain):
            return None
        if new.has_doubtful_genus or new.tail or (new.infraspecific_epithets and self.infraspecific_epithets):
            return None
        prefix, _, epithets = new.name_without_authors.partition(f"{new.genus} ")
        values = dict.fromkeys([Role.CANDIDATUS, Role.QUALIFIER, *_HYBRID_SIGN_ROLES], "")
        values |= {Role.UNINOMIAL: prefix + new.genus, Role.EPITHET: epithets}
        if new.uninomial != self.uninomial:
            values |= dict.fromkeys(_SUBGENUS_ROLES, "")
        return self._replace_parts(values, keep_authors, autonym=new.epithet)

    def _replace_parts(self, values: dict[Role, str], keep_authors: bool, autonym: str = "") -> str:
        """Return `text` with `values` for the parts of those roles. An empty value removes the part."""
        if not keep_authors:
            values = values | {Role.AUTHORS: ""}
        text = self.text
        for index, part in reversed(list(enumerate(self._parts))):
            is_autonym = autonym and part.role is Role.INFRASPECIFIC_EPITHET and part.value == self.epithet
            value = autonym if is_autonym else values.get(part.role)
            if value is None:
                continue
            before, after = text[: part.start], text[part.end :]
            is_before_word = index + 1 < len(self._parts) and self._parts[index + 1].start == part.end
            if not value and (index == 0 or part.role is Role.GENUS_HYBRID_SIGN):
                after = after.lstrip().lstrip(self._separator)
            elif not value and not is_before_word:
                before = before.rstrip().rstrip(self._separator)
            text = before + value.replace(" ", self._separator) + after
        return text

    def _get_part(self, role: Role) -> NamePart:
        return next(part for part in self._parts if part.role is role)

    def _get_word_span(self, part: NamePart) -> Span:
        """Return the span of `part` without its brackets and GTDB suffix."""
        written = self.text[part.start : part.end]
        start = part.end - len(written.lstrip("([ "))
        return start, start + len(_GTDB_SUFFIX.sub("", written.strip("()[] ")))

    def _find_italic_words(self) -> list[Span]:
        if self.is_candidatus:
            return [self._get_word_span(self._get_part(Role.CANDIDATUS))]
        spans: list[Span] = []
        for part in self._parts:
            if part.role is Role.PARENT:
                parent = parse_name(self.text[part.start : part.end])
                spans += [(part.start + start, part.start + end) for start, end in parent.italic_spans]
            elif part.role in _ITALIC_ROLES and not self._is_code(part):
                spans.append(self._get_word_span(part))
        return spans

    def _is_code(self, part: NamePart) -> bool:
        return self.is_numbered and not name_words.is_uninomial_word(part.value)


@lru_cache(maxsize=1 << 17)
def parse_name(text: str, authors: str = "") -> ScientificName:
    """Parse any `text`; no text raises an error.

    Pass `authors` if the source has them in a separate column. If `text` ends with them, they resolve ambiguous cases
    such as `Albula de Man`.
    """
    if name := _parse_plain_name(text):
        return name
    return _build_name(text, _parse_with_authors(text, authors.strip()) or parse_parts(text))


def parse_taxon(path: Sequence[str]) -> ScientificName:
    """Parse the last name of `path`, a lineage from the top rank. A lone epithet is combined with its parent."""
    return parse_species(path[-2] if len(path) > 1 else "", path[-1])


@lru_cache(maxsize=1 << 16)
def parse_species(genus: str, species: str) -> ScientificName:
    """Parse the `species` of a lineage. `genus` completes a lone epithet, as in Greengenes, or an abbreviation."""
    name, genus_name = parse_name(species), parse_name(genus)
    has_uninomial = genus_name.kind is NameKind.UNINOMIAL and genus_name.is_certain
    if name.kind is NameKind.ABBREVIATED and has_uninomial and genus_name.uninomial.startswith(name.uninomial[:-1]):
        return parse_name(f"{genus_name.name_without_authors} {species.partition('.')[2].lstrip(' _')}")
    if name.uninomial or not genus.strip():
        return name
    prefix = genus_name.name_without_authors if has_uninomial else genus.strip()
    combined = parse_name(f"{prefix} {name.canonical if name.is_certain else species.strip()}")
    is_complete = combined.is_certain and not combined.authors and combined.kind in (NameKind.SPECIES, NameKind.OPEN)
    return combined if is_complete else name


def _parse_plain_name(text: str) -> ScientificName | None:
    """Parse a plain genus or binomial without tokenizing it. The result equals that of the grammar."""
    if text.isascii() and text.isalpha() and text.istitle() and _is_plain_genus(text):
        part = NamePart(Role.UNINOMIAL, text, 0, len(text))
        return ScientificName(text, NameKind.UNINOMIAL, True, text, text.lower(), "", text, _parts=(part,))
    match = _PLAIN_BINOMIAL.fullmatch(text)
    if not match:
        return None
    genus, epithet = match.groups()
    if not _is_plain_genus(genus) or not name_words.is_epithet_word(epithet):
        return None
    parts = (NamePart(Role.UNINOMIAL, genus, *match.span(1)), NamePart(Role.EPITHET, epithet, *match.span(2)))
    return ScientificName(text, NameKind.SPECIES, True, text, text.lower(), text, genus, epithet, _parts=parts)


@lru_cache(maxsize=1 << 16)
def _is_plain_genus(word: str) -> bool:
    return name_words.is_uninomial_word(word) and not (
        name_words.is_above_genus(word)
        or name_words.is_virus_word(word)
        or name_words.is_associate_word(word)
        or word.lower() in name_words.QUALIFIERS
    )


def _parse_with_authors(text: str, authors: str) -> ParseResult | None:
    """Parse `text` on the assumption that it ends with `authors`, or return None if it cannot be split there."""
    end = len(text.rstrip())
    start = end - len(authors)
    if not authors or start < 1 or text[start:end] != authors or not text[start - 1].isspace():
        return None
    if not name_words.CONCEPT_WORDS.isdisjoint(re.findall(r"[\w-]+", authors)):
        return None
    result = parse_parts(text[:start])
    if not result.is_certain:
        return None
    return result._replace(parts=(*result.parts, NamePart(Role.AUTHORS, normalise_text(authors), start, end)))


def _build_name(text: str, result: ParseResult) -> ScientificName:
    parts = result.parts
    values = {part.role: part.value for part in parts}
    uninomial, uninomial_suffix = name_words.split_gtdb_suffix(values.get(Role.UNINOMIAL, ""))
    epithet, epithet_suffix = name_words.split_gtdb_suffix(values.get(Role.EPITHET, ""))
    if result.is_certain:
        words = _get_canonical_words(result)
        canonical = " ".join(words)
        key = fold_text(" ".join(word for word in words if word not in ("×", "subsp.", "nothosubsp.")))
    else:
        canonical = normalise_text(text)
        key = fold_text(_get_formula(parts) or canonical.replace("_", " ").replace('"', ""))
    binomial_words = [part.value for part in parts if part.role in _BINOMIAL_ROLES]
    return ScientificName(
        text=text,
        kind=result.kind,
        is_certain=result.is_certain,
        canonical=canonical,
        key=key,
        binomial=" ".join(binomial_words) if result.kind is NameKind.SPECIES else "",
        uninomial=uninomial,
        epithet=epithet,
        uninomial_suffix=uninomial_suffix,
        epithet_suffix=epithet_suffix,
        subgenus=values.get(Role.SUBGENUS, ""),
        infraspecific_epithets=tuple(
            InfraspecificEpithet(previous.value if previous.role is Role.INFRASPECIFIC_MARKER else "", part.value)
            for previous, part in pairwise(parts)
            if part.role is Role.INFRASPECIFIC_EPITHET
        ),
        qualifier=Qualifier(values[Role.QUALIFIER]) if Role.QUALIFIER in values else None,
        is_candidatus=Role.CANDIDATUS in values,
        hybrid_parents=tuple(part.value for part in parts if part.role is Role.PARENT),
        has_doubtful_genus=result.has_doubtful_genus,
        is_quoted=result.is_quoted,
        homonym_group=values.get(Role.HOMONYM_GROUP, ""),
        authors=values.get(Role.AUTHORS, ""),
        tail=values.get(Role.TAIL, ""),
        _parts=parts,
        _separator=result.separator,
    )


def _get_formula(parts: tuple[NamePart, ...]) -> str:
    return " × ".join(part.value for part in parts if part.role is Role.PARENT)


def _get_canonical_words(result: ParseResult) -> list[str]:
    roles = {part.role for part in result.parts}
    omitted_roles = {Role.CANDIDATUS, Role.HOMONYM_GROUP, Role.AUTHORS}
    if Role.EPITHET in roles:
        omitted_roles |= _SUBGENUS_ROLES
    if result.kind is NameKind.SPECIES:
        omitted_roles.add(Role.QUALIFIER)
    words = []
    for role, value, _, _ in result.parts:
        if role in omitted_roles:
            continue
        if role is Role.SUBGENUS and Role.INFRAGENERIC_MARKER not in roles:
            words.append(f"({value})")
        elif role is Role.UNINOMIAL and result.has_doubtful_genus and Role.EPITHET not in roles:
            # Without an epithet, `[Ruminococcus]` is a different taxon from `Ruminococcus`.
            words.append(f"[{value}]")
        else:
            words.append(str(value))
    return words
