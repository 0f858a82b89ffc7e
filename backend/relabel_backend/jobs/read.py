"""Bring the store level with Label Studio's tasks: the changed ones at every run, and all of them now and then."""

import time

from sqlalchemy import select

from relabel.formats.annotations import Role
from relabel.formats.answers import read_answers, read_prediction
from relabel.formats.form import Form
from relabel.window import CREDIT_PER_LABEL, FULL_CREDIT
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Action, Annotation, Annotator, Project, Staleness, Task
from relabel_backend.studio.records import MODEL_VERSION, Prediction, StudioTask, TaskPage

# A change can become visible a little after its updated_at, because its transaction is still open.
COMMIT_SECONDS = 2.0
PATROL_TASKS, PATROL_STEP_SECONDS = 100, 10.0  # Two or three percent of Label Studio's time
PATROL_REST_SECONDS = 600.0
PAGES_AT_ONCE = 10
FEW_TASKS = 50
FORGET_AT_ONCE = 2000
TEXT_CHARACTERS = 160
SEARCH_CHARACTERS = 1000


def read_changes(run: Run) -> None:
    project, after = run.project, 0
    since = _since(project)
    while since is not None:
        asked_at = time.monotonic()
        page = run.studio.task_page(project.id, after, since)
        if len(page.tasks) < FEW_TASKS:
            project.reply_seconds = (project.reply_seconds + time.monotonic() - asked_at) / 2
        _mirror(run, page.tasks)
        if page.is_last:
            break
        after = page.tasks[-1].id
    if project.read_at is None:
        _learn_the_time(run)
    elif since is not None:
        project.read_at = run.now


def _learn_the_time(run: Run) -> None:
    """Before a first sweep of many pages. The first read of changes would otherwise fetch a whole import again."""
    project, latest = run.project, run.studio.latest_change(run.project.id)
    if latest.total > run.studio.page_size:
        project.newest, project.newest_seen_at = latest.tasks[0].updated_at.timestamp(), run.services.clock()
        time.sleep(COMMIT_SECONDS)
    project.read_at = run.services.clock()


def _since(project: Project) -> float | None:
    """A time on Label Studio's clock from before the last read began. The two clocks need not agree.

    When `newest` arrived here, it was at least that late there.
    """
    if not project.is_synced or project.read_at is None:
        return None
    last_read = project.newest + project.read_at - project.newest_seen_at
    return max(min(last_read - COMMIT_SECONDS, project.newest + 0.001), 0.0)


def continue_sweep(run: Run) -> None:
    """One page a run, so that the window is kept up meanwhile. A store that isn't synced has no window to keep."""
    project, after = run.project, run.project.sweep_after
    if after is None:
        return
    for page in run.studio.task_pages(project.id, after, 1 if project.is_synced else PAGES_AT_ONCE):
        project.sweep_after = after = _take_page(run, after or 0, page)
        project.patrol_after, project.patrol_due_at = 0, run.now + PATROL_REST_SECONDS
        if after is None:
            project.swept_at, project.is_synced = run.now, True
        run.session.commit()
    run.unfinished |= after is not None


def patrol(run: Run) -> None:
    """A sweep for whatever gave no sign, so slow that annotators don't notice it."""
    project = run.project
    if run.now >= project.patrol_due_at:
        page = run.studio.task_page(project.id, project.patrol_after, size=PATROL_TASKS)
        project.patrol_after = _take_page(run, project.patrol_after, page) or 0
        project.patrol_due_at = run.now + (PATROL_STEP_SECONDS if project.patrol_after else PATROL_REST_SECONDS)


def _take_page(run: Run, after: int, page: TaskPage) -> int | None:
    """Only this finds deleted tasks. Returns the page's last id, or None at the end."""
    _mirror(run, page.tasks)
    ids = [task.id for task in page.tasks]
    gone = run.query(Task.id > after, Task.id.not_in(ids), *([] if page.is_last else [Task.id < ids[-1]]))
    while deleted := run.tasks(gone.limit(FORGET_AT_ONCE)):
        _forget(run, deleted)
    return None if page.is_last else ids[-1]


def read_accounts(run: Run) -> None:
    emails = {user.id: user.email for user in run.studio.users()}
    run.project.n_accounts = len(emails)
    for annotator in run.session.scalars(select(Annotator).where(Annotator.project_id == run.project.id)):
        annotator.name = emails.get(annotator.id) or annotator.name


def _mirror(run: Run, remote: list[StudioTask]) -> None:
    if not remote:
        return
    project = run.project
    newest = max(task.updated_at.timestamp() for task in remote)
    if newest > project.newest:
        project.newest, project.newest_seen_at = newest, run.services.clock()

    created = {task.id: task.created_at.timestamp() for task in remote}
    known = run.tasks(run.query(Task.id.in_(created)))
    _forget(run, [task for task in known if task.created_at != created[task.id]])
    tasks = {task.id: task for task in known if task.created_at == created[task.id]}
    rows = _annotation_rows(run, remote)
    duplicates: list[Prediction] = []
    with run.session.no_autoflush:
        for source in remote:
            task = tasks.get(source.id) or Task(project_id=project.id, id=source.id, created_at=created[source.id])
            _mirror_task(run, task, source, rows)
            ours = sorted(source.scores, key=lambda p: p.id)
            task.prediction_id, task.score = (ours[0].id, ours[0].score) if ours else (None, None)
            duplicates += ours[1:]
            run.session.add(task)
    _note_annotators(run, remote)
    for duplicate in duplicates if run.orders else ():
        run.studio.delete_score(duplicate.id)


def _annotation_rows(run: Run, remote: list[StudioTask]) -> dict[int, Annotation]:
    """By id and not by task, since removing duplicate tasks moves annotations from one to another."""
    ids = [annotation.id for task in remote for annotation in task.annotations]
    query = select(Annotation).where(Annotation.project_id == run.project.id, Annotation.id.in_(ids))
    return {row.id: row for row in run.session.scalars(query)}


def _mirror_task(run: Run, task: Task, source: StudioTask, rows: dict[int, Annotation]) -> None:
    project, evidence, n_rows = run.project, _evidence(task), task.n_rows or 0
    answers = read_answers(source.annotations, project.form, source.data)
    for annotation in source.annotations:
        row = rows.setdefault(annotation.id, Annotation(project_id=project.id, id=annotation.id, is_paid=False))
        row.role, row.answer = answers[annotation.id]
        row.annotator, row.ground_truth = annotation.completed_by, annotation.ground_truth
        row.created_at, row.updated_at = annotation.created_at.timestamp(), annotation.updated_at.timestamp()
        row.lead_time = annotation.lead_time
        if row.role != Role.SKIP and not row.is_paid:
            row.is_paid = True
            project.spent += 1
            project.reorder_credit = min(project.reorder_credit + CREDIT_PER_LABEL, FULL_CREDIT)
    task.annotations = [rows[annotation.id] for annotation in source.annotations]
    task.count_annotations()
    task.overlap, task.is_labeled = source.overlap, source.is_labeled
    _mirror_data(task, source, project.form)
    if task.n_rows > n_rows:
        task.leave_window()  # The request is answered.
    if _evidence(task) != evidence:
        task.staleness = Staleness.URGENT
        project.revision += 1


def _mirror_data(task: Task, source: StudioTask, form: Form) -> None:
    task.data = form.kept(source.data)
    shown = [str(value) for value in form.shown(task.data).values() if value is not None]
    files = [address.rpartition("/")[2] for _, address in form.media(task.data) if not address.startswith("data:")]
    text = " ".join(" ".join(shown + files).split())
    task.text, task.words = text[:TEXT_CHARACTERS], text[:SEARCH_CHARACTERS].casefold()
    theirs = sorted((p for p in source.predictions if p.model_version != MODEL_VERSION), key=lambda p: p.id)
    answers = {p.model_version or "model": read_prediction(p.result, form, source.data) for p in theirs}
    task.predictions = {model: answer for model, answer in answers.items() if answer}


def _evidence(task: Task) -> object:
    """All that the task's verdict depends on."""
    return (
        task.data,
        task.predictions,
        {a.id: (a.annotator, a.role, a.answer, a.ground_truth) for a in task.annotations},
    )


def _note_annotators(run: Run, remote: list[StudioTask]) -> None:
    annotations = sorted((annotation for task in remote for annotation in task.annotations), key=lambda a: a.created_at)
    for annotator_id, at in {a.completed_by: a.created_at.timestamp() for a in annotations}.items():
        annotator = run.session.get(Annotator, (run.project.id, annotator_id))
        if annotator is None:
            run.session.add(Annotator(project_id=run.project.id, id=annotator_id, last_active_at=at))
            run.met_someone = True
        else:
            annotator.last_active_at = max(annotator.last_active_at, at)


def _forget(run: Run, tasks: list[Task]) -> None:
    tally = run.project.tally
    for task in tasks:
        tally += -task.tally
        run.decide(Action.FORGET, "deleted in Label Studio", task)
        run.session.delete(task)
    run.project.tally = tally
    run.project.revision += len(tasks)
    run.session.flush()
