"""Real services for the tests. One that is missing skips its tests on a laptop, and fails them in CI."""

import os
import shutil
from pathlib import Path

import pytest

from relabel_backend.demo import processes
from tests.harness import Lab, eventually

ROOT = Path(__file__).parent.parent


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name, how_to_get_it):
    found = shutil.which(name, path=os.pathsep.join([str(ROOT / ".venv-studio" / "bin"), os.environ["PATH"]]))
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
def studio_url(studio_program, studio_folder, account):
    with processes.label_studio(studio_program, studio_folder, account) as url:
        yield url


@pytest.fixture(scope="session")
def crew(studio_url, account):
    from relabel_backend.demo.people import SimulatedAnnotator

    return [SimulatedAnnotator(studio_url, f"simulated-{name}@example.com", account.password) for name in "abcd"]


@pytest.fixture
def lab(studio_url, account, tmp_path):
    """A store of its own and a manager's account on the shared Label Studio. The test starts any service."""
    with Lab(studio_url, account.token, tmp_path) as lab:
        yield lab


@pytest.fixture
def redis_url(tmp_path):
    from redis import Redis, RedisError

    port = processes.free_port()
    command = [program("redis-server", "Install it with your system's package manager."), "--port", str(port)]
    with processes.running([*command, "--bind", "127.0.0.1", "--save", ""], {}, tmp_path / "redis.log"):
        eventually(lambda: Redis("127.0.0.1", port).ping(), ignoring=RedisError)
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = program(os.environ.get("TEST_CHROMIUM", "chromium"), "Install it, or set TEST_CHROMIUM to its path.")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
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
