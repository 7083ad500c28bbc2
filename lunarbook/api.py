"""What the commands do, as functions. Heavy libraries load only when one needs them."""

from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.months import to_months
from lunarbook.reading import read_station


def convert(station: str | Path, calendar: str = "hijri", **options: Any) -> pd.DataFrame:
    """A station's rain in the months of a calendar. `options` are those of the reader.

    `observed_mm` is the plain sum. `rain_mm` is the usable total: `prorated` where up to 20% of
    the days are missing, and empty where more are, or where the record cuts the month.
    """
    return to_months(read_station(station, **options).record, calendar)
