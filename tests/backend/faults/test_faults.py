"""Faults in a running campaign. `Campaign.surviving` holds the checks that follow each one."""

import json
import subprocess
import time
import zlib
from contextlib import contextmanager, suppress

import psutil
import pytest
import requests

from relabel.formats.writers import WRITERS
from relabel_backend.demo.people import SimulatedAnnotator
from relabel_backend.jobs.queue import live_workers
from relabel_backend.store import locks
from tests.backend.faults.campaign import Campaign
from tests.backend.faults.deployment import Deployment
from tests.conftest import FROM_THE_SYSTEM, program
from tests.harness import Lab
from tests.servers import eventually


@pytest.fixture(scope="module")
def manager(studio_url, account):
    return SimulatedAnnotator(studio_url, "simulated-manager@example.com", account.password)


@pytest.fixture(scope="module")
def deployment(studio_url, manager, tmp_path_factory):
    for name in ("postgres", "redis-server", "nginx"):
        program(name, FROM_THE_SYSTEM)
    token = manager.call("POST", "/api/token/", {})["token"]
    with Deployment(studio_url, token, tmp_path_factory.mktemp("deployment")) as deployment:
        deployment.start()
        yield deployment


@pytest.fixture(scope="module")
def campaign(deployment, account, crew):
    with Campaign(deployment.lab(account.token), crew).labeling() as campaign:
        yield campaign


def kill(server):
    """With the processes that it started, such as the one that runs a worker's job."""
    parent = psutil.Process(server.running.pid)
    for process in [*parent.children(recursive=True), parent]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    server.stop()


@contextmanager
def a_refit_held_open(campaign, deployment):
    project = campaign.project.id
    with campaign.lab.services.store.session(lock=locks.refit(project)):
        eventually(lambda: deployment.redis.client.hget(f"rq:job:refit-{project}", "status") == b"started")
        yield


def test_one_web_process_carries_on_when_the_other_is_killed(campaign, deployment):
    with campaign.surviving():
        kill(deployment.webs[0])
    deployment.webs[0].start()


def test_both_web_processes_are_killed(campaign, deployment):
    with campaign.surviving():
        for web in deployment.webs:
            kill(web)
        campaign.wait_until_named("Start `relabel serve`", on_dashboard=False)
        for web in deployment.webs:
            web.start()


def test_the_workers_are_killed_in_the_middle_of_a_refit(campaign, deployment):
    with campaign.surviving():
        with a_refit_held_open(campaign, deployment):
            for worker in deployment.workers:
                kill(worker)
        campaign.wait_until_named("The queue has no worker")
        for worker in deployment.workers:
            worker.start()
        campaign.refit()


def test_redis_is_flushed_in_the_middle_of_a_refit(campaign, deployment):
    with campaign.surviving():
        with a_refit_held_open(campaign, deployment):
            deployment.redis.client.flushall()
        campaign.refit()
    assert len(live_workers(deployment.redis.client)) == len(deployment.workers)


def test_redis_is_restarted(campaign, deployment):
    with campaign.surviving():
        kill(deployment.redis)
        campaign.wait_until_named("Redis failed")
        deployment.redis.start()
        campaign.refit()


def test_postgresql_crashes_and_is_restarted(campaign, deployment):
    def is_ready():
        return campaign.lab.cli("ready", "--port", deployment.ports[0]).exit_code == 0

    with campaign.surviving():
        deployment.postgres.stop()
        campaign.wait_until_named("The store at postgresql")
        assert not is_ready()
        assert campaign.lab.post("/webhook", {"project": {"id": campaign.project.id}}).ok
        deployment.postgres.start()
        campaign.refit()
    assert is_ready()


def test_label_studio_is_down(campaign, studio_server):
    with campaign.surviving():
        with campaign.between_turns:  # A Submit cut in half leaves its task locked for minutes.
            studio_server.stop()
        try:
            campaign.wait_until_named("answered 502")
        finally:
            studio_server.start()


def test_label_studio_is_slow(campaign, deployment):
    with campaign.surviving(), deployment.to_studio.faulty(lambda r: time.sleep(5 * (r.path == "/api/tasks/"))):
        campaign.wait_until_named("Label Studio is slow")


@pytest.mark.parametrize("status", [429, 500])
def test_label_studio_answers_with_errors(campaign, deployment, status):
    with campaign.surviving(), deployment.to_studio.faulty(lambda _: status):
        campaign.wait_until_named(f"answered {status}")


def test_label_studio_carries_out_writes_and_reports_that_they_failed(campaign, deployment):
    def mislead(request):
        return request.method != "GET" and "token" not in request.path and deployment.to_studio.pass_on(request) and 500

    with campaign.surviving(), deployment.to_studio.faulty(mislead):
        campaign.wait_until_named("answered 500")
    assert {len(task.predictions) for task in campaign.project.remote().values()} == {1}


def test_access_expires_and_then_the_token_is_revoked(campaign, deployment, manager):
    seen, expired = set(), set()

    def expire(request):
        """Label Studio's access tokens last five minutes, even when the token that they came from is revoked."""
        seen.add(access := request.headers.get("Authorization"))
        return 401 if access in expired - {None} else None

    with campaign.surviving(), deployment.to_studio.faulty(expire):
        expired |= eventually(lambda: set(seen))
        eventually(lambda: seen - expired - {None})
        manager.call("POST", "/api/token/blacklist/", {"refresh": deployment.env["LABEL_STUDIO_API_KEY"]})
        expired |= seen
        eventually(lambda: expired.update(seen) or "accept the token" in (campaign.project.status.fault or ""))
        campaign.wait_until_named("doesn't accept the token")
        deployment.env["LABEL_STUDIO_API_KEY"] = manager.call("POST", "/api/token/", {})["token"]
        for web in deployment.webs:
            web.running.terminate()
            assert web.running.wait() == 0
            web.stop()
            web.start()


def test_webhooks_are_lost(campaign, deployment):
    with deployment.to_relabel.faulty(lambda r: r.path.endswith("/webhook") and 503), campaign.surviving():
        pass


def test_webhooks_are_repeated(campaign, deployment):
    def repeat(request):
        for _ in range(5 * request.path.endswith("/webhook")):
            deployment.to_relabel.pass_on(request)

    with deployment.to_relabel.faulty(repeat), campaign.surviving():
        pass


def test_another_project_is_deleted(campaign):
    doomed = campaign.lab.project(3).connect()
    with campaign.surviving():
        campaign.lab.client.write("DELETE", f"/api/projects/{doomed.id}/")
        assert f"has no project {doomed.id}" in eventually(lambda: doomed.status.fault)
    assert campaign.lab.cli("disconnect", doomed.id).exit_code == 0


def test_annotations_are_deleted_in_bulk(campaign):
    project = campaign.project
    with campaign.surviving():
        chosen = {"selectedItems": {"all": False, "included": project.tasks[1:4]}}
        campaign.crew[0].call("POST", f"/api/dm/actions?id=delete_tasks_annotations&project={project.id}", chosen)


def test_all_tasks_are_deleted_without_an_event_and_their_ids_are_reused(campaign):
    project = campaign.project
    with campaign.surviving():
        old = set(project.tasks)
        campaign.lab.client.write("DELETE", f"/api/projects/{project.id}/tasks/")
        assert old & set(project.add_tasks(4))
    assert project.status.tasks == 4


def test_no_secret_has_reached_a_log_a_page_an_export_or_redis(campaign, deployment):
    """Last on this deployment, so that the logs hold every fault above."""
    lab, project, redis = campaign.lab, campaign.project.id, deployment.redis.client
    credentials = lab.services.credentials
    secrets = [credentials.secret, credentials.backend_password, credentials.webhook_secret, "eyJhbGci"]  # any JWT
    secrets += [deployment.postgres.password, deployment.redis.password, lab.env["LABEL_STUDIO_API_KEY"]]
    secrets += [campaign.project.settings().get("token") or credentials.secret]
    tabs = ["", "/policy", "/tasks", "/annotators", "/expert", "/audit", "/export", "/export/report", "/connect"]
    paths = ["/", "/metrics", "/api/projects", f"/api/projects/{project}", *(f"/projects/{project}{t}" for t in tabs)]
    paths += [f"/api/projects/{project}/export?format={kind}" for kind in WRITERS]
    pages = [requests.get(lab.url + path, auth=("relabel", credentials.secret), timeout=120) for path in paths]
    logs = [path.read_text() for name in ("web", "worker") for path in deployment.folder.glob(f"{name}-*.log")]
    with lab.services.store.session(lock=f"refit-{project}"):
        lab.post("/webhook", {"action": "START_TRAINING", "project": {"id": project}})
        job = eventually(lambda: redis.hgetall(f"rq:job:refit-{project}"))
    job[b"data"] = zlib.decompress(job[b"data"])

    assert {page.status_code for page in pages} == {200}
    everything = "".join([*(page.text for page in pages), *logs, str(job), lab.cli("doctor").output])
    assert [secret for secret in secrets if secret in everything] == []
    assert all({"time", "level", "message"} <= json.loads(line).keys() for log in logs for line in log.splitlines())


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("A disk of the test's own takes the right to mount one.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_up(studio_url, account, crew, tmp_path, small_disk):
    with Lab(studio_url, account.token, tmp_path, RELABEL_DATA_DIR=str(small_disk)) as lab:
        lab.serve()
        with Campaign(lab, crew).labeling() as campaign, campaign.surviving():
            eventually(lambda: empty_the_log(lab))
            with pytest.raises(OSError, match="No space"):
                (small_disk / "ballast").write_bytes(bytes(32 << 20))
            eventually(lambda: "disk is full" in (tmp_path / "serve.log").read_text())
            campaign.wait_until_named("is full. Free some space")
            (small_disk / "ballast").unlink()


def empty_the_log(lab):
    """SQLite would otherwise go on for a while in the room that its write-ahead log already has."""
    with lab.services.store.engine.connect() as connection:
        return connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar() == 0
