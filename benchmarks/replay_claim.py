"""Is what `relabel replay` claims without the truth honest? Check it on the crowd sets, whose truth is known.

python -m benchmarks.replay_claim DATA
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.datasets import Dataset, crowd_sets
from relabel.formats.form import Form, Kind, Option, Question
from relabel.questions import Ballot, Labels, aggregate_form
from relabel.questions.replay import Recording, replay_project
from relabel.simulation.replay import accuracy


def recording_of(dataset: Dataset, seed: int = 0) -> Recording:
    """Votes only, as when no --config is given."""
    votes = dataset.votes
    form = Form((Question("q", Kind.CHOICES, tuple(Option.plain(str(k)) for k in range(votes.n_classes))),))
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.label.tolist(), strict=True)
    ballots: list[Ballot] = [(task, annotator, {"q": str(label)}) for task, annotator, label in rows]
    return Recording(form, {task: {} for task in range(votes.n_tasks)}, ballots, [], seed=seed)


def true_accuracy(labels: Labels, dataset: Dataset) -> float:
    return 100 * accuracy(labels.questions["q"].proba.toarray(), dataset.truth[np.array(labels.tasks)])


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0, show_default=True)
def main(data: Path, seed: int) -> None:
    rows = {}
    for dataset in crowd_sets(data):
        recording = recording_of(dataset, seed)
        replay, inputs = replay_project(recording), (recording.form, recording.tasks, recording.ballots)
        rows[dataset.name] = {
            "claimed saving": 100 * (1 - replay.spent / replay.n_votes),
            "accuracy at the claim": true_accuracy(replay.labels, dataset),
            "with all votes": true_accuracy(aggregate_form(*inputs), dataset),
            "majority of all votes": true_accuracy(aggregate_form(*inputs, method="majority"), dataset),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
