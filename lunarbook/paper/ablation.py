"""What the paper's choices do to its gap between calendars."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.paper.protocol import (
    LENGTHS,
    MIN_YEARS,
    Split,
    mape_by_calendar,
    paper_months,
    paper_scores,
    paper_splits,
    reproduce,
    seeded,
)
from lunarbook.rain.calendars import DAY, midpoints
from lunarbook.rain.months import in_calendars
from lunarbook.settings import Settings

SLIDING_MONTHS = 180
OTHER_SPLITS = 7
SPLIT_SPACING_MONTHS = 13  # not 12, so that the test windows move through the seasons


def sliding_end(record: pd.DataFrame, length: int) -> pd.Series:
    """The training mean's MAPE, Hijri minus Gregorian, had the record ended in each late month."""
    months = paper_months(record)
    gregorian, hijri = (months[months["calendar"] == name] for name in ("gregorian", "hijri"))
    solar, lunar = gregorian["rain_mm"].to_numpy(), hijri["rain_mm"].to_numpy()

    def mape(totals: np.ndarray) -> float:
        tested = totals[-length:][totals[-length:] > 1e-6]
        return 100 * np.abs(totals[:-length].mean() / tested - 1).mean() if len(tested) else np.nan

    gaps = {}
    for count in range(max(12 * MIN_YEARS, len(solar) - SLIDING_MONTHS + 1), len(solar) + 1):
        end = gregorian["end"].iloc[count - 1]
        whole = lunar[: hijri["end"].searchsorted(end)]
        with_stub = np.append(whole, solar[:count].sum() - whole.sum())
        gaps[end] = mape(with_stub) - mape(solar[:count])
    return pd.Series(gaps, dtype=float).dropna()


def remove_choices(record: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The MAPE `gap`, Hijri minus Gregorian, as each choice is undone on top of those before.

    There is a row for each `step`, `model` (an LSTM and the training mean) and record `end`.
    A gap is the mean over seeds and over the lengths that both calendars can score.
    """
    plain = paper_months(record)
    inside = (plain["start"] >= record["start"].iloc[0]) & (plain["end"] <= record["end"].iloc[-1])
    honest = in_calendars(record)[inside]
    honest = honest.assign(rain_mm=honest["rain_mm"].mask(honest["copied"]))
    last = honest.loc[honest["calendar"] == "gregorian", "end"].iloc[-1]
    steps = {
        "The paper's protocol": paper_splits(plain),
        "Stub months dropped": paper_splits(plain[inside]),
        "Missing days not zero": paper_splits(honest),
        "Scaled on the past only": [
            replace(split, scale_on_everything=False) for split in paper_splits(honest)
        ],
        "Same test dates": _same_dates(honest, last),
    }
    cases = [(step, last, splits, settings.budget.seeds) for step, splits in steps.items()]
    for back in range(OTHER_SPLITS + 1):
        end = last + DAY - pd.DateOffset(months=back * SPLIT_SPACING_MONTHS) - DAY
        if not back or honest["rain_mm"][honest["end"] <= end].count() >= 2 * 12 * MIN_YEARS:
            cases.append(("Many splits", end, _same_dates(honest, end), 1))
    tables = []
    for step, end, splits, seeds in cases:
        forecasts, _ = reproduce(splits, seeded(settings, ["lstm"], seeds), settings.scheduler)
        mape = mape_by_calendar(paper_scores(forecasts), ["model", "length"])
        mape = mape.reindex(columns=["gregorian", "hijri"])
        gap = (mape["hijri"] - mape["gregorian"]).groupby("model").mean()
        tables.append(gap.reset_index(name="gap").assign(step=step, end=end))
    return pd.concat(tables, ignore_index=True)


def _same_dates(months: pd.DataFrame, end: pd.Timestamp) -> list[Split]:
    """Splits that test, in both calendars, the months centred in the same Gregorian window."""
    splits = []
    for _, own in months[midpoints(months) <= end].groupby("calendar"):
        for length in LENGTHS:
            tested = (midpoints(own) >= end + DAY - pd.DateOffset(months=length)).sum()
            splits.append(Split(own, length, int(tested), scale_on_everything=False))
    return splits
