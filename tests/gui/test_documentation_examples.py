"""Run the commands and Python code of the README and the manual, on the example and on small synthetic files.

A command whose input is not among those files is skipped, with the file's name. Blocks that need other machines never
run.
"""

import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import taxoheat
from segmented_genomes import simulate_segmented_genomes
from simulated_sequences import PROTEIN, generate_sequence, mutate_sequence, simulate_gene_family
from taxoheat.cli import _COMMANDS, main

pytestmark = pytest.mark.filterwarnings("ignore::taxoheat.Notice")
ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REMOTE_PATTERN = re.compile(r"://|dask|distributed|scheduler|--workers", re.I)
SYNOPSIS_PATTERN = re.compile(r"[\[|<>]|\.\.\.|…|\s[A-Z]{3,}(\s|$)")
ORDERS = ["Carnivora", "Perissodactyla", "Monotremata", "Primates", "Rodentia"]


def read_code_blocks(page):
    matches = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, text) for language, text in matches if not REMOTE_PATTERN.search(text)]


def iter_commands():
    """Yield each command's arguments, and the output that the page shows for it."""
    for page in PAGES:
        for _, text in read_code_blocks(page):
            pattern = r"^(\$ )?taxoheat\b(?!\.)(.*)\n((?:(?!\$ |taxoheat).+\n)*)"
            for prompt, line, expected_output in re.findall(pattern, text.replace("\\\n", " "), re.M):
                arguments = shlex.split(line, comments=True)
                if not SYNOPSIS_PATTERN.search(line := " ".join(["taxoheat", *arguments])):
                    yield pytest.param(arguments, expected_output if prompt else "", id=f"{page.name}: {line}")


def iter_scripts():
    for page in PAGES:
        if code := "\n".join(text for language, text in read_code_blocks(page) if language == "python"):
            yield pytest.param(code, id=page.name)


def write_fasta(path, texts):
    path.write_text("".join(f">s{number}\n{text}\n" for number, text in enumerate(texts)))


def write_table(path, **columns):
    table = pd.DataFrame(columns).rename(index="s{}".format)
    table.to_csv(path, sep="\t", index_label="id")


@pytest.fixture(scope="module")
def synthetic_directory(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("synthetic"), np.random.default_rng(0)

    root = generate_sequence(rng, 300)
    families = [mutate_sequence(rng, root, 0.2) for _ in range(2)]
    genera = [mutate_sequence(rng, family, 0.1) for family in families for _ in range(2)]
    write_fasta(directory / "aligned.fasta", [mutate_sequence(rng, genus, 0.01) for genus in genera for _ in range(8)])
    genus_indices = [3, *np.arange(1, 32) // 8]
    names = ["Alba", "Bruna", "Cana", "Dura"]
    write_table(
        directory / "taxonomy.tsv",
        domain="Bacteria",
        family=[f"{names[index // 2 * 2]}ceae" for index in genus_indices],
        genus=[names[index] for index in genus_indices],
    )
    project = taxoheat.read(directory / "aligned.fasta", directory / "taxonomy.tsv")
    (100 - 100 * project.distances).to_csv(directory / "identities.csv")
    (100 - 100 * project.distances).to_csv(directory / "similarities.tsv", sep="\t")
    (directory / "checklist.csv").write_text("scientificName,acceptedNameUsage\nAlba,\nBruna,Alba\n")
    (directory / "out").mkdir()
    for name, format_name in {
        "distances.tsv": "square",
        "qiime-taxonomy.tsv": "qiime2",
        "sintax.fasta": "sintax",
    }.items():
        project.write(directory / name, format_name)
    project.save(directory / "project.taxoheat")
    for original, copies in {
        "aligned.fasta": ["data.fasta", "new.fasta", "sequences.fasta"],
        "taxonomy.tsv": ["gtdb.tsv", "new.tsv", "silva.tsv"],
        "project.taxoheat": ["old.taxoheat", "out/project.taxoheat"],
    }.items():
        for copy in copies:
            shutil.copy(directory / original, directory / copy)

    reads, genes = simulate_gene_family()
    write_fasta(directory / "reads.fasta", reads)
    write_table(directory / "genes.tsv", gene=genes)

    ancestors = {order: [generate_sequence(rng, 80, PROTEIN) for _ in range(2)] for order in ORDERS}
    rows = [(order, f"{order} {name}", gene) for order in ORDERS for name in "abcd" for gene in ancestors[order]]
    order, species, proteins = zip(*rows, strict=True)
    write_fasta(directory / "proteins.fasta", [mutate_sequence(rng, protein, 0.05, PROTEIN) for protein in proteins])

    sets, types = simulate_segmented_genomes()
    write_fasta(directory / "segments.fasta", [segment for genome in sets for segment in genome])
    ancestors = [generate_sequence(rng, 200) for _ in range(4)]
    write_fasta(
        directory / "genes.fasta", [mutate_sequence(rng, ancestor, 0.03) for ancestor in ancestors for _ in range(10)]
    )
    write_table(  # the pages use one labels file for these three inputs, so each has 40 sequences
        directory / "labels.tsv",
        order=order,
        species=species,
        type=np.repeat(types, 4),
        strain=[f"strain{number // 4}" for number in range(40)],
        gene=[f"gene{number // 10}" for number in range(40)],
    )
    strains = taxoheat.measure(
        directory / "segments.fasta", "covariance", labels=directory / "labels.tsv", group_by="strain"
    )
    strains.to_csv(directory / "flu.tsv", sep="\t")
    pd.Series(["", *types[1:]], strains.index, name="type").to_csv(directory / "strains.tsv", sep="\t")
    return directory


@pytest.fixture
def working_directory(synthetic_directory, tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(shutil.copytree(synthetic_directory, tmp_path / "files"))


@pytest.mark.parametrize(("arguments", "expected_output"), list(iter_commands()))
def test_documented_command_succeeds(working_directory, capsys, arguments, expected_output):
    for option, value in pairwise(arguments):  # a synthetic input of one example may be the output of another
        if option in ("-o", "--write-labels") and Path(value).is_file():
            Path(value).unlink()
    if arguments and arguments[0] in _COMMANDS and "--help" not in arguments:
        status, (out, err) = main(arguments), capsys.readouterr()
    else:
        screenshot_arguments = [] if "--screenshot" in arguments else ["--screenshot", "window.png"]
        command = [sys.executable, "-m", "taxoheat", *arguments, *screenshot_arguments]
        process = subprocess.run(command, capture_output=True, text=True, timeout=300)
        status, out, err = process.returncode, process.stdout, process.stderr
    if missing_file := re.fullmatch(r"taxoheat: (\S+): there is no such file\n", err):
        pytest.skip(f"{missing_file[1]} is not among the synthetic files")
    assert status == 0, err
    if expected_output and "--example" in arguments:
        assert out == expected_output
    if "-o" in arguments:
        assert Path(arguments[arguments.index("-o") + 1]).exists()


@pytest.mark.parametrize("code", list(iter_scripts()))
def test_documented_python_succeeds(working_directory, code):
    """The blocks of a page run in order and contain their own assertions."""
    namespace = {}
    exec(code, namespace)
    assert namespace.keys() - {"__builtins__"}
