"""The score from which a run's model says yes, and changing it."""

from functools import partial

import streamlit as st

from pages.components.common.actions import button, submit, tell
from pages.components.common.forms import Form
from pu_core.errors import counted
from pu_core.studio.lists import Lists

_WAYS = _BY_COUNT, _BY_SCORE, _BY_COSTS = "By count", "By score", "By costs"


def show(lists: Lists) -> None:
    run, usual = lists.run, lists.results.model.threshold
    st.markdown(f"It says yes from a score of **{run.cut_off:.3g}**. {_effect(lists, run.cut_off, 'flags')}")

    def save(score: float) -> None:
        tell(f"The model's cut-off is now {score:.3g}.", run.set_cut_off(score))

    with st.expander("Change the cut-off", type="compact"):
        wanted = _ask(Form(run.dataset, "cut-off"), lists)
        st.caption(f"The cut-off would be {wanted:.3g}. {_effect(lists, wanted, 'would flag')}")
        with st.container(horizontal=True):
            help = "The downloads, “predicted” and the run's figures then follow it."
            submit("Save it into the model", partial(save, wanted), f"cut-off-{run.id}", help=help)
            if run.cut_off != usual:
                button(f"Back to {usual:g}", partial(save, usual), f"own-cut-off-{run.id}", type="tertiary")


def _effect(lists: Lists, threshold: float, verb: str) -> str:
    if any(each.failed for each in lists.ranked.exclusions.contributions):
        return ""  # the list says why there is none
    unlabeled, known = lists.flagged_at(threshold)
    rows = counted(unlabeled, f"unlabeled {lists.results.spec.data.noun}")
    return f"In this data it {verb} {rows} and {counted(known, 'known positive')}."


def _ask(form: Form, lists: Lists) -> float:
    way = st.segmented_control(
        "Set it", _WAYS, required=True, label_visibility="collapsed", **form.bind("way", _BY_COUNT, _WAYS)
    )
    if way == _BY_COUNT:
        label = f"Unlabeled {lists.results.spec.data.noun}s to flag"
        return lists.cut_off_for_count(st.number_input(label, 1, step=50, **form.bind("count", 100)))
    if way == _BY_SCORE:
        binding = form.bind("score", lists.results.model.threshold)
        return st.number_input("Say yes from", 0.0, 1.0, step=0.05, format="%g", **binding)
    labels = "A missed positive costs", "A false alarm costs"
    missed, wasted = (
        column.number_input(label, 0.001, step=1.0, format="%g", **form.bind(label, start))
        for column, label, start in zip(st.columns(2), labels, lists.usual_costs, strict=True)
    )
    return lists.cut_off_for_costs(missed, wasted)
