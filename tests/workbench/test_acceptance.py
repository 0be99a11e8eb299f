import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.model.finding import Finding, FindingKind, TaxonFinding, TaxonFindingKind
from taxoheat.workbench.acceptance import DestinationPrompt, MergePrompt, SplitPrompt, plan_acceptance
from taxoheat.workbench.project import OpenProject

A, B = ("F", "A"), ("F", "B")
MISPLACED = Finding(0, FindingKind.MISPLACED, 1, 0.9, A, B)
DOUBTFUL = Finding(1, FindingKind.DOUBTFUL, 1, 0.4, A, B)
POOR = Finding(1, FindingKind.POOR, 1, 0.3, A, A)


@pytest.fixture
def project():
    return OpenProject(make_linear_dataset([0, 1, 50], [A, A, B], ranks=["family", "genus"]))


@pytest.mark.parametrize("is_interactive", [True, False])
def test_acceptance_applies_proposals_and_skips_others(project, is_interactive):
    acceptance = plan_acceptance(project, [MISPLACED, DOUBTFUL, POOR], is_interactive=is_interactive)
    acceptance.apply_to(project)
    assert project.curation.taxonomy.paths == (B, A, B) and (acceptance.skipped_count, acceptance.prompt) == (2, None)


@pytest.mark.parametrize("is_interactive", [True, False])
def test_only_interactive_acceptance_excludes_uncertain_sequence(project, is_interactive):
    plan_acceptance(project, [POOR], is_interactive=is_interactive).apply_to(project)
    assert project.curation.states[1].excluded == is_interactive


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (TaxonFindingKind.SPLIT, SplitPrompt(A)),
        (TaxonFindingKind.INDISTINGUISHABLE, MergePrompt(A)),
        (TaxonFindingKind.WRONG_PARENT, DestinationPrompt()),
    ],
)
def test_acceptance_without_proposal_prompts(project, kind, expected):
    assert plan_acceptance(project, [DOUBTFUL], TaxonFinding(A, kind), is_interactive=True).prompt == expected
