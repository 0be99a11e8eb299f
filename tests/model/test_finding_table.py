import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from taxoheat.model.finding import Finding, FindingKind
from taxoheat.model.finding_table import FindingTable

fields = st.tuples(
    st.integers(0, 5), st.sampled_from([FindingKind.MISPLACED, FindingKind.CHIMERA]), st.sampled_from(["", "a", "b"])
)


@given(st.lists(st.tuples(fields, st.booleans())))
def test_subset_queries_match_linear_search(samples):
    all_findings = [Finding(entry, kind, 0, 1.0, (), (), group=group) for (entry, kind, group), _ in samples]
    mask = np.array([is_included for _, is_included in samples], bool)
    table = FindingTable.from_findings(all_findings).get_subset(mask)
    findings = [candidate for candidate, is_included in zip(all_findings, mask, strict=True) if is_included]
    rows = [candidate.row_key for candidate in findings]
    assert table.get_first_per_row() == [
        candidate for index, candidate in enumerate(findings) if candidate.row_key not in rows[:index]
    ]
    assert table.get_entry_findings([1, 3]) == [candidate for candidate in findings if candidate.entry in (1, 3)]
    assert table.find_entries_with_kind(FindingKind.CHIMERA).tolist() == sorted(
        {f.entry for f in findings if f.kind is FindingKind.CHIMERA}
    )
    for finding in all_findings:
        assert table.get_row_findings([finding]) == [
            candidate for candidate in findings if candidate.row_key == finding.row_key
        ]
