"""For each kind of question: Relabel against fixed overlap with majority vote, with simulated annotators.

python -m benchmarks.questions [--data DATA]

With DATA, real crowds are also read as ratings and as boxes.
"""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.datasets import crowd_sets
from benchmarks.replay_claim import recording_of
from relabel.formats.config import parse_form
from relabel.formats.form import Answer, Data, Form, Kind, Option, Question, Value
from relabel.questions import aggregate_form
from relabel.questions.replay import Recording, same_share

N_TASKS, N_ANNOTATORS = 500, 12
OVERLAP = 3  # The budget of both ways, in votes per task
ROUND_SHARE = 0.25
CARE = (0.4, 0.95)  # The chance that an annotator attends to a question, and doesn't guess
RATING_NOISE = 1.2  # The spread of the ratings of an annotator with no care at all, in stars
TICKED = 0.25  # The share of boxes that apply


def choices(n: int, prefix: str = "o") -> str:
    return "".join(f'<Choice value="{prefix}{number}"/>' for number in range(n))


def control(tag: str, body: str = "", attributes: str = "", name: str = "q") -> str:
    return f'<{tag} name="{name}" toName="t" {attributes}>{body}</{tag}>'


AFTER_FIRST = 'visibleWhen="choice-selected" whenTagName="q" whenChoiceValue="o0"'
FORMS = {
    "Choices, one of 4": control("Choices", choices(4)),
    "Choices, any of 6": control("Choices", choices(6), 'choice="multiple"'),
    "Choices, one of the task's 2 to 5": control("Choices", "", 'value="$options"'),
    "Taxonomy, one of 20 leaves": control(
        "Taxonomy", "".join(f'<Choice value="b{n}">{choices(5)}</Choice>' for n in range(4))
    ),
    "Rating, 1 to 5": control("Rating"),
    "Pairwise": control("Pairwise"),
    "Three questions, one conditional": control("Choices", choices(2))
    + control("Choices", choices(3), AFTER_FIRST, "why")
    + control("Rating", name="stars"),
}


def guess(question: Question, data: Data, rng: np.random.Generator) -> Value:
    options = question.options_for(data)
    if question.kind == Kind.TAXONOMY:
        return [str(rng.choice([option for option in options if " / " in option]))]
    if question.multiple:
        return [option for option in options if rng.random() < TICKED]
    return options[rng.integers(len(options))]


def respond(question: Question, data: Data, truth: Value, care: float, rng: np.random.Generator) -> Value:
    if question.kind == Kind.RATING:
        noisy = int(str(truth)) + rng.normal(0, RATING_NOISE * np.sqrt(1 - care))
        return str(int(np.clip(round(noisy), 1, len(question.options))))
    guessed = guess(question, data, rng)
    if question.kind == Kind.CHOICES and question.multiple:
        return [option for option in question.options if option in (truth if rng.random() < care else guessed)]
    return truth if rng.random() < care else guessed


def simulate(form: Form, seed: int) -> tuple[Recording, list[Answer | None]]:
    rng = np.random.default_rng(seed)
    cares = rng.uniform(*CARE, N_ANNOTATORS)
    tasks, ballots, truths = {}, [], []
    for task in range(N_TASKS):
        data = tasks[task] = {"options": [{"value": f"{task}-{n}"} for n in range(rng.integers(2, 6))]}
        truth = {question.name: guess(question, data, rng) for question in form.questions}
        truths.append({question.name: truth[question.name] for question in form.asked(truth, data)})
        for annotator, care in enumerate(cares):
            answer = {q.name: respond(q, data, truth[q.name], care, rng) for q in form.questions}
            ballots.append((task, annotator, {q.name: answer[q.name] for q in form.asked(answer, data)}))
    return Recording(form, tasks, ballots, [], seed=seed), list(truths)


def measure(form: Form, seed: int) -> dict[str, float]:
    recording, truth = simulate(form, seed)
    fixed = aggregate_form(form, recording.tasks, recording.cast(recording.evenly(OVERLAP)), method="majority")
    majority = same_share(fixed.label, truth)
    rounds = list(takewhile(lambda labels: labels.n_votes.mean() <= OVERLAP, recording.by_priority(ROUND_SHARE)))
    last = rounds[-1]
    right = np.array([label == true for label, true in zip(last.label, truth, strict=True)])
    as_good = [labels.n_votes.mean() for labels in rounds if same_share(labels.label, truth) >= majority]
    return {
        "majority": majority,
        "Relabel": right.mean(),
        "estimate": last.estimated_accuracy,
        "votes to match": min(as_good, default=np.inf),
        "settled": (last.state == "settled").mean(),
        "settled and wrong": (~right & (last.state == "settled")).mean(),
    }


def on_real_crowds(data: Path) -> pd.DataFrame:
    """The grades of `web` as a rating, and each two-class set as one box, with OVERLAP votes per task."""
    rows = {}
    for dataset in crowd_sets(data):
        recording, is_box = recording_of(dataset), dataset.votes.n_classes == 2
        if not (is_box or dataset.name == "web"):
            continue
        [plain], ballots = recording.form.questions, recording.cast(recording.evenly(OVERLAP))
        values: list[Value] = [[], ["1"]] if is_box else list(plain.options)
        question = (
            Question("q", Kind.CHOICES, (Option.plain("1"),), True) if is_box else replace(plain, kind=Kind.RATING)
        )
        ballots = [(task, annotator, {"q": values[int(str(answer["q"]))]}) for task, annotator, answer in ballots]
        known, row = np.flatnonzero(dataset.truth >= 0), {}
        for method in ("majority", "auto"):
            labels = aggregate_form(Form((question,)), recording.tasks, ballots, method=method)
            right = np.array([labels.label[task] == {"q": values[dataset.truth[task]]} for task in known])
            row[method] = right.mean()
        wrongly_settled = (~right & (labels.state[known] == "settled")).mean()
        rows[dataset.name] = row | {"estimate": labels.confidence[known].mean(), "settled and wrong": wrongly_settled}
    return pd.DataFrame(rows).T


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=3, show_default=True)
def main(data: Path | None, seeds: int) -> None:
    forms = {name: parse_form(f'<View><Text name="t" value="$text"/>{xml}</View>') for name, xml in FORMS.items()}
    rows = {name: pd.DataFrame(measure(form, seed) for seed in range(seeds)).mean() for name, form in forms.items()}
    print(pd.DataFrame(rows).T.round(3).to_string())
    if data:
        print(on_real_crowds(data).round(3).to_string())


if __name__ == "__main__":
    main()
