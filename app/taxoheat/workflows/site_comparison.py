"""Site-by-site comparison of an entry with two taxa, or of several entries with their consensus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.output.atomic_write import open_text_output, write_table
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.finding import SEQUENCE_KINDS, Finding, FindingAction
from taxoheat.model.marker import Marker
from taxoheat.model.sequences import Alignment
from taxoheat.model.taxonomy import Taxon
from taxoheat.sequence.genetic_code import ReadingFrame, detect_reading_frame
from taxoheat.sequence.sites.comparison import FIRST, GAP, INDEFINITE, NEITHER, SECOND, SiteComparison, compare_sites
from taxoheat.sequence.sites.sides import ComparisonSide, choose_sides, sort_by_distance
from taxoheat.workflows.aligned_rows import align_entries, check_alignable, filter_marker_members, get_marker_mask

MEMBERS_PER_SIDE = 5  # the nearest members are selected
MAX_ROW_COUNT = 10_000
ROW_COLUMNS = ("id", "side", "length", "ambiguities", "overlap", "differences", "identity")
SITE_COLUMNS = ("column", "position", "residue", "first_side", "second_side", "matches")
PROFILE_COLUMNS = ("position", "column", "first_side", "second_side")
COMPARISON_FILES = "alignment.fasta", "sequences.tsv", "diagnostic_sites.tsv", "identity.tsv"
_VOTE_LABELS = frozendict({FIRST: "first", SECOND: "second", NEITHER: "neither", INDEFINITE: ""})


@dataclass(frozen=True, eq=False)
class EntryComparison:
    """A comparison in the active marker of `dataset`.

    `entries` has the entry index of each row of `sites`. `marked_site` is the site that a finding refers to.
    """

    dataset: Dataset
    entries: Indices
    sites: SiteComparison
    sides: tuple[ComparisonSide, ...] = ()
    marked_site: int | None = None

    @cached_property
    def row_sides(self) -> Indices:
        """The side index of each row, or -1. Shape (rows,)."""
        sides = np.full(len(self.entries), -1)
        for side, rows in enumerate(self.sites.sides):
            sides[rows] = side
        return sides

    @cached_property
    def lengths_and_ambiguities(self) -> tuple[Indices, Indices]:
        """The counts in the input sequences. A row of a computed alignment may lack inserted residues."""
        marker = self.dataset.marker
        if marker.sequences is None:
            return self.sites.lengths, self.sites.ambiguity_counts
        input_sequences = marker.sequences.get_subset(self.dataset.get_marker_rows(marker)[self.entries])
        return input_sequences.compute_lengths(), input_sequences.count_ambiguities()

    @cached_property
    def _positions(self) -> Indices:
        """The number of the subject's residues at or before each site. Shape (sites,)."""
        return (self.sites.alignment.residues[self.sites.subject] != GAP).cumsum()

    def format_summary(self) -> str:
        has_several_markers = len(self.dataset.markers) > 1
        return (
            f"{self.dataset.marker.name}: {self._describe_result()}" if has_several_markers else self._describe_result()
        )

    def _describe_result(self) -> str:
        sites = self.sites
        if sites.subject is None:
            count_text, variable_count = (
                format_count(len(self.entries), "sequence", "sequences"),
                np.count_nonzero(sites.variability),
            )
            return (
                f"{count_text}, compared with their consensus. {variable_count:,} of {len(sites.columns):,} sites vary."
            )
        if len(self.sides) < 2:
            return "There are no two groups to compare this entry with."
        first, second = (f"{side.name} ({side.role})" for side in self.sides)
        if not len(sites.diagnostic_sites):
            return f"No site tells {first} from {second}."
        votes = np.bincount(sites.votes, minlength=4)
        text = (
            f"Of {format_count(len(sites.diagnostic_sites), 'diagnostic site', 'diagnostic sites')}, the entry matches "
            f"{first} at {votes[FIRST]:,} and {second} at {votes[SECOND]:,}."
        )
        other_count = votes[NEITHER] + votes[INDEFINITE]
        return f"{text} At {other_count:,} it has another residue, or none." if other_count else text

    def build_row_table(self) -> list[tuple[object, ...]]:
        """Return the values of `ROW_COLUMNS` for each row."""
        sites = self.sites
        sides = [self.sides[side].role if side >= 0 else "" for side in self.row_sides.tolist()]
        statistics = *self.lengths_and_ambiguities, sites.overlaps, sites.difference_counts, sites.identities.round(5)
        return list(zip(sites.alignment.ids, sides, *(values.tolist() for values in statistics), strict=True))

    def build_site_table(self) -> list[tuple[object, ...]]:
        """Return the values of `SITE_COLUMNS` for each diagnostic site. Columns and positions are 1-based."""
        sites, table = self.sites, list[tuple[object, ...]]()
        for site, vote in zip(sites.diagnostic_sites.tolist(), sites.votes.tolist(), strict=True):
            subject_residue = chr(sites.alignment.residues[sites.subject, site])
            letters = (self._get_residue_letters(site, rows) for rows in sites.sides)
            table.append(
                (
                    int(sites.columns[site]) + 1,
                    int(self._positions[site]),
                    subject_residue,
                    *letters,
                    _VOTE_LABELS[vote],
                )
            )
        return table

    def _get_residue_letters(self, site: int, rows: Indices) -> str:
        alphabet, states = self.sites.alignment.alphabet, set(self.sites.states[rows, site].tolist())
        return "".join(letters[0] for state, letters in enumerate(alphabet) if state in states)

    def build_profile_table(self) -> list[tuple[object, ...]]:
        """Return `PROFILE_COLUMNS`: the local identity to each side at each unambiguous residue of the subject."""
        if not self.sides:
            return []
        sites = np.flatnonzero(self.sites.is_compared[self.sites.subject])
        profiles = np.full((2, len(sites)), np.nan)
        profiles[: len(self.sides)] = self.sites.profiles[:, sites].round(5)
        positions, columns = self._positions[sites], self.sites.columns[sites] + 1
        return list(zip(positions.tolist(), columns.tolist(), *profiles.tolist(), strict=True))


def find_sides_and_neighbours(
    dataset: Dataset, curation: Curation, entry: int, findings: Sequence[Finding], other_taxon: Taxon = ()
) -> tuple[list[ComparisonSide], Indices]:
    """Return the sides of `entry` according to its first finding, and all its neighbours, nearest first.

    An entry that a finding would move or exclude is not representative of its taxon, so it is on neither side.
    """
    if not get_marker_mask(dataset)[entry]:
        raise InputError(f"{dataset.ids[entry]} is not in the marker {dataset.marker.name}")
    neighbours = sort_by_distance(dataset.distances, entry, ~curation.excluded)
    flagged_entries = [
        finding.entry for finding in findings if finding.is_exclusion or finding.action is FindingAction.REFILE
    ]
    candidates = neighbours[~np.isin(neighbours, flagged_entries)]
    sides = choose_sides(entry, candidates, curation.taxonomy, _find_first_finding(entry, findings), other_taxon)
    is_in_marker = get_marker_mask(dataset)
    return [side for side in sides if is_in_marker[side.members].all()], neighbours


def _find_first_finding(entry: int, findings: Sequence[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.entry == entry), None)


def compare_entry(
    dataset: Dataset,
    curation: Curation,
    entry: int,
    findings: Sequence[Finding] = (),
    other_taxon: Taxon = (),
    progress: Progress = ignore_progress,
) -> EntryComparison:
    """Compare `entry`, in the middle row, with the nearest members of its first side above and its second side below.

    The finding's marker is used if the finding is about a sequence, or if `entry` is not in the active marker.
    """
    finding = _find_first_finding(entry, findings)
    if finding and finding.marker and (finding.kind in SEQUENCE_KINDS or not get_marker_mask(dataset)[entry]):
        dataset = replace(dataset, active_marker_index=dataset.get_marker_index(finding.marker))
    check_alignable(dataset.marker)
    full_sides, _ = find_sides_and_neighbours(dataset, curation, entry, findings, other_taxon)
    if other_taxon and not any(side.role == "other" for side in full_sides):
        raise InputError(f"{other_taxon[-1]} has no other entry to compare {dataset.ids[entry]} with")
    sides = [side._replace(members=side.members[:MEMBERS_PER_SIDE]) for side in full_sides]
    above, below, *_ = [side.members for side in sides] + [np.empty(0, np.intp)] * 2
    entries, subject = np.concatenate([above[::-1], [entry], below]), len(above)
    rows = [np.arange(subject)[::-1], np.arange(subject + 1, len(entries))]
    sites = compare_sites(align_entries(dataset, entries, progress), subject, rows[: len(sides)])
    marked_site = None
    if finding and finding.site is not None and finding.marker in ("", dataset.marker.name):
        cumulative_residues = (sites.alignment.residues[subject] != GAP).cumsum()
        marked_site = int(np.searchsorted(cumulative_residues, finding.site + 1))
    return EntryComparison(dataset, entries, sites, tuple(sides), marked_site)


def compare_entries(dataset: Dataset, entries: Indices, progress: Progress = ignore_progress) -> EntryComparison:
    """Compare `entries` with their consensus. Entries that are not in the active marker are omitted."""
    check_alignable(dataset.marker)
    members = filter_marker_members(dataset, entries)
    if len(members) > MAX_ROW_COUNT:
        raise InputError(f"at most {MAX_ROW_COUNT:,} sequences can be compared at once, got {len(members):,}")
    return EntryComparison(dataset, members, compare_sites(align_entries(dataset, members, progress)))


def find_site_coding(marker: Marker, sites: SiteComparison) -> ReadingFrame | None:
    """Return the genetic code and the codon phases of `sites`, or None if `marker` is not protein-coding."""
    if marker.alignment is None:
        return detect_reading_frame(sites.alignment)
    cache = marker.distances.cache
    if "coding" not in cache:
        cache["coding"] = detect_reading_frame(marker.alignment)
    coding: ReadingFrame | None = cache["coding"]
    return coding and replace(coding, phases=coding.phases[sites.columns])


def translate_comparison(sites: SiteComparison, coding: ReadingFrame) -> SiteComparison:
    """Return `sites` with one amino acid per codon, at the codon's middle column. A stop codon is `*`."""
    middle_sites = np.flatnonzero(coding.phases == 1)
    letters = coding.translate_rows(sites.alignment.residues).take(middle_sites, axis=1)
    letters[letters == 0] = GAP
    return replace(sites, alignment=Alignment(sites.alignment.ids, letters), columns=sites.columns[middle_sites])


def write_comparison(
    comparison: EntryComparison, output_directory: Path, overwrite_policy: OverwritePolicy
) -> tuple[str, ...]:
    """Write `COMPARISON_FILES` to `output_directory`, and return notices. An unknown identity is an empty cell."""
    tables = (
        (ROW_COLUMNS, comparison.build_row_table()),
        (SITE_COLUMNS, comparison.build_site_table()),
        (PROFILE_COLUMNS, comparison.build_profile_table()),
    )
    notices: tuple[str, ...] = ()
    with overwrite_policy.write_staged_directory(output_directory, COMPARISON_FILES) as staging_directory:
        with open_text_output(staging_directory / COMPARISON_FILES[0]) as file:
            file.write(format_fasta(comparison.sites))
        for name, (header, rows) in zip(COMPARISON_FILES[1:], tables, strict=True):
            cells = ([None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row] for row in rows)
            notices += write_table(staging_directory / name, header, cells)
    return notices


def format_fasta(sites: SiteComparison) -> str:
    rows = zip(sites.alignment.ids, sites.alignment.residues, strict=True)
    return "".join(f">{name}\n{row.tobytes().decode()}\n" for name, row in rows)
