import pytest

from merge_documents import make_document
from taxoheat.workflows.links import build_database_url


def build_entry_url(database, entry_id):
    document = make_document(f"{entry_id}=F;Alba;prima other=G;Cana;secunda")
    return build_database_url(database, document, [0], document.curation.taxonomy.find_common_taxon([0]))


@pytest.mark.parametrize(
    "accession",
    [
        "U12345",
        "AB12345678",
        "ABCD01000001",
        "JAABCD010000001",
        "NZ_JAABCD010000001",
        "AAA12345",
        "MBA1234567",
        "WP_012345678",
    ],
)
@pytest.mark.parametrize("version", ["", ".1"])
def test_ncbi_url_uses_accession(accession, version):
    assert build_entry_url("NCBI", accession + version) == f"https://www.ncbi.nlm.nih.gov/search/all/?term={accession}"


@pytest.mark.parametrize("entry_id", ["OTU00012", "ASV12345", "SAMPLE12345"])
def test_ncbi_url_uses_species_without_accession(entry_id):
    assert build_entry_url("NCBI", entry_id).endswith("?name=Alba%20prima")


def test_gbif_url_searches_taxa():
    assert build_entry_url("GBIF", "a") == "https://www.gbif.org/taxon/search?q=Alba%20prima"
