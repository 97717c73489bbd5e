"""The prior: given, or estimated, with a look at the estimates before training."""

import streamlit as st

from pages.components.common.cards import PLAIN_CHART
from pages.components.common.forms import Form
from pages.components.common.text import literal, plain_errors, show_warnings
from pages.components.common.waiting import is_done
from pu_core import notices
from pu_core.data.dataset import Dataset
from pu_core.data.sampling import GivenPrior, check_prior
from pu_core.data.spec import DataSpec
from pu_core.data.tasks import Task, check_given_loyal_prior
from pu_core.execution.preview_job import PreviewJob
from pu_core.methods.settings import Settings
from pu_core.priors.estimate import AUTO, ESTIMATORS
from pu_core.reporting.plots.priors import estimators_figure
from pu_core.reporting.priors import labelling_in_words, task_in_words
from pu_core.workspace.spec import RunSpec
from pu_core.workspace.store import Workspace

_LOYAL_WAYS = ["Estimate it", "I know the share", "All of them are marked"]


def ask(form: Form, data: DataSpec, dataset: Dataset, draft: RunSpec) -> tuple[float | None, Settings]:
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
        format_func=lambda known: "I know the share" if known else "I don't know: estimate it",
        horizontal=True,
        label_visibility="collapsed",
        **form.bind("prior-known", draft.prior is not None),
    )
    if known:
        return _ask_share(form, data, dataset, draft), {}
    estimator = str(draft.settings.get("prior_estimator", AUTO))
    if st.toggle("Show me the estimates first", **form.bind("estimates", estimator != AUTO)):
        with plain_errors():
            estimator = _show_estimates(form, data, dataset, estimator)
    else:
        estimator = AUTO
    return None, {} if estimator == AUTO else {"prior_estimator": estimator}


def ask_loyal(
    form: Form, dataset: Dataset, draft: RunSpec, prior: float | None
) -> tuple[float | None, Settings]:
    """Double PU's second prior, or else the setting that says that it can be counted."""
    if not dataset.labels.has_loyal:
        return None, {}
    start = 1 if draft.loyal_prior is not None else 2 if draft.settings.get("loyalty_complete") else 0
    way = st.radio(
        "**And those who are loyal as well?**",
        _LOYAL_WAYS,
        horizontal=True,
        **form.bind("loyal-way", _LOYAL_WAYS[start], _LOYAL_WAYS),
    )
    if way != _LOYAL_WAYS[1]:
        return None, {"loyalty_complete": True} if way == _LOYAL_WAYS[2] else {}
    usual = (
        draft.loyal_prior
        if draft.loyal_prior is not None
        else round(2 * float(dataset.labels.loyal.mean()), 3)
    )
    label = "Percent of the whole population that is interested and loyal"
    share = (
        st.number_input(
            label, 0.0, 99.9999, step=1.0, format="%g", **form.bind("loyal-prior", min(99.0, 100 * usual))
        )
        / 100
    )
    with plain_errors():
        check_given_loyal_prior(share, prior, dataset.labels)
    return share, {}


def _ask_share(form: Form, data: DataSpec, dataset: Dataset, draft: RunSpec) -> float:
    start = (
        100 * draft.prior
        if draft.prior
        else float(min(99, round(100 * (dataset.labels.labeled_share + 0.1))))
    )
    label = "Percent of the whole population that is positive, found or not"
    prior = st.number_input(label, 0.0001, 99.9999, step=1.0, format="%g", **form.bind("prior", start)) / 100
    with plain_errors():
        check_prior(prior, dataset.labels.labeled, dataset.labels.sampling)
        st.caption(task_in_words(Task(GivenPrior.of(prior)), dataset.labels, data.noun))
    return prior


def _show_estimates(form: Form, data: DataSpec, dataset: Dataset, start: str) -> str:
    if notice := RunSpec(data).download_notice():
        st.info(literal(notice), icon=":material/cloud_download:")
    job = PreviewJob.asking(Workspace.open(), data)
    if not is_done(job, "Estimating in several ways. You need not wait for it.", "There are no estimates."):
        return start
    preview = job.preview()
    estimates = preview.estimates
    chosen = st.selectbox(
        "Estimator to train with",
        ESTIMATORS,
        format_func=lambda name: ESTIMATORS[name].title,
        help="The recommended one combines the scaled sigmoid and BBE. Most others overshoot "
        "where the classes overlap.",
        **form.bind("estimator", start, ESTIMATORS),
    )
    st.markdown(task_in_words(preview.task(chosen), dataset.labels, data.noun, data.may_be_biased))
    show_warnings(preview.notices)
    if estimates[AUTO].is_unsettled:
        show_warnings([notices.UNSETTLED_PRIOR])
    st.plotly_chart(estimators_figure(estimates, chosen, preview.true_prior), config=PLAIN_CHART)
    st.caption(
        "Each line spans the estimator's own range and the recommended one's; all take your known positives "
        "to be typical. With the recommended one, a run estimates again, so its figure can differ a little."
    )
    labelling = labelling_in_words(preview.labelling, preview.telling_column)
    st.markdown(f"**Are your known positives typical?** {literal(labelling)}")
    return chosen
