"""The routes that Label Studio calls. Their bodies hold tokens, and are never logged or stored."""

import json
from typing import Any

from flask import Blueprint, request

from relabel.errors import RelabelError
from relabel_backend.backend import MLBackend
from relabel_backend.credentials import PROJECT_HEADER
from relabel_backend.studio.records import MODEL_VERSION

Json = dict[str, Any]

MAX_BODY_BYTES = 64 << 20  # /predict repeats every task that it asks about, with its annotations.
MAX_VALUES = 2_000_000  # A value takes 3 bytes in a body, and up to 200 in memory.


def routes(backend: MLBackend) -> Blueprint:
    protocol = Blueprint("protocol", __name__)

    @protocol.before_request
    def allow_large_bodies() -> None:
        request.max_content_length = MAX_BODY_BYTES

    @protocol.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @protocol.post("/setup")
    def setup() -> Json:
        return take_setup(backend)

    @protocol.post("/predict")
    def predict() -> Json:
        body = json_body()
        return {"results": backend.predict(body.get("project"), body.get("tasks"))}

    @protocol.post("/webhook")
    def webhook() -> Json:
        return take_event(backend)

    @protocol.get("/versions")
    def versions() -> Json:
        return {"versions": [MODEL_VERSION]}

    return protocol


def take_setup(backend: MLBackend) -> Json:
    body = json_body()
    backend.setup(body.get("project"), body.get("schema"), body.get("extra_params"), request.url_root.rstrip("/"))
    return {"model_version": MODEL_VERSION}


def take_event(backend: MLBackend) -> Json:
    body = json_body()
    backend.notify(body.get("project") or request.headers.get(PROJECT_HEADER), body.get("action"))
    return {"status": "ok"}


def json_body() -> Json:
    data = request.get_data()
    if sum(map(data.count, b",[{")) > MAX_VALUES:
        raise RelabelError(f"The body holds more than {MAX_VALUES:,} values. Send fewer tasks at a time.")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RelabelError("Send a JSON object as the body, nested less than about 1,000 levels deep.")
    return body
