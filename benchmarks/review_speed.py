"""How long a reviewer waits, on synthetic customers: for a new queue and its figures, and in a team.

python -m benchmarks.review_speed --folder SCRATCH [--rows N ...] [--team SECONDS]
"""

import argparse
import json
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pandas as pd

from benchmarks.dashboard import Tab, chromium, kill, serving
from benchmarks.scale import measured, table
from pu_core.review.answers import true_verdicts
from pu_core.review.live_queue import LiveQueue
from pu_core.review.progress import BATCH_SIZE
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace

_TEAM = 10
# For each key: the row that was on screen, and the milliseconds until another had been painted.
_WATCH_KEYS = """() => {
    const root = () => [...document.querySelectorAll("[class*=st-key-review-card] *")]
        .find((each) => each.shadowRoot)?.shadowRoot;
    const shown = () => root()?.querySelector("#rows").dataset.rows;
    window.keys = [];
    addEventListener("keydown", (event) => {
        const key = {row: shown(), key: event.key};
        keys.push(key);
        requestAnimationFrame(() => setTimeout(() => {
            Object.assign(key, {next: shown(), ms: performance.now() - event.timeStamp});
        }));
    }, true);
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


def team_in_words(results: Results, seconds: int) -> str:
    """Each reviewer has a browser tab, and presses a key a second. Halfway, the server is killed."""
    home, n_before = results.storage.root, len(Verdicts.now(results).history)
    with chromium() as browser, ExitStack() as servers:
        url = servers.enter_context(serving(home))
        tabs = [Tab.open(browser, f"{url}/review?run={results.run.id}&view=team") for _ in range(_TEAM)]
        for number, tab in enumerate(tabs):
            tab.fill("Your name", str(number))
            tab.click("Find more")
            tab.shown_rows()
            tab.page.evaluate(_WATCH_KEYS)
        started = time.monotonic()
        restart = Thread(target=lambda: servers.enter_context(serving(home, port=urlsplit(url).port or 0)))
        for turn in range(seconds * _TEAM):
            tab = tabs[turn % _TEAM]
            tab.page.wait_for_timeout(max(0, 1000 * (started + turn / _TEAM - time.monotonic())))
            tab.page.keyboard.press("pnn"[turn % 3])
            if turn == seconds * _TEAM // 2:
                kill(url)
                restart.start()
        took = time.monotonic() - started
        for tab in tabs:
            tab.wait_until_stored()
        keys = pd.concat(
            pd.DataFrame(tab.page.evaluate("keys")).assign(reviewer=str(number))
            for number, tab in enumerate(tabs)
        )
    judged = keys[keys["row"].fillna("") != ""]
    verdicts = judged["key"].map({"p": "positive", "n": "negative"})
    meant = Counter(zip(judged["row"].astype(int), judged["reviewer"], verdicts, strict=True))
    log = Verdicts.now(results).history[n_before:]
    stored = Counter(zip(log.index, log["reviewer"], log["verdict"], strict=True))
    shown = keys.melt("reviewer", ["row", "next"]).query("value != ''").groupby("value")["reviewer"].nunique()
    waits = judged["ms"].quantile([0.5, 0.95, 0.99, 1]).round().tolist()
    return (
        f"{len(keys):,} keys in {took:.0f} s, {len(keys) - len(judged)} of them with no row on screen. Lost: "
        f"{(meant - stored).total()}; doubled or stray: {(stored - meant).total()}; shown to two: "
        f"{(shown > 1).sum()}. Milliseconds to the next row (median, 95%, 99%, most): {waits}; "
        f"{(judged['ms'] <= 50).mean():.1%} within 50."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--team", type=int, metavar="SECONDS", help=f"instead: {_TEAM} reviewers for so long")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()
    for n_rows in arguments.rows:
        line = f"train {table(folder, n_rows)} --label bought --out review.pumodel --json"
        run_id, storage = (
            json.loads(measured(folder, line)[2])["run_id"],
            Workspace(folder / "workspace").storage,
        )
        results = Results(storage, storage.run(run_id))
        if arguments.team:
            print(f"{n_rows:,} rows. {team_in_words(results, arguments.team)}")
            continue
        first, *later = queue_seconds(results)
        command = measured(folder, f"review {run_id} --out batch-{run_id}.csv")[0]
        print(
            f"{n_rows:,} rows. The first queue: {first:.1f} s; a new one: {statistics.median(later):.1f} s; "
            f"its figures: {figures_seconds(results):.2f} s; the command: {command:.1f} s."
        )


if __name__ == "__main__":
    main()
