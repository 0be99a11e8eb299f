from taxoheat.formats.exports.taxonomies.rank_table import write_rank_table
from taxoheat.formats.reading import read_taxonomy
from taxoheat.model.entries import TaxonomyTable


def test_names_that_contradict_their_ranks_round_trip(tmp_path):
    table = TaxonomyTable(("a", "b"), ("family", "genus"), (("Apis", "Apidae"), ("Vespa", "Vespidae")))
    write_rank_table(table, tmp_path / "out.tsv")
    actual = read_taxonomy(tmp_path / "out.tsv").content
    assert (actual.ranks, actual.lineages) == (table.ranks, table.lineages)
