"""Where the Train form starts, and whether it still shows the data set as it is."""

import json
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from pages.components.common.forms import Form
from pu_core.data.spec import DataSpec
from pu_core.errors import InputError
from pu_core.runs.spec import RunSpec
from pu_core.studio.dataset import Dataset


def start_from(dataset: Dataset, spec: RunSpec) -> None:
    """Fill the form with an earlier run's method, settings and priors."""
    Form(dataset, "train").start({"start": json.loads(json.dumps(spec.to_json())), "method": spec.method})


def start_of(form: Form, data: DataSpec) -> RunSpec:
    with suppress(KeyError, TypeError, ValueError):
        return RunSpec.from_json(form.values["start"])
    return RunSpec(data)


def differs(earlier: DataSpec, now: DataSpec) -> bool:
    """Whether the rows or the choices do. A name, later verdicts and the label's spelling do not count."""
    return replace(earlier.unreviewed(), name="", positive=None) != replace(
        now.unreviewed(), name="", positive=None
    )


def was_shown(form: Form, data: DataSpec) -> bool:
    """Whether this is the data that the form showed last, so that a click was meant for it."""
    key = f"shown-{form.dataset.id}-{form.name}"
    earlier, st.session_state[key] = st.session_state.get(key, data), data
    return replace(earlier.unreviewed(), name="") == replace(data.unreviewed(), name="")


def check_shown(is_as_shown: bool) -> None:
    if not is_as_shown:
        raise InputError(
            "This data set was changed in another tab. Check the page as it is now, and click again."
        )
