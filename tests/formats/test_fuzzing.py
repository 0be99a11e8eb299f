"""Fuzz tests: reading a corrupted copy of any file returns a result or raises `InputError`."""

import gzip
import io
import os
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from archive_files import build_tar, build_zip
from simulated_datasets import simulate_dataset
from stored_projects import make_full_project
from taxoheat.core.errors import InputError
from taxoheat.formats import reading
from taxoheat.formats.detection import detect_file
from taxoheat.formats.format_table import FORMATS
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.formats.writing import WRITERS
from taxoheat.workbench.autosave import read_project
from taxoheat.workflows.outputs.conversion import build_export_sources

_ROUND_COUNT = 25 * int(os.environ.get("TAXOHEAT_SEEDS", 2))
_MUTATION_TOKENS = [
    b"",
    b"\t",
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"'",
    b"(",
    b")",
    b"[",
    b"]",
    b"#",
    b">",
    b"=",
    b":",
    b"\0",
    b"\xff",
]
_MUTATION_TOKENS += [b"-1", b"0", b"1e999", b"nan", b"inf", b"99999999999", b"NA", b"x", "²".encode(), b"\r"]
_TEXTS = {
    "nexus": "#NEXUS\nbegin taxa; dimensions ntax=3; taxlabels a b c; end;\n"
    "begin distances;\nformat triangle=lower;\nmatrix\na 0\nb 1 0\nc 2 3 0\n;\nend;\n",
    "nexus data": "#nexus\nbegin data; dimensions ntax=2 nchar=8; format interleave matchchar=.;\nmatrix\n"
    "a ACGT\nb .{AG}G-\n\na ACGT\nb ACNT;\nend;",
    "nexus tree": "#NEXUS\nbegin trees;\ntranslate 1 a, 2 'b b', 3 c;\ntree t = [&U] ((1:1,2:2)90:1,3:3);\nend;\n",
    "mega": "#mega\n!Format DataType=Distance DataFormat=LowerLeft NTaxa=3;\n"
    "[1] #a\n[2] #b{x}\n[3] #c\n\n[2] 1\n[3] 2 3\n",
    "mega data": "#mega\n!Format DataType=DNA indel=_;\n#a\nACGT\n#b\n..._\n#c T...\n",
    "pim": "#\n#  Percent Identity  Matrix - created by Clustal2.1\n#\n\n"
    "  1: a  100 90 80\n  2: b  90 100 70\n  3: c  80 70 100\n",
    "emboss": "Distance Matrix\n---------------\n\nUncorrected\n\n"
    "\t  1\t  2\n\t 0.00\t 1.00\t\ta 1\n\t\t 0.00\t\tb 2\n",
    "clustal": "CLUSTAL O(1.2.4)\n\na ACGT 4\nb ACG- 3\n   ** \n\na ACGT\nb AC?T\n",
    "phylip alignment": " 2 8 I\na  ACGT\nb  ACG-\n\nACGT\nAC ?T\n",
    "pairs": "query\treference\tani\na\tb\t99.1\na\tc\t85.5\nb\tc\t86\n",
    "value first": "0.1,a,b\n0.2,a,c\n0.3,b,c\n",
    "triangle": 'Table 1\n;a;b;c\na;\nb;0,1\n"c";0,2;0,3\n\nA caption below\n',
    "unaligned": ">a one\nACGTAC\nGT\n>b two\nACGTT\n",
    "barcodes": "processid,family_name,genus_name,nucleotides\na,Fam,Gen,ACGT\nb,Fam,Other,ACGA\n",
    "markers": "processid,genus,realm,marker_code,nuc\na,Apis,X,COI,ACGT\na,Apis,X,28S,AC\nb,Vespa,,COI,AC\n",
    "header fields": ">a|COI-5P|Animalia,Apidae,Apis,Apis cerana\nACGT\n>b|28S|Animalia,Vespidae,None\nACG\n",
    "species headers": ">a Apis cerana\nACGT\n>b Vespa velutina x\nACG\n>c Apis sp.\nAC\n",
    "ragged": "a\tBacteria;Xales;Xaceae;Xus;Xus albus\nb\tBacteria;P;C;Yidae;Yales;Yus\nc\tBacteria;P\n",
    "genbank": "LOCUS       A1                         4 bp    DNA     linear   VRT 01-JAN-2020\nACCESSION   A1\n"
    "SOURCE      Apis cerana\n  ORGANISM  Apis cerana\n            Eukaryota; Apidae; Apis.\n"
    'FEATURES             Location/Qualifiers\n     source          1..4\n                     /host="x"\n'
    "ORIGIN      \n        1 acgt\n//\n",
    "rdp": "a\t\tRoot\trootrank\t1.0\tBacteria\tdomain\t1.0\tAlba\tgenus\t0.9\n"
    "b\t-\tRoot\trootrank\t1.0\tBacteria\tdomain\t1.0\tBruna\tgenus\t0.5\n",
    "ecopcr": "#@ecopcr-v2\na|9|7|species|7|Alba vera|6|Alba|5|Albidae|2|Eukaryota|D|AC|0|5|TG|0|5|4|ACGT|x\n",
    "plain table": "code,level1,level2\na,X,Y\nb,X,Z\nc,W,V\n",
}
_WRITER_NAMES = ["ranks", "xlsx", "qiime2", "gtdb", "mothur", "dada2", "sintax", "newick", "square", "npz", "phylip"]


@pytest.fixture(scope="module")
def sample_files(tmp_path_factory):
    directory, project = tmp_path_factory.mktemp("whole"), make_full_project()
    samples = {name: text.encode() for name, text in _TEXTS.items()}
    for name in _WRITER_NAMES:
        if name == "phylip":
            WRITERS[name].write(simulate_dataset(4)[0].distances, directory / name)
        else:
            build_export_sources(project).write_to(directory / name, name)
        samples[name] = (directory / name).read_bytes()
    return samples | {
        "gzip": gzip.compress(samples["square"], mtime=0),
        "zip": build_zip({"m.tsv": samples["square"], "t.tsv": samples["ranks"]}, zipfile.ZIP_STORED),
        "tar": build_tar({"m.tsv": samples["square"]}, "w")[:2048],
        "qza": build_zip({"u/metadata.yaml": "type: x", "u/data/taxonomy.tsv": samples["qiime2"]}, zipfile.ZIP_STORED),
    }


def mutate_content(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.6:  # otherwise only the checksum would be tested
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice(sorted(members))
        return build_zip(members | {name: mutate_content(members[name], rng)}, zipfile.ZIP_STORED)
    for _ in range(rng.randint(1, 3)):
        parts = re.split(rng.choice([rb"(?<=\n)", rb"(\W)", rb"(?s)(.)"]), content)
        index, other = rng.randrange(len(parts)), rng.randrange(len(parts))
        parts[index : rng.choice([index, index + 1, index + 1, index + 3, index + 3, len(parts)])] = [
            rng.choice([*_MUTATION_TOKENS, *[parts[other], b""] * 8])
        ]
        content = b"".join(parts)
    return content


def test_every_reader_has_sample_file(sample_files, write_input):
    sources = [InputStream(write_input(content, name)) for name, content in sample_files.items()]
    covered_titles = {
        next(file_format.title for file_format in FORMATS if file_format.is_match(source)) for source in sources
    }
    in_memory = {"a table", "a list of sequences"}
    assert (
        covered_titles
        == {file_format.title for file_format in FORMATS if file_format.read or file_format.list_parts} - in_memory
    )


@pytest.mark.parametrize("name", [*_TEXTS, *_WRITER_NAMES, "gzip", "zip", "tar", "qza"])
def test_corrupted_file_is_read_or_rejected(name, sample_files, write_input):
    rng = random.Random(name)
    for _ in range(_ROUND_COUNT):
        path = write_input(mutate_content(sample_files[name], rng))
        try:
            content = reading.read_file(path).content
            if detect_file(InputStream(path), ReadOptions()).can_read_as(reading.TAXONOMY, is_strict=True):
                reading.read_taxonomy(path)
        except InputError as error:
            assert str(error).startswith(str(path))
        else:
            ids = getattr(content, "ids", ())
            assert len(set(ids)) == len(ids)


def test_corrupted_project_is_read_or_rejected(write_input):
    rng, original = random.Random(0), (Path(__file__).parents[1] / "storage/version-1.taxoheat").read_bytes()
    nonzero_offsets = [offset for offset, byte in enumerate(original) if byte]
    for _ in range(2 * _ROUND_COUNT):
        content = bytearray(original)
        content[rng.choice(nonzero_offsets)] = rng.choice(b'\0\1\xff09x",')
        with suppress(InputError):
            project = read_project(write_input(bytes(content)))
            project.start_jobs()
            assert sorted(project.ordering.order.tolist()) == list(range(6))
