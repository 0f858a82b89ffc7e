"""What the pages and the JSON API share."""

import io
from collections.abc import Mapping
from typing import Any, TypeVar

from flask import current_app, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug import Response
from werkzeug.local import LocalProxy

from relabel.formats.writers import WRITERS, find_format
from relabel.policy import BadValues
from relabel_backend.manager import audits
from relabel_backend.manager.export import export, refresh
from relabel_backend.manager.report import report
from relabel_backend.media import Media
from relabel_backend.services import Services

Model = TypeVar("Model", bound=BaseModel)

services: Services = LocalProxy(lambda: current_app.extensions["relabel"])  # type: ignore[assignment]


class _Switches(BaseModel):
    stored: bool = False
    name_annotators: bool = False


def parse(shape: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return shape.model_validate({name: value for name, value in values.items() if value != ""})
    except ValidationError as error:
        raise BadValues({str(p["loc"][0]): f"{p['loc'][0]}: {p['msg']}." for p in error.errors()}) from None


def send_labels(project_id: int) -> Response:
    """`format` and `method` come from the query. `stored` skips reading Label Studio first."""
    writer = WRITERS[find_format(None, request.args.get("format"))]
    if not parse(_Switches, request.args).stored:
        refresh(services, project_id)
    table = export(services, project_id, request.args.get("method", "auto"), writer).table
    return _download(writer.encode(table), writer.media_type, f"project-{project_id}-labels{writer.suffix}")


def send_report(project_id: int) -> Response:
    page = report(services, project_id, name_annotators=parse(_Switches, request.args).name_annotators)
    return _download(page.encode(), "text/html", f"project-{project_id}-report.html")


def send_frozen_labels(project_id: int, number: int) -> Response:
    name = f"project-{project_id}-audit-{number}.csv"
    return _download(audits.frozen_labels(services, project_id, number), "text/csv", name)


def send_media(media: Media) -> Response:
    """An SVG that is opened by itself could run a script, and the sandbox keeps that from being ours."""
    response = send_file(io.BytesIO(media.content), media.media_type)
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    return response


def _download(content: bytes, media_type: str, name: str) -> Response:
    return send_file(io.BytesIO(content), media_type, as_attachment=True, download_name=name)
