"""What a fit says about the team and the questions, as plain JSON."""

from collections import Counter
from typing import Any

import numpy as np

from relabel.agreement import Agreement, agreement
from relabel.annotators import Annotators
from relabel.formats.form import answer_text
from relabel.questions.labels import Labels
from relabel.questions.outcome import Outcome
from relabel.questions.parts import Asks, Part
from relabel.questions.poll import Poll, Replies

MAX_CONFUSIONS = 400  # Pairs of label and vote per question: the whole table of 20 classes


def report(poll: Poll, labels: Labels) -> dict[str, Any]:
    """See `Fitted.report`."""
    records = _records(poll, labels)
    questions = {}
    for replies, (name, outcome) in zip(poll.replies, labels.questions.items(), strict=True):
        parts = [each.part for each in labels.parts if each.part.question == name]
        questions[name] = {"agreement": vars(_agreement(parts)), "confusions": _confusions(replies, outcome)}
    return {
        "n_votes": len(poll.votes),
        "annotators": [record for (is_human, _), record in zip(poll.voters, records, strict=True) if is_human],
        "models": [record for (is_human, _), record in zip(poll.voters, records, strict=True) if not is_human],
        "questions": questions,
    }


def _records(poll: Poll, labels: Labels) -> list[dict[str, Any]]:
    """Accuracy is the expected share of right answers to single questions. A model is judged where people voted."""
    n_voters = len(poll.voters)
    voter, task, right = (
        np.concatenate(arrays)
        for arrays in zip(
            *((r.voter, r.task, o.right) for r, o in zip(poll.replies, labels.questions.values(), strict=True)),
            strict=True,
        )
    )
    judged = ((labels.n_votes > 0) | poll.has_gold)[task]
    voter, task, right = voter[judged], task[judged], right[judged]
    n_answers = np.bincount(voter, minlength=n_voters)
    n_labels = np.bincount(np.unique(task * n_voters + voter) % max(n_voters, 1), minlength=n_voters)
    accuracy = np.bincount(voter, right, n_voters) / np.maximum(n_answers, 1)
    record = Annotators(n_labels, accuracy)
    match labels.parts:
        case [only] if only.part.asks == Asks.WHICH and only.part.is_human.all():
            record = Annotators.against(only.part.votes, only.verdicts.proba)  # Exactly as `relabel.aggregate` has it
    columns = {name: getattr(record, name).tolist() for name in ("accuracy", "lower", "upper")}
    return [
        {"id": key, "n_labels": n} | {name: column[code] if n else None for name, column in columns.items()}
        for code, ((_, key), n) in enumerate(zip(poll.voters, n_labels.tolist(), strict=True))
    ]


def _agreement(parts: list[Part]) -> Agreement:
    """On the option where one is chosen, and on each box where several may be."""
    alike = [part for part in parts if part.asks == Asks.WHICH] or parts
    width = max((part.votes.n_classes for part in alike), default=1)
    counts = [np.pad(part.human_votes.counts, [(0, 0), (0, width - part.votes.n_classes)]) for part in alike]
    return agreement(np.vstack([np.zeros((0, width), dtype=np.int64), *counts]))


def _confusions(replies: Replies, outcome: Outcome) -> list[dict[str, Any]]:
    labels = [None if label is None else answer_text({"": label}) for label in outcome.label]
    values = [answer_text({"": list(value)}) for value in replies.values]
    votes = zip(replies.task[replies.is_human].tolist(), replies.value[replies.is_human].tolist(), strict=True)
    pairs = Counter((labels[task], values[value]) for task, value in votes if labels[task] is not None)
    return [{"label": label, "vote": vote, "count": n} for (label, vote), n in pairs.most_common(MAX_CONFUSIONS)]
