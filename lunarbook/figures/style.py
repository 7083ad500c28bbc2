"""The one style of all figures: colour-blind safe, with a fixed colour for each calendar."""

from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette("colorblind")
INK = "0.2"
CALENDAR_COLOURS = {"Gregorian": BLUE, "Hijri": RED}
WIDTH_INCHES = 8


def use_style() -> None:
    """Set the style for every later figure."""
    sns.set_theme(
        style="whitegrid",
        palette="colorblind",
        font_scale=0.9,
        rc={
            "figure.constrained_layout.use": True,
            "savefig.dpi": 130,
            "savefig.facecolor": "white",  # stays legible on a dark page
            "grid.color": "0.92",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "text.parse_math": False,  # a station's name may hold a dollar sign
        },
    )


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes."""
    return plt.subplots(rows, columns, figsize=(WIDTH_INCHES, height), **options)


def legend_on_top(figure: Figure, columns: int = 4) -> Figure:
    """Replace the panels' legends with one above them all."""
    entries = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if legend := axes.get_legend():
            legend.remove()
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
    return figure
