"""Prometheus metrics. Those of projects come from the store, so every process gives the same. Times are its own."""

from collections.abc import Callable, Iterator

from prometheus_client import REGISTRY, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import select

from relabel_backend.services import Services
from relabel_backend.store.database import StoreError
from relabel_backend.store.models import Mode, Project

REQUEST_SECONDS = Histogram("relabel_request_seconds", "Time to answer a request", ["route", "status"])
RECONCILE_SECONDS = Histogram("relabel_reconcile_seconds", "Time of one reconcile, with any wait for its lock")

OF_A_PROJECT: dict[str, tuple[str, Callable[[Project], float | None]]] = {
    "tasks": ("Tasks", lambda p: p.tally.tasks),
    "tasks_labeled": ("Tasks with a label", lambda p: p.tally.labeled),
    "labels_spent": ("Labels spent", lambda p: p.spent),
    "labels_budget": ("The budget", lambda p: p.policy.budget),
    "estimated_accuracy": ("From 0 to 1", lambda p: p.tally.corrected(p.correction).estimated_accuracy),
    "fault": ("1 while reconcile fails", lambda p: p.fault is not None),
    "refit_fault": ("1 while refits fail or have no worker", lambda p: p.fit.error is not None),
    "reconciled_timestamp_seconds": ("When a reconcile last succeeded", lambda p: p.reconciled_at),
    "refitted_timestamp_seconds": ("When a refit last succeeded", lambda p: p.fit.finished_at),
    "label_studio_reply_seconds": ("What Label Studio lately took for a small read", lambda p: p.reply_seconds),
}


class _StoreCollector(Collector):
    def __init__(self, services: Services) -> None:
        self._store = services.store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            with self._store.session() as session:
                projects = session.scalars(select(Project).where(Project.mode != Mode.DISCONNECTED)).all()
            is_up = self._store.disk_fault() is None
        except StoreError:
            projects, is_up = [], False
        yield GaugeMetricFamily("relabel_store_up", "1 if the store answers and the disk has room", is_up)
        for name, (meaning, read) in OF_A_PROJECT.items():
            family = GaugeMetricFamily(f"relabel_{name}", meaning, labels=["project"])
            for project in projects:
                if (value := read(project)) is not None:
                    family.add_metric([str(project.id)], value)
            yield family


def exposition(services: Services) -> bytes:
    stored = CollectorRegistry()
    stored.register(_StoreCollector(services))
    return generate_latest(stored) + generate_latest(REGISTRY)
