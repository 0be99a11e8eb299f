"""Detection of spelling variants of one taxon.

Valid names often differ in one letter, as *Propionispira* and *Propionispora* do. So similar names of two sibling taxa
are reported only if other evidence shows that the taxa are the same: a shared child, the entries' organism names, or
the distances. Names that differ only in case, spacing, accents, authors or subgenus need no such evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from taxoheat.finders.names.taxon_index import NamedTaxa
from taxoheat.model.evidence import Fact
from taxoheat.model.evidence.names import (
    BinomialSpelling,
    NestedEntries,
    OrganismSpelling,
    SameLetters,
    SharedChild,
    SpellingVariant,
)
from taxoheat.model.finding import Finding
from taxoheat.model.taxonomy import Lineage, Taxon
from taxoheat.nomenclature.authorship import is_unmistakable_authorship
from taxoheat.nomenclature.name_tokens import fold_text, tokenize_name
from taxoheat.nomenclature.name_words import strip_gender_ending
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon

type TaxonPairs = list[tuple[Taxon, Taxon]]

_CACHE_KEY = "similar names"
_MIN_WORD_LENGTH = 5  # in a shorter word, one letter is a significant difference
_SAMPLE_SIZE = 12
_SAME_LETTERS_CONFIDENCE, _SUPPORTED_CONFIDENCE, _UNDECIDED_CONFIDENCE = 0.99, 0.9, 0.5  # for ranking; not fitted


def is_single_edit(first: str, second: str) -> bool:
    """Return whether the names differ by one substitution, insertion, deletion or adjacent transposition."""
    shortest = min(len(first), len(second))
    start = next((index for index in range(shortest) if first[index] != second[index]), shortest)
    first_tail, second_tail = first[start:], second[start:]
    is_swap = first_tail[:2] == second_tail[:2][::-1] and first_tail[2:] == second_tail[2:]
    return first != second and (
        first_tail[1:] in (second_tail, second_tail[1:]) or first_tail == second_tail[1:] or is_swap
    )


def are_similar(first: str, second: str) -> bool:
    """Return whether two Latin names could be variants. A different first letter never is: *lyticum*, *alyticum*."""
    first_word, second_word = (name.rpartition(" ")[2] for name in (first, second))
    if min(len(first_word), len(second_word)) < _MIN_WORD_LENGTH or first_word[0] != second_word[0]:
        return False
    return is_single_edit(first, second) or (" " in first and strip_gender_ending(first) == strip_gender_ending(second))


def _find_same_letter_pairs(siblings: Iterable[Taxon], genus_rank: int) -> TaxonPairs:
    """Return the pairs of spellings of one name. Among homonyms, only those with equal authors make a pair."""
    names = {taxon: parse_taxon(taxon) for taxon in siblings}
    keys = {taxon: name.get_spelling_key(is_genus=len(taxon) - 1 == genus_rank) for taxon, name in names.items()}
    pairs = _find_pairs_by_key((key, taxon) for taxon, key in keys.items())
    homonym_keys = {keys[first] for first, second in pairs if names[first].has_other_authors(names[second])}

    def is_same_taxon(first: Taxon, second: Taxon) -> bool:
        if not names[first].is_same_name(names[second], is_genus=len(first) - 1 == genus_rank):
            return False
        return keys[first] not in homonym_keys or fold_text(names[first].authors) == fold_text(names[second].authors)

    return [pair for pair in pairs if is_same_taxon(*pair)]


def _has_doubtful_authors(pair: tuple[Taxon, Taxon]) -> bool:
    """Return whether the names differ in capitalised words that may also be a serovar or a locality."""
    citations = {parse_name(taxon[-1]).authors for taxon in pair}
    return len(citations) > 1 and any(
        text and not is_unmistakable_authorship([token.value for token in tokenize_name(text).tokens])
        for text in citations
    )


def _find_pairs_by_key(keys: Iterable[tuple[str, Taxon]]) -> TaxonPairs:
    taxa = defaultdict(list)
    for key, taxon in keys:
        taxa[key].append(taxon)
    return sorted({pair for group in taxa.values() if len(group) > 1 for pair in combinations(sorted(group), 2)})


def _find_similar_pairs(siblings: Iterable[Taxon]) -> TaxonPairs:
    """Return the similar pairs, using a deletion index: names one edit apart match after deleting at most one
    letter.
    """
    names = {taxon: name.canonical for taxon in siblings if (name := parse_taxon(taxon)).is_latin}
    words = ((taxon, name.rpartition(" ")[2]) for taxon, name in names.items())
    keys = (
        (key, taxon)
        for taxon, word in words
        for key in {
            word,
            strip_gender_ending(word),
            *(word[:index] + word[index + 1 :] for index in range(1, len(word))),
        }
    )
    return [(first, second) for first, second in _find_pairs_by_key(keys) if are_similar(names[first], names[second])]


def _find_candidates(taxa: NamedTaxa, groups: Iterable[list[Taxon]]) -> Iterable[tuple[TaxonPairs, TaxonPairs]]:
    """Return the same-letter pairs and the similar pairs of each sibling group.

    Cached, since an edit changes few groups.
    """
    cache = taxa.data.distances.cache
    cached, candidates = cache.get(_CACHE_KEY, {}), {}
    for siblings in (tuple(group) for group in groups if len(group) > 1):
        candidates[siblings] = cached.get(siblings) or (
            _find_same_letter_pairs(siblings, taxa.genus_rank),
            _find_similar_pairs(siblings),
        )
    cache[_CACHE_KEY] = candidates
    return candidates.values()


def find_spelling_variants(taxa: NamedTaxa) -> Iterator[Finding]:
    children: dict[Taxon, list[Taxon]] = defaultdict(list)
    for taxon in taxa.members:
        children[taxon[:-1]].append(taxon)
    reported: set[Taxon] = set()
    destinations: set[Taxon] = set()
    for same_letters, similar in _find_candidates(taxa, children.values()):
        # The best spelling comes first, so that of three spellings, two get the third.
        same_letters = sorted(
            same_letters, key=lambda pair: max(_score_spelling(taxa, pair, taxon) for taxon in pair), reverse=True
        )
        for pair in same_letters + similar:
            variant, preferred = sorted(pair, key=partial(_score_spelling, taxa, pair))
            if (
                reported.intersection(pair)
                or (pair in same_letters and variant in destinations)
                or _is_listed(taxa, variant, pair in same_letters)
            ):
                continue
            confidence = _SAME_LETTERS_CONFIDENCE if pair in same_letters else _SUPPORTED_CONFIDENCE
            if _has_doubtful_authors(pair):
                confidence = _UNDECIDED_CONFIDENCE
            support = SameLetters() if pair in same_letters else _find_support(taxa, variant, preferred, children)
            if support:
                reported.add(variant)
                destinations.add(preferred)
                spelling = SpellingVariant(taxa.data.cite_taxon(variant), preferred[-1], len(taxa.members[preferred]))
                change = partial(_respell_lineage, preferred)
                yield from taxa.iter_findings(variant, "spelling", confidence, (spelling, support), change)
    yield from _find_organism_conflicts(taxa, reported)


def _is_listed(taxa: NamedTaxa, taxon: Taxon, has_same_letters: bool = False) -> bool:
    """Return whether the checklist contains the name, and therefore decides it."""
    checklist = taxa.data.checklist
    return bool(not has_same_letters and checklist and checklist.find_usages(taxon, taxa.ranks[len(taxon) - 1]))


def _score_spelling(taxa: NamedTaxa, pair: tuple[Taxon, Taxon], taxon: Taxon) -> tuple[bool, bool, int, int, bool]:
    """Return a sort key that prefers a genus to its subgenus, then the checklist's spelling, the organism names', the
    more common, and the plainer.
    """
    use_count = sum(_count_organism_spellings(taxa, member)[parse_taxon(taxon).canonical] for member in pair)
    is_whole_genus = not parse_name(taxon[-1]).is_subgenus
    return is_whole_genus, _is_listed(taxa, taxon), use_count, len(taxa.members[taxon]), _is_plainly_written(taxon[-1])


def _is_plainly_written(text: str) -> bool:
    name = parse_name(text)
    return name.is_latin and name.canonical == text and text.isascii()


def _count_organism_spellings(taxa: NamedTaxa, taxon: Taxon) -> Counter[str]:
    """Count the spellings of a genus in its members' binomials, or of a species in their organism names."""
    members = taxa.members[taxon].tolist()
    if len(taxon) - 1 == taxa.genus_rank:
        return Counter(taxa.species_genera[entry] for entry in members if taxa.species[entry])
    if len(taxon) - 1 == taxa.species_rank:
        return Counter(taxa.organisms[entry] for entry in members if taxa.organisms[entry])
    return Counter()


def _find_support(taxa: NamedTaxa, variant: Taxon, preferred: Taxon, children: dict[Taxon, list[Taxon]]) -> Fact | None:
    """Return a fact that shows that the two taxa are the same, or None."""
    shared = {child[-1] for child in children.get(variant, ())} & {child[-1] for child in children.get(preferred, ())}
    if shared_names := sorted(name for name in shared if name[0].isupper()):  # bare epithets recur in many genera
        return SharedChild(shared_names[0])
    if 2 * _count_organism_spellings(taxa, variant)[parse_taxon(preferred).canonical] > len(taxa.members[variant]):
        return OrganismSpelling(parse_taxon(preferred).canonical)
    return NestedEntries(preferred[-1]) if _is_nested_in(taxa, variant, preferred) else None


def _is_nested_in(taxa: NamedTaxa, variant: Taxon, preferred: Taxon) -> bool:
    """Return whether most of `variant` is nearest to `preferred` of all siblings, and within a typical in-taxon
    distance.
    """
    rank, distances = len(variant) - 1, taxa.data.distances
    sample, others = (
        taxa.members[taxon][:: 1 + len(taxa.members[taxon]) // _SAMPLE_SIZE] for taxon in (variant, preferred)
    )
    within = distances.get_block(others, others)[np.triu_indices(len(others), 1)]
    within = within[np.isfinite(within)]
    limit = np.fmax(np.median(within) if len(within) else np.nan, taxa.get_typical_distance(rank))
    to_preferred = distances.find_nearest(sample, 1, taxa.members[preferred])[1][:, 0]
    is_close = to_preferred <= limit
    if 2 * is_close.sum() <= len(sample):
        return False
    codes = taxa.taxonomy.codes[rank]
    siblings = taxa.taxonomy.get_members(variant[:-1]) if rank else np.arange(len(codes))
    outside = siblings[(codes[siblings] >= 0) & (codes[siblings] != codes[sample[0]])]
    to_siblings = distances.find_nearest(sample, 1, outside)[1][:, 0]
    return bool(2 * (is_close & (to_preferred <= to_siblings)).sum() > len(sample))


def _find_organism_conflicts(taxa: NamedTaxa, reported: set[Taxon]) -> Iterator[Finding]:
    """Yield the genera that all their entries spell differently. Without a checklist, either spelling may be wrong."""
    for genus in taxa.members:
        if len(genus) - 1 != taxa.genus_rank or genus in reported:
            continue
        spellings = list(_count_organism_spellings(taxa, genus))
        if len(spellings) != 1 or not are_similar(spellings[0], parse_taxon(genus).canonical):
            continue
        if not (taxa.find_by_name(taxa.genus_rank, spellings[0]) or _is_listed(taxa, genus)):
            other = (*genus[:-1], spellings[0])
            is_confirmed = _is_listed(taxa, other)
            facts = (BinomialSpelling(taxa.data.cite_taxon(genus), spellings[0], is_confirmed),)
            confidence = _SUPPORTED_CONFIDENCE if is_confirmed else _UNDECIDED_CONFIDENCE
            yield from taxa.iter_findings(genus, "spelling", confidence, facts, partial(_respell_lineage, other))


def _respell_lineage(taxon: Taxon, lineage: Lineage) -> Lineage:
    """Return `lineage` with the spelling of `taxon`, also where that begins the name of a lower taxon."""
    rank = len(taxon) - 1
    old_name, new_name = _strip_authors(lineage[rank]), _strip_authors(taxon[-1])
    if parse_name(old_name).is_subgenus:  # a species keeps its subgenus
        old_name = new_name
    below = (
        new_name + text.removeprefix(old_name) if _begins_with_name(text, old_name) else text
        for text in lineage[rank + 1 :]
    )
    return (*lineage[:rank], taxon[-1], *below)


def _strip_authors(text: str) -> str:
    name = parse_name(text)
    return name.name_without_authors if name.authors else text


def _begins_with_name(text: str, name: str) -> bool:
    """Return whether `text` continues `name`. The name of a virus or a hybrid formula does not, nor a GTDB suffix."""
    longer, shorter = parse_name(text), parse_name(name)
    has_prefix = text.startswith((f"{name} ", f"{name}_", f"{name}+"))
    return has_prefix and bool(longer.uninomial) and longer.uninomial_suffix == shorter.uninomial_suffix
