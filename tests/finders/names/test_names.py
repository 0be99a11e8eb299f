from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.finders import names
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names.spelling import is_single_edit
from taxoheat.finders.names.type_species import trust_type_species
from taxoheat.nomenclature.checklist import Checklist, NameUsage

BACKGROUND = "100 Remotaceae;Remota, 101 Remotaceae;Remota"  # makes 1 the typical distance within a genus


def build_finder_input(text, ranks="family genus", checklist=None):
    """Parse `text` into a `FinderInput`.

    Each entry is a position on a line, a lineage and an optional `=organism name`.
    """
    entries = [entry.strip().split(" ", 1) for entry in text.split(",")]
    lineages = [(*rest.partition("=")[0].split(";"), "")[: len(ranks.split())] for _, rest in entries]
    dataset = make_linear_dataset([float(position) for position, _ in entries], lineages, ranks=ranks.split())
    organisms, empty_mask = [rest.partition("=")[2] for _, rest in entries], np.zeros(len(entries), bool)
    return FinderInput(
        dataset.marker,
        dataset.entries.taxonomy,
        organisms,
        empty_mask,
        empty_mask,
        empty_mask,
        empty_mask,
        {},
        checklist,
    )


def summarise_groups(text, ranks="family genus", checklist=None):
    """Return each group's problem, its entries, and the lineage proposed for its first entry, if any."""
    groups = {}
    for finding in names.run_name_checks(build_finder_input(f"{text}, {BACKGROUND}", ranks, checklist)).findings:
        proposed = "" if finding.action == "none" else ";".join(finding.proposed)
        groups.setdefault(finding.group, (finding.group.partition(":")[0], [], proposed))[1].append(finding.entry)
    return sorted(groups.values())


def test_one_letter_difference_matches_reference():
    def generate_single_edits(word):
        cuts = [(word[:index], word[index:]) for index in range(len(word) + 1)]
        changed = {start + letter + rest[skip:] for start, rest in cuts for letter in ("", "a", "b") for skip in (0, 1)}
        return (changed | {start + rest[:2][::-1] + rest[2:] for start, rest in cuts}) - {word}

    words = ["".join(letters) for length in range(5) for letters in product("ab", repeat=length)]
    assert all(
        is_single_edit(first, second) == (second in generate_single_edits(first)) for first in words for second in words
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 F;Bacillus, 1 F;Bacillus, 1.5 F;Bacilus", [("spelling", [2], "F;Bacillus")]),
        ("0 F;Bacillus, 1 F;Bacillus, 50 F;bacillus", [("spelling", [2], "F;Bacillus")]),
        ("0 F;Bacillus, 1 F;Bacillus, 9 F;Bacillas", []),
        ("0 F;Bacillus, 1 F;Bacillus, 1.8 F;Bacillas, 1.9 F;Cana", []),
        ("0 F;Fibrella, 1 F;Fibrella, 1.5 F;Nibrella", []),
        ("0 F;Clade II, 1 F;Clade II, 1.5 F;Clade III, 1.6 F;Alba, 1.7 F;[Alba]", []),
        ("0 F;Bacilus=Bacillus alba, 9 F;Bacillus=Bacillus cana", [("spelling", [0], "F;Bacillus")]),
        ("0 F;Bacilus=Bacillus alba", [("spelling", [0], "F;Bacillus")]),
        ("0 Albaceae;Alba, 1 Albaceae;Alba, 50 Albacaee;Alba", [("spelling", [2], "Albaceae;Alba")]),
    ],
)
def test_similar_spelling_requires_supporting_evidence(text, expected):
    assert summarise_groups(text) == expected


def test_spelling_correction_covers_binomials_and_epithet_gender():
    text = (
        "0 F;Bacillus;Bacillus albus, 1 F;Bacillus;Bacillus albus, 1 F;Bacillus;Bacillus album, 1.5 F;Bacilus;Bacilus x"
    )
    expected = [("spelling", [2], "F;Bacillus;Bacillus albus"), ("spelling", [3], "F;Bacillus;Bacillus x")]
    assert summarise_groups(text, "family genus species") == expected


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("0.5 F;Alba=Cana secunda", []),
        ("20.5 F;Alba=Cana secunda", [("binomial", [0], "G;Cana")]),
        ("60 F;Alba=Nova secunda DSM 1", [("binomial", [0], "")]),
        ("60 F;Alba=Uncultured bacterium", []),
    ],
)
def test_outdated_organism_name_is_not_reported(entry, expected):
    assert summarise_groups(f"{entry}, 0 F;Alba, 1 F;Alba, 20 G;Cana, 21 G;Cana, 200 H;Una, 201 H;Una") == expected


def test_negated_epithet_is_ignored_and_binomial_corrects_genus():
    text = "0 F;Alba;Alba lytica, 1 F;Alba;Alba lytica, 1 F;Alba;Alba alytica, 9 F;Bacilus;Bacillus cana"
    assert summarise_groups(text, "family genus species") == [("spelling", [3], "F;Bacillus;Bacillus cana")]


def test_species_genus_mismatch_forms_one_group():
    text = "0 F;Alba;Cana prima, 1 F;Alba;Cana secunda, 2 F;Alba;Alba tertia"
    assert summarise_groups(text, "family genus species") == [("binomial", [0, 1], "")]


def build_usage(name, accepted="", rank="genus", family="Albaceae", kingdom="Bacteria", **fields):
    parents = (("kingdom", kingdom), ("family", family))[: 1 if rank == "family" else 2]
    return NameUsage(name, accepted or name, rank, parents, **fields)


CHECKLIST = Checklist(
    "list",
    (
        build_usage("Albaceae", rank="family"),
        build_usage("Vetaceae", "Albaceae", "family"),
        build_usage("Alba", type_species="Alba prima"),
        build_usage("Alba", family="Muscidae", kingdom="Animalia"),
        build_usage("Musca", "Altera", family="Muscidae", kingdom="Animalia"),
        build_usage("Cana", "Alba"),
        build_usage("Ambigua", "Alba"),
        build_usage("Ambigua", "Nova"),
        build_usage("Nova", family="Novaceae"),
        build_usage("Alba vetus", "Nova vetus", "species", "Novaceae"),
        build_usage("Bacillus"),
        build_usage("Bacillas"),
    ),
    {"Ignota": "", "Remota": "", "Remotaceae": ""},
)


def test_type_species_medoid_is_anchor():
    data = build_finder_input(
        ", ".join(f"{position} Albaceae;Alba=Alba prima" for position in (90, 1, 0)) + ", 2 Albaceae;Alba=Alba cana"
    )
    assert trust_type_species(replace(data, checklist=CHECKLIST)).trusted.tolist() == [False, True, False, False]


def test_respelling_leaves_uncertain_names_whole():
    text = "0 F;Bacillus;Bacillus cana, 1 F;Bacillus;Bacillus cana, 1 F;bacillus;bacillus phage T4"
    assert summarise_groups(text, "family genus species") == [("spelling", [2], "F;Bacillus;bacillus phage T4")]


def test_subgenus_does_not_hide_genus_mismatch():
    text = "0 F;Alba;Cana (Subia) prima, 1 F;Alba;Alba (Subia) secunda, 2 F;Alba;Alba tertia"
    assert summarise_groups(text, "family genus species") == [("binomial", [0], "")]
