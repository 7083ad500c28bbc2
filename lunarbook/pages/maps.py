"""Maps, drawn from the bundled Natural Earth outlines."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from lunarbook.files import DATA
from lunarbook.pages.style import INK


def land(axes: Axes, lon: tuple[float, float], lat: tuple[float, float]) -> None:
    """Draw the land between two longitudes and two latitudes, for points to be plotted on."""
    outlines = pd.read_csv(DATA / "land.csv").groupby("shape")[["lon", "lat"]]
    shapes = [points.to_numpy() for _, points in outlines]
    axes.add_collection(PolyCollection(shapes, facecolor="0.9", edgecolor=INK, linewidth=0.25))
    axes.set(xlim=lon, ylim=lat, aspect=1, xlabel="Longitude (°E)", ylabel="Latitude (°N)")
