import html
import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from python_calamine import CalamineWorkbook
from scipy.special import expit

from pu_core import InputError
from pu_core.data.sampling import CASE_CONTROL
from pu_core.explain.importance import effect, importance
from pu_core.export.score_file import excel_bytes
from pu_core.export.scoring import score_rows
from pu_core.lists.cut_off import cost_curve
from pu_core.lists.shortlist import Shortlist
from pu_core.runs.forecast import recall_of
from pu_core.runs.points import Points
from pu_core.runs.ranking import Ranking
from pu_core.runs.results import Results
from pu_core.runs.segments import recall_by_segment
from pu_core.runs.spec import on_new_data, spec_bytes
from tests.problems import attach, customers, finished_run, judged_by, report_of

NAME = "![x](http://127.0.0.1:9/a) <b>=1+1"


@pytest.fixture
def results(storage):
    table = (
        customers(3000)
        .assign(name=[f"=Ann {n}" for n in range(3000)], noise=np.arange(3000) % 7)
        .rename(columns={"visits": NAME})
    )
    # Trees draw other random numbers on each platform, and the very top of a list is sensitive to that.
    return Results(storage, finished_run(storage, table, "elkan-noto", settings={"model": "linear"}))


@pytest.mark.parametrize("size", [100, 400, 1200])
def test_the_forecast_holds_the_true_finds(results, size):
    shortlist = Shortlist(Ranking(results), size)
    forecast, found = shortlist.forecast, results.rows["truth"][shortlist.rows.index].sum()
    assert 0.97 * forecast.finds[1] <= found <= 1.03 * forecast.finds[2] <= 1.03 * size
    assert (
        forecast.recall_range[0]
        <= found / results.rows["truth"][Ranking(results).ranking.index].sum()
        <= forecast.recall_range[1] + 0.01
    )


@pytest.mark.parametrize(("size", "rough"), [(10, True), (400, False)])
def test_a_list_too_short_to_measure_says_so(results, size, rough):
    shortlist = Shortlist(Ranking(results), size)
    assert ("figures are rough" in shortlist.in_words()[1]) == rough
    assert shortlist.figures()[0].headline.startswith("About") == rough


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_the_interval_of_a_lists_recall_holds_the_truth_on_few_rows(share):
    rng, labeled = np.random.default_rng(0), np.arange(200) < 100
    evaluation_set = judged_by(labeled, 0.3, CASE_CONTROL)

    def scores(positive):
        return expit(rng.normal(size=len(positive)) + 4 * positive)

    positive = rng.random(200_000) < 0.3
    everyone = scores(positive)
    truth = (everyone[positive] >= np.quantile(everyone, 1 - share)).mean()
    found = [
        recall_of(np.arange(1000 * share), 1000, scores(labeled | (rng.random(200) < 0.3)), evaluation_set)
        for _ in range(200)
    ]
    assert 0.9 <= np.mean([low <= truth <= high for _, low, high in found]) < 1


def test_known_positives_and_exclusions_are_left_out_and_a_control_group_is_extra(results):
    excluded = np.arange(3000) % 2 == 0
    attach(results.storage, results.dataset, "exclusions", results.table[["customer_id"]][excluded])
    rows = Shortlist(Ranking(results), 80, 0.2).rows
    assert not (excluded | results.rows["labeled"])[rows.index].any()
    assert rows["group"].value_counts().to_dict() == {"act": 80, "control": 20}
    assert rows["rank"].tolist() == list(range(1, 101))
    assert 25 < rows["rank"][rows["group"] == "control"].mean() < 75


@pytest.mark.parametrize("left_out", [slice(500), slice(None, None, 2), slice(100, 600)])
def test_the_forecast_describes_the_rows_that_exclusions_leave_on_the_list(results, left_out):
    ranking = Ranking(results).ranking
    attach(results.storage, results.dataset, "exclusions", ranking.iloc[left_out, :1], "no-contact.csv")
    shortlist = Shortlist(Ranking(results), 200)
    truth, forecast = results.rows["truth"], shortlist.forecast
    found = truth[shortlist.rows.index].sum()
    recall = found / truth[ranking.index].sum()
    assert forecast.recall_range[0] <= recall <= forecast.recall_range[1]
    assert forecast.recall == pytest.approx(recall, abs=0.08)
    assert forecast.lift == pytest.approx(forecast.recall * len(ranking) / 200)
    assert forecast.finds[1] <= found <= forecast.finds[2]
    assert "no-contact.csv" in report_of(shortlist).decode().partition("</head>")[2]


def test_a_control_group_comes_out_of_a_list_that_is_cut_by_score(results):
    everyone = Shortlist(Ranking(results), 0, 0.2)
    rows = everyone.within(everyone.reaching(0.5)).rows
    assert rows["score"].min() >= 0.5
    assert len(rows) == (everyone.ranked.ranking["score"] >= 0.5).sum()
    assert (rows["group"] == "control").mean() == pytest.approx(0.2, abs=0.01)


def test_dearer_misses_make_a_longer_list(storage):
    table = customers(3000).drop(columns="visits")  # so that the classes overlap
    results = Results(storage, finished_run(storage, table, "biased", prior=0.4))
    short, even, long = (cost_curve(results, missed, 1).idxmin() for missed in (0.01, 1, 1000))
    assert short < even < long
    assert even == pytest.approx(results.rows["truth"][Ranking(results).ranking.index].sum(), rel=0.2)


def test_importance_effect_and_segments_follow_the_truth(results):
    assert importance(results.model, Points(results).inputs).index[-1] == "noise"
    means = effect(results.model, Points(results).inputs, "spend")
    assert means.iloc[-1] > means.iloc[0] + 0.1
    segments = recall_by_segment(results, "spend", 0.1)
    assert segments["positives"].sum() == results.outcome.test_positives
    assert segments["recall"].iloc[0] < segments["recall"].iloc[-1]
    assert set(recall_by_segment(results, "region", 0.1).index) == {"North", "South", "Zürich"}


def test_excel_keeps_text_as_text_and_numbers_as_numbers(results):
    table = Shortlist(Ranking(results), 5).table(1, ["name", NAME])
    content = excel_bytes(table)
    header, first, *_ = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    assert header == ["customer_id", "rank", "score", "predicted", "group", "reason 1", "name", NAME]
    assert [first[0], *first[6:]] == [table.iloc[0, 0], table.iloc[0, 6], float(table.iloc[0, 7])]
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_the_report_has_its_record_and_no_live_user_text(results):
    page = report_of(Shortlist(Ranking(results), 200)).decode().partition("</head>")[2]
    for fact in (
        results.spec.data.table,
        "Seed",
        "scikit-learn",
        "(Elkan and Noto 2008). The population",
        "Learning classifiers from only positive",
        "Seen on known positives",
        html.escape(NAME),
    ):
        assert fact in page
    assert "<b>=1+1" not in page


def test_saved_settings_fit_a_new_table_or_name_what_is_missing(results):
    content = spec_bytes(replace(results.spec, scheduler="tcp://127.0.0.1:1"))
    again = on_new_data(content, "s.json", [name.upper() for name in results.table], "June")
    assert (again.method, again.settings, again.data.label, again.scheduler) == (
        "elkan-noto",
        results.spec.settings,
        "BOUGHT",
        None,
    )
    with pytest.raises(InputError, match=r'lacks columns.*"spend"'):
        on_new_data(content, "s.json", results.table.columns.drop("spend"), "June")
    with pytest.raises(InputError, match="damaged"):
        on_new_data(b"[]", "s.json", [], "June")


def test_drift_is_reported_for_the_column_that_moved(results):
    new = customers(600, seed=1).rename(columns={"visits": NAME}).assign(noise=np.arange(600) % 7)
    assert score_rows(results.model, new)[1] == []
    (warning,) = score_rows(results.model, new.assign(spend=new["spend"] * 1.3))[1]
    assert 'Drift: the values in "spend" are' in warning
