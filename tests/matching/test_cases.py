"""Files that people have give the right list, from the command line and on the Data page."""

from pathlib import Path

import pandas as pd
import pytest

from pu_core.errors import InputError
from pu_core.studio.workspace import Workspace
from tests.defaults.inputs import QUICK, listed
from tests.matching.cases import BARE, CASES, EMAILS, IDS, PAPERS, PEOPLE, SITES, csv, nbib, ris
from tests.pages.driving import figures, labelled, text_of, upload
from tests.problems import attach, job, stored_dataset, trained


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_command_lists_the_320(cli, studio, files):
    for name, content in files.items():
        Path(name).write_bytes(content)
    table, *second = files
    cli(f"train {table} {f'--positives {second[0]}' if second else '--label known'} {QUICK}")
    (run,) = studio.runs()
    labeled = run.results.labels.labeled
    assert (labeled.sum(), len(run.ranked.ranking)) == (40, 320)
    cells, own = (
        run.results.cells(run.results.rows.index[labeled]),
        PAPERS if "title" in run.results.table else BARE,
    )
    column = "title" if "title" in own else "spend"
    assert sorted(cells[column].astype(own[column].dtype)) == sorted(own[column][:40])


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_data_page_counts_the_320(visit, files):
    table, *second = files.items()
    app = upload(visit("data", dataset="new"), "A table", *table)
    if second:
        upload(app, "The known positives", *second[0])
    assert (figures(app)["Known positives"], figures(app)["Unlabeled rows"]) == ("40", "320")


def answer(app, label):
    (button,) = (each for each in app.button if label in each.label.replace("\\", ""))
    assert not button.click().run().exception
    return app


WITH_EMAILS = BARE.assign(email=EMAILS)
AT_ODDS = pd.DataFrame({"id": IDS[:40], "email": EMAILS[40:80]})


def test_two_keys_that_disagree_are_a_question(cli):
    WITH_EMAILS.to_csv("p.csv", index=False)
    AT_ODDS.to_csv("k.csv", index=False)
    assert "--match email=email" in cli(f"train p.csv --id id --positives k.csv {QUICK}", 2)
    assert not Path("r.csv").exists()
    cli(f"train p.csv --id id --positives k.csv --match email {QUICK}")
    assert sorted(listed()) == IDS[:40] + IDS[80:]
    assert "There is no column" in cli(f"train p.csv --id id --positives k.csv --match mail {QUICK}", 2)


def test_the_page_asks_and_the_answer_can_be_changed(visit, storage, studio):
    dataset = stored_dataset(storage, WITH_EMAILS)
    attach(storage, dataset, "positives", AT_ODDS)
    app = visit("data", dataset=dataset.id)
    assert "Known positives" not in figures(app)
    assert 'matched in "email"' in text_of(answer(app, 'Match by "email"').success)
    labelled(app.multiselect, "names rows by").set_value(["id"]).run()
    assert studio.dataset(dataset.id).build.dataset.labels.labeled[:40].all()


def test_a_key_is_for_the_files_that_have_its_heading(cli):
    WITH_EMAILS.to_csv("p.csv", index=False)
    AT_ODDS.to_csv("k.csv", index=False)
    BARE[["id"]][-10:].to_csv("out.csv", index=False)
    cli(f"train p.csv --id id --positives k.csv --exclude out.csv --match email {QUICK}")
    assert sorted(listed()) == IDS[:40] + IDS[80:-10]


def test_a_no_is_never_a_yes(studio):
    rows = studio.add(
        PEOPLE, label="known", negatives=PEOPLE[["id"]][50:53].assign(known=[0, 0, 1]), listed="known=no"
    )
    assert rows.build.dataset.labels.reviews.negative.sum() == 2
    bought = PEOPLE.rename(columns={"known": "bought"})
    rows = studio.add(
        bought, label="bought", negatives=PEOPLE[["id"]][50:53].assign(bought=["no", "no", "yes"])
    )
    assert rows.build.dataset.labels.reviews.negative.sum() == 2
    with pytest.raises(InputError, match='has "yes" in "bought"'):
        studio.add(BARE, positives=BARE[["id"]][:9].assign(bought="no"))


def test_the_unmatched_can_be_saved(cli):
    BARE.to_csv("p.csv", index=False)
    Path("k.csv").write_text("\n".join(["Buyers", "id", *IDS[:40], "", "X1", "X2"]))
    for _ in range(2):
        assert '2 unmatched ("X1", "X2")' in cli(f"train p.csv --positives k.csv --unmatched u.csv {QUICK}")
    assert "named twice" in cli(f"train p.csv --positives k.csv --unmatched k.csv {QUICK}", 2)
    assert pd.read_csv("u.csv").to_numpy().tolist() == [["k.csv", 42, "X1"], ["k.csv", 43, "X2"]]
    assert "excludes 40 rows; 2 unmatched" in cli(
        "score m.pumodel p.csv --exclude k.csv --out s.csv --unmatched v.csv"
    )
    assert Path("v.csv").read_text() == Path("u.csv").read_text()


def test_a_column_of_species_is_offered_as_a_filter(cli, visit, storage):
    presences = pd.DataFrame({"id": IDS[:70], "species": ["fir"] * 40 + ["oak"] * 30})
    BARE.to_csv("p.csv", index=False)
    presences.to_csv("k.csv", index=False)
    assert "--listed species=fir" in cli(f"train p.csv --positives k.csv {QUICK}")
    cli(f"train p.csv --positives k.csv --listed species=fir {QUICK}")
    assert sorted(listed()) == IDS[40:]
    dataset = stored_dataset(storage, BARE)
    attach(storage, dataset, "positives", BARE[:70].assign(species=presences["species"]))
    assert figures(answer(visit("data", dataset=dataset.id), 'Only "oak"'))["Known positives"] == "30"


def test_several_files_make_one_table(cli, visit):
    files = {
        "a.ris": ris(PAPERS[:100]),
        "b.ris": ris(PAPERS[100:200], "T1", "N2"),
        "c.txt": nbib(PAPERS[200:]),
    }
    Path("search").mkdir()
    for name, content in files.items():
        Path("search", name).write_bytes(content)
    PAPERS["doi"][:40].to_csv("k.csv", index=False)
    for data in ("search", "search/c.txt search/a.ris search/b.ris"):
        cli(f"train {data} --positives k.csv --ignore year --ignore authors {QUICK}")
        cli(f"score m.pumodel {data} --out s.csv")
        assert (sorted(listed()), listed("s.csv")) == (PAPERS["doi"][40:].tolist(), PAPERS["doi"].tolist())
    assert "named twice" in cli("score m.pumodel k.csv s.csv --out s.csv", 2)
    app = visit("data", dataset="new")
    parts = [("1.csv", csv(PEOPLE[:99]), "text/csv"), ("2.csv", csv(PEOPLE[99:]), "text/csv")]
    labelled(app.file_uploader, "A table").set_value(parts).run()
    assert figures(labelled(app.radio, "Which file").set_value(2).run())["Unlabeled rows"] == "320"


@pytest.fixture
def run(studio):
    return lambda table, **options: quick_run(studio.add(table, label="known", **options))


def quick_run(dataset):
    return job(trained(dataset.workspace.storage, dataset.folder, prior=0.3))


def test_verdicts_and_outcomes_find_their_rows_by_any_key(run):
    review = run(PEOPLE.assign(email=EMAILS)).review()
    review.tell(pd.DataFrame({"Mail": [each.upper() for each in EMAILS[50:53]], "verdict": "yes"}))
    sales = review.read(pd.DataFrame({"buyer": [*EMAILS[60:62], "new@example.org"]}))
    (record,) = review.meanings(sales).values()
    assert record().unmatched["ID"].tolist() == ["new@example.org"]
    assert review.verdicts()["id"].tolist() == IDS[50:53] + IDS[60:62]


def test_verdicts_on_rows_without_an_id_can_name_them_by_two_columns(run):
    review = run(SITES.assign(known=PEOPLE["known"])).review()
    review.tell(SITES[["protein", "site"]][50:53].assign(verdict="no"))
    assert review.verdicts()["row"].tolist() == [51, 52, 53]


def test_a_batch_of_another_table_is_refused(run):
    words = pd.DataFrame({"colour": list("abc") * 120, "shape": list("wxyz") * 90, "known": PEOPLE["known"]})
    one, other = run(words).review(), run(words.assign(colour=list("cab") * 120)).review()
    batch = one.ask(5).assign(verdict="yes")
    with pytest.raises(InputError, match="batch of other data"):
        other.tell(batch)
    assert one.tell(batch).count == 5


@pytest.mark.parametrize(("table", "key"), [(WITH_EMAILS, ["email"]), (SITES, ["protein", "site"])])
def test_events_find_their_rows_by_any_key_also_in_scoring(cli, table, key):
    table.assign(known=PEOPLE["known"]).to_csv("p.csv", index=False)
    events = table[key].loc[table.index.repeat(table.index % 3 + 1)].apply(lambda each: each.str.lower())
    events.assign(at="2025-06-01").to_csv("e.csv", index=False)
    cli(f"train p.csv --label known --events e.csv --cutoff 2026-01-01 {QUICK}")
    (run,) = Workspace().runs()
    assert run.results.table["events overall"].tolist() == (table.index % 3 + 1).tolist()
    cli("score m.pumodel p.csv --events e.csv --cutoff 2026-01-01 --out s.csv")
    assert pd.read_csv("s.csv")["score"].tolist() == pytest.approx(run.results.rows["score"].tolist())


def test_edges_find_their_rows_by_any_key_also_in_scoring(cli, studio):
    PEOPLE.assign(email=EMAILS).to_csv("p.csv", index=False)
    pd.DataFrame({"from": EMAILS, "to": [*EMAILS[1:], "new@example.org"]}).to_csv("e.csv", index=False)
    assert "359 edges" in cli(f"train p.csv --id id --label known --edges e.csv --unmatched u.csv {QUICK}")
    assert pd.read_csv("u.csv").to_numpy().tolist() == [["e.csv", 360, "new@example.org"]]
    cli("score m.pumodel p.csv --edges e.csv --out s.csv")
    assert pd.read_csv("s.csv")["score"].tolist() == pytest.approx(
        studio.runs()[0].results.rows["score"].tolist()
    )
