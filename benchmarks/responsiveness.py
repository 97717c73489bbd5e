"""What a user waits for: Home after a cold start, the first curve point, and a sample run's end.

python -m benchmarks.responsiveness [--repeats 3]
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd
from playwright.sync_api import Browser

from benchmarks.dashboard import Tab, chromium, serving
from pu_core.data.samples import SAMPLES
from pu_core.methods.registry import DEFAULT_METHOD, METHODS


def measure(browser: Browser, sample: str, method: str) -> dict[str, float]:
    """A new server and an empty workspace each time, and no pause to read."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        launched = time.perf_counter()
        with serving(Path(folder) / "workspace") as url:
            tab = Tab.open(browser, url)
            tab.see("Or try a sample")
            home = time.perf_counter() - launched
            tab.click(f"Try {sample}")
            tab.see("Which method?")
            if not tab.button(METHODS[method].title).is_visible():
                tab.page.get_by_text("More methods").click()
                tab.click("Show all methods")
            tab.button(METHODS[method].title).click()
            tab.button(f"Train {METHODS[method].title}").click()
            clicked = time.perf_counter()
            tab.wait_for_points()
            first_point = time.perf_counter() - clicked
            tab.see("Get the list and the model")
            end = time.perf_counter() - clicked
            tab.page.close()
    return {"Home": home, "first point": first_point, "end": end}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sample", action="append", choices=SAMPLES)
    parser.add_argument("--method", action="append", choices=METHODS)
    arguments = parser.parse_args()
    with chromium() as browser:
        rows = [
            {"sample": key, "method": method, **measure(browser, SAMPLES[key].title, method)}
            for key in arguments.sample or SAMPLES
            for method in arguments.method or [DEFAULT_METHOD, "policy-weighter"]
            for _ in range(arguments.repeats)
        ]
    seconds = pd.DataFrame(rows).groupby(["sample", "method"], sort=False).agg(["median", "max"])
    print(seconds.round(1).to_string())


if __name__ == "__main__":
    main()
