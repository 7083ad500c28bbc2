"""The challenger among hundreds of calendars with no Moon in them, each of one month length.

A region's gauges are averaged by day. Two cheap learners forecast that rain in the months of
every calendar, from earlier years only, and the challenger's skill is ranked among its neighbours'.
"""

from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from lunarbook.errors import TooShortError
from lunarbook.fair.planting import EFFECTS, MONTH_NAMES, REGIONAL, factors, month_names
from lunarbook.fair.verdict import groups_of
from lunarbook.fair.waves import LEVEL, LUNATION_DAYS
from lunarbook.rain.calendars import calendar_months, day_numbers, edges_of
from lunarbook.rain.seasons import MAX_HARMONICS, waves
from lunarbook.running.runner import run
from lunarbook.settings import Settings

TABLES = ("ranks", "lengths")
# The rule for neighbours. Lengths are in shares of the challenger's mean month.
SCANNED = np.arange(-312, 313) / 6000  # about the lunar month, this is 28 to 31 days
NEAREST, FARTHEST = 0.0008, 0.02  # nearer ones would slip by less than a month in a century

NOTHING, MOONLESS = "none", "moonless"
PERCENTS, QUICK_PERCENTS = (1, 2, 5, 10, 20, 40), (5,)
DRAWN = (NOTHING, f"{REGIONAL} 5%")  # these get all the lengths, and the rest only neighbours
MIN_DAYS, FIRST_NORMAL_DAYS = 8 * 365, 3 * 365
# A learner starts as if it had seen so many days or months of normal rain.
WAVE_PRIOR_DAYS, WORLD_PRIOR_MONTHS, REGION_PRIOR_MONTHS, LAG_PRIOR_MONTHS = 30, 1000, 150, 100


def daily_normals(rain: pd.Series) -> pd.DataFrame:
    """Each observed day's `rain` and its `normal`, as multiples of the gauge's mean.

    The normal is a harmonic climatology of earlier years, so the first years have no rows.
    """
    rain = rain.dropna()
    if len(rain) < MIN_DAYS or not rain.any():
        raise TooShortError(
            f"The ranks need {MIN_DAYS // 365} years of daily readings with some rain, and this "
            f"record has {len(rain) // 365} whole years' worth. Use a longer record."
        )
    days = day_numbers(rain.index)
    share = rain.to_numpy() / rain.mean()
    terms = waves(np.arange(days[0], days[-1] + 2), MAX_HARMONICS)[days - days[0]]
    squares = WAVE_PRIOR_DAYS * np.diag([0.0] + [1.0] * 2 * MAX_HARMONICS)
    products = np.zeros(len(squares))
    normal = np.full(len(days), np.nan)
    for year in rain.groupby(pd.DatetimeIndex(rain.index).year).indices.values():
        if year[0] >= FIRST_NORMAL_DAYS:
            normal[year] = terms[year] @ np.linalg.solve(squares, products)  # w = (X'X)⁻¹ X'y
        squares += terms[year].T @ terms[year]
        products += terms[year].T @ share[year]
    table = pd.DataFrame({"rain": share, "normal": normal.clip(min=0)}, days, dtype="float32")
    return table.dropna()


def month_effects(excess: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Forecast each month's excess over its normal from earlier months of the same name.

    The axes are region, year and name. An effect is past excess / (past normal + prior): one for
    the whole world, and one for what that leaves in each region.
    """
    past_excess, past_normal = _before(excess), _before(normal)
    world = past_excess.sum(axis=0) / (past_normal.sum(axis=0) + WORLD_PRIOR_MONTHS)
    region = (past_excess - world * past_normal) / (past_normal + REGION_PRIOR_MONTHS)
    return (world + region) * normal


def past_anomalies(excess: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Forecast it from the last twelve months' excess, by one ridge regression for all regions."""
    regions, years, lags = excess.shape
    series = np.pad(excess.reshape(regions, -1), ((0, 0), (lags, 0)))
    windows = sliding_window_view(series[:, :-1], lags, axis=1).reshape(*excess.shape, lags)
    inputs = windows * np.sqrt(normal)[..., None]  # a dry season has little rain to add to
    x = inputs.swapaxes(0, 1).reshape(years, -1, lags)
    y = excess.swapaxes(0, 1).reshape(years, -1, 1)
    squares = _before(x.mT @ x, axis=0) + LAG_PRIOR_MONTHS * np.eye(lags)
    weights = np.linalg.solve(squares, _before(x.mT @ y, axis=0))
    return (x @ weights).reshape(years, regions, lags).swapaxes(0, 1)


LEARNERS = {"month-effects": month_effects, "past-anomalies": past_anomalies}


def neighbours(days: np.ndarray, own_days: float) -> np.ndarray:
    """Which month lengths are near a calendar's own, but keep step with neither it nor the Moon."""
    from_own, from_moon = abs(days / own_days - 1), abs(days / LUNATION_DAYS - 1)
    return (from_own <= FARTHEST) & (from_own > NEAREST) & (from_moon > NEAREST)


def rank_among_neighbours(moonless: pd.DataFrame, days: float, skill: float) -> dict[str, float]:
    """A calendar's rank among the `moonless` rows, by its skill above their sloping baseline."""
    near = moonless[neighbours(moonless["days"].to_numpy(), days)]
    all_days, skills = np.append(days, near["days"]), np.append(skill, near["skill"])
    baseline = np.polynomial.Polynomial.fit(all_days, skills, deg=1)
    above = skills - baseline(all_days)
    rank = int((above >= above[0]).sum())
    return {"calendars": len(above), "rank": rank, "p_value": rank / len(above)}


def smallest_effects(ranks: pd.DataFrame) -> pd.DataFrame:
    """By group and learner, the least percent of each effect that is found, like all above it."""
    rows = ranks[ranks["planted"] != NOTHING]
    parts = rows["planted"].str.extract(r"(?P<effect>\w+) (?P<percent>\d+)%")
    rows = rows.join(parts.astype({"percent": float})).sort_values("percent", ascending=False)
    keys = [rows["group"], rows["model"], rows["effect"]]
    found = (rows["p_value"] <= LEVEL).groupby(keys).cummin()
    return rows["percent"].where(found).groupby(keys).min().unstack()[list(EFFECTS)]


def rank_tables(
    summaries: Iterable[tuple[str, pd.DataFrame]], gauges: pd.DataFrame, settings: Settings
) -> dict[str, pd.DataFrame]:
    """The `TABLES`, from each gauge's id and `daily_normals`, and its region, country and `lat`."""
    groups: dict[str, dict[str, pd.DataFrame]] = {}
    for station, days in summaries:
        region, country, lat = gauges.loc[station, ["region", "country", "lat"]]
        for group in groups_of(country, lat):
            sums = groups.setdefault(group, {})
            own = days.assign(gauges=1)
            sums[region] = own.add(sums[region], fill_value=0) if region in sums else own
    percents = QUICK_PERCENTS if settings.effort == "quick" else PERCENTS
    plantings = [(NOTHING, 0), *product(EFFECTS, percents)]
    means = {group: _daily_means(sums.values()) for group, sums in groups.items()}
    cases = list(product(means, plantings))
    jobs = [partial(scan, *means[group], settings.challenger, *how) for group, how in cases]
    scans = zip(cases, run(jobs, settings.scheduler), strict=True)
    lengths = pd.concat(table.assign(group=group) for (group, _), table in scans)

    keys, ranks = ["group", "model", "planted"], []
    for key, rows in lengths.groupby(keys, sort=False):
        own, moonless = rows.iloc[0], rows.iloc[1:]
        rank = rank_among_neighbours(moonless, own["days"], own["skill"])
        ranks.append(dict(zip(keys, key, strict=True)) | rank)
    drawn = lengths.loc[lengths["planted"].isin(DRAWN), [*keys, "calendar", "days", "skill"]]
    return {"ranks": pd.DataFrame(ranks), "lengths": drawn}


def scan(
    days: np.ndarray, means: np.ndarray, challenger: str, effect: str, percent: int
) -> pd.DataFrame:
    """Each learner's skill in the challenger's months, then in those of each moonless calendar.

    `means` holds the rain and the normal, by region and day, and is 0 where nothing is known.
    """
    dates = pd.Series(days.astype("M8[D]").astype("M8[us]"))
    own_edges = edges_of(calendar_months(challenger, dates.min(), dates.max())) - days[0]
    rain, normal = means.astype(float)
    rain *= factors(effect, percent, len(rain))[:, month_names(dates, challenger)]
    so_far = np.pad(np.cumsum([rain - normal, normal], axis=2), ((0, 0), (0, 0), (1, 0)))
    weights = (normal > 0).sum(axis=1)  # a region counts by its days

    planted = f"{effect} {percent}%" if percent else NOTHING
    own_days = np.diff(own_edges).mean()
    lengths = own_days * (1 + SCANNED)
    first_days = -lengths * np.random.default_rng(0).random(len(lengths))
    wanted = abs(lengths / LUNATION_DAYS - 1) > NEAREST
    if planted not in DRAWN:
        wanted &= neighbours(lengths, own_days)
    calendars = [(str(challenger), own_days, own_edges)]
    for first, length in zip(first_days[wanted], lengths[wanted], strict=True):
        calendars.append((MOONLESS, length, np.arange(first, len(days) + length, length).round()))

    rows = []
    for calendar, length, edges in calendars:
        excess, normal = _by_year_and_name(so_far, edges) / length
        for model, learner in LEARNERS.items():
            skill = _skill(learner(excess, normal), excess, weights)
            rows.append((model, planted, calendar, length, skill))
    return pd.DataFrame(rows, columns=["model", "planted", "calendar", "days", "skill"])


def _daily_means(regions: Iterable[pd.DataFrame]) -> tuple[np.ndarray, np.ndarray]:
    """Every day from the first to the last, and the mean rain and normal by region and day."""
    means = [sums[["rain", "normal"]].div(sums["gauges"], axis="index") for sums in regions]
    days = np.arange(min(own.index[0] for own in means), max(own.index[-1] for own in means) + 1)
    filled = [own.reindex(days, fill_value=0).to_numpy("float32").T for own in means]
    return days, np.stack(filled, axis=1)


def _by_year_and_name(so_far: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Sums between the edges, from running sums by day. Empty months fill the last year."""
    edges = np.pad(edges, (0, -(len(edges) - 1) % MONTH_NAMES), "edge")
    sums = np.diff(so_far.take(edges.astype(int), axis=-1, mode="clip"))
    return sums.reshape(*sums.shape[:-1], -1, MONTH_NAMES)


def _before(values: np.ndarray, axis: int = 1) -> np.ndarray:
    """The sum over all earlier years."""
    return values.cumsum(axis=axis) - values


def _skill(forecast: np.ndarray, excess: np.ndarray, weights: np.ndarray) -> float:
    """The weighted mean of the regions' skills, 1 - squared error / that of the normal."""
    errors = ((forecast - excess) ** 2).sum(axis=(1, 2))
    reference_errors = (excess**2).sum(axis=(1, 2))
    scored = reference_errors > 0
    return 1 - np.average(errors[scored] / reference_errors[scored], weights=weights[scored])
