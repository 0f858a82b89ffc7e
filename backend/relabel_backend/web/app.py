"""The Flask application."""

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from relabel.errors import RelabelError
from relabel_backend.backend import MLBackend
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.services import Services
from relabel_backend.web import auth, protocol

MAX_BODY_BYTES = 64 << 20  # /predict repeats every task that it asks about, with its annotations.
MAX_REASON_CHARACTERS = 400


def create_app(services: Services, scheduler: Scheduler) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(auth.guard(services.credentials))
    app.register_blueprint(protocol.routes(MLBackend(services, scheduler)))
    app.register_error_handler(RelabelError, _refuse)
    app.register_error_handler(HTTPException, _as_json)
    return app


def _refuse(error: RelabelError) -> Response:
    """Of a backend's error, Label Studio shows only the status line. So the message goes there too."""
    response = jsonify(error=str(error))
    printable = "".join(c if " " <= c <= "~" and c not in "<>&" else " " for c in str(error))
    response.status = f"400 {' '.join(printable.split())[:MAX_REASON_CHARACTERS]}"
    return response


def _as_json(error: HTTPException) -> tuple[Response, int]:
    return jsonify(error=error.description), error.code or 500
