"""How a run looks at images, and how it reads text."""

import streamlit as st

from pages.components.common.forms import Form
from pu_core.data.columns import IMAGE, TEXT
from pu_core.methods.registry import MethodInfo
from pu_core.methods.settings import Settings
from pu_core.studio.questions import NETWORKS, TEXT_READINGS

_BY_WORDS, _USUAL_ENCODER, *_ = TEXT_READINGS
_OTHER_ENCODER = "other"
_READINGS = TEXT_READINGS | {_OTHER_ENCODER: ("With another encoder", "One that you name.")}


def ask(form: Form, method: MethodInfo, start: Settings, traits: set[str]) -> Settings:
    """The settings that differ from their defaults."""
    if IMAGE in traits:
        return _ask_network(form, method, start)
    return _ask_text_reading(form, start) if TEXT in traits else {}


def _ask_network(form: Form, method: MethodInfo, start: Settings) -> Settings:
    if "network" not in method.settings:
        return {}
    setting = method.settings["network"]
    network = st.radio(
        "**How should it look at the images?**",
        setting.choices,
        format_func=NETWORKS.__getitem__,
        horizontal=True,
        help=setting.help,
        **form.bind("network", start.get("network", setting.default), setting.choices),
    )
    return {} if network == setting.default else {"network": network}


def _ask_text_reading(form: Form, start: Settings) -> Settings:
    named = str(start.get("text_encoder", _BY_WORDS))
    reading = st.radio(
        "**How should it read the text?**",
        _READINGS,
        format_func=lambda name: _READINGS[name][0],
        captions=[use for _, use in _READINGS.values()],
        horizontal=True,
        **form.bind("text-reading", named if named in _READINGS else _OTHER_ENCODER, _READINGS),
    )
    if reading == _OTHER_ENCODER:
        entered = st.text_input(
            "A model's name on huggingface.co, or a folder that holds one",
            width=520,
            **form.bind("text-encoder", _USUAL_ENCODER if named in _READINGS else named),
        )
        reading = entered.strip() or _USUAL_ENCODER
    return {} if reading == _BY_WORDS else {"text_encoder": reading}
