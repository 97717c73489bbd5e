"""The form for a new comparison."""

import os
from dataclasses import replace

import streamlit as st

from pages.components.common import address
from pages.components.common.actions import submit
from pages.components.common.forms import Form
from pages.components.common.text import literal, plain_errors, show_downloads
from pages.components.train import drafts, reading_form
from pu_core.errors import counted
from pu_core.methods.registry import BASELINE, CEILING, METHODS, usual_rivals
from pu_core.studio.dataset import Dataset


def show(stored: Dataset) -> None:
    base, form = stored.next_run(), Form(stored, "compare")
    data, dataset = base.data, stored.rows_of(base)
    is_as_shown = drafts.was_shown(form, data)
    yardsticks = ["Treating unlabeled rows as negative always joins in, as a floor."]
    if dataset.truth is not None:
        yardsticks.append("Training on the true classes is the ceiling.")
    if data.loyal:
        yardsticks.append("Plain PU on interest and two PU models in sequence join too, to find targets.")
    st.markdown(
        f"Each method trains on **{literal(data.name)}**, and is judged on the same held-out rows.",
        help=" ".join(yardsticks),
        width="content",
    )
    paper = (
        data.hiding is not None
        and not (data.loyal or data.edges)
        and st.toggle(
            "Run the policyPU paper's grid instead",
            help="Eight methods on one network, with 300, 500 and 1,000 known positives, three times as many "
            "unlabeled rows, and 30%, 50% and 70% of those positive.",
            **form.bind("paper", False),
        )
    )
    with st.container(border=True):
        offered = [
            name for name in METHODS if name not in (BASELINE, CEILING) and METHODS[name].takes(dataset)
        ]
        methods = st.multiselect(
            "Methods",
            offered,
            format_func=lambda name: METHODS[name].title,
            disabled=paper,
            **form.bind("methods", list(usual_rivals(data.traits)), offered),
        )
        left, right = st.columns(2)
        help = "Each seed holds out other rows. More seeds give narrower intervals."
        seeds = left.number_input("Seeds", 1, 20, help=help, **form.bind("seeds", 3))
        help = (
            "To see how much the prior matters, give several, such as: 10 20 30. Add ? for an estimated one."
        )
        priors = right.text_input(
            "Priors to train with, in percent",
            placeholder="Estimate it",
            help=help,
            disabled=paper,
            **form.bind("priors", ""),
        )
        reading = reading_form.ask(form, METHODS["nnpu"], {}, data.traits)  # it has every network
        scheduler = _ask_cluster(form)
    base = replace(base, scheduler=scheduler)
    with plain_errors():
        specs = (
            stored.plan_as_in_paper(base, seeds, reading)
            if paper
            else stored.plan(base, methods, seeds, priors, reading)
        )
        show_downloads([specs[0].download_notice()])

        def launch() -> None:
            drafts.check_shown(is_as_shown)
            address.put(comparison=stored.launch(specs).id, view="results")
            address.remember(run=None)  # so that the other pages open on the winner

        label = f"Compare: {counted(len(specs), 'run')}"
        submit(label, launch, f"compare-{stored.id}", type="primary", icon=":material/play_arrow:")


def _ask_cluster(form: Form) -> str | None:
    """A visitor from another computer may use the operator's cluster, but not name one."""
    named, is_local = (
        os.environ.get("DASK_SCHEDULER_ADDRESS", ""),
        form.dataset.workspace.allowlist.folders is None,
    )
    with st.expander("Run on a cluster", type="compact"):
        entered = st.text_input(
            "Dask scheduler",
            placeholder="Empty runs on this computer. Or such as tcp://127.0.0.1:8786",
            help="Your data is sent to the cluster's workers, so use one only on a network that you trust.",
            disabled=not is_local,
            **form.bind("scheduler", named),
        )
    return (entered.strip() if is_local else named) or None
