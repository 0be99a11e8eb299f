"""The sentences about a name's record in a checklist."""

from taxoheat.model.evidence import checklists
from taxoheat.nomenclature.checklist import NameUsage
from taxoheat.nomenclature.ranks import MAIN_RANKS


def format_checklist_fact(fact: checklists.ChecklistFact) -> str:
    match fact:
        case checklists.UnacceptedName():
            return _format_unaccepted_name(fact)
        case checklists.PossibleHomonym(title, usage):
            link = f", as a synonym of {usage.accepted}" if usage.accepted and not usage.is_accepted else ""
            return f"In {title}, {usage.name} occurs only in {_format_parents(usage)}{link}. That may be a homonym."
        case checklists.BracketedGenus():
            return f"In {fact.title}, {fact.name} is {fact.accepted}: the brackets mark the genus as wrong."
        case checklists.DifferentParent():
            return (
                f"In {fact.title}, {fact.name} is in the {fact.parent_rank_name} {fact.listed_parent}, "
                f"not in {fact.current_parent}."
            )
        case checklists.UncheckedName():
            return (
                f"The {fact.rank_name} {fact.name} is new since {fact.title} was read. "
                "Load the checklist again to check it."
            )
        case checklists.UnknownName():
            text = f"The {fact.rank_name} {fact.name} is not in {fact.title}."
            return f"{text} The most similar name there is {fact.similar_name}." if fact.similar_name else text
        case checklists.RenameObstacle():
            return _format_rename_obstacle(fact)
        case checklists.UncertainMatch():
            return _format_uncertain_match(fact)
        case checklists.ExistingDestination():
            return "The two taxa would merge."


def _format_parents(usage: NameUsage) -> str:
    return ", ".join(name for rank, name in usage.parents if rank in MAIN_RANKS[:-2]) or "another group"


def _format_unaccepted_name(fact: checklists.UnacceptedName) -> str:
    accepted = sorted({usage.accepted for usage in fact.usages if usage.accepted})
    caveats = sorted({f"'{usage.caveat}'" for usage in fact.usages if usage.caveat})
    subject = f"In {fact.title}, {fact.name}"
    if caveats:
        link = f"points to {' or '.join(accepted)}" if accepted else "no other name is given"
        return f"{subject} has the status {' or '.join(caveats)}, and {link}."
    if accepted:
        return f"{subject} is a synonym of {' or '.join(accepted)}."
    return f"{subject} is not accepted, and no other name is given."


def _format_rename_obstacle(fact: checklists.RenameObstacle) -> str:
    match fact.problem:
        case checklists.RenameProblem.DOUBTFUL_GENUS:
            return "The brackets or quotes mark the genus as wrong."
        case checklists.RenameProblem.NOT_PLAIN_NAME:
            return "One of these is not a plain scientific name."
        case checklists.RenameProblem.OTHER_RANK:
            return f"That name has the rank {fact.usage.rank}."
        case checklists.RenameProblem.OTHER_FORM:
            return "That name has another rank."


def _format_uncertain_match(fact: checklists.UncertainMatch) -> str:
    match fact.problem:
        case checklists.MatchProblem.RIVAL_USAGE:
            return f"The name also has a record for {fact.usage.accepted or 'another taxon'}."
        case checklists.MatchProblem.OTHER_GROUP:
            return f"That taxon is in {_format_parents(fact.usage)}, so it may be a homonym."
        case checklists.MatchProblem.OTHER_AUTHORS:
            return "That record has other authors, so it may be a homonym."
        case checklists.MatchProblem.NOT_BINOMIAL:
            return "The name is not a binomial."
        case checklists.MatchProblem.ACCEPTED_SPECIES:
            return f"Its species {fact.usage.accepted} is accepted there."
