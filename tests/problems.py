"""Synthetic problems whose truth is known, and short ways to run methods on them."""

from dataclasses import replace

import numpy as np
import pandas as pd

import pu_core
from benchmarks.double import mixture
from pu_core.data.columns import typed
from pu_core.data.definition import Choices, DatasetDefinition, Purpose
from pu_core.data.labels import Labels
from pu_core.data.masking import LabelMasking
from pu_core.data.roles import profile_columns
from pu_core.data.sampling import GivenPrior
from pu_core.data.spec import make_spec
from pu_core.data.tasks import Task
from pu_core.datasets.building import Build
from pu_core.datasets.sources import Sources
from pu_core.evaluation.metrics import EvaluationSet
from pu_core.execution.execute import execute
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import read_table
from pu_core.methods.registry import find_method
from pu_core.report.page import report_bytes
from pu_core.review.verdicts import Verdicts
from pu_core.runs.folder import RunFolder
from pu_core.runs.results import Results
from pu_core.runs.spec import RunSpec
from pu_core.studio.migration import adopt
from pu_core.studio.workspace import Workspace
from pu_core.training.fitting import Fitter

_QUICK = {
    "epochs": 8,
    "batches_per_epoch": 8,
    "batch_size": 128,
    "learning_rate": 0.01,
    "hidden_layers": (16,),
    "policy_layers": (16,),
    "warmup_epochs": 2,
    "rounds": 40,
    "shrinkage": 0.2,
    "folds": 3,
    "bags": 6,
    "iterations": 5,
}


def blobs(n=600, prior=0.4, frequency=0.5, distance=6.0, columns=2, seed=0):
    """Two unit Gaussians, with each positive labeled at random: rows, labels and true classes."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < prior
    X = rng.normal(size=(n, columns)) + distance / np.sqrt(columns) * truth[:, None]
    return X, (truth & (rng.random(n) < frequency)).astype(int), truth


def customers(n=500, seed=0):
    """A table with an ID, two numbers, a category, gaps, a label and the true classes."""
    X, s, truth = blobs(n, distance=4, seed=seed)
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer_id": [f"{number:05d}" for number in range(n)],
            "spend": np.where(rng.random(n) < 0.05, np.nan, (100 * X[:, 0] + 1500).round(2)),
            "visits": X[:, 1].round(3),
            "region": np.where(truth & (rng.random(n) < 0.5), "North", rng.choice(["South", "Zürich"], n)),
            "bought": s,
            "truth": truth.astype(int),
        }
    )


def orders_of(table, seed=0):
    """Orders from 2025 and January 2026. Positives order more often, and more tea."""
    rng = np.random.default_rng(seed)
    buyers = table.iloc[np.repeat(np.arange(len(table)), rng.poisson(3 + 8 * table["truth"]))]
    orders = {
        "customer_id": buyers["customer_id"].to_numpy(),
        "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(396, size=len(buyers)), "D"),
        "spent": rng.gamma(2, 10, len(buyers)).round(2),
        "item": np.where(rng.random(len(buyers)) < 0.2 + 0.5 * buyers["truth"], "Tea", "Coffee"),
    }
    return pd.DataFrame(orders)


def readers(n=900, seed=0):
    """Double PU: targets, loyal and uninterested, of whom `bought` marks the known interested."""
    rows, interested, loyal = mixture(seed, n)
    hiding = LabelMasking(0.6, seed=seed)
    labeled = hiding.apply(interested)[1]
    marks = {"bought": labeled, "card": hiding.mark_loyal(labeled & loyal), "truth": interested & ~loyal}
    return rows.set_axis(["x", "y"], axis=1).round(3).assign(**marks).astype(dict.fromkeys(marks, int))


def circles(n=400, seed=0):
    """A graph of four circles, one of them positive, whose nodes' own columns say little: nodes, edges."""
    rng = np.random.default_rng(seed)
    truth, first = np.arange(n) % 4 == 0, np.repeat(np.arange(n), 3)
    second = (
        np.where(rng.random(3 * n) < 0.98, first + 4 * rng.integers(1, 9, 3 * n), rng.integers(n, size=3 * n))
        % n
    )
    ids = np.array([f"n{number:03d}" for number in range(n)])
    columns = {name: (rng.normal(size=n) + 0.7 * truth).round(3) for name in "abc"}
    nodes = pd.DataFrame(
        {"id": ids, **columns, "bought": truth * (rng.random(n) < 0.4) * 1, "truth": truth * 1}
    )
    return nodes, pd.DataFrame({"from": ids[first], "to": ids[second]})


def quick_settings(name, **settings):
    method = find_method(name)
    classifier = method.estimator(**settings)
    declared = {key for key, setting in method.settings.items() if setting.applies(classifier)}
    return {key: value for key, value in _QUICK.items() if key in declared} | settings


def quick(name, **parameters):
    """A method with a small model and few steps."""
    return pu_core.make_classifier(name, **quick_settings(name, **{"random_state": 0, **parameters}))


def fitter_of(classifier, X, s, **options):
    inputs = classifier.preprocessing().row_inputs(typed(X), options.get("graph"))
    return Fitter(
        method=classifier, inputs=inputs, labels=Labels.plain(s == 1, classifier.sampling), **options
    )


def task_for(classifier):
    return Task(GivenPrior.of(classifier.prior)) if classifier.prior else None


def steps_of(classifier, X, s):
    """Every step of training on all rows, and the problem that the method was given."""
    problem = fitter_of(classifier, X, s).problem(np.arange(len(s)), task_for(classifier))
    return list(classifier.steps(problem)), problem


def spec_for(storage, table=None, method="biased", settings=None, data=None, edges=None, **options):
    if table is None:
        table = readers() if find_method(method).needs_loyalty else customers()
    cells = read_table(table.to_csv(index=False).encode(), "shop.csv").cells
    described, _ = make_spec(
        "shop.csv", profile_columns(cells), "bought", None, [("card", "loyal")] * ("card" in cells)
    )
    if edges is not None:
        described = replace(described, edges=storage.content.add_table(edges))
    described = replace(described, table=storage.content.add_table(cells), **data or {})
    options.setdefault("dataset", adopt(storage.content, storage.datasets, described, []).id)
    return RunSpec(described, method, quick_settings(method, **settings or {}), **options)


def as_upload(table, name="shop.csv"):
    """A table, or a file's text, as an upload."""
    return [(name, (table if isinstance(table, str) else table.to_csv(index=False)).encode())]


def stored_source(storage, table, name="shop.csv"):
    return Sources(storage.content).load(as_upload(table, name), ReadOptions())


def stored_dataset(storage, table=None, **choices):
    source = stored_source(storage, customers() if table is None else table)
    return storage.datasets.create("shop.csv", DatasetDefinition(source, choices=Choices(**choices)))


def attach(storage, dataset, purpose, table, name="list.csv"):
    source = Sources(storage.content).load_second(as_upload(table, name))
    dataset.change(lambda definition: definition.attaching(Purpose(purpose), source))


def built(storage, dataset):
    return Build(dataset.name(), dataset.definition(), storage.content)


def job(item):
    """The job object for a data set's folder, a run's, or a run's results."""
    folder = item.run if isinstance(item, Results) else item
    studio = Workspace(folder.folder.parents[1])
    return studio.run_at(folder.id) if isinstance(folder, RunFolder) else studio.dataset(folder.id)


def trained(storage, dataset, method="elkan-noto", **options):
    """The results of a quick run on the data set as it is now."""
    spec = replace(
        job(dataset).next_run(),
        method=method,
        settings=quick_settings(method),
        **options,
    )
    execute(storage, run := storage.create_run(spec, claimed=True))
    assert run.failure() is None
    return Results(storage, run)


def give(results, rows, verdicts):
    return Verdicts.now(results).record(pd.DataFrame({"verdict": verdicts}, rows))


def finished_run(storage, *arguments, listener=None, **options):
    run = storage.create_run(spec_for(storage, *arguments, **options), claimed=True)
    execute(storage, run, listener and (lambda event: listener(run, event)))
    return run


def judged_by(labeled, prior, sampling="single-sample"):
    return EvaluationSet.of(Labels.plain(labeled, sampling), Task(GivenPrior.of(prior)))


def texts(notices):
    return " ".join(map(str, notices))


def messages(n=400, seed=0):
    """Synthetic texts of filler words. A positive also holds "refund" or "lawyer": table, labels, truth."""
    rng = np.random.default_rng(seed)
    truth, filler = (
        rng.random(n) < 0.3,
        ["the", "parcel", "came", "today", "and", "was", "blue", "small", "late", "nice", "box", "thanks"],
    )
    texts = [
        " ".join(
            rng.permutation([*rng.choice(filler, 7), rng.choice(["Refund", "lawyer"] if each else filler)])
        )
        for each in truth
    ]
    return pd.DataFrame({"note": texts}), (truth & (rng.random(n) < 0.5)).astype(int), truth


def make_list(results, top, **options):
    """A stored list, and the run's rows that are on it."""
    sent = job(results).make_list(top, **options)
    return sent, results.rows_at(sent.stored.positions_in(results.identity))


def report_of(shortlist):
    return report_bytes(shortlist.ranked, shortlist, None)
