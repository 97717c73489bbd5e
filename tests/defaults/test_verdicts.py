"""No verdict or note is lost, and none lands on a row that nobody judged."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pu_core import files
from pu_core.data.definition import Choices, DatasetDefinition
from pu_core.io.tables.options import ReadOptions
from pu_core.ranking.outcome import latest_outcome, remember
from pu_core.ranking.ranked import RankedRows
from pu_core.ranking.shortlist import Shortlist
from pu_core.reporting.figures import RunFigures
from pu_core.review.auditing import AuditPlan, pending_rows
from pu_core.review.verdicts import latest_list, read_answers, read_outcomes, read_verdicts, record, undoing
from pu_core.workspace.datasets import picking
from pu_core.workspace.datasets.catalogue import Opened
from pu_core.workspace.datasets.opening import open_source
from pu_core.workspace.datasets.sources import Sources
from pu_core.workspace.results import Results
from pu_core.workspace.store import Workspace
from tests.defaults.inputs import QUICK, people
from tests.problems import as_upload, built, give
from tests.shapes import bars, saved, sorted_files, zipped

TRAIN = f"train p.csv --id id --label known {QUICK}"


@pytest.fixture
def results(cli, workspace):
    people().to_csv("p.csv", index=False)
    cli(TRAIN)
    return Results(workspace, workspace.runs()[0])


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
    assert results.latest_entries()["note"].tolist() == notes
    assert len(results.verdicts()) == 2
    cli(f"review {results.run.id} --out b.csv --size 400")
    assert sorted(pd.read_csv("b.csv", dtype=str)["note"].dropna()) == ["'=call back", "1.900"]
    assert "0 new" in cli(f"review {results.run.id} --answers b.csv")
    rows = results.latest_entries().index
    undo = undoing(results, rows)
    give(results, rows, "unsure")
    assert results.verdicts()["note"][rows].tolist() == notes
    record(results, undo)
    assert results.latest_entries()["note"][rows].tolist() == notes
    assert results.verdicts()["verdict"].tolist() == ["positive", "negative"]


def test_a_batch_with_nothing_but_notes_is_not_overwritten(cli, results):
    batch(cli, results, note="ask sales")
    assert "is not overwritten" in cli(f"review {results.run.id} --out b.csv", 2)


def test_a_last_line_without_a_newline_counts(results):
    give(results, [50, 51], "positive")
    log = results.dataset.verdicts.path
    log.write_bytes(log.read_bytes().rstrip())
    assert len(results.verdicts()) == 2
    give(results, [52], "negative")
    assert results.verdicts().index.tolist() == [50, 51, 52]


def test_a_write_that_fails_halfway_records_none(cli, results, monkeypatch):
    give(results, [50], "positive")
    batch(cli, results, verdict="no")
    before = results.dataset.verdicts.path.read_bytes()

    def half(path, content):
        with files.replacing(path) as file:
            file.write(content[:-200])
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("pu_core.workspace.datasets.verdict_log.write_bytes", half)
    assert "No space left" in cli(f"review {results.run.id} --answers b.csv", 2)
    assert results.dataset.verdicts.path.read_bytes() == before


def test_loading_the_file_again_recovers_a_damaged_data_set(cli, results, workspace):
    give(results, range(50, 150), "negative")
    results.dataset.path.write_text("{")
    assert "Load its file again" in cli(f"review {results.run.id}", 2)
    assert "verdicts, lists and runs are back" in cli(TRAIN)
    assert workspace.datasets.all() == [results.dataset]
    assert '"reviewed": 100' in cli(f"review {workspace.runs()[0].id} --json")


def test_a_lost_audit_stops_nothing_and_keeps_its_verdicts(cli, results, workspace):
    AuditPlan.of(RankedRows(results)).start(20)
    give(results, pending_rows(results), "negative")
    cli(f"retrain {results.run.id} --out m.pumodel")
    workspace.content.table_path(results.audits()[0].design).unlink()
    assert "lost the design of your audit" in cli(TRAIN)
    for run in workspace.runs():
        assert RunFigures.of(Results(workspace, run)).audited is None
    cli(f"retrain {workspace.runs()[1].id} --out m.pumodel")
    assert '"reviewed": 20' in cli(f"review {results.run.id} --audit --size 20 --out a.csv --json")
    assert len(pending_rows(results)) == 20


@pytest.mark.parametrize("form", ["finds", "column", "list", "verdict"])
def test_a_control_group_never_becomes_negatives(results, form):
    shortlist = Shortlist(RankedRows(results), 80, control_share=0.2)
    remember(shortlist)
    rows = shortlist.rows
    converted = pd.Series(np.arange(100) % 2 == 0, rows.index)
    words = np.where(converted, "yes", "no")
    file = {
        "finds": rows[["id"]][converted],
        "column": rows[["id"]].assign(converted=words),
        "list": rows.assign(verdict=words, note=""),
        "verdict": rows[["id"]].assign(verdict=words),
    }[form]
    table = read_answers(as_upload(file))
    if form == "finds":
        record(results, read_outcomes(results, table, None, latest_list(results)))
    else:
        record(
            results,
            read_outcomes(results, table, "converted") if form == "column" else read_verdicts(results, table),
        )
    reviews, is_control = results.labels_now().reviews, rows["group"] == "control"
    assert set(np.flatnonzero(reviews.negative)) == set(rows.index[~converted & ~is_control])
    assert set(np.flatnonzero(reviews.positive)) == set(rows.index[converted])
    assert not reviews.checked[rows.index[is_control]].any()
    acted, control = latest_outcome(RankedRows(results)).groups()
    assert (acted.answered, control.answered, control.hits) == (80, 20, converted[is_control].sum())


def test_a_reviewer_can_still_call_a_row_of_the_control_group_negative(results):
    shortlist = Shortlist(RankedRows(results), 80, control_share=0.2)
    remember(shortlist)
    filled = shortlist.rows[["id"]].assign(verdict="negative", note="")
    record(results, read_verdicts(results, read_answers(as_upload(filled))))
    assert results.labels_now().reviews.negative.sum() == 100


def photographs(workspace, files):
    return Sources(workspace.content).load([("camera.zip", zipped(files))], ReadOptions())


def first_and_second_visit():
    """The camera gives the old names to new pictures. One old picture is back under another name."""
    (old, s, _), new = bars(40), bars(40, seed=1)[0]
    first, second = sorted_files(old, s), sorted_files(new, s)
    name = next(name for name in first if name.startswith("unlabeled"))
    return first, second | {"unlabeled/kept.png": first[name]}, name


@pytest.mark.parametrize("stored_format", [3, 4])
def test_a_verdict_follows_its_picture(workspace, stored_format):
    from pu_core.workspace.datasets.verdict_log import entries_for

    first, second, name = first_and_second_visit()
    dataset = workspace.datasets.create("camera", DatasetDefinition(photographs(workspace, first)))
    identity = built(workspace, dataset).identity
    unlabeled = np.flatnonzero(identity.names.str.startswith("unlabeled"))
    notes = identity.names.iloc[unlabeled].to_numpy()
    dataset.verdicts.append(
        entries_for(identity, pd.DataFrame({"verdict": "negative", "note": notes}, unlabeled))
    )
    if stored_format == 3:
        lines = map(json.loads, dataset.verdicts.path.read_text().splitlines())
        older = ({key: value for key, value in line.items() if key != "fingerprint"} for line in lines)
        dataset.verdicts.path.write_text("".join(json.dumps(line) + "\n" for line in older))
        Path(workspace.root, "workspace.json").write_text('{"format": 3}')
        assert Workspace.open().datasets.all() == [dataset]
    dataset.change(lambda now: replace(now, source=photographs(workspace, second)))
    identity = built(workspace, dataset).identity
    current = dataset.verdicts.current(identity)
    assert (identity.names.iloc[current.index].tolist(), current["note"].tolist()) == (
        ["unlabeled/kept.png"],
        [name],
    )


def test_a_tick_follows_its_picture(workspace):
    first, second, name = first_and_second_visit()
    dataset = workspace.datasets.create(
        "camera", DatasetDefinition(photographs(workspace, first), choices=Choices())
    )
    build = built(workspace, dataset)
    picking.tick(dataset, build, build.identity.names.tolist().index(name), True)
    dataset.change(lambda now: replace(now, source=photographs(workspace, second)))
    build = built(workspace, dataset)
    assert build.source_table.cells["file"][picking.ticked(build, build.definition)].tolist() == [
        "unlabeled/kept.png"
    ]


def test_the_same_pictures_with_other_examples_are_another_data_set(workspace):
    images = [
        {f"{number}.png": saved(image) for number, image in enumerate(bars(8, seed=seed)[0])}
        for seed in range(3)
    ]
    unsorted, cats, dogs = (photographs(workspace, files) for files in images)
    first, _ = open_source(workspace.datasets, unsorted, cats)
    second, how = open_source(workspace.datasets, unsorted, dogs)
    assert (how, len(second.definition().attachments)) == (Opened.NEW, 1)
    assert open_source(workspace.datasets, unsorted, cats) == (first, Opened.FOUND)
