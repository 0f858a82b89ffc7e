"""Votes for tests: written out, simulated, or drawn by Hypothesis."""

import numpy as np
import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

from relabel.simulation.annotators import Team
from relabel.votes import Votes

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def written(**tasks):
    """written(t1="a=cat b=dog") is annotator a voting cat and b voting dog on t1. "z=" is a missing label."""
    rows = [(task, *vote.split("=")) for task, votes in tasks.items() for vote in votes.split()]
    return pd.DataFrame([(task, who, label or None) for task, who, label in rows], columns=["task", "worker", "label"])


def simulated(skill, n_tasks=300, per_task=3, n_classes=2, seed=0, **options):
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_tasks)
    return Team(np.array(skill), n_classes).vote(truth, per_task, rng, **options), truth


def lopsided(n_tasks=600, seed=0):
    """Half of a simulated team answers 0 for most tasks of class 1, which one accuracy each can't describe."""
    votes, truth = simulated([0.85] * 8, n_tasks, 5, 3, seed)
    slips = (votes.annotator < 4) & (votes.label == 1) & (np.random.default_rng(seed + 1).random(len(votes)) < 0.9)
    votes.label[slips] = 0
    return votes, truth


@st.composite
def any_votes(draw):
    """Few enough to be degenerate, often enough to reach the detailed model."""
    n_tasks, n_annotators, n_classes = draw(st.integers(1, 12)), draw(st.integers(1, 8)), draw(st.integers(1, 4))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    task, annotator = np.nonzero(rng.random((n_tasks, n_annotators)) < draw(st.sampled_from([0.2, 0.6, 1.0])))
    label = rng.integers(draw(st.integers(1, n_classes)), size=len(task))
    return Votes(task, annotator, label, n_tasks, n_annotators, n_classes)
