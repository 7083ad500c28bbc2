"""The paper's Figures 2 to 7, which the LSTM and GRU chapters draw and answer alike."""

import math
from itertools import cycle

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lunarbook.networks.design import title
from lunarbook.pages import style
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import say
from lunarbook.pages.words import listing, literal
from lunarbook.paper.protocol import LENGTHS, mape_by_calendar
from lunarbook.rain.calendars import calendar_title

LUNAR_WINS = (3, 4, 6, 12, 24)  # the lengths at which the paper's Hijri MAPE is the lower
COLOURS = {"green": style.GREEN, "pink": style.PURPLE, "orange": style.ORANGE, "grey": style.GREY}
COLOURS |= {"blue": style.BLUE, "black": style.INK}  # for networks that a reader adds
WHOLE_RANGE = ("pi", 100)


def draw_calendars(scores: pd.DataFrame, chapter: Chapter) -> tuple[Figure, str]:
    """Figures 2 and 5, and their key: the two calendars, in a panel for each network."""
    networks = _tested(scores, chapter).groupby("model", sort=False)
    rows = math.ceil(len(networks) / 2)
    figure, grid = style.panels(rows, 2, height=2.7 * rows, sharex=True, sharey=True)
    for axes, (model, own) in zip(grid.flat, networks, strict=False):
        _draw_mape(axes, own, hue="calendar", palette=[style.BLUE, style.RED], style="mode")
        axes.set(title=model)
    style.log_if_wide(grid.flat[0], networks.obj["mape"])
    key = (
        f"Gregorian months are blue and {chapter.rival} months orange. Solid lines are "
        f"one-step forecasts, and dashed ones recursive. {_bands(scores)}"
    )
    return style.legend_on_top(figure, without=("calendar", "mode")), key


def draw_networks(scores: pd.DataFrame, chapter: Chapter, calendar: str) -> tuple[Figure, str]:
    """Figures 3, 4, 6 and 7, and their key: one calendar, in a panel for each kind of forecast."""
    tested = _tested(scores[scores["calendar"] == calendar], chapter)
    colours = dict(zip(tested["model"].unique(), cycle(COLOURS)))
    palette = {model: COLOURS[colour] for model, colour in colours.items()}
    figure, grid = style.panels(1, 2, height=3.3, sharey=True)
    for axes, (mode, own) in zip(grid, tested.groupby("mode"), strict=True):
        _draw_mape(axes, own, hue="model", palette=palette, style="model", dashes=False)
        axes.set(title=mode.capitalize())
    style.log_if_wide(grid[0], tested["mape"])
    key = listing(f"{model} in {colour}" for model, colour in colours.items())
    return style.legend_on_top(figure), f"{key}. {_bands(scores)}"


def answer(scores: pd.DataFrame, chapter: Chapter, family: str) -> None:
    """Say where the challenger wins: with the networks, in the paper, and with no model at all."""
    networks, constant = scores.query("model != 'mean'"), scores.query("model == 'mean'")
    wins = _wins(networks, chapter)
    as_in_paper = wins == wins.index.isin(LUNAR_WINS)
    say(
        f"At {chapter.name}, under the paper's protocol, the {family} networks have a lower MAPE",
        f"in {literal(chapter.rival)} months at **{_lengths(wins)}** for one-step forecasts, and",
        f"at {_lengths(_wins(networks, chapter, 'recursive'))} for recursive ones. One step ahead,",
        f"we get the paper's direction at {_lengths(as_in_paper)}. A constant forecast, the mean",
        f"of the training months, favours {literal(chapter.rival)} months at",
        f"{_lengths(_wins(constant, chapter))}.",
    )


def _tested(scores: pd.DataFrame, chapter: Chapter) -> pd.DataFrame:
    """The networks' test scores, with the names that a legend shows."""
    rows = scores.query("model != 'mean' and mode != 'training'")
    return rows.assign(
        calendar=rows["calendar"].map(calendar_title),
        model=rows["model"].map(lambda model: title(model, chapter.settings.depth)),
    )


def _draw_mape(axes: Axes, scores: pd.DataFrame, **look: object) -> None:
    sns.lineplot(scores, x="length", y="mape", errorbar=WHOLE_RANGE, markers=True, ax=axes, **look)
    axes.set(xlabel="Forecast length (months)", ylabel="Test MAPE (%)", xticks=LENGTHS)
    axes.label_outer()


def _bands(scores: pd.DataFrame) -> str:
    seeds = scores["seed"].nunique()
    return f"Bands span {seeds} seeds." if seeds > 1 else "There is one seed."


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
