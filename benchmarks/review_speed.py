"""How long a reviewer waits, on synthetic customers: for a new queue, and for the next row.

python -m benchmarks.review_speed --folder SCRATCH [--rows N ...]
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from benchmarks.dashboard import Tab, chromium, serving
from benchmarks.scale import measured, table
from pu_core.review.answers import true_verdicts
from pu_core.review.live_queue import LiveQueue
from pu_core.review.progress import BATCH_SIZE
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace

_UNTIL_NEXT_ROW = """() => {
    const name = () => document.querySelector('.row-card h3')?.textContent, shown = name();
    let pressed;
    window.waited = 0;
    document.addEventListener('keydown', () => pressed = performance.now(), {once: true, capture: true});
    new MutationObserver((_, observer) => {
        if (!name() || name() == shown) return;
        window.waited = performance.now() - pressed;
        observer.disconnect();
    }).observe(document.body, {childList: true, subtree: true});
}"""


def queue_seconds(results: Results) -> list[float]:
    """For the first queue, and then for that after each of five batches."""
    reviewer, seconds = LiveQueue(Ranking(results)), []
    for _ in range(6):
        started = time.perf_counter()
        rows = reviewer.current().queue.next_rows(results, BATCH_SIZE)
        seconds.append(time.perf_counter() - started)
        Verdicts.now(results).record(true_verdicts(results, rows))
    return seconds


def figures_seconds(results: Results) -> float:
    """From a batch of verdicts to every figure of the review."""
    reviewer = LiveQueue(Ranking(results))
    rows = reviewer.current().queue.next_rows(results, BATCH_SIZE)
    Verdicts.now(results).record(true_verdicts(results, rows))
    started = time.perf_counter()
    reviewer.progress_so_far().test_in_words()
    return time.perf_counter() - started


def key_seconds(results: Results) -> list[float]:
    """A verdict every second, so that the queue never stops learning."""
    seconds = []
    with chromium() as browser, serving(results.storage.root) as url:
        tab = Tab.open(browser, f"{url}/review?run={results.run.id}")
        tab.see("The nearest known positives")
        for key in "pn" * 20:
            tab.page.wait_for_timeout(1000)
            tab.page.evaluate(_UNTIL_NEXT_ROW)
            tab.page.keyboard.press(key)
            seconds.append(tab.page.wait_for_function("window.waited").json_value() / 1000)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    for n_rows in arguments.rows:
        line = f"train {table(folder, n_rows)} --label bought --out review.pumodel --json"
        run_id, storage = (
            json.loads(measured(folder, line)[2])["run_id"],
            Workspace(folder / "workspace").storage,
        )
        results = Results(storage, storage.run(run_id))
        (first, *later), keys = queue_seconds(results), key_seconds(results)
        command = measured(folder, f"review {run_id} --out batch-{run_id}.csv")[0]
        print(
            f"{n_rows:,} rows. The first queue: {first:.1f} s; a new one: {statistics.median(later):.1f} s; "
            f"its figures: {figures_seconds(results):.2f} s; the command: {command:.1f} s. A key press: "
            f"{statistics.median(keys):.2f} s, and nine of ten "
            f"within {statistics.quantiles(keys, n=10)[-1]:.2f} s."
        )


if __name__ == "__main__":
    main()
