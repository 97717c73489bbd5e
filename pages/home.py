"""What is this, and can I see it work in one click?"""

import streamlit as st

from pages.components.common import startup
from pu_core.data.samples import SAMPLES

STEPS = {
    ":material/table: Data": "Load a table or images, and say which are known positives.",
    ":material/model_training: Train": "Pick a method, or keep the default, and watch it learn.",
    ":material/leaderboard: Compare": "If you like, see whether another method does better.",
    ":material/scatter_plot: Explore": "See where the model draws its line.",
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
    st.switch_page("pages/data.py")

st.header("Or try a sample", anchor=False)
columns = [column for _ in range(0, len(SAMPLES), 3) for column in st.columns(3)]
for column, sample in zip(columns, SAMPLES.values(), strict=False):
    with column.container(border=True, height="stretch"):
        st.markdown(f"**{sample.title}** :gray-badge[{sample.source}]")
        st.markdown(sample.story)
        st.space("stretch")
        chosen = st.button(
            f"Try {sample.title.lower()}", icon=":material/arrow_forward:", icon_position="right"
        )
    if chosen:
        with st.spinner("Opening the sample…"):
            startup.warm_up()
            # It needs the libraries, which Home does not wait for.
            from pages.components.common import session

            session.open_sample(sample)
        st.switch_page("pages/train.py")

st.header("The steps", anchor=False)
for column, (step, text) in zip(st.columns(len(STEPS)), STEPS.items(), strict=True):
    column.markdown(f"**{step}**  \n{text}")
