from taxoheat.core.unique_names import allocate_unique_name, make_names_unique


def test_allocate_unique_name_skips_used_names_and_records_result():
    used_names = {"a", "a.2"}
    assert [allocate_unique_name(name, used_names, ".") for name in "aab"] == ["a.3", "a.4", "b"]
    assert used_names == {"a", "a.2", "a.3", "a.4", "b"}


def test_make_names_unique_numbers_duplicates_in_order():
    assert make_names_unique(["a", "a", "a_2", "b", "a"]) == ["a", "a_2", "a_2_2", "b", "a_3"]
