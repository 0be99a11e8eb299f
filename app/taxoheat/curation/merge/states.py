"""The merge of all entries' states, once their data and ranks are matched to ours."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from taxoheat.core.progress import Progress
from taxoheat.curation.document import DataExtension, Document
from taxoheat.curation.history import CurationWork, Edit, EditOrigin, History, MergeCredit
from taxoheat.curation.merge.decisions import FieldChange, TheirEntry, TheirHistory, collect_field_changes
from taxoheat.curation.merge.entry import EntryMerge
from taxoheat.curation.merge.lineages import LineageMerge, find_differing_ranks
from taxoheat.curation.merge.markers import map_to_markers
from taxoheat.curation.merge.matching import DataMatch
from taxoheat.curation.merge.ranks import RankMerge, find_edited_entries
from taxoheat.curation.merge.result import Conflict, MergeResult
from taxoheat.curation.taxon_changes import (
    StatePairs,
    TaxonChanges,
    apply_taxon_changes,
    count_taxon_members,
    find_taxon_changes,
    follow_or_propose,
    follow_taxa,
)
from taxoheat.formats.exports.reports.curation_tables import list_metadata_columns
from taxoheat.model.curation import EntryState, Opinion
from taxoheat.model.taxonomy import Taxon, format_lineage, list_path_taxa, map_rank_indices, move_lineage

_ADDITION_FIELD = "entry"  # the field of a credit to the edit that added the entries
_MAX_PASS_COUNT = 5


class StateMerge:
    """Merges the states of `work` into those of `extension`, which is `document` with their added data and ranks."""

    def __init__(
        self,
        document: Document,
        work: CurationWork,
        match: DataMatch,
        ranks: RankMerge,
        extension: DataExtension,
        title: str,
    ) -> None:
        self._document, self._work, self._match = document, map_to_markers(work, match), match
        self._ranks, self._extension, self._title = ranks, extension, title
        self._rank_indices = map_rank_indices(ranks.ranks, ranks.translate_ranks(work.curation.ranks))
        self._their_history = TheirHistory(self._work, self._rank_indices, match.is_carry_on)
        self._ids, index_by_id = extension.dataset.ids, extension.dataset.entries.index_by_id
        self._entries = {  # our entry index, by theirs
            their_index: index_by_id[match.entry_ids[their_id]]
            for their_index, their_id in enumerate(work.ids)
            if their_id in match.entry_ids
        }
        self._states, self._rule = list(extension.curation.states), extension.curation.rule
        self._credits: dict[tuple[EditOrigin, str], dict[int, None]] = defaultdict(dict)
        self._conflicts: dict[tuple[str, str], Conflict] = {}
        self._applied_entries, self._agreed_entries = set[int](), set[int]()

    def build_result(self, progress: Progress) -> MergeResult:
        # A pass can create the taxon that another of their decisions needs, so passes repeat until nothing changes.
        history, entry_count = self._document.history, len(self._document.dataset)
        for _ in range(_MAX_PASS_COUNT):
            previous_states = self._states.copy()
            self._run_pass(history, entry_count, progress)
            if self._states == previous_states and entry_count == len(self._states):
                break
            history, entry_count = self._document.history.with_edit(self._build_edit()), len(self._states)
        edit, index_by_id = self._build_edit(), self._extension.dataset.entries.index_by_id
        has_new_extent = self._extension.extent != self._document.history.extent
        return MergeResult(
            self._title,
            self._extension if has_new_extent else None,
            dict(edit.after),
            edit.credits,
            [
                conflict
                for conflict in self._conflicts.values()
                if conflict.id not in index_by_id or self._states[index_by_id[conflict.id]].opinions
            ],
            applied_count=len(self._applied_entries),
            agreed_count=sum(
                entry < len(self._document.dataset) for entry in self._agreed_entries - self._applied_entries
            ),
        )

    def _build_edit(self) -> Edit:
        """Return the merge so far as an edit."""
        old_states, initial_states = self._document.curation.states, self._extension.curation.states
        after = {
            entry: state
            for entry, state in enumerate(self._states)
            if entry >= len(old_states) or state != initial_states[entry]
        }
        credits = (
            MergeCredit(*key, tuple(filter(after.__contains__, entries))) for key, entries in self._credits.items()
        )
        applied_credits = (*self._ranks.credits, *(credit for credit in credits if credit.entries))
        return Edit(
            "Merge",
            {entry: old_states[entry] for entry in after if entry < len(old_states)},
            after,
            self._extension.extent,
            author=self._document.author,
            credits=tuple(sorted(applied_credits, key=lambda credit: credit.origin.timestamp)),
        )

    def _run_pass(self, history: History, entry_count: int, progress: Progress) -> None:
        """Merge into the first `entry_count` entries, whose edits are `history`, and place the other entries."""
        loaded, before = self._extension.loaded, self._states[:entry_count]
        our_changes = collect_field_changes(history, replace(loaded, states=loaded.states[:entry_count]))
        theirs = []
        for their_index in range(len(self._work.ids)):
            entry = self._entries.get(their_index, entry_count)
            our_loaded = loaded.states[entry] if entry < entry_count else None
            theirs.append(self._their_history.build_entry(their_index, our_loaded, our_changes.get(entry, [])))
        ours = replace(self._extension.curation, states=tuple(before))
        lineages = LineageMerge(
            theirs, self._work.curation.ranks, self._rank_indices, ours, self._document.curation.ranks
        )
        our_authors = {self._document.author, *(edit.author for edit in self._document.history.applied_edits[-1:])}

        def start_merge(entry: int, their_entry: TheirEntry) -> EntryMerge:
            changes = our_changes.get(entry, [])
            return EntryMerge(their_entry, self._states[entry], changes, our_authors, lineages, self._title)

        shared, added, replaced, conflict_entries = {}, {}, {}, set[int]()
        for their_index, (their_id, their_entry) in enumerate(zip(self._work.ids, theirs, strict=True)):
            if not their_index % 1000:
                progress("Merging", their_index / len(theirs))
            entry = self._entries.get(their_index, -1)
            if entry < 0:
                self._add_dropped_entry_conflict(their_id, their_entry)
            elif entry >= entry_count:
                added[entry] = their_index
            elif their_id in self._match.replaced_ids:
                replaced[entry] = their_entry
            else:
                shared[entry] = lineages.convert_state(their_entry.state)
                if their_entry.changes:
                    merged = start_merge(entry, their_entry)
                    merged.merge_fields()
                    self._record_merge(entry, their_entry, merged)
                    conflict_entries.update([entry] if merged.conflicts else [])
                elif their_entry.state != self._work.loaded.states[their_index]:
                    self._agreed_entries.add(entry)
        self._follow_their_taxa(before, shared.keys(), conflict_entries, lineages)
        for entry, their_entry in replaced.items():
            if their_entry.changes:
                merged = start_merge(entry, their_entry)
                merged.queue_fields("here the id has another sequence")
                self._record_merge(entry, their_entry, merged)
                conflict_entries.update([entry] if merged.conflicts else [])
        self._add_orphan_conflicts(set(range(entry_count)) - conflict_entries, lineages)
        self._place_added_entries(added, shared, theirs, lineages)
        self._merge_loaded_cells()
        self._add_rank_conflicts(our_changes)

    def _record_merge(self, entry: int, their_entry: TheirEntry, merged: EntryMerge) -> None:
        self._states[entry] = merged.state
        for decision, reason in merged.conflicts:
            self._list_conflict(self._ids[entry], decision, reason)
        if merged.applied_fields:
            self._applied_entries.add(entry)
        elif not merged.conflicts:
            self._agreed_entries.add(entry)
        for change in their_entry.changes:
            if change.field in merged.applied_fields:
                self._credits[change.origin, change.field][entry] = None

    def _list_conflict(self, entry_id: str, decision: str, reason: str) -> None:
        self._conflicts.setdefault((entry_id, decision), Conflict(entry_id, decision, reason))

    def _add_remark(self, entry: int, decision: str, reason: str) -> None:
        """Record a conflict on `entry` that cannot be accepted."""
        self._list_conflict(self._ids[entry], decision, reason)
        state = self._states[entry]
        if all(opinion.decision != decision for opinion in state.opinions):
            remark = Opinion.create_remark(self._title, state.lineage, decision, f"It is a conflict because {reason}.")
            self._states[entry] = replace(state, opinions=(*state.opinions, remark))

    def _add_dropped_entry_conflict(self, their_id: str, their_entry: TheirEntry) -> None:
        decisions = [f"add it to {marker.name}" for marker in self._match.markers if their_id in marker.added_ids]
        if decision := "; ".join(filter(None, [their_entry.describe_decisions(), *decisions])):
            self._list_conflict(their_id, decision, "these data lack it")

    def _find_changes(self, pairs: StatePairs) -> TaxonChanges:
        pair_list = list(pairs)
        return find_taxon_changes(pair_list, count_taxon_members((old for old, _ in pair_list), self._rule), self._rule)

    def _follow_their_taxa(
        self, before: list[EntryState], shared: Iterable[int], conflict_entries: set[int], lineages: LineageMerge
    ) -> None:
        """Apply their merged changes of whole taxa to the entries that only we have in those taxa."""
        members = {
            entry
            for entry in shared
            if entry in conflict_entries
            or self._states[entry].lineage != before[entry].lineage
            or not lineages.find_emptied_taxon(self._states[entry].lineage)[0]
        }
        changes = self._find_changes((before[entry], self._states[entry]) for entry in sorted(members))
        resolve_taxon = partial(apply_taxon_changes, changes.certain)
        follow_state = cache(partial(follow_taxa, resolve_taxon=resolve_taxon, rule=self._rule))
        for entry in set(range(len(before))) - members if changes.certain else ():
            state = follow_state(self._states[entry])
            if state != self._states[entry]:
                self._states[entry] = state.drop_matched_opinions()
                self._applied_entries.add(entry)

    def _add_orphan_conflicts(self, entries: set[int], lineages: LineageMerge) -> None:
        """Add a conflict for each of `entries` that remains in a taxon that they emptied."""
        for entry in sorted(entries):
            state = self._states[entry]
            taxon, successor = lineages.find_emptied_taxon(state.lineage)
            if not taxon:
                continue
            decision, reason = (
                f"move every entry out of {taxon[-1]}",
                f"here this entry is also filed under {taxon[-1]}",
            )
            if state.excluded:  # to accept the move would restore it
                self._add_remark(entry, decision, reason)
                continue
            self._list_conflict(self._ids[entry], decision, reason)
            if not any(opinion.source == self._title and not opinion.is_remark for opinion in state.opinions):
                opinion = Opinion(
                    self._title, move_lineage(state.lineage, successor), reason=f"They emptied {taxon[-1]}."
                )
                self._states[entry] = replace(state, opinions=(*state.opinions, opinion))

    def _place_added_entries(
        self, added: dict[int, int], shared: dict[int, EntryState], theirs: list[TheirEntry], lineages: LineageMerge
    ) -> None:
        """Give the `added` entries their states, after our changes of whole taxa.

        `added` has their index of each entry, and `shared` has their state of each entry that both sides had.
        """
        if not added:
            return
        changes = self._find_changes((state, self._states[entry]) for entry, state in shared.items())
        resolve_certain, resolve_possible = (partial(apply_taxon_changes, targets) for targets in changes)
        disputed_taxa = self._find_disputed_taxa(shared)
        for entry, their_index in added.items():
            their_id, their_entry = self._work.ids[their_index], theirs[their_index]
            state = lineages.convert_state(their_entry.state)
            path = self._rule.to_path(state.lineage)
            source = next((disputed_taxa[taxon] for taxon in list_path_taxa(path) if taxon in disputed_taxa), "")
            if source:  # it joins the other members of its taxon, and their conflict
                placed = follow_taxa(state, resolve_certain, self._rule)
                if placed.lineage != state.lineage:
                    opinion = Opinion(source, state.lineage, state.excluded, "They added the entry there.")
                    placed = replace(placed, opinions=(*placed.opinions, opinion))
            else:
                placed = follow_or_propose(state, resolve_certain, resolve_possible, self._rule, "An edit here")
            if placed.opinions != state.opinions:
                decision = f"add it to {format_lineage(state.lineage)}"
                self._list_conflict(self._ids[entry], decision, "here the other entries of its taxon are elsewhere")
            self._states[entry] = placed
            for change in their_entry.changes:
                self._credits[change.origin, change.field][entry] = None
            if origin := self._their_history.find_addition(their_index):
                self._credits[origin, _ADDITION_FIELD][entry] = None
            if missing_rank := lineages.find_missing_rank(their_entry):
                self._add_remark(
                    entry, their_entry.describe_decisions("lineage"), f"here there is no rank {missing_rank}"
                )
            if self._ids[entry] != their_id:
                reason = f"the two sequences differ, so theirs was added as {self._ids[entry]}"
                for colliding_entry in (self._extension.dataset.entries.index_by_id[their_id], entry):
                    self._add_remark(colliding_entry, f"use the id {their_id} for another sequence", reason)

    def _find_disputed_taxa(self, shared: dict[int, EntryState]) -> dict[Taxon, str]:
        """Return their taxa that an opinion proposes for one of the `shared` entries, with the opinion's source."""
        sources: dict[Taxon, str] = {}
        for entry, their_state in shared.items():
            state = self._states[entry]
            for opinion in state.opinions:
                for rank in [] if opinion.is_remark else find_differing_ranks(state.lineage, opinion.lineage):
                    if opinion.lineage[rank] == their_state.lineage[rank]:
                        path = self._rule.to_path(their_state.lineage)
                        sources |= {taxon: opinion.source for taxon in list_path_taxa(path) if len(taxon) > rank}
        return sources

    def _merge_loaded_cells(self) -> None:
        """Fill our blank cells from their tables. A different cell is a conflict only if they added the entry."""
        their_entries, our_entries = self._work.entries, self._extension.dataset.entries
        first_added = self._work.history.start.entries
        their_indices = range(first_added if self._match.is_carry_on else 0, len(self._work.ids))
        for column in list_metadata_columns(their_entries.table):
            their_cells, our_cells = their_entries.get_column(column), our_entries.get_column(column)
            for their_index in their_indices:
                entry, cell = self._entries[their_index], their_cells[their_index]
                state, their_state = self._states[entry], self._work.curation.states[their_index]
                if cell in ("", our_cells[entry]) or column in dict(their_state.metadata):
                    continue
                our_cell = dict(state.metadata).get(column, our_cells[entry])
                if not our_cell and column not in dict(state.metadata):
                    self._states[entry] = replace(state, metadata=tuple(sorted((*state.metadata, (column, cell)))))
                elif our_cell != cell and their_index >= first_added:
                    self._add_remark(entry, f"set {column} to '{cell}'", f"here {column} is '{our_cell}'")

    def _add_rank_conflicts(self, our_changes: dict[int, list[FieldChange]]) -> None:
        for rank in self._ranks.retained:
            decision = f"remove the rank {rank}"
            entries = find_edited_entries(our_changes, self._states, self._ranks.ranks.index(rank))
            for entry in entries:
                self._add_remark(entry, decision, f"here its {rank} has been edited")
            if not entries:
                self._list_conflict("", decision, "here that rank has been added")
