"""Tests of program-specific formats: NEXUS, MEGA, Clustal, EMBOSS, and PHYLIP alignments."""

import itertools

import numpy as np
import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.reading import read_file

IDS = ("a", "b", "c", "d")
VALUES = np.array([[0, 1, 2, 4], [1, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]])
NEXUS = "#NEXUS\n[a [nested]; comment that's\nlong]\nbegin taxa; dimensions ntax=4; taxlabels a b c d; end;\n"
MATRICES = {
    "NEXUS": NEXUS + "begin distances;\nmatrix\na 0\nb 1 0\nc 2 3 0\nd 4 5 6 0\n;\nend;\n",
    "NEXUS on one line": NEXUS + "BEGIN DISTANCES; FORMAT NOLABELS NODIAGONAL; MATRIX 1 2 3 4 5 6; END;",
    "MEGA": "#mega\n!Title: #1 [ours;\n!Format DataType=Distance\n DataFormat=LowerLeft NTaxa=4;\n"
    "[1] #a_{x}\n[2] #b{group=y|year=2020}\n[3] #c\n[4] #d\n\n[ 1 2 3 4 ]\n[1] [0.1][0.2]\n[2] 1\n[3] 2 3\n[4] 4 5 6\n",
    "MEGA 1": "#MEGA\nTITLE: ours\nwith a remark\n#a\n#b\n#c\n#d\n1 2 4\n3 5\n6\n",
    "Clustal": "#\n#  Percent Identity  Matrix - created by Clustal2.1\n#\n\n"
    + "".join(f"  {row + 1}: {IDS[row]}  " + " ".join(map(str, 100 - VALUES[row])) + "\n" for row in range(4)),
    "EMBOSS": "Distance Matrix\n---------------\n\nUncorrected\n\n\t  1\t  2\t  3\t  4\n"
    + "".join(
        "\t" * row + "".join(f"\t {v}.00" for v in VALUES[row, row:]) + f"\t\t{IDS[row]} {row + 1}\n"
        for row in range(4)
    ),
}
ALIGNMENTS = {
    "PHYLIP": "3 8\nlong_name_a ACGTACGT\nb  ACG-AC?T\nc  TCGTACGA\n",
    "PHYLIP interleaved": " 3 8 I\nlong_name_a ACGT\nb  ACG-\nc  TCGT\n\nACGT\nAC ?T\nACGA\n",
    "PHYLIP sequential": "3 8\nlong_name_a ACGT\nACGT\nb  ACG-\nAC?T\nc  TCGT\nACGA\n",
    "Clustal": "CLUSTAL O(1.2.4) multiple sequence alignment\n\nlong_name_a ACGT 4\nb ACG- 3\nc TCGT 4\n   ** \n\n"
    "long_name_a ACGT\nb AC?T\nc ACGA\n",
    "Stockholm": "# STOCKHOLM 1.0\n#=GF ID x\nlong_name_a ACGTACGT\nb ACG.AC?T\nc tcgtACGA\n#=GC RF xxxx\n//\n",
    "MEGA": "#mega\n!Format DataType=DNA indel=_;\n#long_name_a\nACGT\n#b\n..._\n#c T...\n!Gene=x;\n"
    "#long_name_a ACGT\n#b ..?.\n#c ...A\n",
    "NEXUS": "#nexus\nbegin data; dimensions ntax=3 nchar=8; format datatype=dna matchchar=. missing=n;\nmatrix\n"
    "long_name_a ACGT\nACGT\n'b' ...-..{AG}.\nc [first] TCGT ACGA\n;end;",
    "NEXUS interleaved": "#nexus\nbegin data; dimensions ntax=3 nchar=8; format interleave=yes missing=N;\nmatrix\n"
    "long_name_a ACGT\nb ACG-\nc TCGT\n\nlong_name_a ACGT\nb ACNT\nc ACGA;\nend;",
}


@pytest.mark.parametrize("name", MATRICES)
def test_program_matrix_is_read(load_content, name):
    matrix, _ = load_content(MATRICES[name])
    assert matrix.ids == IDS
    np.testing.assert_allclose(matrix.values, VALUES / (100 if name in ("Clustal", "EMBOSS") else 1), rtol=1e-6)


@pytest.mark.parametrize(
    ("triangle", "diagonal", "interleave"),
    list(itertools.product(["lower", "upper", "both"], ["diagonal", "nodiagonal"], ["", "interleave"])),
)
def test_nexus_layouts_yield_same_matrix(load_content, triangle, diagonal, interleave):
    def has_cell(row, column):
        return diagonal == "diagonal" if row == column else triangle in ("both", "lower" if column < row else "upper")

    pages = [(0, 1), (2, 3)] if interleave else [range(4)]
    rows = [
        [IDS[row], *(str(VALUES[row, column]) for column in page if has_cell(row, column))]
        for page in pages
        for row in range(4)
    ]
    body = "\n".join(map(" ".join, rows))
    matrix, _ = load_content(
        f"{NEXUS}begin distances; format triangle = {triangle} {diagonal} {interleave}; matrix\n{body};end;"
    )
    assert (matrix.ids, matrix.values.tolist()) == (IDS, VALUES.tolist())


def test_nexus_reads_quoted_names_and_missing_values(load_content):
    rows = "'a [1]; b' 0\n'it''s' x 0\nc_d 1 ? 0"
    matrix, notices = load_content(f"#nexus\nbegin distances; dimensions ntax=3; format missing=X; matrix\n{rows};end;")
    assert matrix.ids == ("a [1]; b", "it's", "c_d")
    assert "2 of 3 distances are unknown" in notices


def test_nexus_tree_uses_translate_table(load_content):
    tree, _ = load_content(
        "#NEXUS\nbegin trees;\ntranslate 1 a, 2 'b, c',\n3 d;\ntree one = [&U] ((1:1[&x=1],2:1)3:1,3:2);\nend;"
    )
    assert tree.names == ("", "3", "a", "b, c", "d")


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_program_alignment_is_read(load_content, name):
    alignment, _ = load_content(ALIGNMENTS[name])
    assert alignment.ids == ("long_name_a", "b", "c")
    assert [bytes(row) for row in alignment.residues] == [b"ACGTACGT", b"ACG-AC?T", b"TCGTACGA"]


def test_strict_phylip_handles_spaces_and_name_collisions(load_content):
    alignment, notices = load_content("3 4\nApis ceranACGT\nApis ceranACGA\nVespa     ACGG\n")
    assert alignment.ids == ("Apis ceran~1", "Apis ceran~2", "Vespa")
    assert "collide" in notices


@pytest.mark.parametrize("text", [*MATRICES.values(), *ALIGNMENTS.values()], ids=[*MATRICES, *ALIGNMENTS])
def test_truncated_file_is_rejected_or_consistent(write_input, text):
    """Truncation can go undetected only at the end of a row or block, and only in a format that declares no size."""
    complete, rejected_count = read_file(write_input(text)).content, 0
    for end in range(len(text) * 2 // 3, len(text)):
        try:
            result = read_file(write_input(text[:end])).content
        except InputError:
            rejected_count += 1
        else:
            if hasattr(complete, "values"):
                np.testing.assert_array_equal(result.values[:-1, :-1], complete.values[:-1, :-1])
            else:
                assert result.ids == complete.ids[: len(result)]
    assert rejected_count > 5
