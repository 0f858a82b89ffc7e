"""A form in a running project: refit now and then, and rescore a few tasks after every vote."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from relabel import live
from relabel.formats.form import Answer, Data, Form, Kind
from relabel.goal import model_priority, team_accuracy
from relabel.questions.boxes import BoxModel
from relabel.questions.features import features_of
from relabel.questions.labels import Labels, combine
from relabel.questions.outcome import Weighed
from relabel.questions.parts import Asks, Opinion, Part, Plan, cut
from relabel.questions.poll import Ballot, Key, Poll, Voter, code, in_key_order
from relabel.questions.report import report
from relabel.questions.scales import TINY, ScaleModel
from relabel.states import judge
from relabel.votes import Floats, Ints

Model = ScaleModel | BoxModel
MODELS: dict[str, type[Model]] = {kind.__name__: kind for kind in (ScaleModel, BoxModel)}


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
    models: dict[str, Model] = field(default_factory=dict)  # By question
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
        return self._labels(poll, self._weigh(poll, _cut(poll, self.plans)), goal, cost_ratio)

    def _weigh(self, poll: Poll, parts: list[Part]) -> list[Weighed]:
        """By the single-choice engine alone."""
        positions = np.array([self.positions.get(key, -1) for key in poll.tasks], dtype=np.int64)
        weighed = []
        for part in parts:
            fit = self.parts.get(part.key) or _PartFit(
                live.Scorer.untrained(part.votes.n_classes, self.strategy), positions[:0], np.zeros(0)
            )
            context = fit.context_of(positions[part.task])
            scores = fit.scorer.score(part.votes, context, part.gold)
            weighed.append(Weighed(part, scores, scores.priority, fit.scorer, context))
        return weighed

    def _labels(self, poll: Poll, weighed: list[Weighed], goal: str = "labels", cost_ratio: float = 0.0) -> Labels:
        revised: dict[str, Floats] = {}
        for name, kind, opinions in _to_revise(self.form, weighed):
            model = self.models[name] if isinstance(self.models.get(name), kind) else kind()
            revised |= zip((each.part.key for each in opinions), model.revise(opinions), strict=True)
        return combine(poll, [self._final(each, revised.get(each.part.key), goal, cost_ratio) for each in weighed])

    def _final(self, weighed: Weighed, revised: Floats | None, goal: str, cost_ratio: float) -> Weighed:
        part, people, verdicts, priority = weighed.part, weighed.part.human_votes, weighed.verdicts, weighed.priority
        if revised is not None or people is not part.votes:
            # A model's prediction moves the probabilities, but only a person can give a task its label.
            verdicts = judge(verdicts.proba if revised is None else revised, people.counts, part.gold)
        if goal == "model" and weighed.scorer:
            accuracy = team_accuracy(weighed.scorer.annotators)
            priority = model_priority(verdicts.proba, people.per_task, accuracy, cost_ratio)
        elif revised is not None and self.strategy == "auto":  # The papers' strategies go by counts, not by doubt.
            doubt = (1 - verdicts.confidence + TINY) / (1 - weighed.verdicts.confidence + TINY)
            priority = priority * doubt * part.repeats
        return replace(weighed, verdicts=verdicts, priority=priority)

    def to_bytes(self) -> bytes:
        """Without the form, which comes from the labeling config."""
        plans = {name: astuple(plan) for name, plan in self.plans.items()}
        models = {name: [type(model).__name__, *astuple(model)] for name, model in self.models.items()}
        header = [self.strategy, plans, self.voters, list(self.positions), list(self.parts), models, self.report]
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
        strategy, plans, voters, tasks, keys, models, summary = json.loads(header.tobytes())
        fits = zip(keys, arrays[::3], arrays[1::3], arrays[2::3], strict=True)
        return cls(
            form,
            strategy,
            {name: Plan(one, tuple(own), tuple(map(tuple, menus))) for name, (one, own, menus) in plans.items()},
            [(is_human, key) for is_human, key in voters],
            {key: position for position, key in enumerate(tasks)},
            {key: _PartFit(live.Scorer.from_bytes(scorer.tobytes()), *rest) for key, scorer, *rest in fits},
            {name: MODELS[kind](*values) for name, (kind, *values) in models.items()},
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
    poll = code(form, in_key_order(tasks), ballots, gold, evidence)
    fitted, labels = fit_poll(poll, strategy, seed, features)
    return replace(fitted, report=report(poll, labels))


def fit_poll(poll: Poll, strategy: str, seed: int, features: pd.DataFrame | None) -> tuple[Fitted, Labels]:
    """The fit without its report, and the labels that it gives the poll's own tasks."""
    plans = {replies.question.name: Plan.of(replies) for replies in poll.replies if len(replies.task)}
    parts, fits = _cut(poll, plans), {}
    for part, table in zip(parts, features_of(poll, parts, features), strict=True):
        scorer, context = live.refit(part.votes, table, part.gold, strategy, seed)
        kept = slice(0) if part.is_shared and part.asks == Asks.WHETHER else slice(None)
        fits[part.key] = _PartFit(scorer, part.task[kept], context[kept])
    fitted = Fitted(poll.form, strategy, plans, poll.voters, {key: row for row, key in enumerate(poll.tasks)}, fits)
    weighed = fitted._weigh(poll, parts)
    fitted = replace(fitted, models={name: kind.fit(each) for name, kind, each in _to_revise(poll.form, weighed)})
    return fitted, fitted._labels(poll, weighed)


def _to_revise(form: Form, weighed: list[Weighed]) -> Iterator[tuple[str, type[Model], list[Opinion]]]:
    """The questions whose kind has a model of its own, each with that model and with the parts that it covers."""
    for question in form.questions:
        is_scale = question.kind == Kind.RATING
        opinions = []
        for each in weighed:
            if each.part.question == question.name and (is_scale or each.part.asks == Asks.WHETHER):
                assert each.scorer is not None and each.context is not None
                prior = each.scorer.score(each.part.votes.select(np.zeros(0, dtype=np.int64)), each.context).proba
                opinions.append(Opinion(each.part, prior, each.verdicts.proba))
        if opinions:
            yield question.name, ScaleModel if is_scale else BoxModel, opinions


def _cut(poll: Poll, plans: dict[str, Plan]) -> list[Part]:
    return [
        part
        for replies in poll.replies
        for part in cut(replies, plans.get(replies.question.name) or Plan.before_votes(replies.question))
    ]
