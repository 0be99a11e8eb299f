"""The text of a distance in sentences, tables and plots."""

import numpy as np


def format_distance(distance: float, as_identity: bool = False, digits: int = 3) -> str:
    """Return `distance` as a percent identity, or else with `digits` significant digits and no exponent."""
    if np.isnan(distance):
        return "unknown"
    if np.isinf(distance):
        return "too far to measure"
    if not as_identity:
        return np.format_float_positional(distance, digits, fractional=False, trim="-")
    percent = 100 * (1 - distance)
    return "100%" if distance == 0 else f"{min(percent, 99.99):.2f}%" if percent > 99.9 else f"{percent:.1f}%"
