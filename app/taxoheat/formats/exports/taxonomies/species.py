"""The binomial of an entry, from its species or else from the name of its organism."""

import re
from typing import NamedTuple

from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.name_tokens import fold_text
from taxoheat.nomenclature.name_words import split_gtdb_suffix, strip_gender_ending
from taxoheat.nomenclature.placeholders import DEFAULT_RULE, NameRule
from taxoheat.nomenclature.scientific_name import NameKind, ScientificName, parse_name, parse_species


class Binomial(NamedTuple):
    genus: str  # "" if the text is a lone epithet
    epithet: str

    def is_in_genus(self, genus: str) -> bool:
        """Return whether the text `genus`, such as `Escherichia-Shigella` or `Bacillus_A`, has this genus as a word."""
        own_genus = re.escape(fold_text(split_gtdb_suffix(self.genus)[0]))
        return not own_genus or bool(re.search(rf"(?<![a-z])x?{own_genus}(?![a-z])", fold_text(genus)))


def _to_binomial(name: ScientificName) -> Binomial | None:
    """Return the genus and the epithet with their GTDB suffixes, or None if `name` is no species, as `Vibrio sp.`."""
    if name.kind not in (NameKind.SPECIES, NameKind.EPITHET, NameKind.ABBREVIATED):
        return None
    return Binomial(name.genus, f"{name.epithet}_{name.epithet_suffix}" if name.epithet_suffix else name.epithet)


class SpeciesRanks:
    """Reads the genus and the binomial from lineages of these ranks."""

    def __init__(self, ranks: tuple[str, ...], rule: NameRule = DEFAULT_RULE) -> None:
        self._rule = rule
        indices = {rank.casefold(): index for index, rank in enumerate(ranks)}
        self._genus, self._species = indices.get("genus"), indices.get("species")

    def get_genus(self, lineage: Lineage) -> str:
        name = "" if self._genus is None else lineage[self._genus]
        return name if self._rule.is_name(name) else ""

    def get_binomial(self, lineage: Lineage, organism: str = "") -> Binomial | None:
        """Return the binomial in `lineage`, or in `organism` if the taxonomy has no species rank."""
        if self._species is not None:
            species = lineage[self._species]
            return (
                _to_binomial(parse_species(self.get_genus(lineage), species)) if self._rule.is_name(species) else None
            )
        parsed = _to_binomial(parse_name(organism))
        return parsed if parsed and parsed.genus else None

    def is_new_combination(self, before: Lineage, after: Lineage, organism: str = "") -> bool:
        """Return whether a species changed genus: the epithet is the same, and the name did not have the new genus."""
        old_genus, new_genus = self.get_genus(before), self.get_genus(after)
        if not old_genus or not new_genus or old_genus == new_genus:
            return False
        old, new = self.get_binomial(before, organism), self.get_binomial(after, organism)
        if old is None or new is None or old.genus == new_genus:
            return False
        return strip_gender_ending(old.epithet) == strip_gender_ending(new.epithet)
