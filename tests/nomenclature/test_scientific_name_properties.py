"""Properties that hold for all texts, and for generated names."""

import unicodedata
from itertools import chain

from hypothesis import given, settings
from hypothesis import strategies as st

from taxoheat.nomenclature.name_words import QUALIFIERS
from taxoheat.nomenclature.scientific_name import parse_name, parse_species

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
WORDS = [
    *("Albula", "Brunia_A", "Albulavirus", "Albidae", "Plecoptera", "Candidatus", "Ca.", "Smith", "L.", "A.", "DSM"),
    *(
        "vera",
        "minor",
        "ex",
        "de",
        "della",
        "f.",
        "var.",
        "subg.",
        "sp.",
        "sp1",
        "cf.",
        "group",
        "virus",
        "strain",
        "et",
    ),
    *("x", "X", "×", "(", ")", "[", "]", ",", "&", "?", "'", '"', "1901", "in:", "(Fungi)", "midas_s_1", "nom.", "æ"),
]
separators = st.sampled_from([" ", " ", " ", "_", ""])
word_sequences = st.lists(st.tuples(st.sampled_from(WORDS), separators), max_size=7).map(
    lambda pairs: "".join(chain.from_iterable(pairs))
)
texts = st.text(max_size=20) | word_sequences | word_sequences.map(lambda text: f"Albula {text}")
stems = st.text("abcdeëhlmnu", min_size=3, max_size=7)
genera = stems.map(lambda stem: f"Z{stem}ia")
epithets = stems.map(lambda stem: f"z{stem}us")
citations = st.sampled_from(["L.", "(Li, 1901)", "dos Santos & Wu", "(Sm.) Hook. f.", "d'Urv. ex Li", "Li et al. 2004"])


@SEEDED
@given(texts)
def test_any_text_is_parsed_and_uncertain_text_stays_whole(text):
    name = parse_name(text)
    assert name.text == text
    assert name.is_binomial == bool(name.binomial)
    if not name.is_certain:
        assert name.canonical.split() == unicodedata.normalize("NFC", text).split()
        assert not name.can_rename
        assert name.replace_species("Cana alba") is None


@SEEDED
@given(texts)
def test_italic_spans_are_ordered_and_inside_text(text):
    offsets = list(chain.from_iterable(parse_name(text).italic_spans))
    assert offsets == sorted(offsets)
    assert all(0 <= offset <= len(text) for offset in offsets)


@SEEDED
@given(genera | st.sampled_from(WORDS), epithets | st.sampled_from([*WORDS, *QUALIFIERS]))
def test_fast_path_agrees_with_grammar(genus, epithet):
    # The trailing space bypasses the fast path.
    for text in (f"{genus} {epithet}", genus, epithet.title()):
        plain, padded = parse_name(text), parse_name(f"{text} ")
        for attribute in ("kind", "is_certain", "canonical", "key", "binomial", "genus", "epithet", "italic_spans"):
            assert getattr(plain, attribute) == getattr(padded, attribute)


@SEEDED
@given(genera, epithets, citations, st.sampled_from([" ", "_", "+", "\u00a0"]), st.sampled_from(["NFC", "NFD"]))
def test_spelling_variants_have_one_canonical_name(genus, epithet, authors, separator, form):
    name = parse_name(unicodedata.normalize(form, f"{genus}{separator}{epithet} {authors}"))
    assert (name.canonical, name.authors) == (f"{genus} {epithet}", authors)
    assert name.key == parse_species(genus, epithet).key


@SEEDED
@given(genera, epithets, st.sampled_from(["virus 2", "endosymbiont", "mosaic virus", "x Cana alba", "complex"]))
def test_binomial_inside_other_name_is_not_reported(genus, epithet, ending):
    assert not parse_name(f"{genus} {epithet} {ending}").is_binomial


@SEEDED
@given(genera, epithets, genera, epithets, st.sampled_from(["", " K-12", " var. alba", " strain 3"]))
def test_replace_species_is_reversible(genus, epithet, new_genus, new_epithet, ending):
    text = f"{genus} {epithet}{ending}"
    renamed = parse_name(text).replace_species(f"{new_genus} {new_epithet}")
    assert renamed == f"{new_genus} {new_epithet}{ending}"
    assert parse_name(renamed).replace_species(f"{genus} {epithet}") == text
