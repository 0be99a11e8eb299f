"""The sentences about spellings and binomials."""

from taxoheat.core.plurals import format_count
from taxoheat.model.distance_format import format_distance
from taxoheat.model.evidence import names


def format_name_fact(fact: names.NameFact) -> str:
    match fact:
        case names.SpellingVariant():
            return (
                f"The {fact.variant.rank_name} {fact.variant.name} looks like another spelling of "
                f"{fact.preferred_name} ({format_count(fact.preferred_count)})."
            )
        case names.SameLetters():
            return "The names differ only in how they are written."
        case names.SharedChild():
            return f"Both hold {fact.name}."
        case names.OrganismSpelling():
            return f"The names of its entries say {fact.name}."
        case names.NestedEntries():
            return f"Its entries lie among those of {fact.name}."
        case names.BinomialSpelling():
            genus = f"{fact.genus.rank_name} {fact.genus.name}"
            conclusion = "So does the checklist." if fact.is_in_checklist else "Either spelling may be the wrong one."
            return f"The binomials of all entries in the {genus} spell it {fact.spelling}. {conclusion}"
        case names.GenusMismatch():
            return f"{fact.species} is filed under the genus {fact.genus}."
        case names.ContradictoryLineage():
            return "Either the genus is wrong, or the species needs its name in that genus."
        case names.NearerGenus():
            own, other = (
                f"{side.name} ({format_distance(side.distance, fact.as_identity)})" for side in (fact.own, fact.other)
            )
            return f"It is nearer to {other} than to {own}."
        case names.DistantGenus():
            distance = format_distance(fact.distance, fact.as_identity)
            typical = format_distance(fact.typical_distance, fact.as_identity)
            return f"It is far from that genus ({distance}, where {typical} is usual)."
