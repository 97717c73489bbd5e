"""A run as a paper would describe it."""

import re

from pu_core.data.spec import DataSpec
from pu_core.errors import counted
from pu_core.methods.registry import find_method
from pu_core.priors.estimate import ESTIMATORS
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results

_ON_FIGURES = (
    "Jain, White and Radivojac 2017, Recovering true classifier performance in positive-unlabeled learning"
)


_ON_AUDITS = (
    "Korn and Graubard 1998, Confidence intervals for proportions with small expected number of positive "
    "counts estimated from survey data"
)


def split_in_words(data: DataSpec) -> str:
    group = "folder" if data.groups_by_folder else data.group
    if data.time:
        return (
            f"all rows of each {group} that first appears late by {data.time}"
            if group
            else f"the latest by {data.time}"
        )
    return f"at random, keeping each {group} together" if group else "at random"


def methods_paragraph(results: Results) -> str:
    spec, outcome, labeled = results.spec, results.outcome, results.rows["labeled"]
    noun, paper, encoder = spec.data.noun, find_method(spec.method).paper, spec.encoder()
    source = "estimated at" if outcome.prior_range else "given as"
    decided = int(results.decided_at_training.sum())
    rows = (
        f"all {noun}s, out of fold" if outcome.out_of_fold else counted(outcome.rows.test, f"held-out {noun}")
    )
    quality = (
        f"Quality was estimated on {rows} "
        f"({split_in_words(spec.data)}), assuming that the known positives are typical of all positives "
        f"({_authors(_ON_FIGURES)})."
    )
    if audited := Verdicts.now(results).audited_model:
        quality = (
            f"Quality was measured on a stratified random sample of {audited.size:,} unlabeled {noun}s, "
            f"which put the share of positives at {audited.task.prior.value:.1%} ({_authors(_ON_AUDITS)})."
        )
    sentences = [
        f"A classifier was trained with PU Studio {results.model.origin['pu_studio']} on "
        f"{counted(int(labeled.sum()), 'known positive')} and "
        f"{counted(results.labels.n_unlabeled, f'unlabeled {noun}')} "
        f"({spec.data.sampling} sampling, seed {spec.seed}).",
        f"The method was {spec.label()}" + (f" ({_authors(paper)})." if paper else "."),
        f"Its features came from the frozen encoder {encoder.name}." if encoder else "",
        "Features were smoothed along the graph's edges." if spec.data.edges else "",
        f"{counted(decided, noun)} had been confirmed as positive or negative." if decided else "",
        f"The population's share of positives was {source} {outcome.prior:.1%}.",
        quality,
    ]
    return " ".join(filter(None, sentences))


def citations(results: Results) -> list[str]:
    estimator = ESTIMATORS[results.spec.classifier().prior_estimator]
    on_prior = f"For the prior: {estimator.paper}" if results.outcome.prior_range and estimator.paper else ""
    on_figures = _ON_AUDITS if Verdicts.now(results).audited_model else _ON_FIGURES
    return list(filter(None, [find_method(results.spec.method).paper, on_figures, on_prior]))


def _authors(paper: str) -> str:
    """
    >>> _authors("Kato, Teshima and Honda 2019, Learning from positive and unlabeled data")
    'Kato, Teshima and Honda 2019'
    """
    return re.split(r"(?<=\d{4}),", paper)[0]
