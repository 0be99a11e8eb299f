"""Distinguish the names of taxa from the placeholders that people and tools write in a lineage.

A text with a code, such as `Albula sp. 3` or `Alphaceae bacterium A2`, denotes one taxon and so is a name. Fillers that
only their lineage reveals, such as PR2's `Alphaceae_X` and mothur's `Alphaceae_ge`, are found by the lineage parser.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from taxoheat.nomenclature.scientific_name import Qualifier, parse_name

_UNKNOWN = (
    "un(cl[.]?|classif(ied|iable)|cultur(ed|able)|cultivated|identifi(ed|able)|known|assign(ed|able)|named|determined"
    "|defined|annotated|specified|described|matched|mapped|ranked|resolved|placed)"
)
_PLACEHOLDER = re.compile(
    rf"""|[-?.*]+|\#?n/?a|<na>|n\.[ad]\.|nan|null|\\n|none|other|missing|uncertain|tbd|cf\.|aff\.
    |\(blank\)|\#(ref|value)!|\#name\?|\#nv  # spreadsheets
    |(.*\ )?(metagenome|environmental\ samples?)
    |not\ ?(assigned|available|annotated|identified|classified|determined|defined|found|applicable|provided|collected
        |recorded|specified|known)(\ \[.*)?
    |no\ ?(blast\ |significant\ )?(hits?|match(es)?|similarity|data|identification|assignment|taxonomy|name|support)
    |no\ (phylum|class|order|family|genus|species|taxid(\ assigned)?)
    |ambiguous(\ taxa)?|multi[-\ ]affiliation|incongruent(\ ?\[.*)?|dropped  # SILVA, FROGS, mOTUs, eDNAFlow
    |(no\ ?rank|undef|unk|[(\[]?{_UNKNOWN}[)\]]?)([-.\ ].*)?
    |.*[-.\ ]{_UNKNOWN}|.*\ (noname|norank|gen\.)|.*[(\[]{_UNKNOWN}[)\]]|\S+(?-i:\ NA)+|(?-i:NA\ [A-Z][a-z]+)
    |\S+(?-i:\ (uc(\ [a-z])?|u\ [a-z]|\?))  # EzBioCloud, CosmosID
    |(.*[ .])?(incertae[ .]sedis|inc\.\ ?sed\.?)
    |(.*\ )?(spp?|indet|undet)\.?(:[a-z]{{4}})?
    |(?-i:(.*\ )?(bacterium|archaeon)|.*\ (([a-z]*proteo|cyano|actino|acido|eu)bacterium|fungus|eukaryote|organism))""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=1 << 17)
def is_name(text: str) -> bool:
    """Return whether `text` names a taxon: `Incertae Sedis XI` does, and `Incertae sedis` does not."""
    words = text.replace("_", " ").replace("+", " ").split()
    spaced_text = " ".join(words)
    if len(words) > 1:
        name = parse_name(spaced_text)
        if name.is_unnamed_species and not name.tail:
            return False
        if name.is_binomial and name.qualifier is Qualifier.SP_NOV:
            return True
    return not _PLACEHOLDER.fullmatch(spaced_text)


@dataclass(frozen=True)
class NameRule:
    """The default rule, `is_name`, with the user's overrides in `placeholders` and `real_names`."""

    placeholders: frozenset[str] = frozenset()
    real_names: frozenset[str] = frozenset()

    def is_name(self, text: str) -> bool:
        return text in self.real_names or (is_name(text) and text not in self.placeholders)

    def to_path(self, lineage: tuple[str, ...]) -> tuple[str, ...]:
        """Return `lineage` with each placeholder replaced by ""."""
        return tuple(text if self.is_name(text) else "" for text in lineage)

    def __or__(self, other: NameRule) -> NameRule:
        return NameRule(self.placeholders | other.placeholders, self.real_names | other.real_names)


DEFAULT_RULE = NameRule()
