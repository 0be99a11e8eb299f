"""A planned merge: the data and states that it gives our side, and its conflicts."""

from dataclasses import dataclass, field
from typing import NamedTuple

from taxoheat.curation.document import DataExtension, Document
from taxoheat.curation.history import MergeCredit
from taxoheat.model.curation import EntryState
from taxoheat.model.phylogeny import Tree
from taxoheat.nomenclature.checklist import Checklist


class Conflict(NamedTuple):
    id: str
    decision: str
    reason: str


@dataclass(eq=False)
class MergeResult:
    """A planned merge. `applied_count` entries get one of their decisions, and `agreed_count` already match them.

    `extension` is None unless the merge changes the data or the ranks. `notices` describe what it adds and omits.
    `tree` is theirs, if our side has none.
    """

    title: str
    extension: DataExtension | None = None
    states: dict[int, EntryState] = field(default_factory=dict)
    credits: tuple[MergeCredit, ...] = ()
    conflicts: list[Conflict] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    checklist: Checklist | None = None
    tree: Tree | None = None
    applied_count: int = 0
    agreed_count: int = 0

    @property
    def has_changes(self) -> bool:
        return bool(self.extension or self.states or self.checklist)

    @property
    def summary(self) -> str:
        return " ".join(self.summary_lines)

    @property
    def summary_lines(self) -> list[str]:
        counts = (
            f"Entries changed as in {self.title}: {self.applied_count:,}. Already as decided: {self.agreed_count:,}. "
            f"Decisions that conflict or no longer fit: {len(self.conflicts):,}."
        )
        return [counts, *self.notices]

    def apply_to(self, document: Document) -> None:
        document.apply_edit(
            f"Merge the work in {self.title}",
            self.states,
            self.summary,
            credits=self.credits,
            checklist=self.checklist,
            extension=self.extension,
        )
        if self.tree and not document.tree:
            document.set_tree(self.tree)
