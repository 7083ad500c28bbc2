"""What each producer means by its columns, flags and numbers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY, YEAR_DAYS, days_in
from lunarbook.rain.months import from_months
from lunarbook.rain.records import as_record
from lunarbook.reading.names import NOT_AN_AMOUNT, RAIN, key, matching
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import (
    MINUTES_A_DAY,
    SMALL_SHARE,
    Notes,
    Readings,
    Sheet,
    Source,
    Table,
    each,
    typed,
)
from lunarbook.reading.units import period_of

DLY = re.compile(r"[A-Z]{2}[A-Z0-9_-]{9}\d{6}[A-Z][A-Z0-9*]{3}[ \d-]{5}")
GHCN_ELEMENTS = ("PRCP", "MDPR", "DAPR")  # a day's rain; a total of several days; how many they are
GHCN_HEADER = "STATION,DATE,PRCP (0.1 mm),PRCP_ATTRIBUTES,MDPR,MDPR_ATTRIBUTES,DAPR"
GHCN_COLUMNS = {
    "flags": "prcp attributes|measurement flag",  # of measurement, of quality, of source
    "quality": "quality flag",
    "total": "mdpr",
    "total_flags": "mdpr attributes",
    "total_days": "dapr",
}
FAILED_A_CHECK = re.compile(r"[^,]*, *[^, ]")
FAILED = "Values that failed the source's checks"
# In the .op files, each of these means is followed by a count that the header does not name.
MEANS = re.compile(r"YEARMODA +TEMP +DEWP +SLP +STP +VISIB +WDSP ", re.I)
MEANS_AND_COUNTS = "YEARMODA TEMP N DEWP N SLP N STP N VISIB N WDSP N "
PART_OF_A_DAY = ["A", "B", "C", "E"]  # 6, 12 or 18 hours
RAIN_SEEN_BUT_NOT_MEASURED = "H"
NO_REPORT_AND_NO_RAIN_SEEN = "I"
MIN_REPORTS = 5  # for part of a day, to judge a year by
NOISE_M = 1e-5  # by which packing moves an amount
MIN_RISES = 12  # in a row, which the rain of single hours would not show
CLEARLY_SUMS_M = 0.5  # a year; as means of hours, these would pass 12,000 mm
OWN_NUMBERS = ("days_observed", "days_inferred", "inferred_mm", "known_after", "rain_mm")
OWN_MARKS = ("suspect", "copied")
RESULT = re.compile(r"origin|model|q\d\d|median( mm)?|skill")  # beside a column of leads


def dly_rows(lines: list[str]) -> Iterator[list[str]]:
    """A `.dly` line is a month: after 21 characters, each day has a value and three flags."""
    for line in lines:
        if line[17:21] in GHCN_ELEMENTS:
            for day in range(1, 32):
                field = line.rstrip()[13 + 8 * day : 21 + 8 * day].ljust(8)
                if field[4] != " " and field[:5] != "-9999":
                    date = f"{line[11:15]}-{line[15:17]}-{day:02}"
                    yield [line[:11], date, line[17:21], field[:5], *field[5:7]]


def is_element_row(row: list[str]) -> bool:
    """Whether a row is `ID,YYYYMMDD,ELEMENT,VALUE,flags`, as in the by-station files."""
    pattern = r"[A-Z]{2}[\w-]{9},[\d/-]{8,10},[A-Z][A-Z0-9]{3},-?\d+"
    return bool(re.fullmatch(pattern, ",".join(row[:4])))


def ghcn_table(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows of the two files that have no header, as those of the CSV table."""
    wanted = [row for row in rows if len(row) > 3 and row[2] in GHCN_ELEMENTS]
    lengths = {(row[0], row[1]): row[3] for row in wanted if row[2] == "DAPR"}
    table = [GHCN_HEADER.split(",")]
    for station, date, element, value, *flags in wanted:
        cells = [value, ",".join(flags[:2])]
        if element == "PRCP":
            table.append([station, date, *cells])
        elif element == "MDPR":
            table.append([station, date, "", "", *cells, lengths.get((station, date), "")])
    return table


def _voided(table: Table, is_void: pd.Series, cause: str, notes: Notes, **more: object) -> Table:
    """The table without some amounts, and with more columns."""
    notes.count(f"{cause}, left out", is_void.sum())
    rain = table.cells["rain"].mask(is_void, None)
    return replace(table, cells=table.cells.assign(rain=rain, **more))


def _with_ghcn_flags(table: Table, notes: Notes) -> Table:
    cells = _with_totals(table.cells, notes) if table.cells["total"].any() else table.cells
    failed = each(cells["flags"] + "," + cells["quality"], FAILED_A_CHECK.match).astype(bool)
    presumed = each(cells["flags"], lambda cell: cell.startswith("P")) & ~failed
    # Tenths are whole numbers, so a decimal mark means that another unit was ordered.
    is_converted = re.search("[.,]", "".join(cells["rain"].unique()))
    table = replace(table, cells=cells, source=GHCN_EXPORT if is_converted else table.source)
    return _voided(table, failed, FAILED, notes, presumed=presumed)


def _with_totals(cells: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """A total of several days takes the place of its last day's own reading."""
    has = {role: cells[role].str.match(r"\d") for role in ("rain", "total", "total_days")}
    totals = cells[has["total"] & has["total_days"]]
    notes.count("Totals of an unstated number of days, left out", has["total"].sum() - len(totals))
    replaced = cells["start"].isin(totals["start"])
    notes.count("Readings inside a longer total, left out", (replaced & has["rain"]).sum())
    own = {"rain": totals["total"], "flags": totals["total_flags"], "days": totals["total_days"]}
    return pd.concat([cells[~replaced], totals.assign(**own)])


GHCN_EXPORT = Source(
    "a table in the style of NOAA's exports",
    rain=("prcp",),
    usual_unit="any",
    columns=GHCN_COLUMNS,
    tidy=_with_ghcn_flags,
)
GHCN_DAILY = replace(
    GHCN_EXPORT,
    title="NOAA GHCN-Daily",
    header="station,date,.*prcp attributes",
    rain=("prcp( 0 1 mm)?",),
    usual_unit="0.1mm",
    trace=(),
)


def with_every_name(text: str) -> str:
    """The text of an `.op` file with a name for each column; any other text as it is."""
    return MEANS.sub(MEANS_AND_COUNTS, text) if MEANS.search(text[:10_000]) else text


def _with_gsod_flags(table: Table, notes: Notes) -> Table:
    rain, flag = table.cells["rain"], table.cells["flag"]
    if not flag.any():  # the older files write it straight after the amount
        parts = rain.str.extract(r"(?is)^(.*?)((?<=\d)[A-I]|)$")
        table, flag = replace(table, cells=table.cells.assign(rain=parts[0])), parts[1]
    flag = flag.str.upper()
    unmeasured, presumed = flag == RAIN_SEEN_BUT_NOT_MEASURED, flag == NO_REPORT_AND_NO_RAIN_SEEN
    cause = "Zeros on days when rain was seen"
    return _voided(table, unmeasured, cause, notes, presumed=presumed, flag=flag)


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


GSOD = Source(
    "NOAA GSOD",
    "frshtt|temp attributes|mxspd|yearmoda",
    ("prcp",),
    "inch",
    missing=("99.99",),
    columns={"flag": "prcp attributes"},
    tidy=_with_gsod_flags,
    review=_without_partial_years,
)


def _without_accumulation(readings: Readings, options: ReadOptions, notes: Notes) -> Readings:
    """ERA5-Land adds up each day's rain as it goes, and stamps the whole day's at 00 UTC after.

    Hours show that by themselves. One value a day does not, so the file must say what it is.
    """
    rows = readings.rows.sort_values(["start", "minute"])
    if rows["minute"].any():
        changes = rows["amount"].diff()[rows["minute"].shift() > 0]
        is_land = (changes > NOISE_M).sum() >= MIN_RISES and not (changes < -NOISE_M).any()
    else:
        is_named = readings.source is ERA5_LAND or is_era5_land(rows["place"].iloc[0])
        is_daily = rows["end"].isna().all() and (rows["start"].dt.day > 1).any()
        is_land = is_named and is_daily and not period_of(options.rain_unit or "")
    rows = rows[rows["minute"] == 0]
    if not is_land or rows.empty:
        return readings
    notes.say("ERA5-Land's amount at 00 UTC is read as the total of the day before.")
    rows, source = rows.assign(start=rows["start"] - DAY), replace(readings.source, review=None)
    return replace(readings, rows=rows, source=source)


def is_era5_land(about: str) -> bool:
    """Whether a file's name or history speaks of ERA5-Land, and not of sums made from it."""
    words = about.lower().replace("_", " ")
    return bool(re.search("era5.?land", words)) and not re.search(r"sum\b|shifttime", words)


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
        notes.say(
            "Each amount is read as the sum of the day that dates it. If they are ERA5-Land's at "
            "00 UTC, which belong to the day before, put era5-land in the file's name."
        )
        return replace(readings, unit="m")
    raise LunarbookError(
        "ERA5's daily 'tp' may be the sum of the day's hours or their mean. "
        f"Set {option('rain_unit')} to m for a sum, or m/hr for a mean."
    )


ERA5 = Source(
    "ERA5, which is modelled and not a gauge",
    "valid time",
    ("tp",),
    "m",
    is_trusted=True,
    redate=_without_accumulation,
    review=_with_period,
)
ERA5_LAND = replace(ERA5, title="ERA5-Land, which is modelled and not a gauge")


def is_result(sheet: Sheet) -> bool:
    """Whether a sheet is an outlook, a hindcast or its scores."""
    keys = [key(name) for row in sheet.rows[:1] for name in row]
    return "lead" in keys and any(map(RESULT.fullmatch, keys))


def _typed(table: Table, notes: Notes) -> Table:
    cells = table.cells.copy()
    for name in OWN_NUMBERS:
        text = cells[name].str.replace(",", ".")
        cells[name] = pd.to_numeric(text, errors="coerce")
        if (wrong := cells[name].isna() & text.str.contains(r"\d")).any():
            raise LunarbookError(f"Row {wrong.idxmax()}: the {name} is not a plain number.")
    for name in OWN_MARKS:
        cells[name] = each(cells[name], lambda cell: key(cell) in ("true", "1", "benar"))
    # Only months have two amounts: the observed one, and the usable one.
    cells["is_month"] = {"observed mm", "rain mm"} <= set(map(key, table.block.header))
    return replace(table, cells=cells)


def _as_written(readings: Readings, options: ReadOptions, notes: Notes) -> Readings:
    records = [
        _record(rows).assign(place=rows["place"].iloc[0], table=table)
        for table, rows in readings.rows.groupby("table")
    ]
    rows = pd.concat(records, ignore_index=True)
    rows = rows[rows["days_observed"] + rows["days_inferred"] > 0]
    rows = typed(**rows, amount=rows["rain_mm"], pool=rows["table"], step=MINUTES_A_DAY)
    return replace(readings, rows=rows)


def _record(rows: pd.DataFrame) -> pd.DataFrame:
    wrong = ~rows["days_observed"].between(0, days_in(rows))
    wrong |= rows["amount"].isna() & (rows["days_observed"] > 0)
    if wrong.any():
        raise LunarbookError(
            f"{rows['place'].iloc[0]}: in the row from {rows['start'][wrong].iloc[0]:%Y-%m-%d}, "
            "the start, end, days observed and rain do not fit together."
        )
    if rows["is_month"].all():
        return from_months(rows.assign(observed_mm=rows["amount"]))
    return as_record(rows.assign(rain_mm=rows["amount"].fillna(0)))


OWN = Source(
    "a table of totals written by lunarbook",
    "days observed",
    ("observed mm", "rain mm"),
    "mm",
    is_exact=True,
    trace=(),
    columns={name: key(name) for name in (*OWN_NUMBERS, *OWN_MARKS, "is_month")},
    tidy=_typed,
    review=_as_written,
)


def _without_ecad_doubts(table: Table, notes: Notes) -> Table:
    return _voided(table, table.cells["quality"].isin(["1", "9"]), FAILED, notes)  # suspect, none


def _without_met_office_stars(table: Table, notes: Notes) -> Table:
    rain = table.cells["rain"]
    notes.count("Totals that the source estimated, kept", rain.str.endswith("*").sum())
    return replace(table, cells=table.cells.assign(rain=rain.str.rstrip("*#")))


MODELLED = "output, which is modelled and not a gauge"
PLAIN = Source("a table of dates and rain")
# The first source whose header matches is used.
# fmt: off
SOURCES = (
    OWN,
    GSOD,
    GHCN_DAILY,
    Source("Meteostat, which may fill gaps from a model", "wspd|wpgt|prcp source", ("prcp",),
           usual_unit="mm"),
    GHCN_EXPORT,
    ERA5,
    Source("the Australian Bureau of Meteorology", "", ("rainfall amount millimetres",), "mm",
           columns={"days": "period over which rainfall was measured days"}),
    Source("ECA&D", "q rr|souid", ("rr",), "0.1mm", trace=(), columns={"quality": "q rr"},
           tidy=_without_ecad_doubts),
    Source("KNMI", "stn.*yyyymmdd|yyyymmdd.*stn", ("rd", "rh"), "0.1mm", trace=("-1",)),
    Source("DWD", "mess datum", ("rs", "rsk", "r1", "rws 10", "mo rr", "mo rs"), "mm"),
    Source("the Met Office", "yyyy,mm,tmax,tmin,af", ("rain",), "mm", missing=("dash",),
           tidy=_without_met_office_stars),
    Source(f"NASA POWER {MODELLED}", "", ("prectotcorr sum",), "mm"),
    Source(f"NASA POWER {MODELLED}", "", ("prectotcorr", "prectot"), usual_unit="mm/day",
           is_trusted=True),
    Source(f"Open-Meteo {MODELLED}", r"(^|,)time(,|$)",
           ("precipitation sum (mm|inch)", "precipitation (mm|inch)"), is_trusted=True),
    Source("BMKG Data Online", "tanggal", ("rr( mm)?",), usual_unit="mm", missing=("dash",),
           date_order="dmy"),
    Source("BMKG Data Online", "wmo id", ("curah hujan mm",), missing=("dash",), date_order="dmy"),
)
# fmt: on


def recognise(keys: list[str]) -> tuple[Source, list[int]]:
    """The source of a header, and the columns that may hold its rain."""
    for source in SOURCES:
        for pattern in source.rain:
            if (found := matching(pattern, keys)) and re.search(source.header, ",".join(keys)):
                return source, found
    amounts = [at for at, name in enumerate(keys) if not NOT_AN_AMOUNT.search(name)]
    named = [at for at in amounts if RAIN.search(keys[at])]
    return PLAIN, named or ([] if "yyyy" in keys else matching("(p )?(mm|inch(es)?)", keys))
