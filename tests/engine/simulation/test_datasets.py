import numpy as np
import pandas as pd
import pytest

from relabel.errors import RelabelError
from relabel.simulation.datasets import BUILT_IN, Dataset


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_data_has_features_and_every_class(name):
    data = Dataset.built_in(name)
    assert len(data.features) == len(data) > 100
    assert "label" not in data.features
    assert set(data.truth) == set(range(data.n_classes))


def test_the_test_set_is_apart_from_the_pool_and_keeps_a_rare_class():
    data = Dataset.from_table(pd.DataFrame({"x": range(101), "label": ["rare"] * 10 + ["usual"] * 90 + [None]}))
    pool, test = data.split(50, np.random.default_rng(0))
    assert len(pool) == 50
    assert not set(pool) & set(test)
    assert np.bincount(data.truth[test]).tolist() == [3, 27]


@pytest.mark.parametrize("labels", [[1] * 40, list(range(40)), [0, 1] * 3])
def test_a_column_that_holds_no_classes_is_refused(labels):
    with pytest.raises(RelabelError, match="at least two classes"):
        Dataset.from_table(pd.DataFrame({"label": labels}))
