"""Follow docs/tutorial.md in a browser, and take its pictures.

python -m benchmarks.tutorial
"""

import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.dashboard import Tab, chromium, serving

ROOT = Path(__file__).parents[1]
_WIDTH = 1200


def picture(tab: Tab, name: str, height: int) -> None:
    tab.page.set_viewport_size({"width": _WIDTH, "height": height})
    tab.page.mouse.move(0, 0)
    tab.page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    tab.page.wait_for_timeout(3000)  # charts are drawn after the script has ended
    path = ROOT / "docs" / "pictures" / f"{name}.png"
    tab.page.screenshot(path=path)
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def answer(tab: Tab, button: str) -> None:
    tab.click(button)
    tab.see("By the true classes")
    tab.click("Close")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, serving(Path(folder, "home")) as url:
        tab = Tab.open(browser, url, _WIDTH)
        tab.click("Load my own data")
        tab.upload(ROOT / "sample_data" / "customers.csv")
        tab.see("Does it mark your known positives?")
        tab.click("Yes, it does")
        tab.see("Next: train")
        picture(tab, "data", 1480)

        tab.click("Next: train")
        tab.click("Train Auto")
        tab.see("The ranking:")
        picture(tab, "train", 740)

        tab.click("Get the list and the model")
        tab.fill("How many can you act on", "200")
        tab.see("Top 200 as CSV")
        picture(tab, "use", 920)

        tab.go("Review")
        for _ in range(2):
            answer(tab, "Answer the next 50")
        picture(tab, "queue", 960)

        tab.click("Measure")
        tab.click("Start the audit")
        tab.click("Answer the audit")
        tab.see("The audit is finished")
        picture(tab, "audit", 1000)


if __name__ == "__main__":
    main()
