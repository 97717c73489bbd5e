"""What `pu-studio doctor` has seen work on this computer's GPU. Each is off by default until then."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pu_core import devices
from pu_core.files import write_folder
from pu_core.locations import home

GRAPH_CAPTURE, BATCHED_SEEDS = "graph capture", "batched seeds"
BATCHING_VARIABLE = "PU_STUDIO_BATCH_SEEDS"


def _path() -> Path:
    return home() / "cache" / "proofs.json"


def _environment() -> str:
    """A check holds only for this."""
    return f"{devices.nvidia_gpu()}, driver {devices.nvidia_driver()}, torch {version('torch')}"


def record_verified(features: Iterable[str]) -> None:
    write_folder(_path().parent, {_path().name: json.dumps({_environment(): list(features)}).encode()})


def is_verified(feature: str) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return feature in json.loads(_path().read_bytes())[_environment()]
    return False


def batches_seeds(device: str) -> bool:
    """Whether a comparison's seeds of one network train as one batched model."""
    if said := os.environ.get(BATCHING_VARIABLE):
        return said == "1"
    return device in ("auto", "cuda") and is_verified(BATCHED_SEEDS)
