"""The text of facts. Each module formats the facts in the module of the same name in `model.evidence`."""

from taxoheat.model.evidence import Fact, Facts
lazy from taxoheat.model.evidence.checklists import ChecklistFact
lazy from taxoheat.model.evidence.markers import MarkerFact
lazy from taxoheat.model.evidence.names import NameFact
lazy from taxoheat.model.evidence.opinions import OpinionFact
lazy from taxoheat.model.evidence.placement import PlacementFact
lazy from taxoheat.model.evidence.sentences.checklists import format_checklist_fact
lazy from taxoheat.model.evidence.sentences.markers import format_marker_fact
lazy from taxoheat.model.evidence.sentences.names import format_name_fact
lazy from taxoheat.model.evidence.sentences.opinions import format_opinion_fact
lazy from taxoheat.model.evidence.sentences.placement import format_placement_fact
lazy from taxoheat.model.evidence.sentences.sequences import format_sequence_fact
lazy from taxoheat.model.evidence.sentences.soscc import format_soscc_fact
lazy from taxoheat.model.evidence.sentences.taxa import format_taxon_fact
lazy from taxoheat.model.evidence.sequences import SequenceFact
lazy from taxoheat.model.evidence.soscc import SosccFact


def format_evidence(facts: Facts) -> str:
    """Return the sentences for `facts`, in their order, as plain text."""
    return " ".join(map(_format_fact, facts))


def _format_fact(fact: Fact) -> str:
    if isinstance(fact, PlacementFact):
        return format_placement_fact(fact)
    if isinstance(fact, SequenceFact):
        return format_sequence_fact(fact)
    if isinstance(fact, MarkerFact):
        return format_marker_fact(fact)
    if isinstance(fact, NameFact):
        return format_name_fact(fact)
    if isinstance(fact, ChecklistFact):
        return format_checklist_fact(fact)
    if isinstance(fact, OpinionFact):
        return format_opinion_fact(fact)
    if isinstance(fact, SosccFact):
        return format_soscc_fact(fact)
    return format_taxon_fact(fact)
