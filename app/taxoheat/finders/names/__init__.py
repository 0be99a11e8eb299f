"""Findings about names: from the data alone, and against a checklist if the project has one."""

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names import binomials, spelling, synonymy
from taxoheat.finders.names.taxon_index import NamedTaxa
from taxoheat.model.finding import FinderReport

MIN_AUTO_APPLY_CONFIDENCE = 0.9
"""A finding with a lower confidence requires review, and is never applied automatically."""
_PROGRESS_LABEL = "Checking names"


def run_name_checks(data: FinderInput, progress: Progress = ignore_progress) -> FinderReport:
    """Return the findings on synonyms, spellings and binomials, in descending order of confidence."""
    taxa = NamedTaxa(data)
    progress(_PROGRESS_LABEL, 0.0)
    findings = list(synonymy.find_checklist_conflicts(taxa, data.checklist)) if data.checklist else []
    progress(_PROGRESS_LABEL, 0.3)
    # One finding group per taxon. The checklist has priority only if it renames the taxon with certainty.
    renamed_taxa = {
        taxa.get_finding_taxon(finding) for finding in findings if finding.confidence >= MIN_AUTO_APPLY_CONFIDENCE
    }
    spelling_findings = [
        finding
        for finding in spelling.find_spelling_variants(taxa)
        if taxa.get_finding_taxon(finding) not in renamed_taxa
    ]
    misspelt_taxa = {taxa.get_finding_taxon(finding) for finding in spelling_findings}
    findings = [
        finding for finding in findings if taxa.get_finding_taxon(finding) not in misspelt_taxa
    ] + spelling_findings
    progress(_PROGRESS_LABEL, 0.6)
    explained = {finding.entry for finding in findings if finding.rank >= taxa.genus_rank}
    findings += binomials.find_genus_mismatches(taxa, explained, progress)
    return FinderReport(tuple(sorted(findings, key=lambda finding: (-finding.confidence, finding.rank))))
