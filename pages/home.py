"""What is this, where was I, and can I see it work in one click?"""

from html import escape

import streamlit as st

from pages.components.common import address, gate, session
from pages.components.common.text import literal
from pu_core.data.samples import SAMPLES
from pu_core.errors import counted
from pu_core.login import LOG_OUT

RECENT = 4
st.title("PU Studio", anchor=False)
st.subheader("You know some of the positives. Find the rest.", anchor=False)
st.markdown(
    "You know who bought, or which payments were fraud. Everyone else is not a *no*, only **unlabeled**. "
    "PU Studio ranks those rows, and says how many positives hide among them.",
    width=820,
)
if st.button("Load my own data", type="primary", icon=":material/upload:"):
    st.switch_page("pages/data.py", query_params={"dataset": address.NEW})

if (login := gate.login()) and login.way != "proxy":
    who = f"Logged in as {escape(session.user())}. " if session.user() else ""
    st.html(f'<small>{who}<a href=".{LOG_OUT}" target="_self">Log out</a></small>')

workspace = session.workspace()
if recent := workspace.recent()[:RECENT]:
    st.header("Where you left off", anchor=False)
    for column, dataset in zip(st.columns(RECENT), recent, strict=False):
        # The shell's style sheet makes the whole card a button.
        with column.container(border=True, height="stretch", gap="xxsmall", key=f"card-{dataset.id}"):
            chosen = st.button(f"**{literal(dataset.name)}**", type="tertiary", key=f"open-{dataset.id}")
            st.caption(f"{counted(dataset.n_runs, 'run')}  ·  {dataset.used:%d %b, %H:%M}")
        if chosen:
            address.open_dataset(dataset.id)
            address.switch(*(("train", address.WATCH) if dataset.n_runs else ("data", None)))

st.header("Or try a sample", anchor=False)
columns = [column for _ in range(0, len(SAMPLES), 4) for column in st.columns(4)]
for column, sample in zip(columns, SAMPLES.values(), strict=False):
    with column.container(border=True, height="stretch"):
        st.markdown(f"**{sample.title}** :gray-badge[{sample.source}]")
        st.markdown(sample.summary)
        st.space("stretch")
        chosen = st.button(
            f"Try {sample.title.lower()}", icon=":material/arrow_forward:", icon_position="right"
        )
    if chosen:
        with st.spinner("Opening the sample…"):
            session.warm_up()
            address.open_dataset(workspace.sample(sample.key).id)
        address.switch("train", address.SET_UP)
