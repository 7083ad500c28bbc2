"""From text to amounts, and the numbers that are not rain: codes and running totals."""

import re
import unicodedata
from statistics import mode

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import days_in
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.tables import MINUTES_A_DAY, Notes, Readings, Source, each
from lunarbook.reading.units import CODES, MILLIMETRES, length_of, period_of, stated_unit

BLANK, DASH = "blank", "dash"
NUMBER = re.compile(r"([-+]?[\d.,][\d., ]*(?:e[-+]?\d+)?) ?(mm|cm|in|inch|inches)?")
TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
TRACE = re.compile(r"t|tr|trace|ttu|< ?0[.,]\d+")
CODE_LIKE = re.compile("888|999|99[.,]9|^-")
DAILY_SPREAD, TOTALS_SPREAD = 0.7, 0.25  # the least standard deviation, over the mean
MAX_DAY_MM = 2000  # the world record is 1,825 mm
MAX_TOTAL_MM = 9500  # and 9,300 mm for a month
RARE_DAY_MM = 500
MIN_WET_STEPS = 12  # to tell a running total by
MISSING = re.compile(
    r"blank|na|n/a|n\.a\.?|nan|null|none|missing|no data|tad|tidak ada data|rusak|m|x|\?|\.|\*+|#.+"
    r"|9999+(\.9+)?|-(9+|9*\.9+|8888|32768)"
)


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(_plain(cell)))


def is_rain(cell: str) -> bool:
    """Whether a cell holds more than nothing, and no code."""
    return _uncoded(cell) > 0


def _uncoded(cell: str) -> float:
    return np.nan if CODE_LIKE.search(cell) else _number(_plain(cell), "")


def codes_in(given: str | None) -> set[str]:
    """The codes that an option such as `dash,-1` names."""
    texts = [_plain(code) for code in given.split(",")] if given else []
    return {_code(text, _number(text, "point")) for text in texts if text}


def read_amounts(
    cells: pd.Series, unit: str, source: Source, options: ReadOptions, notes: Notes
) -> tuple[np.ndarray, np.ndarray, str]:
    """Each cell's amount, the code of each that has none, and the amounts' unit.

    Cells such as `2 mm` may be the first to state the unit. The index holds the rows' numbers.
    A cell that the source's flags have voided is None.
    """
    spelt, spellings = pd.factorize(cells)
    texts = [_plain(cell) for cell in spellings]
    mark = options.decimal_mark or _decimal_mark(texts)
    dry, missing = codes_in(options.dry_codes), codes_in(options.missing_codes)
    values = np.full(len(texts) + 1, np.nan)  # None is spelling -1, and so has the last value
    codes = np.full(len(values), None)
    for at, count in enumerate(np.bincount(spelt[spelt >= 0])):
        value = _number(texts[at], mark)
        code = _code(texts[at], value)
        if meaning := _meaning(code, dry, missing, source):
            shown = "Blank cells" if code == BLANK else f"Cells that hold {code!r}"
            notes.count(f"{shown}, read as {meaning}", count)
            value = np.nan if meaning == "no reading" else 0
            codes[at] = None if value == 0 or code in missing else code
        elif not value >= 0:
            row = cells.index[spelt == at][0]
            raise LunarbookError(f"Row {row}: {_fault(spellings[at], code, value)}")
        values[at] = value
    scales, unit = _scales(texts, unit)
    return (values * [*scales, 1])[spelt], codes[spelt], unit


def _code(text: str, value: float) -> str:
    """A cell as the options spell it."""
    return {"": BLANK, "-": DASH}.get(text, text) if np.isnan(value) else f"{value:.10g}"


def _meaning(code: str, dry: set[str], missing: set[str], source: Source) -> str:
    """What a code stands for. The user's word comes before the source's."""
    if code in dry:
        return "no rain (0 mm)"
    if code in missing:
        return "no reading"
    if code in source.trace or TRACE.fullmatch(code):
        return "a trace (0 mm)"
    return "no reading" if code in source.missing or MISSING.fullmatch(code) else ""


def _scales(texts: list[str], unit: str) -> tuple[list[float], str]:
    """What turns each cell into the column's unit, where some cells name their own."""
    own = [stated_unit(m[2]) if (m := NUMBER.fullmatch(text)) and m[2] else "" for text in texts]
    if named := set(own) - {""}:
        unit = unit or (named.pop() if len(named) == 1 else "mm")
    return [MILLIMETRES[name] / MILLIMETRES[length_of(unit)] if name else 1 for name in own], unit


def _fault(cell: str, code: str, value: float) -> str:
    fault = "is negative, and rain cannot be" if value < 0 else "is not an amount"
    if code == DASH:
        fault = "may mean no rain or no reading"
    return (
        f"{cell[:60]!r} {fault}. Correct it, or set {option('missing_codes')} or "
        f"{option('dry_codes')} to {code[:60]}."
    )


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell[:100]).lower().strip().lstrip("'")
    return re.sub("[-\u2010-\u2015\u2212]+", "-", text)


def _decimal_mark(texts: list[str]) -> str:
    """The mark that the column's other numbers use, which settles 1,234 and 1.234."""
    numbers = [match[1].strip() for text in texts if (match := NUMBER.fullmatch(text))]
    doubtful = [n for n in numbers if TWO_WAYS.fullmatch(n) and not re.search("8.888|9.999", n)]
    clear = [n for n in numbers if not TWO_WAYS.fullmatch(n)]
    marks = {match[1] for n in clear if (match := re.search(r"([.,])\d+(e.*)?$", n))}
    if doubtful and len(marks) != 1:
        raise LunarbookError(
            f"In {doubtful[0]!r} the mark may part decimals or thousands. "
            f"Set {option('decimal_mark')} to point or comma."
        )
    return "" if len(marks) != 1 else "comma" if marks == {","} else "point"


def _number(text: str, mark: str) -> float:
    if not (match := NUMBER.fullmatch(text)):
        return np.nan
    digits = match[1].strip()
    groups = {"point": ", ", "comma": ". "}.get(mark, "., ")
    if grouped := re.fullmatch(rf"-?[1-9]\d{{0,2}}([{groups}])\d{{3}}(?!\1)([.,]\d+)?", digits):
        digits = digits.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        return np.nan
    return value if np.isfinite(value) else np.nan


def varies_like_rain(cells: pd.Series, is_daily: bool) -> bool:
    """Whether a column's numbers spread as rain does, and not as warmth or humidity."""
    amounts = each(cells, _uncoded)
    amounts = amounts[~np.isnan(amounts)]
    least = DAILY_SPREAD if is_daily else TOTALS_SPREAD
    return bool(len(amounts) and amounts.std() >= least * amounts.mean())


def without_codes(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Empty the amounts that can only be codes, and ask about those that may be."""
    days = days_in(rows) + rows["days"] - 1
    void = rows["rain_mm"] > (MAX_DAY_MM * days).clip(upper=MAX_TOTAL_MM)
    is_code = rows["amount"].isin(CODES)
    others = rows["amount"][~is_code & ~void].dropna()
    for code, same in rows[is_code].groupby("amount"):
        is_huge = same["rain_mm"].min() > RARE_DAY_MM
        reach = 1.1 if days_in(same).max() == 1 else 5  # times the largest of the others
        by_chance = 5 if code == 99 else 2  # any whole number repeats now and then
        neighbours = others.between(0.9 * code, 1.1 * code).sum()
        is_frequent = same["start"].nunique() > neighbours + by_chance
        if is_huge and code > reach * others.max():
            void[same.index] = True
        elif (is_frequent or (is_huge and code > 2 * others.max())) and not options.keep_suspects:
            raise LunarbookError(
                f"{same['place'].iloc[0]}: {code:g}, first on {same['start'].iloc[0]:%Y-%m-%d}, "
                f"stands out from the other amounts. If it means no reading, set "
                f"{option('missing_codes')} to {code:g}. If it is rain, set "
                f"{option('keep_suspects')}."
            )
    if void.any():
        first = rows[void].iloc[0]
        notes.leave_out(
            f"Codes or impossible amounts, first {first['amount']:g} on {first['start']:%Y-%m-%d}",
            void.sum(),
            rows["amount"].count(),
            f"Name the codes in {option('missing_codes')}, or check {option('rain_unit')}.",
        )
    code = rows["code"].mask(void & is_code, rows["amount"][void].map("{:g}".format))
    return rows.assign(rain_mm=rows["rain_mm"].mask(void), code=code)


def check_amounts(readings: Readings, options: ReadOptions) -> None:
    """Refuse numbers that are not the rain since the row before."""
    rows = readings.rows
    within_days = rows[rows["step"] < MINUTES_A_DAY]
    is_rate = period_of(readings.unit or options.rain_unit or "")
    lacks_hours = (within_days["step"] != 60).any() or 0 < within_days["minute"].nunique() < 24
    if readings.is_hourly and not is_rate and lacks_hours:
        raise LunarbookError(
            f"{rows['place'].iloc[0]}: each amount covers one hour, but they are not the day's 24. "
            "Get all 24 hours, or the daily sums."
        )
    read = rows[rows["start"] == rows["end"]].dropna(subset="amount")
    read = read.sort_values(["start", "minute"])
    amounts, minutes = read["amount"].to_numpy().round(6), read["minute"].to_numpy()
    for at in read.groupby(["pool", read["step"] < MINUTES_A_DAY]).indices.values():
        if _is_running_total(amounts[at], minutes[at]):
            raise LunarbookError(
                f"{read['place'].iloc[at[0]]}: the amounts are running totals, which only rise "
                "until they are reset. Keep the last of each run, or take their differences."
            )


def _is_running_total(amounts: np.ndarray, minutes: np.ndarray) -> bool:
    """Rain dies away at any time. A counter falls seldom, or at one time of day."""
    after_rain = amounts[:-1] > 0
    changes = np.diff(amounts)[after_rain]
    falls, rises = changes < 0, changes > 0
    if len(changes) < max(MIN_WET_STEPS, 3 * falls.sum()):
        return False
    if not minutes.any():  # days, on which a counter often stays as it was
        stays = ~falls & ~rises
        return rises.sum() > 3 * falls.sum() + 3 and min(rises.mean(), stays.mean()) > 0.1
    minutes = minutes[1:][after_rain]
    between_resets = minutes != mode(minutes[falls].tolist() or [0])
    stray_falls = (falls & between_resets).sum()
    return (rises & between_resets).sum() >= 2 + 10 * stray_falls
