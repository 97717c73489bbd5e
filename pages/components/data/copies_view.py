"""The near copies among a data set's texts, and taking them apart."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.common.actions import button
from pages.components.common.text import message
from pu_core.datasets.building import Build
from pu_core.studio.dataset import Dataset

_MOST_ROWS = 2000


def show(dataset: Dataset, build: Build) -> None:
    found, choices = build.copies.groups, build.definition.choices

    def choose(keeps_copies: bool, no_copies: tuple[str, ...]) -> None:
        dataset.choose(lambda now: replace(now, keeps_copies=keeps_copies, no_copies=no_copies))

    for words in build.copies_in_words():
        st.info(message(words), icon=":material/content_copy:")
        with st.expander("The groups of copies", type="compact"):
            table = dataset.copies().head(_MOST_ROWS)
            key = f"copies-{dataset.id}-{hash(tuple(table['group']))}"
            ticked = st.dataframe(table, hide_index=True, height=300, key=key, on_select="rerun")[
                "selection"
            ]["rows"]
            groups = tuple(table["group"].iloc[ticked].unique())
            with st.container(horizontal=True):
                button(
                    "The ticked groups are no copies",
                    partial(choose, False, (*choices.no_copies, *groups)),
                    f"apart-{dataset.id}",
                    disabled=not groups,
                )
                button("None of them is", partial(choose, True, ()), f"all-apart-{dataset.id}")
    if n_apart := len(found) - len(build.copies.under(choices)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Groups of near copies that you took apart: {n_apart:,}.", width="content")
            button("Join them again", partial(choose, False, ()), f"join-{dataset.id}", type="tertiary")
