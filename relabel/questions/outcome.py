"""Join the verdicts on a question's parts into its label on each task. Shapes: T tasks, R rows, V replies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from relabel import states
from relabel.formats.form import Value
from relabel.questions.parts import NO, UNNAMED, YES, Asks, Part
from relabel.questions.poll import Replies
from relabel.states import Verdicts
from relabel.votes import NO_LABEL, Floats, Ints, Strings

if TYPE_CHECKING:
    from relabel.live import Scorer

STATE = "U12"  # Wide enough for the name of any state


@dataclass(frozen=True, eq=False)
class Weighed:
    """A part with the engine's word on it."""

    part: Part  # .votes, .gold, and the .task of each row
    verdicts: Verdicts  # .proba is (R, K)
    priority: Floats  # (R,)
    scorer: "Scorer | None" = None  # None unless it comes from a refit
    context: Floats | None = None  # (R, C) for the scorer


@dataclass(frozen=True, eq=False)
class Outcome:
    """One question on every task."""

    label: list[Value | None]
    confidence: Floats  # (T,) the chance that the whole label is right
    state: Strings  # (T,)
    n_votes: Ints  # (T,)
    priority: Floats  # (T,)
    options: list[str]  # Of all tasks together
    proba: sparse.csr_array  # (T, options) the chance that each applies. Rows sum to 1 if only one can.
    right: Floats  # (V,) the chance that each of the question's replies is right

    def probabilities(self, row: int) -> dict[str, float]:
        """For the task at this position."""
        cells = slice(*self.proba.indptr[row : row + 2])
        pairs = zip(self.proba.indices[cells].tolist(), self.proba.data[cells].tolist(), strict=True)
        return {self.options[column]: chance for column, chance in pairs}


class _Draft:
    """An Outcome that is being filled, part by part."""

    def __init__(self, replies: Replies) -> None:
        n_tasks = len(replies.menu)
        self.replies = replies
        self.label: list[Value | None] = [None] * n_tasks
        self.confidence = np.ones(n_tasks)
        self.state = np.full(n_tasks, states.UNLABELED, dtype=STATE)
        self.right: Floats = np.ones(len(replies.task))
        offered = dict.fromkeys(option for menu in (replies.question.options, *replies.menus) for option in menu)
        self.column = {option: position for position, option in enumerate(offered)}
        self.cells: list[tuple[Floats, Ints, Ints]] = [(np.zeros(0), np.zeros(0, dtype=int), np.zeros(0, dtype=int))]

    def add_chances(self, tasks: Ints, options: list[tuple[str, ...]], proba: Floats) -> None:
        columns = {menu: [self.column[option] for option in menu] for menu in set(options)}
        column = np.array([columns[menu] for menu in options], dtype=np.int64).ravel()
        self.cells.append((proba.ravel(), np.repeat(tasks, proba.shape[1]), column))

    def choose_one(self, tasks: Ints, options: list[tuple[str, ...]], verdicts: Verdicts) -> None:
        as_list = self.replies.question.multiple
        for task, menu, label in zip(tasks.tolist(), options, verdicts.label.tolist(), strict=True):
            if label != NO_LABEL:
                self.label[task] = [menu[label]] if as_list else menu[label]
        self.confidence[tasks], self.state[tasks] = verdicts.confidence, verdicts.state
        self.add_chances(tasks, options, verdicts.proba)


def join(replies: Replies, weighed: list[Weighed]) -> Outcome:
    draft, priority = _Draft(replies), np.zeros(len(replies.menu))
    for each in weighed:
        np.add.at(priority, each.part.task, each.priority)
        part = each.part
        right = each.verdicts.proba[part.votes.task, part.votes.label] ** part.repeats[part.votes.task]
        np.multiply.at(draft.right, part.reply, right)
        if part.asks == Asks.WHICH:
            draft.choose_one(part.task, part.options, each.verdicts)
    if replies.question.multiple:
        _join_boxes(draft, [each for each in weighed if each.part.asks == Asks.WHETHER])

    chance, task, column = (np.concatenate(arrays) for arrays in zip(*draft.cells, strict=True))
    proba = sparse.csr_array((chance, (task, column)), shape=(len(priority), len(draft.column)))
    options = list(draft.column)
    return Outcome(draft.label, draft.confidence, draft.state, replies.n_votes, priority, options, proba, draft.right)


def _join_boxes(draft: _Draft, boxes: list[Weighed]) -> None:
    """The label holds every option that is likelier to apply than not, and is right only if every box is."""
    replies, n_tasks = draft.replies, len(draft.label)
    is_gold = replies.gold != NO_LABEL
    open_tasks = np.flatnonzero((is_gold | (replies.n_votes > 0)) & (draft.state == states.UNLABELED))
    ticked: dict[int, list[str]] = {task: [] for task in open_tasks.tolist()}
    likeliest: dict[int, tuple[float, str]] = {}
    is_tied, is_doubted = np.zeros(n_tasks, dtype=bool), np.zeros(n_tasks, dtype=bool)
    for each in boxes:
        part, verdicts = each.part, each.verdicts
        named = [row for row, (option,) in enumerate(part.options) if option != UNNAMED]
        draft.add_chances(part.task[named], [part.options[row] for row in named], verdicts.proba[named, YES:])
        np.multiply.at(draft.confidence, part.task, verdicts.confidence**part.repeats)
        is_tied[part.task[verdicts.state == states.TIED]] = True
        is_doubted[part.task[verdicts.state != states.SETTLED]] = True
        for row in np.flatnonzero(verdicts.label == YES).tolist():
            ticked[part.task[row]] += {part.options[row][0]} - {UNNAMED}
        for row in np.flatnonzero((verdicts.label == NO) & (part.human_votes.counts[:, YES] > 0)).tolist():
            candidate = float(verdicts.proba[row, YES]), part.options[row][0]
            likeliest[part.task[row]] = max(likeliest.get(part.task[row], candidate), candidate)

    is_empty = np.array([not value for value in replies.values], dtype=bool)
    may_be_empty = is_gold.copy()
    may_be_empty[replies.task[replies.is_human & is_empty[replies.value]]] = True
    for task, options in ticked.items():
        if not options and not may_be_empty[task]:  # Everyone ticked something, though they differ on what.
            chance, option = likeliest[task]
            options, is_doubted[task] = [option], True
            draft.confidence[task] *= min(chance / (1 - chance), 1.0)
        draft.label[task] = sorted(options)
    is_doubted |= draft.confidence < states.SETTLED_AT
    state = np.select([is_gold, is_tied, is_doubted], [states.GOLD, states.TIED, states.UNSETTLED], states.SETTLED)
    draft.state[open_tasks] = state[open_tasks]
