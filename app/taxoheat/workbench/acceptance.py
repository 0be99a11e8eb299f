"""What Accept means for a set of findings. The window and the API both decide it with `plan_acceptance`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from taxoheat.curation import edits
from taxoheat.model.finding import SEQUENCE_KINDS, Finding, FindingAction, TaxonFinding, TaxonFindingKind
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.queue import filter_applicable


@dataclass(frozen=True)
class SplitPrompt:
    taxon: Taxon


@dataclass(frozen=True)
class MergePrompt:
    taxon: Taxon


@dataclass(frozen=True)
class NamePrompt:
    """`taxon` is a proposed new taxon, ending in its label. `findings` has every finding that proposes it."""

    taxon: Taxon
    findings: list[Finding]


@dataclass(frozen=True)
class DestinationPrompt:
    """The findings propose nothing, so the curator selects a taxon."""


type Prompt = SplitPrompt | MergePrompt | NamePrompt | DestinationPrompt


@dataclass(frozen=True)
class Acceptance:
    """The `findings` to apply, and the number that propose nothing. With a `prompt`, the curator's answer decides."""

    findings: list[Finding]
    skipped_count: int = 0
    prompt: Prompt | None = None

    def apply_to(self, project: OpenProject) -> None:
        edits.accept_findings(project, self.findings)


def plan_acceptance(
    project: OpenProject,
    findings: Sequence[Finding],
    taxon_finding: TaxonFinding | None = None,
    is_interactive: bool = False,
) -> Acceptance:
    """Return the effect of accepting `findings`, or the `taxon_finding` whose entries they concern.

    `is_interactive` means that a curator is looking at them. Only then is there a prompt, and only then does a sequence
    finding below the confidence for automatic exclusion exclude its entry.
    """
    applicable = filter_applicable(findings)
    acceptance = Acceptance(applicable, len(findings) - len(applicable))
    if not is_interactive:
        return acceptance
    match taxon_finding:
        case TaxonFinding(kind=TaxonFindingKind.SPLIT):
            return replace(acceptance, prompt=SplitPrompt(taxon_finding.taxon))
        case TaxonFinding(kind=TaxonFindingKind.INDISTINGUISHABLE):
            return replace(acceptance, prompt=MergePrompt(taxon_finding.taxon))
    if applicable:
        return replace(acceptance, prompt=_find_name_prompt(project, applicable))
    if all(finding.kind in SEQUENCE_KINDS for finding in findings):
        return Acceptance([replace(finding, explicit_action=FindingAction.EXCLUDE) for finding in findings])
    return replace(acceptance, prompt=DestinationPrompt())


def _find_name_prompt(project: OpenProject, findings: list[Finding]) -> NamePrompt | None:
    """Return the prompt for the new taxon that all `findings` propose, or None if there is no such taxon."""
    labels = {(finding.marker, finding.new_taxon) for finding in findings}
    for taxon_finding in project.review.report.taxa if project.review else ():
        if taxon_finding.kind is TaxonFindingKind.NEW and labels == {(taxon_finding.marker, taxon_finding.taxon[-1])}:
            members = [finding for finding in project.findings if (finding.marker, finding.new_taxon) in labels]
            return NamePrompt(taxon_finding.taxon, members)
    return None
