"""Give each annotator a tab in Label Studio with the open tasks that suit them.

A browser keeps the filter of a tab as it was when the page loaded, and goes on sending that. So a tab's filter is a
fixed range of scores, and a task is routed by its score.
"""

from itertools import count

import numpy as np
from sqlalchemy import select, true

from relabel import routing, window
from relabel.policy import Reason
from relabel.votes import Floats
from relabel.window import Lane, Team
from relabel_backend.jobs.place import head
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Annotator, Task
from relabel_backend.store.sample import single_choice
from relabel_backend.store.votes import load_material
from relabel_backend.studio.records import Tab

TITLE = "Relabel: "
NEWCOMER_ACCURACY = 0.7


def route(run: Run, team: Team, check: bool) -> None:
    """`check` also looks for tabs that someone deleted."""
    annotators = _annotators(run)
    if not run.policy.routing:
        if any(annotator.tab is not None for annotator in annotators):
            remove_tabs(run)
        return
    members = {annotator.id: annotator for annotator in annotators if annotator.id in team.members}
    if check or any(annotator.tab is None for annotator in members.values()):
        _keep_tabs(run, annotators, team)

    routed = sorted(run.tasks(run.query(Task.routed_to.is_not(None))), key=lambda task: task.tab_score or 0.0)
    queue = run.tasks(run.query(Task.in_window == true(), Task.lane != Lane.FIRST_LABEL))
    queue = sorted(queue + head(run, team, Reason.FIRST_LABEL), key=lambda task: task.wanted_score or 0.0)
    tasks = {task.id: task for task in [*routed, *queue[: team.window_size]] if task.slots}
    before = {member: [task.id for task in routed if task.routed_to == member] for member in members}
    lists = routing.route(*_beliefs(run, list(tasks.values()), team), before) if tasks else {}

    for task in routed:
        if task.id not in lists.get(task.routed_to or 0, ()):
            task.routed_to = task.tab_score = None
    for member, task_ids in lists.items():
        annotator = members[member]
        for task in (tasks[task_id] for task_id in task_ids if tasks[task_id].routed_to != member):
            annotator.tab_turns += 1
            task.routed_to, task.tab_score = member, window.tab_score(annotator.tab or 0, annotator.tab_turns)


def remove_tabs(run: Run) -> None:
    for tab in _our_tabs(run):
        run.studio.delete_tab(tab)
    for annotator in _annotators(run):
        annotator.tab = None
    for task in run.tasks(run.query(Task.routed_to.is_not(None))):
        task.routed_to = task.tab_score = None


def _annotators(run: Run) -> list[Annotator]:
    return list(run.session.scalars(select(Annotator).where(Annotator.project_id == run.project.id)))


def _our_tabs(run: Run) -> list[Tab]:
    return [tab for tab in run.studio.tabs(run.project.id) if _title(tab).startswith(TITLE)]


def _title(tab: Tab) -> str:
    return str((tab.data or {}).get("title"))


def _keep_tabs(run: Run, annotators: list[Annotator], team: Team) -> None:
    """A tab for each member, and none for anyone else."""
    wanted = {f"{TITLE}{a.name or a.id}": a for a in annotators if a.id in team.members}
    existing = set()
    for tab in _our_tabs(run):
        if _title(tab) in wanted and wanted[_title(tab)].tab is not None:
            existing.add(_title(tab))
        else:
            run.studio.delete_tab(tab)
    for annotator in annotators:
        annotator.tab = annotator.tab if annotator.id in team.members else None
    for title, annotator in wanted.items():
        if annotator.tab is None:
            annotator.tab = next(tab for tab in count() if all(tab != other.tab for other in annotators))
        if title not in existing:
            run.studio.add_tab(run.project.id, title, *window.tab_range(annotator.tab))


def _beliefs(run: Run, tasks: list[Task], team: Team) -> tuple[list[routing.OpenTask], dict[int, Floats]]:
    """For anything but one single choice, a task is only right or wrong, and an annotator has one accuracy."""
    fitted = run.services.fits.latest(run.session, run.project)
    labels = fitted.score(*load_material(run.session, run.project, [task.key for task in tasks]).arguments)
    single = single_choice(labels)
    if single and single.scorer:
        codes = {annotator: code for code, (is_human, annotator) in enumerate(fitted.voters) if is_human}
        proba = single.verdicts.proba
        confusions = {m: single.scorer.confusion(codes.get(m, len(fitted.voters))) for m in team.members}
    else:
        right = np.maximum(labels.confidence, 0.5)
        accuracy = {record["id"]: record["accuracy"] for record in fitted.report["annotators"]}
        skills = {member: max(accuracy.get(member) or NEWCOMER_ACCURACY, 0.5) for member in team.members}
        proba, confusions = (
            np.column_stack([right, 1 - right]),
            {m: np.array([[s, 1 - s], [1 - s, s]]) for m, s in skills.items()},
        )
    return [routing.OpenTask(task.id, row, task.seen_by) for task, row in zip(tasks, proba, strict=True)], confusions
