"""The finder registries, and the review that runs the finders on every marker."""

import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.core.settings import Setting, Settings, validate_settings
from taxoheat.finders import evidence, marker_combination, nearest_taxon, opinions, sequence_checks
from taxoheat.finders.input import FinderInput
from taxoheat.finders.names.type_species import trust_type_species
from taxoheat.finders.sequence_checks.bad_sequences import drop_explained_placements, find_unreliable_entries
from taxoheat.finders.soscc import classifier as soscc
from taxoheat.finders.soscc.scope import SosccScope
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.finding import OPINIONS_FINDER, FinderReport, Finding, Neighbour
from taxoheat.model.finding_table import FindingTable
from taxoheat.model.marker import Marker, find_root_markers
from taxoheat.statistics.taxon_fit import get_identity_label
from taxoheat.workflows import names

type FinderSettings = Mapping[str, Settings]
"""The explicit settings, by finder name."""


@dataclass(frozen=True, eq=False)
class Review:
    """The findings that are pending under the entry `states`. `method` names the finder of misfiled entries."""

    method: str
    report: FinderReport
    table: FindingTable  # the findings of `report`
    states: Sequence[EntryState]

    @classmethod
    def from_report(cls, method: str, report: FinderReport, curation: Curation) -> Review:
        """Build a review from `report`, without the findings that have been decided or whose entry has moved."""
        findings = tuple(finding for finding in report.findings if curation.states[finding.entry].is_pending(finding))
        return cls(method, replace(report, findings=findings), FindingTable.from_findings(findings), curation.states)

    @cached_property
    def cache(self) -> dict[Hashable, Any]:
        """A cache of values derived from the findings. An open project replaces its review after each edit."""
        return {}

    def filter_pending(self, curation: Curation) -> Review:
        """Return the review of the findings that are still pending in `curation`.

        Only the findings on entries whose state has changed are tested again.
        """
        edited_entries = compress(
            range(len(self.states)), map(operator.is_not, self.states, curation.states, strict=False)
        )
        is_pending = np.ones(len(self.report.findings), bool)
        for index in self.table.find_indices(list(edited_entries)).tolist():
            finding = self.report.findings[index]
            is_pending[index] = curation.states[finding.entry].is_pending(finding)
        table = self.table.get_subset(is_pending)
        return Review(
            self.method, replace(self.report, findings=tuple(table.findings.tolist())), table, curation.states
        )


@dataclass(frozen=True)
class Finder:
    title: str
    summary: str
    find: Callable[[FinderInput, Progress], FinderReport]
    settings: tuple[Setting, ...] = ()


RANK_SETTING = Setting("rank", "Rank", "the groups' rank; automatic is the lowest that most entries share", str, None)
GOF_SETTINGS = (
    Setting("percentile", "Percentile", "gof is this percentile of the distances to a neighbour", float, 90.0, 0, 100),
    Setting("neighbour", "Neighbour", "which neighbour, counting from the nearest", int, 2, 1),
    RANK_SETTING,
)
IDS_SETTING = Setting("ids", "Entries", "the ids of the entries to run on; all by default", tuple, None)


def get_gof_settings(settings: FinderSettings) -> soscc.GofSettings:
    return soscc.GofSettings(**settings.get("soscc", {}))


def run_gof_test(
    dataset: Dataset, curation: Curation, settings: soscc.GofSettings, progress: Progress
) -> soscc.GofTest:
    return SosccScope(dataset.distances, curation.taxonomy, curation.excluded, settings, progress).expand_test()


def _run_soscc(finder_input: FinderInput, progress: Progress) -> FinderReport:
    scope = SosccScope(
        finder_input.distances,
        finder_input.taxonomy,
        finder_input.excluded,
        soscc.GofSettings(**finder_input.settings),
        progress,
    )
    if not len(scope.members):
        return FinderReport()
    # A confirmed entry is never moved, like a trusted one.
    report = scope.run_classifier(
        finder_input.trusted | finder_input.confirmed, np.arange(len(finder_input.marker))
    ).build_report()
    return _map_rows_to_entries(
        report, "soscc", replace(finder_input.marker, members=scope.members), len(finder_input.marker)
    )


def _run_classifier(rule: str, finder_input: FinderInput, progress: Progress) -> FinderReport:
    rank_name = finder_input.settings[RANK_SETTING.name]
    rank = (
        finder_input.taxonomy.choose_working_rank()
        if rank_name is None
        else finder_input.taxonomy.get_rank_index(rank_name)
    )
    return nearest_taxon.classify_unnamed(
        finder_input.distances, finder_input.taxonomy, rank, rule, finder_input.excluded, progress
    )


CLASSIFIERS = frozendict({"mean": "classify", "min": "classify-min", "median": "classify-median"})
"""The finder name for each rule."""

FINDERS = frozendict(
    {
        "evidence": Finder(
            "Evidence",
            "tests each part of a taxon against its core and against the taxa nearby, at every rank",
            evidence.find_mislabelled_entries,
        ),
        "soscc": Finder(
            "SOSCC",
            "Garrity and Lilburn's classifier: one threshold, gof, at one rank",
            _run_soscc,
            (*GOF_SETTINGS, IDS_SETTING),
        ),
        **{
            name: Finder(
                f"Classifier, {rule} rule",
                f"gives each unnamed entry to the taxon at the least {nearest_taxon.RULES[rule]} distance",
                partial(_run_classifier, rule),
                (RANK_SETTING,),
            )
            for rule, name in CLASSIFIERS.items()
        },
    }
)
"""The finders of misfiled entries. A review uses one of them."""
DEFAULT_FINDER = "evidence"

SEQUENCE_CHECKS = frozendict(
    {
        "sequences": Finder(
            "Sequence checks", "finds faults in the sequences themselves", sequence_checks.run_sequence_checks
        )
    }
)
"""Run first, on every marker. An entry with a bad sequence is marked unreliable for the later finders."""

PROJECT_FINDERS: frozendict[str, Callable[[Dataset, Curation, Progress], FinderReport]] = frozendict(
    {
        "names": names.find_name_problems,
        OPINIONS_FINDER: lambda dataset, curation, progress: opinions.find_opinion_conflicts(
            dataset.distances, curation, progress, bool(get_identity_label(dataset.marker))
        ),
    }
)
"""Run once per review, on all entries."""


def validate_finder_settings(method: str, settings: Settings) -> Settings:
    """Return the validated `settings` of the finder `method`. Raise `InputError` if either is invalid."""
    if method not in FINDERS:
        raise InputError(f"there is no finder '{method}'; choose from {', '.join(FINDERS)}")
    return validate_settings(FINDERS[method].settings, settings, method)


def normalise_settings(settings: FinderSettings) -> FinderSettings:
    """Return the validated `settings`, without the finders and the settings that this release does not have."""
    return {
        name: validate_finder_settings(
            name, {setting.name: settings[name].get(setting.name) for setting in finder.settings}
        )
        for name, finder in FINDERS.items()
        if name in settings
    }


def run_review(
    method: str, dataset: Dataset, curation: Curation, settings: FinderSettings, progress: Progress = ignore_progress
) -> Review:
    """Run the sequence checks and the finder `method` on every marker, and then `PROJECT_FINDERS`.

    The findings are sorted by descending confidence.
    """
    selected_finders = {**SEQUENCE_CHECKS, method: FINDERS[method]}
    reports_by_marker = {
        marker.name: _review_marker(selected_finders, dataset, marker, curation, settings, progress)
        for marker in dataset.markers
    }
    reports = [
        marker_reports[name]
        for marker_reports in reports_by_marker.values()
        for name in selected_finders
        if name != method
    ]
    reports += marker_combination.combine_reports(
        {name: marker_reports[method] for name, marker_reports in reports_by_marker.items()},
        curation,
        find_root_markers(dataset.markers),
    )
    for name, find in PROJECT_FINDERS.items():
        report = find(dataset, curation, progress)
        reports.append(replace(report, findings=tuple(replace(finding, finder=name) for finding in report.findings)))
    findings = sorted(
        (
            finding
            for report in reports
            for finding in report.findings
            if not names.is_move_between_spellings(finding, curation.ranks)
        ),
        key=lambda finding: -finding.confidence,
    )
    taxa = tuple(taxon_finding for report in reports for taxon_finding in report.taxa)
    return Review.from_report(method, FinderReport(tuple(findings), taxa), curation)


def _review_marker(
    finders: Mapping[str, Finder],
    dataset: Dataset,
    marker: Marker,
    curation: Curation,
    settings: FinderSettings,
    progress: Progress,
) -> dict[str, FinderReport]:
    """Run `finders` on `marker`, and return each one's report with dataset entry indices."""
    members, organisms = marker.members, dataset.entries.descriptions
    has_all_entries = marker.distances is dataset.get_entry_distances(marker)
    finder_input = FinderInput(
        marker,
        curation.taxonomy if has_all_entries else curation.taxonomy.get_subset(members),
        organisms if has_all_entries else [organisms[entry] for entry in members.tolist()],
        excluded=curation.excluded[members],
        trusted=curation.trusted[members],
        confirmed=curation.get_confirmed_mask(marker.name)[members],
        unreliable=np.zeros(len(members), bool),
        settings={},
        checklist=curation.checklist,
    )
    finder_input = trust_type_species(finder_input)
    reports: dict[str, FinderReport] = {}
    bad_sequence_findings: dict[int, Finding] = {}
    for name, finder in finders.items():
        finder_input = replace(finder_input, settings=validate_settings(finder.settings, settings.get(name, {}), name))
        report = finder.find(finder_input, progress)
        report = drop_explained_placements(
            _map_rows_to_entries(report, name, marker, len(dataset)), bad_sequence_findings, curation.taxonomy
        )
        reports[name] = report
        bad_sequence_findings |= find_unreliable_entries(report.findings, marker, curation)
        finder_input = replace(finder_input, unreliable=np.isin(members, list(bad_sequence_findings)))
    return reports


def _map_rows_to_entries(report: FinderReport, finder_name: str, marker: Marker, entry_count: int) -> FinderReport:
    """Return `report` with marker rows replaced by entry indices, and with the finder and marker set on each
    finding.
    """
    members: Indices = marker.members
    entry_by_row = members.tolist()

    def map_neighbour(row_neighbour: Neighbour) -> Neighbour:
        return (
            row_neighbour
            if row_neighbour.entry < 0
            else Neighbour(entry_by_row[row_neighbour.entry], row_neighbour.distance)
        )

    findings = tuple(
        replace(
            finding,
            entry=entry_by_row[finding.entry],
            inside_neighbour=map_neighbour(finding.inside_neighbour),
            outside_neighbour=map_neighbour(finding.outside_neighbour),
            related_entries=tuple(entry_by_row[row] for row in finding.related_entries),
            finder=finder_name,
            marker=marker.name,
        )
        for finding in report.findings
    )
    taxa = tuple(
        replace(taxon_finding, entries=tuple(entry_by_row[row] for row in taxon_finding.entries), marker=marker.name)
        for taxon_finding in report.taxa
    )
    p_mislabelled = None
    if report.p_mislabelled is not None:
        p_mislabelled = np.full(entry_count, np.nan)
        p_mislabelled[members] = report.p_mislabelled
    return FinderReport(findings, taxa, p_mislabelled)
