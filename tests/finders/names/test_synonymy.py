"""Tests of which renames from a checklist are applied, proposed for review, or only listed."""

import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names import MIN_AUTO_APPLY_CONFIDENCE
from taxoheat.finders.names.synonymy import find_checklist_conflicts
from taxoheat.finders.names.taxon_index import NamedTaxa
from taxoheat.model.finding import FindingAction
from taxoheat.nomenclature.checklist import Checklist, NameUsage

RANKS = {"d": "domain", "k": "kingdom", "p": "phylum", "c": "class", "o": "order", "f": "family", "g": "genus"}
RANKS["s"] = "species"
BEETLES, SNAILS = "k:Animalia;p:Arthropoda;o:Coleoptera;f:Albidae", "k:Animalia;p:Mollusca;o:Trochida;f:Novidae"


def parse_lineage(text):
    return tuple((RANKS[item[0]], item[2:]) for item in text.split(";") if item)


def make_usage(name, accepted_lineage, **fields):
    *parents, (rank, accepted) = parse_lineage(accepted_lineage)
    return NameUsage(name or accepted, accepted, rank, tuple(parents), **fields)


def check_lineages(texts, *usages, organism="", **fields):
    """Return the problem, the verdict and the proposed lineage of each finding on the first of the lineages `texts`."""
    lineages = [parse_lineage(text) for text in texts.split("|")]
    names, ranks = [[name for _, name in lineage] for lineage in lineages], [rank for rank, _ in lineages[0]]
    dataset, mask = make_linear_dataset(range(len(names)), names, ranks=ranks), np.zeros(len(names), bool)
    data = FinderInput(dataset.marker, dataset.entries.taxonomy, [organism] * len(names), mask, mask, mask, mask, {})
    missing = {name: "" for lineage in names for name in lineage}
    results = []
    for finding in find_checklist_conflicts(
        NamedTaxa(data), Checklist("list", usages, **{"missing": missing} | fields)
    ):
        problem = finding.group.partition(":")[0]
        if finding.entry == 0 and finding.action is FindingAction.NONE:
            assert finding.confidence < MIN_AUTO_APPLY_CONFIDENCE
            results.append(f"{problem} listed")
        elif finding.entry == 0:
            verdict = "applied" if finding.confidence >= MIN_AUTO_APPLY_CONFIDENCE else "proposed"
            results.append(f"{problem} {verdict} {';'.join(finding.proposed)}")
    return results


@pytest.mark.parametrize(
    ("own", "listed", "expected"),
    [
        (BEETLES, BEETLES, "synonym applied"),
        (BEETLES, "", "synonym applied"),
        (BEETLES, "k:Animalia", "synonym applied"),
        ("k:Metazoa", SNAILS, "synonym applied"),
        ("k:Metazoa;c:Actinopteri;o:Perciformes;f:Albidae", "k:Animalia;c:Teleostei;f:Albidae", "synonym applied"),
        ("k:Bacteria;p:Firmicutes;f:Albaceae", "d:Bacteria;k:Bacillati;p:Novota;f:Novaceae", "synonym applied"),
        ("k:Chromista;f:Albaceae", "k:Plantae;f:Albaceae", "synonym applied"),
        (BEETLES, SNAILS, "homonym listed"),
        ("c:Insecta", "c:Gastropoda", "homonym listed"),
        ("k:Plantae;f:Novidae", SNAILS, "homonym listed"),
        ("k:Fungi", "k:Viridiplantae", "homonym listed"),
        ("d:Eukaryota", "d:Bacteria", "homonym listed"),
        ("f:Albaceae", "k:Animalia", "homonym listed"),
        ("f:Albidae", "k:Plantae", "homonym listed"),
        (BEETLES, "k:Animalia;p:Arthropoda;o:Diptera;f:Novidae", "synonym proposed"),
        ("f:Albidae", SNAILS, "synonym proposed"),
        ("k:Animalia;o:Coleoptera", "k:Animalia;p:Mollusca", "synonym proposed"),
    ],
)
def test_genus_is_renamed_only_within_its_group(own, listed, expected):
    (result,) = check_lineages(f"{own};g:Cana", make_usage("Cana", f"{listed};g:Nova"))
    assert result.startswith(expected)


def test_checklist_supplies_ranks_that_project_lacks():
    usages = make_usage("", BEETLES), make_usage("Cana", f"{SNAILS};g:Nova")
    assert check_lineages("f:Albidae;g:Cana", *usages) == ["homonym listed"]


def test_group_after_name_and_scope_of_checklist_show_homonym():
    assert check_lineages("g:Cana(Fungi)", make_usage("Cana", "k:Animalia;g:Nova")) == ["homonym listed"]
    assert check_lineages("k:Plantae;g:Cana", make_usage("Cana", "g:Nova"), scope="Prokaryota") == ["homonym listed"]


def test_homonym_in_other_group_does_not_hide_synonym_or_attract_entries():
    usages = make_usage("", f"{SNAILS};g:Cana"), make_usage("Cana", f"{BEETLES};g:Nova")
    expected = ["synonym applied Animalia;Arthropoda;Coleoptera;Albidae;Nova"]
    assert check_lineages(f"{BEETLES};g:Cana|{SNAILS};g:Nova", *usages) == expected


def test_accepted_name_takes_precedence_over_misapplication():
    assert check_lineages("g:Cana", make_usage("", "g:Cana"), make_usage("Cana", "g:Nova", caveat="misapplied")) == []


@pytest.mark.parametrize(
    "usages",
    [
        [make_usage("Alba vetus", "s:Alba nova", caveat="ambiguous synonym")],
        [make_usage("Alba vetus", "s:Alba nova"), make_usage("Alba vetus", "s:Alba prima")],
        [make_usage("Alba vetus", "s:Alba nova"), make_usage("Alba vetus", "g:Alba;s:Alba prima")],
        [make_usage("Alba vetus", "s:Alba nova"), NameUsage("Alba vetus", "", "species")],
        *[
            [NameUsage("Alba vetus", accepted)]
            for accepted in ("", "Alba", "[Cana] vetus", "Alba sp. 7", "Alba nova subsp. vetus", "Alba nova x Alba una")
        ],
    ],
)
def test_uncertain_synonym_is_only_listed(usages):
    assert check_lineages("g:Alba;s:Alba vetus", *usages) == ["synonym listed"]


@pytest.mark.parametrize(
    ("old", "accepted", "expected"),
    [
        ("Alba vetus", "Nova vetus", "applied Nova;Nova vetus"),
        ("vetus", "Nova vetusta", "applied Nova;vetusta"),
        ("Alba_vetus", "Nova vetus", "applied Nova;Nova_vetus"),
        ("Alba vetus K-12", "Nova vetus", "applied Nova;Nova vetus K-12"),
        ("Alba (Cana) vetus (Mill., 1901)", "Alba × media", "applied Alba;Alba × media"),
        ("Alba vetus", "× Nova media", "applied Nova;× Nova media"),
        ("Alba vetus Roe", "Alba nova", "proposed Alba;Alba nova"),
        ("Alba vetus Miller, 1950", "Alba nova", "proposed Alba;Alba nova"),
        ("[Alba] vetus", "Nova vetus", "listed"),
    ],
)
def test_species_is_renamed_in_its_own_style(old, accepted, expected):
    usage = make_usage("Alba vetus", f"s:{accepted}", authors="Miller", year=1901)
    assert check_lineages(f"g:Alba;s:{old}", usage) == [f"synonym {expected}"]


@pytest.mark.parametrize(
    ("own", "listed"),
    [("Bacteria", "d:Bacteria;k:Bacillati"), ("Archaea", "k:Thermoproteati"), ("Animalia", "k:Metazoa")],
)
def test_kingdom_keeps_project_name(own, listed):
    usage = make_usage("Alba vetus", f"{listed};f:Novae;g:Nova;s:Nova vetus")
    results = check_lineages(f"k:{own};f:Albae;g:Alba;s:Alba vetus", usage, make_usage("", f"{listed};f:Albae"))
    assert [result for result in results if "unknown" not in result] == [f"synonym applied {own};Novae;Nova;Nova vetus"]


@pytest.mark.parametrize(
    ("accepted", "caveat", "expected"),
    [
        ("Nova vetus", "", ["transfer applied Nova"]),
        ("Nova vetus", "pro parte", ["transfer listed"]),
        ("[Nova] vetus", "", ["transfer listed"]),
        ("Alba nova", "", []),
    ],
)
def test_organism_name_moves_entry_only_if_certain(accepted, caveat, expected):
    usage = make_usage("Alba vetus", f"s:{accepted}", caveat=caveat)
    assert check_lineages("g:Alba", usage, organism="Alba vetus DSM 1") == expected


def test_other_parent_is_proposed_and_bracketed_genus_is_listed():
    assert check_lineages("f:Albaceae;g:Nova", make_usage("", "f:Novaceae;g:Nova")) == ["parent proposed Novaceae;Nova"]
    assert check_lineages("s:Alba vetus", make_usage("Alba vetus", "s:[Alba] vetus")) == ["parent listed"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "unknown listed"),
        ({"missing": {}}, "unchecked listed"),
        ({"missing": {}, "is_complete": True}, "unknown listed"),
    ],
)
def test_name_that_was_not_looked_up_is_not_unknown(fields, expected):
    assert check_lineages("g:Ignota|g:Alba", make_usage("", "g:Alba"), **fields) == [expected]
