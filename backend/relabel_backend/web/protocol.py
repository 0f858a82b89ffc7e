"""The routes that Label Studio calls. Their bodies hold tokens, and are never logged or stored."""

import json
from typing import Any

from flask import Blueprint, request

from relabel.errors import RelabelError
from relabel_backend.backend import MLBackend
from relabel_backend.credentials import PROJECT_HEADER
from relabel_backend.studio.api import MODEL_VERSION

Json = dict[str, Any]


def routes(backend: MLBackend) -> Blueprint:
    protocol = Blueprint("protocol", __name__)

    @protocol.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @protocol.post("/setup")
    def setup() -> Json:
        body = json_body()
        backend.setup(body.get("project"), body.get("schema"), body.get("extra_params"), request.url_root.rstrip("/"))
        return {"model_version": MODEL_VERSION}

    @protocol.post("/predict")
    def predict() -> Json:
        body = json_body()
        return {"results": backend.predict(body.get("project"), body.get("tasks"))}

    @protocol.post("/webhook")
    def webhook() -> Json:
        body = json_body()
        backend.notify(body.get("project") or request.headers.get(PROJECT_HEADER), body.get("action"))
        return {"status": "ok"}

    @protocol.get("/versions")
    def versions() -> Json:
        return {"versions": [MODEL_VERSION]}

    return protocol


def json_body() -> Json:
    try:
        body = json.loads(request.get_data())
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RelabelError("Send a JSON object as the body, nested less than about 1,000 levels deep.")
    return body
