"""Join the outcomes of a form's questions into one label, state and priority per task."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from relabel import states
from relabel.formats.form import Answer
from relabel.questions.outcome import Outcome, Weighed, join
from relabel.questions.poll import Key, Poll
from relabel.states import BLANKS_TO_GIVE_UP
from relabel.votes import NO_LABEL, Bools, Floats, Ints, Strings

NOT_ASKED = "not asked"  # The state of a question that the task's label hides, or that annotators chose to leave blank


@dataclass(frozen=True, eq=False)
class Labels:
    """Lists and arrays have one entry per task, in the order of `tasks`."""

    tasks: list[Key]
    label: list[Answer | None]  # None with neither a vote nor gold
    confidence: Floats  # The chance that the answers to all questions are right. Meaningless without a label.
    state: Strings  # Settled only if every question that applies is
    n_votes: Ints  # People who answered any question
    priority: Floats  # Non-negative: the sum over the questions that apply, since one vote answers them all
    questions: dict[str, Outcome]  # The same for each question, with its probabilities
    parts: list[Weighed]  # The single-choice problems behind it all

    @property
    def estimated_accuracy(self) -> float:
        """The mean confidence of the tasks that have a label, or 0 if none has."""
        confidence = self.confidence[self.state != states.UNLABELED]
        return float(confidence.mean()) if len(confidence) else 0.0


def combine(poll: Poll, weighed: list[Weighed]) -> Labels:
    names = [question.name for question in poll.form.questions]
    outcomes = [
        join(replies, [each for each in weighed if each.part.question == name])
        for name, replies in zip(names, poll.replies, strict=True)
    ]
    applies = _applies(poll, _answers(names, outcomes))  # (Q, T)
    outcomes = [
        replace(
            outcome,
            label=[label if is_asked else None for label, is_asked in zip(outcome.label, asked.tolist(), strict=True)],
            state=np.where(asked, outcome.state, NOT_ASKED),
        )
        for outcome, asked in zip(outcomes, applies, strict=True)
    ]
    label = [answer or None for answer in _answers(names, outcomes)]
    by_question = np.array([outcome.state for outcome in outcomes])
    state = np.select(
        [
            np.array([answer is None for answer in label], dtype=bool),
            poll.has_gold,
            (by_question == states.TIED).any(axis=0),
            np.isin(by_question, [states.SETTLED, NOT_ASKED]).all(axis=0),
        ],
        [states.UNLABELED, states.GOLD, states.TIED, states.SETTLED],
        states.UNSETTLED,
    )
    return Labels(
        poll.tasks,
        label,
        np.prod([outcome.confidence for outcome in outcomes], axis=0, where=applies),
        state,
        np.bincount(np.array([task for task, _ in poll.votes], dtype=np.int64), minlength=len(label)),
        np.sum([outcome.priority for outcome in outcomes], axis=0, where=applies),
        dict(zip(names, outcomes, strict=True)),
        weighed,
    )


def _answers(names: list[str], outcomes: list[Outcome]) -> list[Answer]:
    rows = zip(*(outcome.label for outcome in outcomes), strict=True)
    return [{name: value for name, value in zip(names, row, strict=True) if value is not None} for row in rows]


def _applies(poll: Poll, labels: list[Answer]) -> Bools:
    """(Q, T) whether each question is part of each task's label. Gold is a whole answer: what it omits is blank."""
    form = poll.form
    applies = np.array([np.array([bool(menu) for menu in r.menus], dtype=bool)[r.menu] for r in poll.replies])
    applies &= ~poll.has_gold | np.array([replies.gold != NO_LABEL for replies in poll.replies])
    if any(question.conditions for question in form.questions):
        for task, label in enumerate(labels):
            asked = {question.name for question in form.asked(label, poll.data[task])}
            applies[:, task] &= [question.name in asked for question in form.questions]

    blanks = Counter(
        (task, question.name)
        for (task, _), answer in poll.votes.items()
        if len(answer) < len(form.questions)
        for question in form.asked(answer, poll.data[task])
        if not question.required and question.name not in labels[task]
    )
    position = {name: row for row, name in enumerate(form.by_name)}
    for (task, name), n_blanks in blanks.items():
        applies[position[name], task] &= n_blanks < BLANKS_TO_GIVE_UP
    return applies
