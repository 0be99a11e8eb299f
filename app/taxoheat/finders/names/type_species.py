"""Selection of the entries that represent the type species of their genus."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from taxoheat.finders.input import FinderInput
from taxoheat.model.names import find_rank_index, get_species_names
from taxoheat.model.taxonomy import Taxon
from taxoheat.statistics.medoid import MEDOID_SAMPLE_SIZE, find_medoid


def trust_type_species(data: FinderInput) -> FinderInput:
    """Return `data` with one more trusted entry for each genus that contains its type species, if there is a checklist.

    Of several entries of the species the medoid is used, since any one of them may be mislabelled.
    """
    checklist, taxonomy, distances = data.checklist, data.taxonomy, data.distances
    if not checklist or not any(usage.type_species for usage in checklist.usages):
        return data
    rank = find_rank_index("genus", taxonomy.ranks)
    entries: dict[tuple[Taxon, str], list[int]] = defaultdict(list)
    for entry, species in enumerate(get_species_names(taxonomy, data.organisms)):
        entries[taxonomy.paths[entry][: rank + 1], species].append(entry)
    mask = data.trusted.copy()
    for genus in taxonomy.nodes[rank] if rank < len(taxonomy.ranks) else ():
        species = checklist.get_type_species(genus)
        if species and (genus, species) in entries:
            mask[find_medoid(distances, np.array(entries[genus, species][:MEDOID_SAMPLE_SIZE]))] = True
    return replace(data, trusted=mask)
