"""What is wrong with a set-up, and how to fix it. It changes nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import requests
from sqlalchemy import select

from relabel.errors import RelabelError
from relabel.formats.config import parse_form
from relabel_backend.services import Services
from relabel_backend.store.models import Mode, Project
from relabel_backend.studio import registration

HEALTH_SECONDS = 3


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str


def examine(services: Services, project_id: int | None = None) -> Iterator[Finding]:
    """All projects in the store, or the one given. A check is left out when one that it rests on has failed."""
    full = services.store.disk_fault()
    yield Finding("Store", full is None, full or services.store.name)
    yield _try("Refits", lambda: _refits(services))
    studio = _try("Label Studio", lambda: f"{services.studio.client.url}, as {services.studio.me().email}")
    yield studio
    if not studio.ok:
        return
    with services.store.session() as session:
        projects = session.scalars(select(Project).where(Project.mode != Mode.DISCONNECTED))
        urls = {project.id: project.backend_url or services.settings.public_url for project in projects}
    if project_id is not None:
        urls = {project_id: urls.get(project_id, services.settings.public_url)}
    if not urls:
        yield _try("Address", lambda: _address(services, services.settings.public_url))
        yield _try("Service", lambda: _service(services.settings.public_url))
    for project, url in urls.items():
        yield from _examine_project(services, project, url)


def _examine_project(services: Services, project: int, url: str) -> Iterator[Finding]:
    checks: dict[str, Callable[[], str]] = {
        "question": lambda: _question(services, project),
        "address": lambda: _address(services, url),
        "backend": lambda: _backend(services, project, url),
        "webhook": lambda: _webhook(services, project, url),
        "reconcile": lambda: _last_run(services, project),
    }
    for name, check in checks.items():
        finding = _try(f"Project {project} {name}", check)
        yield finding
        if not finding.ok:
            return


def _try(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except RelabelError as error:
        return Finding(subject, False, str(error))


def _refits(services: Services) -> str:
    if services.settings.redis_url is None:
        return "in a local process, since RELABEL_REDIS_URL is not set"
    from relabel_backend.jobs.queue import NO_WORKER, connect, live_workers

    if workers := live_workers(connect(services.settings)):
        return f"on RQ; workers: {len(workers)}"
    raise RelabelError(NO_WORKER)


def _address(services: Services, url: str) -> str:
    registration.check_address(services.studio, url)
    return f"Label Studio is willing to call {url}"


def _service(url: str) -> str:
    try:
        requests.get(f"{url}/health", timeout=HEALTH_SECONDS, allow_redirects=False).raise_for_status()
    except requests.RequestException:
        raise RelabelError(
            f"Relabel doesn't answer at {url}. Start `relabel serve`, or set RELABEL_PUBLIC_URL."
        ) from None
    return f"answers at {url}"


def _question(services: Services, project: int) -> str:
    form = parse_form(services.studio.project(project).label_config or "")
    return f"{', '.join(map(repr, form.by_name))}. {form.notice or ''}".strip()


def _backend(services: Services, project: int, url: str) -> str:
    backend = registration.find_backend(services.studio, project, url)
    if backend is None:
        raise RelabelError(f"The project's Model page has no backend at {url}. Run `relabel connect {project}`.")
    if backend.state != "CO":
        raise registration.explain_failure(url, (backend.error_message or "") if backend.state == "ER" else "")
    return "Label Studio reaches Relabel"


def _webhook(services: Services, project: int, url: str) -> str:
    webhook = registration.find_webhook(services.studio, project, url)
    if webhook is None:
        problem = "is missing"
    elif not webhook.is_active or not webhook.send_for_all_actions:
        problem = "is switched off, for some events or all"
    elif not registration.has_secret(webhook, services.credentials):
        problem = "lacks its secret header"
    else:
        return "in place"
    raise RelabelError(f"The webhook {problem}, so Relabel reacts seconds late. Run `relabel connect {project}` again.")


def _last_run(services: Services, project_id: int) -> str:
    with services.store.session() as session:
        project = session.get(Project, project_id)
    if project is None or project.mode == Mode.DISCONNECTED:
        raise RelabelError("This store doesn't follow the project. Set RELABEL_DATA_DIR as it is for `relabel serve`.")
    if project.fault or project.fit.error:
        raise RelabelError(project.fault or f"The last refit failed. {project.fit.error}")
    return project.mode
