"""Reasons are faithful: taking away what they name lowers the score more than taking away something else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import reasons as faithfulness
from pu_core.data.columns import typed
from pu_core.datasets.search import found_row_html
from pu_core.explain.reasons import pictures
from pu_core.explain.reasons.columns import describe
from pu_core.explain.reasons.explainers import Surroundings, explainer_for
from pu_core.explain.reasons.links import Links, paths_svg
from pu_core.export.scoring import Scoring
from pu_core.features.fitting import fit_column
from pu_core.features.images import EncodedImagePreprocessor
from pu_core.features.table import TablePreprocessor
from pu_core.lists.shortlist import Shortlist
from pu_core.preparing.edges import graph_of, undirected
from pu_core.review.card import RowCard, card_html
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.scorers import Linear
from pu_core.scorers.model import Model
from tests.problems import blobs, circles, finished_run, messages, quick, report_of


def explainer_of(model, cells):
    return explainer_for(model, Surroundings.of(cells))


def test_reasons_name_the_column_that_raised_the_score():
    rows = pd.DataFrame({"visits": [3, 3, 12, 3, 1], "plan": ["Free", "Free", "Free", "Gold", "Free"]})
    model = Model(TablePreprocessor.fit(typed(pd.concat([rows, rows]))), Linear(np.array([0.0, 2, 1]), 0.0))
    assert explainer_of(model, rows).sentences(rows.index, 2) == [
        [],
        [],
        ["visits is 12, higher than 80% of rows"],
        ["plan is Gold, as in 20% of rows"],
        [],
    ]


@pytest.mark.parametrize(
    ("values", "cell", "said"),
    [
        (range(1000), "970.55555", "971, higher than 97% of rows"),
        (range(1000), "100", "100, lower than 89% of rows"),
        (range(1000), "5000", "5000, higher than 99% of rows"),
        (range(1000), "-1", "-1, lower than 99% of rows"),
        (range(1000), "", "blank"),
        ([0] * 90 + list(range(10, 20)), "5", "5, higher than 90% of rows"),
        ([0] * 90 + list(range(10, 20)), "0", "0, as in 90% of rows"),
        ([0] * 75 + [1] * 25, "yes", "yes, as in 25% of rows"),
        (pd.date_range("2025-01-01", periods=100), "2025-04-01", "2025-04-01, later than 90% of rows"),
    ],
)
def test_a_value_is_placed_among_the_training_rows(values, cell, said):
    column = fit_column(typed(pd.DataFrame({"x": list(values)}))["x"])
    assert describe(column, pd.Series([cell], name="x")) == [f"x is {said}"]


def test_a_model_that_stored_no_shares_gives_the_typical_value():
    column = replace(fit_column(pd.Series([1.0, 3, 9], name="x")), below=[], above=[])
    assert describe(column, pd.Series(["9"], name="x")) == ["x is 9; typical is 3"]


def test_the_named_column_matters_more_than_another():
    X, s, truth = blobs(columns=1, distance=4)
    table = pd.DataFrame({"signal": X[:, 0], "noise": np.random.default_rng(1).normal(size=len(s))})
    named, other = faithfulness.of_columns(quick("biased").fit(table, s).model_, table[truth][:30])
    assert named > max(1, 3 * abs(other))


@pytest.mark.parametrize("model", ["trees", "linear"])
def test_the_named_words_matter_more_than_others(model):
    table, s, truth = messages()
    fitted = quick("biased", model=model).fit(table, s).model_
    told = explainer_of(fitted, table).sentences(table.index[truth], 1)
    # Trees draw other random numbers on each platform, and a few of them lean on a word by chance.
    assert np.mean([own[0].startswith(('note has "refund"', 'note has "lawyer"')) for own in told]) > 0.9
    named, other = faithfulness.of_words(fitted, table[truth])
    assert named > max(1, 3 * other)


def spots(n=160):
    """A positive has a bright spot in its top right corner."""
    rng = np.random.default_rng(0)
    images, truth = rng.integers(0, 60, (n, 15, 15), dtype=np.uint8), np.arange(n) % 3 == 0
    images[truth, :3, 12:] = 250
    return typed(images), truth


def test_the_heat_map_finds_the_part_that_matters_and_look_alikes_are_of_its_kind():
    cells, truth = spots()
    model = quick("supervised", network="cnn", augmentation=0.0, epochs=3).fit(cells, truth).model_
    assert explainer_of(model, cells).sentences(pd.Index([0]), 1) == [["its top right raises the score most"]]
    named, other = faithfulness.of_pictures(model, cells[truth][:5])
    assert named > max(1, 3 * other)
    examples = replace(Surroundings.of(cells), positive=np.arange(len(cells)) < 30)
    exhibit = explainer_for(model, examples).exhibit(0)
    assert len(exhibit.look_alikes) == 3
    assert all(truth[int(name)] and name != "0" for name in exhibit.look_alikes)
    red, _, blue = np.asarray(pictures.opened(exhibit.heat_map)).astype(int).transpose(2, 0, 1)
    assert (red - blue)[:40, -40:].mean() > 50 > 10 * (red - blue)[-40:, :40].mean()


def test_paths_lead_to_the_nearest_positives():
    graph = undirected(np.array([0, 1, 2, 3, 4, 0]), np.array([1, 2, 3, 4, 5, 6]), 8)
    links = Links(graph, np.array(list("abcdefgh")), np.isin(range(8), [2, 6]), "known positive")
    assert links.paths(0) == [[0, 6], [0, 1, 2]]
    assert [links.sentence(node) for node in (0, 5, 7)] == [
        'linked to 1 known positive ("g"), of 2 links',
        '3 links from the known positive "c"',
        None,
    ]
    drawn = paths_svg([[("a", False), ("<g>", True)], [("a", False), ("b", False), ("c", True)]])
    assert (drawn.count("<circle"), drawn.count("<path"), "&lt;g&gt;" in drawn) == (4, 3, True)


def test_a_graph_has_reasons_on_its_list_and_for_new_rows(storage):
    nodes, edges = circles()
    results = Results(storage, finished_run(storage, nodes, edges=edges, settings={"model": "linear"}))
    told = Shortlist(Ranking(results), 100).table(3, [], 10)
    assert told["reason 1"].str.contains("known positive").all()
    assert told["reason 2"].str.match("[abc] is .* than").any()
    assert "image/svg+xml" in report_of(Shortlist(Ranking(results), 100)).decode()
    scored = Scoring(results.model, 2).whole(nodes.astype("str"), edges)
    assert scored["reason 1"][scored["predicted"] == 1].str.contains("flagged row").mean() > 0.8


def test_the_named_links_matter_more_than_others():
    nodes, edges = circles()
    mixed = pd.concat(
        [
            edges,
            pd.DataFrame({"from": nodes["id"], "to": nodes["id"].sample(frac=1, random_state=0).to_numpy()}),
        ]
    )
    graph, known = graph_of(mixed, nodes["id"])[0], nodes["bought"].to_numpy() == 1
    model = quick("biased", model="linear").fit(nodes[list("abc")], known, edges=graph).model_
    rows = np.flatnonzero((nodes["truth"] == 1) & ~known)[:40]
    named, other = faithfulness.of_links(model, nodes[list("abc")], graph, known, rows)
    assert named > max(other, 0)


def test_words_are_highlighted_and_a_text_stays_text(storage):
    table, s, truth = messages()
    table = table.assign(note=table["note"] + " <img src=x>", bought=s)
    results = Results(storage, finished_run(storage, table, settings={"model": "linear"}))
    row = int(np.flatnonzero(truth & table["note"].str.contains("Refund"))[0])
    html = card_html(RowCard.explained(results, row))
    assert ">Refund</mark>" in html
    assert "<img" not in html + found_row_html(table.iloc[row], ["<img", "("])


def test_without_its_encoder_a_model_gives_no_reasons_and_downloads_nothing():
    cells, _ = spots(4)
    preprocessor = EncodedImagePreprocessor(16, "nobody/nothing", [0.0], [0.0], [1.0])
    explainer = explainer_of(Model(preprocessor, Linear(np.ones(1), 0.0)), cells)
    assert explainer.reasons(cells.index, 1)["reason 1"].tolist() == [""] * 4
    assert explainer.exhibit(0).heat_map is None
