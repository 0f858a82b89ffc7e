from playwright.sync_api import expect

from relabel_backend.jobs.route import TITLE
from tests.harness import open_in_label_studio


def tabs(project):
    ours = [tab.data for tab in project.lab.studio.tabs(project.id) if tab.data["title"].startswith(TITLE)]
    return {tab["title"].removeprefix(TITLE): tab for tab in ours}


def in_tab(project, annotator):
    """What "Label Tasks As Displayed" serves."""
    tab = tabs(project)[annotator.email]
    path = f"/api/dm/actions?id=next_task&project={project.id}"
    return annotator.call("POST", path, {"filters": tab["filters"], "ordering": tab["ordering"]})["id"]


def test_each_member_is_kept_supplied_from_a_tab_until_routing_ends(lab, crew):
    project = lab.project(0)
    project.import_votes([{annotator: "cat"} for annotator in crew[:3]] * 2)
    project.add_tasks(30)
    project.connect(routing=True)
    before = tabs(project)
    assert before.keys() == {annotator.email for annotator in crew[:3]}

    served = []
    for _ in range(9):
        held = {annotator: in_tab(project, annotator) for annotator in crew[:3]}
        assert len(set(held.values())) == 3
        for annotator, task in held.items():
            assert project.stored(task).routed_to == annotator.id
            annotator.submit(task, "cat")
            served.append((annotator.id, task))
        project.reconcile()
    assert len(set(served)) == 27
    assert tabs(project) == before

    project.set_policy(routing=False)
    assert tabs(project) == {}
    assert all(project.stored(task).routed_to is None for task in project.tasks)
    assert project.served_to(crew[3])


def test_a_tab_that_is_open_in_the_browser_serves_tasks_that_were_routed_later(lab, crew, browser):
    a, b = crew[:2]
    project = lab.project(0)
    project.import_votes([{a: "cat", b: "cat"}] + [{}] * 40, [f"Text number {n}." for n in range(41)])
    project.connect(routing=True, max_labels=1)

    with open_in_label_studio(browser, a, project) as page:
        page.get_by_text(f"{TITLE}{a.email}").click()
        page.get_by_role("button", name="Toggle open").click()
        page.get_by_text("Label Tasks As Displayed").click()
        editor, first_list = (
            page.locator(".lsf-editor"),
            {t for t in project.tasks if project.stored(t).routed_to == a.id},
        )
        done = []
        for _ in range(len(first_list) + 2):
            theirs = [task for task in map(project.stored, project.tasks) if task.routed_to == a.id]
            due = min(theirs, key=lambda task: task.score)
            expect(editor.get_by_text(due.text)).to_be_visible()
            editor.locator("input[name=dog]").check()
            with page.expect_response(lambda reply: "next_task" in reply.url):
                page.get_by_role("button", name="submit").first.click()
            done.append(due.id)
            project.reconcile()

    assert set(done) > first_list
    assert lab.cli("disconnect", project.id).exit_code == 0
    assert tabs(project) == {}
