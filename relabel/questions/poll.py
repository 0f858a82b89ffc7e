"""Answers to a form, turned into integer codes. Shapes: T tasks, V answers to one question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from relabel.formats.form import Answer, Data, Form, Question, Value, as_list
from relabel.votes import NO_LABEL, Bools, Ints

Key = Any  # Of a task or an annotator: an integer or a string
Ballot = tuple[Key, Key, Answer]  # The task, the annotator or model, and their answer
Voter = tuple[bool, Key]  # Whether it is a person, and their id or the model's name


@dataclass(frozen=True, eq=False)
class Replies:
    """All that was said about one question, by people and by models, sorted by task and voter."""

    question: Question
    menus: list[tuple[str, ...]]  # The distinct lists of options
    menu: Ints  # (T,) into menus
    values: list[tuple[str, ...]]  # The distinct answers
    task: Ints  # (V,)
    voter: Ints  # (V,)
    is_human: Bools  # (V,)
    value: Ints  # (V,) into values
    position: Ints  # (V,) of the chosen option in the task's menu; NO_LABEL unless exactly one is chosen
    gold: Ints  # (T,) into values; NO_LABEL where there is none
    gold_position: Ints  # (T,)
    n_voters: int

    @cached_property
    def n_votes(self) -> Ints:
        """(T,) from people."""
        return np.bincount(self.task[self.is_human], minlength=len(self.menu))


@dataclass(frozen=True, eq=False)
class Poll:
    form: Form
    tasks: list[Key]
    data: list[Data]
    voters: list[Voter]
    votes: dict[tuple[int, int], Answer]  # People's, by the codes of task and voter
    has_gold: Bools  # (T,)
    replies: list[Replies]  # In the order of the form's questions


def code(
    form: Form,
    tasks: Mapping[Key, Data],
    ballots: Iterable[Ballot],
    gold: Mapping[Key, Answer] | None = None,
    evidence: Iterable[Ballot] = (),
    known_voters: Sequence[Voter] = (),
) -> Poll:
    """Tasks keep their order and known voters their codes. Of a voter's answers to a task, the last counts.

    Ballots on other tasks are ignored, and so are values that the form doesn't offer: it may have changed since.
    """
    row = {key: position for position, key in enumerate(tasks)}
    data = list(tasks.values())
    latest = {
        (row[task], (is_human, voter)): answer
        for is_human, source in ((True, ballots), (False, evidence))
        for task, voter, answer in source
        if task in row
    }
    newcomers = {voter for _, voter in latest}.difference(known_voters)
    voters = [*known_voters, *sorted(newcomers, key=lambda voter: (not voter[0], in_order(voter[1])))]
    voter_code = {voter: position for position, voter in enumerate(voters)}
    cast = sorted((task, voter_code[voter], answer) for (task, voter), answer in latest.items())
    golden = [(row[task], 0, answer) for task, answer in (gold or {}).items() if task in row]
    is_human = np.array([human for human, _ in voters], dtype=bool)

    replies = [_replies(question, data, cast, golden, is_human) for question in form.questions]
    valid = {pair for r in replies for pair in zip(r.task.tolist(), r.voter.tolist(), strict=True)}
    votes = {(task, voter): answer for task, voter, answer in cast if voters[voter][0] and (task, voter) in valid}
    return Poll(form, list(tasks), data, voters, votes, np.any([r.gold != NO_LABEL for r in replies], axis=0), replies)


def in_order(key: Key) -> tuple[bool, Key]:
    """Sorts numbers before texts."""
    return isinstance(key, str), key


def in_key_order(tasks: Mapping[Key, Data]) -> dict[Key, Data]:
    """So that the order in which tasks were read can't change a fit."""
    return {key: tasks[key] for key in sorted(tasks, key=in_order)}


def _replies(
    question: Question,
    data: list[Data],
    cast: list[tuple[int, int, Answer]],
    golden: list[tuple[int, int, Answer]],
    is_human: Bools,
) -> Replies:
    menu_code: dict[tuple[str, ...], int] = {} if question.source else {question.options: 0}
    menu = [menu_code.setdefault(question.options_for(d), len(menu_code)) if question.source else 0 for d in data]
    positions = [{option: position for position, option in enumerate(options)} for options in menu_code]
    value_code: dict[tuple[str, ...], int] = {}

    def coded(task: int, value: Value) -> tuple[int, int] | None:
        chosen, offered = tuple(as_list(value)), positions[menu[task]]
        if not (question.multiple or len(chosen) == 1) or not all(map(offered.__contains__, chosen)):
            return None
        return value_code.setdefault(chosen, len(value_code)), offered[chosen[0]] if len(chosen) == 1 else NO_LABEL

    def columns(answers: list[tuple[int, int, Answer]]) -> Ints:
        rows = (
            (task, voter, *codes)
            for task, voter, answer in answers
            if question.name in answer and (codes := coded(task, answer[question.name]))
        )
        return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 4).T

    task, voter, value, position = columns(cast)
    gold, known = np.full((2, len(data)), NO_LABEL), columns(golden)
    gold[:, known[0]] = known[2:]
    return Replies(
        question,
        list(menu_code),
        np.array(menu, dtype=np.int64),
        list(value_code),
        task,
        voter,
        is_human[voter],
        value,
        position,
        gold[0],
        gold[1],
        len(is_human),
    )
