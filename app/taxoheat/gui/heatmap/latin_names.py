"""The genus and species in a name or a label, which are set in italics and can be abbreviated."""

from collections.abc import Collection

from taxoheat.model.taxonomy import Taxonomy
from taxoheat.nomenclature.scientific_name import Span, parse_name

ITALIC_RANKS = frozenset({"genus", "subgenus", "species", "subspecies"})


def collect_genera(taxonomy: Taxonomy) -> set[str]:
    ranks = [rank for rank, name in enumerate(taxonomy.ranks) if name.casefold() == "genus"]
    return {node[-1] for rank in ranks for node in taxonomy.nodes[rank] if node[-1]}


def find_italic_spans(label: str, text: str, genera: Collection[str]) -> tuple[Span, ...]:
    """Return the italic spans of `text`, which is the free text `label` or the result of `abbreviate_genus` on it.

    There are none unless `label` starts with one of `genera` or with Candidatus.
    """
    name = parse_name(label)
    first = parse_name(name.hybrid_parents[0]) if name.hybrid_parents else name
    if not (first.possible_genus in genera or first.uninomial in genera or first.is_candidatus):
        return ()
    if text == label:
        return name.italic_spans
    genus_start, shift = label.find(name.uninomial), len(label) - len(text)
    return tuple(
        (start - shift * (start > genus_start), end - shift * (end > genus_start)) for start, end in name.italic_spans
    )


def abbreviate_genus(label: str, genera: Collection[str]) -> str:
    """Shorten the genus of a leading binomial in `label` to its initial, because the remainder distinguishes rows."""
    name = parse_name(label)
    return name.abbreviated_text if name.genus in genera else label
