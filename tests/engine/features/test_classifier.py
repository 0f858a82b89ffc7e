import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import relabel
from benchmarks.datasets import as_table
from relabel.features import forest, naive_bayes, own_classifier, ridge
from relabel.features.matrix import encode_features
from tests.engine.cases import simulated

N, KNOWN = 160, np.arange(120)
VOTES, TRUTH = simulated([0.7] * 5, N, per_task=2, n_classes=3)
RNG = np.random.default_rng(0)
TABLE = RNG.normal(size=(N, 4)) + 4 * np.eye(4)[TRUTH]
TEXTS = pd.DataFrame(
    {"text": [f"{('purring', 'barking', 'tweeting')[k]} w{RNG.integers(30)} w{RNG.integers(30)}" for k in TRUTH]}
)
TEXT = encode_features(TEXTS).text
LEARNERS = {
    "linear": lambda: ridge.linear(TABLE, KNOWN, 0),
    "radial": lambda: ridge.radial(TABLE, KNOWN, 0),
    "forest": lambda: forest.learner(TABLE, KNOWN, 0),
    "linear on text": lambda: ridge.linear(TEXT, KNOWN, 0),
    "naive Bayes": lambda: naive_bayes.learner(TEXT, KNOWN),
    "own": lambda: own_classifier.learner(LogisticRegression(), TABLE, KNOWN, 0),
}
FLAT = np.zeros((len(KNOWN), 3))


def share_right(result):
    return (result.labels == TRUTH).mean()


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_predicts_known_and_unknown_tasks(name):
    right = LEARNERS[name]()(np.eye(3)[TRUTH[KNOWN]], FLAT).argmax(axis=1) == TRUTH
    assert right[:120].mean() > 0.9 and right[120:].mean() > 0.9


@pytest.mark.parametrize("name", LEARNERS)
def test_no_learner_repeats_a_tasks_own_label(name):
    noise = np.eye(3)[np.random.default_rng(1).integers(3, size=len(KNOWN))]
    scores = LEARNERS[name]()(noise, FLAT)[KNOWN]
    assert np.corrcoef((scores - scores.mean(axis=1, keepdims=True)).ravel(), noise.ravel())[0, 1] < 0.15


def test_the_closed_form_equals_refitting_without_each_task(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (0.5,))
    targets = np.eye(3)[TRUTH[KNOWN]]
    scores = ridge.linear(TABLE, KNOWN, 0)(targets, FLAT) + targets.mean(axis=0)
    model = Ridge(0.5 * TABLE[KNOWN].var(axis=0).sum())
    for task in (0, 57, 150):
        others = KNOWN[task != KNOWN]
        assert scores[task] == pytest.approx(
            model.fit(TABLE[others], targets[others]).predict(TABLE[[task]])[0], abs=1e-4
        )


def test_more_tasks_than_landmarks_are_learned_in_chunks(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_LANDMARKS", 40)
    monkeypatch.setattr(ridge, "CHUNK", 50)
    for name in ("radial", "linear on text"):
        assert (LEARNERS[name]()(np.eye(3)[TRUTH[KNOWN]], FLAT).argmax(axis=1) == TRUTH).mean() > 0.9


@pytest.mark.parametrize("useful", [TEXTS, pd.DataFrame(TABLE)], ids=["text", "table"])
def test_useful_columns_correct_votes_beside_useless_ones(useful):
    rng = np.random.default_rng(2)
    features = useful.assign(url=[f"img/{n}.jpg" for n in rng.permutation(N)], size=rng.random(N))
    assert share_right(relabel.aggregate(as_table(VOTES))) < 0.8
    assert share_right(relabel.aggregate(as_table(VOTES), features)) > 0.9


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), LinearSVC(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.9)], ids=repr
)
def test_a_users_classifier_serves_with_or_without_probabilities_or_sparse_input(estimator):
    result = relabel.aggregate(as_table(VOTES), TEXTS, classifier=estimator)
    assert share_right(result) > share_right(relabel.aggregate(as_table(VOTES))) + 0.05
    assert not result.proba.equals(relabel.aggregate(as_table(VOTES), TEXTS).proba)
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LinearRegression(), "not a scikit-learn classifier"),
        (LogisticRegression, "not a scikit-learn classifier"),
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), "out-of-sample `probabilities`"),
    ],
)
def test_an_unfit_classifier_is_refused_with_a_remedy(estimator, message):
    with pytest.raises(relabel.RelabelError, match=message):
        relabel.aggregate(as_table(VOTES), TEXTS, classifier=estimator)


def test_a_users_probabilities_are_matched_by_task_and_class():
    own = pd.DataFrame(0.1 + 0.7 * np.eye(3)[TRUTH]).iloc[:10:-1, ::-1]
    assert share_right(relabel.aggregate(as_table(VOTES), probabilities=own)) > 0.95


def test_confident_and_useless_probabilities_do_no_harm():
    own = pd.DataFrame(np.eye(3)[np.random.default_rng(3).integers(3, size=N)])
    plain, with_own = (relabel.aggregate(as_table(VOTES), probabilities=each).proba for each in (None, own))
    assert (plain - with_own).abs().mean(axis=None) < 0.03


def test_a_task_without_votes_gets_probabilities_and_no_label():
    result = relabel.aggregate(as_table(VOTES.select(VOTES.task < 120)), TEXTS)
    assert (result.proba.to_numpy().argmax(axis=1) == TRUTH)[120:].mean() > 0.9
    assert result.labels[120:].isna().all()
