"""The challenger among hundreds of calendars with no Moon in them, each of one month length.

A region's gauges are averaged by day. Two cheap learners forecast that rain in the months of
every calendar, from earlier years only, and the challenger's skill is ranked among its neighbours'.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from lunarbook.fair.moon import LEVEL, in_means
from lunarbook.fair.planting import EFFECTS, MONTH_NAMES, REGIONAL, factors, month_names
from lunarbook.fair.verdict import groups_of
from lunarbook.rain.calendars import Calendar, calendar_months, day_numbers, edges_of
from lunarbook.rain.climate import MAX_HARMONICS, waves
from lunarbook.rain.crescent import LUNATION_DAYS
from lunarbook.running.runner import run
from lunarbook.settings import Settings

TABLES = {
    "ranks": ["group", "model", "planted", "calendars", "rank", "p_value"],
    "ranks_power": ["group", "model", "effect", "percent", "p_value", "found"],
    "lengths": ["group", "model", "planted", "calendar", "days", "skill"],
}
# The rule for neighbours. Lengths are in shares of the challenger's mean month.
SCANNED = np.arange(-312, 313) / 6000  # about the lunar month, this is 28 to 31 days
NEAREST, FARTHEST = 0.0008, 0.02  # nearer ones would slip by less than a month in a century

NOTHING, MOONLESS = "none", "moonless"
PERCENTS, QUICK_PERCENTS = (1, 2, 5, 10, 20, 40), (5,)
DRAWN = ((NOTHING, 0), (REGIONAL, 5))  # these get all the lengths, and the rest only neighbours
HOSTS = np.array([-0.03, -0.02, -0.01, 0.01, 0.02])  # lengths, as above, in which power is counted
FIRST_NORMAL_DAYS = 3 * 365
# A learner starts as if it had seen so many days or months of normal rain.
WAVE_PRIOR_DAYS, WORLD_PRIOR_MONTHS, REGION_PRIOR_MONTHS, LAG_PRIOR_MONTHS = 30, 1000, 150, 100


def daily_normals(rain: pd.Series) -> pd.DataFrame:
    """Each observed day's `rain` and its `normal`, as multiples of the gauge's mean.

    The normal is a harmonic climatology of earlier years, so the first years have no rows.
    """
    rain = rain.dropna()
    share, days = in_means(rain), day_numbers(rain.index)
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
    from_own = abs(days / own_days - 1).round(6)  # so that no rounding error decides at the edge
    from_moon = abs(days / LUNATION_DAYS - 1)
    return (from_own <= FARTHEST) & (from_own > NEAREST) & (from_moon > NEAREST)


def rank_among_neighbours(moonless: pd.DataFrame, days: float, skill: float) -> dict[str, float]:
    """A calendar's rank among the `moonless` rows, by its skill above their sloping baseline."""
    near = moonless[neighbours(moonless["days"].to_numpy(), days)]
    all_days, skills = np.append(days, near["days"]), np.append(skill, near["skill"])
    baseline = np.polynomial.Polynomial.fit(all_days, skills, deg=1)
    above = skills - baseline(all_days)
    rank = int((above >= above[0]).sum())
    return {"calendars": len(above), "rank": rank, "p_value": rank / len(above)}


def rank_tables(
    parts: Iterable[tuple[str, pd.DataFrame]], gauges: pd.DataFrame, settings: Settings
) -> dict[str, pd.DataFrame]:
    """The `TABLES`, from each gauge's id and `daily_normals`, and its region, country and `lat`."""
    sums: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for station, days in parts:
        region, country, lat = gauges.loc[station, ["region", "country", "lat"]]
        for group in groups_of(country, lat):
            so_far = sums[group].get(region, pd.DataFrame())
            sums[group][region] = days.assign(gauges=1).add(so_far, fill_value=0)
    percents = QUICK_PERCENTS if settings.effort == "quick" else PERCENTS
    groups = {group: _daily_means(regions.values()) for group, regions in sums.items()}
    cases = list(product(groups, [(NOTHING, 0), *product(EFFECTS, percents)]))
    jobs = [partial(_planting, *groups[group], settings.challenger, *how) for group, how in cases]

    lengths, ranks, power = [], [], []
    for (group, (effect, percent)), (own, *hosts) in zip(
        cases, run(jobs, settings.scheduler), strict=True
    ):
        planted = f"{effect} {percent}%" if percent else NOTHING
        for model in LEARNERS:
            key = {"group": group, "model": model}
            rank = _rank_of_first(own, model)
            ranks.append(key | {"planted": planted} | rank)
            if (effect, percent) in DRAWN:
                curve = {"calendar": own["calendar"], "days": own["days"], "skill": own[model]}
                lengths.append(pd.DataFrame(key | {"planted": planted} | curve))
            if hosts:
                found = np.mean([_rank_of_first(host, model)["p_value"] <= LEVEL for host in hosts])
                power.append([group, model, effect, percent, rank["p_value"], found])
    return {
        "ranks": pd.DataFrame(ranks),
        "ranks_power": pd.DataFrame(power, columns=TABLES["ranks_power"]),
        "lengths": pd.concat(lengths),
    }


def scan(
    days: np.ndarray, means: np.ndarray, calendar: str, effect: str, percent: int, whole: bool
) -> pd.DataFrame:
    """Each learner's skill in a calendar's months, then in those of its moonless neighbours.

    `means` holds the rain and the normal, by region and day, and is 0 where nothing is known.
    The effect is planted in the calendar's months. A `whole` scan goes beyond the neighbours.
    """
    dates = _dates(days)
    rain, normal = means.astype(float)
    rain *= factors(effect, percent, len(rain))[:, month_names(dates, calendar)]
    so_far = np.pad(np.cumsum([rain - normal, normal], axis=2), ((0, 0), (0, 0), (1, 0)))
    weights = (normal > 0).sum(axis=1)  # a region counts by its days

    own_edges = edges_of(calendar_months(calendar, dates.min(), dates.max()))
    own_days = np.diff(own_edges).mean()
    lengths = own_days * (1 + SCANNED)
    first_days = days[0] - lengths * np.random.default_rng(0).random(len(lengths))
    wanted = abs(lengths / LUNATION_DAYS - 1) > NEAREST if whole else neighbours(lengths, own_days)
    calendars = [(str(calendar), own_days, own_edges)]
    for first, length in zip(first_days[wanted], lengths[wanted], strict=True):
        calendars.append((MOONLESS, length, _even_edges(first, days[-1], length)))

    rows = []
    for name, length, edges in calendars:
        excess, normal = _by_year_and_name(so_far, edges - days[0]) / length
        skills = [_skill(learner(excess, normal), excess, weights) for learner in LEARNERS.values()]
        rows.append((name, length, *skills))
    return pd.DataFrame(rows, columns=["calendar", "days", *LEARNERS])


def _planting(
    days: np.ndarray, means: np.ndarray, challenger: str, effect: str, percent: int
) -> list[pd.DataFrame]:
    """The scan with an effect in the challenger's months, then with it in each host's.

    A challenger that ranks high by luck would seem to show the faintest effect. So how often an
    effect is found is counted in moonless hosts.
    """
    scans = [scan(days, means, challenger, effect, percent, (effect, percent) in DRAWN)]
    for length in scans[0]["days"].iloc[0] * (1 + HOSTS) if percent else ():
        host = Calendar(MOONLESS, _dates(_even_edges(days[0], days[-1], length)))
        scans.append(scan(days, means, host, effect, percent, whole=False))
    return scans


def _rank_of_first(scanned: pd.DataFrame, model: str) -> dict[str, float]:
    rows = scanned.rename(columns={model: "skill"})
    return rank_among_neighbours(rows.iloc[1:], rows["days"].iloc[0], rows["skill"].iloc[0])


def _dates(days: np.ndarray) -> pd.Series:
    return pd.Series(days.astype("M8[D]").astype("M8[us]"))


def _even_edges(first: float, last: float, length: float) -> np.ndarray:
    """The first days of months of one mean length, through that of the month after `last`."""
    return np.arange(first, last + 1 + length, length).round().astype(int)


def _daily_means(regions: Iterable[pd.DataFrame]) -> tuple[np.ndarray, np.ndarray]:
    """Every day from the first to the last, and the mean rain and normal by region and day."""
    means = [sums[["rain", "normal"]].div(sums["gauges"], axis="index") for sums in regions]
    days = np.arange(min(own.index[0] for own in means), max(own.index[-1] for own in means) + 1)
    filled = [own.reindex(days, fill_value=0).to_numpy("float32").T for own in means]
    return days, np.stack(filled, axis=1)


def _by_year_and_name(so_far: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Sums between the edges, from running sums by day. Empty months fill the last year."""
    edges = np.pad(edges, (0, -(len(edges) - 1) % MONTH_NAMES), "edge")
    sums = np.diff(so_far.take(edges, axis=-1, mode="clip"))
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
