"""Work out which tasks should be open, and in what order. Nothing here talks to Label Studio."""

from sqlalchemy import Select, true

from relabel import window
from relabel.policy import OPTIONAL, Allowance, Reason, allowance, default_budget
from relabel.window import Candidate, Lane, Team
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Action, Annotation, Staleness, Task
from relabel_backend.store.projects import set_policy

ASKABLE = (*OPTIONAL, Reason.SEEN_BY_ALL)


def place(run: Run, team: Team) -> int:
    """Set the wanted state of the window. Returns how much of the budget stays free beside it."""
    allowed = _allowance(run)
    incumbents = run.tasks(run.query(Task.in_window == true()))
    first_labels = head(run, team, Reason.FIRST_LABEL)
    pool = {task.id: task for task in incumbents if task.reason in ASKABLE and allowed.grants(Reason(task.reason))}
    for reason in filter(allowed.grants, ASKABLE):
        pool |= {task.id: task for task in head(run, team, reason)}
    lanes = window.choose(
        map(_candidate, pool.values()), list(map(_candidate, first_labels)), team, allowed.room, allowed.early
    )

    for task in incumbents:
        if task.id not in lanes and task.lane != Lane.FIRST_LABEL:
            _withdraw(run, task, allowed)
    for task_id, lane in lanes.items():
        # Under the goal "model", the window must come before the open tasks that are still to be withheld.
        _ask(run, pool[task_id], Lane.EARLY if run.policy.goal == "model" else lane)
    chosen = [pool[task_id] for task_id in lanes]
    _reorder(run, chosen)
    _clear_the_front(run, team, first_labels)
    _free_abandoned(run, team, first_labels + chosen, incumbents, allowed.room - len(chosen))
    wanting = run.query(Task.reason.in_([*OPTIONAL, Reason.FIRST_LABEL])).with_only_columns(Task.key).limit(1)
    run.project.is_finished = run.project.tally.labeled > 0 and run.session.scalar(wanting) is None
    return allowed.room - len(chosen)


def close_window(run: Run, reason: str) -> None:
    for task in run.tasks(run.query(Task.in_window == true(), Task.lane != Lane.FIRST_LABEL)):
        task.leave_window()
        run.decide(Action.WITHDRAW, reason, task)


def _allowance(run: Run) -> Allowance:
    project = run.project
    if run.policy.budget is None and project.tally.tasks:
        budget = default_budget(run.policy, project.spent, project.tally)
        set_policy(run.session, project, {"budget": budget}, "default", run.now)
    allowed = allowance(run.policy, project.spent, project.tally.corrected(project.correction))
    if allowed.stop != project.stop and project.tally.tasks:
        run.decide(Action.STOP if allowed.stop else Action.RESUME, allowed.stop or f"no longer {project.stop}")
        project.stop = allowed.stop
    return allowed


def head(run: Run, team: Team, reason: Reason) -> list[Task]:
    """Enough of the best tasks with this reason to fill the window, and to cover each member."""
    ranked = run.query(Task.reason == reason)
    if reason != Reason.FIRST_LABEL:
        # Not "== FRESH": SQLite would then walk the index on staleness, past every task with another reason.
        ranked = ranked.where(Task.staleness != Staleness.OUTDATED)
    ranked = ranked.order_by(Task.rank.desc() if run.orders or reason != Reason.FIRST_LABEL else Task.id.asc())
    depth = window.MAX_GROWTH * team.window_size
    best = run.tasks(ranked.limit(depth))
    if len(best) == depth and reason != Reason.SEEN_BY_ALL:
        for member in team.members:
            if sum(member not in task.seen_by for task in best) < team.cover:
                best += [task for task in run.tasks(_new_to(member, ranked).limit(team.cover)) if task not in best]
    return best


def _new_to(member: int, tasks: Select[Task]) -> Select[Task]:
    return tasks.where(~Task.annotations.any(Annotation.annotator == member))


def _candidate(task: Task) -> Candidate:
    return Candidate(task.id, task.rank, task.seen_by, None if task.lane is None else Lane(task.lane))


def _withdraw(run: Run, task: Task, allowed: Allowance) -> None:
    task.leave_window()
    reason = (allowed.stop or Reason.OUTRANKED) if task.reason in ASKABLE else task.reason
    run.decide(Action.WITHDRAW, str(reason), task)


def _ask(run: Run, task: Task, lane: Lane) -> None:
    if not task.in_window:
        run.decide(
            Action.ASK, "on offer to a newcomer" if task.reason == Reason.SEEN_BY_ALL else str(task.reason), task
        )
        task.in_window, task.slots = True, 1
    if task.lane != lane:
        task.lane = lane
        _score(task)


def _score(task: Task) -> None:
    task.placed_rank, task.wanted_score = task.rank, window.score(Lane(task.lane or 0), task.rank)


def _reorder(run: Run, chosen: list[Task]) -> None:
    for lane in Lane:
        tasks = {task.id: task for task in chosen if task.lane == lane}
        wanted = {task.id: task.rank for task in tasks.values()}
        while run.project.reorder_credit >= 1:
            worst = window.misplaced({task.id: task.placed_rank or 0.0 for task in tasks.values()}, wanted)
            if not worst:
                break
            _score(tasks[worst[0]])
            run.project.reorder_credit -= 1


def _clear_the_front(run: Run, team: Team, first_labels: list[Task]) -> None:
    """Send first labels that people hold to the back. Locks can't be read, but each person takes the front task."""
    holders, spent, policy = len(team.working), run.project.spent, run.policy
    is_crowded = holders >= window.CROWDED_TEAM and len(first_labels) >= window.MAX_GROWTH * team.window_size
    if not is_crowded or not run.orders or policy.routing or policy.goal == "model":
        return
    lately = Task.rank <= window.rank_at_the_back(spent - window.ROUNDS_HELD * holders)
    sent_back = run.tasks(run.query(Task.reason == Reason.FIRST_LABEL, lately).limit(holders))
    for task in first_labels[: holders - len(sent_back)]:
        task.rank = window.rank_at_the_back(spent)
        task.wanted_score = window.score(Lane.FIRST_LABEL, task.rank)


def _free_abandoned(run: Run, team: Team, queue: list[Task], incumbents: list[Task], spare: int) -> None:
    """Someone who walks away keeps their task locked for a day, and locks can be neither read nor lifted.

    A locked task sticks at the front of the queue while others pass it, so one that waits there too long gets a second
    slot, out of the `spare` budget. Only the last few tasks get one without, which costs at most a label per annotator.
    """
    takeable = [task for task in queue if not window.seen_by_all(task.seen_by, team.members)]
    takeable.sort(key=lambda task: (task.tab_score or task.wanted_score or 0.0) if run.orders else task.id)
    # While the team is away a long queue waits for them, not for a lock. A short one may be all that they have left.
    is_short = len(takeable) <= team.heads
    clock_runs = is_short or run.now - team.last_label_at < team.patience
    front = takeable[: len(team.members)] if clock_runs else []
    for task in incumbents:
        if task.slots and task not in front:
            task.front_since, task.slots, task.in_window = None, 1, task.lane != Lane.FIRST_LABEL
    for task in front:
        task.in_window, task.front_since = True, task.front_since or run.now
        affordable = is_short or sum(other.slots - 1 for other in front) < spare
        if task.slots == 1 and affordable and run.now - task.front_since > team.patience:
            task.slots = 2
            run.decide(Action.WIDEN, "whoever holds it seems to have left", task)
