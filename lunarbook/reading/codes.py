"""Numbers such as 999, which some observers write for no reading and some gauges really catch."""

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import days_in
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions

CODES = (99, 99.9, 99.99, 888, 888.8, 999, 999.9, 999.99)
MAX_DAY_MM = 2000  # the world record is 1,825 mm
MAX_TOTAL_MM = 9500  # and 9,300 mm for a month
RARE_DAY_MM = 500


def without_codes(rows: pd.DataFrame, options: ReadOptions, notes: Notes) -> pd.DataFrame:
    """Empty the amounts that can only be codes, and ask about those that may be."""
    days = days_in(rows) + rows["days"] - 1
    void = rows["rain_mm"] > (MAX_DAY_MM * days).clip(upper=MAX_TOTAL_MM)
    is_code = rows["amount"].isin(CODES)
    others = rows["amount"][~is_code & ~void].dropna()
    for code, same in rows[is_code].groupby("amount"):
        if _is_out_of_reach(same, others):
            void[same.index] = True
        elif _stands_out(same, others) and not options.keep_suspects:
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


def _is_out_of_reach(same: pd.DataFrame, others: pd.Series) -> bool:
    """Whether an amount is huge, and the gauge has caught nothing like it."""
    code = same["amount"].iloc[0]
    reach = 1.1 if days_in(same).max() == 1 else 5
    return same["rain_mm"].min() > RARE_DAY_MM and code > reach * others.max()


def _stands_out(same: pd.DataFrame, others: pd.Series) -> bool:
    """Whether an amount comes far more often than those near it, or lies well above them all."""
    code = same["amount"].iloc[0]
    neighbours = others.between(0.9 * code, 1.1 * code).sum()
    by_chance = 5 if code == 99 else 2  # any whole number repeats now and then
    is_far_above = same["rain_mm"].min() > RARE_DAY_MM and code > 2 * others.max()
    return is_far_above or same["start"].nunique() > neighbours + by_chance
