"""Vectors on disk, by the digest of what they stand for."""

import hashlib
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from relabel.errors import RelabelError
from relabel.votes import Floats


class VectorCache:
    """Each save adds a file and changes none, so several processes can share a folder. Without one, it is in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._vectors: dict[str, Floats] = {}
        self._unsaved: list[str] = []
        for path in folder.glob("*.npz") if folder else ():
            # What a damaged file held is computed again.
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as arrays:
                self._vectors.update(zip(arrays["digests"].tolist(), arrays["vectors"], strict=True))

    def get(self, key: str) -> Floats | None:
        return self._vectors.get(_digest(key))

    def put(self, key: str, vector: Floats) -> None:
        self._unsaved.append(_digest(key))
        self._vectors[self._unsaved[-1]] = vector.astype(np.float32)

    def save(self) -> None:
        digests, self._unsaved = self._unsaved, []
        if self._folder is None or not digests:
            return
        draft = self._folder / f"{uuid.uuid4().hex}.part"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, digests=digests, vectors=np.array([self._vectors[digest] for digest in digests]))
            draft.replace(draft.with_suffix(".npz"))
        except OSError as error:
            raise RelabelError(
                f"Can't cache embeddings in {self._folder}: {error.strerror}. Make it writable."
            ) from None


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
