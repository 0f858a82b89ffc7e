"""The manager's pages."""

import re
from typing import Any

from flask import Blueprint, current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue as Reply

from relabel.errors import RelabelError
from relabel.formats.writers import WRITERS
from relabel.policy import BadValues, Policy
from relabel.priority import STRATEGIES
from relabel_backend.manager import annotators, connection, outlook, overview, tasks
from relabel_backend.manager.status import NOTHING_TO_LEARN, current_fault, task_counts
from relabel_backend.store.projects import find_project
from relabel_backend.web import common, policy_form
from relabel_backend.web.common import parse, services

routes = Blueprint("pages", __name__)
PROJECT = "/projects/<int:project_id>"
SOURCE = "dashboard"

routes.add_url_rule(f"{PROJECT}/export/labels", view_func=common.send_labels)
routes.add_url_rule(f"{PROJECT}/export/report", view_func=common.send_report)


def project_page(template: str, project_id: int, **values: Any) -> str:
    with services.store.session() as store:
        project = find_project(store, project_id)
        return render_template(template, project=project, fault=current_fault(services, project), **values)


@routes.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> Reply:
    if request.method == "GET":
        return render_template("sign_in.html", problems={})
    if not current_app.extensions["sign-in attempts"].check(request.form.get("secret", ""), services.credentials):
        return render_template("sign_in.html", problems={"secret": "That is not the secret. Copy it again."}), 401
    session.clear()
    session["signed_in"] = session.permanent = True
    path = request.args.get("next", "")
    return redirect(request.script_root + path if re.fullmatch(r"/projects/[!-~]*", path) else url_for(".projects"))


@routes.post("/sign-out")
def sign_out() -> Reply:
    session.clear()
    return redirect(url_for(".sign_in"))


@routes.get("/")
def projects() -> Reply:
    return render_template("projects.html", found=overview.list_projects(services))


@routes.route(f"{PROJECT}/connect", methods=["GET", "POST"])
def connect(project_id: int) -> Reply:
    problems: dict[str, str] = {}
    if request.method == "POST":
        try:
            changes = policy_form.to_changes(request.form, Policy(), has_boxes=False)
            connection.connect(services, project_id, services.settings.public_url, changes, SOURCE)
            flash('Connected. Annotators press "Label All Tasks" as before.')
            return redirect(url_for(".project", project_id=project_id))
        except RelabelError as error:
            problems = error.problems if isinstance(error, BadValues) else {"form": str(error)}
    plan = connection.plan(services, project_id)
    return render_template("connect.html", plan=plan, fields=request.form, problems=problems), 400 if problems else 200


@routes.post(f"{PROJECT}/disconnect")
def disconnect(project_id: int) -> Reply:
    connection.disconnect(services, project_id)
    flash("Disconnected. The project has its own settings again, and its labels can still be exported.")
    return redirect(url_for(".project", project_id=project_id))


@routes.get(PROJECT)
def project(project_id: int) -> Reply:
    view = overview.overview(services, project_id)
    said_elsewhere = (NOTHING_TO_LEARN, f"{view.status.outlook.headline} {view.status.outlook.detail}")
    notices = [notice for notice in view.status.notices if notice not in said_elsewhere]
    return project_page("overview.html", project_id, view=view, notices=notices)


@routes.route(f"{PROJECT}/policy", methods=["GET", "POST"])
def policy(project_id: int) -> Reply:
    with services.store.session() as store:
        current = find_project(store, project_id).policy
    changes: dict[str, Any] = {}
    problems: dict[str, str] = {}
    if request.method == "POST":
        try:
            changes = policy_form.to_changes(request.form, current)
        except BadValues as error:
            problems = error.problems
    if "save" in request.form and not problems:
        connection.change_policy(services, project_id, changes, SOURCE)
        flash("The policy is saved.")
        return redirect(url_for(".policy", project_id=project_id))
    page = project_page(
        "policy.html",
        project_id,
        fields=request.form or policy_form.to_fields(current),
        problems=problems,
        typed=current.changed(changes),
        is_saved=current.changed(changes) == current,
        outlook=None if problems else outlook.preview(services, project_id, changes),
        history=overview.policy_history(services, project_id),
        labels=policy_form.LABELS,
        strategies=[(name, name) for name in STRATEGIES],
    )
    return page, 400 if problems else 200


@routes.get(f"{PROJECT}/tasks")
def task_list(project_id: int) -> Reply:
    search = parse(tasks.Search, request.args)
    found, counts = tasks.find_tasks(services, project_id, search), task_counts(services, project_id)
    return project_page("tasks.html", project_id, search=search, found=found, counts=counts)


@routes.get(f"{PROJECT}/annotators")
def team(project_id: int) -> Reply:
    return project_page("annotators.html", project_id, members=annotators.list_members(services, project_id))


@routes.post(f"{PROJECT}/annotators/<int:annotator_id>")
def exclude(project_id: int, annotator_id: int) -> Reply:
    excluded = "exclude" in request.form
    annotators.set_excluded(services, project_id, annotator_id, excluded)
    flash(
        "Excluded. Their votes no longer count, and their tasks are asked again."
        if excluded
        else "Their votes count again."
    )
    return redirect(url_for(".team", project_id=project_id))


@routes.get(f"{PROJECT}/export")
def export(project_id: int) -> Reply:
    return project_page("export.html", project_id, writers=WRITERS)
