"""What is made of a related table. A model keeps its recipes, so that scoring can take raw events."""

from dataclasses import dataclass, field

# Each window's length in days, and its words in a feature's name.
WINDOWS = {30: "in the last 30 days", 90: "in the last 90 days", None: "overall"}


NO_TIME = "none"  # in place of a column of times: the table is joined whole, whatever its dates


@dataclass(frozen=True)
class Recipe:
    """Without a `time`, the table has one row for each ID, and its columns are simply `joined`."""

    name: str
    id: str
    time: str | None = None
    prefix: str = ""  # of its features' names, if they would be unclear without
    numbers: tuple[str, ...] = ()  # summed and averaged
    distinct: tuple[str, ...] = ()  # whose distinct values are counted
    shares: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of those, with their commonest values
    joined: tuple[str, ...] = ()
    dated: tuple[str, ...] = ()  # of those, the dates that must lie before any cut-off
    ours: tuple[str, ...] = ()  # the main table's key, if that is not its ID column
    other_ids: tuple[str, ...] = ()  # the further parts of a key of several, after `id`

    @property
    def columns(self) -> list[str]:
        return [
            self.id,
            *self.other_ids,
            *filter(None, [self.time]),
            *self.numbers,
            *self.distinct,
            *self.joined,
        ]


@dataclass(frozen=True)
class PositiveEvent:
    """A row is a known positive if it has such an event at or after its cut-off. By default, any will do."""

    column: str | None = None
    values: tuple[str, ...] = ()  # by default, any that is not blank
