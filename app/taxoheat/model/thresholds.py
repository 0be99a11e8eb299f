"""Published identity thresholds of ranks. They apply only to uncorrected identity, and are inclusive."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_FLOAT32_TOLERANCE = 2e-7
"""The float32 rounding error of a distance read as a percentage or a fraction, or computed from an alignment."""


def to_distance(identity: float) -> float:
    """Return the distance that corresponds to `identity`, in percent."""
    return round(1 - identity / 100, 12)


def get_max_distance(identity: float) -> np.float32:
    """Return the maximum stored distance within the threshold `identity`, in percent. Compare with `<=`."""
    return np.float32(to_distance(identity) + _FLOAT32_TOLERANCE)


@dataclass(frozen=True)
class Thresholds:
    """A set of thresholds. `identities` has each rank's threshold in percent, lowest rank first."""

    identities: Mapping[str, float]
    source: str = ""

    @property
    def distances(self) -> dict[str, float]:
        return {rank: to_distance(identity) for rank, identity in self.identities.items()}


PRESETS = frozendict(
    {
        "16S rRNA": Thresholds(
            {"species": 98.65, "genus": 94.5, "family": 86.5, "order": 82.0, "class": 78.5, "phylum": 75.0},
            "Kim et al. 2014; Yarza et al. 2014",
        ),
        "ANI": Thresholds({"species": 95.0}, "Kim et al. 2014; GTDB"),
        "AAI": Thresholds({"species": 95.0, "genus": 65.0, "family": 45.0}, "Konstantinidis et al. 2017"),
        "Phage genomes": Thresholds({"species": 95.0, "genus": 70.0}, "VIRIDIC's defaults"),
        "COI": Thresholds({"species": 97.0}, "TaxonDNA's default"),
        "Fungal ITS": Thresholds({"species": 99.6}, "Vu et al. 2019"),
    }
)
