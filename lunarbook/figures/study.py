"""Figures across stations."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from lunarbook.pages.style import CALENDAR_COLOURS, GREY, INK, RED, legend_on_top, panels, titled
from lunarbook.rain.seasons import SEASONS


def crowns(wins: pd.DataFrame) -> Figure:
    """The percentage of the paper's comparisons in which each calendar beats the Gregorian."""
    figure, axes = panels(height=1.2 + 0.22 * len(wins))
    ranked = titled(wins).sort_values("percent")
    colours = [RED if calendar == "Hijri" else GREY for calendar in ranked["calendar"]]
    axes.barh(ranked["calendar"], ranked["percent"], color=colours)
    axes.axvline(50, color=INK, linestyle=":")
    axes.set(xlim=(0, 100), xlabel="Comparisons won against the Gregorian calendar (%)")
    return figure


def skill_by_model(scores: pd.DataFrame) -> Figure:
    """Each station's lead-1 skill, by model and calendar."""
    figure, axes = panels(height=1.3 + 0.5 * scores["model"].nunique())
    axes.axvline(0, color=INK, linewidth=1)
    rows = titled(scores).assign(skill=scores["skill"].clip(lower=-1))
    style = {"palette": CALENDAR_COLOURS, "dodge": True, "jitter": False, "alpha": 0.6}
    sns.stripplot(rows, x="skill", y="model", hue="calendar", ax=axes, **style)
    axes.set(xlabel="Lead-1 MSE skill (0 = climatology)", ylabel="")
    return legend_on_top(figure)


def outlook_by_climate(skills: pd.DataFrame) -> Figure:
    """Each station's lead-1 outlook skill by season, in a panel for each climate."""
    climates = skills.groupby("climate")
    figure, grid = panels(1, len(climates), sharey=True, squeeze=False)
    for axes, (climate, own) in zip(grid.flat, climates, strict=True):
        axes.axhline(0, color=INK, linewidth=1)
        style = {"x": "season", "y": "skill", "order": ["all", *SEASONS], "ax": axes}
        sns.stripplot(own, color=GREY, jitter=False, alpha=0.7, **style)
        bar = {"color": RED, "ls": "", "marker": "_", "ms": 14, "zorder": 5}
        sns.pointplot(own, estimator="median", errorbar=None, **bar, **style)
        title = f"{climate.capitalize()}\nn = {own['station'].nunique()}"
        axes.set_title(title, fontsize="medium")
        axes.set(xlabel="", ylabel="Lead-1 CRPS skill")
        axes.tick_params("x", rotation=90)
    return figure
