"""What a user may settle about how a table is read."""

from dataclasses import dataclass

from pu_core.errors import InputError, listing

NO_HEADER = 0
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
# Those that are recognised; `ReadOptions` takes any that Python knows.
ENCODINGS = {
    "cp1252": "Western European Windows",
    "cp1250": "Central European Windows",
    "cp1251": "Cyrillic Windows",
    "cp1253": "Greek Windows",
    "cp1254": "Turkish Windows",
    "cp1255": "Hebrew Windows",
    "cp1256": "Arabic Windows",
    "cp932": "Japanese Windows",
    "gb18030": "Chinese (GB)",
    "cp949": "Korean Windows",
}

Spellings = tuple[tuple[str, str], ...]  # a column's name, and how it wrote its numbers or its dates
AS_WRITTEN = "as written"  # the spelling of a column that is neither, whatever it looks like


@dataclass(frozen=True)
class ReadOptions:
    """None leaves it to the reader."""

    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None  # from 1; or NO_HEADER, for a list whose cells all stay as they are
    sheet: str | None = None
    dates: str | None = None
    id: str | None = None  # a column that is never respelled
    no_header: bool = False  # whether it is a table without names, whose columns are numbered from 1
    missing: tuple[str, ...] = ()  # codes for a missing value, such as -9999
    spellings: Spellings = ()  # those of an earlier table, for where this one leaves doubt

    verbatim: bool = False  # whether no column is respelled

    def beside(self, sheet: str | None = None) -> "ReadOptions":
        """Those that hold for another table from the same hand."""
        return ReadOptions(
            decimal=self.decimal, dates=self.dates, id=self.id, missing=self.missing, sheet=sheet
        )

    @property
    def is_list(self) -> bool:
        return self.header_row == NO_HEADER


class WhichSheet(InputError):
    def __init__(self, name: str, sheets: list[str]) -> None:
        super().__init__(
            f"{name} has tables on several sheets: {listing(sheets, most=20)}. Choose one (--sheet, or "
            "--second-sheet for a second file)."
        )
        self.sheets = tuple(sheets)
