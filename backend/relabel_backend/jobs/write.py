"""Write the difference between the wanted and the known state of tasks to Label Studio."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select, true, update

from relabel import window
from relabel.window import Lane
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Task
from relabel_backend.studio.client import NotFound, Refused

WRITES_PER_RUN = 10  # Then read again: a write that rests on an old count can close a task that should be open.
MAX_CONSIDERED = 100
BEHIND = 4  # With more tasks than this waiting to be opened, the team is outrunning the writes.

# A bulk import recounts the whole project, which costs about as much as one single write per this many tasks.
TASKS_PER_WRITE = 150
MIN_BULK = 4
ROWS_AT_ONCE = 10_000


def write_tasks(run: Run, spare: int) -> None:
    """`spare` is the budget that stays free beside the window."""
    writes = _in_order(run, spare)
    run.unfinished |= len(writes) > WRITES_PER_RUN
    for write, task in writes[:WRITES_PER_RUN]:
        try:
            write(run, task)
        except NotFound:
            # The task or its prediction was deleted. A sweep finds out which; until then, don't try again.
            run.session.execute(update(Task).where(Task.key == task.key).values(differs=False))
            run.sweep()


def _in_order(run: Run, spare: int) -> list[tuple[Callable[[Run, Task], None], Task]]:
    differing = run.query(Task.differs == true())
    wanted = run.tasks(differing.where(Task.slots > 0).order_by(Task.wanted_score).limit(MAX_CONSIDERED))
    closings = [(_set_overlap, task) for task in run.tasks(differing.where(Task.slots == 0).limit(MAX_CONSIDERED))]
    closed = [task for task in wanted if task.overlap_to_write is not None]

    # A task gets its score before it opens, or it would be served from its old place. But when Label Studio is too slow
    # for two writes a label, a rough order is better than "no more tasks", and the scores follow as time allows.
    steps = (_set_overlap,) if len(closed) > BEHIND else (_set_score, _set_overlap)
    openings = [(write, task) for task in closed for write in steps if write is _set_overlap or task.score_to_write]
    scores = [(_set_score, task) for task in wanted if task.score_to_write and (_set_score, task) not in openings]
    # Closing comes last, so that nobody waits for it, unless the budget can't pay for old and new being open at once.
    owed = max(len(closings) - spare, 0) if len(closings) < MAX_CONSIDERED else len(closings)
    return [*closings[:owed], *openings, *closings[owed:], *scores]


def _set_score(run: Run, task: Task) -> None:
    if task.prediction_id and (score := task.score_to_write) is not None:
        run.studio.set_score(task.prediction_id, score)
        task.score = score


def _set_overlap(run: Run, task: Task) -> None:
    if (overlap := task.overlap_to_write) is not None:
        run.studio.set_overlap(task.id, overlap, is_labeled=not task.slots)
        task.overlap, task.is_labeled = overlap, not task.slots


def score_new_tasks(run: Run, meanwhile: Callable[[], object]) -> bool:
    """Give every task one prediction: one without waits behind all the others. True if any lacked it.

    A bulk import takes a millisecond a task. Until it ends, `meanwhile` is called for as long as it finds work.
    """
    unscored = _unscored(run)
    if not unscored:
        return False
    try:
        if len(unscored) < max(MIN_BULK, run.project.tally.tasks / TASKS_PER_WRITE):
            for task in run.tasks(run.query(Task.id.in_(list(unscored)[:WRITES_PER_RUN]))):
                task.score = unscored[task.id]
                task.prediction_id = run.studio.add_score(task.id, unscored[task.id]).id
            run.unfinished |= len(unscored) > WRITES_PER_RUN
        else:
            # A bulk import only appends and moves no updated_at, so only the list shows one from before a crash.
            _adopt_scores(run)
            if unscored := _unscored(run):
                with ThreadPoolExecutor(1) as pool:
                    stored = pool.submit(run.studio.add_scores, run.project.id, unscored)
                    while not stored.done() and meanwhile():
                        run.session.commit()
                    run.session.commit()
                    stored.result()
                _adopt_scores(run)
    except Refused:
        if run.project.swept_at == run.now:
            raise
        run.sweep(urgent=True)  # One task that was deleted meanwhile fails the whole batch.
    return True


def initial_score(task_id: int, wanted: float | None) -> float:
    return window.score(Lane.FIRST_LABEL, window.shuffled_rank(task_id)) if wanted is None else wanted


def _unscored(run: Run) -> dict[int, float]:
    query = select(Task.id, Task.wanted_score).where(Task.project_id == run.project.id, Task.prediction_id.is_(None))
    return {task_id: initial_score(task_id, wanted) for task_id, wanted in run.session.execute(query)}


def _adopt_scores(run: Run) -> None:
    """Without loading the tasks, which may be a million."""
    scores = run.studio.scores(run.project.id)
    lacking = run.query(Task.prediction_id.is_(None)).with_only_columns(Task.key, Task.id)
    found = [(key, *scores[task_id]) for key, task_id in run.session.execute(lacking) if task_id in scores]
    for start in range(0, len(found), ROWS_AT_ONCE):
        batch = found[start : start + ROWS_AT_ONCE]
        run.session.execute(
            update(Task), [{"key": key, "prediction_id": id_, "score": score} for key, id_, score in batch]
        )
        wanted = func.coalesce(Task.tab_score, Task.wanted_score)
        misplaced = Task.key.in_([key for key, *_ in batch]), Task.slots > 0, wanted != Task.score
        run.session.execute(update(Task).where(*misplaced).values(differs=True))
        run.session.commit()
