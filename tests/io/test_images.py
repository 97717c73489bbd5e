import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pu_core import InputError, read_images
from pu_core.data.attachments.joining import with_positive_images
from pu_core.data.columns import typed
from pu_core.data.dataset import build_dataset
from pu_core.data.roles import profile_columns
from pu_core.data.spec import make_spec
from pu_core.io import file_sets
from pu_core.io.sources import read_path, read_uploads
from pu_core.preparing import pictures
from pu_core.preparing.pictures import opened, read_picture, shown
from tests.shapes import bars, saved, sorted_files, written, zipped

GREY = np.linspace(0, 255, 12 * 20).astype(np.uint8).reshape(12, 20)
IMAGE = Image.fromarray(GREY)
TURNED = Image.Exif()
TURNED[0x0112] = 6
FORMS = {
    "colour": saved(IMAGE.convert("RGB")),
    "palette": saved(IMAGE.convert("P"), "GIF"),
    "alpha": saved(IMAGE.convert("RGBA")),
    "CMYK": saved(IMAGE.convert("CMYK"), "TIFF"),
    "16-bit PNG": saved(GREY.astype(np.uint16) * 257),
    "12 bits in a 16-bit TIFF": saved((GREY / 255 * 4095).round().astype(np.uint16), "TIFF"),
    "floating point": saved((GREY / 255).astype(np.float32), "TIFF"),
    "EXIF rotation": saved(IMAGE.rotate(90, expand=True), exif=TURNED),
    "BMP": saved(IMAGE, "BMP"),
}
IMAGES, S, _ = bars(30)
FILES = sorted_files(IMAGES, S)


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_form_of_an_image_gives_the_same_picture(content):
    np.testing.assert_array_equal(opened(read_picture(io.BytesIO(content))), GREY)


def test_transparency_is_white_and_large_images_shrink_in_proportion():
    picture = opened(read_picture(io.BytesIO(saved(Image.new("RGBA", (1000, 500))))))
    assert (picture.size, picture.getextrema()) == ((224, 112), (255, 255))


def test_arrays_paths_and_pil_images_agree(tmp_path):
    paths = [tmp_path / f"{n}.png" for n in range(30)]
    written(tmp_path, {path.name: saved(image) for path, image in zip(paths, IMAGES, strict=True)})
    for other in (
        paths,
        list(map(Image.fromarray, IMAGES)),
        IMAGES[:, None] / 255,
        IMAGES[..., None],
        list(IMAGES),
    ):
        assert typed(other)["picture"].map(shown).equals(typed(IMAGES)["picture"].map(shown))


def test_a_folder_a_zip_and_a_wrapped_zip_agree_and_clutter_is_passed_over(tmp_path):
    clutter = {"__MACOSX/positive/._1.png": b"x", ".DS_Store": b"x", "positive/.cache/a.png": FORMS["alpha"]}
    files = {**FILES, **clutter, "unlabeled/broken.JPG": b"x", "notes.txt": b"x"}
    folder = written(tmp_path / "set", files)
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    table = read_path(folder)
    assert table.cells["file"].tolist() == sorted(FILES)
    assert table.skipped == ("unlabeled/broken.JPG: damaged, or not an image", "notes.txt: not an image file")
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
    assert read_uploads([("a.zip", zipped(files))]).cells.equals(table.cells)
    wrapped = read_uploads([("a.ZIP", zipped({f"set\\{name}": data for name, data in files.items()}))]).cells
    assert wrapped.drop(columns="file").equals(table.cells.drop(columns="file"))
    with pytest.warns(UserWarning, match="Skipped 2 files"):
        read_images(folder)


def test_a_zip_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(written(tmp_path / "inner", {"keep": b""}))
    table = read_uploads(
        [("a.zip", zipped({"../out.png": FORMS["alpha"], f"{tmp_path}/b.png": FORMS["alpha"]}))]
    )
    assert len(table.cells) == 2
    assert not list(tmp_path.rglob("*.png"))


def test_a_manifest_gives_labels_by_path_or_inside_a_zip(tmp_path):
    manifest = "path;known\n" + "".join(f"{name};{int(name[0] == 'p')}\n" for name in [*FILES, "gone.png"])
    files = {**FILES, "list.csv": manifest.encode()}
    for table in (read_path(written(tmp_path, files) / "list.csv"), read_uploads([("a.zip", zipped(files))])):
        assert list(table.cells) == ["file", "known", "picture"]
        assert table.cells["known"].astype(int).tolist() == S.tolist()
        assert table.skipped == ("gone.png: not found",)


def test_a_table_that_only_mentions_images_stays_a_table(tmp_path):
    assert "picture" not in read_path(written(tmp_path, {"a.csv": b"photo,age\na.png,3\n"}) / "a.csv").cells


def test_an_npz_pairs_stacks_with_their_labels(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=IMAGES[:15], y_train=S[:15], x_test=IMAGES[15:], y_test=S[15:])
    assert read_path(tmp_path / "a.npz").cells["y"].astype(int).tolist() == S.tolist()
    np.savez(tmp_path / "b.npz", positive=IMAGES[:2], unlabeled=IMAGES[2:5])
    assert read_path(tmp_path / "b.npz").cells["folder"].tolist() == ["positive"] * 2 + ["unlabeled"] * 3
    np.savez(tmp_path / "c.npz", x=np.array([object()]))
    with pytest.raises(InputError, match="Python objects"):
        read_path(tmp_path / "c.npz")


def test_a_positive_that_is_also_unlabeled_is_found_whatever_its_format():
    rest = read_uploads([(f"{n}.png", saved(image)) for n, image in enumerate(IMAGES)])
    known = read_uploads([(f"{n}.bmp", saved(image, "BMP")) for n, image in enumerate(IMAGES[:5])])
    cells = with_positive_images(rest, known).cells
    spec, _ = make_spec("set", profile_columns(cells), "folder", None)
    dataset = build_dataset(cells, spec)
    assert (spec.sampling, dataset.labels.n_labeled, len(dataset.labels)) == ("case-control", 5, 30)
    assert "5 unlabeled images with the same pixels" in dataset.warnings[0]
    assert "single-sample" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (pictures, "MAX_PIXELS"),
        (file_sets, "MAX_UNPACKED_BYTES"),
        (file_sets, "MAX_FILE_BYTES"),
        (file_sets, "MAX_FILES"),
    ],
)
def test_limits_are_refused_before_any_decoding(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 10)
    monkeypatch.setattr(pictures, "_picture", lambda _: pytest.fail("decoded"))
    with pytest.raises(InputError, match="limit"):
        read_uploads([("a.zip", zipped(FILES))])


@given(st.data())
def test_a_damaged_zip_gives_images_or_an_input_error(data):
    content = bytearray(zipped(dict(list(FILES.items())[:2])))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(InputError):
        assert len(read_uploads([("a.zip", bytes(content))]).cells) > 0


def test_a_url_is_refused_without_its_password():
    with pytest.raises(InputError, match="from a URL") as refusal:
        read_images("postgresql://user:hunter2@localhost/shop")
    assert "hunter2" not in str(refusal.value)
