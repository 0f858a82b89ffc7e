"""What a project may spend, and why each task is asked again or left alone. Everything here is a pure decision."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from relabel import states, target
from relabel.correction import Correction
from relabel.errors import RelabelError
from relabel.priority import find_strategy

MAX_BUDGET = 10**9
MAX_LABELS_PER_TASK = 100

# While first labels are still being collected, some repeats go ahead of them, so that annotators' skill is known early.
# They are chosen with little evidence, so they get only a small share of the repeats and of the work.
EARLY_SHARE_OF_REPEATS = 0.15
EARLY_REPEATS_PER_TASK = 0.2


class BadValues(RelabelError):
    """What is wrong with each value, so that a form can say it beside the field."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(problems.values()))
        self.problems = problems


class Policy(BaseModel):
    """A manager's decision about one project. Every limit counts labels."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    budget: int | None = Field(
        default=None, ge=1, le=MAX_BUDGET
    )  # None until the project has tasks to derive a default from
    target: float | None = Field(default=None, gt=0, lt=1)
    min_labels: int = Field(default=1, ge=1, le=MAX_LABELS_PER_TASK)
    max_labels: int = Field(default=7, ge=1, le=MAX_LABELS_PER_TASK)
    strategy: str = "auto"
    goal: Literal["labels", "model"] = "labels"
    cost_ratio: float = Field(default=0.0, ge=0)  # What a new task costs, in labels. Only the goal "model" weighs it.
    paused: bool = False
    ground_truth_is_gold: bool = False  # Off, because Label Studio sets that flag on every imported annotation.
    prelabels: Literal["hide", "keep"] | None = None  # What to do about another model's pre-labels
    use_predictions: bool = False  # Whether other models' predictions count as evidence. They never count as labels.
    routing: bool = False  # Whether each annotator gets a tab with the tasks that suit them
    cost_per_label: float | None = Field(default=None, ge=0, le=MAX_BUDGET)  # Only to show labels as money
    currency: str = Field(default="$", max_length=8)

    @field_validator("strategy")
    @classmethod
    def _strategy_exists(cls, name: str) -> str:
        find_strategy(name)
        return name

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        if self.min_labels > self.max_labels:
            raise ValueError(f"min_labels ({self.min_labels}) is above max_labels ({self.max_labels}). Change one.")
        return self

    @field_validator("goal")
    @classmethod
    def _model_has_no_target(cls, goal: str, info: ValidationInfo) -> str:
        if goal == "model" and info.data.get("target"):
            raise ValueError(
                "A target is about the labels, and the goal of a classifier spends the budget. Remove the target."
            )
        return goal

    @field_validator("routing")
    @classmethod
    def _routing_has_scores(cls, routing: bool, info: ValidationInfo) -> bool:
        if routing and info.data.get("prelabels") == "keep":
            raise ValueError("Routing sorts tasks by Relabel's scores, which kept pre-labels rule out. Hide them.")
        return routing

    def changed(self, changes: dict[str, Any]) -> "Policy":
        """A copy with these values, which may come straight from a user."""
        try:
            return Policy.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            problems = {str((p["loc"] or ["min_labels"])[0]): _explain(p) for p in error.errors()}
            raise BadValues(problems) from None


def _explain(problem: Any) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    name = (problem["loc"] or ["A name"])[0]
    if problem["type"] == "extra_forbidden":
        return f"A policy has no {name!r}. It has: {', '.join(Policy.model_fields)}."
    example = " Give a share, such as 0.98 for 98%." if name == "target" else ""
    return f"{name} can't be {problem['input']!r}. {problem['msg'].replace('Input', 'It', 1)}.{example}"


class Reason(StrEnum):
    """Why a task is asked, or why it isn't."""

    # The task wants a vote.
    FIRST_LABEL = "needs a first label"
    NEW_EXAMPLE = "may teach the classifier"
    BELOW_MINIMUM = "below the minimum of labels"
    DOUBTFUL = "doubtful"
    # The task has ended.
    SETTLED = "settled"
    AT_LIMIT = "at its limit"
    SEEN_BY_ALL = "everyone has seen it"
    SKIPPED_BY_ALL = "skipped by everyone"
    LEFT_BLANK = "left blank"
    EXPERT = "decided by an expert"
    # The task wants a vote, and doesn't get it.
    OUT_OF_BUDGET = "out of budget"
    TARGET_REACHED = "target reached"
    PAUSED = "paused"
    OUTRANKED = "other tasks need it more"
    DISCONNECTED = "disconnected"


# Labels that are ours to grant or withhold. First labels are not, unless the goal is a model.
OPTIONAL = (Reason.BELOW_MINIMUM, Reason.DOUBTFUL, Reason.NEW_EXAMPLE)


def reason_for(
    policy: Policy, state: str, n_votes: int, n_answered: int, seen_by_all: bool, n_blank: int = 0
) -> Reason:
    """Judge one task by itself. `n_answered` counts annotators who submitted anything but a skip, vote or not.

    `n_blank` of them answered nothing. Only a task that nobody has answered at all is outside the budget's reach.
    """
    if state == states.GOLD:
        return Reason.EXPERT
    if state == states.SETTLED and n_votes >= policy.min_labels:
        return Reason.SETTLED
    if n_answered >= policy.max_labels:
        return Reason.AT_LIMIT
    if n_votes == 0 and n_blank >= states.BLANKS_TO_GIVE_UP:
        return Reason.LEFT_BLANK
    if seen_by_all:
        return Reason.SEEN_BY_ALL if n_answered else Reason.SKIPPED_BY_ALL
    if n_answered == 0:
        return Reason.FIRST_LABEL if policy.goal == "labels" else Reason.NEW_EXAMPLE
    return Reason.BELOW_MINIMUM if n_votes < policy.min_labels else Reason.DOUBTFUL


def rank(policy: Policy, priority: float, n_votes: int, n_answered: int = 0) -> float:
    """The strategy's priority squeezed into [0, 1), plus one for each repeat that the minimum still demands."""
    missing = max(policy.min_labels - n_votes, 0) if n_votes or n_answered else 0
    return missing + priority / (1 + priority)


@dataclass(frozen=True)
class Tally:
    """Sums over tasks. They add and subtract, so a project's tally follows its changes without a recount."""

    tasks: int = 0
    labeled: int = 0
    votes: int = 0
    first_labels_missing: int = 0
    confidence: float = 0.0  # of p over labeled tasks
    variance: float = 0.0  # of p(1 - p)

    @classmethod
    def of_task(cls, reason: Reason, n_votes: int, confidence: float | None) -> "Tally":
        """`confidence` is None for a task with no label."""
        p = confidence or 0.0
        return cls(1, int(confidence is not None), n_votes, int(reason == Reason.FIRST_LABEL), p, p * (1 - p))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __neg__(self) -> "Tally":
        return Tally(*(-value for value in vars(self).values()))

    def corrected(self, correction: Correction | None) -> "Tally":
        return replace(self, confidence=correction.apply_to_sum(self.confidence, self.labeled)) if correction else self

    @property
    def estimated_accuracy(self) -> float | None:
        return min(self.confidence / self.labeled, 1.0) if self.labeled else None


def default_budget(policy: Policy, spent: int, tally: Tally) -> int:
    """What is spent, the missing first labels, and one label per task beyond the minimum."""
    return spent + tally.tasks - tally.labeled + tally.tasks * policy.min_labels


@dataclass(frozen=True)
class Allowance:
    """What the policy lets a project ask for now, beside the first labels that are reserved."""

    room: int  # requests that may be open at once
    early: int  # how many of them may go ahead of first labels
    stop: Reason | None = None

    def grants(self, reason: Reason) -> bool:
        """A reached target doesn't excuse a task from the minimum that the manager set."""
        return self.stop is None or (self.stop == Reason.TARGET_REACHED and reason == Reason.BELOW_MINIMUM)


def allowance(policy: Policy, spent: int, tally: Tally) -> Allowance:
    """Pass the tally `corrected` by the latest audit, if there was one."""
    budget = policy.budget or 0
    room = budget - spent - tally.first_labels_missing
    if policy.paused:
        return Allowance(0, 0, Reason.PAUSED)
    if policy.target and target.reached(policy.target, tally.labeled, tally.confidence, tally.variance):
        return Allowance(max(room, 0), 0, Reason.TARGET_REACHED)
    if room <= 0:
        return Allowance(0, 0, Reason.OUT_OF_BUDGET)
    repeats_per_task = max(budget / max(tally.tasks, 1) - 1, 0)
    pace = min(EARLY_SHARE_OF_REPEATS * repeats_per_task, EARLY_REPEATS_PER_TASK)
    early = math.ceil(pace * tally.labeled) - (tally.votes - tally.labeled)
    return Allowance(room, max(min(early, room), 0))
