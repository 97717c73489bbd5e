"""The workspace as this server serves it, and slow things that are done while the user reads."""

import gc
from importlib import import_module

import streamlit as st

from pu_core.cache import SharedCache
from pu_core.locations import PathAllowlist, home
from pu_core.studio.workspace import Workspace

_SLOW_TO_IMPORT = ("pages.components.data.dataset_view", "pages.components.train.run_view", "pyarrow.parquet")


def workspace() -> Workspace:
    allowlist = PathAllowlist.for_server(st.get_option("server.address"))
    return Workspace(allowlist=allowlist, cache=_cache(str(home())))


@st.cache_resource(max_entries=1, show_spinner=False)
def _cache(folder: str) -> SharedCache:
    return SharedCache()


def warm_up() -> None:
    """So that Home appears at once, and training starts soon."""
    workspace().wake()
    _load_libraries()


# The cache's lock also keeps two script threads from meeting in a half-imported library.
@st.cache_resource(show_spinner=False)
def _load_libraries() -> None:
    for module in _SLOW_TO_IMPORT:
        import_module(module)
    gc.freeze()  # Streamlit collects garbage after each click, and need not look through the libraries
