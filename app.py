"""The dashboard's shell: navigation, and one place where errors become messages."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route

from pages.components.common import actions, address, gate, session, uploads
from pages.components.common.text import plain_errors
from pages.components.review import card_route
from pu_core.errors import InputError
from pu_core.locations import dashboard_folder
from pu_core.login import Gate
from pu_core.studio.workspace import Workspace


def main() -> None:
    # A Material icon here would be fetched from another host.
    icon = dashboard_folder() / "pages" / "icon.svg"
    st.set_page_config(page_title="PU Studio", page_icon=icon, layout="wide")
    common = dashboard_folder() / "pages" / "components" / "common"
    style, guards = ((common / name).read_text(encoding="utf-8") for name in ("style.css", "guards.js"))
    st.html(f"<style>{style}</style><script>{guards}</script>", unsafe_allow_javascript=True)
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
    address.enter(page.title)
    if address.is_page_new():
        uploads.clear_all()
    with actions.message_bar(), plain_errors():
        if page is home:
            page.run()
            session.warm_up()
        else:
            session.warm_up()
            page.run()
    session.keep_name()
    address.leave()


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    if _check:
        print(gate.welcome(_check), flush=True)
    yield
    with suppress(InputError):
        Workspace().rest()


gate.keep_address_private()
try:
    _check = gate.check()
except InputError as error:
    print(f"pu-studio: {error.message}", file=sys.stderr)
    sys.exit(2)

# As a plain script, a link to a page would run that page without this shell.
app = st.App(
    main,
    lifespan=_lifespan,
    routes=[Route(gate.route(card_route.PATH), card_route.answer, methods=["POST"])],
    middleware=[Middleware(Gate, check=_check)],
)
