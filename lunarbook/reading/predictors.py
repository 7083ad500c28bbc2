"""A user's file of predictors: each row's period, perhaps its `issued`, and columns of numbers."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.calendars import DAY, day_numbers
from lunarbook.rain.predictors import COLUMNS, Predictors
from lunarbook.reading.dates import days_in_cells
from lunarbook.reading.small_tables import SURPLUS, read_table

HEADERS = [("start", "end"), ("date",), ("year", "month", "day"), ("year", "month"), ("month",)]
NOT_SERIES = ["start", "end", "date", "year", "month", "day", "issued", SURPLUS]
NAMES_A_DAY = r"\w+\W+\w+\W+\w|\d{8}|\d{5}(?:\.\d+)?$|\d\d[A-Za-z]{3}\d"
NO_VALUE = ["na", "n/a", "nan", "null", "#n/a", "-"]
# Sizes that mean "missing" where they lie outside a series' other values, or well outside them.
CODES = r"9\.?9\.?9[9.]*0*|888\.?8[8.]*|3276[78]|65535"
SMALL_CODES, HUGE = [9, 9.9, 99, 99.9, 888], 1e15
FAR = 8  # times the range of the ordinary values
MAX_SERIES = 50
SHORTEST_MONTH, LONGEST_MONTH, LONGEST_YEAR = 28, 31, 366
MIN_DATES = 4  # a column with fewer values shows no step of its own
TELLING_RUNS = 8  # so many equally long runs of one value, in a row, are no accident
MANY_LEVELS = 30  # different values; fewer are classes, and not rounded measurements
SAY_PERIODS = "Give it one row for each value, with the columns start and end."


def read_predictors(
    path: Path, delay: int | None = None, until: pd.Timestamp | None = None
) -> Predictors:
    """The file's series. Rows dated after `until` are not even read.

    A row is known on the day in `issued`, or else `delay` days after its period. Without either,
    it is known one more such period later, up to a month. That also keeps a centred three-month
    mean, such as the Oceanic Niño Index, from showing a month that is yet to come.
    """
    cells = read_table(path, *HEADERS, keep_long=True)
    with errors_in(path.name):
        dates = _dates(cells)
        if until is not None:
            dated = dates["issued"].fillna(dates["end"]).fillna(dates["start"])
            dated = dated.where(dates["fault"].isna())
            dated = dated.fillna(np.fmin(dated.ffill(), dated.bfill()) + DAY)  # a slip's neighbours
            cells, dates = cells[~(dated > until)], dates[~(dated > until)]
        if len(faults := dates["fault"].dropna()):
            raise LunarbookError(faults.iloc[0])
        if (too_long := cells[SURPLUS].notna()).any():
            row = dates["text"][too_long].iloc[0]
            raise LunarbookError(f"The row for {row} has too many cells. Quote its commas.")
        columns = cells.drop(columns=NOT_SERIES, errors="ignore").set_axis(dates["text"])
        numbers = {name: _without_codes(_numbers(column)) for name, column in columns.items()}
        numbers = {name: values for name, values in numbers.items() if values.notna().any()}
        if not 1 <= len(numbers) <= MAX_SERIES:
            by_then = "" if until is None else f" by {until:%Y-%m-%d}"
            raise LunarbookError(
                f"Predictors need dated rows of 1 to {MAX_SERIES} numbers{by_then}."
            )
        has_ends = {"start", "end"} <= set(cells)
        series = [_periods(dates, values, has_ends) for values in numbers.values()]
    predictors = Predictors(pd.concat([_known(rows, delay) for rows in series], ignore_index=True))
    logging.getLogger("lunarbook").info(
        f"Predictors from {path.name}: {', '.join(predictors.names)}."
    )
    return predictors


def _dates(cells: pd.DataFrame) -> pd.DataFrame:
    """Each row's `start` and its `text`, its `end` and `issued` if given, and any `fault`."""
    names = next(list(header) for header in HEADERS if set(header) <= set(cells))
    if cells.empty:
        raise LunarbookError("It has no rows under its header.")
    first = cells["start"] if "end" in names else cells[names].fillna("").agg("-".join, axis=1)
    last = cells["end"] if "end" in names else first
    written = cells.reindex(columns=["issued"]).astype("str").assign(start=first, end=last)
    has_day = written.apply(lambda texts: texts.str.match(NAMES_A_DAY))

    days: dict[str, pd.Timestamp] = {}
    for alike in (has_day, ~has_day):  # all columns together, so that a 31/12 settles any 01/10
        if texts := written[alike].stack().dropna().unique().tolist():
            days |= zip(texts, days_in_cells(texts), strict=True)
    dates = written.map(days.get).astype("M8[us]")
    unread = written.where(dates.isna()).bfill(axis=1).iloc[:, 0].astype("str")
    vague = written["issued"].mask(has_day["issued"])
    month_end = dates["end"] + pd.offsets.MonthEnd(0)
    dates["end"] = month_end.mask(has_day["end"], dates["end"] if "end" in names else pd.NaT)
    length = (dates["end"] - dates["start"]).dt.days + 1
    odd = first.where((length < 1) | (length > LONGEST_YEAR))

    fault = "'" + vague + "', under issued, is no day. Write it in full."
    fault = fault.fillna("'" + unread.str[:60] + "' is not a date.")
    fault = fault.fillna("The period from " + odd + " must last from a day to a year.")
    fault = fault.mask(cells[names].isna().any(axis=1), f"Every row needs its {', '.join(names)}.")
    return dates.assign(text=first, fault=fault)


def _numbers(cells: pd.Series) -> pd.Series:
    """A column as numbers, with a point or a comma for decimals. One of words is left empty."""
    cells = cells.mask(cells.str.lower().isin(NO_VALUE)).str.replace("\N{MINUS SIGN}", "-")
    with_comma = cells[cells.str.contains(",")]
    if len(with_comma) and with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        raise LunarbookError(
            f"{with_comma.iloc[0]} in the column {cells.name} could be read two ways. "
            "Write decimals with a point, and thousands with no mark."
        )
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").astype(float)
    unread = cells[cells.notna() & ~np.isfinite(numbers)]
    if len(unread) and cells.str.match(r"[-+]?\d").any():
        raise LunarbookError(
            f"{unread.iloc[0]!r}, for {unread.index[0]} in the column {cells.name}, is not a "
            "number. Leave a missing value empty."
        )
    return numbers.where(np.isfinite(numbers))


def _without_codes(numbers: pd.Series) -> pd.Series:
    """The column less its codes for a missing value. Any other stray far from the rest is asked."""
    size = numbers.abs()
    is_code = size.map("{:.12g}".format).str.fullmatch(CODES) & (numbers != 99.9)
    is_code |= (size >= HUGE) | (numbers == -99)
    is_small_code = size.isin(SMALL_CODES)
    others = numbers[~is_code & ~is_small_code].dropna()
    outside = np.maximum(others.min() - numbers, numbers - others.max())
    is_code |= is_small_code & (outside > (others.max() - others.min()) / 2)
    numbers = numbers.mask(is_code & ~(outside <= 0))

    low, high = others.drop_duplicates().quantile([0.05, 0.95])
    reach = FAR * (high - low) if high > low else np.inf
    strays = numbers[(numbers < low - reach) | (numbers > high + reach)]
    if 0 < len(strays) < numbers.count() / 10:  # more than that are a change of level
        raise LunarbookError(
            f"{strays.iloc[0]:g}, for {strays.index[0]} in the column {numbers.name}, lies far "
            f"from its other values ({low:g} to {high:g}). If it means missing, leave it empty. "
            "If it is real, give the column's square root or logarithm."
        )
    return numbers


def _periods(dates: pd.DataFrame, values: pd.Series, has_ends: bool) -> pd.DataFrame:
    """One column's values, with their periods. Unless the file states them, its own step does.

    Rows of single days state nothing, since a monthly series may have been merged into them.
    """
    rows = dates.assign(name=values.name, value=values.to_numpy()).dropna(subset="value")
    if len(twice := rows["text"][rows.duplicated(["start", "end", "issued"])]):
        raise LunarbookError(f"{twice.iloc[0]} is listed twice. Give one row to each period.")
    rows = rows.sort_values("start")
    are_spans = (has_ends or rows["issued"].notna().any()) and (rows["end"] > rows["start"]).any()
    is_stated = are_spans or (rows["issued"] < rows["start"]).any()
    if is_stated and rows["end"].notna().all():
        return rows
    if not is_stated:
        rows = _not_filled_down(rows)
    starts = (rows if len(rows) >= MIN_DATES else dates)["start"].drop_duplicates().sort_values()
    gaps = np.diff(day_numbers(starts))
    step = int(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 0
    ordinary = gaps[np.abs(gaps - step) <= step / 4]
    if step > LONGEST_MONTH or len(ordinary) < max(len(gaps) / 2, 1):
        if has_ends:
            return rows
        spacing = f"{step} days apart" if step > LONGEST_MONTH else "too few or too uneven"
        raise LunarbookError(
            f"The dates of {values.name} are {spacing}, so its periods are unclear. {SAY_PERIODS}"
        )
    if not (is_stated or has_ends):
        _refuse_longer_periods(rows, step)
    # A month goes by its first, its middle or its last day. Any other date starts its period.
    day = starts.dt
    if step >= SHORTEST_MONTH and (day.day.isin([1, 14, 15, 16]) | day.is_month_end).all():
        months = rows["start"].dt.to_period("M").dt
        rows = rows.assign(start=months.start_time, end=months.end_time.dt.normalize())
    else:
        rows = rows.assign(end=rows["start"] + (ordinary.max() - 1) * DAY)
    # Among daily rows, an early day of issue is that of the row's other values.
    is_merged = not is_stated and dates["start"].diff().abs().median() == DAY
    return rows.assign(issued=rows["issued"].mask(is_merged & (rows["issued"] < rows["end"])))


def _not_filled_down(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each month, dekad or week, if its value is merely repeated through it."""
    days = rows["start"]
    first_change = days[(rows["value"] != rows["value"].iloc[0]).idxmax()]
    into_month = days.dt.day - 1
    into_dekad = into_month - 10 * (into_month // 10).clip(upper=2)
    for days_in in (into_month, into_dekad, (days - first_change).dt.days % 7):
        periods = rows.assign(start=days - days_in * DAY)
        once = periods.drop_duplicates(["start", "value"], keep="last")
        if once["start"].is_unique and len(once) <= len(rows) / 2:
            return once
    return rows


def _refuse_longer_periods(rows: pd.DataFrame, step: int) -> None:
    """Ask about values that seem to cover more than their step, for they would be seen early."""
    days, values = day_numbers(rows["start"]), rows["value"].to_numpy()
    changes = np.diff(values, prepend=np.nan) != 0
    if changes.sum() <= TELLING_RUNS:
        return
    lingers = np.mean(np.diff(days[changes]) < 1.5 * step) < 0.05
    straight = _runs_straight(values) or (step == 1 and _joins_months(rows))
    if lingers or straight or any(_is_regular(days[at], step) for at in (changes, values != 0)):
        sign = "runs in straight lines" if straight else "at times changes less often than its rows"
        raise LunarbookError(
            f"The column {rows['name'].iloc[0]} {sign}, as if filled in from longer periods, and "
            f"could then be seen before they end. {SAY_PERIODS}"
        )


def _is_regular(days: np.ndarray, step: int) -> bool:
    """Whether some days in a row lie equally far apart, and further than the rows do."""
    if len(days) <= TELLING_RUNS:
        return False
    windows = sliding_window_view(np.diff(days), TELLING_RUNS)
    shortest, longest = windows.min(axis=1), windows.max(axis=1)
    return bool(((shortest >= max(1.8 * step, 4)) & (shortest >= 0.9 * longest)).any())


def _runs_straight(values: np.ndarray) -> bool:
    """Whether most values lie on straight lines, with kinks between them."""
    slopes = np.diff(values)
    bends = np.abs(np.diff(slopes)) / np.abs(slopes).mean()
    return bool(np.mean((bends < 0.05) & (slopes[1:] != 0)) > 0.7 and (bends > 0.5).sum() >= 3)


def _joins_months(rows: pd.DataFrame) -> bool:
    """Whether days are rounded from straight lines between one day of each month."""
    days, values, date = day_numbers(rows["start"]), rows["value"].to_numpy(), rows["start"].dt
    levels = np.unique(values)
    if len(levels) <= MANY_LEVELS:
        return False
    rounding = 1.01 * np.diff(levels).min()
    for knots in (date.day == 1, date.day == 15, date.day == 16, date.is_month_end):
        if knots.sum() > TELLING_RUNS:
            miss = np.abs(np.interp(days, days[knots], values[knots]) - values)
            if np.mean(miss[values != 0] <= rounding) > 0.9:
                return True
    return False


def _known(rows: pd.DataFrame, delay: int | None) -> pd.DataFrame:
    """With `known_on`. Forecasts among observed values become a predictor of their own."""
    after = rows["end"] + DAY
    length = after - rows["start"]
    next_month = after + pd.DateOffset(months=1)
    one_more = (after + length).where(length < SHORTEST_MONTH * DAY, next_month) - DAY
    known_on = rows["issued"].fillna(one_more if delay is None else rows["end"] + delay * DAY)
    is_forecast = known_on < rows["end"]
    name = rows["name"].mask(is_forecast & (not is_forecast.all()), rows["name"] + "_forecast")
    return rows.assign(name=name, known_on=known_on)[COLUMNS]
