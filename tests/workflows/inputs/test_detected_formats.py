"""The detected formats that loading returns, or attaches to its error."""

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.detected_format import get_formats_by_role
from taxoheat.formats.format_table import DATA, TAXONOMY
from taxoheat.formats.options import ReadOptions
from taxoheat.workflows.inputs.loader import read_files

PAIRS = "first\tsecond\tdistance\tsites\nx1\tx2\t0.1\t500\nx1\tx3\t0.2\t500\nx2\tx3\t0.3\t500\n"
TABLE = "id\tgenus\nx1\tApis\nx2\tApis\nx3\tBombus\n"


def read_formats(directory, table, options):
    paths = [directory / "pairs.tsv", directory / "taxonomy.tsv"]
    for path, text in zip(paths, (PAIRS, table), strict=True):
        path.write_text(text)
    return read_files(paths, options).detected_formats


def assert_complete(formats):
    data, taxonomy = formats[DATA], formats[TAXONOMY]
    assert (data.title, data.values, data.value_column) == ("a list of pairs", "distance", "distance")
    assert (list(taxonomy.columns), list(taxonomy.roles), len(taxonomy.rows)) == (["id", "genus"], ["id", "genus"], 3)


def test_result_has_format_of_each_role(tmp_path):
    assert_complete(read_formats(tmp_path, TABLE, ReadOptions()))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        pytest.param(TABLE, ReadOptions(where=("genus=Vespa",)), id="row filter"),
        pytest.param(TABLE, ReadOptions(ranks=("order", "family")), id="ranks"),
        pytest.param(TABLE.replace("x", "y"), ReadOptions(), id="join"),
    ],
)
def test_error_has_formats_detected_before_it(tmp_path, table, options):
    with pytest.raises(InputError) as raised:
        read_formats(tmp_path, table, options)
    assert_complete(get_formats_by_role(raised.value))
