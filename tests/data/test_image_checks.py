import numpy as np
import pytest
from PIL import Image

from pu_core.data.attachments.joining import with_positive_images
from pu_core.data.dataset import build_dataset
from pu_core.data.definition import Choices
from pu_core.data.findings import check_data, check_originals
from pu_core.data.roles import profile_columns
from pu_core.data.spec import make_spec
from pu_core.io.sources import read_uploads
from tests.shapes import saved, sorted_files, zipped

CLOUDS = [
    np.asarray(Image.fromarray(pixels).resize((100, 100)))
    for pixels in np.random.default_rng(0).integers(40, 180, (120, 6, 6, 3), dtype=np.uint8)
]
KNOWN = np.arange(120) < 40


def opened(table, **options):
    spec, _ = make_spec("set", profile_columns(table.cells), "folder", None, **options)
    return build_dataset(table.cells, spec), spec


def test_altered_copies_are_found_and_stay_with_their_originals():
    copies = {
        "unlabeled/x0.jpg": saved(CLOUDS[0], "JPEG", quality=85, subsampling=0),
        "unlabeled/x1.png": saved(Image.fromarray(CLOUDS[1]).resize((300, 300))),
        "unlabeled/x2.png": saved(CLOUDS[2] + 30),
    }
    dataset, spec = opened(read_uploads([("a.zip", zipped(sorted_files(CLOUDS, KNOWN) | copies))]))
    groups = dataset.splitter.groups
    assert (groups[:3].tolist(), len(set(groups))) == (groups[-3:].tolist(), 120)
    finding = check_data(dataset, spec)[0]
    assert "3 images the same as another, or nearly" in finding.notice.text
    assert finding.mend(Choices()).drop_duplicates


@pytest.mark.parametrize(
    ("save", "telling"),
    [
        (saved, []),
        (lambda image: saved(image + 60), ["brightness"]),
        (lambda image: saved(image, "TIFF"), ["file format"]),
        (lambda image: saved(Image.fromarray(image).resize((400, 400))), ["size"]),
    ],
)
def test_a_property_that_alone_tells_the_folders_apart_is_named(save, telling):
    known = read_uploads([(f"{n}.png", save(image)) for n, image in enumerate(CLOUDS[:40])])
    rest = read_uploads([(f"{n}.png", saved(image)) for n, image in enumerate(CLOUDS[40:])])
    table = with_positive_images(rest, known)
    dataset, _ = opened(table)
    warnings = [*dataset.warnings, *check_originals(dataset, table.originals)]
    assert [warning.partition(" alone")[0].removeprefix("Their ") for warning in warnings] == telling


def test_a_plate_stays_on_one_side_whichever_folder_holds_it():
    files = {
        name.replace("/", f"/plate {n % 10}/"): content
        for n, (name, content) in enumerate(sorted_files(CLOUDS, KNOWN).items())
    }
    table = read_uploads([("a.zip", zipped(files))])
    dataset, _ = opened(table, group="file")
    plates = table.cells["file"].str.split("/").str[1]
    kept, held = (set(plates[rows]) for rows in dataset.splitter.holdout(dataset.labels.labeled, 0))
    assert (len(kept), len(held), kept & held) == (8, 2, set())
