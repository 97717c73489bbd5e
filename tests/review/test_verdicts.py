import threading

import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.identity import RowIdentity
from pu_core.export.score_file import csv_bytes
from pu_core.io.tables.reader import read_table
from pu_core.review.answers import read_verdicts, verdict_table
from pu_core.review.log import VerdictLog
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking
from tests.problems import customers, give, stored_dataset, stored_source, trained


@pytest.fixture
def results(storage):
    return trained(storage, stored_dataset(storage, label="bought"))


def from_text(results, text):
    return read_verdicts(results, read_table(text.encode(), "done.csv")).verdicts


def from_file(results, *rows):
    lines = [f"{int(Ranking(results).ranking.iloc[place, 0])};{verdict}" for place, verdict in rows]
    return from_text(results, "\n".join(["Customer ID;Verdict ", *lines]))


def test_the_next_run_lists_no_row_that_was_decided(results, storage):
    top = Ranking(results).ranking.index[:6]
    give(results, top, "unsure")
    give(results, top[:5], ["positive"] * 3 + ["negative"] * 2)
    again = Ranking(trained(storage, results.dataset))
    assert set(Ranking(results).ranking.index) - set(again.ranking.index) == set(top[:5])


def test_verdicts_show_in_a_list_and_can_be_cleared(results):
    ranked = Ranking(results)
    give(results, ranked.ranking.index[:2], ["positive", "negative"])
    assert Verdicts.now(results).beside(ranked.ranking)["verdict"].head(3).tolist() == [
        "positive",
        "negative",
        "",
    ]
    give(results, ranked.ranking.index[:1], "cleared")
    assert Verdicts.now(results).beside(ranked.ranking)["verdict"].head(3).tolist() == ["", "negative", ""]
    assert VerdictLog.of(results.dataset).entries()["verdict"].tolist() == ["positive", "negative", "cleared"]


def test_verdicts_come_back_as_a_spreadsheet_saves_them(results):
    verdicts = from_file(results, (4, "YES"), (0, " Negative"), (1, ""), (2, "unsure"))
    rows = Ranking(results).ranking.index
    assert verdicts["verdict"].to_dict() == {rows[4]: "positive", rows[0]: "negative", rows[2]: "unsure"}


def test_a_running_file_of_verdicts_is_accepted_again_after_training(results, storage):
    assert Verdicts.now(results).record(from_file(results, (0, "yes"), (1, "no"))) == 2
    exported = csv_bytes(verdict_table(results, Verdicts.now(results).current)).decode()
    again = trained(storage, results.dataset)
    assert Verdicts.now(again).record(from_text(again, exported)) == 0
    assert Verdicts.now(again).record(from_text(again, exported.replace("positive", "negative"))) == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, "yes"), (1, "later")], '"later", in data row 2'),
        ([(0, "yes"), (3, "no"), (0, "no")], "different verdicts .* in data rows 1, 3"),
    ],
)
def test_unclear_verdicts_are_refused_by_their_rows(results, rows, cause):
    with pytest.raises(InputError, match=cause):
        from_file(results, *rows)


def test_verdicts_on_unknown_rows_or_against_known_positives_are_refused(results):
    with pytest.raises(InputError, match="x77"):
        from_text(results, "customer_id,verdict\nx77,yes\n")
    known = customers().query("bought == 1")["customer_id"].iloc[0]
    with pytest.raises(InputError, match="known positives"):
        from_text(results, f"customer_id,verdict\n{known},no\n")
    assert from_text(results, f"customer_id,verdict\n{known},yes\n").empty


def test_of_two_rows_with_one_id_the_right_one_gets_the_verdict(storage):
    table = customers()
    first, second = table.index[table["bought"] == 0][:2]
    table.loc[second, "customer_id"] = shared = table.loc[first, "customer_id"]
    results = trained(storage, stored_dataset(storage, table, label="bought"))
    assert any("repeats 1 ID" in notice.text for notice in results.outcome.notices)
    with pytest.raises(InputError, match="several rows have that ID"):
        from_text(results, f"customer_id,verdict\n{shared},yes\n")
    listed = Ranking(results).ranking.loc[[second]].assign(verdict="yes")
    Verdicts.now(results).record(from_text(results, listed.to_csv(index=False)))
    assert Verdicts.now(results).current.index.tolist() == [second]


def test_verdicts_follow_their_ids_into_a_new_version_and_places_do_not(results, storage):
    rows = Ranking(results).ranking.index[:3]
    give(results, rows, "positive")
    ids, june = results.table["customer_id"][rows].tolist(), customers()[::-1].drop(index=rows[0])
    cells = storage.content.table(stored_source(storage, june).table)
    found = VerdictLog.of(results.dataset).current(RowIdentity(cells, "customer_id", "june"))
    assert cells["customer_id"].iloc[found.index].tolist() == ids[1:]

    plain = trained(storage, stored_dataset(storage, customers().iloc[:, 1:], label="bought"))
    give(plain, rows, "positive")
    assert len(Verdicts.now(plain).current) == 3
    assert VerdictLog.of(plain.dataset).current(RowIdentity(cells.iloc[:, 1:], None, "june")).empty


def test_reviewers_at_once_lose_nothing_and_an_unfinished_line_harms_nothing(results):
    rows = Ranking(results).ranking.index[:60]
    VerdictLog.of(results.dataset).path.write_bytes(b'{"time": "2026-')

    def review(own):
        for row in own:
            give(results, pd.Index([row]), "negative")

    threads = [threading.Thread(target=review, args=(rows[start::3],)) for start in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(Verdicts.now(results).current.index) == sorted(rows)
