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
# Section 2.5 of [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675) has three steps:
# clean, split and scale. We take them in turn, then cut the series into the windows that a
# network learns from. The paper does not say how it cleans, so that step is ours, and serves our
# own tests. The other steps follow the paper; [the hindcast](hindcast.ipynb) shows what its
# choices cost.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
challenger = "hijri"  # the calendar to set against the Gregorian one
lags = 12  # months in a window

# %%
from lunarbook.pages import Chapter, counted, say, show, tabulate

chapter = Chapter(globals())
record = chapter.record
chapter.introduce(record, suspects=True)

# %% [markdown]
# ## What was read
#
# The reader notes all that it recognised or assumed. Check these against what you know of the file.

# %%
print(*chapter.station.notes, sep="\n")

# %% [markdown]
# ## Gaps
#
# A day with no reading need not be a dry day. We sum the record into months, and look at those
# with the most days missing that still get a total.

# %%
from lunarbook.rain import to_months

careful = to_months(record, "gregorian", hindsight=True).set_index("label")
careful["missing"] = careful["days"] - careful["days_observed"]
usable = careful.dropna(subset="rain_mm")
columns = ["days", "days_observed", "days_known", "observed_mm", "known_mm", "rain_mm"]
usable.nlargest(4, "missing")[columns]

# %% [markdown]
# `observed_mm` is the plain sum, which counts every missing day as dry. Sometimes the record
# itself shows that its gaps hid no rain: they stand where zeros should, or their rain is in the
# next reading. Such days are *known* without being observed.
# [Gaps and suspects](../book/manual/quality.md) gives the principles, and measures them.
#
# Any other missing day gets the mean of its month's known days, which is called
# [prorating](../book/glossary.md#prorating). A month needs 80% of its days for that. So `rain_mm`
# is `known_mm` divided by the share of days that are known, and each month is of one of five kinds.

# %%
import numpy as np

coverage = careful["days_known"] / careful["days"]
careful["kind"] = np.select(
    [careful["suspect"], coverage < 0.8, coverage < 1, careful["missing"] > 0],
    ["suspect", "too few days", "prorated", "gaps inferred"],
    "complete",
)
kinds = careful["kind"].value_counts()
kinds

# %% tags=["hide-input"]
from calendar import month_abbr

import seaborn as sns
from matplotlib.patches import Patch

from lunarbook.pages import BLUE, GREEN, GREY, INK, ORANGE, RED, legend_on_top, panels

colours = {
    "complete": "0.88",
    "gaps inferred": BLUE,
    "prorated": GREEN,
    "too few days": INK,
    "suspect": RED,
}
dates = careful["start"].dt
codes = careful["kind"].map(list(colours).index)
grid = codes.groupby([dates.month, dates.year]).first().unstack()
grid.index = [month_abbr[month] for month in grid.index]

figure, axes = panels(height=3.2)
sns.heatmap(grid, cmap=list(colours.values()), vmin=0, vmax=4, cbar=False, yticklabels=True)
axes.set(xlabel="Year", ylabel="")
axes.grid(False)
key = [Patch(color=colour, label=kind.capitalize()) for kind, colour in colours.items()]
figure.legend(handles=key, loc="outside upper center", ncols=5)
caption = (
    f"Every Gregorian month at {chapter.station.name}. The grey, blue and green ones have a "
    "usable total; the black and orange ones have none."
)
show(figure, caption, name="preprocessing-coverage")

# %% [markdown]
# Where there are gaps, the choice shows in the totals. Here is the mean year of the usable
# months, counted three ways. Gaps that were really traces of rain would put the truth near the
# first row, and days lost at random near the last.

# %%
import pandas as pd

all_prorated = usable["observed_mm"] * usable["days"] / usable["days_observed"]
monthly_means = {
    "every gap dry": usable["observed_mm"].mean(),
    "gaps judged": usable["rain_mm"].mean(),
    "every gap prorated": all_prorated.fillna(0).mean(),
}
(12 * pd.Series(monthly_means, name="mm a year")).round()

# %% [markdown]
# ## Suspects
#
# Records are copied, retyped and joined, and faults creep in. What cannot be weather, such as a
# month that repeats an earlier one, is left out of our own tests. What is only odd is reported
# and kept, because a real drought looks odd too. Only the paper's protocol, with its plain sums,
# keeps every suspect; all other results in this book leave out the same months.

# %%
from lunarbook.quality import suspects

doubts = suspects(record)
doubts["left_out"].agg(["size", "sum"]).set_axis(["found", "left out"])

# %% tags=["hide-input"]
if doubts.empty:
    say("No check found anything, so nothing is left out.")
else:
    table = pd.DataFrame({"Check": doubts["check"], "Finding": doubts["detail"]})
    table["Left out"] = np.where(doubts["left_out"], "yes", "no")
    caption = f"The checks found {counted(len(doubts), 'doubtful stretch', 'doubtful stretches')}."
    tabulate(table, caption, name="suspect-readings")

# %% [markdown]
# Slips reach print too, and a check of the range finds them. The paper gives its largest lunar
# month as 1137 and its largest Gregorian one as "11,374", which would pass the world record for a
# month. Citeko's largest is 1,134 mm, in January 2014, so we take it for a misprint of 1137.4.
# The paper's Table 1 gives the unit as "mmHg", a unit of pressure; its totals match millimetres of
# rain, and we take them so.

# %% [markdown]
# ## The split
#
# From here on we follow the paper, and take the plain sums of [the last chapter](conversion.ipynb)
# with their gaps and suspects as found. The paper holds out the last 3, 4, 6, 12, 16, 18 or 24
# months for testing, and trains on the rest. It calls that number the *forecast length*. We take
# a length of 12. The split is by time, never at random: a forecaster cannot train on the future.

# %%
from lunarbook.paper import paper_months, paper_record
from lunarbook.rain import derivable

calendars = [one for one in chapter.settings.calendars if derivable(record, one)]
months = paper_months(paper_record(record, calendars), calendars)
rain = months.query("calendar == 'gregorian'").set_index("start")["rain_mm"]

length = 12
training, test = rain.head(-length), rain.tail(length)
len(training), len(test)

# %% tags=["remove-input"]
from lunarbook import TooShortError

if len(training) < lags + 3:
    raise TooShortError(f"{len(training)} training months are too few for {lags} lags. Use fewer.")

# %% tags=["hide-input"]
from lunarbook.paper import LENGTHS, paper_splits
from lunarbook.rain import calendar_title

splits = paper_splits(months)
left = months["end"].max() - pd.DateOffset(years=3)
figure, axes = panels()
test_starts = {}
for split in splits:
    order = calendars.index(split.calendar)
    row = LENGTHS.index(split.length) + 0.4 * order - 0.2 * (len(calendars) - 1)
    held_out = split.months.tail(split.tested)
    first, last = held_out["start"].iloc[0], held_out["end"].iloc[-1]
    label = f"{calendar_title(split.calendar)} test"
    axes.hlines(row, left, first, color="0.8", linewidth=7, label="Training")
    axes.hlines(row, first, last, color=[BLUE, RED][order], linewidth=7, label=label)
    test_starts[split.length, split.calendar] = first
axes.set_yticks(range(len(LENGTHS)), LENGTHS)
axes.set(xlim=(left, None), xlabel="Date", ylabel="Forecast length (months)")
axes.invert_yaxis()
axes.tick_params("x", labelsize="small")

starts = pd.Series(test_starts).unstack()
apart = (starts.max(axis=1) - starts.min(axis=1)).max().days
caption = "The last three years of each split. Training (grey) reaches back to the series' start."
caption += " Gregorian tests are blue" + (f", {chapter.rival} ones orange." if apart else ".")
if apart:
    caption += f" The calendars' tests start up to {apart} days apart, and so hold different rain."
if months.groupby("calendar")["end"].max().nunique() > 1:
    caption += " The last month is drawn whole, though the record ends inside it."
show(legend_on_top(figure), caption, name="preprocessing-splits")

# %% [markdown]
# ## Scaling
#
# Networks train best on small numbers. The paper's equation 7 maps the driest month to 0 and the
# wettest to 1, and its equation 8 maps a forecast back to millimetres:
#
# $$\tilde{x} = \frac{x - x_{\min}}{x_{\max} - x_{\min}} \qquad (7)$$
#
# $$x = \tilde{x} (x_{\max} - x_{\min}) + x_{\min} \qquad (8)$$

# %%
low, high = rain.min(), rain.max()
scaled = (rain - low) / (high - low)
restored = scaled * (high - low) + low
pd.DataFrame({"rain": rain, "scaled": scaled, "restored": restored}).head()

# %% [markdown]
# The paper takes both extremes from the whole series, test months included, which a real
# forecaster could not do. The package's `MinMax` is the same two equations.

# %%
from lunarbook.networks import MinMax

scaler = MinMax.of(rain.to_numpy())
scaler

# %% tags=["hide-input"]
figure, axes = panels(height=2.8)
axes.plot(rain.iloc[: len(training) + 1], color=BLUE, linewidth=0.9, label="Training")
axes.plot(test, color=ORANGE, linewidth=1.2, label="Test")
for edge in (low, high):
    axes.axhline(edge, color=GREY, linestyle=":")
axes.secondary_yaxis("right", (scaler.scale, scaler.restore)).set_ylabel("Scaled (0 to 1)")
axes.set(xlabel="Year", ylabel="Rain (mm)")
caption = (
    "The training months (blue) and the test (orange). Scaling changes the axis, not the shape: "
    f"the {high:,.0f} mm of {rain.idxmax():%B %Y} become 1, and the mean month {scaled.mean():.2f}."
)
show(legend_on_top(figure), caption, name="preprocessing-scaling")

# %% [markdown]
# ## Windows
#
# A network learns from examples: a window of consecutive months as input, and the next month as
# the target. Sliding the window along the training months makes the training set. The paper does
# not give its window's length, so the number of [lags](../book/glossary.md#lags) is our choice.

# %%
past = scaled.head(-length)
examples = pd.DataFrame({-lag: past.shift(lag) for lag in range(lags, 0, -1)})
examples = examples.assign(target=past).dropna()
examples.head(3).round(2)

# %% [markdown]
# Each row is the one above it, moved on by a month; column -1 is the month before the target.
# Keras wants a third axis, for what is known
# of each month; here that is only its rain. The package's `windows` adds one more window, which
# has no target yet: it is the input of the first forecast.

# %%
from lunarbook.networks import windows

len(examples), windows(past.to_frame().to_numpy(), lags).shape

# %% tags=["hide-input"]
shown = past.head(lags + 6).to_numpy()
number = np.arange(1, len(shown) + 1)
figure, rows = panels(3, height=3.8, sharex=True, sharey=True)
for first, axes in enumerate(rows):
    window = slice(first, first + lags)
    target = slice(first + lags, first + lags + 1)
    axes.bar(number, shown, color="0.88", label="Not used")
    axes.bar(number[window], shown[window], color=BLUE, label="Inputs")
    axes.bar(number[target], shown[target], color=ORANGE, label="Target")
    axes.set(ylabel=f"Window {first + 1}")
rows[-1].set(xlabel="Month of the series", xticks=number[:: 1 + len(number) // 20])
figure.supylabel("Scaled rain", fontsize="medium")
caption = "The first three examples. Each target (orange) joins the next window's inputs (blue)."
show(legend_on_top(figure), caption, name="preprocessing-windows")

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
say(
    f"At {chapter.name}, **{len(usable):,} of {len(careful):,} Gregorian months** have a usable",
    f"total, {kinds.get('prorated', 0):,} of them prorated, and {kinds.get('suspect', 0):,} are",
    f"left out as suspect. The paper's protocol takes {len(rain):,} months as found, from",
    f"{rain.index[0]:%B %Y} to {rain.index[-1]:%B %Y}. With {length} held out and",
    f"{counted(lags, 'lag')}, a network has **{counted(len(examples), 'example')}** to learn from.",
)

# %% [markdown]
# ## Exercises
#
# **1.** Scale with the extremes of the training months alone, as a real forecaster must. Does any
# test month now fall outside 0 to 1?

# %% tags=["solution", "hide-cell"]
honest = MinMax.of(training.to_numpy())
scaled_test = honest.scale(test)
say(
    "No." if scaled_test.between(0, 1).all() else "Yes.",
    f"The test runs from {scaled_test.min():.2f} to {scaled_test.max():.2f}. Only a test month",
    "that sets a record can fall outside, and only then does the paper's scaling use the future.",
)

# %% [markdown]
# **2.** Make five years of daily rain, and rub out every dry day, as an observer who writes only
# when it rains. How far off is the total if every gap is prorated? What does lunarbook make of it?

# %% tags=["solution", "hide-cell"]
from lunarbook import convert

days = pd.date_range("2001-01-01", "2005-12-31")
random = np.random.default_rng(0)
truth = pd.Series(random.gamma(0.8, 15, len(days)).round(1), days)
truth = truth.where(random.random(len(days)) < 0.6, 0)
wet_days = truth.where(truth > 0).rename("rain_mm")

prorated = wet_days.mean() * len(days)
judged = convert(wet_days, "gregorian")["rain_mm"].sum()
say(
    f"Prorating makes {prorated:,.0f} mm of a true {truth.sum():,.0f}, as it gives dry days",
    "the rain of wet ones. lunarbook sees that no zero is ever written, takes the gaps as dry,",
    f"and gives {judged:,.0f} mm.",
)

# %% [markdown]
# **3.** Which month of a window says most about its target? Correlate each lag with the target.
# Where seasons are strong, the same month a year before should rival the latest month.

# %% tags=["solution", "hide-cell"]
by_lag = examples.drop(columns="target").corrwith(examples["target"]).rename("correlation")
say(f"Column {by_lag.idxmax()} goes most closely with the target, at {by_lag.max():.2f}.")
by_lag.round(2)
