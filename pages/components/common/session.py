"""The workspace as this server serves it, and slow things that are done while the user reads."""

import gc
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import streamlit as st

from pu_core.cache import SharedCache
from pu_core.locations import PathAllowlist, home
from pu_core.login import USER_HEADER, user_in
from pu_core.studio.workspace import Workspace

if TYPE_CHECKING:
    from pu_core.studio.review import Review
    from pu_core.studio.run import Run

_SLOW_TO_IMPORT = ("pages.components.data.dataset_view", "pages.components.train.run_view", "pyarrow.parquet")
_NAME_COOKIE = "pu-studio-reviewer"


def workspace() -> Workspace:
    return workspace_of(reviewer())


def workspace_of(user: str) -> Workspace:
    allowlist = PathAllowlist.for_server(st.get_option("server.address"))
    return Workspace(allowlist=allowlist, cache=_cache(str(home())), user=user)


def user() -> str:
    """Who is logged in, if the log-in tells."""
    return user_in(st.context.headers.get(USER_HEADER))


def reviewer() -> str:
    """The user, or else whatever name was given in this browser."""
    remembered = unquote(st.context.cookies.to_dict().get(_NAME_COOKIE, ""))
    return user() or st.session_state.get("own-name", remembered)


def set_reviewer(name: str) -> None:
    st.session_state["own-name"] = name.strip()


def keep_name() -> None:
    """For the next visit. Only the browser can set a cookie."""
    name = st.session_state.get("own-name")
    cookie = f"{_NAME_COOKIE}={quote(name or '', safe='')}; max-age=31536000; path=/; samesite=lax"
    if name is not None:
        st.html(f'<script>document.cookie = "{cookie}"</script>', unsafe_allow_javascript=True)


def review_of(run: "Run") -> "Review":
    return run.review(reviewer())


@st.cache_resource(max_entries=1, show_spinner=False)
def _cache(folder: str) -> SharedCache:
    return SharedCache()


def warm_up() -> None:
    """So that Home appears at once, and training starts soon."""
    workspace().wake()
    load_libraries()


# The cache's lock also keeps two script threads from meeting in a half-imported library.
@st.cache_resource(show_spinner=False)
def load_libraries() -> None:
    for module in _SLOW_TO_IMPORT:
        import_module(module)
    gc.freeze()  # Streamlit collects garbage after each click, and need not look through the libraries
