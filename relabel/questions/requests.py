"""Which tasks to label next, when the votes are in a file and no service keeps a queue."""

import numpy as np
import pandas as pd

from relabel import states
from relabel.formats.form import answer_text
from relabel.policy import OPTIONAL, Policy, Reason, rank, reason_for
from relabel.questions.labels import Labels
from relabel.questions.poll import Ballot, Key, in_order

COLUMNS = ["task", "reason", "why", "label", "confidence", "n_labels", "labeled_by"]


def wanted_votes(labels: Labels, ballots: list[Ballot], policy: Policy) -> pd.DataFrame:
    """A row for each task that should get one more vote, the most useful first. First labels lead, as in the service.

    A file doesn't say who is on the team, so no task counts as seen by everyone. `labeled_by` says whom not to ask.
    """
    voters: dict[Key, list[Key]] = {}
    for task, annotator, _ in ballots:
        voters.setdefault(task, []).append(annotator)
    rows = []
    for row, (task, n_votes) in enumerate(zip(labels.tasks, labels.n_votes.tolist(), strict=True)):
        reason = reason_for(policy, str(labels.state[row]), n_votes, n_votes, seen_by_all=False)
        if reason in (Reason.FIRST_LABEL, *OPTIONAL):
            label = labels.label[row]
            confidence = round(float(labels.confidence[row]), 4) if label else np.nan
            names = ", ".join(map(str, sorted(voters.get(task, []), key=in_order)))
            order = reason == Reason.FIRST_LABEL, rank(policy, float(labels.priority[row]), n_votes)
            cells = task, reason.value, _why(labels, row), answer_text(label) or None, confidence, n_votes, names
            rows.append((order, cells))
    return pd.DataFrame([cells for _, cells in sorted(rows, key=lambda row: row[0], reverse=True)], columns=COLUMNS)


def _why(labels: Labels, row: int) -> str:
    """About the task's most doubtful question."""
    if labels.label[row] is None:
        return "nobody has answered it"
    doubtful = (states.UNLABELED, states.TIED, states.UNSETTLED)
    open_questions = {name: outcome for name, outcome in labels.questions.items() if outcome.state[row] in doubtful}
    if not open_questions:
        return "settled, but with too few votes"
    name, outcome = min(open_questions.items(), key=lambda item: item[1].confidence[row])
    chances = sorted(outcome.probabilities(row).items(), key=lambda item: -item[1])
    if isinstance(outcome.label[row], list):
        chances.sort(key=lambda item: abs(item[1] - 0.5))
    n_votes = outcome.n_votes[row]
    finding = " and ".join(f"{chance:.0%} for {option}" for option, chance in chances[:2])
    prefix = f"{name}: " if len(labels.questions) > 1 else ""
    return f"{prefix}{finding} after {n_votes} vote{'' if n_votes == 1 else 's'}"
