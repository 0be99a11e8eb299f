"""The sentences about a whole taxon."""

from taxoheat.core.plurals import format_count
from taxoheat.model.evidence import taxa
from taxoheat.model.evidence.sentences.citations import format_entry, format_neighbour, format_relation, format_taxon


def format_taxon_fact(fact: taxa.TaxonFact) -> str:
    match fact:
        case taxa.UnplacedCluster():
            text = f"{format_count(fact.entry_count)} belong together and fit no named taxon."
            if fact.nearest is None:
                return text
            return f"{text} The nearest is {format_neighbour(fact.nearest, fact.as_identity)}."
        case taxa.ParentComparison():
            return _format_parent_comparison(fact)
        case taxa.SeparatePart():
            return _format_separate_part(fact)
        case taxa.TaxonOverlap():
            return _format_overlap(fact)
        case taxa.ConspecificTypes():
            return (
                f"Its type is {format_relation(fact.distance, fact.as_identity)} the type of "
                f"{fact.other_species.name}, which is within the limit of one species."
            )


def _format_parent_comparison(fact: taxa.ParentComparison) -> str:
    fit_clause = f", and fits {format_taxon(fact.proposed_parent)}" if fact.proposed_parent else ""
    text = f"It does not fit {format_taxon(fact.parent)}{fit_clause}."
    if fact.own is None:
        return text
    relation = format_relation(fact.own.distance, fact.as_identity)
    other_clause = f", and {format_neighbour(fact.other, fact.as_identity)}" if fact.other else ""
    return f"{text} {format_entry(fact.example)} is {relation} the nearest member there{other_clause}."


def _format_separate_part(fact: taxa.SeparatePart) -> str:
    relation = format_relation(fact.nearest.distance, fact.as_identity)
    text = (
        f"{format_count(fact.entry_count)} lie apart from its core: {format_entry(fact.example)} is {relation} the "
        f"nearest member, {format_entry(fact.nearest.entry)}."
    )
    if fact.part_count == 1:
        return text
    return f"{text} It has {format_count(fact.part_count - 1, 'more such part', 'more such parts')}."


def _format_overlap(fact: taxa.TaxonOverlap) -> str:
    relation = f"{format_relation(fact.median_distance, fact.as_identity)} {format_taxon(fact.other_taxon)}"
    if fact.entry_count == 1:
        return f"Its only entry is {relation}, as near as the members of one taxon usually are."
    subject = f"{fact.near_count:,} of its {format_count(fact.entry_count)} {'is' if fact.near_count == 1 else 'are'}"
    return f"{subject} about as near to another taxon as to their own: typically {relation}."
