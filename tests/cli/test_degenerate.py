import pytest

import taxoheat
from degenerate_inputs import CASES, write_case, write_matrix
from taxoheat.cli import main
from taxoheat.clustering import METHODS
from taxoheat.core.errors import InputError
from taxoheat.distances.measures import MEASURES
from taxoheat.formats.reading import read_file
from taxoheat.formats.writing import WRITERS
from taxoheat.workflows.finders import FINDERS
from tsv_tables import read_tsv_by_id


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    """Return a function that runs a command and returns whether it succeeded.

    A failure must print exactly one message.
    """
    monkeypatch.chdir(tmp_path)

    def try_command(*arguments):
        status, stderr = main(list(map(str, arguments))), capsys.readouterr().err
        assert status == 0 or (status == 2 and stderr.startswith("taxoheat: ") and stderr.count("\n") == 1)
        assert "Warning" not in stderr
        return status == 0

    return try_command


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    sequences, lineages = CASES[request.param]
    return *write_case(tmp_path, sequences, lineages), [f"e{entry}" for entry in range(len(sequences))]


def test_curate_and_convert_preserve_all_entries(run_command, case, tmp_path):
    fasta, table, ids = case
    for method in ("evidence", "soscc"):
        assert run_command("curate", fasta, table, "-o", method, "--method", method)
        assert list(read_tsv_by_id(tmp_path / method / "taxonomy.tsv")) == ids
    for method in FINDERS.keys() - {"evidence", "soscc"}:
        run_command("curate", write_matrix(fasta), table, "-o", method, "--method", method)
    written = {
        name for name in WRITERS if run_command("convert", "evidence/project.taxoheat", "-o", name, "--to", name)
    }
    assert written >= {"ranks", "xlsx", "newick", "square", "npz", "phylip"}
    assert all(
        list(read_file(tmp_path / name).content.ids) == ids for name in ("ranks", "xlsx", "square", "npz", "phylip")
    )


def test_clusters_and_trees_contain_all_entries(run_command, case, tmp_path):
    fasta, table, ids = case
    for method in METHODS:
        applies = len(ids) > 1 or method != "lsa"
        assert run_command("cluster", fasta, "--taxonomy", table, "-o", "clusters.tsv", "--method", method) == applies
        assert list(read_tsv_by_id(tmp_path / "clusters.tsv")) == ids
    compared = run_command("cluster", fasta, "--taxonomy", table, "-o", "search.tsv", "--compare", "--dimensions", "1")
    assert compared or len(ids) == 1
    run_command("cluster", fasta, "--taxonomy", table, "-o", "search.tsv", "--kdc", "--positive", "e0")
    for options in (["--method", "upgma"], ["--method", "nj"], ["--midpoint"], ["--outgroup", "e0"]):
        applies = len(ids) > 1 or "--outgroup" not in options
        assert run_command("tree", write_matrix(fasta), "-o", "tree.nwk", *options) == applies
        assert sorted(read_file(tmp_path / "tree.nwk").content.tip_names) == ids


def test_measures_and_studies_succeed_or_print_one_error(run_command, case, tmp_path):
    fasta, table, ids = case
    for metric in MEASURES.keys() - {"poisson", "covariance"}:  # those are for protein, and for sets
        if not run_command("distances", fasta, "-o", "out.npz", "--metric", metric):
            assert (len(ids), metric) == (1, "subspace")
            continue
        assert list(read_file(tmp_path / "out.npz").content.ids) == ids
    sets = ["dispersion", "--group-by", "genus"]
    for arguments in (["distances", "--sweep"], ["subspaces"], ["trials", "--trials", "2"], sets):
        run_command(*arguments, fasta, "--labels", table, "-o", "out.tsv")


@pytest.mark.filterwarnings("ignore::taxoheat.Notice")
def test_api_preserves_all_entries(case, tmp_path):
    fasta, table, ids = case
    measured = taxoheat.measure(fasta)
    for data, names in ((measured, None), (measured.to_numpy(), ids)):
        project = taxoheat.read(data, table, ids=names)
        project.find()
        project.cluster()
        assert all(name in project.build_tree() for name in ids)
        project.save(tmp_path / "p.taxoheat", overwrite=True)
        assert list(taxoheat.open_project(tmp_path / "p.taxoheat").taxonomy.index) == ids


@pytest.mark.parametrize(
    "data",
    [">7\nACGT\n", "id\t7\n7\t0\n", '"","7"\n"7",100\n', '"7"\n"7" 0\n', "1\n7 0\n", "1\n7\n", "1 4\n7 ACGT\n"],
)
def test_single_entry_is_read_in_any_format(data, tmp_path):
    (tmp_path / "one").write_text(data)
    assert read_file(tmp_path / "one").content.ids == ("7",)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("0,0.1,0.2\n", "only one row of values"),
        ("a\t0\n", "only one row of values"),
        ("id,a\nb,0\n", "no header names it"),
        ("id,a,b\na,0,1\n", "ends after 1 of its 2 rows"),
        ("1\na 0\nb 1 0\n", "'b' is one too many"),
        ("2\na 0 0\na 0 0\n", "all 2 rows have the id 'a'"),
        (">a\nACGT>b\nACGT\n", "'>' in 'a' is not a residue"),
    ],
)
def test_malformed_single_entry_is_rejected(data, cause, tmp_path):
    (tmp_path / "one").write_text(data)
    with pytest.raises(InputError, match=cause):
        read_file(tmp_path / "one")
