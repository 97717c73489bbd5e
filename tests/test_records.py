"""Whatever a run stored is checked when it is read."""

import json
from pathlib import Path

import pytest

from pu_core import InputError
from pu_core.cli.printed import RunFacts
from pu_core.data.definition import StoredDefinition
from pu_core.datasets.lists import Outcomes, StoredList
from pu_core.datasets.versions import History
from pu_core.lists.cut_off import CutOff
from pu_core.review.audit import Audit
from pu_core.review.log import Entry
from pu_core.review.team import Loan, Team
from pu_core.runs.events import Event
from pu_core.runs.folder import FORMAT, RunRecord
from pu_core.runs.listing import RunSummary
from pu_core.runs.outcome import Failure, RunOutcome
from pu_core.runs.spec import SavedSettings, StoredSpec
from pu_core.studio.outputs import RunOutputs
from tests.problems import customers, finished_run, job


def rewritten(path, change):
    stored = json.loads(path.read_bytes())
    change(stored)
    path.write_text(json.dumps(stored))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("outcome.json", lambda stored: stored.pop("prior")),
        ("outcome.json", lambda stored: stored.update(prior="0.4")),
        ("outcome.json", lambda stored: stored.update(prior=float("nan"))),
        ("outcome.json", lambda stored: stored.update(prior_range=[0.1])),
        ("outcome.json", lambda stored: stored.update(ended="exploded")),
        ("outcome.json", lambda stored: stored["metrics"].pop("recall")),
        ("spec.json", lambda stored: stored.pop("created")),
        ("spec.json", lambda stored: stored["spec"].update(seed="one")),
        ("spec.json", lambda stored: stored["spec"]["data"].update(features=["spend"])),
    ],
)
def test_a_field_that_is_missing_or_of_the_wrong_type_marks_the_run_as_damaged(storage, file, change):
    run = finished_run(storage, settings={"model": "linear"}, prior=0.4)
    assert RunSummary.of(run).state == "finished"
    rewritten(run.folder / file, change)
    listed = RunFacts.of(job(run)).to_json()
    assert listed["state"] == "damaged"
    assert file in listed["message"]


def test_events_and_notices_come_back_typed(storage):
    heard = []
    run = finished_run(
        storage, customers(200), "policy-weighter", listener=lambda _, event: heard.append(event)
    )
    assert run.events() == heard
    assert "few-positives" in [notice.code for notice in run.outcome().notices]
    with run.events_path.open("a") as file:
        file.write('{"phase": "refitting", "step": "three"}\n')
    with pytest.raises(InputError, match=r"events\.jsonl is damaged"):
        run.events()


def keys_of(kind):
    """Each object's keys, those of the objects inside it too."""
    schema = kind.model_json_schema()
    objects = [schema, *schema.get("$defs", {}).values()]
    return {" ".join(sorted(each["properties"])) for each in objects if "properties" in each}


def test_no_stored_key_changes_without_a_new_format():
    """Records hold some dataclasses as they are, so renaming a field of one would change what is stored."""
    kinds = [RunRecord, StoredSpec, SavedSettings, RunOutcome, Failure, RunOutputs, CutOff, StoredDefinition]
    kinds += [Entry, Audit, StoredList, Outcomes, History, Team, Loan, *Event.__subclasses__()]
    stored = (Path(__file__).parent / "fixtures" / f"keys-{FORMAT}.txt").read_text().splitlines()
    assert sorted(set().union(*map(keys_of, kinds))) == stored
