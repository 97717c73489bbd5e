"""The prior: given, or estimated, with a look at the estimates before training."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.components.common import session
from pages.components.common.cards import PLAIN_CHART
from pages.components.common.session import KEPT, key
from pages.components.common.text import literal, plain_errors
from pu_core.data.dataset import Dataset
from pu_core.data.sampling import check_prior
from pu_core.data.spec import DataSpec
from pu_core.execution.preview import Preview, preview_both_priors, preview_priors
from pu_core.priors.estimate import AUTO, ESTIMATORS
from pu_core.priors.proportion import PriorEstimate
from pu_core.reporting.plots.priors import estimators_figure
from pu_core.reporting.priors import UNSETTLED, in_rows
from pu_core.workspace.spec import RunSpec

_LOYAL_WAYS = ["Estimate it", "I know the share", "All of them are marked"]


def ask(data: DataSpec, dataset: Dataset, draft: RunSpec) -> tuple[float | None, dict[str, Any]]:
    """The prior, or else the setting that names its estimator."""
    st.subheader(
        "How common are the interested?" if data.loyal else "How common are positives?",
        anchor=False,
        help="The prior: the share of positives in the whole population, found or not. It affects how many "
        "rows are flagged and the estimated figures, and matters little for their order.",
    )
    known = st.radio(
        "Prior",
        [False, True],
        int(draft.prior is not None),
        format_func=lambda known: "I know the share" if known else "I don't know: estimate it",
        horizontal=True,
        key=key("prior-known"),
        label_visibility="collapsed",
        **KEPT,
    )
    if known:
        return _ask_share(data, dataset, draft), {}
    estimator = draft.settings.get("prior_estimator", AUTO)
    if st.toggle("Show me the estimates first", estimator != AUTO, key=key("estimates"), **KEPT):
        with plain_errors():
            estimator = _show_estimates(data, dataset, estimator)
    else:
        estimator = AUTO
    return None, {} if estimator == AUTO else {"prior_estimator": estimator}


def ask_loyal(dataset: Dataset, draft: RunSpec, prior: float | None) -> tuple[float | None, dict[str, Any]]:
    """Double PU's second prior, or else the setting that says that it can be counted."""
    if dataset.loyalty is None:
        return None, {}
    start = 1 if draft.loyal_prior is not None else 2 if draft.settings.get("loyalty_complete") else 0
    way = st.radio(
        "**And those who are loyal as well?**",
        _LOYAL_WAYS,
        start,
        horizontal=True,
        key=key("loyal-way"),
        **KEPT,
    )
    if way != _LOYAL_WAYS[1]:
        return None, {"loyalty_complete": True} if way == _LOYAL_WAYS[2] else {}
    usual = (
        draft.loyal_prior
        if draft.loyal_prior is not None
        else round(2 * float(dataset.loyalty.known.mean()), 3)
    )
    label = "Percent of the whole population that is interested and loyal"
    share = (
        st.number_input(
            label, 0.0, 99.9999, min(99.0, 100 * usual), 1.0, "%g", key=key("loyal-prior"), **KEPT
        )
        / 100
    )
    with plain_errors():
        replace(draft, prior=prior, loyal_prior=share).check_loyal_prior(dataset)
    return share, {}


def _in_rows(estimate: PriorEstimate, data: DataSpec, dataset: Dataset) -> str:
    return in_rows(
        estimate, int(dataset.labeled.sum()), int((~dataset.labeled).sum()), data.sampling, data.noun
    )


def _ask_share(data: DataSpec, dataset: Dataset, draft: RunSpec) -> float:
    start = 100 * draft.prior if draft.prior else float(min(99, round(100 * (dataset.labeled.mean() + 0.1))))
    label = "Percent of the whole population that is positive, found or not"
    prior = st.number_input(label, 0.0001, 99.9999, start, 1.0, "%g", key=key("prior"), **KEPT) / 100
    with plain_errors():
        check_prior(prior, dataset.labeled, dataset.sampling)
        st.caption(_in_rows(PriorEstimate(prior, prior, prior), data, dataset))
    return prior


def _show_estimates(data: DataSpec, dataset: Dataset, start: str) -> str:
    if notice := RunSpec(data).download_notice():
        st.info(literal(notice), icon=":material/cloud_download:")
    preview = _preview(data)
    estimates = preview.estimates
    chosen = st.selectbox(
        "Estimator to train with",
        ESTIMATORS,
        list(ESTIMATORS).index(start),
        format_func=lambda name: ESTIMATORS[name].title,
        help="The recommended one combines the scaled sigmoid and BBE. Most others overshoot "
        "where the classes overlap.",
        key=key("estimator"),
        **KEPT,
    )
    st.markdown(_both_priors(data, chosen) if data.loyal else _in_rows(estimates[chosen], data, dataset))
    if estimates[AUTO].is_unsettled:
        st.warning(UNSETTLED, icon=":material/warning:")
    st.plotly_chart(estimators_figure(estimates, chosen, preview.true_prior), config=PLAIN_CHART)
    st.caption(
        "Lines allow for chance, not for a wrong assumption: all take your known positives to be typical. "
        "A run estimates again, without its held-out rows, so its figure will differ a little."
    )
    st.markdown(f"**Are your known positives typical?** {literal(preview.labelling)}")
    return chosen


@st.cache_resource(max_entries=8, show_spinner="Estimating in several ways…", show_time=True)
def _preview(data: DataSpec) -> Preview:
    return preview_priors(data, session.dataset(data))


@st.cache_resource(max_entries=8, show_spinner="Estimating the loyal share…")
def _both_priors(data: DataSpec, estimator: str) -> str:
    return preview_both_priors(data, session.dataset(data), estimator)
