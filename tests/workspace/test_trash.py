import os

import pytest

from pu_core import InputError
from pu_core.workspace.run import State
from pu_core.workspace.trash import Trash
from tests.problems import customers, finished_run, spec_for


def test_deleting_twice_takes_one_run_and_can_be_undone(workspace):
    trash, (older, newer) = Trash(workspace), [finished_run(workspace) for _ in range(2)]
    trash.put(older)
    for action in (lambda: trash.put(older), lambda: older.rename("x"), lambda: workspace.run(older.id)):
        with pytest.raises(InputError, match="was deleted"):
            action()
    assert (workspace.runs(), trash.items()) == ([newer], [older])
    trash.restore(older)
    assert (workspace.runs(), trash.items(), older.state()) == ([newer, older], [], State.FINISHED)


def test_a_data_set_brings_back_only_the_runs_that_it_took_along(workspace):
    trash, (first, second) = Trash(workspace), [finished_run(workspace) for _ in range(2)]
    dataset = workspace.dataset_of(first)
    trash.put(first)
    trash.put(dataset)
    assert (workspace.runs(), workspace.datasets.all(), trash.items()) == ([], [], [dataset, first])
    trash.restore(dataset)
    assert (workspace.runs(), trash.items()) == ([second], [first])


def test_a_queued_run_in_the_trash_never_starts_and_can_be_resumed_after_undo(workspace):
    trash, run = Trash(workspace), workspace.create_run(spec_for(workspace))
    trash.put(run)
    assert workspace.waiting() == []
    trash.restore(run)
    assert (run.state(), run.resume(), workspace.waiting()) == (State.INTERRUPTED, True, [run])


def test_emptying_removes_what_was_shown_and_the_tables_that_nothing_else_uses(workspace):
    trash = Trash(workspace)
    kept, gone, later = (finished_run(workspace, customers(seed=seed)) for seed in range(3))
    fresh, stale = (workspace.content.add_file(content) for content in (b"being loaded", b"left over"))
    os.utime(workspace.root / "files" / stale, (0, 0))
    trash.put(workspace.dataset_of(gone))
    shown = trash.items()
    trash.put(later)
    trash.empty(shown)
    assert (gone.folder.exists(), trash.items()) == (False, [later])
    tables = {run.record()["spec"]["data"]["table"] for run in (kept, later)}
    assert {path.stem for path in workspace.content.paths()} == {*tables, fresh}
    with pytest.raises(InputError, match="was emptied"):
        trash.restore(gone)


@pytest.mark.parametrize("name", ["../runs", "..", "a/b", "\0", "x" * 300, ""])
def test_an_id_from_an_address_names_nothing_else(workspace, name):
    finished_run(workspace)
    for item in (workspace.run_at(name), workspace.datasets.at(name)):
        assert item.folder.parent.parent == workspace.root
        assert not item.is_present()
