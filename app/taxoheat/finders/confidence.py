"""The conversion of the probability that a label is wrong into a finding's confidence."""

MISLABEL_THRESHOLD = 0.5
"""Above this probability, an entry counts as mislabelled."""
MAX_CONFIDENCE = 0.999
"""The upper limit for a model that uses only distances."""


def to_confidence(probability: float) -> float:
    """Return `probability`, rounded to three decimals and limited to `MAX_CONFIDENCE`."""
    return min(round(probability, 3), MAX_CONFIDENCE)
