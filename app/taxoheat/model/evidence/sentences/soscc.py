"""The sentences about a SOSCC run."""

import math

from taxoheat.model.evidence import soscc


def format_soscc_fact(fact: soscc.SosccFact) -> str:
    match fact:
        case soscc.GofFailure():
            return _format_gof_failure(fact)
        case soscc.LinkedOutliers():
            return f"{len(fact.ids)} outliers lie within gof of each other: {', '.join(fact.ids)}."
        case soscc.MedioidRuns():
            contents = "; ".join(
                f"{_to_letters(index) if index else fact.name}: {', '.join(names)}"
                for index, names in enumerate(fact.runs)
            )
            return f"It falls into {len(fact.runs)} runs of the medioid order. {contents}."


def _format_gof_failure(fact: soscc.GofFailure) -> str:
    own, destination = fact.own, fact.destination
    if own is None:
        failure = f"It has no {fact.rank_name}"
    else:
        distance = "too far to measure" if math.isinf(own.distance) else f"at {own.distance:.4g}"
        failure = f"Its nearest fellow in {own.name} lies {distance}, beyond gof ({fact.gof:.4g})"
    if destination is None:
        return f"{failure}, and no other group takes it in within gof."
    return f"{failure}, and its nearest retained neighbour, at {destination.distance:.4g}, is in {destination.name}."


def _to_letters(index: int) -> str:
    """Return the label of `index`: a to z, then aa, ab and so on."""
    return (_to_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)
