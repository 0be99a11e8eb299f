"""Tests of the text of each kind of fact."""

import math
from typing import get_args

import pytest

from taxoheat.model.evidence import Fact, checklists, markers, names, opinions, placement, sequences, soscc, taxa
from taxoheat.model.evidence.citations import CitedEntry, CitedNeighbour, CitedTaxon, NearestMember, TaxonDistance
from taxoheat.model.evidence.sentences import format_evidence
from taxoheat.model.finding import Finding, FindingKind, TaxonFinding, TaxonFindingKind
from taxoheat.nomenclature.checklist import NameUsage

RANKS = "genus", "species"
APIS, BOMBUS = CitedTaxon(("Apis",), RANKS), CitedTaxon(("Bombus",), RANKS)
CERANA = CitedTaxon(("Apis", "cerana"), RANKS)
A1, B1 = CitedEntry("a1", "", CERANA.path, RANKS), CitedEntry("b1", "", ("Bombus", ""), RANKS)
NAMED = CitedEntry("b2", "Bombus terrestris K7", ("Bombus", "terrestris"), RANKS)
USAGE = NameUsage("Morus", "Sula", "genus", (("kingdom", "Animalia"), ("class", "Aves")))

PLACEMENT_CASES = [
    (
        placement.NeighbourComparison(APIS, NearestMember(A1, 0.12, APIS), NearestMember(B1, 0.01, BOMBUS), False),
        "It is 0.12 from its nearest neighbour in genus Apis (Apis cerana a1), but 0.01 from b1 in genus Bombus.",
    ),
    (
        placement.NeighbourComparison(APIS, NearestMember(A1, 0.02, APIS), NearestMember(B1, math.inf, BOMBUS), True),
        (
            "It is 98.0% identical to its nearest neighbour in genus Apis (Apis cerana a1), and too far to measure "
            "from b1 in genus Bombus."
        ),
    ),
    (
        placement.NeighbourComparison(CERANA, NearestMember(A1, 0.12, CERANA), None, False),
        "It is 0.12 from its nearest neighbour in species Apis cerana (a1).",
    ),
    (
        placement.NeighbourComparison(APIS, None, NearestMember(NAMED, 0.01, BOMBUS), False),
        "No other entry supports genus Apis. It is 0.01 from Bombus terrestris K7 in genus Bombus.",
    ),
    (placement.NeighbourComparison(APIS, None, None, False), "No other entry supports genus Apis."),
    (placement.TiedParts(), "It is a tie: nothing shows which side keeps the name. Mark the type as trusted."),
    (placement.NoBestTaxon("genus", True), "No named genus fits."),
    (placement.NoBestTaxon("genus", False), "No one genus fits best."),
    (placement.JointTest(1), "It is tested together with 1 relative."),
    (placement.TrustedEntry(), "It is trusted, so it stays."),
    (placement.ShortOverlap(0.3), "These sequences overlap only in part, which lowers the confidence."),
    (
        placement.NameFromNeighbour("species", NearestMember(A1, 0, CERANA), True),
        "It has no species, and is 100% identical to a1 in species Apis cerana.",
    ),
    (
        placement.NameFromLineage("family", "Apis", "Apidae"),
        "It has no family, and most entries of Apis are in Apidae.",
    ),
    (
        placement.ClassComparison("mean", TaxonDistance("A", 0.123456), TaxonDistance("B", 0.1), False),
        "Its mean distance to A is 0.1235, against 0.1 to B, which its higher names rule out.",
    ),
    (
        placement.ClassComparison("median", TaxonDistance("A", 1), None, True),
        "Its median distance to A is 1, and there is no other taxon to compare.",
    ),
]
TAXON_CASES = [
    (
        taxa.UnplacedCluster(3, CitedNeighbour(B1, 0.2), False),
        "3 entries belong together and fit no named taxon. The nearest is 0.2 from b1.",
    ),
    (
        taxa.ParentComparison(APIS, BOMBUS, A1, CitedNeighbour(NAMED, 0.3), CitedNeighbour(B1, 0.1), False),
        (
            "It does not fit genus Apis, and fits genus Bombus. Apis cerana a1 is 0.3 from the nearest member there, "
            "and 0.1 from b1."
        ),
    ),
    (taxa.ParentComparison(APIS, None, A1, None, None, False), "It does not fit genus Apis."),
    (
        taxa.SeparatePart(2, 3, B1, CitedNeighbour(NAMED, 0.3), False),
        (
            "2 entries lie apart from its core: b1 is 0.3 from the nearest member, Bombus terrestris K7. It has 2 more "
            "such parts."
        ),
    ),
    (
        taxa.TaxonOverlap(1, 2, APIS, 0.01, False),
        "1 of its 2 entries is about as near to another taxon as to their own: typically 0.01 from genus Apis.",
    ),
    (
        taxa.TaxonOverlap(1, 1, APIS, 0.01, False),
        "Its only entry is 0.01 from genus Apis, as near as the members of one taxon usually are.",
    ),
    (
        taxa.ConspecificTypes(CERANA, 0.025, True),
        "Its type is 97.5% identical to the type of cerana, which is within the limit of one species.",
    ),
]
SOSCC_CASES = [
    (
        soscc.GofFailure("genus", 0.05, TaxonDistance("A", math.inf), None),
        (
            "Its nearest fellow in A lies too far to measure, beyond gof (0.05), and no other group takes it in within "
            "gof."
        ),
    ),
    (
        soscc.GofFailure("genus", 0.05, None, TaxonDistance("B", 0.01)),
        "It has no genus, and its nearest retained neighbour, at 0.01, is in B.",
    ),
    (soscc.LinkedOutliers(("x", "y")), "2 outliers lie within gof of each other: x, y."),
    (soscc.MedioidRuns("F", (("A", "B"), ("D",))), "It falls into 2 runs of the medioid order. F: A, B; b: D."),
]
SEQUENCE_CASES = [
    (
        sequences.ReverseStrand(True),
        (
            "It is on the other strand: its reverse complement matches the other sequences. It was aligned as it "
            "stands, so its distances are wrong until it is aligned again."
        ),
    ),
    (
        sequences.NoHomology(None, APIS),
        (
            "It resembles no other sequence of this marker, on either strand. Other members of genus Apis do, so it is "
            "probably a contaminant or another gene."
        ),
    ),
    (
        sequences.NoHomology(B1, None),
        (
            "It resembles b1 (Bombus), but not the rest of this marker, on either strand. It may be a contaminant, "
            "another gene, or a distant lineage."
        ),
    ),
    (sequences.NoFiniteDistance(True), "It is too far from every other entry to measure."),
    (
        sequences.NoFiniteDistance(False),
        "It has no measured distance to any other entry, so its name could not be checked.",
    ),
    (
        sequences.ChimericParents(1200, (A1, B1), (0.99, 0.81), (0.82, 0.98), True),
        (
            "Up to about base 1,200 it is 99.0% identical to a1 (cerana), and after that 98.0% identical to b1 "
            "(Bombus). With the two swapped, the parts are only 81.0% and 82.0% identical."
        ),
    ),
    (
        sequences.FrameIndel(9, B1),
        (
            "An insertion or deletion at about base 10 breaks the reading frame of b1 (Bombus). It may be a "
            "pseudogene, such as a nuclear copy, or a sequencing error."
        ),
    ),
    (
        sequences.StopCodons((9, 30), "standard", B1),
        (
            "It has 2 stop codons in the standard code, from base 10, where b1 (Bombus) has none. It may be a "
            "pseudogene, such as a nuclear copy, or a sequencing error."
        ),
    ),
    (sequences.ShortSequence(80, 1450.0, False), "It has only 80 bases, where the median is 1,450."),
    (sequences.AmbiguousResidues(12, 0.06, True), "12 of its residues (6.0%) are ambiguous."),
    (
        sequences.SharedSequence("genus", (("A", 3), ("B", 1), ("C", 1), ("D", 1), ("E", 1))),
        (
            "7 entries have the same sequence, under 5 names at rank genus: A (3), B (1), C (1), D (1) and 1 more. "
            "Either a name is wrong, or this marker can't tell these taxa apart."
        ),
    ),
]
NAME_CASES = [
    (names.SpellingVariant(APIS, "Apiss", 1), "The genus Apis looks like another spelling of Apiss (1 entry)."),
    (names.SameLetters(), "The names differ only in how they are written."),
    (names.SharedChild("Apis"), "Both hold Apis."),
    (names.OrganismSpelling("Apis"), "The names of its entries say Apis."),
    (names.NestedEntries("Apis"), "Its entries lie among those of Apis."),
    (
        names.BinomialSpelling(APIS, "Apys", True),
        "The binomials of all entries in the genus Apis spell it Apys. So does the checklist.",
    ),
    (names.GenusMismatch("Apis cerana", "Bombus"), "Apis cerana is filed under the genus Bombus."),
    (names.ContradictoryLineage(), "Either the genus is wrong, or the species needs its name in that genus."),
    (
        names.NearerGenus(TaxonDistance("A", 0.2), TaxonDistance("B", 0.01), False),
        "It is nearer to B (0.01) than to A (0.2).",
    ),
    (names.DistantGenus(0.2, 0.01, True), "It is far from that genus (80.0%, where 99.0% is usual)."),
]
CHECKLIST_CASES = [
    (checklists.UnacceptedName("COL", "Morus", (USAGE,)), "In COL, Morus is a synonym of Sula."),
    (
        checklists.UnacceptedName("COL", "Morus", (USAGE._replace(caveat="misapplied"),)),
        "In COL, Morus has the status 'misapplied', and points to Sula.",
    ),
    (
        checklists.UnacceptedName("COL", "Morus", (USAGE._replace(accepted=""),)),
        "In COL, Morus is not accepted, and no other name is given.",
    ),
    (
        checklists.PossibleHomonym("COL", USAGE),
        "In COL, Morus occurs only in Animalia, Aves, as a synonym of Sula. That may be a homonym.",
    ),
    (checklists.BracketedGenus("COL", "A b", "[A] b"), "In COL, A b is [A] b: the brackets mark the genus as wrong."),
    (checklists.DifferentParent("COL", "Apis", "family", "F", "G"), "In COL, Apis is in the family F, not in G."),
    (
        checklists.UncheckedName("COL", "Apis", "genus"),
        "The genus Apis is new since COL was read. Load the checklist again to check it.",
    ),
    (
        checklists.UnknownName("COL", "Apys", "genus", "Apis"),
        "The genus Apys is not in COL. The most similar name there is Apis.",
    ),
    (checklists.RenameObstacle(checklists.RenameProblem.OTHER_RANK, USAGE), "That name has the rank genus."),
    (
        checklists.UncertainMatch(checklists.MatchProblem.OTHER_GROUP, USAGE),
        "That taxon is in Animalia, Aves, so it may be a homonym.",
    ),
    (checklists.ExistingDestination(), "The two taxa would merge."),
]
OPINION_CASES = [
    (opinions.ProposedExclusion("Ann", "Too short."), "Ann would exclude it. Too short."),
    (opinions.OpinionRemark("Ann", "trust it."), "Ann would trust it."),
    (opinions.ProposedLineage("Ann", ("",), ("F", "", "b"), False), "Here: no name. Ann: F;b."),
    (opinions.ProposedLineage("Ann", ("A",), ("B",), True), "Here it is excluded; Ann has it in B."),
    (opinions.OpinionReason("See the voucher."), "See the voucher."),
    (
        opinions.ChangeDistances(opinions.ChangeVerdict.SUPPORTED, TaxonDistance("A", 3), TaxonDistance("B", 1), False),
        "The distances support the change: 3 to A and 1 to B.",
    ),
    (
        opinions.ChangeDistances(opinions.ChangeVerdict.UNDECIDED, None, None, False),
        "The distances do not decide, since they are unknown.",
    ),
    (opinions.NameOnlyChange(), "Only names differ, so the distances cannot decide."),
]
MARKER_CASES = [
    (
        markers.MarkerComparison(
            (
                markers.MarkerResult("ITS", 0.987, markers.MarkerOutcome.PROPOSES_MOVE, ("Apidae", "Apis")),
                markers.MarkerResult("LSU", 0.001, markers.MarkerOutcome.SUPPORTS_LABEL),
            )
        ),
        (
            "By marker: ITS points to Apis (chance of a wrong label 0.99); LSU supports the label (chance of a wrong "
            "label 0.00)."
        ),
    ),
    (markers.MarkerConflict(), "The markers disagree: a sample may have been swapped, or a gene transferred."),
]
CASES = [
    *PLACEMENT_CASES,
    *TAXON_CASES,
    *SOSCC_CASES,
    *SEQUENCE_CASES,
    *NAME_CASES,
    *CHECKLIST_CASES,
    *OPINION_CASES,
    *MARKER_CASES,
]


@pytest.mark.parametrize(("fact", "expected"), CASES, ids=[type(fact).__name__ for fact, _ in CASES])
def test_format_evidence_returns_sentence(fact, expected):
    assert format_evidence((fact,)) == expected


def test_cases_cover_every_fact_type():
    assert {type(fact) for fact, _ in CASES} == set(get_args(Fact.__value__))


def test_findings_format_facts_in_order():
    facts = placement.NoBestTaxon("genus", True), placement.TrustedEntry()
    expected = "No named genus fits. It is trusted, so it stays."
    assert Finding(0, FindingKind.DOUBTFUL, 0, 0.5, ("A",), ("",), facts).evidence == expected
    assert TaxonFinding(("A",), TaxonFindingKind.NEW, facts).detail == expected
