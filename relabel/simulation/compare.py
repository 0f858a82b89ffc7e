"""Which strategy leaves the fewest wrong labels for a budget, with simulated annotators."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from relabel.aggregation import METHODS
from relabel.aggregation.problem import Problem
from relabel.errors import RelabelError
from relabel.priority import Evidence, find_strategy
from relabel.simulation.datasets import Dataset
from relabel.simulation.replay import Player, accuracy, engine, replay
from relabel.votes import NO_LABEL, Floats, Votes

DEFAULT_STRATEGIES = ("auto", "nlmu:majority", "grr:majority")  # Relabel, the paper's best, and fixed overlap


def make_player(name: str, features: pd.DataFrame | None, seed: int) -> Player:
    """`name` is a strategy, which then works as in the service, or `strategy:method` to aggregate another way."""
    strategy_name, _, method = name.partition(":")
    strategy = find_strategy(strategy_name)
    if not method:
        return engine(features, strategy_name, seed)
    if method not in METHODS:
        raise RelabelError(f"There is no method {method!r} in {name!r}. Choose one of: {', '.join(METHODS)}.")

    def play(votes: Votes) -> tuple[Floats, Floats]:
        # A new seed each round, or a forest's one bootstrap would leave out, and so doubt, the same tasks every time.
        problem = Problem(votes, np.full(votes.n_tasks, NO_LABEL), features, seed + len(votes))
        proba = METHODS[method](problem)
        return proba, strategy.score(Evidence(votes.counts, proba, *strategy.learn(problem)))

    return play


def wrong_labels(data: Dataset, pool: Votes, name: str, budget: int, seed: int) -> Iterator[tuple[float, float]]:
    """Votes spent and percent of labels wrong after each round. The last point is interpolated at the budget."""
    spent, wrong = [], []
    for played in replay(pool, make_player(name, data.features, seed), seed):
        spent.append(len(played.votes))
        wrong.append(100 * (1 - accuracy(played.proba, data.truth)))
        if spent[-1] >= budget:
            yield budget, float(np.interp(budget, spent, wrong))
            return
        yield spent[-1], wrong[-1]
