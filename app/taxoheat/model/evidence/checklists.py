"""Facts from the comparison of a canonical `name` with a checklist. `title` is the checklist's."""

from dataclasses import dataclass
from enum import Enum, auto

from taxoheat.nomenclature.checklist import NameUsage


@dataclass(frozen=True, slots=True)
class UnacceptedName:
    """None of the `usages` of `name` is accepted."""

    title: str
    name: str
    usages: tuple[NameUsage, ...]


@dataclass(frozen=True, slots=True)
class PossibleHomonym:
    """The name's only `usage` is in another group."""

    title: str
    usage: NameUsage


@dataclass(frozen=True, slots=True)
class BracketedGenus:
    """The `accepted` form of `name` marks its genus as wrong."""

    title: str
    name: str
    accepted: str


@dataclass(frozen=True, slots=True)
class DifferentParent:
    title: str
    name: str
    parent_rank_name: str
    listed_parent: str
    current_parent: str


@dataclass(frozen=True, slots=True)
class UncheckedName:
    """`name` was not in the project when the checklist was read."""

    title: str
    name: str
    rank_name: str


@dataclass(frozen=True, slots=True)
class UnknownName:
    """`name` is not in the checklist. `similar_name` is the most similar one there, or ""."""

    title: str
    name: str
    rank_name: str
    similar_name: str


class RenameProblem(Enum):
    DOUBTFUL_GENUS = auto()
    NOT_PLAIN_NAME = auto()
    OTHER_RANK = auto()  # the checklist gives the accepted name another rank
    OTHER_FORM = auto()  # the parts of the accepted name imply another rank


@dataclass(frozen=True, slots=True)
class RenameObstacle:
    """The accepted name of `usage` cannot replace the project's."""

    problem: RenameProblem
    usage: NameUsage


class MatchProblem(Enum):
    RIVAL_USAGE = auto()
    OTHER_GROUP = auto()
    OTHER_AUTHORS = auto()
    NOT_BINOMIAL = auto()
    ACCEPTED_SPECIES = auto()  # the genus is a synonym, but one of its species is accepted


@dataclass(frozen=True, slots=True)
class UncertainMatch:
    """The matched usage may concern another taxon. `usage` is that one, or the one that contradicts it."""

    problem: MatchProblem
    usage: NameUsage


@dataclass(frozen=True, slots=True)
class ExistingDestination:
    """The project already has a taxon with the accepted name."""


ChecklistFact = (
    UnacceptedName
    | PossibleHomonym
    | BracketedGenus
    | DifferentParent
    | UncheckedName
    | UnknownName
    | RenameObstacle
    | UncertainMatch
    | ExistingDestination
)
