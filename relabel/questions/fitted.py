"""A form in a running project: refit now and then, and rescore a few tasks after every vote."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from relabel import live
from relabel.formats.form import Answer, Data, Form
from relabel.goal import model_priority, team_accuracy
from relabel.questions.features import features_of
from relabel.questions.labels import Labels, combine
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Asks, Part, Plan, cut
from relabel.questions.poll import Ballot, Key, Poll, Voter, code, in_order
from relabel.questions.report import report
from relabel.states import judge
from relabel.votes import Floats, Ints


@dataclass(frozen=True, eq=False)
class _PartFit:
    scorer: live.Scorer
    tasks: Ints  # (R,) positions among the fit's tasks, ascending. Empty for a part with several rows per task.
    context: Floats  # (R, C)

    def context_of(self, tasks: Ints) -> Floats:
        """NaN for a task that the fit didn't have."""
        context = np.full((len(tasks), self.scorer.context_width), np.nan)
        if len(self.tasks):
            rows = np.minimum(np.searchsorted(self.tasks, tasks), len(self.tasks) - 1)
            known = self.tasks[rows] == tasks
            context[known] = self.context[rows[known]]
        return context


@dataclass(frozen=True, eq=False)
class Fitted:
    """What a refit learned.

    `report` is plain JSON:
      n_votes
      annotators, models: [{id, n_labels, accuracy, lower, upper}] over all questions; the last three may be None
      questions: {name: {agreement: {raw, alpha, reason}, confusions: [{label, vote, count}], commonest first}}
    """

    form: Form
    strategy: str
    plans: dict[str, Plan] = field(default_factory=dict)  # By question
    voters: list[Voter] = field(default_factory=list)  # In the order of the codes that every part's scorer uses
    positions: dict[Key, int] = field(default_factory=dict)  # Of the tasks
    parts: dict[str, _PartFit] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def untrained(cls, form: Form, strategy: str = "auto") -> "Fitted":
        return refit(form, {}, [], strategy=strategy)

    def score(
        self,
        tasks: Mapping[Key, Data],
        ballots: Iterable[Ballot],
        gold: Mapping[Key, Answer] | None = None,
        evidence: Iterable[Ballot] = (),
        goal: str = "labels",
        cost_ratio: float = 0.0,
    ) -> Labels:
        """Any tasks, in the order given, from all of their votes. Tasks and annotators may be new to the fit.

        The result's `.parts` each have a `.scorer`, `.context`, `.part.votes`, `.part.task` and `.verdicts.proba`.
        """
        poll = code(self.form, tasks, ballots, gold, evidence, self.voters)
        return self._score(poll, _cut(poll, self.plans), goal, cost_ratio)

    def _score(self, poll: Poll, parts: list[Part], goal: str = "labels", cost_ratio: float = 0.0) -> Labels:
        positions = np.array([self.positions.get(key, -1) for key in poll.tasks], dtype=np.int64)
        weighed = []
        for part in parts:
            fit = self.parts.get(part.key) or _PartFit(
                live.Scorer.untrained(part.votes.n_classes, self.strategy), positions[:0], np.zeros(0)
            )
            context, people = fit.context_of(positions[part.task]), part.human_votes
            scores = fit.scorer.score(part.votes, context, part.gold)
            # A model moves the probabilities, but only a person can give a task its label.
            verdicts = scores if people is part.votes else judge(scores.proba, people.counts, part.gold)
            priority = scores.priority
            if goal == "model":
                accuracy = team_accuracy(fit.scorer.annotators)
                priority = model_priority(scores.proba, people.per_task, accuracy, cost_ratio)
            weighed.append(Weighed(part, verdicts, priority, fit.scorer, context))
        return combine(poll, weighed)

    def to_bytes(self) -> bytes:
        """Without the form, which comes from the labeling config."""
        plans = {name: astuple(plan) for name, plan in self.plans.items()}
        header = [self.strategy, plans, self.voters, list(self.positions), list(self.parts), self.report]
        arrays: list[Any] = [np.frombuffer(json.dumps(header).encode(), np.uint8)]
        for fit in self.parts.values():
            arrays += [np.frombuffer(fit.scorer.to_bytes(), np.uint8), fit.tasks, fit.context]
        buffer = io.BytesIO()
        np.savez(buffer, *arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, form: Form) -> "Fitted":
        """Safe with a form that has changed since: a question whose options differ is scored as if untrained."""
        header, *arrays = np.load(io.BytesIO(data), allow_pickle=False).values()
        strategy, plans, voters, tasks, keys, summary = json.loads(header.tobytes())
        fits = zip(keys, arrays[::3], arrays[1::3], arrays[2::3], strict=True)
        return cls(
            form,
            strategy,
            {name: Plan(a, b, tuple(own), tuple(map(tuple, menus))) for name, (a, b, own, menus) in plans.items()},
            [(is_human, key) for is_human, key in voters],
            {key: position for position, key in enumerate(tasks)},
            {key: _PartFit(live.Scorer.from_bytes(scorer.tobytes()), *rest) for key, scorer, *rest in fits},
            summary,
        )


def refit(
    form: Form,
    tasks: Mapping[Key, Data],
    ballots: Iterable[Ballot],
    gold: Mapping[Key, Answer] | None = None,
    evidence: Iterable[Ballot] = (),
    strategy: str = "auto",
    seed: int = 0,
    features: pd.DataFrame | None = None,
) -> Fitted:
    """Learn annotators' skill and the classifiers from a whole project.

    `tasks` maps each task's key to its data, and `ballots` has a row (task, annotator, answer) for each vote.
    `evidence` has a row (task, model, answer) for each prediction of another model: its reliability is learned as an
    annotator's is, but it is never counted as a vote. `features`, indexed by task, are added to what the form shows.
    """
    poll = code(form, {key: tasks[key] for key in sorted(tasks, key=in_order)}, ballots, gold, evidence)
    plans = {replies.question.name: Plan.of(replies) for replies in poll.replies if len(replies.task)}
    parts, fits = _cut(poll, plans), {}
    for part, table in zip(parts, features_of(poll, parts, features, seed), strict=True):
        scorer, context = live.refit(part.votes, table, part.gold, strategy, seed)
        kept = slice(0) if part.is_shared and part.asks == Asks.WHETHER else slice(None)
        fits[part.key] = _PartFit(scorer, part.task[kept], context[kept])
    fitted = Fitted(form, strategy, plans, poll.voters, {key: row for row, key in enumerate(poll.tasks)}, fits)
    return replace(fitted, report=report(poll, fitted._score(poll, parts)))


def _cut(poll: Poll, plans: dict[str, Plan]) -> list[Part]:
    return [
        part
        for replies in poll.replies
        for part in cut(replies, plans.get(replies.question.name) or Plan.before_votes(replies.question))
    ]
