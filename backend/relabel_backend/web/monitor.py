"""The routes for monitoring."""

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST
from sqlalchemy import select

from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.metrics import exposition
from relabel_backend.web.common import services


def routes(scheduler: Scheduler) -> Blueprint:
    monitor = Blueprint("monitor", __name__)

    @monitor.get("/ready")
    def ready() -> tuple[dict[str, str], int]:
        """Only about this process and its store. While Label Studio or Redis is down, the dashboard has to say so."""
        with services.store.session() as session:
            session.execute(select(1))
        problem = services.store.disk_fault() or (None if scheduler.is_running else "The timer isn't running.")
        return ({"error": problem}, 503) if problem else ({"status": "ready"}, 200)

    @monitor.get("/metrics")
    def metrics() -> Response:
        return Response(exposition(services), content_type=CONTENT_TYPE_LATEST)

    return monitor
