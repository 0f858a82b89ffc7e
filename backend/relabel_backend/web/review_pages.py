"""The pages on which an expert answers tasks: one task, the expert queue, and the audit."""

from typing import Any

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue as Reply

from relabel.errors import RelabelError
from relabel_backend.manager import audits, expert, tasks
from relabel_backend.store.projects import Missing
from relabel_backend.web import common
from relabel_backend.web.common import services
from relabel_backend.web.pages import PROJECT, project_page

routes = Blueprint("review", __name__, url_prefix=PROJECT)
ANSWER = "answer:"  # Before a question's name, which could be that of any other field

routes.add_url_rule("/audits/<int:number>/labels", view_func=common.send_frozen_labels)


def _submitted() -> dict[str, Any]:
    return {name.removeprefix(ANSWER): values for name, values in request.form.lists() if name.startswith(ANSWER)}


def _decide(project_id: int, task_id: int) -> str | None:
    """Store or undo the posted ruling. Returns what is wrong with it."""
    try:
        if "undo" in request.form:
            expert.undo_ruling(services, project_id, task_id)
        else:
            expert.rule(services, project_id, task_id, _submitted())
    except Missing:
        raise
    except RelabelError as error:
        return str(error)
    return None


@routes.route("/tasks/<int:task_id>", methods=["GET", "POST"])
def task(project_id: int, task_id: int) -> Reply:
    problem = _decide(project_id, task_id) if request.method == "POST" else None
    if request.method == "POST" and not problem:
        flash("The decision is undone." if "undo" in request.form else "Decided. Your answer is this task's label.")
        return redirect(request.script_root + request.path)
    detail = tasks.task_detail(services, project_id, task_id)
    page = project_page("task.html", project_id, task=detail, chosen=_submitted(), problem=problem)
    return page, 400 if problem else 200


@routes.get("/tasks/<int:task_id>/files/<int:file>")
def task_file(project_id: int, task_id: int, file: int) -> Reply:
    return common.send_media(tasks.task_file(services, project_id, task_id, file))


@routes.route("/expert", methods=["GET", "POST"])
def queue(project_id: int) -> Reply:
    skipped, task_id = request.args.get("skipped", 0, int), request.values.get("task", type=int)
    problem = _decide(project_id, task_id or 0) if request.method == "POST" else None
    if request.method == "POST" and not problem:
        again = task_id if "undo" in request.form else None
        return redirect(url_for(".queue", project_id=project_id, skipped=skipped or None, task=again))
    waiting = expert.expert_queue(services, project_id, skipped)
    shown = tasks.task_detail(services, project_id, task_id) if task_id else waiting.task
    page = project_page("expert.html", project_id, queue=waiting, task=shown, chosen=_submitted(), problem=problem)
    return page, 400 if problem else 200


@routes.route("/audit", methods=["GET", "POST"])
def audit(project_id: int) -> Reply:
    problems = {}
    if request.method == "POST":
        try:
            if (n := request.form.get("n", type=int)) is None:
                raise RelabelError("Give a whole number of tasks, such as 100.")
            audits.draw(services, project_id, n)
            return redirect(url_for(".audit_item", project_id=project_id, position=1))
        except RelabelError as error:
            problems["n"] = str(error)
    records = audits.list_audits(services, project_id)
    current = next((record for record in records if record.state == "open"), None)
    page = project_page(
        "audit.html",
        project_id,
        audits=records,
        current=current,
        position=current and audits.next_position(services, project_id),
        sizes={} if current else audits.sample_sizes(services, project_id),
        fields=request.form,
        problems=problems,
    )
    return page, 400 if problems else 200


@routes.route("/audit/<int:position>", methods=["GET", "POST"])
def audit_item(project_id: int, position: int) -> Reply:
    (item,), problem = audits.items(services, project_id, position), None
    if request.method == "POST":
        try:
            audits.answer(services, project_id, {position: _submitted()})
            following = audits.next_position(services, project_id, position)
            return redirect(
                url_for(".audit_item" if following else ".audit", project_id=project_id, position=following)
            )
        except RelabelError as error:
            problem = str(error)
    current, chosen = audits.list_audits(services, project_id)[-1], _submitted() or item.answer or {}
    page = project_page("audit_item.html", project_id, audit=current, item=item, chosen=chosen, problem=problem)
    return page, 400 if problem else 200


@routes.get("/audit/<int:position>/files/<int:file>")
def audit_file(project_id: int, position: int, file: int) -> Reply:
    return common.send_media(audits.item_file(services, project_id, position, file))


@routes.post("/audit/close")
def close_audit(project_id: int) -> Reply:
    if "abandon" in request.form:
        audits.abandon(services, project_id)
        flash("The audit is abandoned. It stays on record, also in the report.")
    else:
        audits.certify(services, project_id)
    return redirect(url_for(".audit", project_id=project_id))
