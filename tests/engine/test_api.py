import doctest
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import relabel
from relabel import api, coding
from tests.engine.cases import written

VOTES = written(t1="a=cat b=dog", t2="a=dog")


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("import relabel, relabel.errors", {"numpy", "pandas"}),
        (
            "import relabel, pandas as pd; relabel.aggregate(pd.DataFrame(dict(task=1, worker=[1, 2], label=[1, 2])))",
            {"sklearn"},
        ),
    ],
)
def test_slow_libraries_load_only_when_needed(code, unloaded):
    output = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert "relabel" in output.split() and unloaded.isdisjoint(output.split())


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(api) == (0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"votes": [("t1", "a", "cat")]}, "`votes` is a list"),
        ({"votes": pd.concat([VOTES, VOTES["label"]], axis=1)}, "several columns named 'label'"),
        ({"method": "best"}, "Choose one of: auto, majority"),
        ({"seed": -1}, "whole number"),
        ({"features": [[1.0]]}, "`features` is a list"),
        ({"features": pd.DataFrame({"x": [1, 2]}, index=["t1", "t1"])}, "several rows for the tasks 't1'"),
        ({"features": pd.DataFrame({"x": [1, 2]}, index=["t1", None])}, "one id in every row"),
        ({"gold": {"t1": "cat"}}, "`gold` is a dict"),
        ({"gold": pd.Series({"t1": ["cat"]})}, "one choice"),
        ({"gold": pd.Series({"t1": "Cat"}), "classes": ["cat", "dog"]}, "'Cat' are not among the classes"),
        ({"classes": ["cat"]}, "'dog' are not among the classes 'cat'"),
        ({"classes": ["cat", "dog", "cat"]}, "each possible label once"),
        ({"classes": "cat"}, "Pass a list"),
        ({"classes": 2}, "Pass a list"),
        ({"classifier": LogisticRegression()}, "Pass `features` too"),
        ({"probabilities": pd.DataFrame({"cat": [0.5]}), "method": "soft"}, "Use method='auto'"),
        ({"probabilities": pd.DataFrame({0: [0.5], 1: [0.5]}, index=["t1"])}, "one column per class"),
        ({"probabilities": pd.DataFrame({"cat": [2.5], "dog": [-1]}, index=["t1"])}, "from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(relabel.RelabelError, match=message):
        relabel.aggregate(**{"votes": VOTES} | options)


def test_a_table_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(coding, "MAX_CELLS", 3)
    with pytest.raises(relabel.RelabelError, match=r"2 tasks times 2 classes .* not free text"):
        relabel.aggregate(VOTES)


def test_features_indexed_by_other_ids_get_a_notice():
    (notice,) = relabel.aggregate(VOTES, pd.DataFrame({"task": ["t1", "t2"], "x": [1, 2]})).notices
    assert "No task in `features` has a vote" in notice and "'t1'" in notice
    assert relabel.aggregate(VOTES, pd.DataFrame({"x": [1, 2]}, index=["t1", "t9"])).notices == []


def test_rows_without_a_task_or_an_annotator_are_counted():
    votes = pd.DataFrame({"task": ["t1", None, "t1", "t1"], "worker": ["a", "a", None, None], "label": "cat"})
    result = relabel.aggregate(votes)
    assert result.n_labels.to_dict() == {"t1": 1}
    assert [notice.split(".")[0] for notice in result.notices] == [
        "Left out 1 row with no task",
        "Left out 2 rows with no worker",
    ]


def test_tuples_serve_as_ids():
    votes = pd.DataFrame({"task": [("doc", 2), ("doc", 1)], "worker": [("team", 1)] * 2, "label": ["cat", "dog"]})
    assert relabel.aggregate(votes).labels.to_dict() == {("doc", 1): "dog", ("doc", 2): "cat"}
