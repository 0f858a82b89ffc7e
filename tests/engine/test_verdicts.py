import pandas as pd
import pytest

import relabel


@pytest.mark.parametrize("method", ["majority", "soft"])
def test_a_count_settles_a_task_only_by_a_long_lead(method):
    cast = {"one": "c", "split": "ccd", "three": "ccc", "eight": "c" * 8}
    rows = [(task, annotator, label) for task, labels in cast.items() for annotator, label in enumerate(labels)]
    result = relabel.aggregate(pd.DataFrame(rows, columns=["task", "worker", "label"]), method=method)

    assert result.states.to_dict() == dict.fromkeys(cast, "unsettled") | {"eight": "settled"}
