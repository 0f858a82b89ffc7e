"""The service's process: the web server and the scheduler."""

import logging
import signal
import sys
import threading

from waitress.server import create_server

from relabel.errors import RelabelError
from relabel_backend.jobs.local import LocalRunner
from relabel_backend.jobs.queue import QueueRunner
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.services import Services
from relabel_backend.web.app import MAX_BODY_BYTES, create_app

log = logging.getLogger(__name__)

THREADS = 8
# A request gives up the interpreter at every socket call, and by default waits 5 ms to get it back from a reconcile.
SWITCH_SECONDS = 0.0005


def serve(services: Services, host: str, port: int) -> None:
    studio = services.studio  # Missing settings fail now; a Label Studio that is down doesn't.
    scheduler = Scheduler(services, QueueRunner(services) if services.settings.redis_url else LocalRunner(services))
    app = create_app(services, scheduler)
    try:
        server = create_server(
            app, host=host, port=port, threads=THREADS, max_request_body_size=MAX_BODY_BYTES, ident="Relabel"
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RelabelError(f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port.") from None
    sys.setswitchinterval(SWITCH_SECONDS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    scheduler.start()
    log.info("Listening on http://%s:%d for Label Studio at %s.", host, port, studio.client.url)
    log.info("The dashboard is at the same address. %s", services.credentials.whereabouts)
    threading.Thread(target=_greet, args=(services,), daemon=True).start()
    try:
        server.run()
    finally:
        server.close()
        scheduler.stop()


def _greet(services: Services) -> None:
    try:
        log.info("Label Studio accepts the token of %s.", services.studio.me().email)
    except RelabelError as error:
        log.warning("%s Relabel keeps running, and keeps trying.", error)
