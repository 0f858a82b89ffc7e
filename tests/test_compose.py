"""The compose file, as the compose client reads it. The tests of faults run its processes natively."""

import re
import subprocess
import tempfile
from urllib.parse import urlsplit

import pytest
import yaml

from relabel_backend.demo import processes
from relabel_backend.settings import Settings
from tests.conftest import program
from tests.servers import ROOT

PASSWORDS = [
    f"{name}_PASSWORD"
    for name in ("RELABEL_DATABASE", "RELABEL_REDIS", "LABEL_STUDIO_DATABASE", "LABEL_STUDIO_SIGNING")
]


def config(passwords):
    compose = program("docker-compose", "Install the compose client.")
    env = processes.own_environment() | {name: name.lower() for name in passwords}
    with tempfile.NamedTemporaryFile() as empty:  # in place of any .env of the developer's
        return subprocess.run(
            [compose, "--env-file", empty.name, "config"], cwd=ROOT, env=env, capture_output=True, text=True
        )


@pytest.fixture(scope="module")
def services():
    return yaml.safe_load(config(PASSWORDS).stdout)["services"]


def test_label_studio_reaches_both_web_processes_by_a_dotted_name(services):
    settings, nginx = Settings.of(services["relabel"]["environment"]), (ROOT / "deploy/nginx.conf").read_text()
    host = urlsplit(settings.public_url).hostname

    assert "." in host
    assert host in services["proxy"]["networks"]["default"]["aliases"]
    assert f"location {settings.path_prefix}/" in nginx
    assert [services[name] for name in re.findall(r"server (\S+):9090", nginx)] == [services["relabel"]] * 2


def test_the_web_processes_and_the_workers_share_the_servers_of_the_file(services):
    environment = services["relabel"]["environment"]
    database, redis = (urlsplit(environment[name]) for name in ("RELABEL_DATABASE_URL", "RELABEL_REDIS_URL"))

    assert services["worker"]["environment"] == environment
    assert services[database.hostname]["environment"]["POSTGRES_PASSWORD"] == database.password
    assert services[redis.hostname]["command"][-1] == redis.password
    assert [name for name, service in services.items() if "healthcheck" not in service] == []


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(missing):
    refusal = config(set(PASSWORDS) - {missing})
    assert (refusal.returncode, "Set it in .env" in refusal.stderr) == (1, True)
