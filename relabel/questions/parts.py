"""Cut a question into single-choice parts. Shapes: T tasks, R rows of a part, V votes, K classes."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from relabel.formats.form import Question
from relabel.questions.poll import Replies
from relabel.votes import NO_LABEL, Bools, Floats, Ints, Votes

NO, YES = 0, 1
UNNAMED = ""  # All options of a long list that nobody chose on a task. They are alike, so one row serves them.
MAX_OWN_PARTS = 30  # Of one question. Each costs a fit, so rarer options and menus share one.
MIN_TASKS_PER_MENU = 50  # With fewer, annotators' skill is better learned together with other menus of that size.
# Many a taxonomy allows several choices and always gets one. Then a vote for an option is a vote against the rest.
EXCLUSIVE_SHARE = 0.95
MIN_EXCLUSIVE_VOTES = 20


class Asks(StrEnum):
    WHICH = "which"  # Which one of the task's options is right?
    WHETHER = "whether"  # Does this option apply?


@dataclass(frozen=True)
class Plan:
    """How one question is cut. A refit decides it from all votes, so that any few tasks are later cut alike."""

    exclusive: bool  # Whether to expect one option per vote
    own_options: tuple[str, ...] = ()
    own_menus: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def before_votes(cls, question: Question) -> "Plan":
        own = question.options if question.multiple and len(question.options) <= MAX_OWN_PARTS else ()
        return cls(not question.multiple, own, (question.options,))

    @classmethod
    def of(cls, replies: Replies) -> "Plan":
        question, single = replies.question, replies.position[replies.is_human] != NO_LABEL
        first = cls.before_votes(question)
        always_one = len(single) >= MIN_EXCLUSIVE_VOTES and bool(single.mean() >= EXCLUSIVE_SHARE)
        exclusive = first.exclusive or (always_one and max(map(len, replies.menus)) > 1)
        common = Counter(replies.menu.tolist()).most_common(MAX_OWN_PARTS)
        menus = [replies.menus[menu] for menu, n_tasks in common if n_tasks >= MIN_TASKS_PER_MENU]
        own_options = () if exclusive else first.own_options or _most_chosen(replies)
        return cls(exclusive, own_options, tuple(dict.fromkeys([*first.own_menus, *menus])))


@dataclass(frozen=True, eq=False)
class Part:
    """A single-choice problem. Its rows are tasks, or pairs of a task and an option."""

    key: str  # The same part has the same key in every poll of a project.
    question: str
    asks: Asks
    is_shared: bool  # Whether its classes mean different things in different rows, so that features can't tell them
    task: Ints  # (R,) each row's task
    options: list[tuple[str, ...]]  # For each row, the options to choose from, or the one that it asks about
    votes: Votes  # On its rows, with models' predictions
    reply: Ints  # (V,) where each vote stands in the question's replies
    is_human: Bools  # (V,)
    gold: Ints  # (R,)
    repeats: Ints  # (R,) for how many options a row stands: 1, unless its option is UNNAMED

    @cached_property
    def is_checked(self) -> Bools:
        """(R,) the rows on which a vote can be held against another, or against gold."""
        return np.asarray(self.votes.per_task + (self.gold != NO_LABEL) > 1)

    @cached_property
    def human_votes(self) -> Votes:
        return self.votes if self.is_human.all() else self.votes.select(self.is_human)


@dataclass(frozen=True, eq=False)
class Opinion:
    """What the single-choice engine makes of a part, which a model of the question's kind may then revise."""

    part: Part
    prior: Floats  # (R, K) from the task data alone
    proba: Floats  # (R, K) with the votes


def cut(replies: Replies, plan: Plan) -> list[Part]:
    """The question has the last word on its kind, since it may have changed after the plan was made."""
    exclusive = np.full(len(replies.menu), plan.exclusive or not replies.question.multiple)
    exclusive[replies.task[replies.position == NO_LABEL]] = False
    exclusive[(replies.gold != NO_LABEL) & (replies.gold_position == NO_LABEL)] = False
    parts = [*_which(replies, plan, exclusive), *_whether(replies, plan, ~exclusive)]
    return [part for part in parts if len(part.task)]


def _which(replies: Replies, plan: Plan, included: Bools) -> Iterator[Part]:
    """One part per common menu. Rare menus of one size share a part, whose classes are places in the menu."""
    groups: dict[tuple[str, ...] | int, list[int]] = {}
    for code, menu in enumerate(replies.menus):
        if menu:
            groups.setdefault(menu if menu in plan.own_menus else len(menu), []).append(code)
    for name, codes in groups.items():
        tasks = np.flatnonzero(included & np.isin(replies.menu, codes))
        row, reply = _votes_on(replies, tasks)
        options = [replies.menus[menu] for menu in replies.menu[tasks].tolist()]
        size = name if isinstance(name, int) else len(name)
        votes = Votes(row, replies.voter[reply], replies.position[reply], len(tasks), replies.n_voters, size)
        yield _part(replies, Asks.WHICH, name, tasks, options, votes, reply, replies.gold_position[tasks])


def _whether(replies: Replies, plan: Plan, included: Bools) -> Iterator[Part]:
    """A yes-or-no part for each common option, and one for all others."""
    tasks = np.flatnonzero(included)
    for option in plan.own_options:
        offering = tasks[np.array([option in menu for menu in replies.menus], dtype=bool)[replies.menu[tasks]]]
        yield _yes_or_no(replies, option, offering, [option] * len(offering))

    others = [[option for option in menu if option not in plan.own_options] for menu in replies.menus]
    named: dict[int, set[str]] = {}
    if any(len(options) > MAX_OWN_PARTS for options in others):
        golden = np.flatnonzero(replies.gold != NO_LABEL)
        for task, value in zip([*replies.task, *golden], [*replies.value, *replies.gold[golden]], strict=True):
            named.setdefault(task, set()).update(replies.values[value])
    rows = []
    for task in tasks.tolist():
        options = others[replies.menu[task]]
        listed = (
            sorted(named.get(task, set()).difference(plan.own_options)) if len(options) > MAX_OWN_PARTS else options
        )
        rows += [(task, option, 1) for option in listed]
        if len(listed) < len(options):
            rows.append((task, UNNAMED, len(options) - len(listed)))
    if rows:
        task_of_row, option_of_row, repeats = zip(*rows, strict=True)
        yield replace(_yes_or_no(replies, 0, np.array(task_of_row), list(option_of_row)), repeats=np.array(repeats))


def _yes_or_no(replies: Replies, name: str | int, tasks: Ints, options: list[str]) -> Part:
    def holds(values: Ints, rows: Ints) -> Ints:
        if isinstance(name, str):
            return np.array([name in value for value in replies.values], dtype=np.int64)[values]
        pairs = zip(values.tolist(), rows.tolist(), strict=True)
        return np.array([options[row] in replies.values[value] for value, row in pairs], dtype=np.int64)

    row, reply = _votes_on(replies, tasks)
    votes = Votes(row, replies.voter[reply], holds(replies.value[reply], row), len(tasks), replies.n_voters, 2)
    gold = replies.gold[tasks]
    known = np.flatnonzero(gold != NO_LABEL)
    gold[known] = holds(gold[known], known)
    return _part(replies, Asks.WHETHER, name, tasks, list(zip(options)), votes, reply, gold)


def _votes_on(replies: Replies, tasks: Ints) -> tuple[Ints, Ints]:
    """For every reply to each of `tasks`, which may repeat: its row in `tasks`, and its place among the replies."""
    first, end = np.searchsorted(replies.task, tasks), np.searchsorted(replies.task, tasks, side="right")
    row = np.repeat(np.arange(len(tasks)), end - first)
    return row, np.arange(len(row)) + (end - np.cumsum(end - first))[row]


def _part(
    replies: Replies,
    asks: Asks,
    name: tuple[str, ...] | str | int,
    tasks: Ints,
    options: list[tuple[str, ...]],
    votes: Votes,
    reply: Ints,
    gold: Ints,
) -> Part:
    """A part is named by its option or its menu, and a shared one by a number."""
    question, is_shared = replies.question.name, isinstance(name, int)
    key, once = json.dumps([question, asks, name]), np.ones(len(tasks), dtype=np.int64)
    return Part(key, question, asks, is_shared, tasks, options, votes, reply, replies.is_human[reply], gold, once)


def _most_chosen(replies: Replies) -> tuple[str, ...]:
    chosen = Counter(option for value in replies.value.tolist() for option in replies.values[value])
    common = sorted(chosen, key=lambda option: (-chosen[option], option))[:MAX_OWN_PARTS]
    return tuple(option for option in common if chosen[option] >= MIN_TASKS_PER_MENU)
