"""What the tests' databases hold."""

import pandas as pd
import pytest

from tests.problems import customers, orders_of

PASSWORD = "s3cr@t-w0rd"


def on(*kinds):
    """Run a test on only these kinds of `database`."""
    return pytest.mark.parametrize("database", kinds, indirect=True)


def tables():
    table = customers(300).assign(
        postcode=["10115", "80331"] * 150, joined=pd.date_range("2025-01-01", periods=300)
    )
    return {"customers": table, "orders": orders_of(table)}
