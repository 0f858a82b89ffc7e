"""The compose file, as the compose client reads it. Other tests run its processes natively."""

import subprocess
from urllib.parse import urlsplit

import yaml

from relabel_backend.settings import Settings
from tests.conftest import ROOT, program


def test_label_studio_can_reach_relabel_by_a_dotted_name_and_the_worker_shares_its_store():
    compose = program("docker-compose", "Install the compose client.")
    services = yaml.safe_load(subprocess.check_output([compose, "config"], cwd=ROOT))["services"]
    relabel, worker = services["relabel"], services["worker"]
    settings = Settings.of(relabel["environment"])
    host = urlsplit(settings.public_url).hostname

    assert "." in host
    assert host in relabel["networks"]["default"]["aliases"]
    assert {urlsplit(url).hostname for url in (settings.label_studio_url, settings.redis_url.get_secret_value())} == (
        services.keys() - {"relabel", "worker"}
    )
    assert (worker["environment"], worker["volumes"]) == (relabel["environment"], relabel["volumes"])
