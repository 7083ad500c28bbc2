"""The paper's published figures, and its claims checked against ours."""

import pandas as pd

from lunarbook.files import DATA
from lunarbook.paper.protocol import mape_by_calendar

REPRODUCED, PARTLY = 0.75, 0.5  # shares of a claim's comparisons that must hold


def published(table: int) -> pd.DataFrame:
    """Table 1, 2 or 3 of Darmawan et al. (2025), with our names for calendars and networks."""
    return pd.read_csv(DATA / f"paper_table{table}.csv")


def scorecard(scores: pd.DataFrame, periods: pd.DataFrame, papers_gauge: bool) -> pd.DataFrame:
    """Each claim, how many of its comparisons hold in one-step forecasts, and the outcome.

    Claims about particular numbers are checked only on the paper's own gauge.
    """
    fits = scores[scores["model"] != "mean"]
    tests = fits[fits["mode"] == "one-step"]
    mape = mape_by_calendar(fits, ["length", "model"])
    lunar_wins = (mape["hijri"] < mape["gregorian"]).where(mape.notna().all(axis=1))
    bias = tests.groupby(["calendar", "length", "model"])["mbe"].mean()
    by_model = tests.groupby(["model", "calendar", "length"])["mape"].mean().dropna()
    training = fits[fits["mode"] == "training"].groupby(["calendar", "model"])["mape"].mean()

    def beats_plain(*pairs: tuple[str, str]) -> pd.Series:
        table = by_model.unstack("model")
        return pd.concat([table[fancy] < table[plain] for fancy, plain in pairs])

    stacked = [(f"stacked-{plain}", plain) for plain in ("lstm", "bilstm", "gru", "bigru")]
    stems = ("lstm", "gru")
    two_way = [(f"{s}bi{stem}", f"{s}{stem}") for s in ("", "stacked-") for stem in stems]
    growth = (mape.loc[24] - mape.loc[[3, 4, 6]].groupby("model").mean()).stack().dropna()
    checks = {
        "Both series repeat every 12 months (to 0.1)": (periods["period"] - 12).abs() <= 0.1,
        "Hijri MAPE is lower at lengths 3, 4, 6, 12 and 24": lunar_wins.drop([16, 18]),
        "Hijri MAPE is not lower at lengths 16 and 18": 1 - lunar_wins.loc[[16, 18]].astype(float),
        "MAPE is higher at length 24 than at 3 to 6": growth > 0,
        "Gregorian forecasts run low": bias["gregorian"] < 0,
        "Hijri forecasts are less biased": bias["hijri"].abs() < bias["gregorian"].abs(),
        "Training MAPE is lower for Hijri": training["hijri"] < training["gregorian"],
    }
    if by_model.size:
        checks["Stacking lowers MAPE"] = beats_plain(*stacked)
        checks["Two directions lower MAPE"] = beats_plain(*two_way)
    if papers_gauge:
        checks["Training MAPE is 9% to 19%"] = training.between(9, 19)
    rows = [_outcome(claim, held.dropna()) for claim, held in checks.items()]
    return pd.DataFrame(rows, columns=["Claim", "Holds in", "Outcome"])


def _outcome(claim: str, held: pd.Series) -> tuple[str, str, str]:
    if held.empty:
        return claim, "0 of 0", "not testable"
    share = held.mean()
    outcome = (
        "reproduced" if share >= REPRODUCED else "partly" if share >= PARTLY else "not reproduced"
    )
    return claim, f"{int(held.sum())} of {len(held)}", outcome
