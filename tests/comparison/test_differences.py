"""What a comparison shows beside its leaderboard."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pu_core.comparison.differences import gap_in_rows
from pu_core.data.verdicts import Reviews
from pu_core.execution.execute import execute
from pu_core.lists.sample import ListSample
from pu_core.studio.comparison import Comparison
from tests.review.test_bias import TABLE


def board_of(studio, *methods):
    data = studio.add(TABLE[:1500], label="known", id="id")
    runs = []
    for method, settings in methods:
        spec = replace(data.next_run(method, settings, prior=0.3), comparison="c")
        execute(studio.storage, folder := studio.storage.create_run(spec, claimed=True))
        runs.append(studio.run(folder.id))
    return Comparison(studio, runs).board()


def test_verdicts_on_their_own_rows_say_which_list_is_better(studio):
    board = board_of(studio, ("biased", {"model": "linear"}), ("biased", {"model": "trees"}))
    first, second = board.runs
    difference = board.difference(first, second, 300)
    ours, theirs = (set(board.runs[name].ranked.ranking.index[:300]) for name in (first, second))
    assert (set(difference.only(first)), set(difference.only(second))) == (ours - theirs, theirs - ours)
    overlap = board.difference_charts(difference)[0].figure.data[0].z
    assert overlap[0][1] == len(ours & theirs) / 300
    assert (difference.table(first, 500)[f"rank by {second}"] > 300).all()

    review, due = board.runs[first].review(), difference.due_rows
    assert (len(due), np.isin(due, list(ours)).sum(), difference.gap) == (60, 30, None)
    review.record(pd.DataFrame({"verdict": np.where(np.isin(due, list(ours)), "negative", "positive")}, due))
    assert difference.gap.value == -len(ours - theirs)
    assert difference.in_words().startswith(f"{second} is right more often.")
    assert not set(difference.due_rows) & set(due)


@pytest.mark.parametrize(("first", "second"), [(20, 20), (90, 40), (150, 5)])
def test_the_range_of_the_gap_holds(first, second):
    reviews = Reviews.none(400)
    positive = np.concatenate([np.arange(200) < first, np.arange(200) < second])
    held = []
    for seed in range(600):
        samples = [ListSample.of(np.arange(200) + start, reviews, seed) for start in (0, 200)]
        drawn = np.isin(np.arange(400), [each.due_rows for each in samples])
        told = replace(reviews, positive=drawn & positive, negative=drawn & ~positive)
        gap = gap_in_rows(*(replace(each, reviews=told).finds() for each in samples))
        held.append(gap.low <= first - second <= gap.high)
    assert np.mean(held) >= 0.95


def test_curves_meet_the_leaderboard_and_a_policy_is_replayed(studio):
    board = board_of(
        studio, ("nnpu", {"epochs": "4"}), ("policy-separator", {"epochs": "6", "warmup_epochs": "1"})
    )
    lines = board.charts("Learning")[1][0].figure.data
    for line, row, run in zip(lines, board.rows, board.runs.values(), strict=True):
        kept = np.argmax(line.marker.size)
        assert line.y[kept] == pytest.approx(row.metrics["auc"])
        assert kept + 1 == run.results.outcome.best_step

    explored = board.run_of(0).explore()
    plain = next(iter(board.own_panels(pd.Index([])).values()))
    lit = pd.Index(np.ravel(plain.data[0].customdata)[:7])
    shared, own = board.shared_panels(explored.pca()[0], lit), board.own_panels(lit)
    assert list(shared) == list(own) == list(board.runs)
    assert {each.data[0].selectedpoints for each in [*shared.values(), *own.values()]} == {tuple(range(7))}
    figures = [explored.policy_figure(explored.pca()[0], run.results) for run in board.runs.values()]
    (figure,) = filter(None, figures)
    first, *_, last = (frame.data[0].marker.color for frame in figure.frames)
    assert len(last) == (~explored.points.rows["labeled"]).sum()
    assert (first != last).any()
