import pytest

from taxoheat.core.errors import InputError
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.workflows.lookup import resolve_entries, resolve_taxon

IDS = "a", "b", "c", "d", "e"
TAXONOMY = Taxonomy(
    ["order", "family", "genus"],
    [("O", "F", "Twin"), ("O", "G", "Twin"), ("O", "", "Orphan"), ("O", "F", "Alba"), ("Mono", "Mono", "Solo")],
)


@pytest.mark.parametrize(
    ("text", "taxon", "entries"),
    [
        ("Alba", ("O", "F", "Alba"), [3]),
        ("alba", ("O", "F", "Alba"), [3]),
        ("F", ("O", "F"), [0, 3]),
        ("G; Twin", ("O", "G", "Twin"), [1]),
        ("O;F;Twin", ("O", "F", "Twin"), [0]),
        ("O;Orphan", ("O", "", "Orphan"), [2]),
        ("Mono;Mono", ("Mono", "Mono"), [4]),
    ],
)
def test_resolve_taxon_and_resolve_entries_agree(text, taxon, entries):
    assert resolve_taxon(TAXONOMY, text) == taxon
    assert resolve_entries(TAXONOMY, IDS, text).tolist() == entries


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("F;New", ("O", "F", "New")),
        ("O;H;New", ("O", "H", "New")),
        ("O;;New", ("O", "", "New")),
        ("F;alba", ("O", "F", "alba")),
        ("Mono;New", ("Mono", "New")),
    ],
)
def test_resolve_taxon_appends_new_lower_names(text, expected):
    assert resolve_taxon(TAXONOMY, text) == expected


@pytest.mark.parametrize(
    ("text", "message"), [("Twin", "several taxa"), ("Mono", "several taxa"), ("Typo;F", "no taxon"), ("", "no taxon")]
)
def test_resolve_taxon_rejects_ambiguous_and_unknown_names(text, message):
    with pytest.raises(InputError, match=message):
        resolve_taxon(TAXONOMY, text)


def test_resolve_entries_accepts_ids_and_homonyms_with_equal_members():
    assert resolve_entries(TAXONOMY, IDS, "Mono").tolist() == [4]
    assert resolve_entries(TAXONOMY, IDS, "d, a").tolist() == [0, 3]
    with pytest.raises(InputError, match="no taxon or entry 'z'"):
        resolve_entries(TAXONOMY, IDS, "a,z")
