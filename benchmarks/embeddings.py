"""What pretrained embeddings add to the labels' accuracy, with one vote per task and with three.

python -m benchmarks.embeddings DATA [--image-model MODEL]
"""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import click
import numpy as np
import pandas as pd
from PIL import Image
from platformdirs import user_cache_path
from sklearn.datasets import load_digits

import relabel
from benchmarks.datasets import N_ANNOTATORS, Dataset, as_table, crowd_sets, simulated_sets
from relabel.features.embeddings import DEFAULT_TEXT_MODEL, ImageEmbedder, TextEmbedder
from relabel.simulation.annotators import Team
from relabel.simulation.replay import accuracy, shuffled_turns
from relabel.votes import Floats

CROWD = ("amazon_isbook", "sentence_polarity", "sentence_polarity_amt", "rte")
SIMULATED = ("banking77_top12", "sentiment_sentences")
OVERLAPS = (1, 3)
N_DIGITS = 800
CACHE = user_cache_path("relabel") / "benchmark"


def texts(data: Path, model: str) -> Iterator[tuple[Dataset, Floats]]:
    embedder = TextEmbedder(model, CACHE)
    for dataset in chain(crowd_sets(data, CROWD), simulated_sets(data, seed=0, only=SIMULATED)):
        assert dataset.features is not None
        yield dataset, embedder.embed(dataset.features.iloc[:, 0].fillna("").tolist())


def digits(model: str) -> tuple[Dataset, Floats]:
    """Alpaydin and Kaynak's handwritten digits, which scikit-learn ships, with simulated annotators."""
    source, rng = load_digits(), np.random.default_rng(0)

    def fetch(address: str) -> bytes:
        file = io.BytesIO()
        Image.fromarray((15 * source.images[int(address)]).astype(np.uint8)).save(file, "PNG")
        return file.getvalue()

    truth = source.target[:N_DIGITS]
    votes = Team.draw(N_ANNOTATORS, 10, rng).vote(truth, max(OVERLAPS), rng)
    return Dataset("digits", votes, truth, None), ImageEmbedder(model, CACHE).embed(
        list(map(str, range(N_DIGITS))), fetch
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--text-model", default=DEFAULT_TEXT_MODEL, show_default=True)
@click.option("--image-model")
def main(data: Path, text_model: str, image_model: str | None) -> None:
    rows = {}
    for dataset, vectors in chain(texts(data, text_model), [digits(image_model)] if image_model else []):
        both = pd.concat([dataset.features, pd.DataFrame(vectors).add_prefix("embedding ")], axis=1)
        ways = {"votes only": None, "built-in features": dataset.features, "and embeddings": both}
        turns = shuffled_turns(dataset.votes, np.random.default_rng(0))
        for overlap in OVERLAPS:
            votes = as_table(dataset.votes.select(turns < overlap))
            results = {way: relabel.aggregate(votes, features) for way, features in ways.items()}
            rows[dataset.name, overlap] = {
                way: accuracy(r.proba.to_numpy(), dataset.truth) for way, r in results.items()
            }
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    main()
