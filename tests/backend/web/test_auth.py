import re

import pytest

from relabel_backend.demo.people import labeling_config
from relabel_backend.manager.status import project_status
from relabel_backend.web.auth import MAX_FAILURES

OPEN = {"/health", "/sign-in", "/static/<path:filename>"}


def token_of(web, path):
    return re.search(r'name="token" value="([^"]+)"', web.get(path).text)[1]


def sign_in(web, secret, query=""):
    return web.post(f"/sign-in{query}", data={"secret": secret, "token": token_of(web, "/sign-in")})


def calls(web):
    for rule in web.application.url_map.iter_rules():
        if rule.rule not in OPEN:
            yield from ((rule, method, re.sub("<.*?>", "7", rule.rule)) for method in rule.methods)


@pytest.fixture
def signed_in(web, services):
    setup = {"project": 7, "schema": labeling_config("ab"), "extra_params": {"budget": 9}}
    web.post("/setup", json=setup, auth=("relabel", services.credentials.secret))
    sign_in(web, services.credentials.secret)
    return web


@pytest.mark.parametrize("login", [None, ("relabel", "wrong"), ("relabel", ""), ("relabel", "né")])
def test_every_route_is_closed_but_health_and_sign_in(web, login):
    for rule, method, path in calls(web):
        reply = web.open(path, method=method, auth=login)
        if rule.endpoint.startswith(("pages.", "review.")):
            assert (reply.status_code, reply.location.split("?")[0]) == (302, "/sign-in"), path
        else:
            assert reply.status_code == 401, path
    assert web.get("/unknown", auth=login).status_code == 401
    assert [web.get(path).status_code for path in ("/health", "/sign-in", "/static/relabel.css")] == [200] * 3


def test_no_change_is_accepted_from_another_site(signed_in):
    changes = [(method, path) for _, method, path in calls(signed_in) if method not in ("GET", "HEAD", "OPTIONS")]
    assert len(changes) > 15
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:8080"},
    ):
        for method, path in changes:
            assert signed_in.open(path, method=method, headers=headers, data={"token": "guess"}).status_code == 403, (
                path
            )


def test_a_form_with_its_token_is_accepted_until_sign_out(signed_in, services):
    token = token_of(signed_in, "/projects/7/policy")
    assert signed_in.post("/projects/7/policy", data={"budget": "1.200", "save": "", "token": token}).status_code == 302
    assert project_status(services, 7).budget == 1200

    signed_in.post("/sign-out", data={"token": token})
    assert signed_in.get("/api/projects/7").status_code == 401


@pytest.mark.parametrize(
    ("after", "goes_to"),
    [("/projects/7/tasks", "/projects/7/tasks"), ("//localhost:1", "/"), ("http://localhost:1", "/")],
)
def test_signing_in_leads_back_only_to_our_own_pages(web, services, after, goes_to):
    assert sign_in(web, services.credentials.secret, f"?next={after}").location == goes_to


def test_the_password_that_label_studio_holds_opens_only_the_backends_routes(web, services):
    login = "relabel", services.credentials.backend_password
    assert [web.get(path, auth=login).status_code for path in ("/versions", "/api/projects", "/")] == [200, 401, 302]


def test_guessing_by_basic_authentication_is_slowed_down_and_label_studio_is_not(web, services):
    replies = [web.get("/versions", auth=("relabel", f"guess {n}")).status_code for n in range(MAX_FAILURES + 1)]
    assert replies == [401] * MAX_FAILURES + [429]
    assert web.get("/versions", auth=("relabel", services.credentials.backend_password)).status_code == 200


def test_guessing_the_secret_is_slowed_down(web):
    assert [sign_in(web, "wrong").status_code for _ in range(MAX_FAILURES + 1)] == [401] * MAX_FAILURES + [429]


@pytest.mark.parametrize("path", ["", "/policy", "/tasks", "/annotators", "/expert", "/audit", "/export"])
def test_pages_work_before_label_studio_was_ever_read_and_explain_an_unknown_project(signed_in, path):
    assert signed_in.get(f"/projects/7{path}").status_code == 200
    unknown = signed_in.get(f"/projects/{10**30}{path}")
    assert (unknown.status_code, "relabel connect" in unknown.text) == (404, True)
