"""The prior: given, or estimated, with a look at the estimates before training."""

from dataclasses import replace

import streamlit as st

from pages.components.common.cards import PLAIN_CHART
from pages.components.common.forms import Form
from pages.components.common.text import literal, plain_errors, show_downloads, show_warnings, small_print
from pages.components.common.waiting import is_done
from pu_core.methods.settings import Settings
from pu_core.runs.spec import RunSpec
from pu_core.studio.questions import ESTIMATOR_TITLES

_USUAL_ESTIMATOR = "auto"
_LOYAL_WAYS = ["Estimate it", "I know the share", "All of them are marked"]


def ask(form: Form, base: RunSpec, draft: RunSpec) -> tuple[float | None, Settings]:
    """The prior, or else the setting that names its estimator."""
    st.subheader(
        "How common are the interested?" if base.data.loyal else "How common are positives?",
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
        return _ask_share(form, base, draft), {}
    estimator = str(draft.settings.get("prior_estimator", _USUAL_ESTIMATOR))
    if st.toggle("Show me the estimates first", **form.bind("estimates", estimator != _USUAL_ESTIMATOR)):
        with plain_errors():
            estimator = _show_estimates(form, base, estimator)
    else:
        estimator = _USUAL_ESTIMATOR
    return None, {} if estimator == _USUAL_ESTIMATOR else {"prior_estimator": estimator}


def ask_loyal(
    form: Form, base: RunSpec, draft: RunSpec, prior: float | None
) -> tuple[float | None, Settings]:
    """Double PU's second prior, or else the setting that says that it can be counted."""
    dataset = form.dataset.rows_of(base)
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
        replace(base, prior=prior, loyal_prior=share).check(dataset)
    return share, {}


def _ask_share(form: Form, base: RunSpec, draft: RunSpec) -> float:
    dataset = form.dataset.rows_of(base)
    start = (
        100 * draft.prior
        if draft.prior
        else float(min(99, round(100 * (dataset.labels.labeled_share + 0.1))))
    )
    label = "Percent of the whole population that is positive, found or not"
    prior = st.number_input(label, 0.0001, 99.9999, step=1.0, format="%g", **form.bind("prior", start)) / 100
    with plain_errors():
        st.caption(form.dataset.priors_in_words(replace(base, prior=prior)))
    return prior


def _show_estimates(form: Form, base: RunSpec, start: str) -> str:
    show_downloads([base.download_notice()])
    job = form.dataset.prior_preview(base)
    if not is_done(job, "Estimating in several ways. You need not wait for it.", "There are no estimates."):
        return start
    preview = job.preview()
    chosen = st.selectbox(
        "Estimator to train with",
        ESTIMATOR_TITLES,
        format_func=ESTIMATOR_TITLES.__getitem__,
        help="The recommended one combines the scaled sigmoid and BBE. Most others overshoot "
        "where the classes overlap.",
        **form.bind("estimator", start, ESTIMATOR_TITLES),
    )
    st.markdown(form.dataset.priors_in_words(base, preview.task(chosen)))
    show_warnings(preview.warnings())
    st.plotly_chart(preview.plot(chosen), config=PLAIN_CHART)
    small_print(
        "All take your known positives to be typical. Each line spans the estimator's own range and the "
        "recommended one's. With that one, a run estimates again, so its figure can differ a little."
    )
    st.markdown(f"**Are your known positives typical?** {literal(preview.labelling_in_words())}")
    return chosen
