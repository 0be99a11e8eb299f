"""One sequence under two or more names: findings of the kind `identical`, in one group for each sequence."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding
from taxoheat.model.evidence.sequences import SharedSequence
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.sequences import Sequences, reverse_complement

_MAX_RELATED_COUNT = 10


def find_duplicates(sequences: Sequences, is_reversed: Mask) -> dict[str, Indices]:
    """Return the entries of each sequence that occurs more than once, keyed by a label derived from its hash."""
    entries = defaultdict(list)
    for entry, residues in enumerate(sequences.residues):
        oriented = reverse_complement(residues) if is_reversed[entry] else residues
        entries[oriented if sequences.is_protein else oriented.replace(b"U", b"T")].append(entry)
    return {
        f"sequence {hashlib.sha256(residues).hexdigest()[:10]}": np.array(duplicates)
        for residues, duplicates in entries.items()
        if len(duplicates) > 1 and residues
    }


def report_identical_sequences(data: FinderInput, duplicates: dict[str, Indices]) -> Iterator[Finding]:
    """Yield the `duplicates` whose names differ, with more confidence at a higher rank. A missing name is ignored."""
    if not duplicates:
        return
    taxonomy, labels = data.taxonomy, list(duplicates)
    starts = np.cumsum([0, *map(len, duplicates.values())])[:-1]
    codes = taxonomy.codes[:, np.concatenate(list(duplicates.values()))]
    min_codes = np.minimum.reduceat(np.where(codes < 0, np.iinfo(np.intp).max, codes), starts, axis=1)
    conflicts = np.maximum.reduceat(codes, starts, axis=1) > min_codes
    for group in np.flatnonzero(conflicts.any(axis=0)).tolist():
        rank = int(conflicts[:, group].argmax())
        entries = [entry for entry in duplicates[labels[group]].tolist() if taxonomy.codes[rank, entry] >= 0]
        names = Counter(taxonomy.paths[entry][rank] for entry in entries).most_common()
        if len(names) == 1:  # one name, with a parent in some lineages and none in others
            continue
        facts = (SharedSequence(taxonomy.ranks[rank], tuple(names)),)
        confidence = 0.4 if rank == len(taxonomy.ranks) - 1 else 0.6
        examples = list({taxonomy.paths[entry][rank]: entry for entry in reversed(entries)}.values())[
            :_MAX_RELATED_COUNT
        ]
        for entry in entries:
            related = tuple(
                example for example in examples if taxonomy.paths[example][rank] != taxonomy.paths[entry][rank]
            )
            yield build_sequence_finding(
                data,
                entry,
                FindingKind.IDENTICAL,
                confidence,
                facts,
                FindingAction.NONE,
                rank=rank,
                group=labels[group],
                related_entries=related,
            )
