"""Oversized and malformed requests, sent to a service whose memory and processor time are capped."""

import json
import resource

import psutil
import pytest
import requests
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from relabel.policy import Policy
from relabel_backend.demo import processes
from relabel_backend.demo.people import labeling_config
from relabel_backend.web.protocol import MAX_BODY_BYTES, MAX_VALUES

SPARE_BYTES, SPARE_SECONDS = 700 << 20, 20
CONFIG = labeling_config("ab")
CONTROL = '<Choices name="{}" toName="t"><Choice value="a"/><Choice value="b"/></Choices>'
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


def with_config(config):
    return json.dumps({"project": 7, "schema": config})


BODIES = {
    "deep lists": lambda: "[" * 1_000_000,
    "deep objects": lambda: '{"a":' * 500_000,
    "many values": lambda: '{"a":[' + "{}," * (MAX_BODY_BYTES // 3 - 10) + "0]}",
    "just few enough values": lambda: '{"a":[' + '{"":0},' * (MAX_VALUES // 2 - 10) + "0]}",
    "a long number": lambda: '{"project":' + "9" * 10_000_000 + "}",
    "a long config": lambda: with_config(CONFIG + " " * 50_000_000),
    "a deep config": lambda: with_config("<View>" * 90_000 + CONFIG + "</View>" * 90_000),
    "a wide and deep config": lambda: with_config("<a>" * 99 + "<a/>" * 99_000 + "</a>" * 99),
    "many controls": lambda: with_config(f"<a>{''.join(CONTROL.format(n) for n in range(20_000))}</a>"),
    "entities": lambda: with_config(f'<!DOCTYPE View [<!ENTITY e0 "ha">{ENTITIES}]><View>&e9;</View>'),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    env = processes.relabel_environment(f"http://127.0.0.1:{processes.free_port()}", "0" * 40, folder)
    with processes.relabel_service(env | {"RELABEL_SECRET": "secret"}, folder / "serve.log") as process:
        yield psutil.Process(process.pid), env["RELABEL_PUBLIC_URL"]


@pytest.fixture
def post(service):
    process, url = service
    if not hasattr(process, "rlimit"):
        pytest.skip("Only Linux can cap a running process.")
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + SPARE_BYTES, resource.RLIM_INFINITY))
    process.rlimit(resource.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + SPARE_SECONDS, resource.RLIM_INFINITY))
    yield lambda path, **body: requests.post(url + path, auth=("relabel", "secret"), timeout=120, **body)
    assert requests.get(f"{url}/health", timeout=60).ok


@pytest.mark.parametrize("name", BODIES)
def test_an_outsized_body_is_refused_with_a_reason(post, name):
    reply = post("/setup", data=BODIES[name]())
    assert (reply.status_code, list(reply.json())) == (400, ["error"])


def test_a_body_past_the_limit_is_refused_unread(post):
    assert "at most 1 MB" in post("/api/projects/7/forecast", data=bytes(2 << 20)).json()["error"]
    with requests.Session() as session:  # Only the headers are sent.
        request = post("/webhook").request.copy()
        request.headers["Content-Length"] = str(MAX_BODY_BYTES + 1)
        assert session.send(request, timeout=60).status_code == 413


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None), max_size=8)
NAMES = st.sampled_from([*Policy.model_fields, "id", "predictions", "model_version", "label", "n", "excluded"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3))
FIELDS = {"project": st.just(7) | VALUES, "schema": st.just(CONFIG) | VALUES}
ROUTES = ["/setup", "/predict", "/webhook"] + [
    f"/api/projects/7/{path}" for path in ("policy", "forecast", "audits", "annotators/1", "tasks/1/ruling")
]


@pytest.mark.both_databases
@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    body=st.dictionaries(NAMES, VALUES, max_size=2)
    | st.fixed_dictionaries(FIELDS, optional=dict.fromkeys(("tasks", "action", "extra_params"), VALUES))
)
def test_no_body_causes_a_server_error(web, services, body):
    login, routes = ("relabel", services.credentials.secret), web.application.url_map.bind("")
    web.post("/setup", json={"project": 7, "schema": CONFIG}, auth=login)
    for path in ROUTES:
        (method,) = set(routes.allowed_methods(path)) & {"POST", "PUT", "PATCH"}
        assert web.open(path, method=method, data=json.dumps(body), auth=login).status_code < 500, path
    assert web.get("/projects/7/policy", auth=login).status_code == 200
