"""Tests of the status vocabularies."""

import pytest

from taxoheat.formats.checklists.statuses import Status, classify_status

VOCABULARIES = {
    Status.UNSTATED: " ",
    Status.ACCEPTED: "accepted|ACCEPTED|accepted name|valid|provisionally accepted|provisionallyAccepted|nomen novum|"
    "nomen protectum|unreplaced junior homonym|temporary name|Artificial Hybrid|Local Biotype|current name|"
    "correct name, recommended for medical use|preferred name|http://rs.gbif.org/vocabulary/taxonomicStatus/accepted",
    Status.SYNONYM: "synonym|HETEROTYPIC_SYNONYM|homotypicSynonym|junior subjective synonym|unaccepted|invalid|"
    "not accepted|superseded combination|superseded rank|misspelling - incorrect original spelling|nomen nudum|"
    "nomen oblitum|nomen rejiciendum|unjustified emendation|incorrect grammatical agreement of specific epithet|"
    "unavailable name|original name/combination|subsequent name/combination|orthographic variant (misspelling)|"
    "Orthographic|rejected name|basionym|inappropriate correction|inaccurate spelling|genbank anamorph|"
    "synonym, not recommended for medical use",
    Status.UNCERTAIN: "ambiguous synonym|PROPARTE_SYNONYM|proParteSynonym|pro parte|synonym p.p.|misapplied|"
    "misapplied name|misapplication|DOUBTFUL|doubtful taxonomic synonym|bare name|junior homonym|"
    "homonym & junior synonym|Illegitimate|nomen dubium|taxon inquirendum|uncertain|unassessed|interim unpublished|"
    "alternative representation|quarantined|deleted|Unplaced|Unchecked|orphaned species|in need of a replacement|"
    "other, see comments|unavailable, database artifact|senior objective synonym|synonym?|partial synonym|geaccepteerd",
}


@pytest.mark.parametrize("expected", VOCABULARIES)
def test_statuses_are_classified(expected):
    assert [text for text in VOCABULARIES[expected].split("|") if classify_status(text) is not expected] == []
