import itertools
import random

import numpy as np
import pytest

from taxoheat.formats.text import batches, decoding

INF, NAN = np.inf, np.nan


@pytest.fixture(autouse=True, params=["line by line", "compiled"])
def scanner(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(batches, "MIN_COMPILED_SCAN_CHARS", 1)
        monkeypatch.setattr(decoding, "BLOCK_BYTES", 300)


def get_submatrix(matrix, ids):
    indices = [matrix.ids.index(name) for name in ids]
    return matrix.values[np.ix_(indices, indices)]


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", " "])
@pytest.mark.parametrize("names", ["s{}", "1{}", "dir/g{}.fna"])
@pytest.mark.parametrize("header", [False, True])
def test_any_pair_listing_reproduces_matrix(load_content, delimiter, names, header):
    generator = random.Random(delimiter + names)
    for count, pairing in itertools.product((4, 13), ("once", "both", "all")):
        ids, values = [names.format(number) for number in range(count)], np.zeros((count, count), np.float32)
        lines = [(name, name, "0") for name in ids] if pairing == "all" else []
        for a, b in itertools.combinations(range(count), 2):
            values[a, b] = values[b, a] = value = generator.randrange(90) / 100
            both = [(ids[a], ids[b], str(value)), (ids[b], ids[a], str(value))]
            lines += [generator.choice(both)] if pairing == "once" else both
        generator.shuffle(lines)
        matrix, _ = load_content(
            "".join(delimiter.join(line) + "\n" for line in [("from", "to", "value")] * header + lines)
        )
        assert len(matrix) == count
        np.testing.assert_array_equal(get_submatrix(matrix, ids), values)


def test_absent_pair_is_far_and_na_is_unknown(load_content):
    matrix, notices = load_content("a b 0.01\nb c 0.02\nc d NA\n")
    expected = [[0, 0.01, INF, INF], [0.01, 0, 0.02, INF], [INF, 0.02, 0, NAN], [INF, INF, NAN, 0]]
    np.testing.assert_allclose(matrix.values, expected)
    assert "3 pairs are not in the list" in notices


def test_query_query_pairs_are_unknown(load_content):
    matrix, _ = load_content("q1\tr1\t99\t10\t12\nq1\tr2\t98\t9\t12\nq2\tr1\t97\t8\t12\n")
    expected = [[0, NAN, 0.01, 0.02], [NAN, 0, 0.03, INF], [0.01, 0.03, 0, NAN], [0.02, INF, NAN, 0]]
    np.testing.assert_allclose(get_submatrix(matrix, ["q1", "q2", "r1", "r2"]), expected)


@pytest.mark.parametrize(
    "content",
    [
        "a\tq\t0.05\t0\t400/1000\nb\tq\t0.1\t0\t90/1000\n",
        "a\tq\t95\t40\t50\nb\tq\t90\t30\t50\n",
        "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\na\tq\t95\t80\nq\tb\t90\t70\n",
        '"","Var1","Var2","value"\n"1","a","q",0.05\n"2","q","b",0.1\n',
        "qidx\tridx\tquery\treference\ttani\n0\t1\ta\tq\t0.95\n1\t2\tq\tb\t0.9\n",
        "Our bees\nfrom;to;distance\na;q;0,05\nq;b;0,1\n",
    ],
    ids=["Mash", "FastANI", "skani", "R", "Vclust", "typed"],
)
def test_value_kind_is_inferred_from_tool_format(load_content, content):
    np.testing.assert_allclose(get_submatrix(load_content(content)[0], "qab")[0], [0, 0.05, 0.1])


def test_na_identity_is_far(load_content):
    assert load_content("x\ty\tANI\na\tb\t95\nb\tc\tNA\nc\ta\t0.00\n")[0].values[2].tolist() == [INF, INF, 0]


@pytest.mark.parametrize(("content", "ids"), [("a\ta\t0\n", ("a",)), ("b a 0.02\n", ("b", "a"))])
def test_single_pair_is_read(load_content, content, ids):
    assert load_content(content)[0].ids == ids


def test_layout_option_reads_pairs_without_repeated_ids(load_content):
    assert load_content("a b 0.1\nc d 0.2\n", layout="pairs")[0].values[0].tolist() == pytest.approx([0, 0.1, INF, INF])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("a b 0.5\n", "'a' against 'b' has different values in lines 1 and 5"),
        ("b d oops\n", "line 5: 'b d oops' is not two ids and a number"),
        ("b d", "cut off"),
        ("b d -1\n", "line 5: 'b' against 'd' is -1"),
    ],
)
def test_pairs_reject_invalid_line(get_read_error, last, message):
    assert message in get_read_error("a b 0.1\na c 0.2\nb c 0.3\na d 0.1\n" + last)


@pytest.mark.parametrize("delimiter", ["\t", ";", " "])
def test_irregular_lines_are_parsed(load_content, get_read_error, delimiter):
    generator, ids = random.Random(0), ["é", "a;b c", 'x"y', "#z", *(f"s{number}" for number in range(26))]
    values, lines = np.zeros((30, 30), np.float32), [["first", "second", "distance"]]
    for a, b in itertools.combinations(range(30), 2):
        text = generator.choice(["0.25", "1e-05", "3", "NA", "inf", "0,5"] * 20 + ["+1", ".5", '"2"'])
        values[a, b] = values[b, a] = float(text.strip('"').replace(",", ".").replace("NA", "nan"))
        quoted = [name != ids[2] and (name == ids[1] or generator.random() < 0.2) for name in (ids[a], ids[b])]
        lines += [
            [
                *(
                    f'"{ids[index]}"' if is_quoted else ids[index]
                    for index, is_quoted in zip((a, b), quoted, strict=True)
                ),
                text,
            ]
        ]
        lines += generator.choice([[]] * 90 + [[[]]] * 8 + [[lines[0]], [["# more to come"]]])
    content = "".join(delimiter.join(line) + "\r\n" for line in lines)
    matrix, _ = load_content(content, layout="pairs")
    assert list(matrix.ids) == ids
    np.testing.assert_array_equal(matrix.values, values)
    conflict_line = max(number for number, line in enumerate(lines, 1) if len(line) == 3 and line[0].strip('"') == "s9")
    assert f"lines {conflict_line} and {len(lines) + 1}" in get_read_error(
        content + "s9 s25 7\n".replace(" ", delimiter), layout="pairs"
    )


def test_invalid_first_pair_is_not_header(get_read_error):
    assert "line 1: 'a b oops'" in get_read_error("a b oops\na c 0.2\nb c 0.3\na d 0.1\n")


def test_similar_ids_produce_notice(load_content):
    assert "look alike, and are separate entries: 'B', 'b'" in load_content("a b 0.1\na c 0.2\nB c 0.3\n")[1]


def test_small_count_grid_is_not_read_as_pairs(load_content):
    assert load_content(",1,2,3\n1,0,5,5\n2,5,0,7\n3,5,7,0\n")[0].values.tolist() == [[0, 5, 5], [5, 0, 7], [5, 7, 0]]


def test_numeric_ids_with_constant_leading_id_are_read(load_content):
    matrix, _ = load_content(
        "".join(f"{a} {b} {b - a}\n" for a, b in itertools.combinations(range(80), 2)), values="distance"
    )
    np.testing.assert_array_equal(matrix.values, abs(np.arange(80) - np.arange(80)[:, None]))


def test_unicode_equivalent_ids_are_merged(load_content):
    matrix, notices = load_content("a e\u0301 0.125\na c 0.25\né c 0.5\n", values="distance")
    assert (matrix.ids, matrix.values[1].tolist(), notices) == (("a", "e\u0301", "c"), [0.125, 0, 0.5], "")


def test_line_break_in_first_id_is_rejected(get_read_error):
    assert "line 2: a quotation mark is not closed" in get_read_error('x,y,distance\n"b\n2",a,0.1\nc,a,0.2\nc,b,0.3\n')


@pytest.mark.parametrize(
    "content",
    [
        "qname\ttname\tnum_alns\tpid\tqcov\ttcov\nq\ta\t3\t95\t90\t80\nb\tq\t1\t90\t70\t70\n",
        "#Genome A,Genes in A,Genome B,Genes in B,Mean AAI,Std AAI\nq,900,a,800,95,2\nb,700,q,900,90,3\n",
        "Ref_file\tQuery_file\tANI\tAlign_fraction_ref\tRef_name\tQuery_name\n"
        "all.fna\tall.fna\t95\t90\tq a phage\ta another\nall.fna\tall.fna\t90\t80\tb\tq a phage\n",
        "query\treference\ttani\tani\tqcov\nq\ta\t0.95\t0.99\t0.1\nb\tq\t0.9\t0.99\t0.1\n",
    ],
    ids=["CheckV", "CompareM", "skani on contigs", "Vclust's total ANI needs no coverage"],
)
def test_columns_are_detected_from_header(load_content, content):
    np.testing.assert_allclose(get_submatrix(load_content(content)[0], "qab")[0], [0, 0.05, 0.1])


def test_value_column_is_reported_and_selectable(load_content, get_read_error):
    content = "from,to,mean_dist,min_dist\na,b,0.5,0.25\na,c,0.75,0.125\n"
    matrix, notices = load_content(content)
    assert matrix.values[0].tolist() == [0, 0.5, 0.75]
    assert "column 'mean_dist'. “Value column” picks another, such as 'min_dist'" in notices
    for name in ("min_dist", "4"):
        assert load_content(content, value_column=name)[0].values[0].tolist() == [0, 0.25, 0.125]
    assert "'to' holds no numbers" in get_read_error(content, value_column="to")


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("Ref_file\tQuery_file\tANI\tAlign_fraction_ref\tAlign_fraction_query\n", "{}\t{}\t{}\t{}\t1\n"),
        ("query,subject,identity,coverage\n", "{},{},0.{},0.{:02}\n"),
        ("", "{}\t{}\t{}\t{}\t100\n"),
    ],
    ids=["skani", "fractions", "FastANI"],
)
def test_low_coverage_identity_is_not_near(load_content, header, line):
    pairs = [("b", 99, 90), ("c", 99, 2), ("d", 99, 30), ("e", 80, 30), ("f", 99, 5)]
    lines = [line.format("a", *pair) for pair in pairs] + [line.format("f", "a", 98, 95)]
    matrix, notices = load_content(header + "".join(lines))
    np.testing.assert_allclose(get_submatrix(matrix, "abcdef")[0], [0, 0.01, INF, NAN, 0.2, 0.02], rtol=1e-5)
    assert "1 pairs align over less than 20%" in notices


BLAST_FIELDS = "query acc.ver, subject acc.ver, % identity, alignment length, mismatches, gap opens, q. start, q. end, "
BLAST_FIELDS += "s. start, s. end, evalue, bit score"


def format_blast_hit(query, subject, identity, start, end, subject_start=None):
    first = subject_start or start
    cells = (query, subject, f"{identity:.3f}", end - start + 1, 0, 0, start, end, first, first + end - start)
    return "\t".join(map(str, cells)) + "\t1e-50\t1.1e+03\n"


@pytest.mark.parametrize("form", ["6", "7", "10", "headed"])
def test_blast_hits_are_merged_by_length(load_content, form):
    hits = [format_blast_hit(name, name, 100, 1, 1000) for name in "abc"]
    hits += [
        format_blast_hit("a", "a", 80, 1, 100, 501),
        format_blast_hit("a", "b", 99, 1, 600),
        format_blast_hit("a", "b", 90, 701, 1000),
    ]
    hits += [
        format_blast_hit("a", "b", 70, 101, 200, 801),
        format_blast_hit("a", "c", 100, 401, 450),
    ]  # a repeat, and a shared gene
    comment = f"# BLASTN 2.12.0+\n# Query: a\n# Database: db\n# Fields: {BLAST_FIELDS}\n# 1 hits found\n"
    header = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore\n"
    content = {
        "6": "".join(hits),
        "7": "".join(comment + line for line in hits) + "# BLAST processed 3 queries\n",
        "10": "".join(hits).replace("\t", ","),
        "headed": header.replace(" ", "\t") + "".join(hits),
    }[form]
    np.testing.assert_allclose(load_content(content)[0].values[0], [0, 0.04, INF], rtol=1e-5)


def test_short_hit_is_far_without_self_hits(load_content):
    hits = (
        format_blast_hit("a", "b", 98, 1, 5000)
        + format_blast_hit("b", "a", 98, 1, 5000)
        + format_blast_hit("a", "c", 100, 3001, 3200, 101)
    )
    np.testing.assert_allclose(load_content(hits)[0].values[0], [0, 0.02, INF], rtol=1e-5)


def test_coverage_is_union_of_overlapping_hits(load_content):
    generator = random.Random(1)
    starts = {
        f"s{number}": [generator.randrange(1, 900) for _ in range(generator.randrange(1, 5))] for number in range(40)
    }
    hits = [format_blast_hit(name, name, 100, 1, 1000) for name in ("q", *starts)]
    hits += [format_blast_hit("q", name, 90, start, start + 99) for name in starts for start in starts[name]]
    covered = [
        len({site for start in hit_starts for site in range(start, start + 100)}) for hit_starts in starts.values()
    ]
    assert np.isinf(load_content("".join(hits))[0].values[0, 1:]).tolist() == [sites < 200 for sites in covered]


def test_unit_row_does_not_hide_header(load_content):
    content = "qname\ttname\tnum_alns\tpid\n\t\t(n)\t(%)\nq\ta\t3\t95\nb\tq\t1\t90\nb\ta\t1\t80\n"
    np.testing.assert_allclose(get_submatrix(load_content(content)[0], "qab")[0], [0, 0.05, 0.1])


def test_blast_positions_reject_thousands_separators(get_read_error):
    hits = format_blast_hit("a", "b", 98, 1, 5123) + format_blast_hit("b", "a", 98, 1, 5123)
    assert "line 1: a position in a sequence is not a whole number" in get_read_error(hits.replace("5123", "5,123"))


@pytest.mark.parametrize(
    ("header", "tail"),
    [
        ("", "{share}00"),
        ("", "{share}00\t1e-50\t900"),
        ("a\tb\tANIb\tAligned [%]\n", "{share}"),
        ("a\tb\tidentity\tfraction_aligned\n", "0.{share}"),
        ("a\tb\tAAI\tProteome cov.\tCov. param.\n", "0.{share}\t0.5"),
    ],
)
def test_coverage_is_detected_in_alternative_columns(load_content, header, tail):
    hits = [("A", "B", 98, 90), ("A", "C", 99, 10), ("B", "C", 85, 80)]
    lines = (f"{a}\t{b}\t{identity:.3f}\t{tail.format(share=coverage)}\n" for a, b, identity, coverage in hits)
    matrix, _ = load_content(header + "".join(lines), values="percent")
    assert get_submatrix(matrix, "ABC")[0].tolist() == pytest.approx([0, 0.02, INF], abs=1e-6)


@pytest.mark.parametrize("footer", ["Total\t\t1.5", "Mean\t0.5"])
def test_summary_row_is_left_out(load_content, footer):
    matrix, notices = load_content(f"x\ty\tdistance\na\tb\t0.25\na\tc\t0.5\nb\tc\t0.75\n{footer}\n")
    assert (matrix.ids, matrix.values[1, 2]) == (("a", "b", "c"), 0.75)
    assert "left out below" in notices


def test_raxml_distances_are_read(load_content):
    assert load_content("a b \t 0.250000\na c \t 0.500000\nb c \t 0.750000\n")[0].values[0].tolist() == [0, 0.25, 0.5]
