import numpy as np
from hypothesis import given

from simulated_trees import (
    get_clades,
    phylogenies,
    seeds,
)
from taxoheat.model.phylogeny import Tree
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.phylo.monophyly import find_non_monophyletic_taxa


@given(phylogenies, seeds)
def test_monophyly_matches_reference_definition(phylogeny, seed):
    rng = np.random.default_rng(seed)
    ids = phylogeny.tip_names
    genera = np.where(
        rng.random(len(ids)) < 0.2, rng.choice(["", "A", "B"], len(ids)), np.sort(rng.choice(list("ABCD"), len(ids)))
    )
    taxonomy = Taxonomy(["genus"], [[str(genus)] for genus in genera])
    named = {name for name, genus in zip(ids, genera, strict=True) if genus}
    named_clades = {clade & named for clade in get_clades(phylogeny)}
    expected = {}
    for genus in set(genera) - {""}:
        members = frozenset(name for name, tip_genus in zip(ids, genera, strict=True) if tip_genus == genus)
        if members not in named_clades:
            others = min((clade for clade in named_clades if members <= clade), key=len) - members
            pure = [clade for clade in named_clades if clade and clade <= members]
            part_count = sum(not any(clade < other for other in pure) for clade in pure)
            is_mixed = any(
                members & clade and others & clade for clade in named_clades if not members | others <= clade
            )
            kind = "unresolved" if not is_mixed else "paraphyletic" if others in named_clades else "polyphyletic"
            expected[genus] = kind, part_count, len(others), members
    result = find_non_monophyletic_taxa(Tree("", phylogeny, ids), taxonomy, 0, taxonomy.codes[0])
    assert {
        s.taxon[0]: (s.kind, s.clade_count, s.foreign_tip_count, {ids[e] for e in s.entries}) for s in result
    } == expected
