"""The kinds of simulated team that an experiment can choose from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from relabel.errors import RelabelError
from relabel.simulation.annotators import HARD_SHARE, Team
from relabel.votes import Floats, Ints, Votes

MAX_VOTES = 15  # On offer for each task; more than a strategy has reason to buy
GUESSERS = 1 / 3  # Of the team, in the model "guessers"


@dataclass(frozen=True)
class AnnotatorModel:
    skill: Callable[[Floats, int], Floats]  # From (A,) mixed skills and the number of classes
    hard_share: float = 0.0


def _with_guessers(skill: Floats, n_classes: int) -> Floats:
    return np.where(np.arange(len(skill)) < round(GUESSERS * len(skill)), 1 / n_classes, skill)


ANNOTATOR_MODELS = {
    "mixed": AnnotatorModel(lambda skill, _: skill),
    "equal": AnnotatorModel(lambda skill, _: np.full_like(skill, skill.mean())),
    "guessers": AnnotatorModel(_with_guessers),
    "hard": AnnotatorModel(lambda skill, _: skill, HARD_SHARE),
}


@dataclass(frozen=True)
class TeamPlan:
    model: str = "mixed"
    size: int = 25
    accuracy: float | None = None  # The mean skill before the model changes it; None leaves it as drawn

    def __post_init__(self) -> None:
        if self.model not in ANNOTATOR_MODELS:
            choices = ", ".join(ANNOTATOR_MODELS)
            raise RelabelError(f"There is no annotator model {self.model!r}. Choose one of: {choices}.")

    @property
    def votes_on_offer(self) -> int:
        return min(self.size, MAX_VOTES)

    def vote(self, truth: Ints, n_classes: int, rng: np.random.Generator) -> Votes:
        """Every vote that a strategy could buy. All strategies draw on these, so luck favours none."""
        skill, model = Team.draw(self.size, n_classes, rng).skill, ANNOTATOR_MODELS[self.model]
        if self.accuracy is not None:
            spread = skill - skill.mean()
            room = min(self.accuracy, 1 - self.accuracy)  # The spread narrows where it would pass 0 or 1.
            skill = self.accuracy + spread * room / max(np.abs(spread).max(), room, np.finfo(float).tiny)
        return Team(model.skill(skill, n_classes), n_classes).vote(truth, self.votes_on_offer, rng, model.hard_share)
