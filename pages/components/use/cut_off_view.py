"""The score from which a run's model says yes, and changing it."""

import streamlit as st

from pages.components.common.actions import guarded, tell
from pages.components.common.forms import Form
from pu_core.errors import counted
from pu_core.ranking import cut_off
from pu_core.ranking.forecast import usual_costs
from pu_core.scorers.model import THRESHOLD
from pu_core.workspace.results import Results

_WAYS = _BY_COUNT, _BY_SCORE, _BY_COSTS = "By count", "By score", "By costs"


def show(results: Results) -> None:
    st.markdown(
        f"It says yes from a score of **{results.threshold:.3g}**. {_effect(results, results.threshold)}"
    )
    with st.expander("Change the cut-off", type="compact"):
        wanted = _ask(Form(results.dataset, "cut-off"), results)
        st.caption(f"The cut-off would be {wanted:.3g}. {_effect(results, wanted, 'would flag')}")
        with st.container(horizontal=True):
            st.button(
                "Save it into the model",
                help="The downloads, “predicted” and the run's figures then follow it.",
                on_click=guarded(_save),
                args=(results, wanted),
                key=f"cut-off-{results.run.id}",
            )
            if results.run.cut_off() is not None:
                st.button(
                    f"Back to {THRESHOLD:g}",
                    type="tertiary",
                    on_click=guarded(_save),
                    args=(results, None),
                    key=f"own-cut-off-{results.run.id}",
                )


def _effect(results: Results, threshold: float, verb: str = "flags") -> str:
    unlabeled, known = cut_off.flagged_at(results, threshold)
    rows = counted(unlabeled, f"unlabeled {results.spec.data.noun}")
    return f"In this data it {verb} {rows} and {counted(known, 'known positive')}."


def _ask(form: Form, results: Results) -> float:
    way = st.segmented_control(
        "Set it", _WAYS, required=True, label_visibility="collapsed", **form.bind("way", _BY_COUNT, _WAYS)
    )
    if way == _BY_COUNT:
        label = f"Unlabeled {results.spec.data.noun}s to flag"
        return cut_off.for_count(results, st.number_input(label, 1, step=50, **form.bind("count", 100)))
    if way == _BY_SCORE:
        return st.number_input(
            "Say yes from", 0.0, 1.0, step=0.05, format="%g", **form.bind("score", THRESHOLD)
        )
    labels = "A missed positive costs", "A false alarm costs"
    missed, wasted = (
        column.number_input(label, 0.001, step=1.0, format="%g", **form.bind(label, start))
        for column, label, start in zip(st.columns(2), labels, usual_costs(results), strict=True)
    )
    return cut_off.for_costs(results, missed, wasted)


def _save(results: Results, threshold: float | None) -> None:
    before = results.run.cut_off()
    results.run.set_cut_off(threshold)
    tell(f"The model's cut-off is now {results.threshold:.3g}.", lambda: results.run.set_cut_off(before))
