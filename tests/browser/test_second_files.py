import pandas as pd

from tests.matching.cases import PAPERS, nbib, ris
from tests.matching.test_copies import again


def test_a_search_in_three_files_with_copies_and_strangers(server, tmp_path):
    files = {
        "a.ris": ris(PAPERS[:200]),
        "b.nbib": nbib(PAPERS[200:]),
        "c.ris": ris(again(PAPERS[35:45]), "T1", "N2"),
    }
    files["included.csv"] = "\n".join(
        ["DOI", *("https://doi.org/" + PAPERS["doi"][:40]), "10.5555/other"]
    ).encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    tab = server.open("data")
    tab.page.locator("input[type=file]").first.set_input_files([tmp_path / name for name in list(files)[:3]])
    tab.see("These files make one table")
    tab.settle()
    tab.upload(tmp_path / "included.csv", "The known positives")
    tab.see("10 rows, 5 of them of known positives")
    for _ in range(2):
        assert pd.read_csv(tab.download("Unmatched", tmp_path))["ID"].tolist() == ["10.5555/other"]
    tab.page.get_by_text("The groups of copies").click()
    grid = tab.page.get_by_test_id("stDataFrame").last
    grid.click(position={"x": 16, "y": 52})
    tab.settle()
    tab.click("The ticked groups are no copies")
    tab.see("9 rows, 4 of them of known positives")
    tab.click("Join them again")
    tab.see("10 rows, 5 of them of known positives")
