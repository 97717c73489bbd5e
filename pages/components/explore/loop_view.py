"""The rows inside a loop on the map, and what can be done with them."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.components.common import session
from pages.components.common.actions import guarded, tell
from pages.components.common.pictures import GALLERY_SIZE, scored_gallery, show_rows
from pages.components.review import batches
from pu_core.data.subsample import at_most
from pu_core.errors import counted
from pu_core.workspace.datasets.picking import exclusion_of
from pu_core.workspace.results import Results


def show(results: Results, caught: pd.Index) -> None:
    noun, is_known = results.spec.data.noun, results.labels.labeled[caught]
    known = counted(int(is_known.sum()), "known positive")
    st.subheader(f"{counted(len(caught), noun)} selected, with {known}", anchor=False)
    if len(others := caught[~is_known]):
        with st.container(horizontal=True):
            batches.offer_marking(results, others)
            st.button(
                f"Exclude {len(others):,}",
                help="Keeps them off every list of this data set. The Data page can take that back.",
                on_click=guarded(_exclude),
                args=(results, others),
                key=f"exclude-{results.run.id}-{hash(tuple(others))}",
            )
        st.caption("Give a verdict only if it holds for all of them. Known positives stay as they are.")
    rows = results.with_cells(
        session.ranked(results).scores.loc[caught].sort_values("score", ascending=False)
    )
    if results.spec.data.is_images:
        scored_gallery(rows.iloc[at_most(GALLERY_SIZE, len(rows), 0)])
    show_rows(rows)


def _exclude(results: Results, rows: pd.Index) -> None:
    what, dataset = counted(len(rows), results.spec.data.noun), results.dataset
    positions = results.positions[rows.sort_values()]
    attachment = exclusion_of(results.identity, positions, session.sources(), f"A loop of {what} on the map")
    dataset.change(lambda definition: definition.with_attachment(attachment))
    tell(f"Excluded {what}.", partial(dataset.change, lambda definition: definition.without(attachment)))
