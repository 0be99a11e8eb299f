"""The curator's operations on entries, findings and taxa. Each function makes one edit.

A taxon exists as long as it has entries, so an edit of a taxon is an edit of their lineages. It preserves their marks,
and also applies to the excluded ones.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.curation.document import Document
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.finding import PLACEMENT_KINDS, DecisionKey, Finding, FindingAction
from taxoheat.model.taxonomy import Lineage, Taxon, get_lowest_name, list_path_taxa, move_lineage
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, NameRule


def get_name_error(name: str, rule: NameRule = DEFAULT_RULE) -> str:
    """Return the reason why a new taxon cannot be called `name`, or "" if it can."""
    if not name.strip():
        return "A taxon needs a name."
    if not rule.is_name(name):
        return "That is a placeholder, not a name."
    if ";" in name or not name.isprintable():
        return "A name can't hold a semicolon or a control character."
    return ""


def move_entries(document: Document, entries: Iterable[int], taxon: Sequence[str], reason: str = "") -> None:
    """Move `entries` into `taxon`, which may be new. Their names below its rank are preserved."""
    target, entry_list = _validate_target_taxon(document, taxon), list(map(int, entries))
    document.apply_edit(
        f"Move {describe_entries(document, entry_list)} to {target[-1]}",
        _compute_moved_states(document.curation, entry_list, target),
        reason,
    )


def create_taxon(document: Document, entries: Iterable[int], taxon: Sequence[str], reason: str = "") -> None:
    """Create the new `taxon` from `entries`."""
    target, entry_list = _validate_new_taxon(document, taxon), list(map(int, entries))
    label = f"Create {_describe_taxon(document, target)} from {describe_entries(document, entry_list)}"
    document.apply_edit(label, _compute_moved_states(document.curation, entry_list, target), reason)


def split_taxon(document: Document, taxon: Taxon, entries: Iterable[int], name: str, reason: str = "") -> None:
    """Move `entries`, a proper subset of `taxon`, into a new sister taxon called `name`."""
    target, entry_list = _validate_new_taxon(document, (*taxon[:-1], name)), list(map(int, entries))
    if not set() < set(entry_list) < set(document.curation.taxonomy.get_members(taxon).tolist()):
        raise InputError(f"to split {_describe_taxon(document, taxon)}, choose some of its entries, but not all")
    document.apply_edit(
        f"Split {name} from {_describe_taxon(document, taxon)}",
        _compute_moved_states(document.curation, entry_list, target),
        reason,
    )


def rename_taxon(document: Document, taxon: Taxon, name: str, reason: str = "") -> None:
    """Rename `taxon` to `name`. If a sister taxon has that name, they are merged, and the edit is labelled as a
    merge.
    """
    target, rank = _validate_target_taxon(document, (*taxon[:-1], name)), len(taxon) - 1
    if document.curation.find_filed_entries(target):
        merge_taxon(document, taxon, target, reason)
    else:
        label = f"Rename {_describe_taxon(document, taxon)} to {name}"
        _apply_taxon_rename(
            document, taxon, label, lambda lineage: move_lineage(lineage, (*lineage[:rank], name)), reason
        )


def merge_taxon(document: Document, taxon: Taxon, into: Taxon, reason: str = "") -> None:
    if len(into) != len(taxon):
        raise InputError("only taxa of the same rank can merge")
    target = _validate_target_taxon(document, into)
    if target != taxon:
        label = f"Merge {_describe_taxon(document, taxon)} into {target[-1]}"
        _apply_taxon_rename(document, taxon, label, lambda lineage: move_lineage(lineage, target), reason)


def get_reparented_path(taxon: Taxon, parent: Taxon) -> Taxon:
    """Return the path of `taxon` under `parent`. Any ranks between the two are unnamed."""
    return (*parent, *[""] * (len(taxon) - len(parent) - 1), taxon[-1])


def reparent_taxon(document: Document, taxon: Taxon, parent: Taxon, reason: str = "") -> None:
    """Move `taxon` under `parent`, which may be new. It merges with a taxon of the same name there."""
    if len(parent) >= len(taxon):
        raise InputError("a taxon's parent must be of a higher rank")
    target = get_reparented_path(taxon, _validate_target_taxon(document, parent))
    if target != taxon:
        label = f"Put {_describe_taxon(document, taxon)} under {parent[-1]}"
        if document.curation.find_filed_entries(target):
            label += ", merging it with its namesake"
        _apply_taxon_rename(document, taxon, label, lambda lineage: move_lineage(lineage, target), reason)


def reparent_taxa(document: Document, branches: Sequence[tuple[Indices, Lineage]]) -> None:
    """Give several taxa new parents in one edit. `branches` has each taxon's members and its new parent names."""
    old_states = document.curation.states
    states = {
        entry: replace(old_states[entry], lineage=move_lineage(old_states[entry].lineage, parent_names))
        for members, parent_names in branches
        for entry in members.tolist()
    }
    label = "Give a taxon another parent" if len(branches) == 1 else f"Give {len(branches):,} taxa another parent"
    document.apply_edit(label, _add_excluded_members(document.curation, states))


def accept_findings(document: Document, findings: Iterable[Finding], reason: str = "") -> None:
    """Apply the actions of `findings`. A doubtful finding has none, and a stale one is skipped."""
    curation = document.curation
    pending = [finding for finding in findings if curation.states[finding.entry].is_pending(finding)]
    states = curation.compute_accepted_states(pending)
    applied = [finding for finding in pending if finding.entry in states and finding.action is not FindingAction.NONE]
    label = f"Accept {len(applied):,} findings"
    if len({finding.row_key for finding in applied}) == 1:
        label, reason = _format_accept_label(document, applied[0], list(states)), reason or applied[0].evidence
    document.apply_edit(label, _add_excluded_members(curation, states), reason)


def _format_accept_label(document: Document, finding: Finding, entries: Sequence[int]) -> str:
    subject = describe_entries(document, entries)
    if finding.action is FindingAction.EXCLUDE:
        return f"Exclude {subject}"
    if finding.action is FindingAction.REVERSE:
        return f"Reverse {subject}"
    lowest_rank = max((rank for rank, name in enumerate(finding.current) if name != finding.proposed[rank]), default=0)
    target_name = get_lowest_name(
        document.curation.rule.to_path(finding.proposed[: lowest_rank + 1])
    )  # lower names do not change
    if finding.action is FindingAction.RENAME:
        old_name, new_name = finding.current[finding.rank], finding.proposed[finding.rank]
        return f"Put {old_name} under {target_name}" if old_name == new_name else f"Rename {old_name} to {new_name}"
    return f"Move {subject} to {target_name or 'no taxon'}"


def accept_new_taxon(document: Document, findings: Iterable[Finding], taxon: Sequence[str], reason: str = "") -> None:
    """Accept the new taxon that `findings` propose as `taxon`. A lower taxon keeps its name if all its members move."""
    target, curation = _validate_new_taxon(document, taxon), document.curation
    pending = [finding for finding in findings if curation.states[finding.entry].is_pending(finding)]
    states = {}
    covered_taxa = curation.taxonomy.find_covered_taxa(finding.entry for finding in pending)
    for finding in pending:
        path = curation.rule.to_path(finding.current)
        lower_names = (
            name if path[: rank + 1] in covered_taxa else finding.proposed[rank]
            for rank, name in enumerate(finding.current)
            if rank >= len(target)
        )
        states[finding.entry] = curation.states[finding.entry].with_new_placement((*target, *lower_names))
    label = f"Accept new {_describe_taxon(document, target)} for {describe_entries(document, list(states))}"
    document.apply_edit(
        label, _add_excluded_members(curation, states), reason or "".join(finding.evidence for finding in pending[:1])
    )


def reject_findings(document: Document, findings: Iterable[Finding], reason: str = "") -> None:
    """Reject `findings`. A placement finding is not reported again on its marker until the entry moves."""
    finding_list = list(findings)
    states = _apply_decisions(document.curation, finding_list, _add_rejection)
    kinds = {finding.kind for finding in finding_list}
    subject = describe_entries(document, list(states))
    label = (
        f"Keep {subject} as filed" if kinds <= PLACEMENT_KINDS else f"Reject {', '.join(sorted(kinds))} for {subject}"
    )
    document.apply_edit(label, states, reason)


def defer_findings(document: Document, findings: Iterable[Finding]) -> None:
    states = _apply_decisions(
        document.curation, findings, lambda state, key: replace(state, deferred=state.deferred | {key})
    )
    document.apply_edit(f"Defer {describe_entries(document, list(states))}", states)


def _add_rejection(state: EntryState, key: DecisionKey) -> EntryState:
    return replace(state, rejected=state.rejected | {key}, deferred=state.deferred - {key})


def _apply_decisions(
    curation: Curation, findings: Iterable[Finding], decide: Callable[[EntryState, DecisionKey], EntryState]
) -> dict[int, EntryState]:
    states: dict[int, EntryState] = {}
    for finding in findings:
        states[finding.entry] = decide(states.get(finding.entry, curation.states[finding.entry]), finding.decision_key)
    return states


def reopen_entries(document: Document, entries: Iterable[int]) -> None:
    """Clear the rejections and deferrals of `entries`."""
    states = document.curation.states
    decided_entries = (entry for entry in entries if states[entry].rejected or states[entry].deferred)
    _set_marks(document, decided_entries, "Reopen {}", {"rejected": frozenset(), "deferred": frozenset()})


def set_trusted(
    document: Document, entries: Iterable[int], trusted: bool = True, findings: Iterable[Finding] = ()
) -> None:
    """Set `trusted` on `entries`. Trusting a single entry also rejects its placement findings among `findings`."""
    entry_list, curation = list(entries), document.curation
    if trusted and len(entry_list) == 1:
        placement_findings = (
            finding for finding in findings if finding.entry == entry_list[0] and finding.kind in PLACEMENT_KINDS
        )
        state = _apply_decisions(curation, placement_findings, _add_rejection).get(
            entry_list[0], curation.states[entry_list[0]]
        )
        document.apply_edit(
            f"Trust {describe_entries(document, entry_list)}", {int(entry_list[0]): replace(state, trusted=True)}
        )
    else:
        _set_marks(document, entry_list, "Trust {}" if trusted else "Stop trusting {}", {"trusted": trusted})


def set_excluded(document: Document, entries: Iterable[int], excluded: bool = True, reason: str = "") -> None:
    _set_marks(document, entries, "Exclude {}" if excluded else "Restore {}", {"excluded": excluded}, reason)


def set_note(document: Document, entries: Iterable[int], text: str) -> None:
    text = " ".join(text.split())
    _set_marks(document, entries, "Note on {}" if text else "Remove the note on {}", {"note": text}, text)


def revert_to_loaded(document: Document) -> None:
    """Restore the loaded lineages and exclusions, as a new edit. Notes and trust marks are preserved."""
    states = {
        entry: replace(
            current if current.lineage == initial.lineage else current.with_new_placement(initial.lineage),
            excluded=initial.excluded,
        )
        for entry, (current, initial) in enumerate(zip(document.curation.states, document.loaded.states, strict=True))
        if current.has_different_placement(initial)
    }
    document.apply_edit("Go back to the taxonomy as loaded", states)


def _validate_target_taxon(document: Document, taxon: Sequence[str]) -> Taxon:
    target = tuple(taxon)
    if not 0 < len(target) <= len(document.curation.ranks) or not document.curation.rule.is_name(target[-1]):
        raise InputError(f"'{';'.join(target)}' does not end in the name of a taxon at one of this taxonomy's ranks")
    name_error = "" if target in document.curation.taxonomy else get_name_error(target[-1], document.curation.rule)
    if name_error:
        raise InputError(name_error)
    return target


def _validate_new_taxon(document: Document, taxon: Sequence[str]) -> Taxon:
    target = _validate_target_taxon(document, taxon)
    if target in document.curation.taxonomy:
        raise InputError(f"{_describe_taxon(document, target)} exists already")
    return target


def _compute_moved_states(curation: Curation, entries: list[int], target: Taxon) -> dict[int, EntryState]:
    old_states, paths, path = curation.states, curation.taxonomy.paths, curation.rule.to_path(target)
    moved_entries = (entry for entry in entries if old_states[entry].excluded or paths[entry][: len(target)] != path)
    move_state = cache(
        lambda state: state.with_new_placement(move_lineage(state.lineage, target))
    )  # many entries share a state
    return _add_excluded_members(curation, {entry: move_state(old_states[entry]) for entry in moved_entries})


def _add_excluded_members(curation: Curation, states: dict[int, EntryState]) -> dict[int, EntryState]:
    """Return `states` plus the excluded members of each taxon that is renamed, or moved entirely to another parent."""
    excluded_entries = np.flatnonzero(curation.excluded).tolist()
    covered_taxa = (
        curation.taxonomy.find_covered_taxa(entry for entry in states if not states[entry].excluded)
        if excluded_entries
        else set()
    )
    if not covered_taxa:
        return states
    targets: dict[Taxon, set[Taxon]] = defaultdict(set)
    for entry, state in states.items():
        for taxon in covered_taxa.intersection(list_path_taxa(curation.taxonomy.paths[entry])):
            rank = len(taxon) - 1
            is_same_taxon = state.lineage[rank] == taxon[-1] or (rank, taxon[-1]) in state.former_names
            targets[taxon].add(state.lineage[: rank + 1] if is_same_taxon else ())
    excluded_states = {}
    for entry in excluded_entries:
        state = curation.states[entry]
        for taxon in list_path_taxa(curation.rule.to_path(state.lineage)):
            if len(targets[taxon]) == 1 and () not in targets[taxon]:
                state = state.with_renamed_taxon(move_lineage(state.lineage, min(targets[taxon])), len(taxon) - 1)
                excluded_states[entry] = state
    return excluded_states | states


def _apply_taxon_rename(
    document: Document, taxon: Taxon, label: str, transform: Callable[[Lineage], Lineage], reason: str
) -> None:
    old_states, entries = (
        document.curation.states,
        document.curation.find_filed_entries(_validate_target_taxon(document, taxon)),
    )
    if not entries:
        raise InputError(f"there is no taxon '{';'.join(taxon)}'")
    rename_state = cache(
        lambda state: state.with_renamed_taxon(transform(state.lineage), len(taxon) - 1)
    )  # many share a state
    document.apply_edit(label, {entry: rename_state(old_states[entry]) for entry in entries}, reason)


def _set_marks(
    document: Document, entries: Iterable[int], label: str, marks: Mapping[str, Any], reason: str = ""
) -> None:
    old_states, mark_state = document.curation.states, cache(partial(replace, **marks))  # many entries share a state
    states = {int(entry): mark_state(old_states[entry]) for entry in entries}
    document.apply_edit(label.format(describe_entries(document, list(states))), states, reason)


def describe_entries(document: Document, entries: Sequence[int]) -> str:
    """Return the id of a single entry, or else the count of `entries`."""
    return document.dataset.ids[entries[0]] if len(entries) == 1 else format_count(len(entries))


def _describe_taxon(document: Document, taxon: Taxon) -> str:
    return f"{document.curation.ranks[len(taxon) - 1]} {taxon[-1]}"
