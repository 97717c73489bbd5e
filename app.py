"""The dashboard's shell: navigation, and one place where errors become messages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from pages.components.common import actions, startup
from pages.components.common.text import plain_errors
from pu_core.errors import InputError
from pu_core.execution import queue
from pu_core.locations import dashboard_folder
from pu_core.workspace.store import Workspace

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { max-width: 1280px; padding: 4.5rem 2.5rem 4rem; }
[class*="st-key-card-"] { position: relative; }
[class*="st-key-card-"] :has(button) { position: static; }
[class*="st-key-card-"] button::after { content: ""; position: absolute; inset: 0; z-index: 1; }
[class*="st-key-layers-"] { display: grid; grid-template-columns: minmax(0, 1fr); }
[class*="st-key-layers-"] > * { grid-area: 1 / 1; }
div:has(> .st-key-message-bar) { position: fixed; left: 0; right: 0; bottom: 1.2rem; z-index: 100;
  max-width: min(52rem, 92vw); margin: auto; }
.st-key-message-bar:has(button) { padding: 0.5rem 1rem 0.5rem 0.5rem; border-radius: 0.7rem;
  flex-wrap: nowrap; background: Canvas; box-shadow: 0 2px 16px #0005; }
[class*="st-key-figure-"] [data-testid="stMetricValue"] { font-size: 1.55rem; line-height: 2.4rem; }
[class*="st-key-figure-open-"] [data-testid="stMetricValue"] { font-size: 1.3rem; font-style: italic;
  opacity: 0.65; }
[data-testid="stImage"] { gap: 0.6rem; }
.st-key-card-chosen { border-color: #7C6BE8; box-shadow: 0 0 0 1px #7C6BE8; background: #7C6BE814; }
</style>"""


def main() -> None:
    # A Material icon here would be fetched from another host.
    icon = dashboard_folder() / "pages" / "icon.svg"
    st.set_page_config(page_title="PU Studio", page_icon=icon, layout="wide")
    guards = (dashboard_folder() / "pages" / "components" / "common" / "guards.js").read_text(
        encoding="utf-8"
    )
    st.html(f"{_STYLE}<script>{guards}</script>", unsafe_allow_javascript=True)
    home = st.Page("pages/home.py", title="Home", icon=":material/home:", default=True)
    steps = [
        st.Page("pages/data.py", title="Data", icon=":material/table:"),
        st.Page("pages/train.py", title="Train", icon=":material/model_training:"),
        st.Page("pages/compare.py", title="Compare", icon=":material/leaderboard:"),
        st.Page("pages/explore.py", title="Explore", icon=":material/scatter_plot:"),
        st.Page("pages/review.py", title="Review", icon=":material/fact_check:"),
        st.Page("pages/use.py", title="Use", icon=":material/download:"),
    ]
    page = st.navigation([home, *steps], position="top")
    actions.enter(page.title)
    with plain_errors():
        if page is home:
            page.run()
            startup.warm_up()
        else:
            startup.warm_up()
            page.run()


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    startup.compile_maps()
    yield
    with suppress(InputError):
        queue.rest(Workspace.open())


# As a plain script, a link to a page would run that page without this shell.
app = st.App(main, lifespan=_lifespan)
