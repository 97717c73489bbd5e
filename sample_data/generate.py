"""Write the synthetic samples beside this file: python sample_data/generate.py"""

from pathlib import Path
from typing import Any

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


def subscribers(n: int = 6000, seed: int = 0) -> pd.DataFrame:
    """Readers of an invented magazine. A discount should go to those who are interested, but not loyal.

    Half of the interested have signed up for the newsletter; half of the loyal among those hold a card.
    """
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.22, 0.16, 0.62])  # targets, loyal, uninterested
    signed_up = (kind < 2) & (rng.random(n) < 0.5)

    def around(*means: float) -> np.ndarray:
        return np.array(means)[kind] + rng.normal(size=n)

    return pd.DataFrame(
        {
            "reader_id": [f"R{number:05d}" for number in range(n)],
            "articles_read": np.exp(2 + 0.45 * around(2.2, 2.6, 0)).round().astype(int),
            "months_registered": np.exp(2.3 + 0.5 * around(0, 2.6, 0.6)).round().astype(int),
            "seconds_on_price_page": np.exp(2.5 + 0.5 * around(2.2, 0.3, 0)).round(1),
            "minutes_per_visit": np.exp(1 + 0.4 * around(1.2, 1.6, 0)).round(2),
            "device": rng.choice(["phone", "tablet", "computer"], n),
            "true_class": (kind == 0).astype(int),
            "loyalty_card": np.where(signed_up & (kind == 1) & (rng.random(n) < 0.5), "yes", ""),
            "newsletter": np.where(signed_up, "yes", ""),
        }
    )


def network(n: int = 880, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Invented accounts in eight circles, two of them fraud rings, and the payments between them.

    An account's own columns say little; its neighbours say much. 30% of the fraud is confirmed.
    """
    rng = np.random.default_rng(seed)
    circle, payer = np.arange(n) % 8, np.repeat(np.arange(n), 3)
    fraud, ids = circle < 2, np.array([f"A{number:04d}" for number in rng.permutation(n)])
    nearby = (payer + 8 * rng.integers(1, 12, len(payer))) % n
    payee = np.where(rng.random(len(payer)) < 0.96, nearby, rng.integers(n, size=len(payer)))
    nodes = pd.DataFrame(
        {
            "account_id": ids,
            "days_open": np.exp(6 + 0.6 * (rng.normal(size=n) - 0.9 * fraud)).round().astype(int),
            "mean_payment": np.exp(4 + 0.5 * (rng.normal(size=n) + 0.8 * fraud)).round(2),
            "night_share": expit(-1.5 + 0.7 * (rng.normal(size=n) + 0.8 * fraud)).round(2),
            "true_class": fraud.astype(int),
            "confirmed_fraud": np.where(fraud & (rng.random(n) < 0.3), "yes", ""),
        }
    )
    return nodes.sort_values("account_id"), pd.DataFrame({"payer": ids[payer], "payee": ids[payee]})


def members(n: int = 2000, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Members of an invented grocer, and their orders in 2025 and a month more.

    Those who order often, lately, and much fresh food would join its delivery plan; 40% of them have.
    """
    rng = np.random.default_rng(seed)
    pace, growth, taste = rng.normal(size=(3, n))
    ids = np.array([f"M{number:05d}" for number in np.sort(rng.choice(90_000, n, replace=False))])
    buyer = np.repeat(np.arange(n), rng.poisson(np.exp(2.6 + 0.5 * pace)))
    days = (396 * rng.random(len(buyer)) ** np.exp(-0.4 * growth[buyer])).astype(int)
    is_fresh = rng.random(len(buyer)) < expit(1.2 * taste[buyer] - 0.5)
    orders = pd.DataFrame(
        {
            "member_id": ids[buyer],
            "ordered_on": np.datetime64("2025-01-01") + days,
            "spent": np.exp(3.3 + 0.5 * rng.normal(size=len(buyer))).round(2),
            "aisle": np.where(is_fresh, "fresh", rng.choice(["pantry", "drinks", "household"], len(buyer))),
        }
    )
    would_join = rng.random(n) < expit(2.2 * (pace + growth + taste) - 3.4)
    table = pd.DataFrame(
        {
            "member_id": ids,
            "age": np.clip(rng.normal(44, 14, n), 18, 88).round().astype(int),
            "town": rng.choice(["city", "suburb", "country"], n),
            "true_class": would_join.astype(int),
            "joined_delivery": np.where(would_join & (rng.random(n) < 0.4), "yes", ""),
        }
    )
    return table, orders.sort_values(["ordered_on", "member_id"], kind="stable")


_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_THINGS = ["the app", "my router", "the TV box", "my line", "the invoice", "my mobile plan", "the website"]
_TROUBLES = [
    "{} stopped working again on {}",
    "{} has been very slow since {}",
    "I have a question about {}, which changed on {}",
    "nobody has called back about {} since {}",
    "I was charged twice for {} on {}",
    "{} works well now, after the visit on {}",
]
_LEAVING = [
    "I want to cancel my contract",
    "please tell me how to close my account",
    "a competitor offers the same for less",
    "I am thinking of switching to another provider",
    "when does my minimum term end",
    "this is my last month with you",
    "how much notice must I give to leave",
    "I have had enough and will go elsewhere",
]
_STAYING = [
    "could you send a technician",
    "please cancel tomorrow's appointment",
    "I would like to add another number to my contract",
    "how do I change the password of my account",
    "can I pay at the end of the month",
    "please leave the parcel with a neighbour",
    "is a faster plan on offer in my street",
    "thank you for the quick help",
]


def messages(n: int = 1500, seed: int = 0) -> pd.DataFrame:
    """Messages to an invented telephone company, from templates. Of those about leaving, 30% were flagged."""
    rng = np.random.default_rng(seed)
    leaving = rng.random(n) < 0.2

    def message(is_leaving: bool) -> str:
        trouble = rng.choice(_TROUBLES).format(rng.choice(_THINGS), rng.choice(_DAYS))
        # Some who will leave do not say so, and some who say so will stay.
        wish = rng.choice(_LEAVING if rng.random() < (0.9 if is_leaving else 0.02) else _STAYING)
        wish += "?" if wish.startswith(("when", "how", "could", "can ", "is ")) else "."
        first, second = (text[0].upper() + text[1:] for text in rng.permutation([f"{trouble}.", wish]))
        opening, ending = (
            rng.choice(["Hello.", "Hi!", "Good morning.", ""]),
            rng.choice(["Thanks.", "Regards.", ""]),
        )
        return f"{opening} {first} {second} {ending}".strip()

    return pd.DataFrame(
        {
            "ticket_id": [f"T{number:04d}" for number in range(1, n + 1)],
            "message": list(map(message, leaving)),
            "true_class": leaving.astype(int),
            "flagged_as_leaving": np.where(leaving & (rng.random(n) < 0.3), "yes", ""),
        }
    )


if __name__ == "__main__":
    tables = {make.__name__: make() for make in (customers, messages, moons, subscribers)}
    tables["network"], tables["network-edges"] = network()
    tables["members"], orders = members()
    packed: Any = {"method": "gzip", "mtime": 0}
    orders.to_csv(Path(__file__).with_name("members-orders.csv.gz"), index=False, compression=packed)
    for name, table in tables.items():
        table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")
