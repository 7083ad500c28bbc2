"""The one style of all figures and maps, in colours that are safe for colour-blind readers."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from lunarbook.files import DATA

BLUE, ORANGE, GREEN, RED, PURPLE, _, _, GREY = sns.color_palette("colorblind", 8)
INK = "0.2"
WIDTH_INCHES = 8


def use_style() -> None:
    """Set the style for every later figure."""
    sns.set_theme(
        style="whitegrid",
        palette="colorblind",
        font_scale=0.9,
        rc={
            "figure.constrained_layout.use": True,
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


def legend_on_top(figure: Figure, columns: int = 4, without: tuple[str, ...] = ()) -> Figure:
    """Replace the panels' legends with one above them all."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= {k: v for k, v in zip(labels, handles, strict=True) if k not in without}
        if legend := axes.get_legend():
            legend.remove()
    figure.legend(entries.values(), list(entries), loc="outside upper center", ncols=columns)
    return figure


def log_if_wide(axes: Axes, values: pd.Series, side: str = "y") -> None:
    """Use a log scale where a few huge values would flatten the rest, as MAPE's often do."""
    positive = values[values > 0]
    if len(positive) and positive.max() > 15 * positive.min():
        axes.set(**{f"{side}scale": "log"})
        axis = getattr(axes, f"{side}axis")
        if positive.max() < 300 * positive.min():
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set(major_formatter="{x:,.10g}", minor_formatter=NullFormatter())


def land(axes: Axes, lon: tuple[float, float], lat: tuple[float, float]) -> None:
    """Draw Natural Earth's land between two longitudes and two latitudes, to plot points on."""
    outlines = pd.read_csv(DATA / "land.csv").groupby("shape")[["lon", "lat"]]
    shapes = [points.to_numpy() for _, points in outlines]
    axes.add_collection(PolyCollection(shapes, facecolor="0.9", edgecolor=INK, linewidth=0.25))
    axes.set(xlim=lon, ylim=lat, aspect=1, xlabel="Longitude (°E)", ylabel="Latitude (°N)")
