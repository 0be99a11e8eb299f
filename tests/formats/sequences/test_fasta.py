import pytest

from taxoheat.formats.options import ReadOptions
from taxoheat.workflows.inputs.loader import read_files


def get_sequences(alignment):
    return {name: row.tobytes().decode() for name, row in zip(alignment.ids, alignment.residues, strict=True)}


def test_fasta_normalises_case_wrapping_and_gaps(load_content):
    alignment, notices = load_content("; ours\n>0101 a bee\nacgu\n ..~- \n\n> NA\tanother\r\nMKV* ?X-N")
    assert (get_sequences(alignment), notices) == ({"0101": "ACGU----", "NA": "MKV*?X-N"}, "")


def test_match_dots_copy_first_sequence(load_content):
    alignment, notices = load_content(">a\nACGTACGT\n>b\n........\n>c\n..A...-.\n")
    assert get_sequences(alignment) == {"a": "ACGTACGT", "b": "ACGTACGT", "c": "ACATAC-T"}
    assert "dot" in notices


def test_terminal_dots_are_gaps(load_content):
    assert get_sequences(load_content(">a\nACGTACGT\n>b\n.....CG.\n")[0])["b"] == "-----CG-"


def test_headers_with_same_first_word_are_full_ids(load_content):
    alignment, notices = load_content(">Apis mellifera\nAC\n>Apis cerana\nAC\n>Vespa crabro\nAG\n")
    assert alignment.ids == ("Apis mellifera", "Apis cerana", "Vespa crabro")
    assert "whole headers" in notices


def test_identical_duplicate_record_is_merged(load_content):
    alignment, notices = load_content(">a\nAC\n>b\nAG\n>a\nac\n")
    assert get_sequences(alignment) == {"a": "AC", "b": "AG"}
    assert "'a'" in notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nA-GT\n>b\nA-G\n>c\nACGT\n", "line 3: 'b' has 3 sites and 'a' has 4: the alignment is ragged"),
        (">a\nACGT\n>b\nACGT\n>c\nAC", "line 5: 'c' has 2 sites and 'a' has 4: the file is cut off"),
        (">a\nACGT\n>b\n>c\nACGT\n", "line 3: 'b' has no sequence"),
        (">a\nACGT\n>b\nAC4T\n", "line 4: '4' in 'b' is not a residue"),
        (">a\nACGT\n>\nACGT\n", "line 3: an id is missing"),
        (">a\nACGT\n>a\nACGA\n", "lines 1 and 3"),
    ],
)
def test_fasta_error_reports_line_and_cause(get_read_error, content, message):
    assert message in get_read_error(content)


def test_sequences_of_unequal_length_are_unaligned(load_content):
    result, notices = load_content(">a\nacgt\nAC\n>b\nAC-G\n>c\nACGTT\n")
    assert (result.ids, result.residues) == (("a", "b", "c"), (b"ACGTAC", b"ACG", b"ACGTT"))
    assert "gaps were taken out" in notices


def test_layout_option_reads_alignment_as_unaligned(load_content):
    assert load_content(">a\nA-GT\n>b\nACGT\n", layout="unaligned")[0].residues == (b"AGT", b"ACGT")


HEADERS = {
    "SINTAX": "{id};tax=d:Bacteria,p:{phylum},g:{genus};",
    "SINTAX with a size": "{id};size=3;tax=d:Bacteria,p:{phylum},g:{genus};",
    "UNITE": "{id}|k__Bacteria;p__{phylum};g__{genus}",
    "GTDB": "{id} d__Bacteria;p__{phylum};g__{genus} [location=1..9] [ssu_len=9]",
    "Greengenes": "{id} AB1.1 soil clone; partial k__Bacteria; p__{phylum}; g__{genus}",
    "RDP": "{id} a strain; its code\tLineage=Root;rootrank;Bacteria;domain;{phylum};phylum;{genus};genus",
    "RDP training set": "{id}\tRoot;Bacteria;{phylum};{genus}",
    "mothur": "{id}\t100\tBacteria;{phylum};{genus};",
    "SILVA": "{id} Bacteria;{phylum};{genus};uncultured bacterium",
    "DADA2": "Bacteria;{phylum};{genus};",
}


@pytest.mark.parametrize("style", HEADERS)
def test_header_lineages_provide_taxonomy(write_input, style):
    lineages = [("Bacteria", "Bacillota", "Listeria")] * 2 + [("Bacteria", "Chlamydiota", "Waddlia")]
    ids = ("X1.1.9", "X2.1.9", "X3.5.13")
    titles = [
        HEADERS[style].format(id=id, phylum=lineage[1], genus=lineage[2])
        for id, lineage in zip(ids, lineages, strict=True)
    ]
    inputs = read_files([write_input("".join(f">{title}\nACGT\n" for title in titles))], ReadOptions())
    assert inputs.data.ids == inputs.table.ids == (("seq1", "seq2", "seq3") if style == "DADA2" else ids)
    assert list(inputs.table.lineages) == lineages


def test_silva_organism_is_not_rank(load_content):
    table, _ = load_content(
        ">A.1.9 Bacteria;WS1;Homo sapiens\nAC\n>B.1.9 Bacteria;P;C;soil clone\nAC\n", role="taxonomy"
    )
    assert table.lineages == (("Bacteria", "WS1", ""), ("Bacteria", "P", "C"))
    assert table.columns == {"organism": ("Homo sapiens", "soil clone")}


@pytest.mark.parametrize(
    "title",
    [
        "u{};size=12;",
        "NR_{} Apis sp. 18S gene, partial sequence; spacer 1; and 28S",
        "A{} Apis; mitochondrial",
        "Bee{};x;y",
    ],
)
def test_other_semicolons_are_not_lineages(load_content, title):
    assert load_content("".join(f">{title.format(number)}\nACGT\n" for number in range(3)))[1] == ""


def test_full_header_ids_join(write_input):
    a, b = "a;tax=d:Fungi,g:Mucor;", "b;tax=d:Fungi,g:Tuber;"
    paths = [write_input(f">{a}\nAC\n>{b}\nAG\n", "headers"), write_input(f"2\n{b} 0 0.1\n{a} 0.1 0\n")]
    assert read_files(paths, ReadOptions()).joined.rows.tolist() == [1, 0]


def test_lineage_names_can_contain_equals_sign(load_content):
    table, _ = load_content(">Bacteria;Aa (=Bb);\nACGT\n>Bacteria;Cc=Dd;\nACGA\n>Bacteria;Ee;\nACGG\n", role="taxonomy")
    assert [lineage[1] for lineage in table.lineages] == ["Aa (=Bb)", "Cc=Dd", "Ee"]


@pytest.mark.parametrize("body", ["Sequence unavailable", "ACGT\nResource temporarily unavailable"])
def test_server_message_is_no_sequence(get_read_error, body):
    assert "in 'b' is text" in get_read_error(f">a\nACGT\n>b\n{body}\n>c\nACGT\n")


def test_pir_is_rejected(get_read_error):
    assert "PIR" in get_read_error(">DL;a\nApis cerana\nACGT*\n>DL;b\nApis cerana\nACGA*\n")


def test_stockholm_loses_no_record_silently(load_content, get_read_error):
    first, second = "# STOCKHOLM 1.0\na ACGT\nb ACGA\n", "# STOCKHOLM 1.0\nc ACG\nd ACC\n"
    assert "cut off" in get_read_error(first)
    assert "line 5 and all below" in load_content(f"{first}//\n{second}//\n")[1]
    assert load_content(f"{first}//\n{second}//\n", matrix="2")[0].ids == ("c", "d")


@pytest.mark.parametrize(
    "header",
    [
        "{id} count=1; genus_name={genus}; genus=7; species_name={species}; voucher 3",
        '{id} {{"count":1,"genus_name":"{genus}","species_name":"{species}"}}',
        "{id} taxid=7; {species} voucher 3",
        "{id} Cytochrome c n=1 Tax={species} TaxID=7",
        "gi|12|gb|{id}|{species} (Common name)",
        "{id}|kraken:taxid|7 {species} strain 3",
        "{id} - {species} (reversed)",
    ],
)
def test_decorated_headers_give_species(load_content, header):
    lineages = (("Apis", "Apis cerana"), ("Vespa", "Vespa vulgaris"))
    headers = (header.format(id=f"AB0000{len(genus)}", genus=genus, species=species) for genus, species in lineages)
    assert load_content("".join(f">{text}\nACGT\n" for text in headers), role="taxonomy")[0].lineages == lineages
