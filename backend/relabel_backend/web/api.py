"""The JSON API. Whatever a page does, a route here does with the same function."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, StrictBool, StrictInt

from relabel_backend.manager import annotators, audits, connection, expert, outlook, overview, tasks
from relabel_backend.manager.status import project_status
from relabel_backend.web import common
from relabel_backend.web.common import parse, services
from relabel_backend.web.protocol import json_body

routes = Blueprint("api", __name__, url_prefix="/api/projects")
PROJECT = "/<int:project_id>"
SOURCE = "API"

routes.add_url_rule(f"{PROJECT}/export", view_func=common.send_labels)
routes.add_url_rule(f"{PROJECT}/report", view_func=common.send_report)
routes.add_url_rule(f"{PROJECT}/audits/<int:number>/labels", view_func=common.send_frozen_labels)


class _Exclusion(BaseModel):
    excluded: StrictBool


class _Draw(BaseModel):
    n: StrictInt


@routes.get("")
def projects() -> Response:
    return jsonify(overview.list_projects(services))


@routes.get(PROJECT)
def project(project_id: int) -> dict[str, Any]:
    whole = asdict(overview.overview(services, project_id))
    return dict(whole.pop("status") | whole)


@routes.post(f"{PROJECT}/connect")
def connect(project_id: int) -> Response:
    changed = connection.connect(services, project_id, services.settings.public_url, json_body(), SOURCE)
    return jsonify(changed_settings=changed)


@routes.post(f"{PROJECT}/disconnect")
def disconnect(project_id: int) -> Response:
    connection.disconnect(services, project_id)
    return jsonify(project_status(services, project_id))


@routes.route(f"{PROJECT}/policy", methods=["GET", "PATCH"])
def policy(project_id: int) -> Response:
    if request.method == "PATCH":
        connection.change_policy(services, project_id, json_body(), SOURCE)
    current = project_status(services, project_id).policy
    return jsonify(policy=current, history=overview.policy_history(services, project_id))


@routes.post(f"{PROJECT}/forecast")
def forecast(project_id: int) -> Response:
    return jsonify(outlook.preview(services, project_id, json_body()))


@routes.get(f"{PROJECT}/tasks")
def find_tasks(project_id: int) -> Response:
    return jsonify(tasks.find_tasks(services, project_id, parse(tasks.Search, request.args)))


@routes.get(f"{PROJECT}/tasks/<int:task_id>")
def task(project_id: int, task_id: int) -> Response:
    return jsonify(tasks.task_detail(services, project_id, task_id))


@routes.route(f"{PROJECT}/tasks/<int:task_id>/ruling", methods=["PUT", "DELETE"])
def ruling(project_id: int, task_id: int) -> Response:
    if request.method == "PUT":
        expert.rule(services, project_id, task_id, json_body())
    else:
        expert.undo_ruling(services, project_id, task_id)
    return task(project_id, task_id)


@routes.get(f"{PROJECT}/expert")
def expert_queue(project_id: int) -> Response:
    return jsonify(expert.expert_queue(services, project_id, request.args.get("skipped", 0, int)))


@routes.get(f"{PROJECT}/annotators")
def members(project_id: int) -> Response:
    return jsonify(annotators=annotators.list_members(services, project_id))


@routes.patch(f"{PROJECT}/annotators/<int:annotator_id>")
def exclude(project_id: int, annotator_id: int) -> Response:
    annotators.set_excluded(services, project_id, annotator_id, parse(_Exclusion, json_body()).excluded)
    return members(project_id)


@routes.get(f"{PROJECT}/audits")
def list_audits(project_id: int) -> Response:
    margins = tuple(request.args.getlist("margin", float)[:10]) or audits.MARGINS
    sizes = [{"margin": margin, "n": n} for margin, n in audits.sample_sizes(services, project_id, margins).items()]
    return jsonify(audits=audits.list_audits(services, project_id), sample_sizes=sizes)


@routes.post(f"{PROJECT}/audits")
def draw_audit(project_id: int) -> Response:
    return jsonify(audits.draw(services, project_id, parse(_Draw, json_body()).n))


@routes.get(f"{PROJECT}/audits/open")
def audit_items(project_id: int) -> Response:
    return jsonify(items=audits.items(services, project_id))


@routes.put(f"{PROJECT}/audits/open/<int:position>")
def answer_audit(project_id: int, position: int) -> Response:
    audits.answer(services, project_id, {position: json_body()})
    return jsonify(next_position=audits.next_position(services, project_id, position))


@routes.post(f"{PROJECT}/audits/open/certify")
def certify_audit(project_id: int) -> Response:
    return jsonify(audits.certify(services, project_id))


@routes.post(f"{PROJECT}/audits/open/abandon")
def abandon_audit(project_id: int) -> Response:
    return jsonify(audits.abandon(services, project_id))
