"""Name checking for a project: its checklist, and the name finder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.document import Document
from taxoheat.finders import names
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names.taxon_index import TAXON_PROBLEMS
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.finding import FinderReport, Finding, FindingKind
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.names import collect_used_names, find_rank_index
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.nomenclature.scientific_name import parse_name
from taxoheat.statistics.taxon_fit import get_identity_label
lazy from taxoheat.formats.checklists import reading


def read_checklist(document: Document, path: Path, progress: Progress = ignore_progress) -> Checklist:
    """Read the records of the checklist at `path` that match the names in `document`, including excluded entries."""
    curation = document.curation
    taxonomy = Taxonomy(curation.ranks, (state.lineage for state in curation.states), curation.rule)
    return reading.read_checklist(path, collect_used_names(taxonomy, document.dataset.entries.descriptions), progress)


def extend_checklist(
    checklist: Checklist | None, taxonomy: Taxonomy, organisms: Sequence[str], progress: Progress = ignore_progress
) -> Checklist | None:
    """Return `checklist` with the names in `taxonomy` and `organisms` looked up in its file.

    Return None if no name is new, or if the file is gone or has another number of names. The name finder then reports
    the new names as unchecked.
    """
    if not checklist or not checklist.path:
        return None
    used_names = collect_used_names(taxonomy, organisms)
    if all(checklist.is_checked(parse_name(name)) for name in used_names):
        return None
    used_names |= {*checklist.missing, *(usage.name for usage in checklist.usages)}
    try:
        extended = reading.read_checklist(Path(checklist.path), used_names, progress)
    except InputError, OSError:
        return None
    return extended if extended.name_count == checklist.name_count else None


def use_checklist(document: Document, checklist: Checklist) -> str:
    """Replace the checklist of `document` as one edit, and return a summary."""
    summary = f"Names taken from {checklist.title}: {len(checklist.usages):,}. Not found: {len(checklist.missing):,}."
    if checklist != document.curation.checklist:
        document.apply_edit(f"Use the checklist {checklist.title}", {}, summary, checklist=checklist)
    return summary


def describe_name_priority(curation: Curation, taxon: Taxon, target: Taxon) -> str:
    """Return a warning if the checklist dates the name of `taxon` before that of the merge `target`, otherwise ""."""
    if not curation.checklist or len(taxon) != len(target):
        return ""
    taxon_year, target_year = (
        curation.checklist.get_year(candidate, curation.ranks[len(taxon) - 1]) for candidate in (taxon, target)
    )
    return (
        f"{taxon[-1]} ({taxon_year}) is an older name than {target[-1]} ({target_year})."
        if taxon_year and target_year and taxon_year < target_year
        else ""
    )


def is_move_between_spellings(finding: Finding, ranks: Sequence[str]) -> bool:
    """Return whether `finding` moves an entry to another spelling of its own taxon, which a name finding unifies."""
    if finding.kind is not FindingKind.MISPLACED or finding.current == finding.proposed:
        return False
    genus_rank = find_rank_index("genus", ranks)
    return all(
        parse_name(current).is_same_name(parse_name(proposed), is_genus=rank == genus_rank)
        for rank, (current, proposed) in enumerate(zip(finding.current, finding.proposed, strict=True))
    )


def find_name_problems(dataset: Dataset, curation: Curation, progress: Progress) -> FinderReport:
    """Check the names once for all markers. Checks that need distances use those of the active marker."""
    entry_count = len(dataset)
    marker = Marker(
        "", np.arange(entry_count), {LOADED_MEASURE: dataset.distances}, identity=get_identity_label(dataset.marker)
    )
    empty_mask = np.zeros(entry_count, bool)
    organisms, masks = dataset.entries.descriptions, (curation.excluded, curation.trusted, empty_mask, empty_mask)
    report = names.run_name_checks(
        FinderInput(marker, curation.taxonomy, organisms, *masks, {}, curation.checklist), progress
    )
    # A rejection applies to the taxon, and so also to entries that joined it later.
    rejected_keys = {
        key for state in curation.states for key in state.rejected if key.subject.startswith(TAXON_PROBLEMS)
    }
    return FinderReport(tuple(finding for finding in report.findings if finding.decision_key not in rejected_keys))
