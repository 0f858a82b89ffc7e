"""The Flask application."""

import time
from datetime import timedelta

from flask import Flask, Response, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from relabel.errors import RelabelError
from relabel.policy import BadValues
from relabel_backend.backend import MLBackend
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.metrics import REQUEST_SECONDS
from relabel_backend.services import Services
from relabel_backend.store.database import StoreError
from relabel_backend.store.projects import Missing
from relabel_backend.studio.client import StudioError
from relabel_backend.web import api, auth, monitor, pages, protocol, review_pages
from relabel_backend.web.templating import set_up

MAX_BODY_BYTES = 1 << 20  # The protocol's routes take more.
MAX_REASON_CHARACTERS = 400
SESSION_DAYS = 14
STATUSES = {Missing: 404, StudioError: 502, StoreError: 503}

# Nothing from other hosts, no inline script or style, and no framing.
CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


def create_app(services: Services, scheduler: Scheduler) -> Flask:
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        SECRET_KEY=services.credentials.derive("session"),
        SESSION_COOKIE_NAME="relabel_session",  # Ports share cookies, and Label Studio is often on the same host.
        SESSION_COOKIE_PATH=services.settings.path_prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=services.settings.public_url.startswith("https:"),
        PERMANENT_SESSION_LIFETIME=timedelta(days=SESSION_DAYS),
    )
    app.extensions["relabel"] = services
    app.extensions["sign-in attempts"] = attempts = auth.Attempts()
    set_up(app.jinja_env)
    app.jinja_env.globals["form_token"] = auth.form_token

    @app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def finish(response: Response) -> Response:
        project_id = (request.view_args or {}).get("project_id")
        if project_id and request.method not in auth.SAFE_METHODS and response.status_code < 400:
            scheduler.wake(project_id)  # A person changed something that reconcile has to act on.
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
        route = request.url_rule.rule if request.url_rule else "unknown"
        REQUEST_SECONDS.labels(route, response.status_code).observe(time.perf_counter() - g.started)
        return response

    app.before_request(auth.guard(services.credentials, attempts))
    for_programs = protocol.routes(MLBackend(services, scheduler)), monitor.routes(scheduler), api.routes
    for routes in (*for_programs, pages.routes, review_pages.routes):
        app.register_blueprint(routes)
    app.register_error_handler(RelabelError, _refuse)
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    app.register_error_handler(HTTPException, lambda error: _error(error.description, error.code))
    return app


def _refuse(error: RelabelError) -> Response:
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 400)
    response = _error(str(error), status, **({"fields": error.problems} if isinstance(error, BadValues) else {}))
    if request.blueprint == "protocol":
        # Of a backend's error, Label Studio shows only the status line. So the message goes there too.
        printable = "".join(c if " " <= c <= "~" and c not in "<>&" else " " for c in str(error))
        response.status = f"{status} {' '.join(printable.split())[:MAX_REASON_CHARACTERS]}"
    return response


def _too_large(_: Exception) -> Response:
    return _error(f"The request is too large. Send at most {(request.max_content_length or 0) >> 20} MB.", 413)


def _error(message: str, status: int, **more: object) -> Response:
    if auth.is_page() or (request.blueprint is None and request.accept_mimetypes.best == "text/html"):
        return make_response(render_template("error.html", message=message, status=status), status)
    return make_response(jsonify(error=message, **more), status)
