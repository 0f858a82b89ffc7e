import io
import json
import os
from importlib.util import find_spec

import numpy as np
import pytest

from relabel.errors import RelabelError
from relabel.features.embeddings import ImageEmbedder, TextEmbedder, embed_tasks
from tests.engine.formats.samples import PET, config, form_of
from tests.harness import cli


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True, scope="module")
def extra():
    if not all(map(find_spec, ("onnx", "onnxruntime", "tokenizers", "huggingface_hub"))):
        lacking("The extras `embeddings` and `dev` are not installed.")


@pytest.fixture(scope="module")
def text_model():
    try:
        return TextEmbedder()
    except RelabelError as error:
        lacking(str(error))


@pytest.fixture
def image_model(tmp_path):
    """A network whose embedding is the image's mean colour."""
    from onnx import TensorProto, helper, save

    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("pixel_values", "out")]
    graph = helper.make_graph([helper.make_node("GlobalAveragePool", ["pixel_values"], ["out"])], "colour", *ends)
    save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), tmp_path / "model.onnx")
    settings = {"size": {"shortest_edge": 8}, "image_mean": [0, 0, 0], "image_std": [1, 1, 1]}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    return str(tmp_path)


def picture(colour):
    from PIL import Image

    file = io.BytesIO()
    Image.new("RGB", (20, 10), colour).save(file, "PNG")
    return file.getvalue()


def test_texts_of_like_meaning_lie_close_without_sharing_a_word(text_model):
    tasks = {n: {"text": text} for n, text in enumerate(["A kitten sleeps", "The cat naps", "Interest rates rose", ""])}
    kitten, cat, rates, empty = embed_tasks(form_of(PET), tasks, text_model).to_numpy()
    assert kitten @ cat > kitten @ rates + 0.3
    assert np.isnan(empty).all()


def test_a_texts_vector_does_not_depend_on_its_batch(text_model):
    assert text_model.embed(["Short", "long " * 900])[0] == pytest.approx(TextEmbedder().embed(["Short"])[0], abs=1e-5)


def test_an_image_is_fetched_once_and_an_unreadable_one_is_a_gap(image_model, tmp_path):
    files, fetched = {"red": picture("red"), "blue": picture("blue"), "broken": b"no image"}, []

    def embed():
        model = ImageEmbedder(image_model, tmp_path / "cache")
        return model.embed(
            ["red", "blue", "red", "broken", "gone"], lambda name: fetched.append(name) or files.get(name)
        )

    vectors = embed()
    assert vectors[:3].tolist() == [[1, 0, 0], [0, 0, 1], [1, 0, 0]]
    assert np.isnan(vectors[3:]).all()
    assert np.array_equal(embed(), vectors, equal_nan=True)
    assert sorted(fetched) == ["blue", "broken", "broken", "gone", "gone", "red"]

    next((tmp_path / "cache").glob("*/*.npz")).write_bytes(b"damaged")
    assert np.array_equal(embed(), vectors, equal_nan=True)


def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    with pytest.raises(RelabelError, match=r"model\.onnx"):
        TextEmbedder(str(tmp_path))


def test_aggregate_learns_from_a_folder_of_images(image_model, tmp_path):
    rows = ["task,worker,label,photo", "100,a,,/data/upload/1/0.png", "101,a,,/data/upload/1/1.png"]
    for n in range(60):
        (tmp_path / f"{n}.png").write_bytes(picture((200, n, 0) if n % 2 else (0, n, 200)))
        rows += [f"{n},{who},{('cat', 'dog')[n % 2]},/data/upload/1/{n}.png" for who in "ab"]
    (tmp_path / "votes.csv").write_text("\n".join(rows))
    (tmp_path / "config.xml").write_text(config(PET, '<Image name="i" value="$photo"/>'))
    options = (
        "--config",
        tmp_path / "config.xml",
        "--image-model",
        image_model,
        "--images",
        tmp_path,
        "--format",
        "json",
    )
    result = cli("aggregate", tmp_path / "votes.csv", *options, env={"XDG_CACHE_HOME": str(tmp_path)})
    blue, red = json.loads(result.stdout)[-2:]
    assert blue["p_cat"] > 0.8 > 0.2 > red["p_cat"]
