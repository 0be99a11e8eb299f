import random

import pytest

from merge_documents import find_conflict_rows, get_lineages, make_document
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.curation.comparison import compare_taxonomies
from taxoheat.model.entries import TaxonomyTable
from taxoheat.workflows.opinions import read_second_opinion

OURS = "a=P;F;A b=P;F;A x=P;F;A c=P;F;B d=P;F;B e=P;G;C f=P;G;C g=Q;H;D h=Q;H;D"
RANKS = "phylum family genus"


def build_compared_document(tmp_path, theirs, ours=OURS, ranks=RANKS):
    document, path = make_document(ours, ranks), tmp_path / "other.tsv"
    path.write_text("\n".join(["id " + RANKS, *theirs.split()]).translate(str.maketrans(" =;", "\t\t\t")) + "\n")
    read_second_opinion(document, path).apply_to(document)
    return document


def summarise_conflicts(document):
    return sorted(
        (row[0].group.removeprefix("other.tsv: "), len(row), row[0].confidence) for row in find_conflict_rows(document)
    )


def test_renamed_phylum_is_one_row_separate_from_moves(tmp_path):
    theirs = OURS.replace("x=P;F;A", "x=P;F;B").replace("a=P;F;A", "a=Q;H;D").replace("P;", "P2;").replace("Q;", "Q2;")
    document = build_compared_document(tmp_path, theirs)
    assert summarise_conflicts(document) == [
        ("A to B", 1, 0.5),
        ("P to P2", 6, 0.5),
        ("P;F;A to Q;H;D", 1, 0.2),
        ("Q to Q2", 2, 0.5),
    ]
    assert get_lineages(document) == get_lineages(make_document(OURS, RANKS))
    edits.accept_findings(document, [finding for row in find_conflict_rows(document) for finding in row])
    assert get_lineages(document) == get_lineages(make_document(theirs, RANKS))
    assert document.curation.states[1].former_names == {(0, "P")}
    assert not find_conflict_rows(document)


def test_opinion_evidence_cites_distances(tmp_path):
    ours = "a=P;F;A b=P;F;A c=P;F;B d=P;F;B x=P;F;A"
    document = build_compared_document(tmp_path, ours.replace("x=P;F;A", "x=P;F;B"), ours)
    assert "support the change: 3 to A and 1 to B" in find_conflict_rows(document)[0][0].evidence
    document = build_compared_document(tmp_path, ours.replace("a=P;F;A", "a=P;F;B"), ours)
    assert "against the change: 1 to A and 2 to B" in find_conflict_rows(document)[0][0].evidence


def test_missing_name_is_ignored_and_rename_covers_absent_entries(tmp_path):
    document = build_compared_document(tmp_path, "a=P;F2; b=P;F2;A x=P;F2;uncultured c=P;F2;B e=P;;C g=Q;H;D")
    assert summarise_conflicts(document) == [("F to F2", 5, 0.5)]


def test_reparented_genus_is_one_row_and_rejection_persists(tmp_path):
    document = build_compared_document(tmp_path, OURS.replace("P;F;B", "P;G;B"))
    assert [row[:2] for row in summarise_conflicts(document)] == [("F;B to G;B", 2)]
    edits.reject_findings(document, *find_conflict_rows(document))
    assert not read_second_opinion(document, tmp_path / "other.tsv").states
    assert not find_conflict_rows(document)


def test_accepting_all_rows_reproduces_other_taxonomy(tmp_path):
    rng = random.Random(0)
    for _ in range(40):
        families = {genus: rng.choice("FGHK") for genus in "ABCDE"}
        phyla = {family: rng.choice("PQR") for family in "FGHK"}
        genera = {record[0]: record[-1] if rng.random() < 0.7 else rng.choice("ABCDE") for record in OURS.split()}
        theirs = " ".join(
            f"{name}={phyla[families[genus]]};{families[genus]};{genus}" for name, genus in genera.items()
        )
        document = build_compared_document(tmp_path, theirs)
        for _ in range(30):
            if pending := find_conflict_rows(document):
                edits.accept_findings(document, rng.choice(pending))
        assert get_lineages(document) == get_lineages(make_document(theirs, RANKS))


def test_sativa_proposal_is_mapped_by_names(tmp_path):
    document, path = make_document(OURS, RANKS), tmp_path / "run.mis"
    header = ";SeqID\tMislabeledLevel\tConfidence\tOriginalTaxonomyPath\tProposedTaxonomyPath\n"
    path.write_text(f";A comment\n{header}x\tFamily\t0.9\tRoot;P;F;A\tRoot;p__P;Subclass;f__G;g__C;C nova\n")
    opinion = read_second_opinion(document, path)
    assert opinion.comparison.differences == (("x", "family", "P;F;A", "P;G;C"),)
    opinion.apply_to(document)
    ((finding,),) = find_conflict_rows(document)
    assert (finding.proposed, "confidence is 0.900" in finding.evidence) == (("P", "G", "C"), True)
    path.write_text(f"{header}other\tFamily\t0.9\tP;F\tP;G\n")
    with pytest.raises(InputError, match="none of the ids"):
        read_second_opinion(document, path)


def test_compare_distinguishes_rename_from_regrouping():
    table = TaxonomyTable(tuple("abcde"), ("family", "genus"), (("F", "A"),) * 2 + (("F", "B"),) * 3)
    lineages = ("O", "E", "C"), ("O", "E", "B"), ("O", "E", "A"), ("O", "E", "A"), ("O", "E", "A")
    result = compare_taxonomies(table, TaxonomyTable(tuple("dcbaz"), ("order", "Family", "Genus"), lineages))
    # 4/7 is scikit-learn's documented index for 0 0 1 1 against 0 0 1 2.
    assert result.ranks == (("family", 4, 1.0), ("genus", 1, pytest.approx(4 / 7)))
    assert result.differences[3:] == (("d", "family", "F;B", "O;E;C"), ("e", "", "F;B", None), ("z", "", None, "O;E;A"))
    assert compare_taxonomies(table, table).differences == ()
