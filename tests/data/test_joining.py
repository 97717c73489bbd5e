from functools import partial

import numpy as np
import pandas as pd
import pytest

from pu_core import InputError
from pu_core.data.attachments.joining import join
from pu_core.data.roles import KNOWN, LOYAL
from pu_core.io.tables.reader import read_table
from pu_core.preparing.ids import places_of
from tests.problems import customers

SHOP = customers().drop(columns=["bought", "truth"])


def reader(content):
    return partial(read_table, content.encode(), "buyers.csv")


def joined(content, table=SHOP, id_column=None):
    return join(reader(table.to_csv(index=False))(), reader(content), KNOWN, id_column)


def marked(result):
    return np.flatnonzero(result.table.cells[KNOWN] == "yes").tolist()


@pytest.mark.parametrize(
    "content",
    [
        "00003\n00007\n",
        "Customer ID\n3\n7\n",
        "buyer\n00003\n\n00007",
        "Buyers in May\nitems;customer_id\n1;00003\n2;00007\n",
    ],
)
def test_a_list_of_ids_with_or_without_its_header_and_zeros(content):
    result = joined(content)
    assert (marked(result), result.id_column, result.sampling, result.is_clean) == (
        [3, 7],
        "customer_id",
        "single-sample",
        True,
    )


def test_matched_unmatched_and_repeated_ids_are_reported():
    report = joined("id\n99999\n00003\n00003\n00004\n").report
    assert (
        report == 'buyers.csv: 2 IDs matched in "customer_id"; 1 unmatched ("99999"); 1 repeated ("00003").'
    )


def test_ids_that_differ_only_in_zeros_stay_apart():
    assert places_of(pd.Series(["07", "7", "007", "ab"]), pd.Series(["7", "07", "AB"])).tolist() == [
        1,
        0,
        -1,
        2,
    ]


def test_a_list_that_matches_nothing_is_refused():
    with pytest.raises(InputError, match=r'"x1".*"customer_id"'):
        joined("x1\nx2\n", id_column="customer_id")


def test_a_table_of_positives_is_matched_by_name_and_a_column_it_lacks_cannot_leak():
    others = (
        customers(20, seed=1)[["visits", "customer_id", "spend"]].assign(shop="A").rename(columns=str.upper)
    )
    result = joined(others.to_csv(index=False))
    assert (marked(result), result.sampling) == (list(range(500, 520)), "case-control")
    assert list(result.table.cells) == ["customer_id", "spend", "visits", KNOWN]
    assert result.table.cells["visits"].tail(20).astype(float).tolist() == others["VISITS"].tolist()
    assert 'lacks "region"' in result.report


def test_positive_rows_that_were_picked_from_the_table_are_marked_and_not_added():
    result = joined(SHOP.iloc[10:15].to_csv(index=False))
    assert (marked(result), len(result.table.cells), result.sampling) == (
        [10, 11, 12, 13, 14],
        500,
        "single-sample",
    )


NUMBERED = SHOP.assign(customer_id=np.arange(1, 501))
BUYERS = np.arange(100, 400, 10)


@pytest.mark.parametrize("saved_index", [False, True])
@pytest.mark.parametrize("header", [",buyer", "Nr,buyer"])
def test_a_row_counter_is_not_taken_for_the_ids(header, saved_index):
    content = "\n".join([header, *(f"{n + 1},{buyer}" for n, buyer in enumerate(BUYERS))])
    result = joined(content, NUMBERED.reset_index(names="") if saved_index else NUMBERED)
    assert marked(result) == (BUYERS - 1).tolist()
    assert 'from its column "buyer" matched in "customer_id"' in result.report


def test_two_columns_that_could_both_be_the_ids_raise_a_question():
    with pytest.raises(InputError, match="--match customer_id=buyer, or --match customer_id=seller"):
        joined(pd.DataFrame({"buyer": BUYERS, "seller": BUYERS + 1}).to_csv(index=False), NUMBERED)


def test_a_list_with_its_own_yes_and_no_marks_only_the_yes():
    result = joined("customer_id,bought\n00003,yes\n00004,no\n00005,no\n")
    assert marked(result) == [3]


def test_a_later_export_of_the_same_rows_is_matched_by_id():
    later = SHOP.iloc[BUYERS].assign(spend=lambda rows: rows["spend"] + 49)
    result = joined(later.to_csv(index=False))
    assert (marked(result), len(result.table.cells), result.sampling) == (
        BUYERS.tolist(),
        500,
        "single-sample",
    )


def test_added_loyal_rows_without_the_label_do_not_cost_the_table_its_label():
    table = reader(customers().drop(columns="truth").to_csv(index=False))()
    others = customers(20, seed=1).drop(columns=["bought", "truth"])
    cells = join(table, reader(others.to_csv(index=False)), LOYAL, None, "Bought").table.cells
    assert cells["bought"].tolist() == table.cells["bought"].tolist() + [""] * 20


def test_unmatched_addresses_at_the_top_are_no_headings():
    table = SHOP.assign(
        customer_id=[f"{''.join('abcdefghij'[int(d)] for d in n)}@a.org" for n in SHOP["customer_id"]]
    )
    for header in ([], ["Buyers in May", "email"]):
        lines = [*header, "x@b.org", "y@b.org", "z@b.org", *table["customer_id"][:9]]
        assert '9 IDs matched in "customer_id"; 3 unmatched' in joined("\n".join(lines), table).report


def test_a_table_of_transactions_draws_a_hint():
    result = joined(
        pd.DataFrame({"customer_id": SHOP["customer_id"].repeat(3), "price": 9.5}).to_csv(index=False)
    )
    assert (result.is_clean, "table of transactions" in result.report) == (False, True)
