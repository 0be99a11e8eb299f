from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset, simulate_dataset
from simulated_trees import compute_path_lengths, get_clades, make_random_tree
from taxoheat.cli import main
from taxoheat.clustering.linkage import compute_linkage
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.formats.exports import newick
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.formats.trees.newick import read_newick
from taxoheat.model.phylogeny import Tree
from taxoheat.workbench import trees as project_trees
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import trees

# The distances of the tree ((a:2,b:3):3,c:4,(d:2,e:1):2).
FIVE_TIP_MATRIX = (
    "id\ta\tb\tc\td\te\na\t0\t5\t9\t9\t8\nb\t5\t0\t10\t10\t9\nc\t9\t10\t0\t8\t7\nd\t9\t10\t8\t0\t3\ne\t8\t9\t7\t3\t0\n"
)


@given(st.integers(2, 20), st.integers(0, 10**6), st.data())
def test_dendrogram_contains_all_entries_and_tree_clades(tip_count, seed, data):
    phylogeny = make_random_tree(tip_count, seed, max_child_count=4, allow_unifurcations=True)
    known = data.draw(st.sets(st.sampled_from(phylogeny.tip_names), min_size=2))
    ids = ("absent", *sorted(known), "absent too")
    dendrogram = Tree("", phylogeny, ids).dendrogram
    order, shape = [ids[entry] for entry in dendrogram.order], dendrogram.shape
    assert order == [*(name for name in phylogeny.tip_names if name in known), "absent", "absent too"]
    merged = {frozenset(order[first : last + 1]) for first, last in zip(shape.first, shape.last, strict=True)}
    assert {clade & known for clade in get_clades(phylogeny) if clade & known} <= merged
    assert (shape.heights[shape.children].max(1) <= dendrogram.heights).all()


def test_upgma_dendrogram_preserves_heights():
    matrix = simulate_dataset(30)[0].distances
    direct = compute_linkage(matrix.values, np.arange(30), matrix.far_distance)
    assert np.allclose(np.sort(trees.build_distance_tree(matrix, "upgma").dendrogram.heights), np.sort(direct.heights))


@pytest.fixture
def project():
    return OpenProject(
        make_linear_dataset([0, 1, 5, 7], ["A", "A", "B", "B"], ranks=["genus"], ids=["a 1", "b", "c", "d"])
    )


def test_import_tree_reports_mismatched_tips(project, tmp_path):
    (tmp_path / "t.nwk").write_text("((c:1,x:1):1,(A_1:1,b:2)90:1,c:4);")
    project_trees.import_tree(project, tmp_path / "t.nwk")
    assert newick.format_newick(project.tree.phylogeny) == "(c:2,('a 1':1,b:2)90:1);\n"
    near, missing, pruned, repeated = project_trees.get_tree_notices(project)
    assert ("'A_1' as 'a 1'" in near, "('d')" in missing, "('x')" in pruned, "('c')" in repeated) == (True,) * 4
    project.order_entries("tree")
    assert project.ordering.order.tolist() == [2, 0, 1, 3]


@pytest.mark.parametrize(
    ("text", "message"), [("(x,y);", "fewer than two"), ("(b,y);", "fewer"), (FIVE_TIP_MATRIX, "the tree must be")]
)
def test_failed_import_preserves_tree(project, tmp_path, text, message):
    project_trees.build_tree(project)
    before = project.tree
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=message):
        project_trees.import_tree(project, tmp_path / "t")
    assert project.tree is before


def test_input_tree_does_not_replace_built_tree():
    project = OpenProject(replace(simulate_dataset(9)[0], phylogeny=make_random_tree(9, 0)))
    project_trees.attach_input_tree(project)
    assert project.tree.phylogeny.tip_names == make_random_tree(9, 0).tip_names
    project_trees.build_tree(project, "upgma")
    project_trees.attach_input_tree(project)
    assert project.tree.title == "UPGMA"


def test_monophyly_depends_on_root_and_ignores_excluded(project):
    def list_non_monophyletic_taxa():
        return [(split.taxon, split.kind) for split in trees.find_split_taxa(project.tree, project.curation, 0)]

    project_trees.build_tree(project)
    assert list_non_monophyletic_taxa() == []
    project_trees.root_tree(project, [3])
    assert (project.tree.title, list_non_monophyletic_taxa()) == (
        "Neighbour joining, outgroup root",
        [(("B",), "paraphyletic")],
    )
    edits.set_excluded(project, [3])
    assert list_non_monophyletic_taxa() == []
    with pytest.raises(InputError, match="but not all"):
        project_trees.root_tree(project, range(4))


@pytest.mark.parametrize(
    ("options", "rooted_on"), [([], None), (["--midpoint"], "ab"), (["--outgroup", "d", "--outgroup", "e"], "de")]
)
def test_tree_command_writes_rooted_tree(tmp_path, capsys, options, rooted_on):
    (tmp_path / "m.tsv").write_text(FIVE_TIP_MATRIX)
    assert main(["tree", str(tmp_path / "m.tsv"), "-o", str(tmp_path / "t.nwk"), *options]) == 0
    tree = read_newick(InputStream(tmp_path / "t.nwk"), ReadContext(ReadOptions(), NoticeList("tree")))
    assert np.allclose(compute_path_lengths(tree), np.loadtxt(tmp_path / "m.tsv", skiprows=1, usecols=range(1, 6)))
    sides = [clade for clade, parent in zip(get_clades(tree), tree.parents, strict=True) if parent == 0]
    assert len(sides) == 2 and set(rooted_on) in sides if rooted_on else len(sides) == 3
    assert "taxonomy" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"), [(["-o", "m.tsv"], "an input"), (["-o", "t", "--outgroup", "z"], "'z'")]
)
def test_tree_command_rejects_invalid_options(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.tsv").write_text(FIVE_TIP_MATRIX)
    assert main(["tree", "m.tsv", *options]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == [FIVE_TIP_MATRIX]
