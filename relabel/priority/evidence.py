"""What every priority strategy is given."""

from dataclasses import dataclass

from relabel.votes import Floats, Ints


@dataclass(frozen=True, eq=False)
class Evidence:
    """A strategy scores each task from its own rows alone, so that any subset of tasks can be rescored."""

    counts: Ints  # (T, K) votes for each class
    proba: Floats  # (T, K) from the aggregation method
    class_prior: Floats  # (K,) NLU's estimate of the classes' shares
    model_uncertainty: Floats  # (T,) MU of the strategy's forest; zeros if it has none
