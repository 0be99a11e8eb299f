"""The sentences about the combination of markers."""

from taxoheat.model.evidence import markers
from taxoheat.model.taxonomy import get_lowest_name


def format_marker_fact(fact: markers.MarkerFact) -> str:
    match fact:
        case markers.MarkerComparison():
            summary = "; ".join(
                f"{result.marker} {_format_outcome(result)} (chance of a wrong label {result.p_mislabelled:.2f})"
                for result in fact.results
            )
            return f"By marker: {summary}."
        case markers.MarkerConflict():
            return "The markers disagree: a sample may have been swapped, or a gene transferred."


def _format_outcome(result: markers.MarkerResult) -> str:
    match result.outcome:
        case markers.MarkerOutcome.SUPPORTS_LABEL:
            return "supports the label"
        case markers.MarkerOutcome.UNDECIDED:
            return "cannot tell"
        case markers.MarkerOutcome.FITS_NO_TAXON:
            return "finds no taxon for it"
        case markers.MarkerOutcome.PROPOSES_MOVE:
            return f"points to {get_lowest_name(result.destination) or 'no taxon'}"
