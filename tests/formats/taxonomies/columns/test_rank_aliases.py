"""Tests of ranks under qualified or translated headings, and of species from a column of names."""

import pytest

CELLS = {
    "order": ("Diptera", "Diptera", "Diptera", "Gadiformes"),
    "family": ("Culicidae", "Culicidae", "Muscidae", "Gadidae"),
    "genus": ("Aedes", "Aedes", "Musca", "Gadus"),
    "species": ("Aedes vexans", "Aedes cantans", "Musca domestica", "Gadus morhua"),
    "kingdom": ("Animalia",) * 4,
    "host": ("Rosa",) * 4,
    "code": ("F1", "F1", "F2", "F3"),
    "status": ("taxid assigned",) * 4,
    "diet": ("blood", "blood", "omnivore", "omnivore"),
}


def format_table(**content_by_heading):
    rows = zip("abcd", *(CELLS[content] for content in content_by_heading.values()), strict=True)
    return "".join("\t".join(row) + "\n" for row in [("id", *content_by_heading), *rows])


@pytest.mark.parametrize(
    ("columns", "expected_ranks"),
    [
        ({"ncbi_order": "order", "ncbi_genus": "genus"}, "order genus"),
        ({"orderGBIF": "order", "familyGBIF": "family", "species": "species"}, "order family species"),
        ({"bb_kingdom": "kingdom", "bb_acceptedKingdom": "kingdom"}, "kingdom"),
        ({"family": "family", "genus": "genus", "ncbi_order": "order", "ncbi_genus": "genus"}, "family genus"),
        ({"Ordo": "order", "Familia": "family", "genus": "genus"}, "order family genus"),
        ({"host_family": "host", "host_genus": "host", "organism": "species"}, "genus species"),
        ({"family": "family", "family_id": "code", "genus": "genus"}, "family genus"),
        ({"genus": "genus", "diet": "diet", "species": "species"}, "genus species"),
        ({"classification": "status", "kingdom": "kingdom", "genus": "genus"}, "kingdom genus"),
        ({"scientificName": "species", "family": "family", "genus": "genus"}, "family genus species"),
        ({"family": "family", "Taxon": "species"}, "family genus species"),
        ({"family": "family", "genus": "genus", "organism": "species"}, "family genus"),
    ],
)
def test_headings_give_ranks(load_content, columns, expected_ranks):
    table, _ = load_content(format_table(**columns))
    assert table.ranks == tuple(expected_ranks.split())
    assert list(zip(*table.lineages, strict=True)) == [CELLS[rank] for rank in table.ranks]


def test_name_column_gives_only_species_and_is_kept(load_content):
    names = ("Aedes vexans (Meigen, 1830)", "Aedes vexans", "Aedes Meigen, 1818", "Culicidae")
    rows = "".join(f"s{number}\t{name}\tCulicidae\tAedes\n" for number, name in enumerate(names))
    table, _ = load_content("id\tscientificName\tfamily\tgenus\n" + rows)
    assert [species for _, _, species in table.lineages] == ["Aedes vexans", "Aedes vexans", "", ""]
    assert table.columns["scientificName"] == names


def test_strains_of_organism_are_one_species(load_content):
    table, _ = load_content("id\torganism_name\na\tVibrio cholerae N16\nb\tVibrio cholerae O395\n")
    assert set(table.lineages) == {("Vibrio", "Vibrio cholerae")}


def test_abbreviated_genus_joins_full_name(load_content):
    table, notices = load_content("id,genus,species\na,Apis,Apis cerana\nb,Apis,A. cerana\nc,Apis,B. cerana\n")
    assert [species for _, species in table.lineages] == ["Apis cerana", "Apis cerana", "B. cerana"]
    assert "abbreviated" in notices
