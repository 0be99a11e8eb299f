"""The change log: one row per applied edit, oldest first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from taxoheat.formats.output.atomic_write import write_table
from taxoheat.model.curation import EntryState
from taxoheat.model.finding import PLACEMENT_TOPIC
from taxoheat.model.taxonomy import format_lineage

HEADER = ("what", "entries", "from", "to", "why", "when", "ids", "author")


class LoggedEdit(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def before(self) -> Mapping[int, EntryState]: ...
    @property
    def after(self) -> Mapping[int, EntryState]: ...
    @property
    def reason(self) -> str: ...
    @property
    def author(self) -> str: ...
    @property
    def timestamp(self) -> datetime: ...


def list_marks(state: EntryState) -> list[str]:
    """Return the curator's annotations in `state`: everything other than the lineage."""
    flags = {
        "excluded": state.excluded,
        "trusted": state.trusted,
        "confirmed": state.is_confirmed,
        "deferred": state.deferred,
        "reversed": state.reversed,
    }
    marks = [mark for mark, value in flags.items() if value]
    marks += sorted({f"rejected: {key.topic}" for key in state.rejected if key.topic != PLACEMENT_TOPIC})
    marks += [f"{column}: {cell}" for column, cell in state.metadata]
    if state.note:
        marks.append(f"note: {state.note}")
    return marks


def format_state(state: EntryState) -> str:
    """Return the lineage of `state`, followed by its marks in brackets."""
    marks = list_marks(state)
    return (format_lineage(state.lineage) or "unnamed") + (f" [{', '.join(marks)}]" if marks else "")


def _format_distinct_states(states: Iterable[EntryState]) -> str:
    return " | ".join(map(format_state, dict.fromkeys(states)))


@dataclass(frozen=True, eq=False)
class ChangeLog:
    ids: Sequence[str]
    edits: Sequence[LoggedEdit]

    def build_rows(self) -> list[list[str]]:
        return [
            [
                edit.label,
                str(len(edit.after)),
                _format_distinct_states(edit.before.values()),
                _format_distinct_states(edit.after.values()),
                edit.reason,
                edit.timestamp.isoformat(timespec="seconds"),
                " | ".join(self.ids[entry] for entry in edit.after),
                edit.author,
            ]
            for edit in self.edits
        ]


def write_change_log(log: ChangeLog, path: Path) -> tuple[str, ...]:
    return write_table(path, HEADER, log.build_rows())
