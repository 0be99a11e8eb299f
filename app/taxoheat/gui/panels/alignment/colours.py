"""The colours of residues and of the two sides. Black text is legible on every residue colour."""

import numpy as np
from PySide6.QtGui import QColor

VOTE_COLOURS = "#e0672f", "#3b84d1", "#8c9199", "#8c9199"
"""By `SiteComparison.votes`: the first side, the second side, neither, and no definite residue."""
RESIDUE_TEXT_COLOUR = "#101214"

_NUCLEOTIDE_COLOURS = frozendict({"A": "#7fd08a", "C": "#8fbcf5", "G": "#f5d264", "TU": "#f79a94"})
_AMINO_ACID_COLOURS = frozendict(
    {
        "AILMFWV": "#8fbcf5",  # hydrophobic
        "KR": "#f79a94",
        "DE": "#d9a3ec",
        "NQST": "#7fd08a",  # polar
        "CGP": "#f5d264",
        "HY": "#7fd8d8",
        "*": "#ff4040",
    }
)


def build_residue_colours(is_protein: bool) -> np.ndarray:
    """Return a (256,) ARGB table, indexed by a residue's ASCII code."""
    colours = np.full(256, QColor("#c9cdd3").rgba(), np.uint32)
    for letters, colour in (_AMINO_ACID_COLOURS if is_protein else _NUCLEOTIDE_COLOURS).items():
        colours[list(letters.encode())] = QColor(colour).rgba()
    return colours
