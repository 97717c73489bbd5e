"""The docs' Python runs, their links lead somewhere, and their worked example becomes a whole method."""

import re
from pathlib import Path

import pytest

import pu_core
from pu_core.cli import main
from pu_core.evaluation.metrics import auc
from pu_core.methods import registry
from pu_core.methods.registry import METHODS
from tests.pages.driving import choose_method
from tests.problems import customers

ROOT = Path(__file__).parents[1]


def snippets(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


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
