import pytest
from prometheus_client.parser import text_string_to_metric_families

from relabel_backend.demo.people import labeling_config
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.web.app import create_app
from tests.servers import eventually

pytestmark = pytest.mark.both_databases


@pytest.fixture
def login(services):
    return "relabel", services.credentials.monitor_password


def test_metrics_hold_each_project_and_the_times_of_routes(web, services, login):
    setup = {"project": 7, "schema": labeling_config("ab"), "extra_params": {"budget": 9}}
    web.post("/setup", json=setup, auth=("relabel", services.credentials.backend_password))

    families = text_string_to_metric_families(web.get("/metrics", auth=login).text)
    samples = {(sample.name, *sample.labels.values()): sample.value for f in families for sample in f.samples}
    assert (samples["relabel_labels_budget", "7"], samples["relabel_fault", "7"]) == (9, 0)
    assert samples[("relabel_store_up",)] == 1
    assert samples["relabel_request_seconds_count", "/setup", "200"] >= 1


def test_the_monitors_password_opens_nothing_else(web, login):
    assert [web.get(path, auth=login).status_code for path in ("/versions", "/api/projects", "/")] == [401, 401, 302]


def test_a_process_is_ready_only_while_its_timer_runs(services, login):
    scheduler = Scheduler.of(services)
    web = create_app(services, scheduler).test_client()
    assert web.get("/ready", auth=login).status_code == 503
    scheduler.start()
    eventually(lambda: web.get("/ready", auth=login).status_code == 200)
    scheduler.stop()
    assert web.get("/ready", auth=login).status_code == 503
