import numpy as np
import pandas as pd
from playwright.sync_api import expect

import pu_core
from tests.browser.test_main_job import lasso_everything
from tests.shapes import bars, skip_without_encoder, sorted_files, zipped


def test_from_a_zip_to_the_gallery_and_a_model(tab, tmp_path, storage):
    images, s, _ = bars(160)
    archive = tmp_path / "bars.zip"
    archive.write_bytes(zipped(sorted_files(images, s)))
    tab.click("Load my own data")
    tab.upload(archive)
    tab.see("Some known positives")
    tab.click("Next: train")
    tab.page.get_by_text("With a pretrained encoder").click()
    tab.settle()
    tab.button("play_arrow").click()
    expect(
        tab.page.get_by_text("Explore the model").or_(tab.page.get_by_text("did not finish"))
    ).to_be_visible()
    if (failure := storage.runs()[0].failure()) and failure.no_encoder:
        skip_without_encoder()
    tab.click("Explore the model")

    tab.see("Top candidates")
    first = tab.page.locator("img[src^='data:image/png']:visible").first
    expect(first).to_have_js_property("naturalWidth", 16)
    tab.click("Map")
    lasso_everything(tab)
    tab.see("images selected")
    expect(first).to_be_visible()
    tab.click("Exclude")
    tab.see("Excluded")
    tab.click("Undo")
    tab.click("Decision boundary")
    tab.see("The line is exact")

    tab.go("Use")
    tab.see("What raises its score")
    shown = pd.read_csv(tab.download("Every row", tmp_path))
    model = pu_core.load_model(tab.download("Download the model", tmp_path))
    np.testing.assert_allclose(shown["score"], model.predict_proba(archive)[:, 1], atol=1e-6)
    tab.upload(archive)
    assert pd.read_csv(tab.download("Download the scores", tmp_path))["file"].equals(shown["file"])
