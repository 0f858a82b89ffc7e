"""What every aggregation method must get right."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import relabel
from benchmarks.datasets import as_table
from relabel.aggregation import METHODS
from tests.engine.cases import any_votes, quick, simulated, written

pytestmark = pytest.mark.filterwarnings("error")
WEIGHING = [name for name in METHODS if name not in ("majority", "soft")]


@pytest.fixture(params=METHODS, scope="module")
def aggregate(request):
    return partial(relabel.aggregate, method=request.param)


@pytest.mark.parametrize(
    ("five", "seven"), [(5, 7), (True, False), (0.5, -1.5), ("猫", "négatif"), ("да", 7), ("1", 1), ("None", "nan")]
)
def test_ids_and_labels_come_back_as_they_were_given(aggregate, five, seven):
    labels = [five, five, seven, seven, seven, seven, five, five, five]
    result = aggregate(pd.DataFrame({"task": np.repeat([10, 20, 30], 3), "worker": [1, 2, 3] * 3, "label": labels}))
    assert result.labels.to_dict() == {10: five, 20: seven, 30: five}
    assert list(map(type, result.labels.tolist())) == [type(five), type(seven), type(five)]
    assert result.annotators.index.tolist() == [1, 2, 3]
    assert set(result.proba.columns) == {five, seven}


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_the_columns_dtype_changes_nothing(aggregate, dtype):
    votes = written(t1="a=cat b=cat c=dog", t2="a=dog b=dog c=")
    assert aggregate(votes.astype(dtype)).proba.to_dict() == aggregate(votes).proba.to_dict()


def test_integer_labels_stay_integers_beside_an_unlabeled_task(aggregate):
    votes = pd.DataFrame({"task": [1, 2], "worker": "a", "label": [2**60 + 1, 7]})
    labels = aggregate(votes, pd.DataFrame(index=[3])).labels
    assert labels.dropna().to_dict() == {1: 2**60 + 1, 2: 7}
    assert labels.isna().tolist() == [False, False, True]


def test_a_misnamed_column_is_named_with_the_remedy(aggregate):
    with pytest.raises(relabel.RelabelError, match=r"no column 'worker'.*'performer'.*[Rr]ename"):
        aggregate(written(t1="a=cat").rename(columns={"worker": "performer"}))


def test_a_missing_label_is_no_class_and_measures_nobody(aggregate):
    result = aggregate(written(t1="a=cat b=cat z=", t2="a=dog b=dog z="))
    assert result.labels.tolist() == result.proba.columns.tolist() == ["cat", "dog"]
    assert result.annotators.loc["z", "n_labels"] == 0
    assert result.annotators.loc["z", ["accuracy", "lower", "upper"]].isna().all()
    assert "2 rows with no label" in result.notices[0]


@pytest.mark.parametrize("votes", ["a=cat b=dog", "b=dog a=cat", "a=dog b=cat"])
def test_a_lone_disagreement_is_a_tie_that_goes_to_the_first_class(aggregate, votes):
    result = aggregate(written(t1=votes))
    assert result.proba.loc["t1"].tolist() == pytest.approx([0.5, 0.5])
    assert (result.labels["t1"], result.states["t1"]) == ("cat", "tied")


@pytest.mark.parametrize("classes", [None, ["cat", "dog"]])
def test_tasks_without_votes_are_unlabeled_and_say_why(aggregate, classes):
    result = aggregate(written(), pd.DataFrame({"text": list("vwxyz")}), classes=classes)
    assert result.states.tolist() == ["unlabeled"] * 5
    assert result.labels.isna().all()
    assert result.estimated_accuracy == 0
    assert "nothing to learn from yet" in result.notices[0]
    assert len(relabel.prioritize(result)) == 5


def test_nothing_at_all_gives_an_empty_result(aggregate):
    result = aggregate(written())
    assert result.labels.empty and result.annotators.empty and relabel.prioritize(result).empty


def test_a_declared_class_that_nobody_chose_gets_a_column_and_no_task(aggregate):
    votes, truth = simulated([0.8] * 4, 40)
    table = as_table(votes).assign(label=np.array(["cat", "dog"])[votes.label])
    result = aggregate(table, pd.DataFrame({"size": truth + np.arange(40) / 50}), classes=["cat", "dog", "bird"])
    assert result.proba.columns.tolist() == ["cat", "dog", "bird"]
    assert result.proba.sum(axis=1, skipna=False).to_numpy() == pytest.approx(1)
    assert set(result.labels) == {"cat", "dog"}


def test_one_class_throughout_leaves_chance_corrected_agreement_undefined(aggregate):
    result = aggregate(written(t1="a=ok b=ok", t2="a=ok b=ok c=ok"))
    assert result.labels.tolist() == ["ok", "ok"]
    assert (result.agreement.raw, result.agreement.alpha) == (1, None)
    assert "same class" in result.agreement.reason


@pytest.mark.parametrize("votes", ["a=cat a=cat b=dog", "a=dog b=dog a=cat", "a=cat b=dog a="])
def test_an_annotators_last_vote_is_the_one_that_counts(aggregate, votes):
    result = aggregate(written(t1=votes))
    assert result.proba.equals(aggregate(written(t1="a=cat b=dog")).proba)
    assert result.n_labels["t1"] == 2
    assert "Left out 1 " in result.notices[0]


def test_several_choices_in_one_vote_are_refused(aggregate):
    with pytest.raises(relabel.RelabelError, match="multi-label"):
        aggregate(pd.DataFrame({"task": 1, "worker": ["a", "b"], "label": [["x", "y"], ["y", "x"]]}))


def with_ten_gold_tasks():
    known = {f"g{n}": ("cat", "dog")[n % 2] for n in range(10)}
    tasks = {task: "a=cat b=dog" if label == "cat" else "a=dog b=cat" for task, label in known.items()}
    return written(**tasks, t11="a=cat b=dog", t12="a=dog b=cat"), pd.Series(known)


def test_gold_stays_fixed_and_rates_the_annotators(aggregate):
    votes, gold = with_ten_gold_tasks()
    result = aggregate(votes, gold=gold)
    assert result.labels[gold.index].tolist() == gold.tolist()
    assert (result.states[gold.index] == "gold").all() and (result.confidence[gold.index] == 1).all()
    assert result.annotators.loc["a", "lower"] > result.annotators.loc["b", "upper"]
    assert result.labels["t11"] == "cat"


@pytest.mark.parametrize("method", WEIGHING)
def test_what_gold_shows_about_annotators_breaks_ties(method):
    votes, gold = with_ten_gold_tasks()
    assert relabel.aggregate(votes, gold=gold, method=method).labels[["t11", "t12"]].tolist() == ["cat", "dog"]


def test_gold_overrules_everyone_and_needs_no_vote(aggregate):
    result = aggregate(written(t1="a=cat b=cat c=cat"), gold=pd.Series({"t1": "dog", "t2": "bird", "t3": None}))
    assert result.labels.to_dict() == {"t1": "dog", "t2": "bird"}


def test_features_may_cover_more_or_fewer_tasks(aggregate):
    votes, truth = simulated([0.9] * 3, 60)
    features = pd.DataFrame({"x": np.append(truth[10:], [0, 1]), "note": None}, index=range(10, 62))
    result = aggregate(as_table(votes), features)
    assert result.labels.notna().tolist() == [True] * 60 + [False] * 2
    assert np.isfinite(result.proba.to_numpy()).all()


def test_a_thousand_votes_on_one_task_neither_overflow_nor_underflow(aggregate):
    result = aggregate(pd.DataFrame({"task": 1, "worker": range(1000), "label": ["cat"] * 900 + ["dog"] * 100}))
    assert result.labels[1] == "cat" and result.confidence[1] > 0.89


@quick
@given(any_votes())
def test_any_votes_give_probabilities_whatever_the_row_order(aggregate, votes):
    table, classes = as_table(votes), range(votes.n_classes)
    result = aggregate(table, classes=classes)
    proba = result.proba.to_numpy()
    assert (proba >= 0).all() and proba.sum(axis=1) == pytest.approx(1)
    assert result.labels.notna().all()
    assert aggregate(table.sample(frac=1, random_state=0), classes=classes).proba.equals(result.proba)
    assert table.equals(as_table(votes))
    annotators = result.annotators
    assert (annotators["lower"] <= annotators["accuracy"]).all() and (
        annotators["accuracy"] <= annotators["upper"]
    ).all()
