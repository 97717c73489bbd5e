"""The docs' examples run, what they name exists, and their worked example becomes a whole method."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import pu_core
from pu_core.cli import main
from pu_core.cli.parser import make_parser
from pu_core.evaluation.metrics import auc
from pu_core.methods import registry
from pu_core.methods.registry import METHODS
from tests.pages.driving import choose_method
from tests.problems import customers, finished_run
from tests.released.manual import EXAMPLES, parsed, printed

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
QUICK = "--method biased --set model=linear"


def snippets(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def new_commands(page):
    """Those that tests/released does not run already."""
    released = "".join(EXAMPLES.values()).splitlines()
    lines = (line for block in snippets(page, "bash") for line in block.splitlines() if line not in released)
    return [line.removeprefix("pu-studio ") for line in lines if line.startswith("pu-studio ")]


def test_no_command_goes_untried():
    assert {page for page in PAGES if new_commands(page)} == {"monthly.md", "review.md", "use.md"}
    (serve,) = new_commands("use.md")  # tests/export/test_service.py has the service
    assert parsed(serve).port == 8000


def test_the_flags_and_controls_that_the_manual_names_exist():
    (commands,) = (each.choices for each in make_parser()._actions if isinstance(each.choices, dict))
    flags = {flag for parser in commands.values() for each in parser._actions for flag in each.option_strings}
    manual = " ".join(
        text for page, text in PAGES.items() if page not in ("benchmarks.md", "architecture.md")
    )
    of_others = {"--index-url", "--dashboard-address", "--nthreads", "--no-nanny", "--resources"}
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", manual)) - flags == of_others

    source = " ".join(path.read_text(encoding="utf-8") for path in ROOT.glob("p[au]*/**/*.py"))
    controls = set(re.findall(r"(?<![.\n] |- )(?<!\n)\*\*([A-Z][^*.:]+)\*\*", manual))
    assert len(controls) > 30
    assert {name for name in controls if name not in source} == {"Train Auto"}


def shop_with_emails(size):
    shop = customers(size)
    return shop.assign(email=shop["customer_id"] + "@example.org")


def test_a_month_runs_as_the_manual_says(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shop = shop_with_emails(1500)
    shop[:1000].to_csv("january.csv", index=False)
    shop.to_csv("february.csv", index=False)
    refresh, listing, outcomes = new_commands("monthly.md")

    def told(line):
        return json.loads(printed(f"{line.partition('#')[0]} --json"))

    first = told(f"train january.csv --label bought --truth truth {QUICK} --out m.pumodel")
    second = told(refresh.replace("RUN_ID", first["run_id"]))
    assert second["old_against_new"]["advice"] in ("keep", "switch")
    sent = told(listing.replace("NEW_RUN_ID", second["run_id"]))
    contacts = pd.read_csv("contacts.csv")
    assert (len(contacts), len(pd.read_csv("list.csv"))) == (500, 625)
    contacts[["email"]][:80].to_csv("converted.csv", index=False)
    assert told(outcomes.replace("LIST_ID", sent["list_id"]))["gain"]["value"] == 80


def test_the_cron_script_makes_two_lists_that_share_nobody(monkeypatch, tmp_path, studio):
    if not shutil.which("jq"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no jq on PATH")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("monthly.sh").write_text(*snippets("monthly.md", "sh"))
    shop = shop_with_emails(1800).drop(columns="truth")
    with closing(sqlite3.connect("shop.db")) as database:
        shop[:1500].to_sql("customers", database, index=False)
        line = f"train shop.db --table customers --label bought {QUICK} --out shop.pumodel --json"
        Path("in-use").write_text(json.loads(printed(line))["run_id"])
        subprocess.run(["sh", "-e", "./monthly.sh"], check=True)
        first = pd.read_csv("list.csv", dtype=str).query("group == 'act'")["customer_id"]
        shop[1500:].to_sql("customers", database, index=False, if_exists="append")
        (first[:60] + "@example.org").rename("email").to_sql("buyers", database, index=False)
    subprocess.run(["sh", "-e", "./monthly.sh"], check=True)
    assert not pd.read_csv("list.csv", dtype=str)["customer_id"].isin(first).any()
    assert [each.outcome.act.positives for each in studio.datasets()[0].lists()] == [0, 60]


def test_a_team_reviews_as_the_manual_says(monkeypatch, tmp_path, studio):
    monkeypatch.chdir(tmp_path)
    run = studio.run(finished_run(studio.storage).id)
    lend, record, settle = (line.replace("RUN_ID", run.id) for line in new_commands("review.md"))
    printed(lend)
    pd.read_csv("first.csv", dtype=str).assign(verdict="yes").to_csv("first.csv", index=False)
    printed(record)
    second = run.review(reviewer="B")
    second.tell(second.ask(20).assign(verdict="no"))
    printed(settle)
    assert len(pd.read_csv("open.csv")) == second.agreement.conflicts > 0


def test_the_python_reference_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(*snippets("reference.md"), names)
    assert auc(names["scores"], names["table"]["true_class"] == 1) > 0.98


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / file).exists()
        assert (
            not heading
            or f"# {heading.replace('-', ' ')}\n" in (page.parent / file).read_text(encoding="utf-8").lower()
        )


def test_a_new_method_takes_one_module_and_one_entry(visit, storage, monkeypatch, tmp_path):
    (module, entry), names = snippets("architecture.md"), dict(vars(registry))
    exec(module, names)
    monkeypatch.setitem(METHODS, "farthest", eval(entry, names))
    monkeypatch.chdir(tmp_path)
    customers().to_csv("shop.csv", index=False)

    for line in (
        "train shop.csv --label bought --method farthest --set share=0.2 --out m",
        "export m --onnx onnx",
    ):
        assert main(line.split()) == 0
    assert storage.runs()[0].outcome().metrics["true_auc"] > 0.95
    assert "farthest" in pu_core.list_methods()
    app = choose_method(visit("train"), "farthest")
    assert "Share taken" in [box.label for box in app.number_input]
