"""NOAA's Global Summary of the Day, whose flags say how much of the day a report covers."""

import re
from dataclasses import replace

from lunarbook.reading.notes import SMALL_SHARE, Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.tables import Readings, Source, Table

# In the .op files, each of these means is followed by a count that the header does not name.
MEANS = re.compile(r"YEARMODA +TEMP +DEWP +SLP +STP +VISIB +WDSP ", re.I)
MEANS_AND_COUNTS = "YEARMODA TEMP N DEWP N SLP N STP N VISIB N WDSP N "
PART_OF_A_DAY = ["A", "B", "C", "E"]  # 6, 12 or 18 hours
RAIN_SEEN_BUT_NOT_MEASURED = "H"
NO_REPORT_AND_NO_RAIN_SEEN = "I"
MIN_REPORTS = 5  # for part of a day, to judge a year by


def with_every_name(text: str) -> str:
    """The text of an `.op` file with a name for each column; any other text as it is."""
    return MEANS.sub(MEANS_AND_COUNTS, text) if MEANS.search(text[:10_000]) else text


def _apply_flags(table: Table, notes: Notes) -> Table:
    cells = table.cells
    if "flag" not in cells:  # the older files write it straight after the amount
        parts = cells["rain"].str.extract(r"(?is)^(.*?)((?<=\d)[A-I]|)$")
        cells = cells.assign(rain=parts[0], flag=parts[1])
    flag = cells["flag"].str.upper()
    unmeasured = flag == RAIN_SEEN_BUT_NOT_MEASURED
    notes.count("Zeros on days when rain was seen, left out", unmeasured.sum())
    cells = cells.assign(
        rain=cells["rain"].mask(unmeasured, None),
        presumed=flag == NO_REPORT_AND_NO_RAIN_SEEN,
        flag=flag,
    )
    return replace(table, cells=cells)


def _without_partial_years(readings: Readings, options: ReadOptions, notes: Notes) -> Readings:
    """No sum of reports for part of a day gives the true total: at Jakarta, 38% is lacking."""
    rows = readings.rows
    year = rows["start"].dt.year
    rain = rows["amount"].groupby(year).transform("sum")
    partial = rows["amount"].where(rows["flag"].isin(PART_OF_A_DAY) & (rows["amount"] > 0))
    by_year = partial.groupby(year)
    too_low = by_year.transform("sum") > SMALL_SHARE * rain
    too_low &= (by_year.transform("count") >= MIN_REPORTS) & (not options.keep_suspects)
    years = ", ".join(map(str, sorted(set(year[too_low]))))
    notes.leave_out(
        f"Days of years in which GSOD's reports often cover only part of the day ({years})",
        too_low.sum(),
        len(rows),
        "Their totals would be far too low. Use the weather service's own record or ghcn:ID, or "
        f"choose other years with {option('start')} and {option('end')}.",
    )
    never_reported = rows["presumed"] & (rain == 0)  # some stations send no rain reports at all
    notes.count("Presumed zeros in years with no report of rain, left out", never_reported.sum())
    return replace(readings, rows=rows.assign(amount=rows["amount"].mask(too_low | never_reported)))


SOURCE = Source(
    "NOAA GSOD",
    "frshtt|temp attributes|mxspd|yearmoda",
    ("prcp",),
    "inch",
    missing=("99.99",),
    columns={"flag": "prcp attributes"},
    tidy=_apply_flags,
    review=_without_partial_years,
)
