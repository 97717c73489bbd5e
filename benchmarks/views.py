"""The wait for six methods' boundaries and maps, and for a UMAP, each opened for the first time.

python -m benchmarks.views --folder SCRATCH
"""

import argparse
import time
from pathlib import Path

from benchmarks.dashboard import Tab, chromium, serving
from pu_core import Workspace

METHODS = ["nnpu", "auto", "elkan-noto", "bagging"]  # the floor and the ceiling make six
_DRAWN = """count => [...document.querySelectorAll('.js-plotly-plot')]
    .filter(each => each._fullData?.some(trace => trace.x?.length > 500)).length >= count"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="the comparison stays there")
    studio = Workspace(parser.parse_args().folder.resolve() / "views")
    if not studio.runs():
        studio.sample("customers").compare(METHODS, seeds=1)
    for view in ("Boundaries", "Maps"):
        with chromium() as browser, serving(studio.folder) as url:
            tab = Tab.open(browser, f"{url}/compare")
            tab.page.wait_for_function("document.querySelectorAll('.js-plotly-plot .ytick').length == 6")
            tab.page.wait_for_timeout(8000)  # for the worker that stands by to load its libraries
            started = time.perf_counter()
            tab.button(view).click()
            tab.page.wait_for_function(_DRAWN, arg=6)
            print(f"{view}: {time.perf_counter() - started:.1f} s")
    explored = studio.runs()[0].explore()
    started = time.perf_counter()
    n_rows = len(explored.umap("inputs"))
    print(f"UMAP of {n_rows:,} rows: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
