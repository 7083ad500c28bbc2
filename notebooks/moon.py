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
# [Brier and Bradley (1964)](https://journals.ametsoc.org/jas/article/21/4/386/17078/The-Lunar-Synodical-Period-and-Precipitation-in)
# reported such a wave in the rain of the United States for 1871 to 1961. It was 14.765 days long,
# half a [lunation](../book/glossary.md#lunation), like the spring tides. We look for it in their
# years. Then we do what they could not: we test it on the years since, and on other countries.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
study = None  # a folder written by `lunarbook study`, to show beside ours

# %%
from lunarbook.pages import Chapter, counted, listing, say, show, tabulate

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

elapsed, anomaly, gauges = us[["elapsed", "anomaly", "gauges"]].to_numpy().T


def wave(period):
    arrows = anomaly * np.exp(-2j * np.pi * elapsed / period)
    return 2 * np.average(arrows, weights=gauges)


PERIOD = LUNATION / 2
amplitude = abs(wave(PERIOD))
peak_day = -np.angle(wave(PERIOD)) / (2 * np.pi) * PERIOD % PERIOD
pd.Series({"Amplitude (%)": amplitude, "Peak (days after new and full moon)": peak_day})

# %% tags=["hide-input"]
from lunarbook.pages import BLUE, GREY, INK, RED, legend_on_top, panels

BINS = 15
centre = (us["age"] // (LUNATION / BINS) + 0.5) * LUNATION / BINS
sums = us.assign(weighted=anomaly * gauges).groupby(centre)[["weighted", "gauges"]].sum()
profile = sums["weighted"] / sums["gauges"] - np.average(anomaly, weights=gauges)
ages = np.linspace(0, LUNATION, 200)
fitted = amplitude * np.cos(2 * np.pi * (ages - peak_day) / PERIOD)

figure, axes = panels(height=3)
axes.axhline(0, color=INK, linewidth=1)
axes.plot(profile, "o", color=BLUE, label="Mean over two days of the Moon's age")
axes.plot(ages, fitted, color=RED, label="The 14.765-day wave")
phases = ["New\nmoon", "First\nquarter", "Full\nmoon", "Last\nquarter", "New\nmoon"]
axes.set_xticks(np.linspace(0, LUNATION, len(phases)), phases)
axes.set(ylabel="Rain above average (%)")
show(legend_on_top(figure), "US rain by the Moon's age, 1871 to 1961.", name="moon-us-by-age")

# %% tags=["remove-input"]
say(
    f"The fitted wave rises {amplitude:.1f}% above the average {peak_day:.1f} days after the new",
    "and the full moon, and falls as far below it a week later.",
)

# %% [markdown]
# ## What chance alone gives
#
# Any series has some wave at any period. Nor are many gauges many witnesses: one storm wets
# dozens of them. So we ask the same series for its waves at hundreds of nearby periods, which mean
# nothing to the Moon. They hold the same storms and the same shared weather, and so they show how
# large a wave chance makes. Squared amplitudes of chance waves follow an exponential law, which
# gives the p-value.

# %%
STEPS = int(0.15 * len(us) / PERIOD)  # frequencies up to 15% away
steps = np.r_[-STEPS:0, 1 : STEPS + 1]
nearby = 1 / (1 / PERIOD + steps / len(us))  # one cycle more or fewer over the whole record

chance = np.array([abs(wave(period)) for period in nearby])
p_value = np.exp(-(amplitude**2) / np.mean(chance**2))
p_value

# %% tags=["hide-input"]
figure, axes = panels(height=3)
axes.vlines(nearby, 0, chance, color=GREY, linewidth=0.6, label="Nearby periods")
axes.plot([PERIOD, PERIOD], [0, amplitude], color=RED, linewidth=2, label="Half a lunation")
axes.plot(PERIOD, amplitude, "o", color=RED)
axes.set(xlabel="Period (days)", ylabel="Amplitude (%)", ylim=(0, None))
caption = "The lunar wave among its neighbours, in US rain of 1871 to 1961."
show(legend_on_top(figure), caption, name="moon-nearby-periods")

# %% tags=["remove-input"]
say(
    f"Among {len(nearby)} nearby periods, chance makes",
    f"{counted((chance >= amplitude).sum(), 'wave')} as large as the Moon's.",
)

# %% [markdown]
# `lunarbook study` makes the same test for several groups of gauges, and of two measures. `mean` is
# the one above. `records` keeps only twelve dates from each gauge, those of its wettest January
# day, its wettest February day and so on, and asks whether they bunch at some phase. Its amplitude
# is in percent of the number of records, and is not an amount of rain.

# %%
waves = ours["moon"].merge(ours["moon_bounds"])
half = waves[waves["period_days"] < 20].set_index(["measure", "group"])
then = half.loc["mean", "US 1871-1961"]

assert np.isclose(then["amplitude"], amplitude, rtol=0.01)
assert np.isclose(np.log(then["p_value"]), np.log(p_value), rtol=0.1)
then[["gauges", "amplitude", "peak_day", "p_value"]]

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

# %% tags=["remove-input"]
found = half[half["p_value"] <= 0.05].reset_index()
places = [f"{group} ({listing(own['measure'])})" for group, own in found.groupby("group")]
whole = waves[waves["period_days"] > 20]
say(
    f"The p-value is under 0.05 in: {listing(places, 'no group')}. The group *all* holds the US",
    "years in which the wave was first seen, so it is no second witness. We also tried a wave as",
    f"long as the whole lunation. Of its {len(whole)} tests,",
    f"{(whole['p_value'] <= 0.05).sum() or 'none'} had a p-value under 0.05.",
)

# %% [markdown]
# ## The test that they could not make
#
# Our gauges for 1871 to 1961 recorded the same storms as theirs, so we have repeated their
# finding, not confirmed it. A real cycle makes a prediction: in other years the wave will peak on
# the same day. So we measure how much of each later wave points that way. With no wave, this is
# as likely to be negative as positive.

# %%
shift = 2 * np.pi * (half["peak_day"] - peak_day) / PERIOD
along = half["amplitude"] * np.cos(shift)
reach = 1.96 * half["standard_error"]

predicted = pd.DataFrame({"along": along, "low": along - reach, "high": along + reach})
predicted.loc["mean"].loc[["US 1871-1961", "US since 1962", "outside the US"]]

# %% tags=["hide-input"]
figure, grid = panels(1, 2, height=2.8, sharey=True)
titles = {"mean": "Mean rain", "records": "Dates of records"}
for axes, (measure, title) in zip(grid, titles.items(), strict=True):
    rows = predicted.loc[measure].loc[GROUPS[-2::-1]]
    colours = [RED if group == GROUPS[0] else BLUE for group in rows.index]
    axes.axvline(0, color=INK, linewidth=1)
    axes.hlines(rows.index, rows["low"], rows["high"], colours)
    axes.scatter(rows["along"], rows.index, color=colours)
    axes.set(title=title, xlabel="Wave at the predicted phase (%)")
caption = (
    "The wave at the phase of US mean rain in 1871 to 1961, with 95% intervals. The red row set "
    "that phase, and the blue rows test it. The tropics and Indonesia are mostly outside the US."
)
show(figure, caption, name="moon-prediction")


# %% tags=["remove-input"]
tests = predicted.query("group in ['US since 1962', 'outside the US']")
old = predicted["along"].xs("US 1871-1961", level="group")
smaller = tests["high"].lt(old, level="measure")
say(
    f"The US since 1962 and the other countries give {len(tests)} tests of the prediction, two for",
    f"each measure. The interval lies above zero in {(tests['low'] > 0).sum() or 'none'} of them,",
    f"and below the size of the old wave in {smaller.sum() or 'none'}.",
)

# %% [markdown]
# Two cautions. Gauges differ by a day in the date that they give a morning's reading, and a day is
# 24° of this wave; the first exercise shows how little that changes. And a wave that peaked on
# different days in different lands or seasons would partly cancel in our sums.
#
# ## Could the test have noticed?
#
# A test that finds nothing counts only if it can find something. So we take 200 periods of 11 to
# 19 days that are not the Moon's. At each, we plant a wave of known size in the real rain, and run
# the test. With nothing planted, every find is a false alarm.

# %%
power = ours["moon_power"]
power.query("group == 'US since 1962'").pivot(index="measure", columns="planted", values="found")

# %% tags=["hide-input"]
import seaborn as sns

figure, grid = panels(1, 2, height=3.4, sharey=True)
for axes, (measure, title) in zip(grid, titles.items(), strict=True):
    axes.axhline(5, color=INK, linestyle=":", linewidth=1)
    rows = power[power["measure"] == measure]
    style = {"hue": "group", "style": "group", "hue_order": GROUPS, "style_order": GROUPS}
    sns.lineplot(rows, x="planted", y="found", markers=True, ax=axes, **style)
    axes.set(title=title, xlabel="Planted wave (% of rain)", ylabel="Found (% of periods)")
caption = "How often a planted wave is found. The dotted line is the 5% of false alarms allowed."
show(legend_on_top(figure, 3), caption, name="moon-power")

# %% tags=["remove-input"]
alarms = power.query("planted == 0")["found"]
detectable = half.loc["mean", "detectable"]
say(
    f"False alarms come {alarms.mean():.1f}% of the time ({alarms.min():.0f}% to",
    f"{alarms.max():.0f}% in single groups). In mean rain, the test finds four times in five a",
    f"wave of {detectable['US since 1962']:.1f}% in the US since 1962, and one of",
    f"{detectable['outside the US']:.1f}% outside the US.",
)

# %% [markdown]
# ## One gauge cannot see it
#
# The same test runs on a single gauge, if it has eight years of daily readings.

# %%
from lunarbook import TooShortError
from lunarbook.fair import gauge_sums, gauge_waves
from lunarbook.rain import daily_rain

each_gauge = ours["moon_gauges"]
try:
    here = gauge_waves(gauge_sums(daily_rain(chapter.record)))
except TooShortError:  # the bundled Bogor has no daily readings, but our study had them
    here = each_gauge.query("station == 'bogor'").head(2 if chapter.is_bogor else 0)
here[["period_days", "amplitude", "p_value", "bound", "detectable"]].reset_index(drop=True)

# %% tags=["remove-input"]
if here.empty:
    say(f"{chapter.name} has too few daily readings here, so the table is empty.")
else:
    alone = here.iloc[0]
    say(
        f"At {chapter.name} the 14.765-day wave measures {alone['amplitude']:.1f}%",
        f"(p = {alone['p_value']:.2f}), and the true one is at most {alone['bound']:.0f}%. It",
        f"would have to be {alone['detectable']:.0f}% to show reliably.",
    )
singles = each_gauge[each_gauge["period_days"] < 20]
say(
    f"Among our {len(singles)} gauges, the median one needs a wave of",
    f"{singles['detectable'].median():.0f}% and the best {singles['detectable'].min():.1f}%,",
    f"against the {amplitude:.1f}% of the US in 1871 to 1961. Tested one by one,",
    f"{(singles['p_value'] <= 0.05).mean():.0%} have a p-value under 0.05, where chance gives 5%.",
)

# %% tags=["remove-input"]
if study:
    yours = Results(study)
    for table in ("moon", "phase"):  # a study of format 1 tested each gauge alone
        if table in yours:
            tabulate(yours[table], "Lunar waves in your study.", 3, name=f"moon-your-{table}")

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
later = predicted.loc["mean"].loc[["US since 1962", "outside the US"]]
repeated = "we find it too" if then["p_value"] <= 0.05 else "we cannot tell it from chance"
returned = "it returns" if (later["low"] > 0).any() else "it does not return"
say(
    "A two-week lunar cycle was once reported in US rain for 1871 to 1961, and in those years",
    f"**{repeated}**, at {amplitude:.1f}% of mean rain. In new data **{returned}**: at the same",
    f"phase it is at most {later['high'].iloc[0]:.1f}% in the US since, and at most",
    f"{later['high'].iloc[1]:.1f}% in other countries.",
)

# %% [markdown]
# A smaller wave is not ruled out, but it would be of no use to a forecaster. Brier and Bradley
# fixed the period and the years. We chose the two measures and the use of nearby periods after a
# trial on these same gauges, and we have read only the abstract of their paper.
#
# ## Exercises
#
# **1.** Suppose that all the later gauges date their readings a day earlier, or a day later, than
# the old ones. How large is the wave at the predicted phase then?

# %% tags=["solution", "hide-cell"]
since = half.loc["mean", "US since 1962"]
late_by = pd.Series([-1, 0, 1], ["A day earlier", "As dated", "A day later"])
since["amplitude"] * np.cos(2 * np.pi * (since["peak_day"] + late_by - peak_day) / PERIOD)

# %% [markdown]
# **2.** Split 1871 to 1961 into three runs of about thirty years. Is the wave in each, and does it
# peak on the same day?

# %% tags=["solution", "hide-cell"]
from lunarbook.fair import find_wave
from lunarbook.rain import day_numbers

thirds = {}
for first, last in [("1871", "1900"), ("1901", "1930"), ("1931", "1961")]:
    part = us.loc[first:last]
    excess = (part["anomaly"] / 100 * part["gauges"]).to_numpy()
    thirds[f"{first}-{last}"] = find_wave(
        day_numbers(part.index), excess, part["gauges"].sum(), PERIOD
    )
pd.DataFrame(thirds.values(), thirds.keys()).round(3)

# %% [markdown]
# **3.** Put a wave of 50% into rain that is otherwise the same every day, and sum it into Hijri
# months. How much of the wave is left in the mean daily rain of each month?

# %% tags=["solution", "hide-cell"]
from lunarbook.rain import calendar_months

wavy = 50 * np.cos(2 * np.pi * us.loc["1940":, "elapsed"] / PERIOD)
starts = calendar_months("hijri", wavy.index[0], wavy.index[-1])["start"]
by_month = wavy.groupby(starts.searchsorted(wavy.index, "right")).mean()
print(f"The largest swing that is left is {by_month.iloc[1:-1].abs().max():.1f}%.")
