"""Building the overwrite policy for the outputs of a project or of plain input files."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from taxoheat.curation.document import Document
from taxoheat.formats.exports.reports.change_log import format_state
from taxoheat.formats.output.overwrite_policy import OverwritePolicy


def _compute_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def build_file_policy(inputs: Iterable[Path], overwrite: bool = False) -> OverwritePolicy:
    """Return a policy that protects `inputs`, with an origin derived from their file names."""
    paths = tuple(inputs)
    return OverwritePolicy(paths, overwrite, origin=_compute_digest(sorted(path.name for path in paths)))


def with_input_revision(overwrite_policy: OverwritePolicy) -> OverwritePolicy:
    """Return the policy for outputs that contain a curator's decisions from the input files.

    Only a run on the same inputs may replace those outputs without `overwrite`.
    """
    return replace(overwrite_policy, revision=overwrite_policy.revision or overwrite_policy.origin)


def build_document_policy(document: Document, overwrite: bool = False) -> OverwritePolicy:
    """Return a policy under which `document` may replace its own earlier exports.

    A revision hashes the content of the edits and not their timestamps, so that a script can be run again.
    """
    revisions = [""]
    for edit in document.history.edits:
        first_state = next(iter(edit.after.values()), None)
        outcome = format_state(first_state) if first_state else ""
        revisions.append(_compute_digest(revisions[-1], edit.label, edit.reason, list(edit.after), outcome))
    overwrite_policy = build_file_policy(document.dataset.sources, overwrite)
    return replace(
        overwrite_policy, revision=revisions[document.history.position], known_revisions=frozenset(revisions)
    )
