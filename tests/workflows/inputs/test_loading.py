"""Tests of input loading as the commands do it. The first tests cover the irregular inputs that users report."""

import argparse
import itertools

import numpy as np
import pytest

from taxoheat.cli.common import add_input_options, get_read_options
from taxoheat.core.errors import AmbiguousValuesError, InputError
from taxoheat.formats import reading
from taxoheat.formats.exports import newick
from taxoheat.formats.exports.matrices.square import write_square
from taxoheat.formats.exports.taxonomies.rank_table import write_rank_table
from taxoheat.formats.options import ReadOptions
from taxoheat.model.distances import DistanceMatrix
from taxoheat.workflows.inputs.loader import load_files, read_files

SQUARE = ",a,b,c,d\na,0,0.01,0.2,0.3\nb,0.01,0,0.25,0.2\nc,0.2,0.25,0,0.02\nd,0.3,0.2,0.02,0\n"
VALUES = np.array([line.split(",")[1:] for line in SQUARE.splitlines()[1:]], np.float32)
TAXA = "id,family,genus\na,F,G\nb,F,G\nc,F,H\nd,F,H\n"


@pytest.fixture
def load_dataset(tmp_path):
    def load_contents(*contents, options=""):
        paths = [tmp_path / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        parser = argparse.ArgumentParser()
        add_input_options(parser)
        return load_files(paths, **get_read_options(parser.parse_args(options.split())))

    return load_contents


def format_matrix(values, columns=lambda row: range(4), rows=range(4)):
    cells = ([f"{values[row, column]:.6g}" if column in columns(row) else "" for column in range(4)] for row in rows)
    return ",a,b,c,d\n" + "".join(
        ",".join(["abcd"[row], *row_cells]) + "\n" for row, row_cells in zip(rows, cells, strict=True)
    )


def get_sorted_distances(dataset):
    order = np.argsort(dataset.ids)
    return dataset.distances.values[np.ix_(order, order)]


def format_notices(dataset):
    return "\n".join(dataset.notices)


def test_distance_fraction_and_percent_are_equivalent(load_dataset):
    for values in (VALUES, 1 - VALUES, 100 - 100 * VALUES):
        np.testing.assert_array_equal(get_sorted_distances(load_dataset(format_matrix(values))), VALUES)
        np.testing.assert_array_equal(get_sorted_distances(load_dataset(format_matrix(values, range), TAXA)), VALUES)
    assert "taken as distances" in format_notices(load_dataset(format_matrix(VALUES, range)))
    with pytest.raises(AmbiguousValuesError, match=r"(?i)values"):
        load_dataset(format_matrix(100 - 100 * VALUES, range))
    np.testing.assert_array_equal(
        get_sorted_distances(load_dataset(format_matrix(1 - VALUES, range), options="--values fraction")), VALUES
    )


def test_layouts_yield_same_matrix(load_dataset):
    pairs = "".join(f"{'abcd'[b]} {'abcd'[a]} {VALUES[a, b]}\n" for a, b in itertools.combinations(range(4), 2))
    upper, shuffled = format_matrix(VALUES, lambda row: range(row, 4)), format_matrix(VALUES, rows=[2, 0, 3, 1])
    for text in (pairs, upper, shuffled, format_matrix(VALUES, range), format_matrix(np.triu(VALUES))):
        np.testing.assert_array_equal(get_sorted_distances(load_dataset(text)), VALUES)


def test_missing_cells_are_unknown_and_counted(load_dataset):
    dataset = load_dataset(",a,b,c,d\na,0,0.1,0.1,NA\nb,0.1,0,0.2,nan\nc,0.1,0.2,0,\nd,NA,nan,,0\n")
    assert np.isnan(dataset.distances.values[3, :3]).all()
    assert "3 of 6 distances are unknown" in format_notices(dataset) and "not assessable: 'd'" in format_notices(
        dataset
    )


@pytest.mark.parametrize(
    "text", ["a\nb\t0.1\nc\tinf\t0.2\n", "a b 0.1\nb c 0.2\n", "3\na\nb\t90\nc\tNA\t80\n", "3\na\nb\t90\nc\t0.00\t80\n"]
)
def test_no_hit_is_far(load_dataset, text):
    matrix = load_dataset(text, options="--values percent" * text.startswith("3")).distances
    assert (matrix.values[0, 2], matrix.far_distance) == (np.inf, 0.25)


def test_non_overlapping_sequences_have_unknown_distance(load_dataset):
    assert np.isnan(load_dataset(">a\nACGT----\n>b\n----ACGT\n>c\nACGTACGT\n").distances.values[0, 1])


def test_asymmetric_values_are_averaged(load_dataset):
    dataset = load_dataset("a b 95.2\nb a 94.7\na a 100\n")
    assert dataset.distances.values[0, 1] == pytest.approx(0.0505)
    assert "mean" in format_notices(dataset) and "mean" not in format_notices(
        load_dataset(",a,b\na,0,0.1\nb,0.100001,0\n")
    )


@pytest.mark.parametrize("ids", [("0101", "101", "1E5", "NA"), ("=1+1", "<b>", "@x", "-y")])
def test_ids_remain_text(load_dataset, tmp_path, ids):
    names = str.maketrans(dict(zip("abcd", ids, strict=True)))
    dataset = load_dataset(SQUARE.translate(names), "id,genus\n" + "a,G\nb,G\nc,H\nd,H\n".translate(names))
    assert (dataset.ids, dataset.entries.rows.tolist()) == (ids, [0, 1, 2, 3])
    for write, content in [(write_square, dataset.distances), (write_rank_table, dataset.entries.table)]:
        write(content, tmp_path / "out.tsv")
        assert reading.read_file(tmp_path / "out.tsv").content.ids == ids
        assert "\n=" not in (tmp_path / "out.tsv").read_text()


def test_near_matches_join_and_unmatched_ids_are_reported(load_dataset):
    dataset = load_dataset("dir/A.fna B 0.1\nB C 0.2\n", "id,genus\nA,G\nB,G\nZ,H\n")
    assert dataset.entries.rows.tolist() == [0, 1, -1]
    assert all(
        part in format_notices(dataset) for part in ("'dir/A.fna' as 'A'", "unnamed: 'C'", "not in the data: 'Z'")
    )
    assert load_dataset(
        "2\nApis_melli 0 1\nVespa      1 0\n", "id,genus\nVespa,V\nApis_mellifera,A\n"
    ).entries.rows.tolist() == [
        1,
        0,
    ]


def test_duplicate_id_is_merged_rejected_or_suffixed(load_dataset):
    assert "identical repeats were read once: 'a'" in format_notices(load_dataset(SQUARE, TAXA + "a,F,G\n"))
    with pytest.raises(InputError, match="lines 2 and 6"):
        load_dataset(SQUARE, TAXA + "a,F,H\n")
    assert load_dataset("2\nApis_ceran 0 1\nApis_ceran 1 0\n").ids == ("Apis_ceran~1", "Apis_ceran~2")


def test_homonyms_are_distinct_and_gaps_are_preserved(load_dataset):
    taxa = load_dataset(
        SQUARE, "a\to__O;f__X;g__X\nb\to__P;f__Y;g__X\nc\to__O;g__X\nd\to__O;f__;g__X\n"
    ).entries.taxonomy
    assert taxa.paths == (("O", "X", "X"), ("P", "Y", "X"), ("O", "", "X"), ("O", "", "X"))
    assert len(set(taxa.codes[2])) == 3


def test_placeholders_are_unnamed_and_configurable(load_dataset):
    text = "id,family,genus\na,F,uncultured\nb,F,Incertae Sedis XI\nc,F,soil_clone\nd,F,Other\n"
    taxa = load_dataset(SQUARE, text).entries.taxonomy
    assert (taxa.codes[1] >= 0).tolist() == [False, True, True, False]
    assert taxa.lineages[0] == ("F", "uncultured")
    dataset = load_dataset(SQUARE, text, options="--placeholders Soil_clone,absent --real-names other")
    assert "no lineage has 'absent'" in format_notices(dataset)
    assert (dataset.entries.taxonomy.codes[1] >= 0).tolist() == [False, True, False, True]


@pytest.mark.parametrize("ranks", ["realm,kingdom,order,family,subfamily,genus,species", "genus,species"])
def test_custom_ranks_are_accepted(load_dataset, ranks):
    assert load_dataset(SQUARE, f"id,{ranks}\na,{ranks.upper()}x\n").entries.table.ranks == tuple(ranks.split(","))


def test_5000_tip_ladder_round_trip(load_dataset, tmp_path):
    text = "(" * 4999 + "a" + "".join(f",t{number})" for number in range(4999)) + ";"
    newick.write_newick(load_dataset(SQUARE, text).phylogeny, tmp_path / "out.nwk")
    assert (tmp_path / "out.nwk").read_text().strip() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SQUARE[:-8], "line 5: .* cut off"),
        (SQUARE.replace("0.01,0,", "0.01,"), "line 3: 'b' has 3 values"),
        (SQUARE.replace("0.25", "oops"), "line 3: .*'oops'"),
        (SQUARE.replace("0.25", "-0.25"), "line 3: .*negative"),
        (SQUARE.replace("0.25", "3e38"), r"line 3: 'b' against 'c' is 3e\+38, but a distance cannot exceed"),
        ("60000\na 0 1\n", "60,000 entries are more than the limit of 50,000. Split"),
    ],
)
def test_error_reports_file_line_and_cause(load_dataset, text, message):
    with pytest.raises(InputError, match=f"file0.*{message}"):
        load_dataset(text)


def test_matrix_rejects_overflowing_distances():
    with pytest.raises(InputError, match="at most 1e"):
        DistanceMatrix(("a", "b"), np.array([[0, 3e38], [3e38, 0]]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_european_spreadsheet_export_matches_clean_file(load_dataset, encoding):
    def encode_european_csv(text):
        return (
            ("Bienen aus Köln\n\n" + text.replace(",", ";").replace(".", ","))
            .replace("\n", "\r\n;;\r\n")
            .encode(encoding)
        )

    dataset = load_dataset(encode_european_csv(SQUARE), encode_european_csv(TAXA))
    np.testing.assert_array_equal(dataset.distances.values, VALUES)
    assert dataset.entries.taxonomy.lineages == load_dataset(SQUARE, TAXA).entries.taxonomy.lineages


def test_input_files_are_accepted_in_any_order(load_dataset):
    for contents in itertools.permutations([SQUARE, TAXA, "((a,b),(c,d));"]):
        dataset = load_dataset(*contents)
        assert (len(dataset), dataset.entries.table.ranks, len(dataset.phylogeny.names)) == (4, ("family", "genus"), 7)
    with pytest.raises(InputError, match="give one matrix"):
        load_dataset("((a,b),(c,d));")


def test_table_with_sequences_provides_data_and_taxonomy(load_dataset):
    gene = "ACGTTGCAAGCTTAGGCTAACGATCGGATTACA" * 5
    dataset = load_dataset(f"processid\tgenus_name\tnucleotides\nA1\tG\t{gene}\nA2\tH\t\nA3\tH\t--{gene[9:]}\n")
    assert (dataset.marker.sequences.ids, dataset.entries.taxonomy.lineages) == (("A1", "A3"), (("G",), ("H",)))
    assert dataset.distances.values[0, 1] == 0


TABLE = "id,code,genus,batch,path\n1x,a,G,7,P;Q\n2x,b,G,8,P;R\n3x,c,H,7,P;R\n"


@pytest.mark.parametrize(
    ("table", "options", "ranks", "first"),
    [
        (TABLE, "--id-column code", ("genus",), ("G",)),
        (TABLE, "--id-column 2 --ranks Batch,genus", ("batch", "genus"), ("7", "G")),
        (TABLE, "--id-column code --ranks path", ("rank1", "rank2"), ("P", "Q")),
        ("a\tP;Q\nb\tP;R\n", "--ranks tribe,genus", ("tribe", "genus"), ("P", "Q")),
        ("name,k2,k3\na,1,1\nb,1,2\nc,2,3\nd,2,3\n", "--ranks k2,k3", ("k2", "k3"), ("1", "1")),
    ],
)
def test_id_column_and_ranks_can_be_overridden(load_dataset, table, options, ranks, first):
    dataset = load_dataset(SQUARE, table, options=options)
    assert (dataset.entries.table.ranks, dataset.entries.taxonomy.lineages[0]) == (ranks, first)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--ranks genus,specie", "no column 'specie'"),
        ("--ranks genus,Genus", "twice"),
        ("--id-column code", "which has 'id', 'family', 'genus'"),
        ("--sheet 2", "it has none"),
        ("--layout phylip", "begins with its number"),
    ],
)
def test_invalid_read_option_is_rejected(load_dataset, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(SQUARE, TAXA, options=options)


def test_entry_limit_applies_at_measurement(tmp_path, monkeypatch):
    monkeypatch.setattr("taxoheat.core.limits.MAX_MATRIX_ENTRY_COUNT", 2)
    (tmp_path / "s.fasta").write_text(">a\nACGT\n>b\nACGA\n>c\nACGC\n")
    inputs = read_files([tmp_path / "s.fasta"], ReadOptions())
    with pytest.raises(InputError, match="3 entries are more than the limit"):
        inputs.build_dataset()


def test_multi_marker_table_yields_one_specimen_set(load_dataset):
    gene = "ACGTTGCATGCCGATAGCTAGGATCCATGCAAGT" * 2
    rows = [("a", "COI", gene), ("b", "COI", "T" + gene[1:]), ("c", "28S", gene[::-1]), ("b", "28S", gene[::-1])]
    rows += [("d", "COI", gene), ("a", "ITS", gene)]
    dataset = load_dataset("processid,genus,marker_code,nuc\n" + "".join(f"{a},G{a},{b},{c}\n" for a, b, c in rows))
    assert (dataset.ids, dataset.entries.taxonomy.lineages[3]) == (("a", "b", "d", "c"), ("Gc",))
    assert {marker.name: marker.members.tolist() for marker in dataset.markers} == {
        "COI": [0, 1, 2],
        "28S": [3, 1],
        "ITS": [0],
    }
    assert dataset.markers[1].distances.to_dense().values.tolist() == [[0, 0], [0, 0]]
    assert np.isnan(dataset.distances.to_dense().values[0, 3])
