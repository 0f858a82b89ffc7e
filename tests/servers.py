"""Real servers on loopback, which a test or a benchmark can stop and start again."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psycopg
from redis import Redis, RedisError

from relabel_backend.demo import processes

ROOT = Path(__file__).parent.parent
HANG_SECONDS = 120  # This limit only ends a test that would hang. It measures nothing.
# Debian keeps PostgreSQL's server and nginx out of a user's PATH.
SEARCH_PATH = os.pathsep.join(
    map(str, [ROOT / ".venv-studio/bin", os.environ["PATH"], "/usr/sbin", *Path("/usr/lib/postgresql").glob("*/bin")])
)


def find(name):
    return shutil.which(name, path=SEARCH_PATH)


def eventually(condition, seconds=HANG_SECONDS, ignoring=()):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := condition():
                return result
        except ignoring:
            pass
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.1)


class Server:
    """`launch` gives a context manager that runs it."""

    def __init__(self, launch):
        self._launch, self._stack = launch, ExitStack()

    def start(self):
        self.running = self._stack.enter_context(self._launch())

    def stop(self):
        self._stack.close()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()


class PostgresServer(Server):
    def __init__(self):
        self.port, self.password = processes.free_port(), secrets.token_hex(12)
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))  # pytest's folders are closed to other users.
        (self._folder / "password").write_text(self.password)
        as_its_user = []
        if os.geteuid() == 0:  # It refuses to run as root.
            as_its_user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
            shutil.chown(self._folder, "postgres")
        data, login = self._folder / "data", ["-U", "relabel", "-A", "scram-sha-256", "--pwfile", "password"]
        initdb = [*as_its_user, find("initdb"), "-D", data, "-E", "UTF8", "--no-sync", *login]
        subprocess.run(initdb, cwd=self._folder, check=True, capture_output=True)
        command = [*as_its_user, find("postgres"), "-D", data, "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        super().__init__(lambda: processes.running(command, {}, self._folder / "log"))

    def start(self):
        super().start()
        eventually(lambda: self.execute("SELECT 1"), ignoring=psycopg.OperationalError)

    def stop(self):
        self.running.send_signal(signal.SIGQUIT)  # As in a crash. SIGTERM would wait for every client to leave.
        self.running.wait()
        super().stop()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://relabel:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self):
        name = f"relabel_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class RedisServer(Server):
    def __init__(self, folder):
        port, self.password = processes.free_port(), secrets.token_hex(12)
        self.url = f"redis://:{self.password}@127.0.0.1:{port}/0"
        self.client = Redis.from_url(self.url)
        options = ["--port", str(port), "--bind", "127.0.0.1", "--save", "", "--requirepass", self.password]
        super().__init__(lambda: processes.running([find("redis-server"), *options], {}, folder / "redis.log"))

    def start(self):
        super().start()
        eventually(self.client.ping, ignoring=RedisError)


class StudioServer(Server):
    def __init__(self, program, folder, account, **env):
        port, settings = processes.free_port(), processes.MAY_CALL_LOOPBACK | env
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(lambda: processes.label_studio(program, folder, account, settings, port))


class NginxServer(Server):
    """With the configuration that the compose file uses, in front of two ports."""

    def __init__(self, folder, first, second):
        port = processes.free_port()
        self.url = f"http://127.0.0.1:{port}"
        site = (ROOT / "deploy/nginx.conf").read_text().replace("listen 9090", f"listen 127.0.0.1:{port}")
        site = site.replace("relabel:9090", f"127.0.0.1:{first}").replace("relabel-2:9090", f"127.0.0.1:{second}")
        temporary = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        whole = (
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {temporary}\n{site} }}"
        )
        (folder / "nginx.conf").write_text(whole)
        command = [find("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        super().__init__(lambda: processes.running(command, {}, folder / "nginx.log", f"{self.url}/relabel/health"))
