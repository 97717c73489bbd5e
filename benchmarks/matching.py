"""Matching a list, and finding near copies. The large inputs are synthetic.

python -m benchmarks.matching FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from pu_core.data.attachments.id_lists import match_list
from pu_core.data.attachments.matching import Matcher
from pu_core.data.attachments.selecting import RowRule
from pu_core.data.copies import copy_groups
from pu_core.data.roles import profile_columns
from pu_core.io.tables.reader import Table

RIGHTS = " Copyright 2021 The Authors. Published by a society. All rights reserved."


def matching(n_rows: int = 1_000_000, n_listed: int = 100_000) -> None:
    rng = np.random.default_rng(0)
    numbers = pd.Series(rng.permutation(20 * n_rows)[:n_rows]).astype("str")
    cells = pd.DataFrame(rng.integers(0, 10**7, (n_rows, 10))).add_prefix("count ").astype("str")
    cells = cells.assign(
        customer_id=numbers.str.zfill(9),
        email="p" + numbers + "@example.org",
        doi="10.5555/ab." + numbers,
        protein="P" + pd.Series(np.arange(n_rows) // 8).astype("str"),
        site="S" + pd.Series(np.arange(n_rows) % 8).astype("str"),
    )
    rows = rng.choice(n_rows, n_listed, replace=False)
    chosen = cells.iloc[rows]
    lists = {
        "IDs as they are": chosen[["customer_id"]],
        "IDs without their zeros, under another heading": numbers.iloc[rows].to_frame("buyer"),
        "Emails in capitals": chosen["email"].str.upper().to_frame("address"),
        "DOIs as links": ("https://doi.org/" + chosen["doi"].str.upper()).to_frame("link"),
        "Two columns": chosen[["protein", "site"]],
    }
    for name, lines in lists.items():
        start = time.perf_counter()
        matches = match_list(Matcher(cells), Table("list.csv", lines).as_list(), RowRule())
        is_right = set(np.flatnonzero(matches.rows)) == set(rows)
        print(f"{name}: {time.perf_counter() - start:.1f} s, {'right' if is_right else 'WRONG'}")


def found_among(papers: pd.DataFrame, n_copies: int) -> str:
    """It adds copies of papers that have an abstract, as a second database would give them."""
    originals = papers[papers["abstract"] != ""].sample(n_copies, random_state=0)
    copies = originals.assign(title=originals["title"].str.upper(), abstract=originals["abstract"] + RIGHTS)
    cells = pd.concat([papers, copies], ignore_index=True)
    profiles, start = profile_columns(cells), time.perf_counter()
    groups = copy_groups(cells, profiles).values()
    seconds = time.perf_counter() - start
    found = sum(row >= len(papers) for rows in groups for row in rows)
    others = sum(max(rows) < len(papers) for rows in groups)
    return f"{found:,} of {n_copies:,} added copies and {others} other groups, in {seconds:.1f} s"


def copies(folder: Path) -> None:
    for name in ("texts/kitchenham", "texts/ace_inhibitors", "natural/depression_review"):
        papers = pd.read_csv(folder / f"{name}.csv.gz", dtype="str").fillna("")[["title", "abstract"]]
        print(f"{name}: {found_among(papers, 300)}")
    rng, words = np.random.default_rng(0), np.array(" ".join(papers["abstract"]).split(), dtype=object)
    made = {
        name: [" ".join(words[rng.integers(len(words), size=size)]) for _ in range(95_000)]
        for name, size in (("title", 12), ("abstract", 220))
    }
    print(f"100,000 abstracts: {found_among(pd.DataFrame(made, dtype='str'), 5000)}")


if __name__ == "__main__":
    matching()
    copies(Path(sys.argv[1]))
