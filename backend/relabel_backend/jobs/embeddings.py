"""A project's pretrained embeddings, if the settings name a model. They are cached in the data directory."""

import logging
from functools import cache
from pathlib import Path

import pandas as pd

from relabel.errors import RelabelError
from relabel.features.embeddings import ImageEmbedder, TextEmbedder, embed_tasks
from relabel.formats.form import Form
from relabel_backend.media import fetch_media
from relabel_backend.settings import Settings
from relabel_backend.store.votes import Material

log = logging.getLogger(__name__)


def embeddings(settings: Settings, form: Form, material: Material) -> pd.DataFrame | None:
    """Indexed as `material.tasks` is. An image that can't be fetched is a gap, and is tried again next time."""
    folder = settings.data_dir / "embeddings"
    text = _text(settings.text_model, folder) if settings.text_model and form.text_fields else None
    image = _image(settings.image_model, folder) if settings.image_model and form.media_fields else None
    if not (text or image):
        return None
    task_of = {address: material.ids[key] for key, data in material.tasks.items() for _, address in form.media(data)}
    failures: list[str] = []

    def fetch(address: str) -> bytes | None:
        try:
            return fetch_media(settings, task_of[address], address).content
        except RelabelError as error:
            failures.append(str(error))
            return None

    features = embed_tasks(form, material.tasks, text, image, fetch)
    if failures:
        log.warning("%d images have no embedding. The first: %s", len(failures), failures[0])
    return features


@cache
def _text(model: str, folder: Path) -> TextEmbedder:
    return TextEmbedder(model, folder)


@cache
def _image(model: str, folder: Path) -> ImageEmbedder:
    return ImageEmbedder(model, folder)
