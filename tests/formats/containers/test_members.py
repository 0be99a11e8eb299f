"""Tests of archives whose members together form one dataset."""

import gzip
import itertools
import random
from compression import zstd

import pytest

from archive_files import build_tar, build_zip
from taxoheat.core.errors import InputError
from taxoheat.formats.options import ReadOptions
from taxoheat.model.sequences import Alignment
from taxoheat.workflows.inputs.loader import read_files

GENERA = "Apis", "Bombus", "Vespa"


def simulate_gene(seed, count=6, length=200):
    """Return `count` sequences of about 95% identity, by id."""
    generator = random.Random(seed)
    root = generator.choices("ACGT", k=length)
    return {
        f"AB{10000 + index}": "".join(generator.choice("ACGT") if generator.random() < 0.03 else base for base in root)
        for index in range(count)
    }


def format_fasta(records):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in records)


RECORDS = list(simulate_gene(0).items())
IDS = tuple(name for name, _ in RECORDS)


@pytest.fixture(params=["zip", "tar.zst"])
def write_archive(request, write_input):
    def write_members(members, name="archive"):
        if request.param == "zip":
            return write_input(build_zip(members), name)
        return write_input(build_tar({f"./{key}": content for key, content in members.items()}, "w:zst"), name)

    return write_members


@pytest.fixture
def read_archive(write_archive):
    return lambda members, **options: read_files([write_archive(members)], ReadOptions(**options))


def test_sequence_files_are_read_as_one(read_archive):
    inputs = read_archive(
        {
            "a/1.fasta": format_fasta(RECORDS[:2]).rstrip().encode("utf-16"),
            "a/2.fa.gz": gzip.compress(format_fasta(RECORDS[2:3]).encode()),
            "b/3.zst": zstd.compress(format_fasta(RECORDS[3:]).replace("\n", "\r\n").encode()),
            "b/3.fai": "".join(f"{name}\t200\t9\t200\t201\n" for name in IDS),
            "b/empty.fasta": "",
            "__MACOSX/a/._1.fasta": b"\0\5\26\7",
            "a/.ipynb_checkpoints/1.fasta": ">old\nACGT\n",
        }
    )
    assert isinstance(inputs.data, Alignment) and not inputs.other_markers
    assert list(zip(inputs.data.ids, map(bytes.decode, inputs.data.unaligned.residues), strict=True)) == RECORDS
    notices = " ".join(inputs.notices)
    assert "3 files were read as one marker" in notices and "empty.fasta" in notices and "MACOSX" not in notices


@pytest.mark.parametrize(
    "header",
    ["{id};tax=f:Apidae,g:{genus}", "{id} Animalia;Arthropoda;Insecta;{genus}", "Animalia;Arthropoda;{genus};"],
)
def test_one_record_per_file_equals_concatenation(read_archive, write_input, header):
    texts = [
        format_fasta([(header.format(id=name, genus=GENERA[index % 3]), sequence)])
        for index, (name, sequence) in enumerate(RECORDS)
    ]
    actual = read_archive({f"{index}.fa": text for index, text in enumerate(texts)})
    expected = read_files([write_input("".join(texts))], ReadOptions())
    assert (actual.data.ids, actual.table.ranks) == (expected.data.ids, expected.table.ranks)
    assert actual.table.lineages == expected.table.lineages and len(actual.data) == 6


def test_separately_aligned_files_are_realigned(read_archive):
    gapped = [(name, f"{sequence[:9]}--{sequence[9:]}") for name, sequence in RECORDS]
    inputs = read_archive({"a.fa": format_fasta(gapped[:5]), "b.fa": format_fasta(RECORDS[5:])})
    assert list(map(bytes.decode, inputs.data.residues)) == [sequence for _, sequence in RECORDS]


def test_formats_may_differ(read_archive):
    phylip = "3 200\n" + "".join(f"{name}    {sequence}\n" for name, sequence in RECORDS[3:])
    assert read_archive({"a.fa": format_fasta(RECORDS[:3]), "b.phy": phylip}).data.ids == IDS


def test_alignment_is_preferred_to_its_copies(read_archive):
    aligned = [(name, f"{sequence[:9]}--{sequence[9:]}".replace("T", "U")) for name, sequence in RECORDS]
    trimmed = [(name, sequence[20:]) for name, sequence in RECORDS]
    members = {"a.fa": format_fasta(RECORDS), "b_trunc.fa": format_fasta(trimmed), "c.fa": format_fasta(aligned)}
    inputs = read_archive(members)
    assert (inputs.data.ids, inputs.data.residues.shape, inputs.other_markers) == (IDS, (6, 202), {})
    assert "not read, since their records are in the other files" in " ".join(inputs.notices)


def test_full_sequences_are_preferred_to_trimmed_copies(read_archive):
    trimmed = [(name, sequence[20:]) for name, sequence in RECORDS]
    inputs = read_archive({"a.fa": format_fasta(trimmed), "b.fa": format_fasta(RECORDS)})
    assert list(map(bytes.decode, inputs.data.unaligned.residues)) == [sequence for _, sequence in RECORDS]


@pytest.mark.parametrize("numbers", [range(94, 100), (70, 80, 95, 96, 97, 99)])
def test_numbered_plates_are_not_clustering_thresholds(read_archive, numbers):
    members = {f"plate_{number}.fa": format_fasta([record]) for number, record in zip(numbers, RECORDS, strict=True)}
    assert read_archive(members).data.ids == IDS


def test_same_ids_with_unrelated_sequences_become_markers(read_archive):
    other_gene = list(simulate_gene(1, 4).items())
    inputs = read_archive({"first.fa": format_fasta(other_gene), "second.fa": format_fasta(RECORDS)})
    assert (inputs.marker, inputs.data.ids, inputs.other_markers["first"].ids) == ("second", IDS, IDS[:4])


@pytest.mark.parametrize("second_plate", [slice(3, 6), slice(6, 9)])
def test_files_without_shared_ids_join_their_own_gene(read_archive, second_plate):
    first, second = (list(simulate_gene(seed, 9).items()) for seed in (0, 1))
    plates = first[:3], first[3:6], second[:3], second[second_plate]
    expected = {frozenset(plates[0] + plates[1]), frozenset(plates[2] + plates[3])}
    for ordered_plates in itertools.permutations(plates):
        inputs = read_archive({f"{index}.fa": format_fasta(plate) for index, plate in enumerate(ordered_plates)})
        markers = inputs.data, *inputs.other_markers.values()
        records = (zip(data.ids, map(bytes.decode, data.unaligned.residues), strict=True) for data in markers)
        assert set(map(frozenset, records)) == expected


def test_genes_in_file_names_become_markers(read_archive):
    other_gene = [(f"X{name}", sequence) for name, sequence in simulate_gene(1, 4).items()]
    members = {"bees_16S.fa": other_gene, "COI/plate1.fa": RECORDS[:3], "COI/plate2.fa": RECORDS[3:]}
    inputs = read_archive({name: format_fasta(records) for name, records in members.items()})
    assert (inputs.marker, inputs.data.ids, list(inputs.other_markers)) == ("COI", IDS, ["16S"])
    assert "the marker COI is in use" in " ".join(inputs.notices)


def test_conflicting_sequences_are_rejected(read_archive):
    members = {"a.fa": format_fasta(RECORDS), "b.fa": format_fasta([(IDS[0], RECORDS[1][1])])}
    with pytest.raises(InputError, match=r"'AB10000' has different sequences in '.*a.fa' and '.*b.fa'"):
        read_archive(members)
    assert read_archive(members, matrix="2").data.ids == IDS[:1]


@pytest.mark.parametrize("content", [gzip.compress(format_fasta(RECORDS).encode())[:-30], b">x\nAC%T\n", b"ACGT\n>x"])
def test_damaged_member_is_rejected_by_name(read_archive, content):
    with pytest.raises(InputError) as caught:
        read_archive({"a.fa": format_fasta(RECORDS), "b.fa.gz": content})
    assert caught.value.part.endswith("b.fa.gz")


def test_taxonomy_files_are_read_as_one(read_archive, write_archive, write_input):
    tables = {
        "1.tsv": "id\tfamily\tgenus\n" + "".join(f"{name}\tApidae\tApis\n" for name in IDS[:4]),
        "2.csv": "id,order,genus\n" + "".join(f"{name},Hymenoptera,Vespa\n" for name in IDS[4:]),
        "3_copy.tsv": f"id\tgenus\n{IDS[0]}\tBombus\n",
    }
    expected = (("", "Apidae", "Apis"),) * 4 + (("Hymenoptera", "", "Vespa"),) * 2
    separate = read_files([write_input(format_fasta(RECORDS)), write_archive(tables, "tables")], ReadOptions())
    for inputs in (separate, read_archive(tables | {"a.fa": format_fasta(RECORDS)})):
        assert (inputs.table.ids, inputs.table.lineages) == (IDS, expected)
        assert "not used as the taxonomy" in " ".join(inputs.notices)


@pytest.mark.parametrize("headings", ["Domain,Genus", "superkingdom,genus"])
def test_taxonomy_files_may_spell_ranks_differently(read_archive, headings):
    tables = {
        "1.csv": "id,domain,genus\n" + "".join(f"{name},Eukaryota,Apis\n" for name in IDS[:4]),
        "2.csv": f"id,{headings}\n" + "".join(f"{name},Eukaryota,Vespa\n" for name in IDS[4:]),
    }
    table = read_archive(tables | {"a.fa": format_fasta(RECORDS)}).table
    assert table.ranks == ("domain", "genus")
    assert table.lineages == (("Eukaryota", "Apis"),) * 4 + (("Eukaryota", "Vespa"),) * 2


def test_id_in_two_taxonomy_files_gets_the_cells_of_both(read_archive):
    tables = {
        "1.csv": f"id,family,genus\n{IDS[0]},Apidae,\n{IDS[1]},Apidae,Bombus\n",
        "2.csv": f"id,family,genus,country\n{IDS[0]},Apidae,Apis,Peru\n{IDS[2]},Vespidae,Vespa,Chile\n",
    }
    table = read_archive(tables | {"a.fa": format_fasta(RECORDS)}).table
    assert (table.ids, table.columns) == (IDS[:3], {"country": ("Peru", "", "Chile")})
    assert table.lineages == (("Apidae", "Apis"), ("Apidae", "Bombus"), ("Vespidae", "Vespa"))


def test_conflicting_taxonomies_are_rejected(read_archive):
    tables = {"1.tsv": f"id\tgenus\n{IDS[0]}\tApis\n", "2.tsv": f"id\tgenus\n{IDS[0]}\tVespa\n{IDS[1]}\tApis\n"}
    with pytest.raises(InputError, match="'AB10000' has different lineages"):
        read_archive(tables | {"a.fa": format_fasta(RECORDS)})
