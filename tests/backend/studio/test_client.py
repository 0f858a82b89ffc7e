import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relabel.errors import RelabelError
from relabel_backend.demo.processes import free_port
from relabel_backend.studio.api import Studio
from relabel_backend.studio.client import Client, StudioError
from tests.harness import cli

TOKEN = "0123456789" * 4


@pytest.fixture
def faulty():
    """A server for the faults that Label Studio can't produce on demand. It plays a script of (status, headers)."""
    script, calls, release = [], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append(self.path)
            status, headers = script.pop(0) if len(script) > 1 else script[0]
            if status is None:
                release.wait()
                return
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps({"id": 1}).encode())

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", script, calls
        release.set()
        server.shutdown()


def test_a_personal_token_works_and_is_exchanged_again_when_access_runs_out(studio_url, crew):
    client = Client(studio_url, crew[0].call("POST", "/api/token/")["token"])
    assert Studio(client).me().id == crew[0].id

    client._access = client._access[:-6] + "spoilt"  # Refused with the same 401 as one that has expired.
    assert Studio(client).me().id == crew[0].id


def test_a_legacy_token_works_whatever_netrc_says(lab, account, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))

    assert lab.studio.me().email == account.email


@pytest.mark.parametrize("token", [TOKEN, "eyJhbGciOi.eyJ0b2tlbl90.c2lnbmF0dXJl"])
def test_a_wrong_token_is_named_and_not_printed(lab, token):
    for command in (["connect", 1], ["doctor"]):
        result = lab.cli(*command, LABEL_STUDIO_API_KEY=token)
        assert result.exit_code == 1
        assert "LABEL_STUDIO_API_KEY" in result.output
        assert token not in result.output


@pytest.mark.parametrize("command", [["connect", 1], ["doctor"]])
def test_an_address_where_nothing_answers_is_named_with_the_container_hint(tmp_path, command):
    url = f"http://localhost:{free_port()}"
    result = cli(
        *command, env={"LABEL_STUDIO_URL": url, "LABEL_STUDIO_API_KEY": TOKEN, "RELABEL_DATA_DIR": str(tmp_path)}
    )

    assert result.exit_code == 1
    assert all(part in result.output for part in (url, "LABEL_STUDIO_URL", "container"))


def test_the_address_of_a_page_is_explained(lab, studio_url):
    assert "without /projects" in lab.cli("doctor", LABEL_STUDIO_URL=f"{studio_url}/projects/1").stdout


@pytest.mark.parametrize(("n_tasks", "n_pages"), [(0, 1), (100, 1), (250, 3)])
def test_each_task_is_read_once(lab, caplog, monkeypatch, n_tasks, n_pages):
    project, pages, task_page = lab.project(n_tasks), [], lab.studio.task_page
    lab.studio.page_size = 100

    def watched(project_id, after, since=None, size=None):
        page = task_page(project_id, after, since, size)
        pages.extend([page] if since is None else [])  # The sweep, and not the polls for changes after it.
        return page

    monkeypatch.setattr(lab.studio, "task_page", watched)
    lab.listen()
    lab.post("/setup", {"project": project.id, "schema": project.settings()["label_config"]})
    project.reconcile()

    assert [task.id for page in pages for task in page.tasks] == project.tasks
    assert (len(pages), project.status.tasks) == (n_pages, n_tasks)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_an_unknown_project_is_an_error(lab):
    with pytest.raises(RelabelError, match="has no project 987654"):
        lab.studio.task_page(987654)


def test_a_busy_server_is_tried_again(faulty):
    url, script, _ = faulty
    script += [(429, {"Retry-After": "0"}), (503, {}), (200, {})]

    assert Client(url, TOKEN).read("/api/x") == {"id": 1}


def test_retries_are_bounded_and_a_post_is_sent_once(faulty):
    url, script, calls = faulty
    script.append((500, {}))
    with pytest.raises(StudioError, match="answered 500"):
        Client(url, TOKEN).read("/read")
    with pytest.raises(StudioError, match="answered 500"):
        Client(url, TOKEN).write("POST", "/write", {})

    assert calls == ["/read"] * 4 + ["/write"]


def test_a_silent_server_times_out(faulty):
    url, script, _ = faulty
    script.append((None, {}))
    with pytest.raises(StudioError, match="too slow"):
        Client(url, TOKEN, read_seconds=0.1).read("/api/x")


def test_a_redirect_is_not_followed(faulty):
    url, script, calls = faulty
    script.append((307, {"Location": f"{url}/elsewhere"}))
    with pytest.raises(StudioError, match="redirects to"):
        Client(url, TOKEN).read("/api/x")

    assert calls == ["/api/x"]
