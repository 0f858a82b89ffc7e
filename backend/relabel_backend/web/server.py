"""The service's process: the web server and the scheduler."""

import gc
import logging
import os
import signal
import sys
import threading

from waitress.server import create_server

from relabel.errors import RelabelError
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.services import Services
from relabel_backend.web.app import create_app
from relabel_backend.web.protocol import MAX_BODY_BYTES

log = logging.getLogger(__name__)

THREADS = 8
# A request gives up the interpreter at every socket call, and by default waits 5 ms to get it back from a reconcile.
SWITCH_SECONDS = 0.0005
GRACE_SECONDS = 8  # Docker kills after 10.


def serve(services: Services, host: str, port: int) -> None:
    studio = services.studio  # Missing settings fail now; a Label Studio that is down doesn't.
    scheduler, prefix = Scheduler.of(services), services.settings.path_prefix
    app = create_app(services, scheduler)
    try:
        server = create_server(
            app,
            host=host,
            port=port,
            url_prefix=prefix,  # A request may come with it or without.
            threads=THREADS,
            max_request_body_size=MAX_BODY_BYTES,
            ident="Relabel",
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RelabelError(f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port.") from None
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # Or every full collection would walk the loaded libraries, and hold up all requests for 100 ms.
    for request_to_stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(request_to_stop, _stop)
    scheduler.start()
    log.info("Listening on http://%s:%d%s for Label Studio at %s.", host, port, prefix, studio.client.url)
    log.info("The dashboard is at the same address. %s", services.credentials.whereabouts)
    threading.Thread(target=_greet, args=(services,), daemon=True).start()
    try:
        server.run()  # On SystemExit it lets the requests that are under way finish.
    finally:
        server.close()
        scheduler.stop()
        log.info("Stopped.")


def _stop(*_: object) -> None:
    deadline = threading.Timer(GRACE_SECONDS, _leave)
    deadline.daemon = True
    deadline.start()
    sys.exit(0)


def _leave() -> None:
    log.info("Stopped while a call was still waiting for its answer. The next start finishes that work.")
    os._exit(0)


def _greet(services: Services) -> None:
    try:
        log.info("Label Studio accepts the token of %s.", services.studio.me().email)
    except RelabelError as error:
        log.warning("%s Relabel keeps running, and keeps trying.", error)
