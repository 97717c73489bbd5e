"""The example notebook runs in a real kernel, and shows what a user is promised."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.pages.driving import figures
from tests.waiting import PATIENCE_SECONDS

EXAMPLES = Path(__file__).parents[2] / "examples"
PLOTLY = "application/vnd.plotly.v1+json"


class Watching(NotebookClient):
    """It keeps what was on screen while a cell ran."""

    def process_message(self, message, cell, place):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"])
        return super().process_message(message, cell, place)


def test_the_tour(studio, visit):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    client = Watching(notebook, timeout=PATIENCE_SECONDS, resources={"metadata": {"path": EXAMPLES}})
    client.updates = []
    client.execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output["output_type"] == "stream"] == []
    shown = "\n".join(output["data"].get("text/plain", "") for output in outputs)
    for words in (
        "<Dataset 'Shop': ",
        "'nnPU on Shop': finished>",
        "basis='verdicts'",
        "measured by the audit",
    ):
        assert words.lower() in shown.lower()
    assert any("<progress" in each.get("text/html", "") for each in client.updates)
    last_curves = [each[PLOTLY] for each in client.updates if PLOTLY in each][-1]
    assert len(last_curves["data"][0]["x"]) > 1

    (data,) = studio.datasets()
    run = data.runs()[-1]
    assert len(data.runs()) == 1 + 3 * 3
    assert set(run.review().verdicts()["reviewer"]) == {"a"}
    app = visit("review", run=run.id)
    assert figures(app)["Found"] == str(run.review().progress.found) != "0"
