"""Give a project back as it was before it was connected."""

from relabel.policy import Reason
from relabel_backend.jobs.place import close_window
from relabel_backend.jobs.route import remove_tabs
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Mode
from relabel_backend.studio import project_settings, registration
from relabel_backend.studio.client import Refused
from relabel_backend.studio.records import StudioProject

SCORES_AT_ONCE = 100  # about a second of Label Studio's time


def hand_back(run: Run, remote: StudioProject) -> None:
    """Every step can be repeated, so the next run finishes one that was cut short."""
    project, before = run.project, run.project.original_settings
    if before is not None:
        close_window(run, Reason.DISCONNECTED)
        remove_tabs(run)
        _reset_overlaps(run)
        _remove_scores(run)
    if project.backend_url:
        registration.unregister(run.studio, project.id, project.backend_url)
    if before is not None:
        _restore_settings(run, project_settings.to_restore(remote, run.policy, before))
    project.mode, project.has_webhook = Mode.DISCONNECTED, False
    project.backend_url = project.original_settings = project.extra_params = project.stop = None


def _reset_overlaps(run: Run) -> None:
    """Put every task back to an overlap of one, which closes what was reopened and releases what was withheld.

    Changing the project's overlap to one does so for all tasks at once. It must come before an overlap above one is
    restored, because Label Studio applies that only to the tasks that are above one already, if there are any.
    """
    for overlap in (2, 1):
        run.studio.update_project(run.project.id, {"maximum_annotations": overlap})


def _remove_scores(run: Run) -> None:
    """One call for them all would lock every task for minutes, and Label Studio's Docker image ends it after 91 s."""
    project, studio, after = run.project.id, run.studio, 0
    while run.has_scores and not (page := studio.task_page(project, after, size=SCORES_AT_ONCE)).is_last:
        alone = [task.id for task in page.tasks if task.scores and len(task.predictions) == 1]
        studio.delete_lone_predictions(project, alone)
        for score in (score for task in page.tasks if task.id not in alone for score in task.scores):
            studio.delete_score(score.id)
        after = page.tasks[-1].id
    studio.delete_scores(project)


def _restore_settings(run: Run, settings: project_settings.Values) -> None:
    try:
        run.studio.update_project(run.project.id, settings)
    except Refused as refusal:
        if "model_version" not in refusal.detail:
            raise
        run.studio.update_project(run.project.id, settings | {"model_version": ""})  # That model is gone by now.
