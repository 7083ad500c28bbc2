# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Converting the calendar
#
# **What changes when the same days of rain are summed into lunar months?**
#
# A rain gauge is read every day, but planners think in months.
# [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675) summed the days at Bogor,
# Indonesia, in two ways: into the usual Gregorian months, and into the months of the Islamic
# [Hijri calendar](../book/glossary.md#hijri-calendar), which follow the Moon. They report that
# neural networks forecast the lunar series better. This chapter builds both series, as their
# section 3.1 does. That takes daily readings: a record of monthly totals cannot be converted, and
# is shown in Gregorian months alone.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
challenger = "hijri"  # the calendar to set against the Gregorian one

# %%
from lunarbook.pages import Chapter, say, show, tabulate
from lunarbook.paper import paper_months, paper_record
from lunarbook.rain import derivable

chapter = Chapter(globals())
calendars = [one for one in chapter.settings.calendars if derivable(chapter.record, one)]
record = paper_record(chapter.record, calendars)
chapter.introduce(record)

# %% [markdown]
# ## The gauge
#
# Bogor, the *Rain City*, lies upstream of Jakarta, so its rain warns of floods in the capital. The
# paper does not name its gauge. We infer from its Table 1 that it is Citeko, run by Indonesia's
# weather service, [BMKG](../book/glossary.md#bmkg), in the hills south-east of the city. Any
# other station gets a map too, if its file or the parameters `lat` and `lon` say where it is.

# %% tags=["hide-input"]
from lunarbook.pages import BLUE, GREY, RED, land, legend_on_top, panels

place = chapter.station
if place.lat is not None and place.lon is not None:
    east, north = (place.lon + 180) % 360 - 180, place.lat
    figure, (world, region) = panels(1, 2, height=2.5, width_ratios=(5, 4))
    land(world, (-180, 180), (-60, 85))
    land(region, (east - 10, east + 10), (north - 6, north + 6))
    for axes in (world, region):
        axes.plot(east, north, "o", color=RED, markeredgecolor="white", markersize=8)
    caption = f"The orange dot is {place.name}, on the globe and close up. Outlines: Natural Earth."
    show(figure, caption, name="conversion-map")

# %% [markdown]
# ## Converting a date
#
# A Hijri month runs from one new crescent to the next. The library `hijridate` holds the Umm
# al-Qura tables of Saudi Arabia; months set by local sighting can start a day later. Here is the
# first day of the year 2000.

# %%
from hijridate import Gregorian, Hijri

day = Gregorian(2000, 1, 1).to_hijri()
day.day, day.month_name(), day.year

# %% [markdown]
# To sum rain we need the reverse: the Gregorian date on which each Hijri month starts. These are
# the months of the Hijri year 1421.

# %%
import pandas as pd

firsts = [Hijri(1421, month, 1) for month in range(1, 13)]
hijri_year = pd.DataFrame(
    [(first.month_name(), first.to_gregorian(), first.month_length()) for first in firsts],
    columns=["month", "start", "days"],
)
hijri_year

# %% [markdown]
# Each has 29 or 30 days, and the year falls short of the Sun's 365.

# %%
hijri_year["days"].sum()

# %% [markdown]
# So each Hijri month comes about 11 days earlier every solar year, and tours the seasons in 33
# years.

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.rain import calendar_months, calendar_title

lunar = calendar_months("hijri", pd.Timestamp("1990-01-31"), pd.Timestamp("2023-12-31"))
lunar["year"], lunar["day"] = lunar["start"].dt.year, lunar["start"].dt.day_of_year
is_ramadan = lunar["label"].str.startswith("Ramadan")

figure, axes = panels()
sns.scatterplot(lunar[~is_ramadan], x="year", y="day", s=12, color=GREY, label="Other months")
sns.scatterplot(lunar[is_ramadan], x="year", y="day", s=45, color=RED, label="Ramadan")
ticks = pd.date_range("2001", periods=12, freq="MS")
axes.set_yticks(ticks.day_of_year, ticks.strftime("1 %b"))
axes.set(xlabel="Year", ylabel="First day of the Hijri month")
caption = (
    "Ramadan (orange) moves through the solar year, as the others (grey) do. So a Hijri month's "
    "name does not tell its season."
)
show(legend_on_top(figure), caption, name="conversion-drift")

# %% [markdown]
# ## Summing the days
#
# A *record* has a row for each span of days, with the rain that fell in it. In a daily file
# a span is one day. The bundled records are already summed, in spans that end wherever a month of
# either calendar does, and give the same months as their daily readings would.

# %%
readings = record.query("days_observed > 0")[["start", "end", "days_observed", "rain_mm"]]
readings.head()

# %% [markdown]
# To us a calendar is only a list of month starts. `calendar_months` gives that list for any
# years, such as those of the record.

# %%
from lunarbook.rain import calendar_months

calendar = calendars[-1]
periods = calendar_months(calendar, record["start"].min(), record["end"].max())
periods.head()

# %% [markdown]
# A reading belongs to the last month that starts on or before it. `merge_asof` finds that
# month, and converting is then one `groupby`.

# %%
dated = pd.merge_asof(readings, periods[["start", "label"]], on="start")
dated.groupby("label", sort=False)[["days_observed", "rain_mm"]].sum().head()

# %% [markdown]
# ## The paper's series
#
# These plain sums are what the paper forecasts. A missing day counts as dry, and a
# [stub month](../book/glossary.md#stub-month), which an end of the record cuts short, stays in as
# if it were whole. The paper does not state these choices; we infer them from its Table 1, and
# call them **the paper's protocol**. `paper_months` makes the same sums in each calendar.

# %%
months = paper_months(record, calendars)
by_calendar = months.groupby("calendar", sort=False)
by_calendar["rain_mm"].agg(["size", "sum", "mean", "max"])

# %% tags=["hide-input"]
colours = dict(zip(calendars, [BLUE, RED], strict=False))
rows = len(calendars)
figure, grid = panels(rows, height=0.6 + 1.8 * rows, sharex=True, sharey=True, squeeze=False)
for axes, (name, own) in zip(grid.flat, by_calendar, strict=True):
    sns.lineplot(own, x="start", y="rain_mm", color=colours[name], linewidth=0.9, ax=axes)
    axes.set(title=calendar_title(name), xlabel="Year", ylabel="Rain (mm)")
wettest = months.loc[months["rain_mm"].idxmax()]
drawn = "Gregorian months (blue)" + (f" and {chapter.rival} ones (orange)" if rows > 1 else "")
caption = (
    f"The plain sums at {place.name}, in {drawn}. The wettest is {wettest['label']}, with "
    f"{wettest['rain_mm']:,.0f} mm."
)
show(figure, caption, name="conversion-series")

# %% [markdown]
# The paper's Table 1 prints the first and last four of its 273 Gregorian and 286 Hijri months. At
# its own gauge we set them beside ours. Its first four Gregorian totals, labelled April to July,
# are Citeko's for January to April, so we infer that its record starts in January 2000. The totals
# that differ are consistent with another copy of the record, and with lunar months that start a
# day apart.

# %% tags=["hide-input"]
from lunarbook import DATA

ends = pd.concat([by_calendar.head(4), by_calendar.tail(4)]).sort_index().reset_index()
table = pd.DataFrame({"Month": ends["label"], "Calendar": ends["calendar"].map(calendar_title)})
table["Days observed"], table["Rain (mm)"] = ends["days_observed"], ends["rain_mm"]
caption = "Our Table 1: the first and last four months of each series."
if chapter.is_bogor and calendars == ["gregorian", "hijri"]:
    printed = pd.read_csv(DATA / "paper_table1.csv")
    table["The paper's rain (mm)"] = printed["rain_mm"]
    table["The paper's label"] = printed["label"]
    same = (table["Rain (mm)"] - printed["rain_mm"]).abs() < 0.05
    caption += f" {same.sum()} of the paper's {len(table)} totals match ours exactly."
decimals = {column: 1 for column in table if "(mm)" in column}
tabulate(table.set_index("Month"), caption, decimals, name="table-1-first-and-last-months")

# %% [markdown]
# ## The length of the cycle
#
# *Spectral regression* fits one wave of period $p$ to the rain $y_t$ of months $t = 0, 1, \dots$
# by least squares, and asks what share of the variance it explains:
#
# $$y_t \approx a + b \cos(2\pi t / p) + c \sin(2\pi t / p)$$
#
# The paper finds a period of 12 months in both calendars, so we try that first.

# %%
import numpy as np


def explained(rain, period):
    """The percentage of the variance that one wave explains."""
    angle = 2 * np.pi * np.arange(len(rain)) / period
    wave = np.column_stack([np.ones(len(rain)), np.cos(angle), np.sin(angle)])
    fitted = wave @ np.linalg.lstsq(wave, rain, rcond=1e-9)[0]
    return 100 * fitted.var() / rain.var()


series = {name: own["rain_mm"].to_numpy() for name, own in by_calendar}
pd.Series({name: explained(rain, 12) for name, rain in series.items()}, name="explained (%)")

# %% [markdown]
# But seasons follow the Sun, and a solar year holds 12.37 lunar months. So we try every period
# from 2 to 40 months, and keep the best. If the seasons are the strongest cycle, it will be
# near 12 Gregorian months and near 12.37 Hijri ones: converting then changes the count of months,
# and not the cycle.

# %%
trials = np.arange(200, 4001) / 100
spectrum = pd.DataFrame(index=trials)
for name, rain in series.items():
    spectrum[name] = [explained(rain, period) for period in trials]

peaks = pd.DataFrame({"period": spectrum.idxmax(), "explained (%)": spectrum.max()})
peaks

# %% tags=["hide-input"]
per_year = 365.2425 / by_calendar["days"].mean()
figure, (wide, close) = panels(1, 2, sharey=True, width_ratios=(3, 2))
for name in calendars:
    for axes in (wide, close):
        axes.plot(spectrum[name], color=colours[name], label=calendar_title(name))
    close.axvline(per_year[name], color=colours[name], linestyle=":")
wide.set(xlabel="Period (months of each calendar)", ylabel="Variance explained (%)")
close.set(xlabel="Period, close to a year", xlim=(per_year.min() - 0.8, per_year.max() + 0.8))
years = by_calendar.size() / per_year  # the fewer, the broader a peak
yearly = (peaks["period"] / per_year - 1).abs() < (0.5 / years).clip(lower=0.01)
verdict = "stands at that line" if yearly.all() else "does not always stand at that line"
caption = (
    f"What one wave explains in {drawn}, at every period (left) and close to a year (right). "
    f"A dotted line marks one solar year in each calendar. The highest peak {verdict}."
)
show(legend_on_top(figure), caption, name="conversion-spectrum")

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
from lunarbook.pages import literal

answers = [
    f"In {literal(calendar_title(name))} months the series has {len(series[name]):,} values. "
    f"Its strongest wave has a period of **{period:.2f}**, and explains {share:.0f}% of the "
    f"variance where a period of 12 explains {spectrum.loc[12, name]:.0f}%."
    for name, (period, share) in peaks.iterrows()
]
if len(calendars) == 1:
    lead = "the totals cannot be converted."
elif yearly.all():
    lead = "converting changes the count of months, and the cycle stays the solar year."
else:
    lead = "the solar year is not the strongest wave in both series."
say(f"At {chapter.name}, {lead}", *answers)

# %% [markdown]
# ## Exercises
#
# **1.** On which Gregorian dates did Ramadan, the ninth month, start in the Hijri years 1440 to
# 1445? By how many days does it move each year?

# %% tags=["solution", "hide-cell"]
ramadan = pd.Series({year: Hijri(year, 9, 1).to_gregorian() for year in range(1440, 1446)})
ramadan = pd.to_datetime(ramadan)
earlier = 365 - ramadan.diff().dt.days
say(f"Ramadan comes {earlier.min():.0f} to {earlier.max():.0f} days earlier each year.")
pd.DataFrame({"start": ramadan, "days earlier": earlier})

# %% [markdown]
# **2.** Take the strongest wave out of the Gregorian series. Which period explains most of what
# is left? One of 6 or 4 months would show seasons that are not shaped like a sine wave.

# %% tags=["solution", "hide-cell"]
rain = series["gregorian"]
angle = 2 * np.pi * np.arange(len(rain)) / peaks.loc["gregorian", "period"]
wave = np.column_stack([np.ones(len(rain)), np.cos(angle), np.sin(angle)])
rest = rain - wave @ np.linalg.lstsq(wave, rain)[0]
left = pd.Series([explained(rest, period) for period in trials], trials)
say(
    f"The next wave has a period of {left.idxmax():.2f} months, and explains {left.max():.0f}% of",
    "what is left. A period near 6 or 4 is part of the seasons, which are no pure wave. Otherwise,",
    "the best of so many periods always explains a few percent by chance.",
)

# %% [markdown]
# **3.** Make 300 Hijri months of rain that follows the Sun exactly, with no noise. How much of it
# does a wave of 12 months explain over the first 5 years, and over all 24? Why does it fade?

# %% tags=["solution", "hide-cell"]
sunny = 200 + 100 * np.cos(2 * np.pi * np.arange(300) / 12.37)
say(
    f"It explains {explained(sunny[:60], 12):.0f}% over 5 years, and {explained(sunny, 12):.0f}%",
    "over 24. A wave of 12 slips against the seasons by 0.37 months a year, so after 16 years it",
    "opposes them.",
)
