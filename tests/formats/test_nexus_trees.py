import pytest

TAXA = "begin taxa; dimensions ntax=3; taxlabels a 'b x' c; end;"


@pytest.mark.parametrize(
    ("blocks", "commands", "expected"),
    [
        (TAXA, "tree t = [&U] (3,1,2);", ("c", "a", "b x")),
        (TAXA, "tree t = (c,1,2);", ("c", "a", "b x")),
        (TAXA, "translate 1 c, 2 a, 3 'b x'; tree t = (1,2,3);", ("c", "a", "b x")),
        ("begin taxa; taxlabels 3 1 2; end;", "tree t = (1,2,3);", ("1", "2", "3")),
        ("", "tree t = (1,2,3);", ("1", "2", "3")),
        (f"begin taxa; title A; taxlabels x y z; end; {TAXA}", "link taxa = A; tree t = (1,2,3);", ("x", "y", "z")),
    ],
)
def test_tip_numbers_refer_to_taxa_block(load_content, blocks, commands, expected):
    assert load_content(f"#NEXUS\n{blocks}\nbegin trees; {commands} end;\n")[0].tip_names == expected


def test_support_is_not_taxon_number(load_content):
    assert load_content(f"#NEXUS\n{TAXA}\nbegin trees; tree t = ((1,2)1,3); end;\n")[0].names[1] == "1"
