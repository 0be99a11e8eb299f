"""Grouping the sequence files of an archive by gene, and finding those that only repeat other files' records.

Two files hold different genes if their names say so, if one is protein and the other is not, or if the ids that they
share have unrelated sequences. Among several genes, a file belongs to the one whose sequences resemble its own.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, product
from pathlib import PurePosixPath

from taxoheat.formats.detection import DetectedFile
from taxoheat.formats.sequences.markers import SequencesByMarker
from taxoheat.formats.taxonomies.columns.column_types import contains_gene_names, contains_multiple_genes
from taxoheat.model.sequences import Alignment, AnySequences

_COMPARED_RECORD_COUNT = 5
_COMPARED_RESIDUE_COUNT = 2000
_SEARCHED_RESIDUE_COUNT = 20_000
_MIN_SHARED_KMER_FRACTION = 0.02  # sequences of 75% identity share 3% of their 12-mers

type RecordKey = tuple[str, str]
"""The marker that the file names, if any, and the id."""


@dataclass(frozen=True, eq=False)
class SequenceFile:
    """A member of an archive, with its sequences by marker. The key is "" unless the member names markers."""

    file: DetectedFile
    markers: SequencesByMarker

    @property
    def sequences(self) -> AnySequences:
        return next(iter(self.markers.values()))

    @cached_property
    def records(self) -> dict[RecordKey, bytes]:
        """The residues without gaps, and with T for U."""
        return {
            (marker, name): residues.replace(b"U", b"T")
            for marker, sequences in self.markers.items()
            for name, residues in zip(sequences.ids, sequences.unaligned.residues, strict=True)
        }

    @cached_property
    def gene(self) -> str:
        """The one gene that the file name mentions, or else the one that its directory mentions, or ""."""
        for component in reversed(PurePosixPath(self.file.name).parts):
            genes = [word for word in re.split(r"[\W_]+", component) if contains_gene_names([word])]
            if genes:
                return "" if contains_multiple_genes(genes) else genes[0]
        return ""

    @property
    def priority(self) -> tuple[bool, int, int]:
        """The sort key that puts a file before its copies: an alignment, then more records, then more residues."""
        is_aligned = isinstance(self.sequences, Alignment) and bool((self.sequences.residues == ord("-")).any())
        return not is_aligned, -len(self.records), -sum(map(len, self.records.values()))


@dataclass(eq=False)
class GeneGroup:
    """The `files` of one gene, and the files that are `copies` of their records. `owners` has each record's file."""

    files: list[SequenceFile] = field(default_factory=list)
    copies: list[SequenceFile] = field(default_factory=list)
    owners: dict[RecordKey, SequenceFile] = field(default_factory=dict)
    gene: str = ""
    conflict: tuple[str, SequenceFile, SequenceFile] | None = None  # an id with different sequences in two files

    def can_include(self, member: SequenceFile) -> bool:
        """Return whether nothing shows that `member` holds another gene."""
        is_protein = member.sequences.is_protein
        if is_protein != self.files[0].sequences.is_protein:
            return False
        shared_keys = list(islice(filter(self.owners.__contains__, member.records), _COMPARED_RECORD_COUNT))
        pairs = [(member.records[key], self.owners[key].records[key]) for key in shared_keys]
        if pairs and all(first == second for first, second in pairs):
            return True
        if contains_multiple_genes([self.gene, member.gene]):
            return False
        return not pairs or any(_are_related(*pair, is_protein) for pair in pairs)

    def has_evidence_for(self, member: SequenceFile) -> bool:
        """Return whether `member`, which the group can include, shares its gene name, an id or related sequences."""
        if (self.gene and self.gene == member.gene) or not self.owners.keys().isdisjoint(member.records):
            return True
        samples = (
            [residues[:_SEARCHED_RESIDUE_COUNT] for residues in islice(file.records.values(), _COMPARED_RECORD_COUNT)]
            for file in (self.files[0], member)
        )
        return any(_are_related(first, second, member.sequences.is_protein) for first, second in product(*samples))

    def add_file(self, member: SequenceFile) -> None:
        repeat_count = 0
        for key, residues in member.records.items():
            owner = self.owners.setdefault(key, member)
            if owner is not member:
                other = owner.records[key]
                repeat_count += residues in other or other in residues  # a copy may be trimmed
                if residues != other and not self.conflict:
                    self.conflict = key[1], owner, member
        (self.copies if repeat_count == len(member.records) else self.files).append(member)
        self.gene = self.gene or member.gene


def _are_related(first: bytes, second: bytes, is_protein: bool) -> bool:
    kmer_length = 5 if is_protein else 12
    smaller, larger = sorted((first, second), key=len)
    starts = range(min(len(smaller), _COMPARED_RESIDUE_COUNT) - kmer_length + 1)
    shared_count = sum(smaller[start : start + kmer_length] in larger for start in starts)
    return smaller in larger or shared_count > _MIN_SHARED_KMER_FRACTION * len(starts)


def _assign_to_groups(members: list[SequenceFile], max_group_count: int, is_strict: bool) -> list[GeneGroup] | None:
    """Return the groups of `members`, or None if they exceed `max_group_count`.

    With `is_strict`, a file that no group has evidence for is deferred for as long as other files can be assigned.
    """
    groups: list[GeneGroup] = []
    while members:
        deferred = []
        for member in members:
            # A group that has the same gene name is preferred to one that merely has no evidence against it.
            by_name = sorted(groups, key=lambda group: group.gene != member.gene)
            candidates = [group for group in by_name if group.can_include(member)]
            matches = (group for group in candidates if not is_strict or group.has_evidence_for(member))
            if not candidates:
                if len(groups) == max_group_count:
                    return None
                groups.append(GeneGroup())
                groups[-1].add_file(member)
            elif match := next(matches, None):
                match.add_file(member)
            else:
                deferred.append(member)
        members, is_strict = deferred, len(deferred) < len(members)
    return groups


def group_by_gene(members: list[SequenceFile], max_group_count: int) -> list[GeneGroup] | None:
    """Return the groups of `members` in descending order of record count, or None if they exceed `max_group_count`."""
    by_priority = sorted(members, key=lambda member: member.priority)
    groups = _assign_to_groups(by_priority, max_group_count, is_strict=False)
    if groups and len(groups) > 1:  # a file may have joined the wrong gene because it shares no id with it
        groups = _assign_to_groups(by_priority, max_group_count, is_strict=True)
    if groups is None:
        return None
    indices = {member: index for index, member in enumerate(members)}
    for group in groups:
        group.files.sort(key=indices.__getitem__)
    return sorted(groups, key=lambda group: (-len(group.owners), indices[group.files[0]]))
