# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A bulletin to send out
#
# This notebook writes one page and one CSV, for one gauge or a list of them: what fell last month,
# what may fall next, and how far such outlooks could be trusted before. `lunarbook bulletin` runs
# it, and [the manual](../book/manual/bulletin.md) explains the result.

# %% tags=["parameters"]
station = "bogor"  # one gauge, or a list with the columns id and file
folder = "bulletin"  # where index.html and outlook.csv go
language = "en"  # or id
issued = None  # the day of issue, such as "2022-09-01"; None is today
calendar = "gregorian"  # or hijri-indonesia, to ask about Ramadan
indices = "none"  # the ocean indices: noaa (a download), none, a file or a folder
threshold = None  # also give the chance of more than this many mm in a month
name = None  # the gauge's or the region's name, for the title

# %%
from lunarbook import Parameters
from lunarbook.outlook import day_of_issue, load_indices, warn_if_late
from lunarbook.outlook.bulletin import notes_taken, study_gauges
from lunarbook.pages import given_in

given = given_in(globals())
given.pop("folder", None)
settings = Parameters(**given)

with notes_taken() as notes:
    oceans = load_indices(indices)
    if oceans is not None:
        warn_if_late(oceans, day_of_issue(settings.issued))
gauges = study_gauges(settings, oceans)
{gauge.id: gauge.problem for gauge in gauges if gauge.problem}

# %% [markdown]
# ## Last month, and the lean of the next three

# %%
from lunarbook.outlook.bulletin import outlook_csv, overview, track_record

facts = overview(gauges)
facts[["name", "mm", "percent_of_normal", "class", "spi_3", "lean"]].round(2)

# %% [markdown]
# ## How past outlooks did at these gauges

# %%
track_record(gauges).round(3)

# %% [markdown]
# ## The maps
#
# A gauge's number is that of its rows in the page's tables. Shapes repeat the colours, for a
# printer without any.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt

from lunarbook.outlook.bulletin import Words
from lunarbook.pages import INK, land, legend_on_top, use_style

DRY, USUAL, WET, UNKNOWN = ("v", "#f0a848"), ("o", "#fbfbe8"), ("^", "#7fc1e8"), ("s", "0.75")
MARKS = {
    "class": {"below": DRY, "normal": USUAL, "above": WET, "unknown": UNKNOWN},
    "lean": {"drier": DRY, "as_usual": USUAL, "wetter": WET, "unknown": UNKNOWN},
}
MIN_REACH = 1.5  # degrees from the map's middle to its side, or more for a lone gauge
words = Words(language)
placed = facts.dropna(subset=["lat", "lon"])
placed = placed.assign(lon=(placed["lon"] + 180) % 360 - 180)


def gauge_map(column):
    figure, axes = plt.subplots(figsize=(4, 3.5))
    low, high = placed[["lon", "lat"]].min(), placed[["lon", "lat"]].max()
    (x, y), (width, height) = (low + high) / 2, high - low
    reach = max(0.6 * width, 0.8 * height, MIN_REACH * (1 if len(placed) > 1 else 3))
    south, north = max(y - 0.75 * reach, -90), min(y + 0.75 * reach, 90)
    land(axes, (x - reach, x + reach), (south, north))
    for kind, (marker, colour) in MARKS[column].items():
        own = placed[placed[column] == kind]
        if len(own):
            look = {"marker": marker, "c": colour, "edgecolors": INK, "linewidths": 0.6}
            axes.scatter(own["lon"], own["lat"], 70, label=words(kind), zorder=2, **look)
    for number, gauge in placed.iterrows():
        right, up = placed["lon"] - gauge["lon"], placed["lat"] - gauge["lat"]
        crowded = ((right > 0) & (right < reach / 6) & (up.abs() < reach / 10)).any()
        beside = {"xytext": (-5, 3), "ha": "right"} if crowded else {"xytext": (5, 3)}
        beside |= {"textcoords": "offset points", "fontsize": 9}
        axes.annotate(number, (gauge["lon"], gauge["lat"]), **beside)
    axes.set(xlabel=None, ylabel=None)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda degrees, _: f"{words.number(degrees, 'zg')}°")
    axes.locator_params(nbins=5)
    return legend_on_top(figure, 2)


use_style()
maps = {column: gauge_map(column) for column in MARKS if len(placed)}

# %% [markdown]
# ## The page and the table

# %%
from pathlib import Path

from lunarbook.outlook.bulletin import bulletin_page, save

page = bulletin_page(gauges, maps, oceans, notes, settings)
save(page, outlook_csv(gauges, words), Path(folder))
