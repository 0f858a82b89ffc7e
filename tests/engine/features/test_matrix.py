import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from relabel.features.matrix import column_kind, encode_features, to_matrix

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, 2, 3, 4], "number"),
        ([True, False, None, True], "number"),
        (["1.5", "2", None, "7"], "number"),
        (pd.to_datetime(["2020-01-01", "2021-01-01", None, "2020-05-05"]), "number"),
        (pd.array([1, None, 3, 4], dtype="Int64"), "number"),
        (["red", "blue", "red", "blue", None], "category"),
        (pd.Categorical([1, 2, 1, 2]), "category"),
        ([["a"], ["a"], {"b": 1}, {"b": 1}], "category"),
        (["a cat", "a dog", "the fox", "one owl"], "text"),
        (["same"] * 4, None),
        ([None] * 4, None),
        ([np.inf, np.nan, -np.inf, np.nan], None),
    ],
)
def test_a_column_is_read_by_what_it_holds(values, kind):
    features = pd.DataFrame({"column": values})
    assert column_kind(features["column"]) == kind
    matrix = to_matrix(features)
    assert matrix is None if kind is None else np.isfinite(sparse.csr_array(matrix).data).all()


def test_outliers_are_clipped_and_gaps_are_marked():
    table = encode_features(pd.DataFrame({"x": [*range(98), 1e300, None]})).table
    assert np.abs(table).max() == 4
    assert table[:, 1].tolist() == [0] * 99 + [1]


def test_text_without_spaces_links_tasks_by_their_characters():
    text = encode_features(pd.DataFrame({"text": ["我喜欢猫", "这只猫好", "下雨了", "今天下雪"]})).text
    similar = (text @ text.T).toarray() > 0
    assert similar[0].tolist() == [True, True, False, False]
