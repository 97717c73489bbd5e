"""What is this, where was I, and can I see it work in one click?"""

from html import escape

import streamlit as st

from pages.components.common import address, gate, session
from pages.components.common.text import literal
from pu_core.data.samples import SAMPLES
from pu_core.errors import counted
from pu_core.login import LOG_OUT

RECENT = 4
STEPS = {
    ":material/table: Data": "Load a table or images, and say which are known positives.",
    ":material/model_training: Train": "Pick a method, or keep the default, and watch it learn.",
    ":material/leaderboard: Compare": "If you like, see whether another method does better.",
    ":material/scatter_plot: Explore": "See where the model draws its line.",
    ":material/fact_check: Review": "Check a few rows, and learn how many positives are left.",
    ":material/download: Use": "Take a ranked list with reasons, a report and the model.",
}

st.title("PU Studio", anchor=False)
st.subheader("You know some of the positives. Find the rest.", anchor=False)
st.markdown(
    "You know who bought, or which payments were fraud. Everyone else is not a *no*, only **unlabeled**: "
    "more positives hide among them, and an ordinary classifier learns to overlook those. PU Studio "
    "learns from positive and unlabeled (PU) rows, and tells you what it measured and what it assumed. "
    "Your data stays on this computer.",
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

st.header("The steps", anchor=False)
for column, (step, text) in zip(st.columns(len(STEPS)), STEPS.items(), strict=True):
    column.markdown(f"**{step}**  \n{text}")
