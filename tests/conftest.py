"""Real services for the tests. One that is missing skips its tests on a laptop, and fails them in CI."""

import os

import pytest

from relabel_backend.demo import processes
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from tests import servers
from tests.harness import Lab

FROM_THE_SYSTEM = "Install it with your system's package manager."


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name, how_to_get_it):
    found = servers.find(name)
    if found is None:
        lacking(f"{name} is not installed. {how_to_get_it}")
    return found


@pytest.fixture(scope="session")
def studio_program():
    return program(os.environ.get("TEST_LABEL_STUDIO", "label-studio"), "`make test` installs it.")


@pytest.fixture(scope="session")
def account():
    return processes.Account()


@pytest.fixture(scope="session")
def studio_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("label-studio")


@pytest.fixture(scope="session")
def studio_server(studio_program, studio_folder, account):
    with servers.StudioServer(studio_program, studio_folder, account) as server:
        yield server


@pytest.fixture(scope="session")
def studio_url(studio_server):
    return studio_server.url


@pytest.fixture(scope="session")
def crew(studio_url, account):
    from relabel_backend.demo.people import SimulatedAnnotator

    return [SimulatedAnnotator(studio_url, f"simulated-{name}@example.com", account.password) for name in "abcd"]


@pytest.fixture
def lab(studio_url, account, tmp_path, database):
    """A store of its own and a manager's account on the shared Label Studio. The test starts any service."""
    with Lab(studio_url, account.token, tmp_path, **database) as lab:
        yield lab


@pytest.fixture(scope="session")
def postgres():
    program("postgres", FROM_THE_SYSTEM)
    with servers.PostgresServer() as server:
        yield server


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def database(request):
    """The setting that chooses an empty database."""
    if getattr(request, "param", os.environ.get("TEST_DATABASE", "sqlite")) == "sqlite":
        return {}
    return {"RELABEL_DATABASE_URL": request.getfixturevalue("postgres").new_database()}


@pytest.fixture
def services(tmp_path, database):
    """A store of its own, and no Label Studio."""
    services = Services(Settings.of({"RELABEL_DATA_DIR": str(tmp_path)} | database))
    yield services
    services.store.engine.dispose()


@pytest.fixture
def redis(tmp_path):
    program("redis-server", FROM_THE_SYSTEM)
    with servers.RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=servers.HANG_SECONDS * 1000)
    chromium = program(os.environ.get("TEST_CHROMIUM", "chromium"), "Install it, or set TEST_CHROMIUM to its path.")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    # Label Studio's pages call other hosts. Playwright's `route` could refuse those, but it would also hold back
    # every other request for as long as a test is busy outside Playwright.
    only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet + only_loopback)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def text_model_name():
    from relabel.errors import RelabelError
    from relabel.features.embeddings import DEFAULT_TEXT_MODEL, TextEmbedder

    try:
        TextEmbedder(DEFAULT_TEXT_MODEL)
    except RelabelError as error:
        lacking(str(error))
    return DEFAULT_TEXT_MODEL
