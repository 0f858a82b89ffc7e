import csv
import hashlib
import io

import pytest

from relabel.policy import Reason

pytestmark = pytest.mark.both_databases


@pytest.fixture
def project(lab, crew):
    """A team that agrees on everything, and calls every bird a dog."""
    project = lab.project(0, classes=("cat", "dog", "bird"))
    texts = ["a cat", "a bird"] * 30
    tasks = project.import_votes([dict.fromkeys(crew[:3], "cat" if t == "a cat" else "dog") for t in texts], texts)
    project.truth = {task: text.split()[1] for task, text in zip(tasks, texts, strict=True)}
    return project.connect(budget=400, target=0.9)


def answer_all(project, leave_out=0):
    items = project.api("GET", "/audits/open").json()["items"]
    for item in items[leave_out:]:
        assert project.api(
            "PUT", f"/audits/open/{item['position']}", {"label": project.truth[item["exhibit"]["task"]]}
        ).ok
    return [item["exhibit"]["task"] for item in items]


def test_an_audit_finds_a_shared_mistake_and_corrects_what_the_target_stops_on(project):
    assert (project.status.estimated_accuracy > 0.95, project.status.stop) == (True, Reason.TARGET_REACHED)
    project.api("POST", "/audits", {"n": 40})
    drawn = answer_all(project)
    project.reconcile()
    assert Reason.EXPERT not in project.status.reasons, "answers become gold only with the certificate"

    certificate = project.api("POST", "/audits/open/certify").json()["certificate"]
    project.reconcile()

    assert certificate["n_right"] == sum(project.truth[task] == "cat" for task in drawn)
    assert certificate["lower"] < certificate["estimate"] < 0.8
    assert project.status.reasons[Reason.EXPERT] == 40
    assert project.status.is_corrected
    assert project.status.estimated_accuracy < 0.93
    assert project.status.stop != Reason.TARGET_REACHED

    corrected = project.status.estimated_accuracy
    project.api("POST", "/audits", {"n": 1})
    answer_all(project)
    project.api("POST", "/audits/open/certify")
    assert project.status.estimated_accuracy == corrected, "a tiny audit undoes no large one"


def test_an_open_audit_hides_labels_everywhere_and_gives_no_partial_certificate(project):
    project.api("POST", "/audits", {"n": 10})
    drawn = answer_all(project, leave_out=1)

    assert "dog" not in str([item["exhibit"]["texts"] for item in project.api("GET", "/audits/open").json()["items"]])
    assert not set(drawn) & {row["task"] for row in project.api("GET", "/tasks").json()["tasks"]}
    assert "must stay blind" in project.api("GET", f"/tasks/{drawn[0]}").json()["error"]
    assert project.api("GET", "/audits/1/labels").status_code == 404
    assert project.api("GET", "/audits").json()["audits"][0]["n_right"] is None
    assert "1 of the 10 tasks have no answer" in project.api("POST", "/audits/open/certify").json()["error"]


def test_every_draw_stays_on_record_and_in_the_report(project, crew, lab, tmp_path):
    project.api("POST", "/audits", {"n": 10})
    assert "An audit is open" in project.api("POST", "/audits", {"n": 10}).json()["error"]
    answer_all(project, leave_out=4)
    assert "abandoned, with 6 answered" in lab.cli("audit", "abandon", project.id).stdout
    project.api("POST", "/audits", {"n": 10})
    answer_all(project)
    project.api("POST", "/audits/open/certify")

    assert lab.cli("report", project.id, "-o", tmp_path / "report.html").exit_code == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in page for text in ("Abandoned after 6 answers", "Certified", "Krippendorff", "at least"))
    assert not any(text in page for text in ("simulated-", "<script", "<link", " src=", " href=", "url("))
    assert crew[0].email not in project.api("GET", "/report", name_annotators="false").text
    assert crew[0].email in lab.cli("report", project.id, "--name-annotators").stdout


def test_the_certificate_is_about_the_frozen_labels_whatever_happens_later(project, lab):
    project.api("POST", "/audits", {"n": 60})
    for action in ("delete_tasks_annotations", "delete_tasks"):
        body = {"selectedItems": {"all": False, "included": project.tasks[:20]}}
        lab.client.write("POST", f"/api/dm/actions?id={action}&project={project.id}", body)
    project.reconcile()
    answer_all(project)

    record = project.api("POST", "/audits/open/certify").json()
    project.reconcile()
    frozen = project.api("GET", "/audits/1/labels").content
    assert (record["certificate"]["lower"], record["certificate"]["upper"]) == (0.5, 0.5)
    assert hashlib.sha256(frozen).hexdigest() == record["digest"]
    assert frozen.decode().splitlines()[:3] == ["task,label", f"{project.tasks[0]},cat", f"{project.tasks[1]},dog"]


def test_an_expert_can_answer_in_a_spreadsheet(project, lab, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert "5 points needs about" in lab.cli("audit", "list", project.id).stdout
    assert lab.cli("audit", "draw", project.id, "-n", 12, "-o", sheet).exit_code == 0
    header, *rows = csv.reader(io.StringIO(sheet.read_text()))
    assert header == ["task", "shown: text", "options: label", "answer: label"]

    def fill(answers):
        lines = [["My audit"], [], ["Task", "Answer: Label"], *zip((row[0] for row in rows), answers, strict=True)]
        sheet.write_text("\r\n".join(";".join(line) for line in lines), "utf-8-sig")
        return lab.cli("audit", "certify", project.id, sheet)

    truth = [project.truth[int(row[0])].title() for row in rows]
    assert f"Task {rows[0][0]}: 'fish' doesn't answer" in fill(["fish", *truth[1:]]).stderr
    assert "1 of the 12 tasks have no answer" in fill(["", *truth[1:]]).stderr
    assert f": {truth.count('Cat')} right" in fill(truth).stdout
