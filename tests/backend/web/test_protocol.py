"""The routes by themselves. They need no Label Studio, since none of them may wait for it."""

import pytest

from relabel_backend.credentials import WEBHOOK_HEADER
from relabel_backend.demo.people import labeling_config
from relabel_backend.manager.status import project_status
from relabel_backend.services import Services
from relabel_backend.web.protocol import MAX_BODY_BYTES

SETUP = {"project": "7.1798915962", "schema": labeling_config(["pos", "neg"]), "access_token": "a-users-token"}


@pytest.fixture
def post(web, services):
    return lambda path, **body: web.post(path, auth=("relabel", services.credentials.secret), **body)


def test_the_webhook_secret_opens_only_the_webhook(web, services):
    secret = services.credentials.webhook_secret
    event = {"action": "ANNOTATION_CREATED", "project": {"id": 7}}

    assert web.post("/webhook", json=event, headers={WEBHOOK_HEADER: secret}).status_code == 200
    assert web.post("/webhook", json=event, headers={WEBHOOK_HEADER: "wrong"}).status_code == 401
    assert web.post("/setup", json=SETUP, headers={WEBHOOK_HEADER: secret}).status_code == 401
    assert web.post("/setup", json=SETUP, auth=("relabel", secret)).status_code == 401


def test_the_secret_is_private_and_lasts(services, tmp_path):
    assert (tmp_path / "secret").stat().st_mode & 0o777 == 0o600
    assert Services(services.settings).credentials == services.credentials


def test_setup_stores_no_token_and_keeps_one_version(post, tmp_path):
    assert post("/setup", json=SETUP).json == post("/setup", json=SETUP).json == {"model_version": "relabel-priority"}
    assert not any(b"a-users-token" in path.read_bytes() for path in tmp_path.glob("relabel.db*"))


@pytest.mark.parametrize("schema", ["", None, "<View></View>", "<View", '<View><TextArea name="t" toName="x"/></View>'])
def test_setup_with_an_unsupported_config_says_what_is_needed(post, web, schema):
    reply = post("/setup", json=SETUP | {"schema": schema})

    assert reply.status_code == 400
    assert "<Choices>" in reply.json["error"]
    assert web.get("/health").status_code == 200


@pytest.mark.parametrize(
    ("extra_params", "mode"),
    [
        (None, "observing"),
        ("", "observing"),
        ({}, "observing"),
        ({"budget": 9}, "connected"),
        ('{"budget": 9}', "connected"),
    ],
)
def test_only_extra_params_set_a_policy(post, services, extra_params, mode):
    post("/setup", json=SETUP | {"extra_params": extra_params})
    results = post("/predict", json={"project": "7.1", "tasks": [{"id": 1}, {"id": 2}]}).json["results"]

    assert project_status(services, 7).mode == mode
    assert [result and result["result"] for result in results] == [[], []]
    assert all(isinstance(result, dict) == (mode == "connected") for result in results)


@pytest.mark.parametrize(
    ("extra_params", "named"), [({"budgit": 5}, "budgit"), ("{budget: 5}", "JSON"), ({"budget": -1}, "-1")]
)
def test_bad_extra_params_are_named(post, extra_params, named):
    assert named in post("/setup", json=SETUP | {"extra_params": extra_params}).json["error"]


@pytest.mark.parametrize("path", ["/setup", "/predict", "/webhook"])
@pytest.mark.parametrize("body", [b"", b"[]", b"{", b"\xff", b"[" * 100_000, b"{}", b'{"project": 99999999999999}'])
def test_a_malformed_body_is_refused(post, path, body):
    reply = post(path, data=body)
    assert (reply.status_code, "error" in reply.json) == (400, True)


def test_a_body_past_the_limit_is_refused(post):
    assert post("/predict", data=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


def test_users_text_cannot_break_out_of_the_status_line(post):
    reply = post("/setup", json=SETUP | {"extra_params": {"strategy": "x\r\nSet-Cookie: <b>é"}})
    assert reply.status.isascii()
    assert not set(reply.status) & set("\r\n<>")
