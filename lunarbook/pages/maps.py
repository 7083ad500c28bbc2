"""Maps, drawn from the bundled Natural Earth outlines."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from lunarbook.files import DATA
from lunarbook.pages.style import INK, RED, legend_on_top, panels
from lunarbook.rain.records import Station


def locator(station: Station) -> Figure:
    """One station on the globe and in its region."""
    figure, (world, region) = panels(1, 2, height=2.5, width_ratios=(5, 4))
    lat, lon = station.lat or 0, _east(station.lon or 0)
    land(world, (-180, 180), (-60, 85))
    land(region, (lon - 10, lon + 10), (lat - 6, lat + 6))
    for axes in (world, region):
        axes.plot(lon, lat, "o", color=RED, markeredgecolor="white", markersize=8)
    region.annotate(
        station.name[:30], (lon, lat), (0, -24), textcoords="offset points", ha="center"
    )
    return figure


def network_map(gauges: pd.DataFrame) -> Figure:
    """The stations of a study, by climate."""
    figure, axes = panels(height=3.6)
    gauges = gauges.assign(lon=_east(gauges["lon"])).sort_values("climate")
    lon, lat = gauges["lon"], gauges["lat"]
    land(axes, (lon.min() - 14, lon.max() + 14), (lat.min() - 8, lat.max() + 8))
    sns.scatterplot(gauges, x="lon", y="lat", hue="climate", style="climate", s=70, ax=axes)
    return legend_on_top(figure)


def _east(lon: Any) -> Any:
    return (lon + 180) % 360 - 180


def land(axes: Axes, lon: tuple[float, float], lat: tuple[float, float]) -> None:
    """Draw the land between two longitudes and two latitudes, for points to be plotted on."""
    outlines = pd.read_csv(DATA / "land.csv").groupby("shape")[["lon", "lat"]]
    shapes = [points.to_numpy() for _, points in outlines]
    axes.add_collection(PolyCollection(shapes, facecolor="0.9", edgecolor=INK, linewidth=0.25))
    axes.set(xlim=lon, ylim=lat, aspect=1, xlabel="Longitude (°E)", ylabel="Latitude (°N)")
