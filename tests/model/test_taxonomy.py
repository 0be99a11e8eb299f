import numpy as np
import pytest

from taxoheat.core.errors import InputError
from taxoheat.model.taxonomy import Taxonomy, move_lineage
from taxoheat.nomenclature.placeholders import is_name


@pytest.mark.parametrize(
    "text",
    ["", "NA", "uncultured", "uncultured_bacterium", "Unclassified", "Bacteria_unclassified", "Incertae sedis",
     "Pleosporales_fam_Incertae_sedis", "Coelioxys sp.", "unidentified", "gut metagenome", "-"],
)  # fmt: skip
def test_is_name_rejects_placeholders(text):
    assert not is_name(text)


@pytest.mark.parametrize("text", ["Incertae Sedis XI", "Incertae sedis 7", "Coelioxys sp. 1", "Nana", "Unio", "Wasp"])
def test_is_name_accepts_real_names(text):
    assert is_name(text)


def test_homonyms_are_distinct_taxa():
    taxonomy = Taxonomy(
        ["kingdom", "genus"], [("Bacteria", "Bacillus"), ("Animalia", "Bacillus"), ("Bacteria", "Bacillus")]
    )
    assert taxonomy.get_members(("Bacteria", "Bacillus")).tolist() == [0, 2]
    assert taxonomy.get_members(("Animalia", "Bacillus")).tolist() == [1]
    assert taxonomy.get_members(("Plantae", "Bacillus")).tolist() == []


def test_placeholders_keep_text_and_form_no_taxon():
    lineages = [("A", "uncultured", "G"), ("A", "", "G"), ("A", "F", "NA")]
    taxonomy = Taxonomy(["order", "family", "genus"], lineages)
    assert list(taxonomy.lineages) == lineages
    assert (taxonomy.codes < 0).tolist() == [[False] * 3, [True, True, False], [False, False, True]]
    assert taxonomy.get_members(("A", "", "G")).tolist() == [0, 1]


def test_working_rank_is_lowest_with_majority_in_shared_taxa():
    lineages = [("G", "a"), ("G", "a"), ("G", "b"), ("G", "c"), ("G", ""), ("G", "")]
    assert Taxonomy(["genus", "species"], lineages).choose_working_rank() == 0
    assert Taxonomy(["genus", "species"], [*lineages[:3], ("G", "b")]).choose_working_rank() == 1


def test_move_preserves_lower_names():
    assert move_lineage(("A", "alba"), ("B",)) == ("B", "alba")


def test_taxonomy_is_immutable_and_validated():
    taxonomy = Taxonomy(["genus"], [("A",), ("B",)])
    assert taxonomy.with_lineages({0: ("B",)}).get_members(("B",)).tolist() == [0, 1]
    assert np.array_equal(taxonomy.get_members(("B",)), [1])
    with pytest.raises(InputError):
        taxonomy.with_lineages({0: ("B", "extra")})
