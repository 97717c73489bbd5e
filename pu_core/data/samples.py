"""The samples that ship with the product. Listing them loads no library."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pu_core.locations import dashboard_folder

if TYPE_CHECKING:
    from pu_core.io.tables.reader import Table


@dataclass(frozen=True)
class Sample:
    key: str
    title: str
    source: str
    summary: str
    label: str
    positive: str | tuple[str, ...]
    label_frequency: float | None = None  # set if the table is fully labelled, and labels must be hidden
    loyal: str | None = None
    has_edges: bool = False
    cutoff: str | None = None  # set if it has a table of events
    method: str = "auto"  # the one to start with

    def table(self) -> "Table":
        from pu_core.io.sources import read_path
        from pu_core.io.tables.reader import read_table

        if self.key == "breast-cancer":
            from sklearn.datasets import load_breast_cancer

            data = load_breast_cancer(as_frame=True)
            content = data.data.assign(diagnosis=data.target_names[data.target]).to_csv(index=False).encode()
            return read_table(content, self.title)
        (path,) = (dashboard_folder() / "sample_data").glob(f"{self.key}.*")
        return replace(read_path(path), name=self.title)

    @property
    def events_path(self) -> Path:
        return dashboard_folder() / "sample_data" / f"{self.key}-orders.csv.gz"

    def edges(self) -> "Table | None":
        from pu_core.io.tables.options import NO_HEADER
        from pu_core.io.tables.reader import read_file

        path = dashboard_folder() / "sample_data" / f"{self.key}-edges.csv"
        return read_file(path, header_row=NO_HEADER) if self.has_edges else None


SAMPLES = {
    sample.key: sample
    for sample in (
        Sample(
            key="customers",
            title="Customers",
            source="Synthetic",
            summary="A shop knows who bought its premium plan. Who else among its 4,000 customers would?",
            label="bought_premium",
            positive="yes",
        ),
        Sample(
            key="members",
            title="Members",
            source="Synthetic events",
            summary="Who would join a grocer's delivery plan? The answer lies in a second table, of orders.",
            label="joined_delivery",
            positive="yes",
            cutoff="2026-01-01",
        ),
        Sample(
            key="moons",
            title="Two moons",
            source="Synthetic",
            summary="2,000 points with only two columns, so you can watch the whole boundary take shape.",
            label="labeled",
            positive="1",
        ),
        Sample(
            key="breast-cancer",
            title="Breast cancer",
            source="Real",
            summary="569 tumours from the Wisconsin study, via scikit-learn. Half the malignant ones "
            "are known.",
            label="diagnosis",
            positive="malignant",
            label_frequency=0.5,
        ),
        Sample(
            key="fashion",
            title="Fashion",
            source="Real images",
            summary="1,000 small photographs from Fashion-MNIST. Some footwear is known; see a "
            "gallery of the rest.",
            label="kind",
            positive=("sandal", "sneaker", "ankle boot"),
            label_frequency=0.4,
        ),
        Sample(
            key="messages",
            title="Messages",
            source="Synthetic text",
            summary="Staff flagged some customers' messages as a wish to leave. Find the others, and "
            "the words why.",
            label="flagged_as_leaving",
            positive="yes",
        ),
        Sample(
            key="subscribers",
            title="Subscribers",
            source="Synthetic",
            summary="A magazine's discount should reach the interested, but not those who are loyal anyway.",
            label="newsletter",
            positive="yes",
            loyal="loyalty_card",
            method="double-pu",
        ),
        Sample(
            key="network",
            title="Payment network",
            source="Synthetic graph",
            summary="Some accounts are confirmed fraud. Watch particles find the rings that they belong to.",
            label="confirmed_fraud",
            positive="yes",
            has_edges=True,
            method="pc-pul",
        ),
    )
}
