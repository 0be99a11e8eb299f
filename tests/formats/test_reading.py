import io
import random
import subprocess
import sys
from compression import bz2, gzip, lzma, zstd

import numpy as np
import pytest

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled
from taxoheat.formats.detection import detect_file
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reading import TAXONOMY, read_data, read_file, read_taxonomy
from taxoheat.formats.text.input_stream import InputStream

SAMPLES = {
    "grid": "id,Müller,b,c\nMüller,0,0.1,0.2\nb,0.1,0,0.3\nc,0.2,0.3,0\n",
    "triangle": "Müller\nb\t0.1\nc\t0.2\t0.3\n",
    "phylip": "  3\nMüller     0.0 0.1\n 0.2\nb          0.1 0.0\n 0.3\nc          0.2 0.3\n 0.0\n",
    "fasta": ">Müller\nAC-T\n>b\nACGT\n>c\nACGA\n",
    "pairs": "Müller b 0.1\nMüller c 0.2\nb c 0.3\n",
    "nexus": "#nexus\nbegin distances;\ndimensions ntax=3;\nmatrix\nMüller 0\nb 1 0\nc 2 3 0;\nend;\n",
    "characters": "#nexus\nbegin data;\ndimensions nchar=2;\nmatrix\nMüller AC\nb AG\nc AT;\nend;\n",
    "mega": "#mega\n!Format DataType=Distance;\n#Müller\n#b\n#c\n1\n2 3\n",
    "pim": "# Percent Identity Matrix\n1: Müller 100 90 80\n2: b 90 100 70\n3: c 80 70 100\n",
    "emboss": "Distance Matrix\n-----\n\t1\t2\t3\n\t0\t1\t2\tMüller 1\n\t\t0\t3\tb 2\n\t\t\t0\tc 3\n",
    "interleaved": "3 8\nMüller ACGT\nb ACGT\nc ACGA\n\nACGT\nACGT\nAAAA\n",
    "clustal": "CLUSTAL W alignment\nMüller ACGT\nb ACGT\nc ACGA\n",
    "headers": ">Müller;tax=f:A,g:B\nACGT\n>b;tax=f:A,g:C\nACGT\n>c\nACGA\n",
    "ranks": 'id\tfamily\tgenus\tnote\nMüller\tA\tB\t"x"\nb\tA\tC\t\nc\tD\tE\ty\n',
    "lineages": "Müller\tf__A;g__B\nb\tf__A;g__C\nc\tf__D;g__\n",
}
WRAPPERS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "cp1252": lambda text: text.encode("cp1252"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "gzip": lambda text: gzip.compress(text.encode()),
    "Zstandard": lambda text: zstd.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode("cp1252"), preset=0),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_encoding_and_compression_are_transparent(write_input, sample, wrapper):
    path = write_input(WRAPPERS[wrapper](SAMPLES[sample]))
    assert read_file(path).content.ids == ("Müller", "b", "c")
    assert detect_file(InputStream(path), ReadOptions()).can_read_as(TAXONOMY) == (
        sample in ("ranks", "lineages", "headers")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_late_non_ascii_character_is_decoded(load_content, encoding):
    sequences = "".join(f">{name}\n{'ACGT' * 1_200_000}\n" for name in ("a", "b", "Müller"))
    assert load_content(sequences.encode(encoding))[0].ids == ("a", "b", "Müller")


@pytest.mark.parametrize("name", ["°C", "Пига", "±", "中", "×hybrida"])
def test_short_utf8_is_not_decoded_as_cp1252(load_content, name):
    assert load_content(f"id\t{name}\tb\n{name}\t0\t0.1\nb\t0.1\t0\n")[0].ids == (name, "b")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("{\\rtf1\\ansi\nid,genus\\\na,Apis\\\nb,Vespa}", "rich-text"),
        ("Dear colleague,\nhere are the bees that I promised.\nRegards\n", "not recognised"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_unsupported_format_is_rejected_by_name(get_read_error, content, name):
    message = get_read_error(content)
    assert name in message
    assert "Give the data as" in message


def test_empty_binary_and_unreadable_files_are_rejected(get_read_error, tmp_path):
    for empty in (b"", b"\n \r\n", b"\xef\xbb\xbf", gzip.compress(b"")):
        assert "empty" in get_read_error(empty)
    for binary in (bytes(range(256)), b"\0" * 64, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"):
        assert "binary" in get_read_error(binary)
    for compress in (gzip.compress, lzma.compress, zstd.compress):
        assert "cut off" in get_read_error(compress(SAMPLES["grid"].encode())[:-12])
    for path, cause in [
        (tmp_path, "folder"),
        (tmp_path / "absent", "no such file"),
        (tmp_path / ("x" * 300), "be read"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_file(path)


def test_file_with_wrong_role_is_rejected(write_input):
    with pytest.raises(InputError, match="this is a taxonomy, but the data must be"):
        read_data(write_input(SAMPLES["ranks"]))
    with pytest.raises(InputError, match="FASTA file, but the taxonomy must be"):
        read_taxonomy(write_input(SAMPLES["fasta"]))


def test_progress_is_monotonic_and_cancellable(write_input):
    path, fractions = write_input("".join(f">{number}\n{'ACGT' * 600}\n" for number in range(400))), []
    read_file(path, lambda step, done: fractions.append(done))
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.5 < fractions[-1] == 1

    def cancel_immediately(step, done):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_file(path, cancel_immediately)


def test_small_file_imports_no_heavy_modules(write_input):
    code = (
        "import sys, pathlib, taxoheat.formats.writing, taxoheat.formats.reading as reading;"
        "reading.read_file(pathlib.Path(sys.argv[1])); print({'numba', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, write_input(SAMPLES["grid"])], text=True).strip()
        == "set()"
    )


def mutate_bytes(generator, data):
    tokens = [b"", b"\n", b"\t", b",", b";", b" ", b'"', b"-", b"0", b"1", b"100", b"NA", b"inf", b"1e999", b"#", b">"]
    tokens += [b"\xff", b"\0", b"id", b"genus", b"\r", b"\xc2\xa0", b"\x1c"]
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(data) + 1)
        stop = start + generator.choice([0, 0, 1, 1, 3, 10, 1000])
        data = data[:start] + generator.choice([*tokens, data[start:stop] * 2]) + data[stop:]
    return data


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("sample", [*SAMPLES, "npz"])
def test_corrupted_file_is_read_or_rejected(write_input, sample):
    file = io.BytesIO()
    np.savez(file, ids=["a", "b"], distances=1 - np.eye(2))
    generator, rejected_count = random.Random(sample), 0
    for _ in range(150):
        path = write_input(mutate_bytes(generator, SAMPLES[sample].encode() if sample in SAMPLES else file.getvalue()))
        try:
            assert all(read_file(path).content.ids)
        except InputError as error:
            assert str(path) in str(error)
            rejected_count += 1
    assert rejected_count > 10


def test_id_with_opening_parenthesis_is_not_tree(load_content):
    table, _ = load_content("(,\tBacteria;Bacillota;\nb\tBacteria;Chlorobi;\n")
    assert table.ids == ("(,", "b")
    assert load_content("(a,\tb);\n(b,\ta);\n")[0].tip_names == ("a", "b")


@pytest.mark.parametrize("header", ["", "distance,first,second\n"])
@pytest.mark.parametrize("delimiter", ",\t ")
def test_value_first_pairs_are_read(load_content, header, delimiter):
    matrix, _ = load_content((header + "0.125,a,b\n0.25,a,c\n0.5,b,c\n").replace(",", delimiter))
    assert (matrix.ids, matrix.values[2].tolist()) == (("a", "b", "c"), [0.25, 0.5, 0])


def test_value_first_pairs_accept_title_and_extra_columns(load_content, get_read_error):
    matrix, notices = load_content("Our bees\nidentity,first,second,note\n90.5,a,b,\n80,a,c,new\n70,b,c,\n")
    assert matrix.values[2].tolist() == pytest.approx([0.2, 0.3, 0])
    assert "left out above the pairs: 'Our bees'" in notices
    assert "line 1: 'oops,a,b'" in get_read_error("oops,a,b\n0.2,a,c\n0.3,b,c\n0.4,c,d\n")


def test_numbered_names_are_not_value_first_pairs(load_content):
    assert load_content("1,Apis,Apis\n2,Apis,Megapis\n3,Bombus,Bombus\n")[0].ids == ("1", "2", "3")


@pytest.mark.parametrize("columns", ["name\tyear", "name\tlatitude\tlongitude"])
def test_table_with_few_numeric_columns_is_taxonomy(write_input, columns):
    numbers = "\t19.5" * columns.count("\t")
    rows = "".join(f"x{index}\tApis mellifera{numbers}\n" for index in range(8))
    assert read_taxonomy(write_input(f"id\t{columns}\n{rows}")).content.ids[:2] == ("x0", "x1")
