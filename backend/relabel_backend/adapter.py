"""Relabel as a model class, for teams that host their backends with `label-studio-ml` 1.0.9 or 2.x.

    from label_studio_ml.api import init_app
    from relabel_backend.adapter import RelabelModel

    app = init_app(model_class=RelabelModel)

That server hands a model different things in each version, so the project and its config are read from the request.
"""

import threading
from functools import cache
from typing import Any

from flask import request
from label_studio_ml.api import _server
from label_studio_ml.model import LabelStudioMLBase

from relabel.errors import RelabelError
from relabel_backend.backend import MLBackend
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.studio.records import MODEL_VERSION
from relabel_backend.web import auth, protocol

_starting = threading.Lock()


class RelabelModel(LabelStudioMLBase):  # type: ignore[misc]
    def setup(self) -> None:
        """Only 2.x calls this."""
        self.set("model_version", MODEL_VERSION)

    def predict(self, tasks: list[dict[str, Any]], **_: Any) -> list[Any]:
        return _running()[1].predict(protocol.json_body().get("project"), tasks)

    def fit(self, *_: Any, **__: Any) -> dict[str, Any]:
        """Asks for a refit, and doesn't wait for it."""
        _running()[1].notify(protocol.json_body().get("project"), "START_TRAINING")
        return {}


@cache
def _running() -> tuple[Services, MLBackend]:
    """Started by the first request and not by the import, since threads don't survive a server's fork."""
    services = Services(Settings.load())
    scheduler = Scheduler.of(services)
    scheduler.start()
    return services, MLBackend(services, scheduler)


def _before_request() -> Any:
    """Adds the sign-in that the host lacks, and takes events away from it.

    1.0.9 would start a process for each event and save its body, with its tokens. 2.x drops most kinds of event.
    """
    request.max_content_length = protocol.MAX_BODY_BYTES
    try:
        with _starting:
            services, backend = _running()
        if request.path != "/health" and not auth.is_label_studio(services.credentials):
            return {"error": "Use Basic authentication, with the password that `relabel password` prints."}, 401
        if request.path == "/setup":
            protocol.take_setup(backend)
        return protocol.take_event(backend) if request.path == "/webhook" else None
    except RelabelError as error:
        return {"error": str(error)}, 400


_server.before_request_funcs[None].insert(0, _before_request)  # Before the host reads the body to log it.
