"""The form for a new comparison."""

import os
from dataclasses import replace

import streamlit as st

from pages.components.common import address, session
from pages.components.common.forms import Form
from pages.components.common.text import literal, plain_errors
from pages.components.train import drafts, reading_form
from pu_core.comparison.planning import launch, paper_plan, plan, read_priors
from pu_core.data.label_columns import true_classes
from pu_core.errors import counted
from pu_core.locations import ALL_PATHS
from pu_core.methods.registry import BASELINE, CEILING, METHODS, usual_rivals
from pu_core.workspace.datasets.building import Build, next_run
from pu_core.workspace.datasets.stored import StoredDataset
from pu_core.workspace.spec import spec_of
from pu_core.workspace.store import Workspace


def show(stored: StoredDataset, build: Build) -> None:
    base, form = next_run(stored, build), Form(stored, "compare")
    data, dataset = base.data, build.dataset_of(base.data)
    is_as_shown = drafts.was_shown(form, data)
    st.markdown(
        f"Each method trains on **{literal(data.name)}** and is judged on the same held-out rows. Treating "
        "unlabeled rows as negative always joins in, as a floor"
        + ("." if dataset.truth is None else ", and training on the true classes as a ceiling.")
    )
    if data.loyal:
        st.markdown(
            "So do plain PU on interest and two PU models in sequence. All are judged on finding targets."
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
    with plain_errors():
        if paper:
            truth = true_classes(build.assembly.table.cells[data.label], data.positive)
            specs = paper_plan(data, truth, reading, seeds)
        else:
            specs = plan(replace(base, settings=reading), dataset, methods, seeds, read_priors(priors))
        if notice := specs[0].download_notice():
            st.info(literal(notice), icon=":material/cloud_download:")
        if st.button(
            f"Compare: {counted(len(specs), 'run')}",
            type="primary",
            icon=":material/play_arrow:",
            key=f"compare-{stored.id}",
        ):
            drafts.check_shown(is_as_shown)
            specs = [
                replace(spec, scheduler=scheduler, dataset=stored.id, version=base.version) for spec in specs
            ]
            runs = launch(Workspace.open(), specs)
            address.put(comparison=spec_of(runs[0]).comparison, view="results")
            address.remember(run=None)  # so that the other pages open on the winner
            st.rerun()


def _ask_cluster(form: Form) -> str | None:
    """A visitor from another computer may use the operator's cluster, but not name one."""
    named = os.environ.get("DASK_SCHEDULER_ADDRESS", "")
    with st.expander("Run on a cluster", type="compact"):
        entered = st.text_input(
            "Dask scheduler",
            placeholder="Empty runs on this computer. Or such as tcp://127.0.0.1:8786",
            help="Your data is sent to the cluster's workers, so use one only on a network that you trust.",
            disabled=session.allowlist() != ALL_PATHS,
            **form.bind("scheduler", named),
        )
    return (entered.strip() if session.allowlist() == ALL_PATHS else named) or None
