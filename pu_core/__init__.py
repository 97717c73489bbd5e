"""Learning from positive and unlabeled data.

The names in ``__all__`` are the public interface; every submodule is internal. They load on first
use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

from pu_core import preparing  # noqa: F401 (it switches the libraries' telemetry off)

__version__ = "0.1.0"

_HOMES = {
    "InputError": "pu_core.errors",
    "Workspace": "pu_core.studio.workspace",
    "estimate_prior": "pu_core.priors.estimate",
    "list_methods": "pu_core.methods.registry",
    "load_model": "pu_core.studio.model",
    "make_classifier": "pu_core.methods.registry",
    "pu_scorer": "pu_core.evaluation.metrics",
    "read_images": "pu_core.io.sources",
    "save_model": "pu_core.export.saving",
}
__all__ = [
    "InputError",
    "Workspace",
    "estimate_prior",
    "list_methods",
    "load_model",
    "make_classifier",
    "pu_scorer",
    "read_images",
    "save_model",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pu_core' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
