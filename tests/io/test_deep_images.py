"""Images of more than 8 bits share one scale, which the model keeps."""

import io

import numpy as np
import pandas as pd
import pytest

import pu_core
from pu_core.cli import main
from pu_core.data.attachments.joining import with_positive_images
from pu_core.data.columns import typed
from pu_core.features.choosing import PreprocessingOptions
from pu_core.io.sources import read_uploads
from pu_core.preparing.pictures import content, opened
from tests.shapes import bars, saved, sorted_files, written

DIM, BRIGHT = (np.full((8, 8), value, np.uint16) for value in (4000, 20000))
PIXELS = PreprocessingOptions(image_encoder=None)


def greys(cells):
    return [int(np.median(opened(picture))) for picture in cells["picture"]]


def files(*images):
    return read_uploads([(f"{n}.tif", saved(image, "TIFF")) for n, image in enumerate(images)])


def npz(**stacks):
    buffer = io.BytesIO()
    np.savez(buffer, **stacks)
    return read_uploads([("a.npz", buffer.getvalue())])


def fitted(options, inputs):
    rows = options.row_inputs(typed(inputs))
    return rows.fit_preprocessor(rows.frame)


SETS = {
    "files": lambda: files(DIM, BRIGHT).cells,
    "large files": lambda: files(*(np.tile(each, (40, 60)) for each in (DIM, BRIGHT))).cells,
    "floats": lambda: files(DIM.astype(np.float32), BRIGHT.astype(np.float32)).cells,
    "two folders": lambda: with_positive_images(files(DIM), files(BRIGHT)).cells,
    "two stacks": lambda: npz(unlabeled=DIM[None], positive=BRIGHT[None]).cells,
    "a list": lambda: typed([DIM, BRIGHT]),
    "colour": lambda: typed([np.tile(each[..., None], (40, 40, 3)) for each in (DIM, BRIGHT)]),
    "two tables": lambda: PIXELS.row_inputs(pd.concat([files(DIM).cells, files(BRIGHT).cells])).frame,
}


@pytest.mark.parametrize("read", SETS.values(), ids=SETS)
def test_a_dim_image_stays_dimmer(read):
    assert greys(read()) == [16, 78]


@pytest.mark.parametrize(
    ("values", "expected"),
    [((0.001, 0.005), [51, 255]), ((0.4, 2.0), [51, 255]), ((-100.0, 0.0, 400.0), [0, 51, 255])],
)
def test_floats_of_any_range_keep_their_greys(values, expected):
    assert greys(typed([np.full((8, 8), value) for value in values])) == expected


def test_an_image_is_known_again_in_another_set():
    assert content(files(DIM).cells["picture"][0]) == content(files(DIM, BRIGHT).cells["picture"][0])


def test_an_image_is_prepared_as_in_training_whatever_comes_with_it():
    preprocessor = fitted(PIXELS, [DIM // 10, DIM])
    expected = preprocessor.transform([np.full((8, 8), 25, np.uint8)])[0]  # 400 of 4095
    for given in ([DIM // 10], np.stack([DIM // 10, BRIGHT]), files(DIM // 10, 3 * BRIGHT).cells):
        np.testing.assert_allclose(preprocessor.transform(given)[0], expected, atol=1e-4)


def test_a_model_of_8_bits_gives_deep_images_one_depth():
    preprocessor = fitted(PIXELS, bars(4)[0])
    assert greys(preprocessor.select([DIM, BRIGHT])) == [16, 78]


@pytest.mark.parametrize(("trained", "given"), [(BRIGHT, BRIGHT / 65535), (BRIGHT / 65535, BRIGHT)])
def test_fractions_are_not_taken_for_whole_numbers(trained, given):
    with pytest.raises(pu_core.InputError, match="the model was trained on images from 0 to"):
        fitted(PIXELS, [trained]).transform([given])


def test_the_commands_keep_the_scale(tmp_path, monkeypatch):
    images, s, truth = bars(60, side=8)
    deep = images.astype(np.uint16) * np.where(truth, 200, 15).astype(np.uint16)[:, None, None]
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "set", sorted_files(deep, s))
    written(tmp_path / "new", {"dim.png": saved(deep[~truth][0])})
    network = ["--method", "nnpu", "--prior", "0.4", "--set", "network=cnn", "--set", "epochs=1"]
    assert main(["train", "set", *network, "--out", "m.pumodel"]) == 0
    assert main(["score", "m.pumodel", "new", "--out", "s.csv"]) == 0
    model = pu_core.load_model("m.pumodel")
    assert model.preprocessor.scale == [0, 65535]
    expected = model.predict_proba([np.round(deep[~truth][0] / 257).astype(np.uint8)])[:, 1]
    np.testing.assert_allclose(pd.read_csv("s.csv")["score"], expected, rtol=1e-5)
