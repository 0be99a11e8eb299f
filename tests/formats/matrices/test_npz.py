import io

import numpy as np
import pytest
from scipy.spatial.distance import squareform

SQUARE = np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]])


def build_npz(save=np.savez, **arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("ids", [["7", "8", "9"], [b"7", b"8", b"9"], [7, 8, 9], [7.0, 8.0, 9.0]])
@pytest.mark.parametrize("distances", [SQUARE, SQUARE.astype(">f8"), np.asfortranarray(SQUARE / 1), [1, 2, 3]])
def test_npz_accepts_any_id_and_distance_dtype(load_content, ids, distances):
    matrix, notices = load_content(build_npz(np.savez_compressed, ids=ids, distances=distances))
    assert (matrix.ids, matrix.values.tolist(), notices) == (("7", "8", "9"), SQUARE.tolist(), "")


def test_npz_reads_multi_tile_condensed_matrix(load_content):
    distances = np.random.default_rng(0).choice([0.1, 0.2, 0.7, np.inf, np.nan], 300 * 299 // 2).astype(np.float32)
    np.testing.assert_array_equal(
        load_content(build_npz(ids=range(300), distances=distances))[0].values, squareform(distances)
    )


def test_npz_accepts_alternative_array_names(load_content):
    matrix, notices = load_content(build_npz(labels=list("abc"), identity=100 - SQUARE))
    assert matrix.values[1, 2] == np.float32(0.03)
    assert "'identity' was taken as 'distances'" in notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_npz(ids=np.array(list("abc"), object), distances=SQUARE), "np.asarray(ids, dtype=str)"),
        (build_npz(distances=SQUARE), "the file holds 'distances'"),
        (build_npz(ids=list("ab"), distances=SQUARE), "shape (3, 3), which does not fit 2 ids"),
        (build_npz(ids=list("abc"), distances=SQUARE.astype(str)), "must hold real numbers"),
        (build_npz(ids=list("aba"), distances=SQUARE), "rows 1 and 3"),
        (build_npz(ids=list("abc"), distances=-SQUARE), "'a' against 'b' is -1"),
        (build_npz(ids=list("abc"), distances=SQUARE)[:200], "cut off or damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_npz_rejects_invalid_arrays(get_read_error, content, message):
    assert message in get_read_error(content)
