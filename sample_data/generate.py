"""Write the synthetic samples beside this file: python sample_data/generate.py"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import make_moons


def customers(n: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Customers of an invented shop. Of those who would buy its premium plan, 40% have."""
    rng = np.random.default_rng(seed)
    engagement, means = rng.normal(size=(2, n))
    age = np.clip(rng.normal(42, 13, n), 18, 85).round()
    income = (np.exp(10.7 + 0.4 * means + 0.006 * (age - 42)) / 100).round() * 100
    tenure = np.clip(rng.gamma(2, 16, n), 1, 140).round()
    visits = rng.poisson(np.exp(1.7 + 0.65 * engagement))
    orders = rng.poisson(np.exp(1.2 + 0.4 * engagement + 0.2 * means))
    basket = np.exp(3.7 + 0.35 * means + rng.normal(0, 0.25, n)).round(2)
    opens = expit(-0.6 + 0.8 * engagement + rng.normal(0, 0.7, n)).round(2)
    tickets = rng.poisson(0.7, n)
    plan = np.select(
        [means + rng.normal(0, 1, n) > cut for cut in (1.3, 0.1)], ["family", "standard"], "free"
    )
    channel = rng.choice(["search", "social", "referral", "shop"], n, p=[0.4, 0.25, 0.15, 0.2])
    has_app = rng.random(n) < expit(0.9 * engagement - 0.03 * (age - 42))

    interest = (
        2.2 * (np.log1p(visits) - 1.9)
        + 2.6 * (np.log(basket) - 3.7)
        + 2.0 * (opens - 0.4)
        + 1.3 * (channel == "referral")
        + 1.2 * (has_app & (plan != "free"))
        - 0.6 * tickets
        - ((age - 38) / 18) ** 2
    )
    would_buy = rng.random(n) < expit(1.8 * (interest - 1.1))
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number:06d}" for number in np.sort(rng.choice(90_000, n, replace=False))],
            "age": age,
            "region": rng.choice(["north", "south", "east", "west"], n),
            "income": np.where(rng.random(n) < 0.12, np.nan, income),
            "plan": plan,
            "came_from": np.where(rng.random(n) < 0.04, "", channel),
            "has_app": np.where(has_app, "yes", "no"),
            "months_as_customer": tenure,
            "visits_last_month": visits,
            "orders_last_year": orders,
            "average_basket": basket,
            "email_open_rate": opens,
            "support_tickets": tickets,
            "true_class": would_buy.astype(int),
            "bought_premium": np.where(would_buy & (rng.random(n) < 0.4), "yes", ""),
        }
    )
    return table.convert_dtypes()


def moons(n: int = 2000, seed: int = 0) -> pd.DataFrame:
    """Two interlocking half circles. 30% of one are labeled."""
    points, positive = make_moons(n, noise=0.16, random_state=seed)
    labeled = positive * (np.random.default_rng(seed).random(n) < 0.3)
    x, y = points.round(4).T
    return pd.DataFrame({"across": x, "up": y, "true_class": positive, "labeled": labeled})


if __name__ == "__main__":
    for make in (customers, moons):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False, lineterminator="\n")
