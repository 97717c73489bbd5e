"""Finding and naming the CPU and the GPUs that torch can use."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import ThreadpoolController

from pu_core.errors import InputError
from pu_core.files import write_folder
from pu_core.locations import PACKAGE, home

DEVICES = ("auto", "cpu", "cuda", "mps")
# What `pu-studio doctor` tries on an NVIDIA card.
ORDINARY, BFLOAT16, CAPTURE = "Training", "Training in bfloat16", "Training as a CUDA graph"
_MEGABYTES_A_PROCESS = 2000  # its CUDA context, a small network and its data
_REINSTALL = 'Install a CUDA build that fits (docs/operating.md, "A GPU"), then restart PU Studio.'


@dataclass(frozen=True)
class Hardware:
    names: dict[str, str]  # usable devices, best first
    advice: str | None = None  # why an NVIDIA card that is present is not among them

    def resolve(self, device: str) -> str:
        if device == "auto":
            return next(each for each in self.names if each != "cuda" or has_passed(ORDINARY) is not False)
        if device not in self.names:
            reason = self.advice if device == "cuda" and self.advice else "This computer has none."
            raise InputError(f'The device "{device}" cannot be used. {reason} Choose "auto" or "cpu".')
        return device


def cpu_name() -> str:
    name = platform.processor() or platform.machine()
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        lines = cpuinfo.read_text().splitlines()
        name = next((line.partition(":")[2].strip() for line in lines if "model name" in line), name)
    return f"{name}, {os.cpu_count()} cores"


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """Those that one piece of work should use. Workers that run side by side are each given fewer."""
    return int(os.environ.get("OMP_NUM_THREADS") or cores())


def one_thread() -> AbstractContextManager[object]:
    """For BLAS and OpenMP, where more threads only wait for each other."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small fit, and only an import can add one."""
    return ThreadpoolController()


@cache
def _nvidia_gpus(field: str = "name") -> list[str]:
    """What the NVIDIA driver reports of each card, whatever torch makes of them."""
    program = shutil.which("nvidia-smi")
    if program is None:
        return []
    try:
        command = [program, f"--query-gpu={field}", "--format=csv,noheader,nounits"]
        output = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return output.strip().splitlines()


def processes_that_fit_gpus() -> int | None:
    """How many training processes the NVIDIA cards hold at once; None if no card tells its memory."""
    sizes = [int(size) for size in _nvidia_gpus("memory.total") if size.strip().isdigit()]
    # Workers are dealt to the cards in turn, so the smallest card sets the number for all.
    return max(1, min(sizes) // _MEGABYTES_A_PROCESS) * len(sizes) if sizes else None


def nvidia_driver() -> str | None:
    return next(iter(_nvidia_gpus("driver_version")), None)


def nvidia_gpu() -> str | None:
    return next(iter(_nvidia_gpus()), None)


def _checks_path() -> Path:
    return home() / "cache" / "checks.json"


def _environment() -> str:
    """A check holds only for this."""
    return f"{nvidia_gpu()}, driver {nvidia_driver()}, torch {version('torch')}"


def record_checks(passed: dict[str, bool | None]) -> None:
    write_folder(_checks_path().parent, {_checks_path().name: json.dumps({_environment(): passed}).encode()})


def has_passed(check: str) -> bool | None:
    """None if the doctor has not tried it on this card."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(_checks_path().read_bytes())[_environment()][check]
    return None


def may_have_gpu() -> bool:
    """Without the seconds that it takes to ask torch."""
    return sys.platform == "darwin" or nvidia_gpu() is not None


def gpu_numbers() -> list[str]:
    """What CUDA_VISIBLE_DEVICES may be set to, to pick one of the cards that the user allows."""
    if (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return list(filter(None, allowed.split(",")))
    return [str(number) for number in range(len(_nvidia_gpus()))]


def find_hardware() -> Hardware:
    """Ask torch what it can use. This loads torch."""
    import torch

    names, advice = {}, None
    if torch.cuda.is_available():
        name = torch.cuda.get_device_name(0)
        if failure := _failure_of_a_kernel():
            advice = (
                f"This computer has an {name}, but torch (built for CUDA {torch.version.cuda}) cannot "
                f"compute on it: {failure}. A card from before 2018 needs the build cu126. {_REINSTALL}"
            )
        else:
            names["cuda"] = name
    elif (gpu := nvidia_gpu()) and torch.version.cuda is None:
        advice = f"This computer has an {gpu}, but the installed torch was built without CUDA. {_REINSTALL}"
    elif gpu:
        advice = (
            f"This computer has an {gpu}, but torch (built for CUDA {torch.version.cuda}) cannot "
            "start it. Update the NVIDIA driver, check that CUDA_VISIBLE_DEVICES does not hide the "
            "card, then restart PU Studio."
        )
    if torch.backends.mps.is_available():
        names["mps"] = "Apple GPU"
    return Hardware({**names, "cpu": cpu_name()}, advice)


def _failure_of_a_kernel() -> str | None:
    """Torch lists a card for which its build has no code, and fails only once it computes."""
    import torch

    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA has an error class for this."""
    return type(error).__name__ == "OutOfMemoryError" or bool(
        re.search("out of memory|allocate memory", str(error))
    )


@contextmanager
def memory_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            "The device ran out of memory. Close other programs that use it, or choose the CPU. If the "
            "method has a batch size, lower that."
        ) from error


def probe_hardware() -> Hardware:
    """`find_hardware` in a child process, for a caller that may load XGBoost and so must not load torch."""
    command = [sys.executable, "-m", "pu_core.devices"]
    child = subprocess.run(command, cwd=PACKAGE.parent, capture_output=True, text=True, check=False)
    if child.returncode != 0:
        cause = child.stderr.strip().rpartition("\n")[2]
        return Hardware({"cpu": cpu_name()}, f"torch did not start ({cause}). Reinstall it to use networks.")
    return Hardware(**json.loads(child.stdout.splitlines()[-1]))


if __name__ == "__main__":
    print(json.dumps(asdict(find_hardware())))
