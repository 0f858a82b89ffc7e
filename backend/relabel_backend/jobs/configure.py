"""Follow a project's labeling config, take its settings over, and repair them."""

from sqlalchemy import func, update

from relabel.errors import RelabelError
from relabel.formats.config import parse_form
from relabel.formats.form import Form
from relabel.window import FULL_CREDIT
from relabel_backend.jobs.run import Run
from relabel_backend.store.models import Staleness, Task
from relabel_backend.studio import project_settings, registration
from relabel_backend.studio.client import Refused
from relabel_backend.studio.records import StudioProject


def read_project(run: Run) -> StudioProject:
    project, remote = run.project, run.studio.project(run.project.id)
    if project.created_at not in (None, remote.created_at.timestamp()):
        raise RelabelError(
            f"Project {project.id} in Label Studio is not the one that this store knows by that id, {project.title!r}. "
            "Correct LABEL_STUDIO_URL, or use a RELABEL_DATA_DIR of its own for each Label Studio."
        )
    config = remote.label_config or ""
    if config != project.label_config and _form(config) != _form(project.label_config):
        run.sweep(urgent=True)
        project.form_version += 1
    project.created_at, project.title, project.label_config = remote.created_at.timestamp(), remote.title or "", config
    project.checked_at = run.now
    return remote


def _form(config: str) -> Form | None:
    try:
        return parse_form(config)
    except RelabelError:
        return None


def take_over(run: Run, remote: StudioProject) -> None:
    """The old settings are stored before the first of them is changed."""
    project = run.project
    ours = registration.find_backend(run.studio, project.id, project.backend_url) if project.backend_url else None
    project.original_settings = project_settings.original(remote, ours.title if ours else None, run.policy)
    project.reorder_credit = FULL_CREDIT


def repair_settings(run: Run, remote: StudioProject) -> None:
    wanted = project_settings.wanted(remote, run.policy, run.project.original_settings or {})
    if run.orders and not (remote.total_predictions_number and run.has_scores):
        del wanted["model_version"]  # Label Studio takes it only once a prediction has it.
    changes = project_settings.difference(remote, wanted)
    try:
        if "maximum_annotations" in changes:
            _change_with_overlaps(run, changes)
        elif changes:
            run.studio.update_project(remote.id, changes)
    except Refused as refusal:
        if "model_version" not in refusal.detail:
            raise
        run.sweep()  # Someone deleted our predictions.


def _change_with_overlaps(run: Run, changes: project_settings.Values) -> None:
    """That setting rewrites every task's overlap, and moves no updated_at. Only a run that is cut short must sweep."""
    project = run.project
    reading = project.is_synced, project.sweep_after
    run.sweep(urgent=True)
    run.studio.update_project(project.id, changes)
    reset = {"overlap": 1, "is_labeled": Task.n_answered > 0, "staleness": Staleness.URGENT}
    run.session.execute(update(Task).where(Task.project_id == project.id).values(reset))
    project.is_synced, project.sweep_after = reading


def counts_differ(run: Run, remote: StudioProject) -> bool:
    """A cheap sign of what sends no event: all tasks deleted, predictions deleted, an import that committed late."""
    n_tasks = run.project.tally.tasks
    return remote.task_number != n_tasks or (run.orders and remote.total_predictions_number < n_tasks)


def lacks_annotations(run: Run, remote: StudioProject) -> bool:
    """A Label Studio that dies during a Submit can keep the annotation without having moved its task's updated_at."""
    n_rows = run.session.scalar(run.query().with_only_columns(func.sum(Task.n_rows)))
    return remote.total_annotations_number > (n_rows or 0)


def check_webhook(run: Run) -> None:
    """A backend added on the Model page gets a webhook without our header, and its events would be refused."""
    project, credentials = run.project, run.services.credentials
    webhook = registration.find_webhook(run.studio, project.id, project.backend_url) if project.backend_url else None
    if webhook and webhook.is_active and not registration.has_secret(webhook, credentials):
        registration.protect_webhook(run.studio, project.id, project.backend_url or "", credentials, webhook)
    project.has_webhook = bool(webhook and webhook.is_active)
