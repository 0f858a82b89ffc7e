"""Pretrained embeddings of texts and images, through ONNX. They need the extra `embeddings`.

text = TextEmbedder("Xenova/all-MiniLM-L6-v2", cache_folder)
features = embed_tasks(form, tasks, text=text)
refit(form, tasks, ballots, features=features)
"""

import hashlib
import io
import json
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from relabel.errors import RelabelError
from relabel.features.vector_cache import VectorCache
from relabel.formats.form import Data, Form, encodable
from relabel.votes import Floats

DEFAULT_TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
NETWORK_FILES = ("onnx/vision_model.onnx", "vision_model.onnx", "onnx/model.onnx", "model.onnx")
POOLED_OUTPUTS = ("sentence_embedding", "image_embeds", "text_embeds")
BATCH = 16
SAVE_EVERY = 1024  # An interrupted run loses no more vectors than this.
MAX_TOKENS = 256  # What small sentence models are trained on
MAX_PIXELS = 50_000_000
IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")  # Pillow hands some others to outside programs.
IMAGENET = {"size": 224, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}

Progress = Callable[[int, int], None]  # How many of how many are done
Fetch = Callable[[str], bytes | None]  # An image's bytes by its address, or None if they can't be had


class _Embedder:
    """A model is a folder, or the name of a repository on the Hugging Face hub, that holds an ONNX network."""

    def __init__(self, model: str, cache: Path | None, threads: int) -> None:
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub", "PIL"))):
            raise RelabelError("Embeddings need an extra. Install it: pip install 'label-studio-relabel[embeddings]'")
        import onnxruntime

        self.model = model
        network = self._file(NETWORK_FILES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self._session = onnxruntime.InferenceSession(str(network), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise RelabelError(f"Can't load {network}: {error}. Export or download the model again.") from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = next((name for name in POOLED_OUTPUTS if name in outputs), outputs[0])
        with network.open("rb") as file:
            self._cache = VectorCache(cache / hashlib.file_digest(file, "sha256").hexdigest()[:32] if cache else None)

    def _file(self, names: Sequence[str]) -> Path:
        from huggingface_hub import hf_hub_download

        cause = "it has no such file"
        for name in names:
            if (Path(self.model) / name).is_file():
                return Path(self.model) / name
            try:
                if not Path(self.model).is_dir():
                    return Path(hf_hub_download(self.model, name))
            except Exception as error:  # The hub's client raises its HTTP library's errors too.
                cause = str(error).partition("\n")[0].rstrip(".")
        raise RelabelError(
            f"Can't get {names[-1]} of the model {self.model!r}: {cause}. "
            "Name a model on the Hugging Face hub that has an ONNX export, or a folder that holds one."
        )

    def _run(self, inputs: dict[str, Any]) -> Floats:
        try:
            return np.asarray(self._session.run([self._output], {name: inputs[name] for name in self._inputs})[0])
        except Exception as error:
            raise RelabelError(f"The model {self.model!r} can't embed this input ({error}). Choose another.") from None

    def _embed(
        self, keys: Sequence[str], compute: Callable[[list[str]], dict[str, Floats]], on_progress: Progress | None
    ) -> Floats:
        """(N, D) unit vectors, with NaN for what can't be embedded. D is 0 if nothing can."""
        missing = sorted({key for key in keys if key and self._cache.get(key) is None}, key=lambda key: (len(key), key))
        for start in range(0, len(missing), BATCH):  # Texts of like length need little padding.
            for key, vector in compute(missing[start : start + BATCH]).items():
                self._cache.put(key, vector / (np.linalg.norm(vector) or 1))
            done = min(start + BATCH, len(missing))
            if done % SAVE_EVERY == 0 or done == len(missing):
                self._cache.save()
            if on_progress:
                on_progress(done, len(missing))
        vectors = [self._cache.get(key) for key in keys]
        gap = np.full(next((len(vector) for vector in vectors if vector is not None), 0), np.nan, np.float32)
        return np.array([gap if vector is None else vector for vector in vectors]).reshape(len(keys), len(gap))


class TextEmbedder(_Embedder):
    def __init__(self, model: str = DEFAULT_TEXT_MODEL, cache: Path | None = None, threads: int = 1) -> None:
        super().__init__(model, cache, threads)
        from tokenizers import Padding, Tokenizer, Truncation

        path = self._file(["tokenizer.json"])
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # Its errors are plain Exceptions.
            raise RelabelError(f"Can't load {path}: {error}. Export or download the model again.") from None
        tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: Sequence[str], on_progress: Progress | None = None) -> Floats:
        return self._embed(list(map(encodable, texts)), self._compute, on_progress)

    def _compute(self, texts: list[str]) -> dict[str, Floats]:
        encoded = self._tokenizer.encode_batch(texts)
        ids = np.array([each.ids for each in encoded], dtype=np.int64)
        mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
        output = self._run({"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})
        return dict(zip(texts, (output * mask[:, :, None]).sum(axis=1) if output.ndim == 3 else output, strict=True))


class ImageEmbedder(_Embedder):
    def __init__(self, model: str, cache: Path | None = None, threads: int = 1) -> None:
        super().__init__(model, cache, threads)
        path = self._file(["preprocessor_config.json"])
        try:
            settings = IMAGENET | json.loads(path.read_bytes())
            size = settings.get("crop_size") or settings["size"]
            self._side = int(min(size.values()) if isinstance(size, dict) else size)
            self._mean, self._spread = (np.array(settings[name], np.float32) for name in ("image_mean", "image_std"))
        except (ValueError, TypeError) as error:
            raise RelabelError(f"Can't read {path}: {error}. Export or download the model again.") from None

    def embed(self, addresses: Sequence[str], fetch: Fetch, on_progress: Progress | None = None) -> Floats:
        """Vectors are cached by address, so `fetch` is called only for new ones, and again for those that failed."""

        def compute(batch: list[str]) -> dict[str, Floats]:
            images = {address: self._pixels(fetch(address)) for address in batch}
            return {address: self._vector(pixels) for address, pixels in images.items() if pixels is not None}

        return self._embed(addresses, compute, on_progress)

    def _pixels(self, content: bytes | None) -> Floats | None:
        from PIL import Image, ImageOps

        try:
            with Image.open(io.BytesIO(content or b""), formats=IMAGE_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    return None
                square = ImageOps.fit(ImageOps.exif_transpose(image).convert("RGB"), (self._side, self._side))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return None
        return ((np.asarray(square, np.float32) / 255 - self._mean) / self._spread).transpose(2, 0, 1)

    def _vector(self, pixels: Floats) -> Floats:
        """One image at a time, since many exports fix the size of the batch at 1."""
        output = self._run({self._inputs[0]: pixels[None]})[0]
        # A transformer gives (tokens, D), and a convolutional network (D, height, width).
        return np.asarray(output.mean(axis=0) if output.ndim == 2 else output.reshape(len(output), -1).mean(axis=1))


def embed_tasks(
    form: Form,
    tasks: Mapping[Any, Data],
    text: TextEmbedder | None = None,
    image: ImageEmbedder | None = None,
    fetch: Fetch = lambda _: None,
    on_progress: Progress | None = None,
) -> pd.DataFrame:
    """Features indexed by task: an embedding of all the text that annotators read, and one of their first image."""
    blocks = {}
    if text:
        cells = ([cell for cell in form.shown(data).values() if isinstance(cell, str)] for data in tasks.values())
        blocks["text"] = text.embed(["\n".join(texts) for texts in cells], on_progress)
    if image:
        first = [
            next((address for kind, address in form.media(data) if kind == "image"), "") for data in tasks.values()
        ]
        blocks["image"] = image.embed(first, fetch, on_progress)
    columns = {f"{kind} embedding {n}": column for kind, block in blocks.items() for n, column in enumerate(block.T)}
    return pd.DataFrame(columns, index=list(tasks))
