"""Every list names the right rows, and none that must stay off it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.cli import main
from pu_core.data import roles
from pu_core.export.scoring import score_rows
from pu_core.io.tables.reader import read_table
from pu_core.lists.shortlist import Shortlist
from pu_core.runs.ranking import Ranking
from tests.problems import attach, customers, readers, stored_dataset, trained

PLAIN = customers().drop(columns=["customer_id", "truth"])
TRAIN = "train shop.csv --label bought --method biased --set rounds=10 --out m --ranking r.csv"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return pd.read_csv(name, dtype={"customer_id": str})


@pytest.mark.parametrize("skipped", ["", ",,,", "spend,visits,region,bought", "Subtotal,,,"])
def test_a_rows_number_is_its_place_in_the_file_whatever_was_skipped(skipped, monkeypatch):
    header, *lines = PLAIN.to_csv(index=False).splitlines()
    for place in (400, 200, 3, 1):
        lines.insert(place, skipped)
    Path("shop.csv").write_text("\n".join(["A title", header, *lines]))
    PLAIN.to_csv("clean.csv", index=False)
    places = np.array([number for number, line in enumerate(lines, start=1) if line != skipped])
    monkeypatch.setattr("pu_core.io.tables.grid._BATCH_CELLS", 2000)
    for line in (TRAIN, "score m shop.csv --out s.csv", "score m clean.csv --out clean-scores.csv"):
        assert main(line.split()) == 0
    assert sorted(read("r.csv")["row"]) == places[PLAIN["bought"] == 0].tolist()
    assert read("s.csv").equals(read("clean-scores.csv").assign(row=places))


@pytest.mark.parametrize("repeat", [1, 499])
def test_scores_tell_rows_of_one_id_apart_also_if_it_repeats_in_a_later_batch(repeat, monkeypatch, capsys):
    table = customers()
    table.to_csv("shop.csv", index=False)
    main(TRAIN.split())
    table.loc[repeat, "customer_id"] = "00000"
    table.to_csv("new.csv", index=False)
    monkeypatch.setattr("pu_core.io.tables.grid._BATCH_CELLS", 2000)
    assert main(["score", "m", "new.csv", "--out", "s.csv"]) == 0
    assert read("s.csv")["row"].tolist() == list(range(1, 501))
    assert "repeats an earlier ID" in capsys.readouterr().err


def test_exclude_keeps_rows_off_the_ranking_the_report_and_the_scores(storage, capsys):
    customers().to_csv("shop.csv", index=False)
    Path("a.txt").write_text("\n".join(map(str, range(100))))
    customers()[100:200].to_csv("b.csv", index=False)
    both = "--exclude a.txt --exclude b.csv"
    assert main(f"{TRAIN} {both}".split()) == 0
    assert main(f"score m shop.csv --out s.csv {both}".split()) == 0
    assert main(f"score m shop.csv --out top.csv --top 50 --reasons 1 {both}".split()) == 0
    assert main(f"report {storage.runs()[0].id} --out r.html".split()) == 0
    assert min(read(name)["customer_id"].min() for name in ("r.csv", "s.csv", "top.csv")) == "00200"
    assert (len(read("s.csv")), len(read("top.csv"))) == (300, 50)
    assert "b.csv: 100 IDs" in Path("r.html").read_text(encoding="utf-8")
    Path("a.txt").write_text("x1\nx2\n")
    assert main(f"{TRAIN} {both}".split()) == 2
    assert "a.txt excludes nobody" in capsys.readouterr().err


def test_exclusions_apply_to_every_list_of_every_run(storage):
    dataset = stored_dataset(storage, label="bought")
    before = trained(storage, dataset)
    barred = Ranking(before).ranking[:60]
    attach(storage, dataset, "exclusions", barred[:30], "first.csv")
    attach(storage, dataset, "exclusions", barred[30:], "second.csv")
    for ranked in map(Ranking, (before, trained(storage, dataset, seed=1))):
        for table in (ranked.ranking, ranked.every_row, ranked.borderline, Shortlist(ranked, 500).rows):
            assert not table["customer_id"].isin(barred["customer_id"]).any()
        assert len(ranked.every_row) == 440


def test_without_ids_a_part_of_a_list_excludes_its_rows_and_ranks_match_no_amounts(storage):
    table = PLAIN.assign(amount=np.random.default_rng(0).permutation(1500)[:500])
    results = trained(storage, stored_dataset(storage, table, label="bought"))
    part = Shortlist(Ranking(results), 100).rows[10:60]
    attach(storage, results.dataset, "exclusions", part.drop(columns="row"), "without places.csv")
    ranked = Ranking(results)
    (question,) = ranked.exclusions.contributions
    assert "excludes nobody" in question.report
    results.dataset.change(lambda definition: definition.without(question.attachment))
    attach(storage, results.dataset, "exclusions", part)
    assert np.flatnonzero(Ranking(results).excluded).tolist() == sorted(part.index)


def test_an_unclear_exclusion_file_stops_every_list(storage):
    results = trained(storage, stored_dataset(storage, label="bought"))
    attach(storage, results.dataset, "exclusions", "buyer,seller\n00003,00104\n00017,00118\n00009,00300\n")
    with pytest.raises(InputError, match="No list is made"):
        assert Ranking(results).every_row is None


def test_the_loyal_are_on_no_list_and_the_known_interested_can_be_added(storage):
    table = readers()
    table.loc[table.index[table["bought"] == 0][:20], "card"] = 1
    results = trained(storage, stored_dataset(storage, table, label="bought", roles={"card": roles.LOYALTY}))
    ranked, loyal = Ranking(results), table["card"] == 1
    assert not loyal[ranked.ranking.index].any()
    scored, _ = score_rows(results.model, read_table(table.to_csv(index=False).encode(), "a.csv").cells)
    for marked in (ranked.every_row, scored):
        assert marked["loyal"].tolist() == table["card"].tolist()
        assert not marked["predicted"][loyal].any()
    rows = Shortlist(ranked, 50, with_interested=True).rows
    assert set(rows.index[rows["known interested"] == 1]) == set(table.index[(table["bought"] == 1) & ~loyal])
    assert (rows["known interested"] == 0).sum() == 50
    assert "loyal are not marked" in score_rows(results.model, table[["x", "y"]])[1][0]
