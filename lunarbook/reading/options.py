"""What the user can tell the reader, and what the reader tells the user."""

from typing import Literal

from pydantic import Field

from lunarbook.options import Options


class ReadOptions(Options):
    """What a file may leave open."""

    rain_column: str | None = Field(
        None, description="Name or number of the rain column, or name of the NetCDF variable."
    )
    date_column: str | None = Field(
        None, description="Name or number of the date column, or of several: YEAR,MONTH[,DAY]."
    )
    rain_unit: Literal["mm", "0.1mm", "cm", "inch"] | None = Field(
        None, description="Unit of the amounts: mm, 0.1mm, cm or inch."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        None, description="Order of day, month and year in 01/02/03: dmy, mdy or ymd."
    )
    decimal_mark: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, where 1,234 could be read two ways: point or comma."
    )
    missing_codes: str | None = Field(
        None, description="Cells that mean no reading, with commas between, as in dash,-1,broken."
    )
    dry_codes: str | None = Field(
        None, description="Cells that mean no rain, with commas between, as in dash,blank."
    )
    gauge: str | None = Field(
        None, description="Which of several stations to read: its ID, name, sheet or file."
    )
    year: int | None = Field(
        None, ge=1700, le=2300, description="Year of a day-by-month sheet that states none."
    )
    lat: float | None = Field(None, ge=-90, le=90, description="Latitude, in degrees north.")
    lon: float | None = Field(None, ge=-180, le=360, description="Longitude, in degrees east.")
    refresh: bool = Field(False, description="Download a ghcn: or power: record again.")


def option(name: str) -> str:
    """An option's name as Python and papermill spell it, then as the command line does."""
    return f"{name} (--{name.replace('_', '-')})"


def listed(names: list[str], most: int = 12) -> str:
    """Some names from a file, quoted and cut short for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


class Notes:
    """Sentences on what was recognised and assumed. Each is said once, however many files."""

    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._counts: dict[str, int] = {}

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: int = 1) -> None:
        if number:
            self._counts[what] = self._counts.get(what, 0) + int(number)

    def sentences(self) -> tuple[str, ...]:
        return (*self._said, *(f"{what}: {number:,}." for what, number in self._counts.items()))
