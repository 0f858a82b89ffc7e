"""Each flow of the dashboard, in Chromium, against a real Label Studio."""

import io
import re
import wave

import requests
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import update

from relabel_backend.demo.people import answer, import_tasks, labeling_config
from relabel_backend.store.models import Annotator

SECTIONS = ("", "/policy", "/tasks", "/annotators", "/expert", "/audit", "/export")
HOSTILE = '"><img src=x onerror=alert(1)>{{7*7}}'


def press(page, *keys):
    """The last key loads a page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def tab_to(page, name):
    for _ in range(80):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.activeElement.textContent + document.activeElement.id"):
            return
    raise AssertionError(f"The keyboard doesn't reach {name!r}.")


def test_connecting_from_the_list_and_disconnecting(page, lab):
    project = lab.project(4)
    page.goto("/")
    page.get_by_role("row").filter(has_text=re.compile(rf"#{project.id}\b")).get_by_role("link", name="Connect").click()
    expect(page.get_by_text("Task sampling: Sequential sampling → Uncertainty sampling")).to_be_visible()

    page.get_by_label("Budget").fill("3")
    press(page, "Enter")
    expect(page.get_by_label("Budget")).to_have_accessible_description(re.compile("leaves nothing for repeats"))
    page.get_by_label("Budget").fill("9")
    press(page, "Enter")

    expect(page.get_by_text("0 of 9 labels spent")).to_be_visible()
    assert project.settings()["sampling"] == "Uncertainty sampling"
    page.get_by_role("link", name="Policy", exact=True).click()
    page.get_by_text("Disconnect this project").click()
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("Connect it again")).to_be_visible()
    assert project.settings()["sampling"] == "Sequential sampling"


def test_the_policy_form_keeps_bad_values_previews_and_saves_by_keyboard(page, lab, crew):
    project = lab.project(0)
    pairs = [("cat", "cat"), ("dog", "dog")] * 4 + [("cat", "dog")]
    project.import_votes([{crew[n % 4]: one, crew[(n + 1) % 4]: other} for n, (one, other) in enumerate(pairs * 5)])
    page.goto(f"/projects/{project.connect(budget=200).id}/policy")
    page.get_by_label("Target accuracy").fill("0.98")
    page.get_by_label("Most labels per task").fill("lots")
    with page.expect_navigation():
        page.get_by_role("button", name="Save policy").click()

    expect(page.get_by_label("Most labels per task")).to_have_value("lots")
    expect(page.get_by_label("Most labels per task")).to_have_accessible_description(re.compile("can't be 'lots'"))
    expect(page.get_by_label("Target accuracy")).to_have_accessible_description(re.compile("such as 98"))
    expect(page.get_by_label("Target accuracy")).to_be_focused()

    page.get_by_label("Most labels per task").fill("4")
    page.get_by_label("Cost per label").fill("0.5")
    page.get_by_label("Target accuracy").fill("97.5")
    expect(page.locator("#forecast")).to_contain_text(re.compile(r"Not saved yet.*97\.5%.*\$100\.00", re.DOTALL))
    assert project.status.policy["target"] is None

    tab_to(page, "Save policy")
    press(page, "Enter")
    expect(page.get_by_text("Target accuracy: none → 97.5%")).to_be_visible()
    assert [project.status.policy[name] for name in ("target", "max_labels", "budget")] == [0.975, 4, 200]


def test_finding_a_task_and_seeing_why_it_was_asked_again(page, lab, crew, studio_url):
    project = lab.project(0)
    votes = [{crew[0]: "cat", crew[1]: "dog"}, dict.fromkeys(crew[:3], "cat")]
    disputed, agreed = project.import_votes(votes, ["A purring terrier", "A tabby"])
    page.goto(f"/projects/{project.connect().id}/tasks")
    for order in ((disputed, agreed), (agreed, disputed)):
        page.get_by_role("link", name="Confidence").click()
        expect(page.locator("tbody th a")).to_have_text([f"#{task}" for task in order])

    page.get_by_label("Search").fill("TERRIER")
    press(page, "Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name=f"#{disputed}").click()

    expect(page.get_by_role("row", name=f"{crew[1].email} dog")).to_be_visible()
    expect(page.get_by_text("Asked again: doubtful")).to_be_visible()
    link = page.get_by_role("link", name="Open in Label Studio")
    expect(link).to_have_attribute("href", f"{studio_url}/projects/{project.id}/data?task={disputed}")


def test_excluding_an_annotator_and_undoing_it(page, lab, crew):
    project = lab.project(0)
    project.import_votes([{crew[0]: "cat", crew[1]: "dog"}])
    page.goto(f"/projects/{project.connect().id}/annotators")

    for verb, n_votes in (("Exclude", 1), ("Include", 2)):
        tab_to(page, f"{verb} {crew[0].email}")
        press(page, "Enter")
        project.reconcile()
        assert project.status.votes == n_votes
        expect(page.get_by_text("Only Label Studio can stop them")).to_have_count(2 - n_votes)


def test_the_expert_queue_works_by_keyboard(page, lab, crew):
    project = lab.project(0)
    first, second = project.import_votes([{crew[0]: "cat", crew[1]: "dog"}] * 2)
    page.goto(f"/projects/{project.connect(max_labels=2).id}/expert")
    shown = page.get_by_role("link", name="Task #")

    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("has no answer")
    press(page, "s")
    expect(shown).to_have_text(f"Task #{second}")
    press(page, "1", "Enter")
    expect(page.get_by_text(f"Task #{second} decided: cat")).to_be_visible()
    expect(shown).to_have_text(f"Task #{first}")
    press(page, "u")
    expect(shown).to_have_text(f"Task #{second}")
    press(page, "2", "Enter")
    press(page, "1", "Enter")

    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    project.reconcile()
    assert [(t.label_text, t.state) for t in map(project.stored, (first, second))] == [("cat", "gold"), ("dog", "gold")]


def upload(lab, tag, name, content):
    """The address that Label Studio gives a file that is imported as a task. It serves it only to its users."""
    project = lab.project(0, config=f'<View><{tag} name="file" value="$file"/></View>')
    headers = {"Authorization": f"Token {lab.env['LABEL_STUDIO_API_KEY']}"}
    url = f"{lab.client.url}/api/projects/{project.id}/import"
    requests.post(url, files={"file": (name, content)}, headers=headers, timeout=60).raise_for_status()
    (task,) = project.remote().values()
    return task.data["file"]


def test_the_expert_sees_images_and_hears_audio_from_label_studio(page, lab, crew):
    picture, sound = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (37, 20), "teal").save(picture, "PNG")
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(2 * 8000 * 30))
    data = {"text": "Listen", "image": upload(lab, "Image", "a.png", picture.getvalue())}
    data["audio"] = upload(lab, "Audio", "a.wav", sound.getvalue())
    media = '<Image name="image" value="$image"/><Audio name="audio" value="$audio"/><Choices'
    project = lab.project(0, config=labeling_config(["cat", "dog"]).replace("<Choices", media))
    import_tasks(lab.client, project.id, [{"data": data, "annotations": [{"result": answer("cat")}]}])
    page.goto(f"/projects/{project.connect().id}/expert")

    expect(page.get_by_alt_text("The task's image")).to_have_js_property("naturalWidth", 37)
    expect(page.locator("audio")).to_have_js_property("duration", 30)
    page.keyboard.press("p")
    expect(page.locator("audio")).to_have_js_property("paused", False)


def test_a_blind_audit_from_the_draw_to_the_report(page, lab, crew, tmp_path):
    project = lab.project(0)
    project.import_votes([dict.fromkeys(crew[:2], "dog")] * 8)
    page.goto(f"/projects/{project.connect().id}")
    page.get_by_role("link", name="Start an audit").click()
    page.get_by_label("Tasks for the expert").fill("none")
    press(page, "Enter")
    expect(page.get_by_label("Tasks for the expert")).to_have_accessible_description(re.compile("whole number"))
    page.get_by_label("Tasks for the expert").fill("3")
    press(page, "Enter")

    assert page.locator("main").inner_text().count("dog") == page.locator("main").inner_text().count("cat\n") == 1
    expect(page.locator(":checked")).to_have_count(0)
    press(page, "1", "Enter")
    press(page, "b")
    expect(page.get_by_label("cat")).to_be_checked()
    for key in "221":
        press(page, key, "Enter")
    page.get_by_role("button", name="Issue the certificate").click()
    expect(page.get_by_text("3 random tasks found 2 right")).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the customer report").click()
    assert "</small> 25.0% <small>right" in download.value.path().read_text("utf-8")


def test_exporting(page, lab, crew):
    project = lab.project(1).connect()
    crew[0].submit(project.tasks[0], "dog")
    page.goto(f"/projects/{project.id}/export")
    page.get_by_label("JSON Lines").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()

    assert download.value.suggested_filename == f"project-{project.id}-labels.jsonl"
    assert '"label": "dog"' in download.value.path().read_text()


def test_users_text_stays_text_and_every_page_fits_a_phone(page, lab, crew):
    project = lab.project(0, classes=(HOSTILE, "a" * 80))
    project.change(title=HOSTILE)
    (task,) = project.import_votes([{crew[0]: HOSTILE, crew[1]: "a" * 80}], [HOSTILE + "b" * 300])
    project.connect(currency="<b>", cost_per_label=1)
    with lab.services.store.session() as session:  # Label Studio checks addresses, but other sign-ins may not.
        session.execute(update(Annotator).values(name=HOSTILE))
    page.set_viewport_size({"width": 360, "height": 700})

    for path in ("/", *(f"/projects/{project.id}{section}" for section in (*SECTIONS, f"/tasks/{task}", "/connect"))):
        assert page.goto(path).ok
        assert HOSTILE in page.locator("body").inner_text(), path
        expect(page.locator("img[src=x]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert "<img" not in project.api("GET", "/report", name_annotators=1).text
