"""Time and memory of the command line on large, synthetic data.

python -m benchmarks.scale --folder SCRATCH train|score|images|compare|limits...
"""

import argparse
import gzip
import io
import json
import os
import resource
import sys
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.generated import write_customers


def measured(
    folder: Path, line: str, memory_cap: int = 0, checkout: Path | None = None, status: int = 0
) -> tuple[float, float, str]:
    """Seconds, the peak gigabytes of the process and its children together, and what it printed last."""

    def cap() -> None:
        if memory_cap:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_cap, memory_cap))

    places = {"PU_STUDIO_HOME": str(folder / "workspace"), "PYTHONPATH": str(checkout or Path.cwd())}
    environment = os.environ | places
    started, peak = time.perf_counter(), 0
    with (folder / "output.txt").open("w+") as output:
        command = [sys.executable, "-m", "pu_core.cli", *line.split()]
        process = psutil.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, preexec_fn=cap
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            time.sleep(0.1)
        output.seek(0)
        printed = output.read().splitlines()[-1]
        if process.poll() != status:
            raise RuntimeError(f"pu-studio {line} ended with {process.poll()}: {printed}")
        return time.perf_counter() - started, peak / 1024**3, printed


def table(folder: Path, n_rows: int) -> str:
    if not (path := folder / f"customers-{n_rows}.csv").exists():
        write_customers(path, n_rows)
    return path.name


def train(folder: Path) -> None:
    for n_rows in (100_000, 1_000_000):
        line = (
            f"train {table(folder, n_rows)} --label bought --out {n_rows}.pumodel --ranking best.csv --json"
        )
        seconds, gigabytes, printed = measured(folder, line)
        auc = json.loads(printed)["metrics"]["true_auc"]
        print(f"auto on {n_rows:,} rows: {seconds:.0f} s, {gigabytes:.2f} GB, true AUC {auc:.4f}", flush=True)


def score(folder: Path, n_rows: int = 10_000_000) -> None:
    if not (folder / "1000000.pumodel").exists():
        train(folder)
    seconds, gigabytes, printed = measured(
        folder, f"score 1000000.pumodel {table(folder, n_rows)} --out scores.csv"
    )
    print(f"{printed} {n_rows / seconds:,.0f} rows a second, {gigabytes:.2f} GB")


def images(folder: Path, count: int = 50_000) -> None:
    rng = np.random.default_rng(0)
    for number in range(count * (not (folder / "images").exists())):
        pixels, upright = rng.integers(120, size=(8, 8, 3), dtype=np.uint8), number % 3 == 0
        (pixels if upright else pixels.transpose(1, 0, 2))[:, rng.integers(8)] = 255
        path = folder / "images" / ("positive" if number % 30 == 0 else "unlabeled") / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).resize((128, 128)).save(path)
    line = (
        "train images --method nnpu --set network=cnn --set epochs=10 --prior 0.31 --out images.pumodel "
        "--json"
    )
    seconds, gigabytes, printed = measured(folder, line)
    decoded, recall = count * 128 * 128 * 3 / 1024**3, json.loads(printed)["metrics"]["recall"]
    print(
        f"{count:,} images ({decoded:.1f} GB decoded): {seconds:.0f} s, {gigabytes:.2f} GB, recall "
        f"{recall:.2f}"
    )


def compare(folder: Path) -> None:
    data = f"{table(folder, 20_000)} --label bought --truth true_class"
    seconds = measured(folder, f"compare {data} --method nnpu --method rank-pruning --seeds 2")[0]
    methods = ("nnpu", "rank-pruning", "biased", "supervised")
    apart = sum(
        measured(folder, f"train {data} --method {name} --seed {seed} --out one.pumodel")[0]
        for name in methods
        for seed in (0, 1)
    )
    print(f"Eight runs: {seconds:.0f} s as a comparison, {apart:.0f} s one by one")


def limits(folder: Path) -> None:
    """Each file is just past a limit, and the process may take 2 GB."""
    picture, archive = io.BytesIO(), folder / "archive.zip"
    Image.new("1", (11_000, 11_000)).save(picture, "PNG")
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("a.png", b"")
        packed.filelist[0].file_size = 33 * 1024**3  # as its directory declares
    contents = {
        "rows.csv": b"a,b\n" + b"1,0\n" * 5_000_001,
        "columns.csv": ",".join(f"c{number}" for number in range(5001)).encode()
        + (b"\n1" + b",1" * 5000) * 5000,
        "cell.csv": b"a,b\n" + b"1,0\n" * 1000 + b"x" * 50_000_000 + b",1\n",
        "bytes.csv.gz": gzip.compress(b"a,b\n") + gzip.compress((b"1" * 9999 + b"\n") * 10_000) * 11,
        "pixels.png": picture.getvalue(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    for name in [*contents, archive.name]:
        seconds, gigabytes, printed = measured(
            folder, f"train {name} --label b --out none.pumodel", 2 * 1024**3, status=2
        )
        print(f"{seconds:.1f} s, {gigabytes:.2f} GB: {printed}")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        each.__name__: each for each in (train, score, images, compare, limits)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for up to 4 GB of generated files")
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts:
        parts[name](arguments.folder.resolve())


if __name__ == "__main__":
    main()
