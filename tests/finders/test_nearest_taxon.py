import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset, simulate_dataset
from taxoheat.curation import edits
from taxoheat.finders.nearest_taxon import RULES, ClassDistances, run_leave_one_out
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.finders import CLASSIFIERS


@given(seed=st.integers(0, 9999), rule=st.sampled_from(list(RULES)))
def test_class_distances_exclude_self_and_unknown_pairs(seed, rule):
    dataset, _ = simulate_dataset(20, seed, unnamed=3, unknown=0.2, far=0.1)
    matrix, codes = dataset.distances, dataset.entries.taxonomy.codes[2]
    classes = ClassDistances(matrix, codes, rule)
    for entry, row in enumerate(classes.compute_table(np.arange(20))):
        for code, actual in zip(classes.codes, row, strict=True):
            values = [matrix.values[entry, other] for other in np.flatnonzero(codes == code) if other != entry]
            known = [min(value, matrix.far_distance) for value in values if not np.isnan(value)]
            assert actual == pytest.approx(getattr(np, rule)(known) if known else np.nan, rel=1e-5, nan_ok=True)


@pytest.mark.parametrize(("rule", "taxon"), [("mean", "a"), ("min", "b"), ("median", "c")])
def test_rule_proposes_expected_taxon(rule, taxon):
    lineages = [(name,) for name in "aaabbbccc"] + [("uncultured",)]
    project = OpenProject(make_linear_dataset([5, 5, 5, 1, 9, 9, 3, 3, 30, 0], lineages, ranks=["genus"]))
    project.run_finders(CLASSIFIERS[rule])
    (finding,) = project.findings
    assert (finding.entry, finding.kind, finding.proposed) == (9, "unnamed", (taxon,))
    edits.accept_findings(project, [finding])
    assert project.curation.taxonomy.lineages[9] == (taxon,) and not project.findings


def test_classify_preserves_higher_names_and_skips_excluded():
    lineages = [("F", "a")] * 3 + [("G", "b")] * 3 + [("G", ""), ("", ""), ("H", ""), ("", "")]
    project = OpenProject(make_linear_dataset([0, 0, 0, 10, 10, 10, 1, 2, 3, 4], lineages, ranks=["family", "genus"]))
    edits.set_excluded(project, [9])
    project.run_finders("classify")
    result = [(finding.entry, finding.proposed, finding.confidence) for finding in project.findings]
    assert result == [(7, ("F", "a"), 0.75), (6, ("G", "b"), 0)]


def test_leave_one_out_reports_accuracy_and_margin():
    matrix = make_linear_dataset([0, 2, 9, 10, 50], [("",)] * 5, ranks=["genus"]).distances
    check = run_leave_one_out(matrix, np.array([0, 0, 0, 1, -1]))
    assert (check.right, check.tested, check.least_margin) == (2, 3, (1 - 8) / 8)
