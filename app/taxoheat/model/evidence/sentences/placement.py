"""The sentences about an entry's placement."""

from taxoheat.core.plurals import format_count
from taxoheat.model.evidence import placement
from taxoheat.model.evidence.sentences.citations import format_entry, format_member, format_relation, format_taxon


def format_placement_fact(fact: placement.PlacementFact) -> str:
    match fact:
        case placement.NeighbourComparison():
            return _format_neighbour_comparison(fact)
        case placement.TiedParts():
            return "It is a tie: nothing shows which side keeps the name. Mark the type as trusted."
        case placement.NoBestTaxon():
            return f"No named {fact.rank_name} fits." if fact.is_foreign else f"No one {fact.rank_name} fits best."
        case placement.JointTest():
            return f"It is tested together with {format_count(fact.relative_count, 'relative', 'relatives')}."
        case placement.TrustedEntry():
            return "It is trusted, so it stays."
        case placement.ShortOverlap():
            return "These sequences overlap only in part, which lowers the confidence."
        case placement.NameFromNeighbour():
            return f"It has no {fact.rank_name}, and is {format_member(fact.neighbour, fact.as_identity)}."
        case placement.NameFromLineage():
            return f"It has no {fact.rank_name}, and most entries of {fact.lower_name} are in {fact.proposed_name}."
        case placement.ClassComparison():
            return _format_class_comparison(fact)


def _format_neighbour_comparison(fact: placement.NeighbourComparison) -> str:
    own, other, taxon = fact.own, fact.other, format_taxon(fact.taxon)
    if own is None:
        text = f"No other entry supports {taxon}."
        return f"{text} It is {format_member(other, fact.as_identity)}." if other else text
    relation, entry = format_relation(own.distance, fact.as_identity), format_entry(own.entry, fact.taxon.path)
    text = f"It is {relation} its nearest neighbour in {taxon} ({entry})"
    if other is None:
        return f"{text}."
    conjunction = "but" if other.distance < own.distance else "and"
    return f"{text}, {conjunction} {format_member(other, fact.as_identity)}."


def _format_class_comparison(fact: placement.ClassComparison) -> str:
    text = f"Its {fact.statistic} distance to {fact.assigned.name} is {fact.assigned.distance:.4g}"
    if fact.runner_up is None:
        return f"{text}, and there is no other taxon to compare."
    text += f", against {fact.runner_up.distance:.4g} to {fact.runner_up.name}"
    return f"{text}." if fact.is_runner_up_allowed else f"{text}, which its higher names rule out."
