"""Find the organism at the start of a record's title, such as `Apis mellifera voucher 12 COI gene, partial cds`."""

import re
from functools import lru_cache

from taxoheat.nomenclature.name_words import is_virus_word
from taxoheat.nomenclature.scientific_name import NameKind, ScientificName, parse_name

_SEQUENCE_WORDS = (
    "cytochrome|mitochondri(?:al|on)|chloroplast|plastid|ribosomal|internal|subunit|genes?|genome|genomic|protein"
    "|complete|partial|sequence|mRNA|rRNA"
)
_SEQUENCE_WORD = re.compile(rf" (?:{_SEQUENCE_WORDS})\b")
_ORGANISM_END = re.compile(r" (?:strain|isolate|voucher|clone|\[?\w+=)|[,;|\]]")
_CODE_OR_GENE = re.compile(rf" (?:{_SEQUENCE_WORDS}|(?!sp\d)[^\s\d]*\d|\S+[- ]associated)")
_FIRST_TWO_WORDS = re.compile(r"\S+ [^\s,;|\]]+|\[?[^\s,;|\]]*")


def has_sequence_words(text: str) -> bool:
    """Return whether `text` describes a sequence, and so is a title and not only a name."""
    return bool(_SEQUENCE_WORD.search(text))


def extract_organism(title: str) -> str:
    """Return the species, `Genus sp.` or hybrid formula that begins `title`, without a strain or authors, or "".

    A virus or a symbiont that is named after its host does not give the host.
    """
    # The remainder differs in every record. Without it, each distinct organism is parsed once.
    first_words = _FIRST_TWO_WORDS.match(title)
    start = first_words.end() if first_words else 0
    text = title[: end.start()] if (end := _ORGANISM_END.search(title, start)) else title
    if code := _CODE_OR_GENE.search(text, start):
        # The name of a virus or a hybrid may continue after a code.
        words = text[code.start() :].split()
        if not ("x" in words or "×" in words or any(map(is_virus_word, words))):
            text = text[: code.start()]
    return _extract_organism(text)


@lru_cache(maxsize=1 << 17)
def _extract_organism(text: str) -> str:
    name = parse_name(text)
    if name.kind is NameKind.HYBRID_FORMULA:
        return _extract_formula(name)
    if name.kind is NameKind.DESCRIPTION:
        return _extract_description(name)
    if name.species_text and (name.subgenus or name.is_quoted):
        # Most records of a species omit its subgenus, and all must have one name.
        return name.binomial or f"{name.uninomial} {name.qualifier} {name.epithet}".rstrip()
    return name.species_text


def _extract_formula(name: ScientificName) -> str:
    last_parent = name.hybrid_parents[-1]
    # The last parent runs on into the title. Its genus may be abbreviated or omitted.
    word_count = 2 if last_parent[:1].isupper() else 1
    last_species = parse_name(last_parent).species_text or " ".join(last_parent.split()[:word_count])
    start = name.text.replace("_", " ").rfind(last_parent.replace("_", " "))
    return name.text[: start + len(last_species)] if start > 0 else name.text


def _extract_description(name: ScientificName) -> str:
    """Return a description that begins with the organism's own taxon, as `Alphaceae bacterium` does, or ""."""
    if not name.enclosing_taxon:
        return ""
    noun, _, remainder = name.tail.partition(" ")
    host = parse_name(remainder.removeprefix("of ")).species_text if remainder.startswith("of ") else ""
    return f"{name.uninomial} {noun} of {host}" if host else f"{name.uninomial} {noun}"
