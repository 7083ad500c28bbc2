# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Preparing the data
#
# **Can the record be trusted, and how does it become examples for a network?**
#
# The paper's section 2.5 has three steps: clean, split and scale. We take them in turn, then cut
# the series into the windows that a network learns from. The steps follow the paper's protocol;
# {doc}`hindcast` shows what its choices cost.

# %% tags=["parameters", "hide-cell"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
name = None  # the station's name, as shown to readers
effort = "standard"  # quick, standard or full
scheduler = None  # the address of a Dask scheduler
# The networks; the manual explains each setting.
units = 16
lags = 12
epochs = None
depth = 2
merge = "concatenate"
# What a file may leave open; an error names the one to set.
rain_column = None
date_column = None
rain_unit = None
date_order = None
decimal_mark = None
missing_codes = None
dry_codes = None
gauge = None
year = None
lat = None
lon = None
refresh = False

# %% tags=["remove-input"]
import numpy as np
import pandas as pd

from lunarbook.figures import data
from lunarbook.networks.series import MinMax, windows
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import literal, say, show, tabulate
from lunarbook.paper.protocol import paper_months, paper_record, paper_splits
from lunarbook.quality import suspects
from lunarbook.rain.months import in_calendars

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## What was read

# %% tags=["remove-input"]
say("\n".join(f"- {literal(note)}" for note in chapter.station.notes))

# %% [markdown]
# ## Coverage and cleaning
#
# A day with no reading is not a dry day. By default, a month with at least 80% of its days is
# *prorated*: its sum is scaled up to the whole month. The 80% is our own tolerance. Other months
# have no total, are never scored, and as inputs are filled from the training period's climate.
# The paper's protocol takes plain sums instead, which count every missing day as 0 mm.

# %%
careful = in_calendars(chapter.record)

# %% tags=["remove-input"]
show(
    data.coverage(careful[careful["calendar"] == "gregorian"]),
    f"The share of days with a reading in each month at {chapter.station.name}.",
)
kinds = np.select(
    [careful["prorated"], careful["rain_mm"].notna()], ["Prorated", "Complete"], "No total"
)
counts = pd.crosstab(careful["calendar"].str.capitalize().rename("Calendar"), kinds)
counts = counts.reindex(columns=["Complete", "Prorated", "No total"], fill_value=0)
tabulate(counts, "The number of months of each kind in the whole record.")

# %% [markdown]
# ## Suspects
#
# Records are copied, retyped and joined, and faults creep in. These checks point to stretches
# worth a second look; they change no amount. A month that repeats an earlier one is not new
# weather, so the fair tests never score it. {doc}`../manual/formats` describes each check.

# %%
doubts = suspects(chapter.record)

# %% tags=["remove-input"]
MOST_SHOWN = 8
if doubts.empty:
    say("No check found anything.")
else:
    shown = doubts.groupby("check").head(MOST_SHOWN)[["check", "detail"]]
    tabulate(
        shown.set_axis(["Check", "Finding"], axis=1),
        f"What the checks found: {len(doubts)} in all, with up to {MOST_SHOWN} of each kind shown.",
    )

# %% [markdown]
# ## The splits
#
# The paper holds out the last 3, 4, 6, 12, 16, 18 or 24 months and trains on the rest. It calls
# that number the *forecast length*. There is one split for each length, and the two calendars
# are not tested on quite the same days.

# %%
months = paper_months(paper_record(chapter.record))
splits = paper_splits(months)

# %% tags=["remove-input"]
show(
    data.held_out(splits),
    "The last three years of each split; training reaches back to the start of the series. A "
    "stub month is drawn whole, though the record ends inside it.",
)

# %% [markdown]
# ## Scaling
#
# Networks train best on small numbers. The paper's equation 7 maps the driest month to 0 and the
# wettest to 1, and its equation 8 maps a forecast back to millimetres:
#
# $$\tilde{x} = \frac{x - x_{\min}}{x_{\max} - x_{\min}} \qquad (7)$$
#
# $$x = \tilde{x} (x_{\max} - x_{\min}) + x_{\min} \qquad (8)$$
#
# The paper takes both extremes from the whole series, test months included, which a real
# forecaster could not do.

# %%
gregorian = months[months["calendar"] == "gregorian"]
rain = gregorian["rain_mm"].to_numpy()

scaler = MinMax.of(rain)
scaled = scaler.scale(rain)
assert np.allclose(scaler.restore(scaled), rain)

# %% tags=["remove-input"]
show(data.scaling(gregorian, scaler), "The Gregorian series in millimetres and after scaling.")

# %% [markdown]
# ## Windows
#
# A network learns from examples: a window of consecutive months as input, and the next month as
# the target. Sliding the window along the series makes the training set. The paper does not give
# its window length, so the number of *lags* is our choice.

# %%
inputs = windows(scaled[:, None], lags)[:-1]
targets = scaled[lags:]

# %% tags=["remove-input"]
show(data.first_windows(scaled, lags), f"The first three windows of {lags} months.")

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
solar = counts.loc["Gregorian"]
say(
    f"Of {solar.sum():,} Gregorian months at {chapter.name}, {solar['Complete']:,} are complete,",
    f"{solar['Prorated']:,} can be prorated and {solar['No total']:,} have no usable total.",
    f"The number of suspect stretches is {len(doubts)}. Under the paper's protocol the Gregorian",
    f"series runs from {rain.min():,.0f} to {rain.max():,.0f} mm and yields",
    f"**{len(inputs):,} examples**, before any are held out.",
)
