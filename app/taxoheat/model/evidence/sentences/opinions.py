"""The sentences about an opinion."""

from taxoheat.model.distance_format import format_distance
from taxoheat.model.evidence import opinions
from taxoheat.model.taxonomy import Taxon

_VERDICT_PHRASES = frozendict(
    {
        opinions.ChangeVerdict.SUPPORTED: "support the change",
        opinions.ChangeVerdict.UNDECIDED: "do not decide",
        opinions.ChangeVerdict.OPPOSED: "speak against the change",
    }
)


def format_opinion_fact(fact: opinions.OpinionFact) -> str:
    match fact:
        case opinions.ProposedExclusion():
            return f"{fact.source} would exclude it. {fact.reason}"
        case opinions.OpinionRemark():
            return f"{fact.source} would {fact.reason}"
        case opinions.ProposedLineage():
            if fact.is_excluded:
                return f"Here it is excluded; {fact.source} has it in {join_names(fact.new_names)}."
            return f"Here: {join_names(fact.old_names)}. {fact.source}: {join_names(fact.new_names)}."
        case opinions.OpinionReason():
            return fact.reason
        case opinions.ChangeDistances():
            return _format_change_distances(fact)
        case opinions.NameOnlyChange():
            return "Only names differ, so the distances cannot decide."


def join_names(names: Taxon) -> str:
    """Return the non-empty `names` as one text. It is also part of a group's label, which saved projects store."""
    return ";".join(filter(None, names)) or "no name"


def _format_change_distances(fact: opinions.ChangeDistances) -> str:
    phrases = [
        f"{format_distance(side.distance, fact.as_identity)} to {side.name}" for side in (fact.old, fact.new) if side
    ]
    text = f"The distances {_VERDICT_PHRASES[fact.verdict]}"
    return f"{text}: {' and '.join(phrases)}." if phrases else f"{text}, since they are unknown."
