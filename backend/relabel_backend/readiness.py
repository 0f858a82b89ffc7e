"""Whether the service or a worker on this machine is ready, asked from outside its process."""

import socket

import requests

from relabel.errors import RelabelError
from relabel_backend.credentials import USER, Credentials
from relabel_backend.settings import Settings

SECONDS = 10


def check_service(settings: Settings, port: int) -> str:
    login = USER, Credentials.load(settings).monitor_password
    with requests.Session() as session:
        session.trust_env = False  # No proxy
        try:
            reply = session.get(f"http://127.0.0.1:{port}/ready", auth=login, timeout=SECONDS, allow_redirects=False)
            said = reply.json()
        except requests.RequestException:
            raise RelabelError(f"Relabel doesn't answer on port {port}. Start `relabel serve`.") from None
    if not reply.ok:
        raise RelabelError(said["error"])
    return "The service is ready."


def check_worker(settings: Settings) -> str:
    from relabel_backend.jobs.queue import connect, live_workers

    if not live_workers(connect(settings), socket.gethostname()):
        raise RelabelError("No worker on this machine is listening. Start `relabel worker`.")
    return "A worker is ready."
