import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taxoheat.formats.exports.taxonomies.dereplication import dereplicate_reference
from taxoheat.formats.exports.taxonomies.references import ReferenceDatabase
from taxoheat.model.entries import TaxonomyTable

ROWS = {
    "a": ("F;A;x", b"ACGT", "unchanged"),
    "b": ("F;A;y", b"AC-GU", "unchanged"),
    "c": ("F;A;y", b"ACGT", "unchanged"),
    "gone": ("G;B;z", b"ACGT", "excluded"),
    "d": ("F;A;x", b"GGGG", "unchanged"),
    "e": ("F;B;x", b"GGGG", "unchanged"),
    "shorter": ("F;uncultured;", b"GGG", "unchanged"),
}


@pytest.mark.parametrize(("mode", "first"), [("lca", "F;A;"), ("majority", "F;A;y")])
def test_dereplicate_merges_duplicates_and_uses_lca_for_ties(mode, first):
    lineages, residues, statuses = zip(*ROWS.values(), strict=True)
    columns = {"status": statuses, "original": lineages}
    table = TaxonomyTable(tuple(ROWS), tuple("fgs"), tuple(tuple(lineage.split(";")) for lineage in lineages), columns)
    result, (notice,) = dereplicate_reference(ReferenceDatabase(table, dict(zip(ROWS, residues, strict=True))), mode)
    actual = dict(zip(result.table.ids, map(";".join, result.table.lineages), strict=True))
    assert actual == {"a": first, "gone": "G;B;z", "d": "F;;", "shorter": "F;uncultured;"}
    assert "sequence: 3." in notice and notice.endswith(": 2.")


def dereplicate_copies(texts, mode, organisms=None):
    """Return the id, the lineage and the notice of one sequence whose copies 0, 1, ... have the lineages `texts`."""
    ids, lineages = tuple(map(str, range(len(texts)))), tuple(tuple(text.split(";")) for text in texts)
    table = TaxonomyTable(ids, ("family", "genus", "species")[: len(lineages[0])], lineages)
    result, (notice,) = dereplicate_reference(
        ReferenceDatabase(table, dict.fromkeys(ids, b"ACGT"), organisms or {}), mode
    )
    return *result.table.ids, ";".join(*result.table.lineages), notice


@pytest.mark.parametrize("mode", ["lca", "majority"])
@pytest.mark.parametrize(
    "other",
    [
        ";;",
        "Albidae;;",
        "Albidae;Alba;",
        "Albidae;;Alba vera",
        ";Alba;",
        "Unclassified;unknown;NA",
        "Albidae;uncultured;uncultured bacterium",
        "Albidae;Albidae_unclassified;",
        "Albidae;Alba;Alba sp.",
        "Albidae;Alba;Alba sp. BOLD:AAA0001",
        "Albidae;Alba;Alba_sp._12",
        "Albidae;;Albidae sp. 3",
    ],
)
def test_dereplicate_keeps_named_copy_among_less_named_copies(mode, other):
    entry_id, lineage, notice = dereplicate_copies([other, other, "Albidae;Alba;Alba vera", other], mode)
    assert (entry_id, lineage) == ("2", "Albidae;Alba;Alba vera") and notice.endswith(": 0.")


@pytest.mark.parametrize(
    ("texts", "lca", "majority"),
    [
        (["F;A;x", "F;B;y", ";;", ";;"], "F;;", "F;;"),
        (["F;A;x", "F;A;", "F;A;", "F;B;y", "F;B;y"], "F;;", "F;A;x"),
        (["F;A;x", "F;A;y", "F;A;", "F;B;z"], "F;;", "F;A;"),
        (["F;A;x", "F;A;y", "F;;x"], "F;A;", "F;A;x"),
        (["F;;Bruna alba", "F;Alba;"], "F;Alba;", "F;Alba;"),
        (["F;;Bruna sp. 1", "F;;Alba vera"], "F;;", "F;;"),
        (["F;Alba;Alba sp. 1", "F;Alba;Alba sp. 2"], "F;Alba;", "F;Alba;"),
        (["F;Alba;Alba sp. 1", "F;Alba;"], "F;Alba;Alba sp. 1", "F;Alba;Alba sp. 1"),
        (["F;Alba;Alba cf. rubra", "F;Alba;Alba vera"], "F;Alba;", "F;Alba;"),
    ],
)
def test_dereplicate_resolves_conflicts_in_any_order(texts, lca, majority):
    for order in set(itertools.permutations(texts)):
        assert (dereplicate_copies(order, "lca")[1], dereplicate_copies(order, "majority")[1]) == (lca, majority)


def test_dereplicate_prefers_copy_whose_organism_is_binomial():
    assert dereplicate_copies(["F;Alba"] * 2, "lca", {"0": "uncultured bacterium", "1": "Alba vera"})[0] == "1"


@given(
    st.lists(st.tuples(*[st.sampled_from(["", "A", "B"])] * 3).map(";".join), min_size=1),
    st.sampled_from(["lca", "majority"]),
)
def test_unnamed_copies_do_not_change_consensus(texts, mode):
    assert dereplicate_copies([";;"] * 9 + texts, mode)[1] == dereplicate_copies(texts, mode)[1]


@pytest.mark.parametrize("mode", ["lca", "majority"])
@pytest.mark.parametrize(("other", "expected"), [("Alba cf. una", "F;Alba;Alba una"), ("Alba cf. nova", "F;Alba;")])
def test_cf_name_agrees_only_with_its_own_species(mode, other, expected):
    assert dereplicate_copies([f"F;Alba;{other}", "F;Alba;Alba una"], mode)[1] == expected


def test_trusted_copy_is_kept():
    table = TaxonomyTable(("a", "b"), ("genus",), (("Alba",), ("Alba",)), {"Type_status": ("", "holotype")})
    result, _ = dereplicate_reference(ReferenceDatabase(table, dict.fromkeys("ab", b"ACGT")), "lca")
    assert result.table.ids == ("b",)
