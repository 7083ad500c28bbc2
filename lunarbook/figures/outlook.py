"""Figures of the outlook and of its verification."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from seaborn import light_palette

from lunarbook.outlook.verification import EVENTS
from lunarbook.pages.style import BLUE, GREEN, GREY, INK, ORANGE, legend_on_top, panels
from lunarbook.rain.seasons import SEASONS

TITLES = {"all": "All year"} | {season: season for season in SEASONS}
MODELS = {"outlook": "Outlook with indices", "outlook-no-indices": "Outlook without indices"}
MODELS |= {"smooth": "Smooth climatology", "chronos-2": "Chronos-2", "autoets": "AutoETS"}
MODELS |= {"lstm": "LSTM", "gru": "GRU"}
MIN_MONTHS_IN_BIN = 8


def fan(outlook: pd.DataFrame) -> Figure:
    """The quantiles of the coming months, over the normal range."""
    figure, axes = panels(height=4.2)
    lead, shades = outlook["lead"], light_palette(BLUE, 9)
    for width, shade in zip((90, 80, 50), shades[1:4], strict=True):
        low, high = outlook[f"q{50 - width // 2:02d}"], outlook[f"q{50 + width // 2}"]
        axes.fill_between(lead, low, high, color=shade, linewidth=0, label=f"{width}% range")
    low, high = outlook["lower_tercile_mm"], outlook["upper_tercile_mm"]
    axes.bar(lead, high - low, 0.4, low, fill=False, edgecolor=INK, label="Normal range")
    axes.plot(lead, outlook["forecast_mm"], "o-", color=BLUE, label="Median", clip_on=False)
    axes.set_xticks(lead, outlook["label"], rotation=35, ha="right", rotation_mode="anchor")
    axes.set(ylabel="Rain (mm a month)", ylim=(0, max(1, 1.05 * outlook["q95"].max())))
    return legend_on_top(figure, 5)


def scores_by_lead(scores: pd.DataFrame) -> Figure:
    """Skill and coverage by lead, with a column of panels for each season."""
    figure, grid = panels(3, len(TITLES), height=5.6, sharex=True, sharey="row")
    measures = {"skill": "CRPS skill", "tercile_skill": "Tercile skill", "coverage": "Coverage"}
    for row, (name, label), neutral in zip(grid, measures.items(), (0, 0, 0.8), strict=True):
        row[0].set_ylabel(label)
        for axes, season in zip(row, TITLES, strict=True):
            own = scores[scores["season"] == season]
            axes.axhline(neutral, color=INK, linewidth=0.8)
            band = own["lead"], own[f"{name}_low"], own[f"{name}_high"]
            axes.fill_between(*band, color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(own["lead"], own[name], ".-", color=BLUE)
    for axes, title in zip(grid[0], TITLES.values(), strict=True):
        axes.set(title=title, xticks=[1, 3, 6, 9, 12])
    grid[2, 0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.supxlabel("Lead (months)", fontsize="medium")
    return figure


def reliability(table: pd.DataFrame) -> Figure:
    """How often events came, against the chance that they were given."""
    figure, grid = panels(2, len(TITLES), height=4, sharex=True, sharey=True)
    for row, (leads, at_lead) in zip(grid, table.groupby("leads"), strict=True):
        row[0].set_ylabel(leads)
        shown = at_lead[at_lead["months"] >= MIN_MONTHS_IN_BIN].set_index(["season", "event"])
        for axes, season in zip(row, TITLES, strict=True):
            axes.axline((0, 0), slope=1, color=INK, linewidth=0.8)
            for event, colour, marker in zip(EVENTS, (ORANGE, BLUE, GREEN), "v^o", strict=True):
                own = 100 * shown[shown.index.isin([(season, event)])].select_dtypes(float)
                if len(own):
                    axes.vlines(own["chance"], own["came_low"], own["came_high"], colour, alpha=0.4)
                    axes.plot(own["chance"], own["came"], marker, color=colour, ms=4, label=event)
    for axes, title in zip(grid[0], TITLES.values(), strict=True):
        axes.set(title=title, xlim=(-4, 104), ylim=(-4, 104), xticks=[0, 50, 100])
    figure.supxlabel("Chance given (%)", fontsize="medium")
    figure.supylabel("How often it came (%)", fontsize="medium")
    return legend_on_top(figure)


def what_indices_add(skill: pd.DataFrame) -> Figure:
    """Each station's lead-1 skill, from a table with a column for each model."""
    figure, axes = panels(height=5.2)
    skill = skill.sort_values("outlook")
    names = skill.index.str.replace("_", " ").str.title()
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.hlines(names, skill["outlook-no-indices"], skill["outlook"], BLUE, alpha=0.4)
    axes.plot(skill["chronos-2"], names, "x", color=ORANGE, label=MODELS["chronos-2"])
    axes.plot(skill["smooth"], names, "|", color=GREY, ms=10, mew=2, label=MODELS["smooth"])
    for model, fill in (("outlook-no-indices", "white"), ("outlook", BLUE)):
        axes.plot(skill[model], names, "o", color=BLUE, mfc=fill, label=MODELS[model])
    axes.set(
        xlabel="CRPS skill at lead 1, against the same month of the 30 years before", ymargin=0.03
    )
    return legend_on_top(figure)
