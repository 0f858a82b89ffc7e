"""Behind nginx, under a path prefix."""

import pytest

from relabel_backend.demo import processes
from relabel_backend.demo.people import labeling_config
from relabel_backend.studio import registration
from tests.conftest import FROM_THE_SYSTEM, program
from tests.harness import Lab
from tests.servers import NginxServer, eventually


@pytest.fixture
def lab(studio_url, account, tmp_path):
    program("nginx", FROM_THE_SYSTEM)
    port = processes.free_port()
    nginx = NginxServer(tmp_path, port, port)
    with Lab(studio_url, account.token, tmp_path, RELABEL_PUBLIC_URL=f"{nginx.url}/relabel") as lab:
        command, health = processes.relabel_command("serve", "--port", port), f"http://127.0.0.1:{port}/health"
        lab.enter_context(processes.running(command, lab.env, tmp_path / "serve.log", health))
        lab.enter_context(nginx)
        lab.is_listening = True
        yield lab


def test_the_dashboard_never_leaves_its_prefix(lab, browser):
    project, calls = lab.project(2, config=labeling_config("ab")).connect(), []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("response", lambda reply: calls.append((reply.url, reply.status)))
        page.goto(f"{lab.url}/projects/{project.id}/policy")
        page.get_by_label("Secret").fill(lab.services.credentials.secret)
        page.keyboard.press("Enter")
        page.get_by_label("Budget").fill("17")
        page.get_by_role("button", name="Save").click()
        page.get_by_text("The policy is saved.").wait_for()
        for name in ("Overview", "Tasks", "Annotators", "Expert", "Audit", "Export"):
            page.get_by_role("navigation").get_by_role("link", name=name).click()
            page.wait_for_load_state()
        cookies = context.cookies()

    assert project.status.budget == 17
    assert [(url, status) for url, status in calls if not url.startswith(f"{lab.url}/") or status >= 400] == []
    assert [cookie["path"] for cookie in cookies] == ["/relabel"]


def test_a_backend_added_on_the_model_page_gets_its_events(lab, crew):
    project, password = lab.project(1), lab.services.credentials.backend_password
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "x", "basic_auth_pass": password}
    lab.studio.save("ml", None, {"project": project.id, "url": lab.url, "extra_params": {"budget": 5}} | login)
    crew[0].submit(project.tasks[0], "cat")

    eventually(lambda: project.served_to(crew[1]))
    assert registration.has_secret(registration.find_webhook(lab.studio, project.id, lab.url), lab.services.credentials)
