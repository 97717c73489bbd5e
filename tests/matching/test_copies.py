"""Near copies of texts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.data.copies import copy_groups
from pu_core.data.roles import profile_columns
from pu_core.io.tables.reader import read_table
from tests.defaults.inputs import QUICK, listed
from tests.matching.cases import PAPERS, prose, ris
from tests.pages.driving import click, figures
from tests.problems import stored_dataset

RIGHTS = " © 2021 The Authors. Published by a society. All rights reserved."


def again(papers):
    return papers.assign(
        doi=papers["doi"] + "-copy", title=papers["title"].str.upper(), abstract=papers["abstract"] + RIGHTS
    )


# Ten known positives and five other papers come twice.
TWICE = pd.concat([PAPERS, again(PAPERS[30:45])], ignore_index=True)
KNOWN = TWICE.assign(known=(TWICE.index < 40) * 1)


def groups(table):
    cells = table.astype("str").reset_index(drop=True)
    return sorted(copy_groups(cells, profile_columns(cells)).values())


def test_copies_are_found_and_namesakes_are_not():
    rng = np.random.default_rng(1)
    others = pd.DataFrame(
        {
            "title": ["Editorial"] * 4 + [PAPERS["title"][0] + ".", PAPERS["title"][1], prose(8, rng)],
            "abstract": [prose(60, rng), prose(60, rng), "", "", "", prose(60, rng), PAPERS["abstract"][2]],
        }
    )
    table = pd.concat([TWICE, others]).fillna("")
    assert groups(table) == [(0, 379), *((n, n + 330) for n in range(30, 45))]


def test_dois_settle_what_titles_leave_open():
    reply, asthma = "Reply to the letter to the editor", "Asthma in children"
    others = [
        (PAPERS["doi"][0], PAPERS["title"][0], "[No abstract available]"),
        *(("10.5555/a", reply, ""), ("10.5555/b", reply, "")),
        *(
            ("10.5555/c", asthma, prose(60)),
            ("https://doi.org/10.5555/C", asthma, ""),
            ("10.5555/c", "Gout", ""),
        ),
    ]
    assert groups(pd.concat([PAPERS, pd.DataFrame(others, columns=PAPERS.columns)])) == [(0, 360), (363, 364)]


def test_cases_with_one_text_and_other_numbers_are_no_copies():
    assert groups(TWICE.assign(amount=np.arange(375) * 7.5)) == []
    assert (
        len(groups(TWICE.assign(year=[*(2000 + PAPERS.index % 9), *(2001 + PAPERS.index[30:45] % 9)]))) == 15
    )


def test_texts_without_spaces_have_copies_too():
    rng = np.random.default_rng(0)
    texts = [
        " ".join("".join(map(chr, rng.integers(0x4E00, 0x5000, 15))) for _ in range(5)) for _ in range(99)
    ]
    assert groups(pd.DataFrame({"text": [*texts, texts[7].replace(" ", "")]})) == [(7, 99)]


def test_a_copy_is_never_a_second_case(cli, studio):
    KNOWN.to_csv("p.csv", index=False)
    assert "15 rows, 10 of them of known positives" in cli(f"train p.csv --label known {QUICK}")
    assert sorted(listed()) == sorted([*PAPERS["doi"][40:], *TWICE["doi"][370:]])
    (run,) = studio.runs()
    assert len(run.results.rows) == 360
    review = run.review()
    assert (
        review.ask(400)["doi"].str.removesuffix("-copy").sort_values().tolist() == PAPERS["doi"][40:].tolist()
    )
    review.tell(pd.DataFrame({"doi": [PAPERS["doi"][41], TWICE["doi"][372]], "verdict": "yes"}))
    assert len(review.ask(400)) == 318
    assert run.dataset.rows_of(run.next_run()).labels.reviews.positive.sum() == 2
    PAPERS["doi"][43:44].to_csv("out.csv", index=False)
    cli(f"train p.csv --label known --exclude out.csv {QUICK}")
    assert not any("143x" in each for each in listed())


def test_copies_can_be_kept(cli):
    KNOWN.to_csv("p.csv", index=False)
    cli(f"train p.csv --label known --keep-copies {QUICK}")
    assert len(listed()) == 335


def test_the_page_shows_the_groups_and_takes_them_apart(visit, storage, studio):
    dataset = studio.dataset(stored_dataset(storage, KNOWN, label="known").id)
    app = visit("data", dataset=dataset.id)
    assert (figures(app)["Unlabeled rows"], len(app.dataframe[-1].value)) == ("320", 30)
    assert figures(click(app, "None of them is"))["Unlabeled rows"] == "335"
    assert figures(click(app, "Join them again"))["Unlabeled rows"] == "320"
    group = dataset.copies()["group"][0]
    dataset.choose(lambda choices: replace(choices, no_copies=(group,)))
    assert dataset.new_version(KNOWN[::-1]).build.dataset.labels.n_unlabeled == 321


def test_records_leave_as_ris_with_their_verdicts_and_ranks(cli, studio):
    Path("p.ris").write_bytes(ris(TWICE).replace(b"ER  -", b"VL  - 7\nKW  - soil\nER  -"))
    PAPERS["doi"][:40].to_csv("k.csv", index=False)
    cli(f"train p.ris --positives k.csv {QUICK.replace('r.csv', 'r.ris')}")
    (run,) = studio.runs()
    run.review().tell(run.ranking()[:1].assign(verdict="yes", note="on\ntopic"))
    cli(f"report {run.id} --out r.ris")
    records = Path("r.ris").read_text(encoding="utf-8").split("ER  - \n")[:-1]
    assert (len(records), sum("KW  - PU Studio: known positive" in each for each in records)) == (360, 40)
    assert "N1  - PU Studio: verdict positive; rank 1; on topic\n" in records[40]
    assert f"DO  - {run.ranking()['doi'][0]}\nVL  - 7\n" in records[40]
    back = read_table(Path("r.ris").read_bytes(), "r.ris").cells
    assert set(back["keywords"]) == {"soil"}
    assert "not overwritten" in cli(f"report {run.id} --out p.ris", 2)
    KNOWN.to_csv("p.csv", index=False)
    assert "came as RIS" in cli(f"train p.csv --label known {QUICK.replace('r.csv', 'x.ris')}", 2)
