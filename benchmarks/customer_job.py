"""The customer job in a browser, on synthetic customers with a planted leak, and the time that it takes.

python -m benchmarks.customer_job
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.dashboard import Tab, chromium, serving
from benchmarks.generated import customers


def write_job(folder: Path, n_rows: int) -> tuple[Path, Path]:
    """All customers, with a date that only buyers have, and the buyers' IDs."""
    table, truth = customers(n_rows)
    bought = truth & (np.random.default_rng(1).random(n_rows) < 0.22)
    table.assign(last_order_date=table["joined"].where(bought)).to_csv(folder / "customers.csv", index=False)
    table["customer_id"][bought].to_csv(folder / "buyers.csv", index=False)
    return folder / "customers.csv", folder / "buyers.csv"


def walk(tab: Tab, everyone: Path, buyers: Path, size: int, folder: Path) -> tuple[Path, Path]:
    """From Home to the downloaded list and report."""
    tab.click("Load my own data")
    tab.upload(everyone)
    tab.see("Choose the column")
    tab.upload(buyers, "The known positives")
    tab.see('"last_order_date" is left out')
    tab.click("Next: train")
    tab.click("Train Auto")
    tab.click("Get the list")
    tab.fill("How many can you act on?", str(size))
    return tab.download(f"Top {size:,}", folder), tab.download("The report", folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser, serving(Path(name, "home")) as url:
        files, tab = write_job(Path(name), 200_000), Tab.open(browser, url)
        tab.see("Or try a sample")
        started = time.perf_counter()
        listed, _ = walk(tab, *files, 5000, Path(name))
        seconds, truth = time.perf_counter() - started, customers(200_000)[1]
        found = truth[pd.read_csv(listed)["customer_id"]].sum()
        print(f"{seconds:.0f} s to the list and the report. The 5,000 hold {found:,} hidden buyers.")
        print(tab.page.get_by_text("should hold about").inner_text())


if __name__ == "__main__":
    main()
