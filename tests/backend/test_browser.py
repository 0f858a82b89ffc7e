"""What an annotator sees in Label Studio's own pages."""

from playwright.sync_api import expect

from relabel_backend.demo.people import import_tasks
from tests.harness import open_in_label_studio
from tests.servers import eventually


def test_a_second_annotator_gets_the_task_ranked_first_and_sees_no_answer(lab, crew, browser, tmp_path):
    a, b, c, newcomer = crew
    lab.serve()
    project = lab.project(0)
    texts = ["A plain first text", "A plain second text", "The disputed text", "A plain last text"]
    tasks = import_tasks(lab.client, project.id, [{"data": {"text": text}} for text in texts])
    for task in tasks:
        a.submit(task, "cat")
        b.submit(task, "dog" if task == tasks[2] else "cat")
    c.submit(tasks[0], "cat")
    assert lab.cli("connect", project.id).exit_code == 0
    assert max(tasks, key=lambda task: project.stored(task).rank) == tasks[2]
    assert len(project.queue()) > 1

    with open_in_label_studio(browser, newcomer, project) as page:
        page.get_by_role("button", name="Label All Tasks").click()

        editor = page.locator(".lsf-editor")
        expect(editor.get_by_text("The disputed text")).to_be_visible()
        page.screenshot(path=tmp_path / "label-stream.png")
        expect(editor.locator("input[name=cat], input[name=dog]")).to_have_count(2)
        expect(editor.locator("input[name=cat]:checked, input[name=dog]:checked")).to_have_count(0)
        assert not any(word in editor.inner_text() for word in ("simulated-a", "simulated-b", "relabel-priority"))

        editor.locator("input[name=dog]").check()
        page.get_by_role("button", name="submit").first.click()
        eventually(lambda: project.stored(tasks[2]).n_votes == 3)
