"""Choosing a method: three to start with, and the others by the situation that they are for."""

from functools import partial

import streamlit as st

from pages.components.common.actions import button
from pages.components.common.forms import Form
from pu_core.data.dataset import TypedData
from pu_core.methods.registry import DEFAULT_METHOD, METHODS, MethodInfo, by_situation, first_choices

ALL = "Show all methods"
_CARDS_IN_ROW = 3


def ask(form: Form, dataset: TypedData, traits: set[str]) -> MethodInfo:
    chosen = METHODS.get(form.values.get("method", ""), METHODS[DEFAULT_METHOD])
    chosen = chosen if chosen.takes(dataset) else METHODS[DEFAULT_METHOD]

    def cards(methods: list[MethodInfo]) -> None:
        for start in range(0, len(methods), _CARDS_IN_ROW):
            for column, method in zip(st.columns(_CARDS_IN_ROW), methods[start:], strict=False):
                with column:
                    _card(form, method, method is chosen, method.takes(dataset))

    st.subheader("Which method?", anchor=False)
    cards(first := first_choices(traits))
    others = [method for method in METHODS.values() if method not in first]
    suited = {
        situation: rest
        for situation, methods in by_situation(dataset).items()
        if (rest := [method for method in methods if method in others])
    }
    with st.expander("More methods", expanded=chosen in others, type="compact"):
        options = [*suited, ALL]
        situation = st.pills("What is your situation?", options, **form.bind("situation", None, options))
        if situation == ALL:
            for group in dict.fromkeys(method.group for method in others):
                st.markdown(f"**{group}**")
                cards([method for method in others if method.group == group])
        else:
            shown = suited.get(situation or "", [])
            cards([*shown, chosen] if chosen in others and chosen not in shown else shown)
    return chosen


def _card(form: Form, method: MethodInfo, is_chosen: bool, is_possible: bool) -> None:
    # The shell's style sheet finds the cards by these keys.
    key = f"card-{'chosen' if is_chosen else method.name}"
    with st.container(border=True, height="stretch", gap="xxsmall", key=key):
        button(
            f"**{method.title}**",
            partial(form.set, "method", method.name),
            f"method-{method.name}",
            icon=f":material/radio_button_{'checked' if is_chosen else 'unchecked'}:",
            type="tertiary",
            disabled=not is_possible,
        )
        how = " Say who is loyal under **Already loyal**, on the Data page." * (
            method.needs_loyalty and not is_possible
        )
        st.caption(method.use_when + how)
