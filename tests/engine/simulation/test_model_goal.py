import numpy as np
import pytest

from relabel.simulation.costs import cost
from relabel.simulation.datasets import Dataset
from relabel.simulation.model_goal import follow_model_goal
from relabel.simulation.replay import shuffled_turns
from relabel.simulation.teams import TeamPlan


def final_plan(budget, cost_ratio):
    rng = np.random.default_rng(0)
    data = Dataset.built_in("generated").select(np.arange(200))
    pool = TeamPlan("equal", 9, 0.65).vote(data.truth, data.n_classes, rng)
    *_, plan = follow_model_goal(data, pool, shuffled_turns(pool, rng), budget, cost_ratio, seed=0)
    assert cost(plan, cost_ratio) == pytest.approx(budget - (cost_ratio + 1) / 2, abs=(cost_ratio + 1) / 2)
    return plan


def test_dearer_tasks_get_more_votes_each_within_the_budget():
    free, dear = final_plan(100, 0), final_plan(900, 10)
    assert dear[dear > 0].mean() > 1.5 * free[free > 0].mean()
