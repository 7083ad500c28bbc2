"""What the user can tell the reader."""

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
        None, ge=1700, le=2300, description="Year of a table that states none."
    )
    lat: float | None = Field(None, ge=-90, le=90, description="Latitude, in degrees north.")
    lon: float | None = Field(None, ge=-180, le=360, description="Longitude, in degrees east.")
    refresh: bool = Field(False, description="Download a ghcn: or power: record again.")
