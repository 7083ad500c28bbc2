# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does rain follow the Moon?
#
# **Is there a lunar cycle in daily rain, whatever calendar we count in?**
#
# A Hijri month is one whole cycle of the Moon, so its total cancels any wave that follows the
# Moon's phase. If the Moon moves the rain, it will show in daily readings, not in monthly ones.
#
# [Bradley, Woodbury and Brier (1962)](../book/references.md) found such a wave in the rain of the
# United States for 1900 to 1949, and [Brier and Bradley (1964)](../book/references.md) followed it
# from 1871 to 1961. It was 14.765 days long, half a [lunation](../book/glossary.md#lunation), like
# the spring tides. We look for it in their years, and then in years and countries that played no
# part in finding it.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
study = None  # a folder written by `lunarbook study`, to show beside ours

# %%
from lunarbook.pages import Chapter, say, show, tabulate

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## Many gauges, one series
#
# A day's *anomaly* is its rain minus the normal for that date, in percent of the gauge's mean
# daily rain. We keep one number a day: the mean anomaly of all the US gauges that were read.
# [The list of gauges](../book/manual/data.md) names their producers.

# %%
import pandas as pd

from lunarbook.study import OUR_STUDY, Results

ours = Results(OUR_STUDY)
us = ours["moon_days"].astype({"date": "datetime64[s]"}).set_index("date")
us.tail(3)

# %% [markdown]
# The Moon's *age* is the time since the last new moon. We count from one known new moon, in
# lunations of the mean length, which keeps within a day of the true Moon.

# %%
LUNATION = 29.530589  # days
NEW_MOON = pd.Timestamp("2000-01-06 14:24")  # of the mean Moon

noon = us.index + pd.Timedelta(hours=12)
us["elapsed"] = (noon - NEW_MOON) / pd.Timedelta(days=1)
us["age"] = us["elapsed"] % LUNATION
us.tail(3)

# %% [markdown]
# ## The wave in their years
#
# To measure a wave of period $P$, turn each day's anomaly $a_t$ into an arrow that points by its
# phase, and average the arrows. Without a wave they cancel. A day counts once for each of its
# $n_t$ gauges:
#
# $$c = 2 \frac{\sum_t n_t a_t e^{-2 \pi i t / P}}{\sum_t n_t}$$
#
# The length of $c$ is the wave's amplitude, and its direction tells the day of the peak.

# %%
import numpy as np

PERIOD = LUNATION / 2


def wave(days, period=PERIOD):
    arrows = days["anomaly"].to_numpy() * np.exp(-2j * np.pi * days["elapsed"].to_numpy() / period)
    return 2 * np.average(arrows, weights=days["gauges"])


def peak_of(c):
    return -np.angle(c) / (2 * np.pi) * PERIOD % PERIOD


amplitude, peak_day = abs(wave(us)), peak_of(wave(us))
pd.Series({"Amplitude (%)": amplitude, "Peak (days after new and full moon)": peak_day})

# %% tags=["hide-input"]
from lunarbook.pages import BLUE, GREY, INK, RED, legend_on_top, panels

BINS = 15
centre = (us["age"] // (LUNATION / BINS) + 0.5) * LUNATION / BINS
sums = (
    us.assign(weighted=us["anomaly"] * us["gauges"]).groupby(centre)[["weighted", "gauges"]].sum()
)
profile = sums["weighted"] / sums["gauges"] - np.average(us["anomaly"], weights=us["gauges"])
ages = np.linspace(0, LUNATION, 200)
fitted = amplitude * np.cos(2 * np.pi * (ages - peak_day) / PERIOD)

figure, axes = panels(height=3)
axes.axhline(0, color=INK, linewidth=1)
axes.plot(profile, "o", color=BLUE, label="Mean over two days of the Moon's age")
axes.plot(ages, fitted, color=RED, label="The 14.765-day wave")
phases = ["New\nmoon", "First\nquarter", "Full\nmoon", "Last\nquarter", "New\nmoon"]
axes.set_xticks(np.linspace(0, LUNATION, len(phases)), phases)
axes.set(ylabel="Rain above average (%)")
caption = "US rain by the Moon's age, 1871 to 1961 (blue dots), and the fitted wave (orange line)."
show(legend_on_top(figure), caption, name="moon-us-by-age")

# %% [markdown]
# ## What chance alone gives
#
# Any series has some wave at any period. Nor are many gauges many witnesses: one storm wets
# dozens of them. So we ask the same series for its waves at hundreds of nearby periods, which mean
# nothing to the Moon. They hold the same storms and the same shared weather, and so they show how
# large a wave chance makes. Squared amplitudes of chance waves follow an exponential law, which
# gives the p-value.


# %%
def chance_waves(days):
    """The amplitudes at 200 periods that lie 1% to 15% from the Moon's."""
    away = np.linspace(0.01, 0.15, 100)
    periods = PERIOD * np.concatenate([1 - away, 1 + away])
    return pd.Series({period: abs(wave(days, period)) for period in periods})


chance = chance_waves(us)
np.exp(-(amplitude**2) / np.mean(chance**2))  # the p-value

# %% tags=["hide-input"]
figure, axes = panels(height=3)
axes.vlines(chance.index, 0, chance, color=GREY, linewidth=0.6, label="Nearby periods")
axes.plot([PERIOD, PERIOD], [0, amplitude], color=RED, linewidth=2, label="Half a lunation")
axes.plot(PERIOD, amplitude, "o", color=RED)
axes.set(xlabel="Period (days)", ylabel="Amplitude (%)", ylim=(0, None))
caption = "The lunar wave (orange) among its neighbours (grey), in US rain of 1871 to 1961."
show(legend_on_top(figure), caption, name="moon-nearby-periods")

# %% [markdown]
# `lunarbook study` makes this test, with every nearby period, for several groups of gauges and two
# measures. `mean` is the one above. `records` keeps only twelve dates from each gauge, those of its
# wettest January day, its wettest February day and so on, and asks whether they bunch at some
# phase. Its amplitude is in percent of the number of records, and is not an amount of rain. The
# group *all* holds the US years in which the wave was first seen, so it is no second witness.

# %%
waves = ours["moon"].merge(ours["moon_bounds"])
half = waves[waves["period_days"] < 20].set_index(["measure", "group"])
half.loc["mean", "US 1871-1961"][["gauges", "amplitude", "peak_day", "p_value"]]

# %% tags=["hide-input"]
GROUPS = ["US 1871-1961", "US since 1962", "outside the US", "tropics", "Indonesia", "all"]
HEADINGS = {
    "gauges": "Gauges",
    "amplitude": "Amplitude (%)",
    "peak_day": "Peak day",
    "p_value": "p-value",
    "bound": "At most (%)",
}
DECIMALS = {"Amplitude (%)": 1, "Peak day": 1, "p-value": 3, "At most (%)": 1}


def by_group(table):
    table = table.set_index(["measure", "group"]).sort_index()
    table = table.reindex(GROUPS, level="group").rename_axis(["Measure", "Group"])
    return table[list(HEADINGS)].rename(columns=HEADINGS)


tabulate(
    by_group(waves[waves["period_days"] < 20]),
    "The 14.765-day wave in each group. 'At most' is a 95% upper bound on the true amplitude.",
    DECIMALS,
    name="moon-half-lunation",
)

# %% [markdown]
# We also tried a wave as long as the whole lunation. These are its p-values:

# %%
waves[waves["period_days"] > 20].pivot(index="group", columns="measure", values="p_value").round(2)

# %% [markdown]
# ## Outside the years of its discovery
#
# Our gauges recorded the same storms as theirs, and 1900 to 1949 are the years in which the wave
# was first noticed. Finding it there repeats their sum; it does not confirm it. So we set those
# years apart. The daily sums since 1962 are not stored, so for those we take the table's rows.


# %%
def measured(days):
    """A wave's arrow, and the standard error of its length in any direction."""
    return wave(days), np.sqrt(np.mean(chance_waves(days) ** 2) / 2)


def stored(group):
    row = half.loc["mean", group]
    return row["amplitude"] * np.exp(-2j * np.pi * row["peak_day"] / PERIOD), row["standard_error"]


discovery = us.loc["1900":"1949"]
found = {
    "US 1900-1949": measured(discovery),
    "US, the rest to 1961": measured(us.drop(discovery.index)),
    "US since 1962": stored("US since 1962"),
}
arrows, errors = np.array([found["US, the rest to 1961"], found["US since 1962"]]).T
precision = 1 / errors.real**2
found["All other US years"] = np.average(arrows, weights=precision), precision.sum() ** -0.5
found["Outside the US"] = stored("outside the US")

# %% [markdown]
# The two other US periods also get one arrow, weighted by their precision. A real cycle makes a
# prediction: in other data, the wave will peak on the same day as in 1900 to 1949. So we measure
# how much of each arrow points that way. With no wave, that is as often negative as positive.

# %%
direction = np.angle(wave(discovery))
rows = []
for data, (arrow, error) in found.items():
    size = abs(arrow) * np.cos(np.angle(arrow) - direction)
    rows.append(
        {"Data": data, "Wave": size, "Low": size - 1.96 * error, "High": size + 1.96 * error}
    )
along = pd.DataFrame(rows).set_index("Data")
caption = "The wave at the phase of 1900 to 1949, in percent of mean rain, with its 95% interval."
tabulate(along, caption, 1, name="moon-by-period")

# %% tags=["hide-input"]
figure, axes = panels(height=2.6)
colours = [RED if data == "US 1900-1949" else BLUE for data in along.index]
axes.axvline(0, color=INK, linewidth=1)
axes.hlines(along.index, along["Low"], along["High"], colours)
axes.scatter(along["Wave"], along.index, color=colours)
axes.set(xlabel="Wave at the predicted phase (% of mean rain)")
axes.invert_yaxis()
caption = "The orange row set the phase, and the blue rows test it. Lines are 95% intervals."
show(figure, caption, name="moon-prediction")

# %% [markdown]
# An interval that holds 0 does not confirm the wave. But neither does it show that the wave was
# ever absent: one period may pass the test and another fail it, with the same small wave in both.
# That takes a test of the difference between their arrows, which is itself an arrow.


# %%
def p_value_of(arrow, error):
    return np.exp(-(abs(arrow) ** 2) / (2 * error**2))


pairs = {
    "1871-1961 against the years since": (measured(us), found["US since 1962"]),
    "1900-1949 against all other US years": (found["US 1900-1949"], found["All other US years"]),
}
p_values = {
    name: p_value_of(one - other, np.hypot(one_error, other_error))
    for name, ((one, one_error), (other, other_error)) in pairs.items()
}
pd.Series(p_values, name="p-value").round(3)

# %% [markdown]
# A p-value above 0.05 does not rule out one steady wave, smaller than that of 1900 to 1949, in both
# periods, and one close to 0.05 leaves the question open. These p-values run low, because a wave
# gets noticed in the years in which chance has enlarged it.
#
# Gauges differ by a day in the date that they give a morning's reading, and a day is 24° of this
# wave; the first exercise shows how little that changes. A wave that peaked on different days in
# different lands or seasons would partly cancel in our sums.
#
# ## Could the test have noticed?
#
# A test that finds nothing counts only if it can find something. So we take 200 periods of 11 to
# 19 days that are not the Moon's. At each, we plant a wave of known size in the real rain, and run
# the test. With nothing planted, every find is a false alarm, and there should be about 5%.

# %%
power = ours["moon_power"]
power.query("group == 'US since 1962'").pivot(index="measure", columns="planted", values="found")

# %% tags=["hide-input"]
import seaborn as sns

figure, grid = panels(1, 2, height=3.4, sharey=True)
titles = {"mean": "Mean rain", "records": "Dates of records"}
for axes, (measure, title) in zip(grid, titles.items(), strict=True):
    axes.axhline(5, color=INK, linestyle=":", linewidth=1)
    rows = power[power["measure"] == measure]
    style = {"hue": "group", "style": "group", "hue_order": GROUPS, "style_order": GROUPS}
    sns.lineplot(rows, x="planted", y="found", markers=True, ax=axes, **style)
    axes.set(title=title, xlabel="Planted wave (% of rain)", ylabel="Found (% of periods)")
caption = "How often a planted wave is found. The dotted line is the 5% of false alarms allowed."
show(legend_on_top(figure, 3), caption, name="moon-power")

# %% [markdown]
# ## One gauge cannot see it
#
# The same test runs on a single gauge, if it has eight years of daily readings. `bound` is the
# most that the true wave can be, and `detectable` the wave that this record would show four times
# in five, both in percent. Compare them with the US wave. The bundled Bogor has no daily readings,
# so for it we read what our study found; for any other such record the table is empty.

# %%
from lunarbook import TooShortError
from lunarbook.fair import gauge_sums, gauge_waves
from lunarbook.rain import daily_rain

each_gauge = ours["moon_gauges"]
try:
    here = gauge_waves(gauge_sums(daily_rain(chapter.record)))
except TooShortError:
    here = each_gauge[(each_gauge["station"] == "bogor") & chapter.is_bogor]
here[["period_days", "amplitude", "p_value", "bound", "detectable"]].reset_index(drop=True)

# %% [markdown]
# Even the best of our gauges needs a wave larger than the US one. Tested one by one, about 5% of
# them should pass by chance.

# %%
singles = each_gauge[each_gauge["period_days"] < 20]
summary = {
    "Detectable at the median gauge (%)": singles["detectable"].median(),
    "Detectable at the best gauge (%)": singles["detectable"].min(),
    "Gauges with p under 0.05 (%)": 100 * (singles["p_value"] <= 0.05).mean(),
}
pd.Series(summary).round(1)

# %% tags=["remove-input"]
yours = Results(study) if study else {}
for table in ("moon", "phase"):  # a study of format 1 tested each gauge alone
    if table in yours:
        tabulate(yours[table], "Lunar waves in your study.", 3, name=f"moon-your-{table}")

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
first, others, abroad = (
    along.loc[data] for data in ("US 1900-1949", "All other US years", "Outside the US")
)
confirmed = "confirmed" if max(others["Low"], abroad["Low"]) > 0 else "not confirmed"
say(
    "A two-week lunar wave was once found in US rain of 1900 to 1949, and we measure",
    f"{first['Wave']:.1f}% of mean rain in those years. It is **{confirmed} in independent data**,",
    f"where it measures {others['Wave']:.1f}% in other US years and {abroad['Wave']:.1f}% in other",
    f"countries. A wave of up to {others['High']:.1f}% in the US, or {abroad['High']:.1f}%",
    "elsewhere, is [not ruled out](moon.ipynb#outside-the-years-of-its-discovery).",
)

# %% [markdown]
# So small a wave would be of no use to a forecaster. Brier and Bradley fixed the period and the
# years. We chose the two measures, the use of nearby periods and the split at the years of
# discovery after trials on these same gauges. We have read only the abstract of the 1964 paper, and
# know the years of the 1962 one at second hand.
#
# ## Exercises
#
# **1.** Suppose that all the later gauges date their readings a day earlier, or a day later, than
# the old ones. How large is the wave at the predicted phase then?

# %% tags=["solution", "hide-cell"]
since, _ = found["US since 1962"]
turns = 2 * np.pi * np.array([-1, 0, 1]) / PERIOD
sizes = abs(since) * np.cos(np.angle(since) + turns - direction)
say(
    f"From {sizes.min():.2f}% to {sizes.max():.2f}%. Turning an arrow cannot lengthen it, and",
    f"the later one is only {abs(since):.1f}% long.",
)

# %% [markdown]
# **2.** Split 1871 to 1961 into three runs of about thirty years. Is the wave in each, and does it
# peak on the same day?

# %% tags=["solution", "hide-cell"]
thirds = pd.DataFrame(columns=["amplitude", "peak_day", "p_value"], dtype=float)
for start, end in [("1871", "1900"), ("1901", "1930"), ("1931", "1961")]:
    arrow, error = measured(us.loc[start:end])
    thirds.loc[f"{start}-{end}"] = abs(arrow), peak_of(arrow), p_value_of(arrow, error)
say(
    f"It passes the test in {(thirds['p_value'] <= 0.05).sum()} of the three. A third of the years",
    "has a larger error, so a real wave may well fail there; peak days that agree say more.",
)
thirds.round(3)

# %% [markdown]
# **3.** Put a wave of 50% into rain that is otherwise the same every day, and sum it into Hijri
# months. How much of the wave is left in the mean daily rain of each month?

# %% tags=["solution", "hide-cell"]
from lunarbook.rain import calendar_months

wavy = 50 * np.cos(2 * np.pi * us.loc["1940":, "elapsed"] / PERIOD)
starts = calendar_months("hijri", wavy.index[0], wavy.index[-1])["start"]
by_month = wavy.groupby(starts.searchsorted(wavy.index, "right")).mean()
say(
    f"At most {by_month.iloc[1:-1].abs().max():.1f}%. A lunar month holds two whole waves, which",
    "cancel. Only the half day by which it is longer or shorter than a lunation is left over.",
)
