"""No verdict or note is lost, and none lands on a row that nobody judged."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import files
from pu_core.data.definition import Choices, DatasetDefinition
from pu_core.datasets import search as picking
from pu_core.datasets.opening import open_source
from pu_core.datasets.sources import Sources
from pu_core.datasets.store import Opened
from pu_core.io.tables.options import ReadOptions
from pu_core.report.figures import RunFigures
from pu_core.review.answers import read_answers, read_finds
from pu_core.review.log import VerdictLog
from pu_core.review.verdicts import Verdicts
from pu_core.runs.results import Results
from pu_core.studio.workspace import Workspace
from tests.defaults.inputs import QUICK, people
from tests.problems import as_upload, built, give, job, make_list
from tests.shapes import bars, saved, sorted_files, zipped

TRAIN = f"train p.csv --id id --label known {QUICK}"


@pytest.fixture
def results(cli, storage):
    people().to_csv("p.csv", index=False)
    cli(TRAIN)
    return Results(storage, storage.runs()[0])


def batch(cli, results, **columns):
    cli(f"review {results.run.id} --out b.csv --size 4")
    table = pd.read_csv("b.csv", dtype=str).assign(**columns)
    table.to_csv("b.csv", index=False)
    return table


def test_notes_are_text_and_are_kept_with_or_without_a_verdict(cli, results):
    notes = ["$1,200", "01/02/2026", "=call back", "1.900"]
    batch(cli, results, verdict=["yes", "no", "", ""], note=notes)
    assert "is not overwritten" in cli(f"review {results.run.id} --out b.csv", 2)
    cli(f"review {results.run.id} --answers b.csv")
    assert Verdicts.now(results).latest["note"].tolist() == notes
    assert len(Verdicts.now(results).current) == 2
    cli(f"review {results.run.id} --out b.csv --size 400")
    assert sorted(pd.read_csv("b.csv", dtype=str)["note"].dropna()) == ["'=call back", "1.900"]
    assert "0 new" in cli(f"review {results.run.id} --answers b.csv")
    rows = Verdicts.now(results).latest.index
    undo = Verdicts.now(results).undoing(pd.DataFrame(index=rows))
    give(results, rows, "unsure")
    assert Verdicts.now(results).current["note"][rows].tolist() == notes
    Verdicts.now(results).record(undo)
    assert Verdicts.now(results).latest["note"][rows].tolist() == notes
    assert Verdicts.now(results).current["verdict"].tolist() == ["positive", "negative"]


def test_a_batch_with_nothing_but_notes_is_not_overwritten(cli, results):
    batch(cli, results, note="ask sales")
    assert "is not overwritten" in cli(f"review {results.run.id} --out b.csv", 2)


def test_a_last_line_without_a_newline_counts(results):
    give(results, [50, 51], "positive")
    log = VerdictLog.of(results.dataset).path
    log.write_bytes(log.read_bytes().rstrip())
    assert len(Verdicts.now(results).current) == 2
    give(results, [52], "negative")
    assert Verdicts.now(results).current.index.tolist() == [50, 51, 52]


def test_a_write_that_fails_halfway_records_none(cli, results, monkeypatch):
    give(results, [50], "positive")
    batch(cli, results, verdict="no")
    before = VerdictLog.of(results.dataset).path.read_bytes()

    def half(path, content):
        with files.replacing(path) as file:
            file.write(content[:-200])
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("pu_core.review.log.write_bytes", half)
    assert "No space left" in cli(f"review {results.run.id} --answers b.csv", 2)
    assert VerdictLog.of(results.dataset).path.read_bytes() == before


def test_loading_the_file_again_recovers_a_damaged_data_set(cli, results, storage):
    give(results, range(50, 150), "negative")
    results.dataset.path.write_text("{")
    assert "Load its file again" in cli(f"review {results.run.id}", 2)
    assert "verdicts, lists and runs are back" in cli(TRAIN)
    assert storage.datasets.all() == [results.dataset]
    assert '"reviewed": 100' in cli(f"review {storage.runs()[0].id} --json")


def test_a_lost_audit_stops_nothing_and_keeps_its_verdicts(cli, results, storage):
    job(results).review().start_audit(20)
    give(results, Verdicts.now(results).pending_rows, "negative")
    cli(f"retrain {results.run.id} --out m.pumodel")
    storage.content.table_path(Verdicts.now(results).audits[0].design).unlink()
    assert "lost the design of your audit" in cli(TRAIN)
    for run in storage.runs():
        assert RunFigures.of(Results(storage, run)).audited is None
    cli(f"retrain {storage.runs()[1].id} --out m.pumodel")
    assert '"reviewed": 20' in cli(f"review {results.run.id} --audit --size 20 --out a.csv --json")
    assert len(Verdicts.now(results).pending_rows) == 20


@pytest.mark.parametrize("form", ["column", "list", "verdict"])
def test_a_control_group_never_becomes_negatives(results, form):
    sent, index = make_list(results, 80, control=0.2)
    rows = sent.table().set_axis(index)
    converted = pd.Series(np.arange(100) % 2 == 0, rows.index)
    words = np.where(converted, "yes", "no")
    file = {
        "column": rows[["id"]].assign(converted=words),
        "list": rows.assign(verdict=words, note=""),
        "verdict": rows[["id"]].assign(verdict=words),
    }[form]
    table = read_answers(as_upload(file))
    if form == "column":
        Verdicts.now(results).record(read_finds(results, table, "converted").verdicts)
    else:
        job(results).review().tell(table)
    reviews, is_control = Verdicts.now(results).labels.reviews, rows["group"] == "control"
    assert set(np.flatnonzero(reviews.negative)) == set(rows.index[~converted & ~is_control])
    assert set(np.flatnonzero(reviews.positive)) == set(rows.index[converted])
    assert not reviews.checked[rows.index[is_control]].any()
    acted, control = sent.outcome.act, sent.outcome.control
    assert (acted.answered, control.answered, control.positives) == (80, 20, converted[is_control].sum())


def test_a_reviewer_can_still_call_a_row_of_the_control_group_negative(results):
    filled = make_list(results, 80, control=0.2)[0].table()[["id"]].assign(verdict="negative", note="")
    job(results).review().tell(read_answers(as_upload(filled)))
    assert Verdicts.now(results).labels.reviews.negative.sum() == 100


def photographs(storage, files):
    return Sources(storage.content).load([("camera.zip", zipped(files))], ReadOptions())


def first_and_second_visit():
    """The camera gives the old names to new pictures. One old picture is back under another name."""
    (old, s, _), new = bars(40), bars(40, seed=1)[0]
    first, second = sorted_files(old, s), sorted_files(new, s)
    name = next(name for name in first if name.startswith("unlabeled"))
    return first, second | {"unlabeled/kept.png": first[name]}, name


@pytest.mark.parametrize("stored_format", [3, 4])
def test_a_verdict_follows_its_picture(storage, stored_format):
    from pu_core.review.log import entries_for

    first, second, name = first_and_second_visit()
    dataset = storage.datasets.create("camera", DatasetDefinition(photographs(storage, first)))
    identity = built(storage, dataset).identity
    unlabeled = np.flatnonzero(identity.names.str.startswith("unlabeled"))
    notes = identity.names.iloc[unlabeled].to_numpy()
    VerdictLog.of(dataset).append(
        entries_for(identity, pd.DataFrame({"verdict": "negative", "note": notes}, unlabeled))
    )
    if stored_format == 3:
        lines = map(json.loads, VerdictLog.of(dataset).path.read_text().splitlines())
        older = ({key: value for key, value in line.items() if key != "fingerprint"} for line in lines)
        VerdictLog.of(dataset).path.write_text("".join(json.dumps(line) + "\n" for line in older))
        Path(storage.root, "workspace.json").write_text('{"format": 3}')
        assert Workspace().storage.datasets.all() == [dataset]
    dataset.change(lambda now: replace(now, source=photographs(storage, second)))
    identity = built(storage, dataset).identity
    current = VerdictLog.of(dataset).current(identity)
    assert (identity.names.iloc[current.index].tolist(), current["note"].tolist()) == (
        ["unlabeled/kept.png"],
        [name],
    )


def test_a_tick_follows_its_picture(storage):
    first, second, name = first_and_second_visit()
    dataset = storage.datasets.create(
        "camera", DatasetDefinition(photographs(storage, first), choices=Choices())
    )
    build = built(storage, dataset)
    picking.tick(dataset, build, build.identity.names.tolist().index(name), True)
    dataset.change(lambda now: replace(now, source=photographs(storage, second)))
    build = built(storage, dataset)
    assert build.source_table.cells["file"][picking.ticked(build, build.definition)].tolist() == [
        "unlabeled/kept.png"
    ]


def test_the_same_pictures_with_other_examples_are_another_data_set(storage):
    images = [
        {f"{number}.png": saved(image) for number, image in enumerate(bars(8, seed=seed)[0])}
        for seed in range(3)
    ]
    unsorted, cats, dogs = (photographs(storage, files) for files in images)
    first, _ = open_source(storage.datasets, storage.content, unsorted, cats)
    second, how = open_source(storage.datasets, storage.content, unsorted, dogs)
    assert (how, len(second.definition().attachments)) == (Opened.NEW, 1)
    assert open_source(storage.datasets, storage.content, unsorted, cats) == (first, Opened.FOUND)
