"""Lists, exclusions and events give the right rows, or a question."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core.data.attachments.exclusions import ExclusionFilter
from pu_core.data.definition import Purpose
from pu_core.data.identity import RowIdentity
from pu_core.datasets.sources import Sources
from pu_core.errors import InputError, OpenQuestion
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import read_table
from pu_core.runs.ranking import Ranking
from pu_core.studio.workspace import Workspace
from tests.defaults.inputs import QUICK, listed, people
from tests.problems import attach, built, job, readers, stored_dataset, stored_source, trained

PEOPLE = people().assign(email=[f"person{number}@example.org" for number in range(360)])
HIDDEN = PEOPLE["id"][40:].tolist()


@pytest.fixture(autouse=True)
def _files(tmp_path):
    PEOPLE.to_csv(tmp_path / "p.csv", index=False)
    PEOPLE.drop(columns="known").to_csv(tmp_path / "bare.csv", index=False)


def contacted(heading, yes="yes", no="no"):
    return pd.DataFrame({"id": PEOPLE["id"][:90], heading: [yes] * 40 + [no] * 50}).sample(
        frac=1, random_state=0
    )


@pytest.mark.parametrize("words", [("bought", "yes", "no"), ("Is Fraud", 1, 0), ("Converted", "x", "")])
def test_only_the_yes_rows_of_a_list_of_positives_count(cli, words):
    contacted(*words).to_csv("c.csv", index=False)
    assert "leaves out 50 rows" in cli(f"train bare.csv --id id --positives c.csv {QUICK}")
    assert sorted(listed()) == HIDDEN
    cli(f"train bare.csv --id id --positives c.csv --listed all {QUICK}")
    assert len(listed()) == 270


@pytest.mark.parametrize(("heading", "header"), [("newsletter", True), ("2", False)])
def test_a_column_of_yes_and_no_whose_meaning_is_unclear_is_a_question(cli, heading, header):
    contacted(heading).to_csv("c.csv", index=False, header=header)
    assert "--listed" in cli(f"train bare.csv --id id --positives c.csv {QUICK}", 2)
    assert not Path("r.csv").exists()
    assert not Workspace().storage.runs()
    assert "No second file has" in cli(
        f"train bare.csv --id id --positives c.csv --listed typo=yes {QUICK}", 2
    )
    cli(f"train bare.csv --id id --positives c.csv --listed {heading}=yes {QUICK}")
    assert sorted(listed()) == HIDDEN


def test_a_list_of_negatives_takes_the_no_rows(storage):
    dataset = stored_dataset(storage, PEOPLE, label="known")
    attach(storage, dataset, "negatives", contacted("bought"))
    assert np.flatnonzero(built(storage, dataset).dataset.labels.reviews.negative).tolist() == [
        *range(40, 90)
    ]


def test_examples_that_the_table_has_already_are_marked_there(cli):
    PEOPLE[30:].drop(columns="known").to_csv("rest.csv", index=False)
    PEOPLE[:40].drop(columns="known").to_csv("examples.csv", index=False)
    assert "10 were in rest.csv already" in cli(f"train rest.csv --id id --positives examples.csv {QUICK}")
    assert sorted(listed()) == HIDDEN


def test_score_finds_exclusions_by_any_column_and_writes_nothing_if_they_match_nobody(cli):
    cli(f"train p.csv --id id --label known {QUICK}")
    PEOPLE[["email"]][:50].to_csv("out.csv", index=False)
    cli("score m.pumodel p.csv --exclude out.csv --out s.csv")
    assert listed("s.csv") == PEOPLE["id"][50:].tolist()
    PEOPLE.drop(columns="email").to_csv("new.csv", index=False)
    for top in ("", "--top 5"):
        assert "excludes nobody" in cli(f"score m.pumodel new.csv --exclude out.csv --out none.csv {top}", 2)
    assert not Path("none.csv").exists()


def test_a_long_list_of_opt_outs_finds_its_few_in_every_batch():
    emails = [*(f"other{number}@example.org" for number in range(1000)), *PEOPLE["email"][[7, 300]]]
    exclusion = ExclusionFilter(read_table("\n".join(emails).encode(), "out.csv", header_row=0))
    batches = [PEOPLE.astype("str")[start : start + 120] for start in (0, 120, 240)]
    marks = np.concatenate([exclusion.rows(RowIdentity(cells, "id")) for cells in batches])
    assert np.flatnonzero(marks).tolist() == [7, 300]


def test_exclusions_that_name_nobody_stop_the_list_until_the_user_says_that_is_right(storage):
    dataset = stored_dataset(storage, people(), label="known")
    results = trained(storage, dataset)
    attach(storage, dataset, "exclusions", PEOPLE[["email"]])
    with pytest.raises(InputError, match="No list is made"):
        len(Ranking(results).ranking)
    (answer,) = Ranking(results).exclusions.contributions[0].answers.values()
    dataset.change(lambda definition: definition.with_attachment(answer))
    assert len(Ranking(results).ranking) == 320


@pytest.mark.parametrize(("name", "read"), [("s.parquet", pd.read_parquet), ("s.tsv", pd.read_table)])
def test_a_file_of_scores_is_in_the_format_of_its_name(cli, name, read):
    cli(f"train p.csv --id id --label known {QUICK}")
    for _ in range(2):  # the second replaces the first
        cli(f"score m.pumodel p.csv --out {name} --reasons 1")
    assert read(name)["id"].tolist() == PEOPLE["id"].tolist()
    assert "not saved as .json" in cli("score m.pumodel p.csv --out s.json", 2)


def test_a_ranking_to_which_the_user_has_added_a_column_is_not_overwritten(cli):
    cli(f"train p.csv --id id --label known {QUICK}")
    pd.read_csv("r.csv").assign(called="on Monday").to_csv("r.csv", index=False)
    assert "is not overwritten" in cli(f"train p.csv --id id --label known {QUICK}", 2)


def summaries(storage):
    return built(storage, storage.datasets.all()[0]).assembly.table.cells


def events_with(late):
    early = pd.DataFrame({"id": PEOPLE["id"].tolist() * 2, "at": "2025-06-01T12:00:00+10:00"})
    return pd.concat([early[:700], pd.DataFrame({"id": PEOPLE["id"][:40], "at": late})])


@pytest.mark.parametrize(
    ("late", "cutoff", "n_before"),
    [
        ("2026-01-01T07:30+10:00", "2026-01-01", 700),
        ("2025-12-31T22:30-05:00", "2026-01-01", 740),
        ("2026-01-01T07:30+10:00", "2026-01-01T00:00Z", 740),
        ("2025-12-31T22:30-05:00", "2026-01-01T00:00Z", 700),
    ],
)
def test_a_cut_off_without_a_zone_is_on_the_events_own_clock(cli, storage, late, cutoff, n_before):
    events_with(late).to_csv("e.csv", index=False)
    cli(f"train p.csv --id id --label known --events e.csv --cutoff {cutoff} {QUICK}")
    assert summaries(storage)["events overall"].sum() == n_before


def test_the_zone_of_a_parquet_column_counts_too(cli, storage):
    events = events_with("2026-01-01T07:30:00+10:00")
    events.assign(at=pd.to_datetime(events["at"]).dt.tz_convert("Australia/Brisbane")).to_parquet("e.parquet")
    cli(f"train p.csv --id id --label known --events e.parquet --cutoff 2026-01-01 {QUICK}")
    assert summaries(storage)["events overall"].sum() == 700


ONE_EACH = pd.DataFrame({"id": PEOPLE["id"][:240], "at": ["2026-01-09"] * 40 + ["2025-06-01"] * 200})
ONE_EACH["amount"] = np.arange(240) % 50 + 1


def test_a_dated_table_with_one_row_each_obeys_the_cut_off_and_can_define_the_positives(cli, storage):
    ONE_EACH.to_csv("e.csv", index=False)
    cli(f"train bare.csv --id id --positive-event any --events e.csv --cutoff 2026-01-01 {QUICK}")
    assert sorted(listed()) == HIDDEN
    assert summaries(storage)["amount overall"][:40].sum() == 0
    cli(f"train p.csv --id id --label known --events e.csv --cutoff 2026-01-01 --events-time none {QUICK}")
    assert summaries(storage)["amount"][0] == "1"


def test_a_table_that_was_joined_in_training_obeys_the_cut_off_of_scoring(cli):
    ONE_EACH.assign(at=ONE_EACH["at"][::-1].to_numpy()).to_csv("e.csv", index=False)
    assert "simply joined" in cli(
        f"train p.csv --id id --label known --events e.csv --cutoff 2026-06-01 {QUICK}"
    )
    assert "without the 40" in cli("score m.pumodel p.csv --events e.csv --cutoff 2026-01-01 --out s.csv")


def test_amounts_of_events_that_are_no_numbers_are_told(cli):
    events = pd.DataFrame({"id": PEOPLE["id"].tolist() * 4, "at": "2025-06-01", "amount": range(1440)})
    events.astype(str).assign(amount=[*["pending"] * 30, *range(1410)]).to_csv("e.csv", index=False)
    warning = '30 cells held no number ("pending")'
    assert warning in cli(f"train p.csv --id id --label known --events e.csv --cutoff 2026-01-01 {QUICK}")
    assert warning in cli("score m.pumodel p.csv --events e.csv --cutoff 2026-01-01 --out s.csv")


READERS = readers().assign(id=[f"R{number}" for number in range(900)])


def test_a_column_of_the_loyal_and_a_file_of_more_both_count(cli):
    more = READERS["id"][READERS["card"] == 0][:10]
    READERS.to_csv("readers.csv", index=False)
    more.to_csv("more.csv", index=False)
    cli(f"train readers.csv --label bought --loyal card --loyal-file more.csv {QUICK.replace('0.3', '0.7')}")
    loyal = {*more, *READERS["id"][READERS["card"] == 1]}
    assert set(listed()) == set(READERS["id"][READERS["bought"] == 0]) - loyal
    assert Workspace().storage.runs()[0].outcome().loyal_prior > 0.8 * READERS["card"].mean()
    cli("score m.pumodel readers.csv --out s.csv")
    assert pd.read_csv("s.csv")["loyal"].tolist() == READERS["card"].tolist()


@pytest.mark.parametrize("how", ["file", "version"])
def test_rows_that_are_marked_loyal_after_a_run_leave_its_list(storage, how):
    dataset = stored_dataset(storage, READERS, label="bought", roles={"card": "loyal"})
    results = trained(storage, dataset)
    before = Ranking(results).ranking["id"].tolist()
    if how == "file":
        attach(storage, dataset, "loyal", pd.DataFrame({"id": before[:10]}))
    else:
        later = READERS.assign(card=READERS["card"] | READERS["id"].isin(before[:10]))[::-1]
        dataset.change(lambda now: replace(now, source=stored_source(storage, later.astype({"card": int}))))
    assert Ranking(results).ranking["id"].tolist() == before[10:]


def test_a_version_without_the_column_of_the_loyal_is_a_question(storage):
    dataset = stored_dataset(storage, READERS.drop(columns="card"), label="bought", roles={"card": "loyal"})
    with pytest.raises(OpenQuestion, match='lacks "card"') as asked:
        built(storage, dataset).dataset  # noqa: B018
    job(dataset).choose(asked.value.answers["Go on without"])
    assert built(storage, dataset).spec.loyal is None


def test_a_second_table_of_events_under_one_name_leaves_the_data_set_open(storage):
    dataset = stored_dataset(storage, PEOPLE, label="known", cutoff="2026-01-01")
    for late in ("2025-07-01T07:30+10:00", "2025-08-01T07:30+10:00"):
        upload = [("e.csv", events_with(late).to_csv(index=False).encode())]
        source = Sources(storage.content).load_events(upload, ReadOptions())
        dataset.change(lambda now, source=source: now.attaching(Purpose.EVENTS, source))
    first, second = built(storage, dataset).assembly.contributions
    assert (first.failed, second.failed, second.report[:4]) == (False, False, "e 2:")
