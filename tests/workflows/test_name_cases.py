"""Tests of what accepting the certain name findings writes, from a lineage and a checklist file."""

import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names import MIN_AUTO_APPLY_CONFIDENCE, run_name_checks
from taxoheat.formats.checklists import extract
from taxoheat.formats.checklists.reading import read_checklist
from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.names import collect_used_names
from taxoheat.workflows.names import is_move_between_spellings

RANKS = ("kingdom", "family", "genus", "species")
HEADER = "taxonID,acceptedNameUsageID,scientificName,scientificNameAuthorship,taxonRank\n"
SYNONYMY = HEADER + "1,,Albula,,genus\n2,,Albula media,L.,species\n3,2,Albula vera,Mill.,species\n"


@pytest.fixture
def check_names(tmp_path):
    def check_names(texts, checklist_text="", parents=("Animalia", "Alphidae", "Albula")):
        """Return for each entry its certain new name, or `listed`, or "". A text has the lowest ranks of a lineage."""
        lineages = [(*parents[: 3 - text.count(";")], *text.split(";")) for text in texts]
        dataset = make_linear_dataset(range(len(texts)), lineages, ranks=RANKS)
        taxonomy, mask, checklist = dataset.entries.taxonomy, np.zeros(len(texts), bool), None
        if checklist_text:
            (tmp_path / "list.csv").write_text(checklist_text, "utf-8")
            checklist = read_checklist(tmp_path / "list.csv", collect_used_names(taxonomy, []))
        data = FinderInput(dataset.marker, taxonomy, [""] * len(texts), mask, mask, mask, mask, {}, checklist)
        results = [""] * len(texts)
        for finding in reversed(run_name_checks(data).findings):
            is_certain = finding.confidence >= MIN_AUTO_APPLY_CONFIDENCE
            new_name = ";".join(finding.proposed[3 - texts[finding.entry].count(";") :])
            results[finding.entry] = new_name if is_certain else "listed"
        return results

    return check_names


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        *((text, "Albula vera") for text in ("Albula vera Smith, 1901", "Albula vera (L.) Sm.", "A. vera", "vera")),
        ("Albula vera Kenya", "listed"),
        *((text, "") for text in ("Albula cf. vera", "Albula vera_A", "Albula vera subsp. alba", "B. vera")),
        ("Albula Scopoli, 1777;Albula minor", "Albula;Albula minor"),
        ("Albula (Subia);Albula (Subia) minor", "Albula;Albula (Subia) minor"),
    ],
)
def test_spelling_variant_is_unified(check_names, variant, expected):
    assert check_names([variant, "Albula vera", "Albula vera"]) == [expected, "", ""]


@pytest.mark.parametrize(
    "texts",
    [
        ["Albula vera L.", "Albula vera Mill.", "Albula vera"],
        ["Albula vera Smith, 1801", "Albula vera Smith, 1901"],
        ["Albula (Subia);Albula vera", "Albula (Alia);Albula minor"],
        ["Clade Ia", "Clade IA"],
        ["Albula sp. a", "Albula sp. A"],
    ],
)
def test_distinct_taxa_stay_apart(check_names, texts):
    assert not any(check_names(texts))


def test_three_spellings_get_one_name(check_names):
    texts = ["Albula vera L.", "Albula vera Linnaeus, 1758", "Albula vera Linnaeus, 1758", *["Albula vera"] * 3]
    assert check_names(texts) == ["Albula vera"] * 3 + [""] * 3


def test_authors_of_genus_do_not_enter_species(check_names):
    texts = ["Albula;Albula vera", *["Albula L.;Albula minor"] * 2]
    assert check_names(texts) == ["Albula L.;Albula vera", "", ""]


@pytest.mark.parametrize(
    ("current", "proposed", "expected"),
    [
        ("Albula;Albula vera", "Albula L.;Albula vera", True),
        ("Albula;Albula vera", "Albula (Subia);Albula vera L.", True),
        ("Albula Mill.;Albula vera", "Albula L.;Albula vera", False),
        ("Albula;Clade Ia", "Albula;Clade IA", False),
        ("Albula;Albula vera", "Albula L.;Albula minor", False),
    ],
)
def test_move_between_spellings_is_recognised(current, proposed, expected):
    finding = Finding(0, FindingKind.MISPLACED, 0, 0.9, tuple(current.split(";")), tuple(proposed.split(";")))
    assert is_move_between_spellings(finding, ("genus", "species")) is expected


@pytest.mark.parametrize(
    ("species", "expected"),
    [("Brunia cf. rubra", "listed"), ("Brunia sp. 3", "listed"), ("Albula sp. 3", ""), ("Actinobacteria sp. 3", "")],
)
def test_open_name_under_another_genus_is_listed(check_names, species, expected):
    assert check_names([species, "Albula vera", "Brunia;Brunia nigra"]) == [expected, "", ""]


@pytest.mark.parametrize("max_complete_name_count", [0, 100])
@pytest.mark.parametrize(
    ("species", "expected"),
    [
        ("A. vera", "Albula media"),
        *((f"Albula {text}", "listed") for text in ("cf. vera", "vera 'Alba'", "vera complex", "vera var. alba")),
        *((f"Albula {text}", "") for text in ("media subsp. alba", "media var. media", "cf. media", "vera_A")),
    ],
)
def test_longer_name_is_checked_by_its_species(check_names, monkeypatch, max_complete_name_count, species, expected):
    monkeypatch.setattr(extract, "MAX_COMPLETE_NAME_COUNT", max_complete_name_count)
    assert check_names([species, "Albula media"], SYNONYMY) == [expected, ""]


def test_every_spelling_of_synonym_is_renamed(check_names):
    assert check_names(["Albula vera Mill.", "Albula vera", "Albula vera"], SYNONYMY) == ["Albula media"] * 3


def test_authors_choose_among_homonyms(check_names):
    checklist = SYNONYMY + "4,,Albula vera,Hook.,species\n"
    assert check_names(["Albula vera Miller", "Albula vera Hook.", "Albula vera"], checklist) == [
        "Albula media",
        "",
        "",
    ]


def test_trinomial_at_species_rank_is_renamed(check_names):
    checklist = SYNONYMY + "4,2,Albula minor alba,,subspecies\n5,,Albula media alta,,subspecies\n"
    checklist += "6,5,Albula minor alta,,subspecies\n"
    texts = ["Albula minor subsp. alba", "Albula minor alta"]
    assert check_names(texts, checklist) == ["Albula media", "Albula media alta"]


@pytest.mark.parametrize(
    ("checklist", "expected"),
    [
        ("taxonID,acceptedNameUsageID,genus,specificEpithet\n1,,Albula,media\n2,1,Albula,vera", "Albula media"),
        ("tsn,complete_name,name_usage,tsn_accepted\n1,Albula media,valid,\n2,Albula vera,invalid,1", "Albula media"),
        ("scientificName,acceptedNameUsage,taxonRemarks\nAlbula vera,Albula media,see the atlas", "Albula media"),
        ("scientificName,acceptedNameUsage,taxonRemarks\nAlbula vera,Albula media,pro parte", "listed"),
        ("scientificName,acceptedNameUsage,nomenclaturalCode\nAlbula vera,Albula media,ICZN", "Albula media"),
        ("scientificName,acceptedNameUsage,nomenclaturalCode\nAlbula vera,Albula media,ICN", "listed"),
        ("scientificName,acceptedNameUsage,higherClassification\nAlbula vera,Albula media,Plantae|Rosales", "listed"),
        (SYNONYMY + "2,,Albula minor,L.,species", "listed"),
    ],
)
def test_checklist_layout(check_names, checklist, expected):
    assert check_names(["Albula vera"], checklist) == [expected]


@pytest.mark.parametrize(("species", "expected"), [("Albula vera", "listed"), ("Nova vera", "Nova;Albula vera")])
def test_genus_with_accepted_species_is_not_renamed(check_names, species, expected):
    checklist = HEADER + f"1,2,Albula,,genus\n2,,Nova,,genus\n3,,{species},,species"
    assert check_names(["Albula;Albula vera"], checklist) == [expected]


def test_shared_family_outweighs_its_ending(check_names):
    checklist = "scientificName,acceptedNameUsage,kingdom,family\nAlbula vera,Albula media,Plantae,Alphidae"
    assert check_names(["Albula vera"], checklist, ("", "Alphidae", "Albula")) == ["Albula media"]


def test_large_checklist_matches_any_form_of_qualifier(tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "MAX_COMPLETE_NAME_COUNT", 0)
    (tmp_path / "list.csv").write_text(
        "scientificName\nAlbula spec.\nAlbula vera aggr.\nAlbula minor sensu lato\nCana\n"
    )
    assert not read_checklist(tmp_path / "list.csv", {"Albula sp.", "Albula vera agg.", "Albula minor s.l."}).missing
