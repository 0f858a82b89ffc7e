import numpy as np
import pytest

from relabel.simulation.teams import TeamPlan


def accuracies(model, accuracy):
    votes = TeamPlan(model, 6, accuracy).vote(np.zeros(4000, dtype=int), 2, np.random.default_rng(0))
    return np.bincount(votes.annotator, votes.label == 0) / votes.per_annotator


@pytest.mark.parametrize("accuracy", [0.6, 0.97, 1.0])
def test_a_mixed_team_has_the_mean_accuracy_that_was_asked_for(accuracy):
    assert accuracies("mixed", accuracy).mean() == pytest.approx(accuracy, abs=0.01)


def test_the_models_differ_as_their_names_say():
    assert np.ptp(accuracies("mixed", 0.8)) > 0.15
    assert accuracies("equal", 0.8) == pytest.approx(0.8, abs=0.02)
    assert accuracies("guessers", 1.0) == pytest.approx([0.5, 0.5, 1, 1, 1, 1], abs=0.02)
    assert accuracies("hard", 1.0) == pytest.approx(0.925, abs=0.02)
