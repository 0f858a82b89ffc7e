import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import relabel
from relabel import RelabelError

WORDS = {"cat": ["purrs", "whiskers", "meows"], "dog": ["barks", "fetches", "kennel"]}


def pets(n, seed):
    rng = np.random.default_rng(seed)
    truth = pd.Series(rng.choice(list(WORDS), n))
    features = pd.DataFrame(
        {
            "text": [f"pet number {rng.integers(10**6)} {rng.choice(WORDS[pet])} all day long" for pet in truth],
            "weight": rng.normal(np.where(truth == "cat", 4, 20), 3),
            "home": rng.choice(["indoor", "outdoor"], n),
        }
    )
    return features.mask(rng.random(features.shape) < 0.05), truth


def one_vote_each(truth):
    return pd.DataFrame({"task": truth.index, "worker": truth.index % 3, "label": truth})


@pytest.fixture(scope="module")
def result():
    features, truth = pets(120, seed=0)
    return relabel.aggregate(one_vote_each(truth[:80]), features)


def test_it_predicts_raw_rows_with_gaps_new_categories_and_other_columns(result):
    features, truth = pets(100, seed=1)
    features = features.assign(extra=1).iloc[:, ::-1].replace({"indoor": "never seen"})
    features.loc[0, "weight"] = np.inf
    features["weight"] = features["weight"].map(str).replace("nan", "")  # As a JSON export has numbers
    assert (relabel.train_classifier(result).predict(features) == truth).mean() > 0.95


def test_a_saved_model_loads_without_relabel(result):
    model, features = relabel.train_classifier(result), pets(5, seed=1)[0]
    code = (
        "import pickle, sys; sys.modules['relabel'] = None; m, x = pickle.load(sys.stdin.buffer); print(*m.predict(x))"
    )
    run = subprocess.run([sys.executable, "-c", code], input=pickle.dumps((model, features)), capture_output=True)
    assert run.stdout.decode().split() == model.predict(features).tolist(), run.stderr


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), GaussianNB()], ids=["no weights", "dense only"])
def test_a_users_estimator_is_copied_and_fitted(result, estimator):
    model = relabel.train_classifier(result, estimator)
    features, truth = pets(100, seed=1)
    assert type(model[-1]) is type(estimator)
    assert not hasattr(estimator, "classes_")
    assert (model.predict(features) == truth).mean() > 0.8


def test_unlabeled_tasks_make_it_better():
    rng = np.random.default_rng(0)
    truth = pd.Series(np.arange(1600) % 4)
    features = pd.DataFrame(rng.normal(size=(1600, 30)) + 0.9 * rng.normal(size=(4, 30))[truth])
    votes = one_vote_each(truth[:100].mask(rng.random(100) < 0.3, rng.integers(4, size=100)))
    with_unlabeled, without = (
        relabel.train_classifier(relabel.aggregate(votes, features[:known], method="soft"), LogisticRegression())
        for known in (1000, 100)
    )
    assert with_unlabeled.score(features[1000:], truth[1000:]) > without.score(features[1000:], truth[1000:]) + 0.1


def test_trees_are_chosen_where_no_line_separates_the_classes():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)))
    truth = features[0] * features[1] > 0
    model = relabel.train_classifier(relabel.aggregate(one_vote_each(truth[:200]), features[:200], method="majority"))
    assert model.score(features[200:], truth[200:]) > 0.9


@pytest.mark.parametrize(
    ("labels", "predicted"), [([3, 7], [3, 7]), ([0.5, 1.5], ["0.5", "1.5"]), ([1, "a"], ["1", "a"])]
)
def test_labels_keep_their_type_where_scikit_learn_allows(labels, predicted):
    features = pd.DataFrame({"x": [0.0, 9.0] * 3})
    result = relabel.aggregate(one_vote_each(pd.Series(labels * 3)), features)
    assert relabel.train_classifier(result).predict(features[:2]).tolist() == predicted


@pytest.mark.parametrize(
    ("labels", "features", "estimator", "message"),
    [
        ("ab", None, None, "needs features"),
        ("ab", pd.DataFrame({"x": [1, 1]}), None, "needs features"),
        ("ab", pd.DataFrame({"x": [1, 2], 0: [1, 2]}), None, "mixed types"),
        ("aa", pd.DataFrame({"x": [1, 2]}), None, "two classes"),
        ("ab", pd.DataFrame({"x": [1, 2]}), LinearRegression(), "not a scikit-learn classifier"),
        ("ab", pd.DataFrame({"x": [1, 2]}), LogisticRegression, "not a scikit-learn classifier"),
    ],
)
def test_it_says_why_it_cannot_train(labels, features, estimator, message):
    with pytest.raises(RelabelError, match=message):
        relabel.train_classifier(relabel.aggregate(one_vote_each(pd.Series(list(labels))), features), estimator)
