"""The sentences about an entry's sequence."""

from taxoheat.core.plurals import format_count, format_remainder
from taxoheat.model.evidence import sequences
from taxoheat.model.evidence.sentences.citations import format_entry_id

_MAX_LISTED_NAME_COUNT = 4
_FRAME_FAULT_CAUSES = "It may be a pseudogene, such as a nuclear copy, or a sequencing error."


def format_sequence_fact(fact: sequences.SequenceFact) -> str:
    match fact:
        case sequences.ReverseStrand():
            text = "It is on the other strand: its reverse complement matches the other sequences."
            if fact.is_misaligned:
                text += " It was aligned as it stands, so its distances are wrong until it is aligned again."
            return text
        case sequences.NoHomology():
            return _format_no_homology(fact)
        case sequences.NoFiniteDistance():
            if fact.is_saturated:
                return "It is too far from every other entry to measure."
            return "It has no measured distance to any other entry, so its name could not be checked."
        case sequences.ChimericParents():
            return _format_chimeric_parents(fact)
        case sequences.FrameIndel():
            return (
                f"An insertion or deletion at about base {fact.site + 1:,} breaks the reading frame of "
                f"{format_entry_id(fact.reference)}. {_FRAME_FAULT_CAUSES}"
            )
        case sequences.StopCodons():
            return (
                f"It has {format_count(len(fact.sites), 'stop codon', 'stop codons')} in the {fact.code_name} code, "
                f"from base {fact.sites[0] + 1:,}, where {format_entry_id(fact.reference)} has none. "
                f"{_FRAME_FAULT_CAUSES}"
            )
        case sequences.ShortSequence():
            unit = _get_unit(fact.is_protein)
            return f"It has only {fact.length:,} {unit}, where the median is {fact.median_length:,.0f}."
        case sequences.AmbiguousResidues():
            return f"{fact.count:,} of its {_get_unit(fact.is_protein)} ({fact.fraction:.1%}) are ambiguous."
        case sequences.SharedSequence():
            return _format_shared_sequence(fact)


def _get_unit(is_protein: bool) -> str:
    return "residues" if is_protein else "bases"


def _format_no_homology(fact: sequences.NoHomology) -> str:
    if fact.partner is None:
        text = "It resembles no other sequence of this marker, on either strand."
    else:
        text = f"It resembles {format_entry_id(fact.partner)}, but not the rest of this marker, on either strand."
    taxon = fact.on_target_taxon
    if taxon is None:
        return f"{text} It may be a contaminant, another gene, or a distant lineage."
    return (
        f"{text} Other members of {taxon.rank_name} {taxon.name} do, so it is probably a contaminant or another gene."
    )


def _format_chimeric_parents(fact: sequences.ChimericParents) -> str:
    first, second = map(format_entry_id, fact.parents)
    (start_first, start_second), (end_first, end_second) = fact.start_identities, fact.end_identities
    text = (
        f"Up to about base {fact.site:,} it is {start_first:.1%} identical to {first}, and after that "
        f"{end_second:.1%} identical to {second}. With the two swapped, the parts are only "
        f"{start_second:.1%} and {end_first:.1%} identical."
    )
    return text if fact.is_confident else f"{text} Natural variation can also give a pattern as weak as this."


def _format_shared_sequence(fact: sequences.SharedSequence) -> str:
    entry_count, name_count = sum(count for _, count in fact.name_counts), len(fact.name_counts)
    names = ", ".join(f"{name} ({count:,})" for name, count in fact.name_counts[:_MAX_LISTED_NAME_COUNT])
    return (
        f"{entry_count:,} entries have the same sequence, under {name_count:,} names at rank {fact.rank_name}: "
        f"{names}{format_remainder(name_count, _MAX_LISTED_NAME_COUNT)}. "
        "Either a name is wrong, or this marker can't tell these taxa apart."
    )
