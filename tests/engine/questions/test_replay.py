import numpy as np
import pytest

from relabel.errors import RelabelError
from relabel.questions import aggregate_form
from relabel.questions.replay import Recording, replay_project, same_share
from relabel.simulation.annotators import Team
from tests.engine.formats.samples import PET, form_of


def recording(skill, per_task, n_tasks=200):
    rng = np.random.default_rng(0)
    votes = Team(np.full(8, skill), 2).vote(rng.integers(2, size=n_tasks), per_task, rng)
    rows = zip(votes.task.tolist(), votes.annotator.tolist(), votes.label.tolist(), strict=True)
    ballots = [(task, who, {"pet": ("cat", "dog")[label]}) for task, who, label in rows]
    return Recording(form_of(PET), {n: {} for n in range(n_tasks)}, ballots, [])


def test_the_claim_holds_for_the_labels_that_it_is_about():
    project = recording(0.9, 7)
    replay = replay_project(project)
    assert replay.labels.n_votes.sum() == replay.spent < 0.7 * replay.n_votes
    assert same_share(replay.labels.label, aggregate_form(project.form, project.tasks, project.ballots).label) >= 0.99
    assert f"{replay.spent:,} of these 1,400 votes" in replay.sentence


def test_annotators_who_guess_leave_little_to_save():
    assert replay_project(recording(0.5, 3)).spent > 0.75 * 600


def test_a_project_without_overlap_has_nothing_to_replay():
    with pytest.raises(RelabelError, match="Only 0 tasks have votes from several"):
        replay_project(recording(0.9, 1))
