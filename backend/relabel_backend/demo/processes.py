"""Servers that run as children of this process and end with it."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import requests

from relabel.errors import RelabelError

START_SECONDS = 300  # Label Studio's first start runs some hundred migrations.
STOP_SECONDS = 10

OFFLINE = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
MAY_CALL_LOOPBACK = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


@dataclass(frozen=True)
class Account:
    email: str = "manager@example.com"
    password: str = field(default_factory=lambda: secrets.token_urlsafe(9).replace("-", "x"))
    token: str = field(default_factory=lambda: secrets.token_hex(20))
    # Label Studio can't read back a key of its own making that starts with $, and a restart then signs everyone out.
    signing_key: str = field(default_factory=secrets.token_hex)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def own_environment() -> dict[str, str]:
    """This process's environment, less anything that would point a child at the user's real Relabel or Label Studio."""
    theirs = ("RELABEL_", "LABEL_STUDIO_", "POSTGRE_", "DJANGO_")
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)}


@contextmanager
def running(
    command: Sequence[str], env: Mapping[str, str], log: Path, health: str | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program, wait until the address `health` answers, and at the end stop it with all its children."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            env=own_environment() | dict(env),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        if health:
            _wait_until_healthy(process, health, log)
        yield process
    finally:
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _wait_until_healthy(process: "subprocess.Popen[bytes]", url: str, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(requests.RequestException):
            if requests.get(url, timeout=5).ok:
                return
        time.sleep(0.1)
    raise RelabelError(f"Nothing came up at {url}. The end of its log:\n{log.read_text(errors='replace')[-2000:]}")


@contextmanager
def label_studio(
    program: str, folder: Path, account: Account, env: Mapping[str, str] = MAY_CALL_LOOPBACK, port: int | None = None
) -> Iterator[str]:
    """Yields its address."""
    if shutil.which(program) is None:
        raise RelabelError(
            f"There is no program {program!r}. Run `make demo`, or install label-studio in an environment of its own "
            "and give its path with --label-studio."
        )
    folder.mkdir(parents=True, exist_ok=True)
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    command += ["--username", account.email, "--enable-legacy-api-token"]
    login = {"LABEL_STUDIO_PASSWORD": account.password, "LABEL_STUDIO_USER_TOKEN": account.token}
    own = {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "SECRET_KEY": account.signing_key}
    settings = OFFLINE | login | own | dict(env)
    with running(command, settings, folder / "label-studio.log", f"{url}/health"):
        yield url


def relabel_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "relabel_backend", *map(str, arguments)]


def relabel_environment(studio_url: str, token: str, folder: Path) -> dict[str, str]:
    """Settings for a Relabel of its own, on a free port."""
    return {
        "LABEL_STUDIO_URL": studio_url,
        "LABEL_STUDIO_API_KEY": token,
        "RELABEL_DATA_DIR": str(folder),
        "RELABEL_PUBLIC_URL": f"http://127.0.0.1:{free_port()}",
    }


@contextmanager
def relabel_service(env: Mapping[str, str], log: Path) -> Iterator["subprocess.Popen[bytes]"]:
    url = env["RELABEL_PUBLIC_URL"]
    with running(relabel_command("serve", "--port", url.rpartition(":")[2]), env, log, f"{url}/health") as process:
        yield process
