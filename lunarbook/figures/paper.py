"""Our versions of the paper's figures."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from lunarbook.pages.style import (
    CALENDAR_COLOURS,
    GREEN,
    INK,
    PURPLE,
    legend_on_top,
    log_if_wide,
    panels,
    titled,
)
from lunarbook.paper.protocol import LENGTHS
from lunarbook.rain.calendars import midpoints

SEED_RANGE = ("pi", 100)
MAPE_AXES = {"xlabel": "Forecast length (months)", "ylabel": "Test MAPE (%)", "xticks": LENGTHS}


def learning_curves(curves: pd.DataFrame) -> Figure:
    """Training loss by epoch: a panel for each network, a line for each calendar and seed."""
    figure, grid = panels(2, 2, height=4.8, sharex=True, sharey=True)
    for axes, (model, own) in zip(
        grid.flat, titled(curves).groupby("model", sort=False), strict=True
    ):
        for (calendar, _), run in own.groupby(["calendar", "seed"]):
            style = {"color": CALENDAR_COLOURS[calendar], "label": calendar, "linewidth": 1}
            axes.plot(run["epoch"], run["loss"], **style)
        axes.set(title=model, xlabel="Epoch", ylabel="Training MSE (scaled)")
        axes.set(ylim=(0, 3 * curves["loss"].median() or None))
        axes.label_outer()
    return legend_on_top(figure)


def against_observed(forecasts: pd.DataFrame) -> Figure:
    """One network's test forecasts of both kinds, with the range over its seeds."""
    figure, grid = panels(2, height=4.8, sharex=True, sharey=True)
    rows = titled(forecasts[forecasts["mode"] != "training"]).assign(date=midpoints)
    for axes, (calendar, own) in zip(grid, rows.groupby("calendar"), strict=True):
        observed = own.drop_duplicates("date")
        axes.plot(observed["date"], observed["actual_mm"], "o-", color=INK, ms=4, label="observed")
        style = {"hue": "mode", "style": "mode", "palette": [GREEN, PURPLE], "errorbar": SEED_RANGE}
        sns.lineplot(own, x="date", y="forecast_mm", ax=axes, **style)
        axes.set(title=calendar, xlabel="Middle of the month", ylabel="Rain (mm)")
        axes.label_outer()
    return legend_on_top(figure)


def calendars_by_network(scores: pd.DataFrame) -> Figure:
    """The paper's Figures 2 and 5: the two calendars, in a panel for each network."""
    figure, grid = panels(2, 2, height=5.4, sharex=True, sharey=True)
    style = {"hue": "calendar", "palette": CALENDAR_COLOURS, "style": "mode", "markers": True}
    rows = titled(scores)
    for axes, (model, own) in zip(grid.flat, rows.groupby("model", sort=False), strict=True):
        sns.lineplot(own, x="length", y="mape", errorbar=SEED_RANGE, ax=axes, **style)
        axes.set(title=model, **MAPE_AXES)
        log_if_wide(axes, scores["mape"])
        axes.label_outer()
    return legend_on_top(figure, without=("calendar", "mode"))


def networks_in_calendar(scores: pd.DataFrame) -> Figure:
    """The paper's Figures 3, 4, 6 and 7: one calendar's networks, in a panel for each mode."""
    figure, grid = panels(1, 2, height=3.3, sharey=True)
    style = {"hue": "model", "style": "model", "markers": True, "dashes": False}
    for axes, (mode, own) in zip(grid, scores.groupby("mode"), strict=True):
        sns.lineplot(own, x="length", y="mape", errorbar=SEED_RANGE, ax=axes, **style)
        axes.set(title=mode.capitalize(), **MAPE_AXES)
        log_if_wide(axes, scores["mape"])
        axes.label_outer()
    return legend_on_top(figure)


def bias_by_length(biases: pd.DataFrame) -> Figure:
    """Test MBE from each `source`, with its range over the networks."""
    figure, grid = panels(1, 2, height=3.3, sharey=True)
    style = {"hue": "source", "style": "source", "markers": True, "errorbar": ("pi", 100)}
    palette = [GREEN, PURPLE, INK][: biases["source"].nunique()]
    for axes, (calendar, own) in zip(grid, titled(biases).groupby("calendar"), strict=True):
        axes.axhline(0, color="0.6", linewidth=1)
        sns.lineplot(own, x="length", y="mbe", palette=palette, ax=axes, **style)
        axes.set(title=calendar, **MAPE_AXES | {"ylabel": "Test MBE (mm)"})
        axes.label_outer()
    return legend_on_top(figure)
