"""Pictures of a record and of its way into a network."""

import calendar as names
from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lunarbook.networks.series import MinMax
from lunarbook.pages.style import (
    BLUE,
    CALENDAR_COLOURS,
    GREY,
    INK,
    ORANGE,
    RED,
    legend_on_top,
    panels,
    titled,
)
from lunarbook.paper.protocol import Split
from lunarbook.rain.calendars import calendar_months, midpoints


def drift(first: pd.Timestamp, last: pd.Timestamp) -> Figure:
    """The day of the solar year on which each Hijri month starts."""
    figure, axes = panels()
    months = calendar_months("hijri", first, last)
    year, day = months["start"].dt.year, months["start"].dt.day_of_year
    ramadan = months["label"].str.startswith("Ramadan")
    axes.scatter(year[~ramadan], day[~ramadan], s=8, color=GREY, label="Other Hijri months")
    axes.scatter(year[ramadan], day[ramadan], s=30, color=RED, label="Ramadan")
    firsts = pd.date_range("2001", periods=12, freq="MS")
    axes.set_yticks(firsts.day_of_year, [f"1 {name}" for name in names.month_abbr[1:]])
    axes.set(xlabel="Year", ylabel="First day of the Hijri month")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return legend_on_top(figure)


def series(months: pd.DataFrame) -> Figure:
    """Each calendar's monthly totals."""
    figure, grid = panels(2, height=4.2, sharex=True, sharey=True)
    for axes, (calendar, own) in zip(grid, titled(months).groupby("calendar"), strict=True):
        axes.plot(midpoints(own), own["rain_mm"], color=CALENDAR_COLOURS[calendar], linewidth=0.9)
        axes.set(title=f"{calendar}: {len(own):,} months", ylabel="Rain (mm)")
    grid[-1].set(xlabel="Year")
    return figure


def spectrum(table: pd.DataFrame) -> Figure:
    """The variance that a wave explains, over all periods and then close to a year."""
    figure, grid = panels(1, 2, sharey=True, width_ratios=(3, 2))
    for axes, periods in zip(grid, [(2, 24), (11.2, 13.3)], strict=True):
        for calendar, own in titled(table).groupby("calendar"):
            axes.plot(own["period"], own["explained"], c=CALENDAR_COLOURS[calendar], label=calendar)
        axes.set(xlim=periods, xlabel="Period (months of each calendar)")
    grid[0].set(ylabel="Variance explained (%)", xticks=range(2, 25, 2))
    return legend_on_top(figure)


def coverage(months: pd.DataFrame) -> Figure:
    """The share of each Gregorian month's days that were observed."""
    figure, axes = panels(height=3.2)
    dates = months["start"].dt
    share = (100 * months["days_observed"] / months["days"]).groupby([dates.month, dates.year])
    grid = share.first().unstack().reindex(range(1, 13)).set_axis(names.month_abbr[1:])
    bar = {"label": "Days observed (%)"}
    sns.heatmap(grid, vmin=0, vmax=100, cmap="cividis_r", cbar_kws=bar, yticklabels=True, ax=axes)
    axes.set(xlabel="Year", ylabel="")
    axes.grid(False)
    return figure


def held_out(splits: Sequence[Split]) -> Figure:
    """The dates that each split trains and tests on."""
    figure, axes = panels()
    lengths = list(dict.fromkeys(split.length for split in splits))
    last = max(split.months["end"].iloc[-1] for split in splits)
    left = last - pd.DateOffset(months=36)
    for split in splits:
        calendar = split.calendar.capitalize()
        row = lengths.index(split.length) + (0.2 if calendar == "Hijri" else -0.2)
        test = split.months.tail(split.tested)
        axes.hlines(row, left, test["start"].iloc[0], color="0.8", linewidth=7, label="Training")
        style = {"color": CALENDAR_COLOURS[calendar], "label": f"{calendar} test months"}
        axes.hlines(row, test["start"].iloc[0], test["end"].iloc[-1], linewidth=7, **style)
    axes.set_yticks(range(len(lengths)), map(str, lengths))
    axes.set(xlim=(left, None), xlabel="Date", ylabel="Forecast length (months)")
    axes.invert_yaxis()
    axes.tick_params("x", labelsize="small")
    return legend_on_top(figure)


def scaling(months: pd.DataFrame, scaler: MinMax) -> Figure:
    """One series, against an axis in millimetres and a scaled one."""
    figure, axes = panels(height=2.8)
    axes.plot(midpoints(months), months["rain_mm"], color=BLUE, linewidth=0.9)
    for edge in scaler.restore(np.array([0, 1])):
        axes.axhline(edge, color=INK, linestyle=":", linewidth=1)
    axes.secondary_yaxis("right", (scaler.scale, scaler.restore)).set_ylabel("Scaled (0 to 1)")
    axes.set(xlabel="Year", ylabel="Rain (mm)")
    return figure


def first_windows(scaled: np.ndarray, lags: int) -> Figure:
    """The first three examples that a network learns from."""
    figure, grid = panels(3, height=3.8, sharex=True, sharey=True)
    shown = scaled[: lags + 6]
    month = np.arange(1, len(shown) + 1)
    for first, axes in enumerate(grid):
        inputs, target = slice(first, first + lags), slice(first + lags, first + lags + 1)
        axes.bar(month, shown, color="0.88", label="Not used")
        axes.bar(month[inputs], shown[inputs], color=BLUE, label="Inputs")
        axes.bar(month[target], shown[target], color=ORANGE, label="Target")
        axes.set(ylabel=f"Window {first + 1}")
    grid[-1].set(xlabel="Month of the series")
    grid[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supylabel("Scaled rain (0 to 1)", fontsize="medium")
    return legend_on_top(figure)
