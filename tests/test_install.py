"""Installed outside the checkout, into an environment that holds only the declared dependencies."""

import subprocess
import sys
from pathlib import Path

import pytest
import requests

from relabel_backend.demo import processes
from tests.conftest import program
from tests.servers import ROOT

VOTES = "task,worker,label\n1,a,cat\n1,b,cat\n2,a,dog\n2,b,dog\n"


def uv(*arguments):
    found = program(str(Path(sys.executable).with_name("uv")), "`make test` installs it.")
    subprocess.run(
        [found, *arguments, "--quiet"], env=processes.own_environment() | {"UV_SYSTEM_CERTS": "1"}, check=True
    )


def wheel(folder):
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository with the files as they are now, also those that aren't committed."""
    git = ["git", "--git-dir", folder / "relabel.git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
    for step in (["add", "."], ["commit", "--quiet", "--no-gpg-sign", "--message", "All"]):
        subprocess.run([*git, "--work-tree", ".", *step], cwd=ROOT, check=True)
    return f"git+file://{folder / 'relabel.git'}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_file_commands_and_the_service_run(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "--constraint", ROOT / "requirements.txt", source(tmp_path))
    relabel = str(tmp_path / "env/bin/relabel")
    Path("votes.csv").write_text(VOTES)

    labels = subprocess.check_output([relabel, "aggregate", "votes.csv"], text=True)
    assert [row.split(",")[:2] for row in labels.splitlines()] == [["task", "label"], ["1", "cat"], ["2", "dog"]]
    assert list(tmp_path.glob("env/lib/*/site-packages/backend")) == []

    env = processes.relabel_environment(f"http://127.0.0.1:{processes.free_port()}", "0" * 40, tmp_path / "data")
    url = env["RELABEL_PUBLIC_URL"]
    with processes.running([relabel, "serve", "--port", url.rpartition(":")[2]], env, Path("log"), f"{url}/health"):
        login = "relabel", Path("data/secret").read_text().strip()
        replies = [requests.get(url + path, auth=login) for path in ("/", "/static/relabel.css", "/metrics")]
    assert [reply.status_code for reply in replies] == [200, 200, 200]
