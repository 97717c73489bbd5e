"""How long each page takes to answer, with 1,000,000 rows loaded and 200 runs, idle and while a run trains.

python -m benchmarks.clicks --folder SCRATCH    (after benchmarks.scale train)
"""

import argparse
import os
import shutil
import time
from pathlib import Path

import pandas as pd

from benchmarks.dashboard import Tab, chromium, serving
from pu_core.execution import queue
from pu_core.runs.folder import State
from pu_core.runs.spec import RunSpec, spec_of
from pu_core.runs.storage import Storage
from pu_core.studio.workspace import Workspace

_ANSWERED = """() => new Promise(done => {
    const app = document.querySelector('[data-testid=stApp]');
    let begun, ended;
    document.addEventListener('pointerdown', () => begun = performance.now(), {once: true, capture: true});
    new MutationObserver(() => {
        if (begun && !ended && app.dataset.testScriptState == 'notRunning')
            window.waited = ended = performance.now() - begun;
    }).observe(app, {attributes: true, attributeFilter: ['data-test-script-state']});
    window.waited = 0; done();
})"""
_CLICKS = [
    "Data",
    "Train",
    "All runs",
    "Watch",
    "New run",
    "Compare",
    "Explore",
    "Decision boundary",
    "Columns",
    "Map",
    "Use",
    "Home",
]


def fill(storage: Storage) -> RunSpec:
    """Copy the small run until there are 200, all older than the large one, whose spec is returned."""
    finished = [run for run in storage.runs() if run.state() == State.FINISHED]
    small, *_, large = sorted(finished, key=lambda run: run.rows_path.stat().st_size)
    for run in storage.runs():
        if run.id > large.id:
            run.delete()
    for number in range(200 - len(storage.runs())):
        shutil.copytree(
            small.folder,
            small.folder.with_name(f"20250101-000000-{number:06d}-0000"),
            copy_function=os.link,
            dirs_exist_ok=True,
        )
    return spec_of(large)


def seconds_for(tab: Tab, name: str) -> float:
    """From the click until the page's script has ended."""
    tab.page.evaluate(_ANSWERED)
    links = tab.page.get_by_test_id("stTopNavLink").filter(has_text=name)
    (links.last if links.count() else tab.button(name)).click()
    waited = tab.page.wait_for_function("window.waited").json_value()
    tab.page.wait_for_timeout(1500)
    return waited / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    storage = Workspace(parser.parse_args().folder / "workspace").storage
    spec, times = fill(storage), {}
    with chromium() as browser, serving(storage.root) as url:
        tab = Tab.open(browser, url)
        tab.see("Or try a sample")
        for turn in ("first visit", "idle", "while training"):
            if turn == "while training":
                queued = [storage.create_run(spec) for _ in range(3)]  # to outlast the clicks
                queue.wake(storage)
                time.sleep(10)
            rounds = range(1 if turn == "first visit" else 3)
            waits = [{name: seconds_for(tab, name) for name in _CLICKS} for _ in rounds]
            times[turn] = pd.DataFrame(waits).median()
        assert queued[-1].is_active()
        for run in queued:
            run.delete()
    print(pd.DataFrame(times).round(2))


if __name__ == "__main__":
    main()
