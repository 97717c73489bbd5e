"""What changed in this version, whether the last model is still good, and the way back."""

from datetime import datetime
from functools import partial

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import button, tell
from pages.components.common.text import literal, plain_errors, small_print
from pu_core.studio.dataset import Dataset
from pu_core.studio.run import Run

VERSIONS = "versions"


def show_changes(dataset: Dataset) -> None:
    if len(dataset.versions()) < 2:
        return
    changes, name = dataset.changes, dataset.definition.version_name or "The first version"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{literal(name)}.** {literal(' '.join(changes.lines() if changes else []))}", width="stretch"
        )
        label = "Is my model still good?" if dataset.last_of_earlier_version() else "All versions"
        st.button(label, on_click=partial(address.put, view=VERSIONS))


def show(dataset: Dataset) -> None:
    with st.container(), plain_errors():
        if old := dataset.last_of_earlier_version():
            st.subheader("Is my model still good?", anchor=False)
            _judge(dataset, old)
    st.subheader(f"The versions of {literal(dataset.name)}", anchor=False)
    for version in reversed(dataset.versions()):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            day = f", {datetime.fromisoformat(version.time).astimezone():%d %b %Y}" if version.time else ""
            lines = literal(" ".join(version.changes.lines() if version.changes else []))
            st.markdown(f"**{version.number}\\. {literal(version.title)}**{day}  \n{lines}", width="stretch")
            is_current = version.number == dataset.definition.version
            going = partial(_go_to, dataset, version.number)
            button(
                "In use" if is_current else "Use this one",
                going,
                f"go-to-{version.number}",
                disabled=is_current,
            )
    st.button("Back", icon=":material/arrow_back:", on_click=partial(address.put, view=None))


def _judge(dataset: Dataset, old: Run) -> None:
    later = [run for run in dataset.runs() if run.spec.version_number == dataset.definition.version]
    new = next((run for run in later if run.has_results and run.spec.method == old.spec.method), None)
    if new is None and (active := next((run for run in later if run.is_active), None)):
        return _wait_for(active)
    if new is None:
        st.markdown(
            f"To tell, **{literal(old.name)}** is set against the same settings, trained on this version."
        )
        return button(
            "Train again, and compare", partial(_train, dataset, old), f"follow-{old.id}", type="primary"
        )
    with st.spinner("Judging…"):
        succession = old.against(new)
    st.success(literal(succession.in_words()), icon=":material/balance:")
    small_print(
        f"{literal(old.name)} against {literal(new.name)}",
        "No row was scored by a model that trained on it. Hidden positives count as misses, so both AUCs "
        "lie below the true ones.",
    )
    if st.button("Make a list from this version", type="primary"):
        address.switch("use", "new", new)
    return None


@st.fragment(run_every=1)
def _wait_for(run: Run) -> None:
    if not run.is_active:
        st.rerun()
    st.progress(run.progress().fraction, run.progress().describe())


def _train(dataset: Dataset, old: Run) -> None:
    following = dataset.following(old)
    following.start(following.next_run())


def _go_to(dataset: Dataset, number: int) -> None:
    tell(f"Version {number} is in use.", dataset.go_to_version(number))
