import numpy as np
import pandas as pd
import pytest

from relabel import live
from relabel.agreement import agreement
from relabel.simulation.annotators import Team
from relabel.typical_agreement import typical_agreement


def test_repeating_only_doubtful_tasks_lowers_measured_agreement_and_not_the_typical_one():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=3000)
    everything = Team(np.full(6, 0.8), 4).vote(truth, 3, rng)
    first_is_wrong = everything.label[::3] != truth
    hint = np.where(rng.random(len(truth)) < 0.9, truth, rng.integers(4, size=len(truth)))
    looks_wrong = everything.label[::3] != hint
    votes = everything.select((np.arange(len(everything)) % 3 == 0) | looks_wrong[everything.task])
    assert first_is_wrong[looks_wrong].mean() > 0.6

    scorer, context = live.refit(votes, pd.DataFrame({"hint": hint.astype(str)}), None)
    typical, whole = typical_agreement(votes, scorer.score(votes, context).proba), agreement(everything.counts)

    assert agreement(votes.counts).raw < whole.raw - 0.15
    assert (typical.raw, typical.alpha) == pytest.approx((whole.raw, whole.alpha), abs=0.05)


@pytest.mark.parametrize("per_task", [1, 3])
def test_there_is_no_estimate_when_no_task_or_every_task_is_repeated(per_task):
    votes = Team(np.full(3, 0.8), 2).vote(np.arange(10) % 2, per_task, np.random.default_rng(0))
    assert typical_agreement(votes, votes.counts / per_task) is None
