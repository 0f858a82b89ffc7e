import os
import re
import signal
from pathlib import Path

import pytest
import requests

from relabel_backend.demo import processes
from tests.harness import cli
from tests.servers import eventually


def processes_with(marker):
    """Those that inherited this entry of the environment."""
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if marker.encode() in path.read_bytes():
                yield path.parent.name
        except OSError:
            continue


def test_the_demo_shows_its_table_and_a_login_and_ctrl_c_leaves_nothing(studio_program, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    log, marker = tmp_path / "demo.log", f"TMPDIR={scratch}"
    command = processes.relabel_command("demo", "--label-studio", studio_program, "--tasks", 20)
    with processes.running(command, {"TMPDIR": str(scratch), "PYTHONUNBUFFERED": "1"}, log) as demo:
        eventually(lambda: "Ctrl-C" in log.read_text() or demo.poll() is not None, seconds=600)
        said = log.read_text()
        assert re.search(r"Fixed overlap 3 +│ +60 ", said), said
        assert 20 <= int(re.search(r"Relabel, on the server +│ +(\d+)", said)[1]) <= 46

        url = re.search(r"Label Studio +(http://\S+)/projects/1", said)[1]
        with requests.Session() as person:
            person.get(f"{url}/user/login/")
            login = {name.lower(): re.search(rf"{name} +(\S+)", said)[1] for name in ("Email", "Password")}
            person.post(f"{url}/user/login/", login | {"csrfmiddlewaretoken": person.cookies["csrftoken"]})
            assert person.post(f"{url}/api/dm/actions?id=next_task&project=1", json={}).status_code == 200

        assert len(list(processes_with(marker))) >= 3
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait() == 0
    eventually(lambda: not list(processes_with(marker)))
    assert list(scratch.glob("relabel-demo-*")) == []


def test_a_missing_label_studio_is_explained():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(signal, "signal", lambda *_: None)
        assert "make demo" in cli("demo", "--label-studio", "no-such-program").stderr
