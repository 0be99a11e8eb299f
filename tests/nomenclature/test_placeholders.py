import pytest

from taxoheat.nomenclature.placeholders import is_name


@pytest.mark.parametrize(
    "text",
    [
        *("Albula+sp.", "Albula\u00a0sp.", "Albula  sp.", "Albula sp. (in: flies)", "Albula_sp._(in:_flies)"),
        *("Albula cf.", "Albula aff", "Albula undet.", "Albula sp. nov.", "Albula n. sp.", "Albula_X_sp."),
        *("Not_annotated", "Not_annotated [Alphidae]", "Incongruent [Albula/Brunia]", "Incongruent", "not identified"),
        *("no_hit", "No blast hit", "no data", "Multi-affiliation", "dropped", "unk_Alphidae", "uncultured+eukaryote"),
        *("Alphidae_uncultured", "Alphidae_NA", "Alphidae_NA_NA", "Alphidae (unclassified)", "Alphidae_unknown"),
        *("marine bacterium", "Alphidae bacterium", "alpha proteobacterium", "Alphaceae_archaeon", "soil fungus"),
        *("#REF!", "(blank)", "\\N", "*", "not provided", "not_defined", "NotAvailable", "No significant similarity"),
        *("Alphidae_uc", "Albula_uc_s", "Albula_u_s", "Alphidae_uncl", "Uncl. Alphidae", "Alphidae_norank", "Albula ?"),
        *("Alphidae.unclassified", "unclassified-Alphidae", "[unassigned] Alphidae", "NA_Alphidae", "no species"),
        *("Alphidae inc. sed.", "Alphidae environmental sample", "Unmapped", "unassignable", "Albula undescribed"),
    ],
)
def test_placeholder_is_no_name(text):
    assert not is_name(text)


@pytest.mark.parametrize(
    "text",
    [
        *("Albula sp. 3", "Albula cf. vera", "cf. Albula", "Albula vera sp. nov.", "Albula vera n. sp.", "Albula+vera"),
        *("Dehalobacter sp. CF", "Thermococcus sp. NA1", "Alphaceae bacterium A2", "Albula (in: flies)", "Bacillus_X"),
        *("Bacterium", "Mycobacterium", "mycobacterium", "Candidatus Albibacterium", "Unkia", "Nomada", "Notarius"),
        *("Family XX", "Allochromatium phaeobacterium", "Paenibacillus larvae", "Escherichia coli_A"),
        *("Uncia", "Unclia", "Albula vera ?", "Albula sp. UC", "Nomatchia", "NA 12", "Albula undescribed 2"),
    ],
)
def test_similar_name_is_no_placeholder(text):
    assert is_name(text)
