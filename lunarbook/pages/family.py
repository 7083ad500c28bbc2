"""The paper's Figures 2 to 7, which the LSTM and GRU chapters draw and discuss alike."""

import math
from collections.abc import Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lunarbook.networks.design import title
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import listing, literal, say
from lunarbook.pages.style import BLUE, RED, legend_on_top, log_if_wide, panels
from lunarbook.paper.protocol import LENGTHS, mape_by_calendar
from lunarbook.rain.calendars import calendar_title

LUNAR_WINS = (3, 4, 6, 12, 24)  # the lengths at which the paper's Hijri MAPE is the lower
WHOLE_RANGE = ("pi", 100)


def draw_calendars(scores: pd.DataFrame, chapter: Chapter) -> Figure:
    """Figures 2 and 5: the two calendars, in a panel for each network."""
    networks = _tested(scores, chapter).groupby("model", sort=False)
    rows = math.ceil(len(networks) / 2)
    figure, grid = panels(rows, 2, height=2.7 * rows, sharex=True, sharey=True)
    for axes, (model, own) in zip(grid.flat, networks, strict=False):
        _draw_mape(axes, own, hue="calendar", palette=[BLUE, RED], style="mode")
        axes.set(title=model)
    log_if_wide(grid.flat[0], networks.obj["mape"])
    return legend_on_top(figure, without=("calendar", "mode"))


def draw_networks(scores: pd.DataFrame, chapter: Chapter, calendar: str) -> Figure:
    """Figures 3, 4, 6 and 7: one calendar's networks, in a panel for each kind of forecast."""
    tested = _tested(scores[scores["calendar"] == calendar], chapter)
    figure, grid = panels(1, 2, height=3.3, sharey=True)
    for axes, (mode, own) in zip(grid, tested.groupby("mode"), strict=True):
        _draw_mape(axes, own, hue="model", style="model", dashes=False)
        axes.set(title=mode.capitalize())
    log_if_wide(grid[0], tested["mape"])
    return legend_on_top(figure)


def discuss_calendars(scores: pd.DataFrame, chapter: Chapter) -> None:
    """Say at which lengths the challenger wins, and whether it did in the paper."""
    wins = _wins(scores.query("model != 'mean'"), chapter)
    as_in_paper = wins == wins.index.isin(LUNAR_WINS)
    unscored = [length for length in LENGTHS if length not in wins.index]
    parts = [
        f"Averaged over networks and seeds, our one-step MAPE is lower in {_challenger(chapter)}",
        f"months at {_lengths(wins)}. We **agree** with the paper at {_lengths(as_in_paper)},",
        f"and **disagree** at {_lengths(~as_in_paper)}.",
    ]
    if unscored:
        parts.append(f"At {listing(unscored)}, a calendar has only months of 0 mm, and so no MAPE.")
    say(*parts)


def discuss_lengths(scores: pd.DataFrame, calendar: str, papers_best: Sequence[int]) -> None:
    """Say at which lengths MAPE is lowest and highest, and whether it was in the paper."""
    mape = mape_by_calendar(scores.query("model != 'mean'"), ["length"])[calendar].dropna()
    if mape.empty:
        say("No test month had rain, so there is no MAPE to compare.")
        return
    best, worst = mape.idxmin(), mape.idxmax()
    say(
        f"Averaged over networks and seeds, our one-step MAPE is lowest at length {best}",
        f"({mape[best]:,.0f}%), which {_verb(best in papers_best)} with the paper. It is highest",
        f"at length {worst} ({mape[worst]:,.0f}%), which {_verb(worst == max(LENGTHS))}.",
    )


def answer(scores: pd.DataFrame, chapter: Chapter, family: str) -> None:
    """Say where the challenger wins: with the networks, and with no model at all."""
    networks, constant = scores.query("model != 'mean'"), scores.query("model == 'mean'")
    say(
        f"At {chapter.name}, under the paper's protocol, the {family} networks have a lower MAPE",
        f"in {_challenger(chapter)} months at **{_lengths(_wins(networks, chapter))}** for",
        f"one-step forecasts, and at {_lengths(_wins(networks, chapter, 'recursive'))} for",
        "recursive ones. A constant forecast, the mean of the training months, favours them at",
        f"{_lengths(_wins(constant, chapter))}.",
    )


def _tested(scores: pd.DataFrame, chapter: Chapter) -> pd.DataFrame:
    """The networks' test scores, with the names that a legend shows."""
    rows = scores.query("model != 'mean' and mode != 'training'")
    return rows.assign(
        calendar=rows["calendar"].map(calendar_title),
        model=rows["model"].map(lambda model: title(model, chapter.settings.depth)),
    )


def _draw_mape(axes: Axes, scores: pd.DataFrame, **style: object) -> None:
    sns.lineplot(scores, x="length", y="mape", errorbar=WHOLE_RANGE, markers=True, ax=axes, **style)
    axes.set(xlabel="Forecast length (months)", ylabel="Test MAPE (%)", xticks=LENGTHS)
    axes.label_outer()


def _wins(scores: pd.DataFrame, chapter: Chapter, mode: str = "one-step") -> pd.Series:
    """Whether the challenger has the lower mean MAPE, at each length that both can score."""
    mape = mape_by_calendar(scores, ["length"], mode).dropna()
    return mape[chapter.settings.challenger] < mape["gregorian"]


def _lengths(chosen: pd.Series) -> str:
    lengths = chosen.index[chosen]
    if len(lengths) == 0:
        return "no length"
    if len(lengths) == len(LENGTHS):
        return "every length"
    return f"{'length' if len(lengths) == 1 else 'lengths'} {listing(lengths)}"


def _challenger(chapter: Chapter) -> str:
    return literal(calendar_title(chapter.settings.challenger))


def _verb(agrees: bool) -> str:
    return "**agrees**" if agrees else "**disagrees**"
