"""Relabel's entry on a project's Model page, and its webhook."""

from relabel.errors import RelabelError
from relabel_backend.credentials import PROJECT_HEADER, USER, WEBHOOK_HEADER, Credentials
from relabel_backend.studio.api import Studio
from relabel_backend.studio.client import Refused, StudioError
from relabel_backend.studio.records import Backend, Webhook

TITLE = "Relabel"


def check_address(studio: Studio, url: str) -> None:
    """Fail unless Label Studio would call `url`, both as a backend and as a webhook.

    Each probe lacks the project, so Label Studio validates the address, refuses, and saves nothing. A real attempt at
    a blocked address can leave a backend behind with no webhook.
    """
    for kind in ("ml", "webhooks"):
        try:
            studio.save(kind, None, {"url": url, "project": "none"})
        except StudioError as refusal:
            if "resolve hostname" in refusal.detail:
                raise _unreachable(url, refusal.detail) from None
            if refusal.status == 403:
                raise RelabelError(
                    f"Label Studio refuses to call the private address {url}. Start Label Studio with "
                    f"ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false. It said: {refusal.detail}"
                ) from None
            if "url:" in refusal.detail:
                raise RelabelError(
                    f"Label Studio sends no webhooks to {url}: a host name needs a dot. Use an IP address, or give "
                    "the container an alias such as relabel.internal, and set RELABEL_PUBLIC_URL to it."
                ) from None
            if refusal.status != 400:
                raise


def register(studio: Studio, project: int, url: str, credentials: Credentials) -> None:
    """Add or repair the backend and its webhook."""
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": USER, "basic_auth_pass": credentials.backend_password}
    existing = find_backend(studio, project, url)
    try:
        title = {} if existing else {"title": TITLE}
        studio.save("ml", existing, {"project": project, "url": url} | title | login)
    except Refused as refusal:
        raise explain_failure(url, refusal.detail) from None
    protect_webhook(studio, project, url, credentials, find_webhook(studio, project, url))


def unregister(studio: Studio, project: int, url: str) -> None:
    if webhook := find_webhook(studio, project, url):
        studio.delete(webhook)
    if backend := find_backend(studio, project, url):
        studio.delete(backend)


def find_backend(studio: Studio, project: int, url: str) -> Backend | None:
    return next((backend for backend in studio.backends(project) if backend.url.rstrip("/") == url), None)


def find_webhook(studio: Studio, project: int, url: str) -> Webhook | None:
    return next((webhook for webhook in studio.webhooks(project) if webhook.url == f"{url}/webhook"), None)


def has_secret(webhook: Webhook, credentials: Credentials) -> bool:
    return webhook.headers.get(WEBHOOK_HEADER) == credentials.webhook_secret


def protect_webhook(studio: Studio, project: int, url: str, credentials: Credentials, existing: Webhook | None) -> None:
    """Without a payload, an event carries no tokens and delays Submit less. A header names the project."""
    headers = {WEBHOOK_HEADER: credentials.webhook_secret, PROJECT_HEADER: str(project)}
    fields = {"is_active": True, "send_for_all_actions": True, "send_payload": False, "headers": headers}
    studio.save("webhooks", existing, {"project": project, "url": f"{url}/webhook"} | fields)


def explain_failure(url: str, said: str) -> RelabelError:
    """Why Label Studio's call to the backend at `url` failed, from what Label Studio `said`."""
    if "401" in said:
        return RelabelError(
            f"The Relabel at {url} has another secret. Give `relabel serve` and this command the same "
            "RELABEL_DATA_DIR and RELABEL_SECRET, then run `relabel connect` again."
        )
    if "health check failed" in said or not said:
        return _unreachable(url, "")
    return RelabelError(f"Label Studio could not set up the backend at {url}. It said: {said}")


def _unreachable(url: str, said: str) -> RelabelError:
    return RelabelError(
        f"Label Studio can't reach Relabel at {url}. Start `relabel serve`, or set RELABEL_PUBLIC_URL to the address "
        "as Label Studio sees it. If Label Studio runs in a container, localhost is that container itself: use "
        f"http://host.docker.internal:9090 with `relabel serve --host 0.0.0.0`. {said}".strip()
    )
