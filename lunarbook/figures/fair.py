"""Figures of the fair tests."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from lunarbook.fair.phase import LUNATION_DAYS
from lunarbook.fair.verdict import MARGIN
from lunarbook.pages.style import (
    BLUE,
    CALENDAR_COLOURS,
    GREEN,
    GREY,
    INK,
    PURPLE,
    RED,
    legend_on_top,
    log_if_wide,
    panels,
    titled,
)

GAP = "Hijri minus Gregorian MAPE (points)"
LINEAR_POINTS = 10
MAX_LABELS = 40


def sliding_gap(gaps: pd.Series) -> Figure:
    """Which calendar wins, by the date on which the record is made to end."""
    figure, axes = panels()
    for calendar, won in {"Hijri": gaps < 0, "Gregorian": gaps >= 0}.items():
        colour = CALENDAR_COLOURS[calendar]
        axes.vlines(gaps.index[won], 0, gaps[won], color=colour, label=f"{calendar} wins")
    axes.set_yscale("symlog", linthresh=LINEAR_POINTS)
    axes.set(xlabel="Last day of the record", ylabel=GAP)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return legend_on_top(figure)


def choices_removed(steps: pd.DataFrame) -> Figure:
    """The gap after each of the paper's choices is undone."""
    figure, axes = panels()
    rows = steps.replace({"model": {"lstm": "LSTM", "mean": "Training mean"}})
    axes.axvline(0, color=INK, linewidth=1)
    axes.set_xscale("symlog", linthresh=LINEAR_POINTS)
    style = {"dodge": True, "jitter": False, "size": 7, "palette": [GREEN, PURPLE]}
    sns.stripplot(rows, x="gap", y="step", hue="model", ax=axes, **style)
    axes.set(xlabel=f"{GAP}; left of 0, Hijri wins", ylabel="")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return legend_on_top(figure)


def skill_by_lead(scores: pd.DataFrame) -> Figure:
    """Each model's skill over the harmonic climatology, in a panel for each calendar."""
    figure, grid = panels(1, 2, height=3.8, sharey=True)
    rows = titled(scores[scores["season"] == "all"])
    for axes, (calendar, own) in zip(grid, rows.groupby("calendar"), strict=True):
        axes.axhline(0, color=INK, linewidth=1)
        sns.lineplot(own, x="lead", y="skill", hue="model", style="model", errorbar=None, ax=axes)
        axes.set(title=calendar, xlabel="Lead (months)", xticks=[1, 6, 12, 18, 24])
    grid[0].set(ylabel="MSE skill (0 = climatology)")
    return legend_on_top(figure)


def forest(gaps: pd.DataFrame, main: int = 0) -> Figure:
    """Gaps in skill with their intervals, labelled by the index. Row `main` stands out."""
    count = len(gaps)
    figure, axes = panels(height=1.3 + 0.25 * min(count, MAX_LABELS))
    rows = np.arange(count)
    colours = [RED if row == rows[main] else INK for row in rows]
    axes.axvspan(-MARGIN, MARGIN, color=BLUE, alpha=0.15, lw=0, label="Too small to matter")
    axes.axvline(0, color=INK, linewidth=1)
    thin = count > MAX_LABELS
    axes.hlines(rows, gaps["low"], gaps["high"], colours, linewidth=0.5 if thin else 1.8)
    axes.scatter(
        gaps["gap"], rows, [5 if thin and c == INK else 30 for c in colours], colours, zorder=3
    )
    labelled = rows[[main]] if thin else rows
    axes.set_yticks(labelled, [str(label)[:40] for label in gaps.index[labelled]])
    ends = gaps[["low", "high"]].abs().max(axis=1).fillna(gaps["gap"].abs()).fillna(0)
    reach = 1.1 * max(2 * MARGIN, min(ends.max(), 3 * ends.median()))
    axes.set(xlim=(-reach, reach), ylim=(count - 0.4 + 2 * thin, -0.6 - 2 * thin))
    axes.set(xlabel="← Gregorian better        Difference in skill        Hijri better →")
    return legend_on_top(figure)


def placebo_ranks(table: pd.DataFrame) -> Figure:
    """One model's results in every calendar, best at the top, under each protocol."""
    figure, grid = panels(1, 2, height=1.2 + 0.22 * len(table))
    measures = [
        ("paper_mape", True, "The paper's protocol", "Test MAPE (%), lower is better"),
        ("fair_skill", False, "The fair protocol", "Lead-1 skill, higher is better"),
    ]
    for axes, (column, ascending, name, label) in zip(grid, measures, strict=True):
        ranked = titled(table).dropna(subset=column).sort_values(column, ascending=ascending)
        colours = [CALENDAR_COLOURS.get(calendar, GREY) for calendar in ranked["calendar"]]
        axes.scatter(ranked[column], ranked["calendar"], 45, colours)
        axes.invert_yaxis()
        axes.set(title=name, xlabel=label)
    log_if_wide(grid[0], table["paper_mape"], "x")
    return figure


def by_phase(profile: pd.DataFrame) -> Figure:
    """Daily rain through the lunar month."""
    figure, axes = panels(height=3)
    axes.axhline(0, color=INK, linewidth=1)
    reach = 2 * profile["standard_error"]
    axes.errorbar(profile["day"], profile["anomaly"], reach, fmt="o", color=RED)
    phases = ["New moon", "First quarter", "Full moon", "Last quarter", "New moon"]
    axes.set_xticks(np.linspace(0, LUNATION_DAYS, len(phases)), phases)
    axes.set(ylabel="Rain above normal (% of mean)", xlabel="Phase of the Moon")
    return figure


def power(calibration: pd.DataFrame) -> Figure:
    """How often each test finds a planted effect."""
    figure, grid = panels(1, 2, height=3, sharey=True)
    for axes, (test, own) in zip(grid, calibration.groupby("test", sort=False), strict=True):
        axes.axhline(5, color=INK, linestyle=":", label="5%, the nominal rate of false alarms")
        axes.plot(own["planted"], own["found"], "o-", color=GREEN)
        axes.set(title=f"The {test} test", xlabel="Planted effect (% of rain)", ylim=(-4, 104))
    grid[0].set(ylabel="Found in (% of records)")
    return legend_on_top(figure)
