import gzip
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulated_datasets import make_linear_dataset
from simulated_trees import make_caterpillar_tree, make_random_tree
from taxoheat.clustering.linkage import compute_linkage
from taxoheat.core.errors import InputError
from taxoheat.formats.exports.newick import format_dendrogram, format_newick, write_newick
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.formats.trees.newick import is_newick, read_newick
from taxoheat.model.dendrogram import Dendrogram


def test_newick_quotes_special_names():
    matrix = make_linear_dataset([0, 2, 11, 15], [("a",)] * 4, ranks=["genus"]).distances
    tree = compute_linkage(matrix.values, np.arange(4), matrix.far_distance)
    assert (
        format_dendrogram(tree, ["0101", "it's", "a_b", "x:(y);"]) == "((0101:1,'it''s':1):5,(a_b:2,'x:(y);':2):4);\n"
    )


def test_newick_writes_5000_tip_ladder():
    text = format_dendrogram(
        Dendrogram(np.arange(5000), np.arange(4999), np.arange(1.0, 5000) * 2), list(map(str, range(5000)))
    )
    assert text.startswith("(" * 4999 + "0:1,1:1):1,2:2):1,")
    assert text.endswith(",4999:4999);\n")


def read_tree(source):
    return read_newick(source, ReadContext(ReadOptions(), NoticeList("tree")))


def write_source(directory, text, encoding="utf-8"):
    (directory / "tree").write_bytes(text.encode(encoding))
    return InputStream(directory / "tree")


special_names = st.text(
    st.sampled_from("'\"()[],:;_ \t\r\n\\&=é中\x1a\x85a1") | st.characters(codec="utf-8", min_codepoint=1)
)


@given(st.integers(2, 8), st.integers(0, 999), st.data())
def test_names_and_lengths_round_trip(tmp_path_factory, tip_count, seed, data):
    shape = make_random_tree(tip_count, seed, allow_unifurcations=True)
    size = {"min_size": len(shape.names), "max_size": len(shape.names)}
    lengths = np.array(data.draw(st.lists(st.floats(allow_infinity=False), **size)))
    tree = replace(shape, names=tuple(data.draw(st.lists(special_names, **size))), lengths=lengths)
    path = tmp_path_factory.getbasetemp() / "hostile.nwk"
    assert write_newick(tree, path) == ()
    assert is_newick(InputStream(path))
    reloaded = read_tree(InputStream(path))
    assert (reloaded.names, reloaded.parents.tolist()) == (tree.names, tree.parents.tolist())
    assert np.array_equal(reloaded.lengths, lengths, equal_nan=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(,,(,));", "(,,(,));"),
        ("[&R] [two\nlines] (\r\n a : 1E-2 ,\r\n b\n:\n-2\n) root : 0 ;\x1a", "(a:0.01,b:-2)root:0;"),
        ("((a:1[&&NHX:S=x],b):2[&&NHX:S=y:B=90:D=N],c)[&&NHX:D=N];", "((a:1,b)90:2,c);"),
        ("((a,b):1[98],c:2[7]);", "((a,b)98:1,c:2);"),
        ("(a[&rate={1,2},x=[3]]:[&y]1,b)", "(a:1,b);"),
        ("(Homo sapiens ,5'UTR,\"x, y\",a_b)'k__A; p__[B]';", "('Homo sapiens','5''UTR','x, y',a_b)'k__A; p__[B]';"),
        ("(a,b);\n(c,d);", "(a,b);"),
        ("(a);", "(a);"),
    ],
)
def test_newick_dialects_are_read(tmp_path, text, expected):
    source = write_source(tmp_path, text)
    context = ReadContext(ReadOptions(), NoticeList("tree"))
    assert is_newick(source)
    assert format_newick(read_newick(source, context)) == expected + "\n"
    assert len(context.notices) == ("NHX" in text or "(c,d)" in text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_newick_encodings_are_decoded(tmp_path, encoding):
    assert read_tree(write_source(tmp_path, "(Müller,b);", encoding)).tip_names == ("Müller", "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((a,b),\n(c,d", "line 2: .* cut off"),
        ("((a,b),c;", "do not pair up"),
        ("(a,b)),c;", "do not pair up"),
        ("(a,\n'b);", "line 2: a quote is never closed"),
        ("(a[,b);", "a comment is never closed"),
        ("(a:x,b);", "branch length .* 'x'"),
        ("(a:1e999,b);", "branch length"),
        ("(a (T),b);", "needs quotes"),
        ("a", "no Newick tree"),
    ],
)
def test_malformed_newick_reports_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_tree(write_source(tmp_path, text))


@pytest.mark.parametrize("text", ["(ANI)\ta\tb\na\t0\t1\n", "(id),a,b\na,0,1\n", "(id);a;b\na;0;1\n", ">a\nACGT\n"])
def test_table_is_not_detected_as_tree(tmp_path, text):
    assert not is_newick(write_source(tmp_path, text))


def test_compressed_ladder_round_trip(tmp_path):
    text = format_newick(make_caterpillar_tree(5000))
    (tmp_path / "tree.gz").write_bytes(gzip.compress(text.encode()))
    assert format_newick(read_tree(InputStream(tmp_path / "tree.gz"))) == text


@pytest.mark.parametrize("count_line", ["1\n", " 3 1\r\n"])
def test_count_line_is_skipped(load_content, count_line):
    assert load_content(count_line + "((a:1,b:1):1,c:2);\n")[0].names == ("", "", "a", "b", "c")


def test_decimal_commas_are_rejected(get_read_error):
    assert "decimal comma" in get_read_error("((a:0,1,b:0,1):0,1,c:0,2);")
