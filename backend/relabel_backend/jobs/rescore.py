"""Give changed tasks their label, confidence, reason and rank, with the latest finished fit."""

from typing import Any

from sqlalchemy import ColumnElement, false, select, true, update

from relabel import window
from relabel.formats.annotations import Role
from relabel.formats.form import answer_text
from relabel.policy import OPTIONAL, Policy, Reason, rank, reason_for
from relabel.window import FULL_CREDIT, Lane, Team
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Action, Ruling, Snapshot, Staleness, Task
from relabel_backend.store.votes import excluded_annotators, load_material

BATCH = 1000  # tasks a run, so that a new fit of a large project doesn't hold up the window
OUTDATE_AT_ONCE = 20_000
FITTED_BY = {"strategy", "ground_truth_is_gold", "use_predictions"}
NOT_ABOUT_ONE_TASK = {"budget", "target", "paused", "prelabels", "routing", "cost_per_label", "currency"}
LABEL_CHARACTERS = 500  # PostgreSQL indexes no more than 2,700 bytes.
MIN_SNAPSHOT_LABELS = 5
SNAPSHOT_GROWTH = 0.02  # A million labels then make some 500 points.


def note_basis(run: Run, team: Team) -> None:
    """A new policy, fit or team outdates verdicts that no vote has touched."""
    project = run.project
    policy, excluded = run.policy, sorted(excluded_annotators(run.session, project))
    to_fit = policy.model_dump(include=FITTED_BY) | {"form": project.form_version, "excluded": excluded}
    rules = to_fit | policy.model_dump(exclude=NOT_ABOUT_ONE_TASK)
    learned = {"fit": project.fit.finished_at, "team": sorted(team.members)}
    # A pass that is under way ends first, or the last tasks might never be reached.
    if project.outdate_after is not None:
        learned = {name: project.basis[name] for name in learned}

    def is_new(part: dict[str, Any]) -> bool:
        return not part.items() <= project.basis.items()

    if is_new(to_fit):
        project.refit_asked_at = run.now
    if is_new(rules | learned):
        _outdate(run, Staleness.URGENT, Task.in_window == true())
    if is_new(rules):
        project.reorder_credit, project.outdate_after = FULL_CREDIT, None
        _outdate(run, Staleness.OUTDATED)
    elif is_new(learned):
        project.outdate_after = 0
        _outdate_next(run)
    project.basis = rules | learned | {"policy": project.policy_json}


def _outdate_next(run: Run) -> None:
    """A new fit makes no verdict wrong at once, so a large project's are outdated in steps that hold nothing up."""
    later = Task.id > run.project.outdate_after
    ids = run.query(later).with_only_columns(Task.id).order_by(Task.id)
    run.project.outdate_after = last = run.session.scalar(ids.offset(OUTDATE_AT_ONCE).limit(1))
    # An untouched first label owes nothing to the fit or the team, and a new project has a great many.
    is_touched = (Task.reason != Reason.FIRST_LABEL) | Task.annotations.any()
    step = run.query(later, Task.id <= (last or 2**62)).with_only_columns(Task.key)
    _outdate(run, Staleness.OUTDATED, Task.key.in_(step), is_touched)


def _outdate(run: Run, staleness: Staleness, *conditions: ColumnElement[bool]) -> None:
    # Not "== FRESH": SQLite would then walk the index on staleness, through the whole project.
    fresh = Task.project_id == run.project.id, Task.staleness.not_in([Staleness.OUTDATED, Staleness.URGENT])
    change = update(Task).where(*fresh, *conditions).values(staleness=staleness)
    run.session.execute(change, execution_options={"synchronize_session": False})


def note_rulings(run: Run) -> None:
    """The flag is set before the rulings are read, so one that is undone meanwhile is picked up by the next run."""
    new = Ruling.project_id == run.project.id, Ruling.is_applied == false()
    if run.session.scalar(select(Ruling.id).where(*new).limit(1)):
        keys = run.session.scalars(update(Ruling).where(*new).values(is_applied=True).returning(Ruling.task_key)).all()
        run.session.execute(update(Task).where(Task.key.in_(keys)).values(staleness=Staleness.URGENT))
        run.project.revision += len(keys)


def rescore(run: Run, team: Team) -> bool:
    """Judge one batch. True if no urgent task is left."""
    judged = judge_batch(run, team)
    run.unfinished |= len(judged) == BATCH
    if len(judged) < BATCH and run.project.outdate_after is not None:
        _outdate_next(run)
        run.unfinished = True
    return judged.count(Staleness.URGENT) < BATCH


def judge_batch(run: Run, team: Team) -> list[int]:
    """The most pressing first. Returns how stale each was."""
    stale = run.query(Task.staleness > Staleness.FRESH).order_by(Task.staleness.desc(), Task.rank.desc())
    tasks = run.tasks(stale.limit(BATCH).execution_options(populate_existing=True))
    staleness = [task.staleness for task in tasks]
    if tasks:
        _judge(run, team, tasks)
    return staleness


def take_snapshot(run: Run) -> None:
    project = run.project
    estimate = project.tally.corrected(project.correction).estimated_accuracy
    step = max(MIN_SNAPSHOT_LABELS, SNAPSHOT_GROWTH * project.charted_spent)
    if estimate is not None and not run.unfinished and project.spent >= project.charted_spent + step:
        run.session.add(Snapshot(project_id=project.id, at=run.now, spent=project.spent, estimated_accuracy=estimate))
        project.charted_spent = project.spent


def _judge(run: Run, team: Team, tasks: list[Task]) -> None:
    project, policy = run.project, run.policy
    material = load_material(run.session, project, [task.key for task in tasks])
    labels = run.services.fits.latest(run.session, project).score(*material.arguments, policy.goal, policy.cost_ratio)

    tally, steers, excluded = project.tally, run.steers, set(project.basis["excluded"])
    for row, task in enumerate(tasks):
        tally += -task.tally
        task.label = label = labels.label[row]
        task.label_text, task.confidence = (
            (answer_text(label)[:LABEL_CHARACTERS], float(labels.confidence[row])) if label else (None, None)
        )
        task.state, task.n_votes = str(labels.state[row]), int(labels.n_votes[row])
        answered = {a.annotator for a in task.annotations if a.role != Role.SKIP} - excluded
        blank = {a.annotator for a in task.annotations if a.role == Role.EMPTY} - excluded
        exhausted = window.seen_by_all(task.seen_by, team.members)
        reason = reason_for(policy, task.state, task.n_votes, len(answered), exhausted, len(blank))
        if steers and reason != task.reason and reason not in (*OPTIONAL, Reason.FIRST_LABEL):
            run.decide(Action.END, reason, task)
        task.rank = rank(policy, float(labels.priority[row]), task.n_votes, len(answered))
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
