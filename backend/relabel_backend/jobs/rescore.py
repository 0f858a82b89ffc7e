"""Give changed tasks their label, confidence, reason and rank, with the latest finished fit."""

from sqlalchemy import true, update

from relabel import window
from relabel.goal import model_priority
from relabel.policy import OPTIONAL, Policy, Reason, rank, reason_for
from relabel.votes import NO_LABEL
from relabel.window import FULL_CREDIT, Lane, Team
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Action, Staleness, Task
from relabel_backend.store.votes import load_ballots

BATCH = 1000  # tasks a run, so that a new fit of a large project doesn't hold up the window


def note_basis(run: Run, team: Team) -> None:
    """A new policy, fit or team outdates verdicts that no vote has touched."""
    project = run.project
    rules = {"policy": project.policy_json, "steers": run.steers, "classes": run.question.classes}
    basis = rules | {"fit": project.fit.finished_at, "team": sorted(team.members)}
    if basis == project.basis:
        return
    outdated = update(Task).where(Task.project_id == project.id, Task.staleness == Staleness.FRESH)
    run.session.execute(outdated.where(Task.in_window == true()).values(staleness=Staleness.URGENT))
    if any(project.basis.get(name) != value for name, value in rules.items()):
        project.reorder_credit, project.refit_asked_at = FULL_CREDIT, run.now
    else:
        # An untouched first label owes nothing to the fit or the team, and a new project has a great many.
        outdated = outdated.where((Task.reason != Reason.FIRST_LABEL) | Task.annotations.any())
    run.session.execute(outdated.values(staleness=Staleness.OUTDATED), execution_options={"synchronize_session": False})
    project.basis = basis


def rescore(run: Run, team: Team) -> bool:
    """Judge one batch of stale tasks, the most pressing first. True if no urgent one is left."""
    stale = run.query(Task.staleness > Staleness.FRESH).order_by(Task.staleness.desc(), Task.rank.desc())
    tasks = run.tasks(stale.limit(BATCH).execution_options(populate_existing=True))
    more_urgent = len(tasks) == BATCH and tasks[-1].staleness == Staleness.URGENT
    run.unfinished |= len(tasks) == BATCH
    if tasks:
        _judge(run, team, tasks)
    return not more_urgent


def _judge(run: Run, team: Team, tasks: list[Task]) -> None:
    project, policy, classes = run.project, run.policy, run.question.classes
    keys, fitted = [task.key for task in tasks], run.services.fits.latest(run.session, project, classes)
    votes, gold = load_ballots(run.session, project, classes, keys).coded(keys, fitted.annotators.tolist(), classes)
    scores = fitted.scorer.score(votes, fitted.context_of(keys), gold)
    priority = scores.priority
    if policy.goal == "model":
        priority = model_priority(scores.proba, votes.per_task, fitted.team_accuracy, policy.cost_ratio)

    tally, steers = project.tally, run.steers
    for row, task in enumerate(tasks):
        tally += -task.tally
        labeled = scores.label[row] != NO_LABEL
        task.label = classes[scores.label[row]] if labeled else None
        task.confidence = float(scores.confidence[row]) if labeled else None
        task.state, task.n_votes = str(scores.state[row]), int(votes.per_task[row])
        exhausted = window.seen_by_all(task.seen_by, team.members)
        reason = reason_for(policy, task.state, task.n_votes, task.n_answered, exhausted)
        if steers and reason != task.reason and reason not in (*OPTIONAL, Reason.FIRST_LABEL):
            run.decide(Action.END, reason, task)
        task.rank = rank(policy, float(priority[row]), task.n_votes)
        _keep_first_labels_open(task, policy, reason)
        task.reason, task.staleness = reason, Staleness.FRESH
        tally += task.tally
    project.tally = tally


def _keep_first_labels_open(task: Task, policy: Policy, reason: Reason) -> None:
    """They need no place in the window. One that everyone skipped stays open for a newcomer, and costs nothing."""
    is_open = policy.goal == "labels" and reason in (Reason.FIRST_LABEL, Reason.SKIPPED_BY_ALL)
    if is_open != (task.lane == Lane.FIRST_LABEL):
        task.leave_window()
    if is_open:
        task.rank = window.shuffled_rank(task.id)
        task.lane, task.slots = Lane.FIRST_LABEL, max(task.slots, 1)
        task.wanted_score = window.score(Lane.FIRST_LABEL, task.rank)
