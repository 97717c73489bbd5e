"""Whether reasons are faithful: how far a logit falls without what they name, and without something else.

python -m benchmarks.reasons --data DIR
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks import graphs, images
from benchmarks.protocol import classifier_for
from pu_core.data.columns import typed
from pu_core.data.masking import LabelMasking
from pu_core.explain.importance import table_preprocessor
from pu_core.explain.reasons import pictures
from pu_core.explain.reasons.explainers import Surroundings, explainer_for
from pu_core.explain.reasons.links import Links
from pu_core.explain.reasons.words import split_at
from pu_core.features.encoder import ENGLISH_ENCODER
from pu_core.features.graph import GraphPreprocessor
from pu_core.preparing.cells import tidy
from pu_core.preparing.columns import TERM
from pu_core.preparing.edges import undirected
from pu_core.preparing.pictures import PICTURE
from pu_core.preparing.smoothing import spread
from pu_core.scorers.combined import safe_logit
from pu_core.scorers.model import Model

Falls = tuple[float, float]  # the means without what is named, and without as much of something else
_ROWS = 50
_COVERED_CELLS = 5


def _falls(model: Model, whole: pd.DataFrame, named: pd.DataFrame, other: pd.DataFrame) -> Falls:
    logits = [safe_logit(model.predict_proba(rows)[:, 1]).mean() for rows in (whole, named, other)]
    return logits[0] - logits[1], logits[0] - logits[2]


def of_columns(model: Model, rows: pd.DataFrame) -> Falls:
    """A cell is taken away by making it typical."""
    rng, typical = np.random.default_rng(0), table_preprocessor(model).typical_row().iloc[0]
    named, other = rows.astype(object), rows.astype(object)
    for row, told in zip(
        rows.index, explainer_for(model, Surroundings.of(rows)).sentences(rows.index, 1), strict=True
    ):
        for name in (sentence.partition(" is ")[0] for sentence in told):
            rival = rng.choice(typical.index.drop(name))
            named.loc[row, name], other.loc[row, rival] = typical[name], typical[rival]
    return _falls(model, rows, named, other)


def of_words(model: Model, rows: pd.DataFrame) -> Falls:
    rng, explainer = np.random.default_rng(0), explainer_for(model, Surroundings.of(rows))
    named, other = rows.copy(), rows.copy()
    for row in rows.index:
        for name, words in explainer.exhibit(row).words.items():
            text = rows.loc[row, name]
            rivals = rng.permutation(sorted(set(TERM.findall(tidy(text))) - set(words)))[
                : len(words)
            ].tolist()
            for table, gone in ((named, words), (other, rivals)):
                table.loc[row, name] = "".join(piece for piece, marked in split_at(text, gone) if not marked)
    return _falls(model, rows, named, other)


def of_pictures(model: Model, rows: pd.DataFrame) -> Falls:
    """The hottest fifth of the picture is covered, against a random fifth of the rest."""
    rng, named, other = np.random.default_rng(0), list[bytes](), list[bytes]()
    for picture in rows[PICTURE]:
        falls = pictures.heat(model, picture)
        hottest, rest = np.split(np.argsort(-falls, axis=None), [_COVERED_CELLS])
        for covered, cells in ((named, hottest), (other, rng.choice(rest, _COVERED_CELLS, replace=False))):
            covered.append(
                pictures.covered(picture, np.isin(np.arange(falls.size), cells).reshape(falls.shape))
            )
    return _falls(
        model, rows, *(pd.DataFrame({PICTURE: pd.Series(each, dtype=object)}) for each in (named, other))
    )


def of_links(
    model: Model, nodes: pd.DataFrame, graph: sparse.csr_array, known: np.ndarray, rows: np.ndarray
) -> Falls:
    """The first link of the shortest path to a known positive is cut, against one that is on no such path."""
    rng, links = np.random.default_rng(0), Links(graph, np.arange(len(known)), known, "")
    preprocessor, falls = model.preprocessor, []
    assert isinstance(preprocessor, GraphPreprocessor)
    own = preprocessor.own_vectors(preprocessor.typed(nodes))

    def logit(row: int, edges: sparse.csr_array) -> float:
        return float(safe_logit(model.scorer.score(preprocessor.from_smoothed(spread(own, edges)[[row]])))[0])

    def without(row: int, neighbour: int) -> sparse.csr_array:
        return graph - undirected(np.array([row]), np.array([neighbour]), len(known))

    for row in rows.tolist():
        firsts = [path[1] for path in links.paths(row)]
        if firsts and len(rivals := np.setdiff1d(graph[[row]].nonzero()[1], firsts)):
            whole = logit(row, graph)
            falls.append([whole - logit(row, without(row, each)) for each in (firsts[0], rng.choice(rivals))])
    named, other = np.mean(falls, axis=0)
    return named, other


def _best(model: Model, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[np.argsort(-model.predict_proba(rows)[:, 1])[:_ROWS]]


def cases(data: Path, seed: int) -> Iterator[tuple[str, Falls]]:
    def trained(entry: str, rows: pd.DataFrame, truth: np.ndarray) -> tuple[Model, pd.DataFrame]:
        half = len(rows) // 2
        known = LabelMasking(0.3, seed=seed).apply(truth[:half])[1]
        model = classifier_for(entry, seed).fit(rows[:half], known).model_
        return model, _best(model, rows[half:])

    table = pd.read_csv(data / "tables/spambase.csv.gz").sample(frac=1, random_state=seed)
    truth = table.pop("spam").to_numpy() == 1
    yield "spambase", of_columns(*trained("auto", table, truth))
    table = pd.read_csv(data / "tables/sms_spam.csv.gz")
    truth = (table.pop("label") == "spam").to_numpy()
    by_meaning = f"auto:text_encoder={ENGLISH_ENCODER},words_too=false"
    yield "sms, by its words", of_words(*trained("auto", table, truth))
    yield "sms, by its meaning alone", of_words(*trained(by_meaning, table, truth))
    for name, network in (("cifar10", "pretrained"), ("mnist", "cnn")):
        pixels, truth, *_ = images.load(data, name)
        model, best = trained(f"auto:network={network}", typed(pixels[:2400]), truth[:2400])
        yield f"{name}, {network}", of_pictures(model, best)
    words, graph, truth = graphs.largest_component(data / "graphs/cora.npz", graphs.GRAPHS["cora"])
    nodes, known = typed(words), LabelMasking(0.25, seed=seed).apply(truth)[1]
    model = classifier_for("auto", seed).fit(nodes, known, edges=graph).model_
    order = np.argsort(-model.predict_proba(nodes, graph)[:, 1])
    yield "cora", of_links(model, nodes, graph, known, order[~known[order]][: 8 * _ROWS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that holds tables/, images/ and graphs/"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments, rows = parser.parse_args(), []
    for seed in arguments.seeds:
        for case, (named, other) in cases(arguments.data, seed):
            rows.append({"case": case, "as named": named, "at random": other})
            print(rows[-1], file=sys.stderr)
    print(pd.DataFrame(rows).groupby("case", sort=False).mean().round(2).to_string())


if __name__ == "__main__":
    main()
