"""A run as one HTML file that needs no network: what was done, a review or a list, then the evidence."""

import platform
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from html import escape
from importlib.metadata import PackageNotFoundError, version
from urllib.parse import quote

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from pu_core import __version__
from pu_core.data.spec import DataSpec
from pu_core.errors import counted, listing
from pu_core.evaluation.grades import Figure
from pu_core.explain.plots import importance_figure, segments_figure
from pu_core.lists.cut_off import list_gain_curve
from pu_core.lists.outcomes import BY_RANK, latest_outcome
from pu_core.lists.plots import hit_rate_figure, list_gain_figure
from pu_core.lists.shortlist import Shortlist
from pu_core.methods.registry import find_method
from pu_core.priors.estimate import ESTIMATORS
from pu_core.report.figures import RunFigures, segments_in_words
from pu_core.review.audit import Audited
from pu_core.review.card import STYLE as CARD_STYLE
from pu_core.review.card import RowCard, card_html
from pu_core.review.screening import Screening
from pu_core.review.team import Team
from pu_core.runs.plots import run_charts
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.segments import recall_by_labelling
from pu_core.training.reports import network_in_words

_EXHIBITS = 5
_LIBRARIES = ("numpy", "pandas", "scikit-learn", "torch", "xgboost", "xgboost-cpu")
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1F2430; max-width: 860px;
  margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin-top: 2.2rem; } h3 { margin: 1.6rem 0 0; }
small, .note { color: #5B6472; } .lead { font-size: 1.15rem; }
.cards { display: flex; gap: 1rem; }
.cards div { flex: 1; border: 1px solid #D9DCE3; border-radius: 8px; padding: .8rem; }
.cards b { display: block; font-size: 1.7rem; } .cards small { display: block; }
.cards .open { color: #5B6472; font-size: 1.3rem; font-style: italic; line-height: 2; }
table { border-collapse: collapse; width: 100%; font-size: .9rem; }
th, td { text-align: left; vertical-align: top; padding: .35rem .6rem;
  border-bottom: 1px solid #E6E8EE; }
td { overflow-wrap: anywhere; }
.row-card { margin-top: 1.2rem; break-inside: avoid; } body .row-card .own figure { width: 150px; }
body .row-card h3 { font-size: 1rem; }
svg { max-width: 100%; } .criteria { white-space: pre-wrap; }
th { min-width: 5rem; } .evidence { break-before: page; }
"""
_POLICY = "default-src 'unsafe-inline' 'unsafe-eval' data: blob:"  # so that it can fetch nothing
_IF_AUDITED = "The audit's verdicts are right. Its figures do not need the known positives to be typical."
_IF_TYPICAL = (
    "The known positives are typical of all positives. If the obvious ones were likelier to become known, "
    "every figure is too rosy."
)
_IF_BIASED = (
    "Best guesses take the known positives to be typical of all positives. The ranges also allow for the "
    "obvious ones having been likelier to become known."
)
_ASSUMPTIONS = (
    "The columns were recorded before the rows became known positives. Statistics cannot settle that.",
    "Reasons describe resemblance, not cause. Being likely positive is not the same as being persuaded by "
    "acting; only a random control group shows that.",
)
_ON_FIGURES = (
    "Jain, White and Radivojac 2017, Recovering true classifier performance in positive-unlabeled learning"
)
_ON_AUDITS = (
    "Korn and Graubard 1998, Confidence intervals for proportions with small expected number of positive "
    "counts estimated from survey data"
)


_ON_SCREENING = [
    "Page et al. 2021, The PRISMA 2020 statement: an updated guideline for reporting systematic reviews",
    "Callaghan and Müller-Hansen 2020, Statistical stopping criteria for automated screening in systematic "
    "reviews",
]


def report_bytes(ranked: Ranking, shortlist: Shortlist | None, screening: Screening | None) -> bytes:
    results = ranked.results
    figures = RunFigures.of(results, ranked.threshold)
    effects = Points(results).importance if results.model.preprocessor.has_columns else None
    on_labels = _IF_AUDITED if figures.audited else _IF_BIASED if results.may_be_biased else _IF_TYPICAL
    parts = [
        *(_screening(screening) if screening else []),
        *(_summary(shortlist, figures, effects) if shortlist else []),
        *_evidence(results, figures, effects),
        *(_top_of_the_list(shortlist) if shortlist else []),
        *(_chart(*chart) for chart in run_charts(results.run.events())[:2]),
        _tag("h2", "Assumptions"),
        _bullets([on_labels, *_ASSUMPTIONS]),
        _tag("h2", "Record"),
        _rows(_record(results, figures.threshold)),
        _tag("h2", "Methods"),
        _tag("p", _methods_paragraph(results, figures.audited)),
        *([_tag("p", screening.methods_in_words())] if screening else []),
        _tag("h2", "Citations"),
        _bullets([*_citations(results, figures.audited), *(_ON_SCREENING if screening else [])]),
    ]
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"{_tag('title', results.run.name())}<style>{_STYLE}</style><script>{get_plotlyjs()}</script>"
    )
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>'.encode()


def _screening(screening: Screening) -> Iterator[str]:
    results, diagram, reviewers = screening.now.results, screening.diagram(), screening.reviewers
    yield _tag("h1", f"Screening of {results.spec.data.name}")
    yield _tag("p", f"{results.run.name()}; as of {date.today():%d %B %Y}", "note")
    yield _tag("p", screening.in_words(), "lead")
    yield diagram
    yield f'<p><a download="flow.svg" href="data:image/svg+xml,{quote(diagram)}">Save the diagram</a></p>'
    yield _tag("h3", "Stopping") + _tag("p", screening.stopping_in_words())
    if reviewers:
        yield _tag("h3", "Reviewers") + _rows({name: counted(n, "verdict") for name, n in reviewers.items()})
        yield _tag("p", screening.now.agreement.in_words(screening.noun))
    if criteria := Team.of(results.dataset).criteria.strip():
        yield _tag("h3", "Criteria") + _tag("p", criteria, "criteria")


def _summary(shortlist: Shortlist, figures: RunFigures, effects: pd.Series | None) -> list[str]:
    results, forecast = shortlist.results, shortlist.forecast
    data = results.spec.data
    measured, *supposed = shortlist.in_words()
    leaning = [] if effects is None else [_tag("p", f"The model leans most on {listing(effects.index[:3])}.")]
    warnings, excluded = figures.notices, shortlist.ranked.exclusions_in_words()
    return [
        _tag("h1", f"The best {counted(forecast.size, data.noun)} in {data.name}"),
        _tag("p", f"{results.run.name()}, {results.run.created:%d %B %Y}", "note"),
        *_outcome(shortlist),
        _tag("p", measured, "lead"),
        _cards(shortlist.figures()),
        _tag("p", " ".join(supposed)),
        _tag("p", figures.priors_in_words()),
        *([_tag("p", " ".join(excluded))] if excluded else []),
        *leaning,
        _chart(
            "What a longer list would find",
            list_gain_figure(*list_gain_curve(results), forecast),
            "A curve fitted to the verdicts."
            if forecast.audit_size
            else "Seen on known positives that the model did not train on.",
        ),
        *(
            _chart(f"Recall by {name}", segments_figure(table), segments_in_words(forecast.share))
            for name, table in recall_by_labelling(results, forecast.share).items()
        ),
        *([_tag("h3", "Read with care"), _bullets(warnings)] if warnings else []),
    ]


def _outcome(shortlist: Shortlist) -> list[str]:
    if not ((outcome := latest_outcome(shortlist.results.dataset)) and outcome.act.answered):
        return []
    return [
        _tag("h2", "Forecast against outcome"),
        _tag("p", outcome.in_words(), "lead"),
        _cards(outcome.figures()),
        _chart("Hit rate by rank", hit_rate_figure(outcome.by_rank()), BY_RANK),
        _tag("h2", "What to expect of this list"),
    ]


def _evidence(results: Results, figures: RunFigures, effects: pd.Series | None) -> Iterator[str]:
    yield _tag("h2", "The evidence", "evidence")
    yield _tag("h3", "At the model's cut-off")
    yield _rows(
        {
            each.label: f"{each.headline}. {'. '.join(each.notes)}. {each.meaning}"
            for each in figures.figures()
        }
    )
    yield _tag("p", figures.summary(), "note")
    if effects is not None:
        reading = "Longer bars matter more to its scores."
        yield _chart("What the model leans on", importance_figure(effects), reading)


def _top_of_the_list(shortlist: Shortlist) -> Iterator[str]:
    results, ranked = shortlist.results, shortlist.ranked
    yield _tag("h3", "The top of the list")
    yield shortlist.table(2, [], 10).round(3).to_html(index=False, border=0)
    notes = (ranked.order_in_words(), results.model.calibration_in_words(), ranked.decision_in_words())
    yield _tag("p", " ".join(notes), "note")
    if results.has_exhibits:
        yield _tag("h3", "Why the first ones are there") + CARD_STYLE
        for rank, row in enumerate(shortlist.rows.index[:_EXHIBITS], start=1):
            yield card_html(RowCard.explained(results, row), f"Rank {rank}")


def _record(results: Results, threshold: float) -> dict[str, object]:
    spec, origin, versions = results.spec, results.model.origin, []
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions.append(f"{library} {version(library)}")
    return {
        "Method": spec.label(),
        **({"Network": network} if (network := network_in_words(results.outcome.networks)) else {}),
        "Data": f"{spec.data.name}; {spec.data.sampling}; label {spec.data.label}",
        "Data hash (SHA-256)": spec.data.table,
        "Columns": listing(spec.data.features, 200),
        "Held out": _split_in_words(spec.data),
        "Prior": f"{results.outcome.prior:.4f}, {origin['prior_source']}",
        "Cut-off": threshold,
        "Seed": spec.seed,
        "Run": results.run.id,
        "Trained with": f"PU Studio {origin['pu_studio']}",
        "Report made with": ", ".join(
            [f"PU Studio {__version__}", f"Python {platform.python_version()}", *versions]
        ),
    }


def _split_in_words(data: DataSpec) -> str:
    group = "folder" if data.groups_by_folder else data.group
    if data.time and group:
        return f"all rows of each {group} that first appears late by {data.time}"
    if data.time:
        return f"the latest by {data.time}"
    return f"at random, keeping each {group} together" if group else "at random"


def _methods_paragraph(results: Results, audited: Audited | None) -> str:
    """The run as a paper would describe it."""
    spec, outcome = results.spec, results.outcome
    noun, paper, encoder = spec.data.noun, find_method(spec.method).paper, spec.encoder()
    source = "estimated at" if outcome.prior_range else "given as"
    decided = int(results.decided_at_training.sum())
    rows = (
        f"all {noun}s, out of fold" if outcome.out_of_fold else counted(outcome.rows.test, f"held-out {noun}")
    )
    quality = (
        f"Quality was estimated on {rows} ({_split_in_words(spec.data)}), assuming that the known positives "
        f"are typical of all positives ({_authors(_ON_FIGURES)})."
    ) + " Its ranges were widened to allow for a biased pick." * results.may_be_biased
    if audited:
        quality = (
            f"Quality was measured on a stratified random sample of {audited.size:,} unlabeled {noun}s, "
            f"which put the share of positives at {audited.task.prior.value:.1%} ({_authors(_ON_AUDITS)})."
        )
    sentences = [
        f"A classifier was trained with PU Studio {results.model.origin['pu_studio']} on "
        f"{counted(results.labels.n_labeled, 'known positive')} and "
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


def _citations(results: Results, audited: Audited | None) -> list[str]:
    estimator = ESTIMATORS[results.spec.classifier().prior_estimator]
    on_prior = f"For the prior: {estimator.paper}" if results.outcome.prior_range and estimator.paper else ""
    on_figures = _ON_AUDITS if audited else _ON_FIGURES
    return list(filter(None, [find_method(results.spec.method).paper, on_figures, on_prior]))


def _authors(paper: str) -> str:
    """
    >>> _authors("Kato, Teshima and Honda 2019, Learning from positive and unlabeled data")
    'Kato, Teshima and Honda 2019'
    """
    return re.split(r"(?<=\d{4}),", paper)[0]


def _tag(name: str, text: object, style: str = "plain") -> str:
    return f'<{name} class="{style}">{escape(str(text))}</{name}>'


def _bullets(items: Iterable[object]) -> str:
    return f"<ul>{''.join(_tag('li', item) for item in items)}</ul>"


def _rows(facts: dict[str, object]) -> str:
    rows = "".join(f"<tr>{_tag('th', name)}{_tag('td', value)}</tr>" for name, value in facts.items())
    return f"<table>{rows}</table>"


def _chart(title: str, figure: go.Figure, reading: str) -> str:
    drawn = figure.update_layout(template="plotly_white").to_html(
        full_html=False,
        include_plotlyjs=False,
        config={"displaylogo": False, "toImageButtonOptions": {"format": "svg"}},
    )
    return _tag("h3", title) + drawn + _tag("p", reading, "note")


def _cards(figures: list[Figure]) -> str:
    cards = (
        escape(figure.label)
        + _tag("b", figure.headline, "open" if figure.doubt else "plain")
        + "".join(_tag("small", note) for note in figure.notes)
        for figure in figures
    )
    return f'<div class="cards">{"".join(f"<div>{card}</div>" for card in cards)}</div>'
