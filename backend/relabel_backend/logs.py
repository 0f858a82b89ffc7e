"""The log of the service and the workers, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter

from relabel_backend.settings import Settings

# Retries, a busy thread pool and the steps of a job are routine. What comes of them is logged once, by Relabel.
QUIET = {"alembic": logging.ERROR, "urllib3": logging.ERROR, "waitress.queue": logging.ERROR, "rq": logging.WARNING}


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp="time"))
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=[handler])
    logging.captureWarnings(True)
    for name, level in QUIET.items():
        logging.getLogger(name).setLevel(level)
