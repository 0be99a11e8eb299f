"""The content of `report.html`."""

import hashlib
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path, PurePath

from taxoheat.core.plurals import format_count
from taxoheat.formats.exports.reports.html_page import HtmlCommand, HtmlFigures, HtmlPart, HtmlTable, write_page
from taxoheat.model.finding import PLACEMENT_KINDS, FinderReport, Finding, FindingAction, FindingKind, TaxonFindingKind
from taxoheat.model.taxonomy import Lineage, format_lineage, trim_unnamed_ranks
from taxoheat.workflows import orders
from taxoheat.workflows.finders import FINDERS
from taxoheat.workflows.outputs.edit_summary import summarise_edit
from taxoheat.workflows.outputs.export import CurationResults

_MAX_HASHED_BYTES = 100_000_000  # reading a larger file again would delay the run
_MAX_IDS_PER_CELL = 5  # further ids are elided
_MAX_OUTCOMES_PER_EDIT = 200  # so that one edit cannot fill the table
_MAX_LINEAGES_PER_GROUP = 3  # a group is one row of findings


def write_report(path: Path, results: CurationResults, before: bytes | None, after: bytes | None) -> None:
    """Write the HTML report to `path`. `before` and `after` are the PNG figures of the two stages."""
    report = results.review.report if results.review else FinderReport()
    no_review_text = "" if results.review else "No finder was run."
    sections: dict[str, list[HtmlPart]] = {
        "Heatmap": _build_figure_section(results, before, after),
        "Changes": _build_changes_section(results),
        "Findings": _build_findings_section(results, report, no_review_text),
        "Split taxa": [_build_taxa_table(results, report, True, no_review_text)],
        "Other findings about taxa": [_build_taxa_table(results, report, False, no_review_text)],
        "Inputs and settings": _build_inputs_section(results),
    }
    title = f"Curation of {results.dataset.name or 'a data set'}"
    byline = f"Written by Taxoheat {_get_version()} on {_format_timestamp(datetime.now())}."
    write_page(path, title, byline, _compute_counts(results, report), sections)


def _compute_counts(results: CurationResults, report: FinderReport) -> dict[str, int]:
    counts = {"entries": len(results.dataset)}
    if results.review:
        kind_counts = Counter(finding.kind for finding in report.findings)
        counts |= {
            kind.value: kind_counts[kind] for kind in FindingKind if kind_counts[kind] or kind in PLACEMENT_KINDS
        }
        counts["split taxa"] = sum(finding.kind is TaxonFindingKind.SPLIT for finding in report.taxa)
    states = zip(results.loaded.states, results.proposed.states, strict=True)
    changed_count = sum(final.has_different_placement(initial) for initial, final in states)
    counts["entries changed" if results.proposed.states == results.curated.states else "would change"] = changed_count
    return counts


def _get_version() -> str:
    try:
        return version("taxoheat")
    except PackageNotFoundError:
        return "(of unknown version)"


def _format_timestamp(timestamp: datetime) -> str:
    return f"{timestamp.astimezone():%Y-%m-%d %H:%M %z}"


def _build_figure_section(results: CurationResults, before: bytes | None, after: bytes | None) -> list[HtmlPart]:
    outcome = "as edited" if results.proposed.states == results.curated.states else "with every proposal accepted"
    captions: Mapping[str, bytes | None] = {"Before: as filed": before, f"After: {outcome}": after}
    if before == after:
        captions = {"Before and after: no entry has changed its taxon": before}
    images = {caption: png for caption, png in captions.items() if png}
    if not images:
        return ["The heatmap was not drawn."]
    return [
        "An entry that is filed in the wrong taxon shows as a stripe. Click a figure to enlarge it.",
        HtmlFigures(images),
    ]


def _format_lineage_suffix(results: CurationResults, lineage: Lineage, rank: int) -> str:
    """Format `lineage` from the last name above `rank`. Higher names are equal in the current and proposed lineages."""
    start = max(len(trim_unnamed_ranks(results.curated.rule.to_path(lineage)[:rank])) - 1, 0)
    return ("…;" if start else "") + format_lineage(lineage[start:])


def _format_proposal(results: CurationResults, finding: Finding) -> str:
    action_labels = {
        FindingAction.NONE: "no change",
        FindingAction.EXCLUDE: "exclude",
        FindingAction.REVERSE: "reverse complement",
    }
    text = (
        action_labels.get(finding.action)
        or _format_lineage_suffix(results, finding.proposed, finding.rank)
        or "unnamed"
    )
    return f"{text} ({finding.new_taxon})" if finding.new_taxon else text


def _format_entries(results: CurationResults, entries: Sequence[int]) -> str:
    ids = results.dataset.ids
    if len(entries) == 1:
        return f"{ids[entries[0]]}\n{results.dataset.entries.descriptions[entries[0]]}".strip()
    ellipsis = ", …" if len(entries) > _MAX_IDS_PER_CELL else ""
    return f"{format_count(len(entries))}\n{', '.join(ids[entry] for entry in entries[:_MAX_IDS_PER_CELL])}{ellipsis}"


def _join_distinct(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    overflow = (
        [f"and {len(distinct) - _MAX_LINEAGES_PER_GROUP:,} more"] if len(distinct) > _MAX_LINEAGES_PER_GROUP else []
    )
    return "\n".join(distinct[:_MAX_LINEAGES_PER_GROUP] + overflow)


def _build_findings_section(results: CurationResults, report: FinderReport, no_review_text: str) -> list[HtmlPart]:
    groups: dict[object, list[Finding]] = defaultdict(list)
    for index, finding in enumerate(report.findings):
        groups[(finding.finder, finding.marker, finding.group) if finding.group else index].append(finding)
    has_markers = len(results.dataset.markers) > 1
    rows = []
    for group in groups.values():
        first = group[0]
        rows.append(
            [
                _format_entries(results, [finding.entry for finding in group]),
                f"{first.kind}\n{first.marker}" if has_markers else first.kind.value,
                results.curated.ranks[first.rank],
                f"{first.confidence:.2f}",
                _join_distinct([_format_lineage_suffix(results, finding.current, finding.rank) for finding in group]),
                _join_distinct([_format_proposal(results, finding) for finding in group]),
                first.evidence,
            ]
        )
    header = ("entries", "kind", "rank", "confidence", "filed as", "proposed", "evidence")
    table = HtmlTable(header, rows, no_review_text or "None awaits a decision.", "findings.tsv has them all.")
    return ["These await a curator's decision. The most certain comes first.", table] if rows else [table]


def _build_taxa_table(results: CurationResults, report: FinderReport, is_split: bool, no_review_text: str) -> HtmlTable:
    ranks = results.curated.ranks
    rows = [
        [
            finding.taxon[-1],
            ranks[len(finding.taxon) - 1],
            finding.kind.value,
            finding.detail,
            format_lineage(finding.taxon[:-1]),
        ]
        for finding in report.taxa
        if (finding.kind is TaxonFindingKind.SPLIT) == is_split
    ]
    return HtmlTable(
        ("taxon", "rank", "kind", "detail", "parent"), rows, no_review_text or "None.", "taxa.tsv has them all."
    )


def _build_changes_section(results: CurationResults) -> list[HtmlPart]:
    edits = results.log.edits
    # An author is an account name, which is informative only if there are several.
    has_authors = len({edit.author for edit in edits} - {""}) > 1
    rows = []
    for edit in edits:
        outcomes = summarise_edit(edit)
        timestamp = (
            f"{_format_timestamp(edit.timestamp)}\n{edit.author}" if has_authors else _format_timestamp(edit.timestamp)
        )
        for index, (before, after, entries) in enumerate(outcomes[:_MAX_OUTCOMES_PER_EDIT]):
            label, reason, time = ("", "", "") if index else (edit.label, edit.reason, timestamp)
            rows.append([label, _format_entries(results, entries), before, after, reason, time])
        omitted_count = sum(len(outcome.entries) for outcome in outcomes[_MAX_OUTCOMES_PER_EDIT:])
        if omitted_count:
            rows.append(["", f"and {omitted_count:,} more", "", "", "", ""])
    header = ("edit", "entries", "from", "to", "why", "when")
    table = HtmlTable(header, rows, "No edit has been made.", "The change log has them all.")
    parts: list[HtmlPart] = (
        ["The edits, oldest first. Only the names that changed are shown.", table] if rows else [table]
    )
    if results.proposed.states != results.curated.states:
        parts.append("taxonomy.tsv also has the proposals that are listed under Findings.")
    return parts


def _redact_directories(argument: str) -> str:
    """Elide the directories of a path that is absolute or contains `..`, since they could reveal the user's name."""
    text = re.sub(r"^(--[\w-]+=|-\w)", "", argument)
    path = PurePath(text)
    return f"{argument.removesuffix(text)}…/{path.name}" if path.anchor or ".." in path.parts else argument


def _build_notice_rows(results: CurationResults) -> list[list[str]]:
    """Return a row for each notice, with the directories of input file paths removed."""
    name_pattern = "|".join(re.escape(path.name) for path in results.dataset.sources)
    directory_pattern = re.compile(rf"(?<![^\s'])(?:[A-Za-z]:|\.\.|~)?[/\\][^:\n]*?(?=(?:{name_pattern})[:,])")
    return [[directory_pattern.sub("", notice) if name_pattern else notice] for notice in results.notices]


def _build_file_row(path: Path) -> list[str]:
    try:
        status, digest = path.stat(), "not computed for a file of this size"
        if not path.is_file():  # reading a pipe would block
            raise FileNotFoundError
        if status.st_size <= _MAX_HASHED_BYTES:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return [path.name, "", "", "the file can no longer be read"]
    return [path.name, f"{status.st_size:,}", _format_timestamp(datetime.fromtimestamp(status.st_mtime)), digest]


def _build_inputs_section(results: CurationResults) -> list[HtmlPart]:
    dataset, settings, review = results.dataset, results.settings, results.review
    parts: list[HtmlPart] = []
    if results.command:
        parts += ["The run's command:", HtmlCommand(shlex.join(map(_redact_directories, results.command)))]
    if dataset.sources:
        files = HtmlTable(("file", "bytes", "modified", "SHA-256"), [_build_file_row(path) for path in dataset.sources])
        parts += ["The input files, as they were when this report was written:", files]
    rows = [
        ["data", dataset.name, ""],
        ["distances", results.measure, ""],
        ["ranks", ", ".join(results.curated.ranks), ""],
        ["trusted entries", f"{results.curated.trusted.sum():,}", ""],
        ["excluded entries", f"{results.curated.excluded.sum():,}", ""],
    ]
    if review:
        rows.append(["finder", FINDERS[review.method].title, f"--method {review.method}"])
    if results.gof:
        rank = results.curated.ranks[results.gof.rank]
        rows += [
            ["gof percentile", f"{settings.percentile:g}", f"--percentile {settings.percentile:g}"],
            ["gof neighbour", str(settings.neighbour), f"--neighbour {settings.neighbour}"],
            ["gof rank", rank, f"--rank {shlex.quote(rank)}"],
            ["gof", f"{results.gof.gof:.6g}", ""],
        ]
        if settings.ids:
            rows.append(["gof entries", f"only {len(settings.ids):,}", "--taxon NAME"])
    order = results.ordering.name
    rows.append(["order", orders.get_order_title(order), f"--order {order}" if order in orders.ORDERS else ""])
    parts += ["The settings:", HtmlTable(("setting", "value", "option of taxoheat curate"), rows)]
    if results.notices:
        parts += ["What was noted on reading:", HtmlTable(("notice",), _build_notice_rows(results))]
    return parts
