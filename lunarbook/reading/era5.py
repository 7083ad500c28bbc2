"""ERA5's `tp`, which says "metres" whichever time it covers."""

from dataclasses import replace

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import YEAR_DAYS, days_in
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import MINUTES_A_DAY, Readings, Source

CLEARLY_SUMS_M = 0.5  # a year; as means of hours, these would pass 12,000 mm


def _with_period(readings: Readings, options: ReadOptions, notes: Notes) -> Readings:
    """Hours hold the hour before their stamp, months a mean day, and days a sum or a mean hour."""
    rows = readings.rows
    if readings.unit not in ("", "m"):
        return readings
    if (rows["step"] < MINUTES_A_DAY).any():
        return replace(readings, unit="m", is_hourly=True)
    if days_in(rows).min() > 1:
        return replace(readings, unit="m/day")
    if (options.rain_unit or "").endswith("/hr"):
        return replace(readings, unit="m/hr")
    if options.rain_unit == "m" or rows["amount"].mean() * YEAR_DAYS > CLEARLY_SUMS_M:
        return replace(readings, unit="m")
    raise LunarbookError(
        "ERA5's daily 'tp' may be the sum of the day's hours or their mean. "
        f"Set {option('rain_unit')} to m for a sum, or m/hr for a mean."
    )


SOURCE = Source(
    "ERA5, which is modelled and not a gauge",
    "valid time",
    ("tp",),
    "m",
    is_trusted=True,
    review=_with_period,
)
