"""What the compose file runs, as processes: PostgreSQL, Redis, two web processes behind nginx, and two workers."""

import logging
import threading
from contextlib import ExitStack, contextmanager

import requests
from werkzeug import Request, Response
from werkzeug.serving import make_server

from relabel_backend.demo import processes
from relabel_backend.jobs.queue import live_workers
from tests import servers
from tests.harness import Lab

logging.getLogger("werkzeug").setLevel(logging.WARNING)

ABOUT_THE_CONNECTION = {"connection", "content-encoding", "content-length", "date", "server", "transfer-encoding"}


class Relay(ExitStack):
    """Passes requests on, but for the faults that no real server has on demand: a 429, a delay, a lost webhook."""

    def __init__(self, target):
        super().__init__()
        self._target, self._fault = target, None
        server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        self.url = f"http://127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.callback(server.server_close)
        self.callback(server.shutdown)

    @contextmanager
    def faulty(self, fault):
        """`fault` gets each request first. If it returns a status, that is the answer."""
        self._fault = fault
        try:
            yield
        finally:
            self._fault = None

    def pass_on(self, request):
        url, headers = self._target + request.full_path.rstrip("?"), dict(request.headers)
        return requests.request(
            request.method, url, headers=headers, data=request.get_data(), allow_redirects=False, timeout=120
        )

    def _answer(self, request):
        if (fault := self._fault) and (status := fault(request)):
            return Response("{}", status, content_type="application/json")
        try:
            reply = self.pass_on(request)
        except requests.ConnectionError:
            return Response(status=502)
        headers = [pair for pair in reply.headers.items() if pair[0].lower() not in ABOUT_THE_CONNECTION]
        return Response(reply.content, reply.status_code, headers)


class Deployment(ExitStack):
    """Each process has a data directory of its own, as on a machine of its own, so only PostgreSQL's locks hold."""

    def __init__(self, studio_url, token, folder):
        super().__init__()
        self.folder, self._studio_url, self._token = folder, studio_url, token

    def start(self):
        folder, ports = self.folder, [processes.free_port(), processes.free_port()]
        self.postgres = self.enter_context(servers.PostgresServer())
        self.redis = self.enter_context(servers.RedisServer(folder))
        self.nginx = servers.NginxServer(folder, *ports)
        self.to_studio = self.enter_context(Relay(self._studio_url))
        self.to_relabel = self.enter_context(Relay(self.nginx.url))
        self.env = {
            "LABEL_STUDIO_URL": self.to_studio.url,
            "LABEL_STUDIO_API_KEY": self._token,
            "RELABEL_DATABASE_URL": self.postgres.new_database(),
            "RELABEL_REDIS_URL": self.redis.url,
            "RELABEL_PUBLIC_URL": f"{self.to_relabel.url}/relabel",
            "RELABEL_SECRET": processes.Account().token,
            "RELABEL_LOG_FORMAT": "json",
        }
        self.webs = [self._process(f"web-{n}", "serve", "--port", port, port=port) for n, port in enumerate(ports)]
        self.workers = [self._process(f"worker-{n}", "worker") for n in range(2)]
        self.enter_context(self.nginx)
        servers.eventually(lambda: len(live_workers(self.redis.client)) == len(self.workers))
        self.ports = ports

    def lab(self, token):
        """The manager's side, which reaches Label Studio directly."""
        direct = {"LABEL_STUDIO_URL": self._studio_url, "LABEL_STUDIO_API_KEY": token}
        lab = self.enter_context(Lab(self._studio_url, token, self.folder, **self.env | direct))
        lab.is_listening = True
        return lab

    def _process(self, name, *arguments, port=None):
        command, own = processes.relabel_command(*arguments), {"RELABEL_DATA_DIR": str(self.folder / name)}
        log, health = self.folder / f"{name}.log", port and f"http://127.0.0.1:{port}/health"
        return self.enter_context(servers.Server(lambda: processes.running(command, self.env | own, log, health)))
