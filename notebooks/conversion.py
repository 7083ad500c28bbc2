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
# A rain gauge is read every day, but planners think in months. {cite:t}`darmawan2025` summed the
# days at Bogor, Indonesia, in two ways: into the usual Gregorian months, and into the months of
# the Islamic (Hijri) calendar, which follow the Moon. They report that neural networks forecast
# the lunar series better. This chapter builds both series, as their section 3.1 does.

# %% tags=["parameters", "hide-cell"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
name = None  # the station's name, as shown to readers
effort = "standard"  # quick, standard or full
scheduler = None  # the address of a Dask scheduler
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
import pandas as pd

from lunarbook.figures import data
from lunarbook.pages import maps
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import say, show, tabulate
from lunarbook.paper.claims import published
from lunarbook.paper.protocol import paper_months, paper_record
from lunarbook.paper.spectrum import spectral_regression, strongest_periods
from lunarbook.rain.months import in_calendars, to_months

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## The gauge

# %% tags=["remove-input"]
place = chapter.station
if place.lat is None or place.lon is None:
    say("The record does not say where the gauge is. Set `lat` and `lon` to see it on a map.")
else:
    show(maps.locator(place), f"Where {place.name} is. Outlines from Natural Earth.")
if chapter.is_bogor:
    say(
        "Bogor, the *Rain City*, lies upstream of Jakarta, so its rain warns of floods in the",
        "capital. The paper does not name its gauge. We infer from the numbers below that it is",
        "Citeko, run by Indonesia's weather service, BMKG, in the hills south-east of the city.",
    )

# %% [markdown]
# ## Two calendars that drift apart
#
# A Hijri month runs from one new crescent to the next, which takes 29 or 30 days. Twelve of them
# make about 354 days, so each month comes some 11 days earlier every solar year, and tours the
# seasons in 33 years. We use the Umm al-Qura tables of Saudi Arabia; months set by local
# sighting can start a day later.

# %% tags=["remove-input"]
last_day = min(chapter.record["end"].iloc[-1], pd.Timestamp("2077"))
show(
    data.drift(last_day - pd.DateOffset(years=33), last_day),
    "Hijri months move through the solar year, so a month's name says nothing of its season.",
)

# %% [markdown]
# ## From days to months
#
# Converting is one call. A month with at least 80% of its days is scaled up to a whole month.
# Any other month, and one that the record's ends cut short, has no usable total.

# %%
hijri = to_months(chapter.record, "hijri")

# %% tags=["remove-input"]
headings = {
    "label": "Month",
    "start": "First day",
    "days": "Days",
    "days_observed": "Observed",
    "observed_mm": "Plain sum (mm)",
    "rain_mm": "Usable total (mm)",
}
tabulate(hijri.tail(4)[list(headings)].rename(columns=headings), "The last Hijri months.", 1)
show(
    data.series(in_calendars(chapter.record)),
    f"The whole record of {place.name} in both calendars. Breaks are months with no usable total.",
)

# %% [markdown]
# ## The paper's series
#
# The first five chapters follow **the paper's protocol**, which is less cautious. It takes plain
# sums, so a missing day counts as dry, and it keeps the cut *stub* months at both ends. The paper
# does not state these choices; we infer them from its Table 1.

# %%
record = paper_record(chapter.record)
months = paper_months(record)

# %% tags=["remove-input"]
by_calendar = months.groupby("calendar")
ends = pd.concat([by_calendar.head(4), by_calendar.tail(4)]).sort_index().reset_index()
table = pd.DataFrame({"Calendar": ends["calendar"].str.capitalize(), "Month": ends["label"]})
table["Rain (mm)"] = ends["rain_mm"]
if chapter.is_bogor:
    table[["The paper's label", "The paper's rain (mm)"]] = published(1)[["label", "rain_mm"]]
tabulate(table, "Our Table 1: the first and last four months in each calendar.", 1)
counts = by_calendar.size()
say(
    f"From {record['start'].iloc[0]:%B %Y} to {record['end'].iloc[-1]:%B %Y} there are",
    f"{counts['gregorian']:,} Gregorian and {counts['hijri']:,} Hijri months.",
)
if chapter.is_bogor:
    same = (table["Rain (mm)"] - table["The paper's rain (mm)"]).abs() < 0.05
    say(
        f"The paper counts 273 and 286. Of its {len(table)} printed totals, {same.sum()} match",
        "ours exactly, among them its first four Gregorian ones, which it labels April to July.",
        "We infer that its record starts in January 2000. The other differences are consistent",
        "with another copy of the record and with lunar months that start a day apart.",
    )

# %% [markdown]
# ## The length of the cycle
#
# *Spectral regression* fits one sine wave to a series, for each period in turn, and asks how
# much of the variance it explains. The paper finds a period of 12 in both calendars. But seasons
# follow the Sun, and a solar year holds 12.37 lunar months.

# %%
spectrum = spectral_regression(months)
peaks = strongest_periods(spectrum)

# %% tags=["remove-input"]
show(
    data.spectrum(spectrum), "Spectral regression over all periods (left) and near a year (right)."
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
solar, lunar = peaks.loc["gregorian"], peaks.loc["hijri"]
say(
    f"At {chapter.name}, converting gives a series",
    f"{100 * (counts['hijri'] / counts['gregorian'] - 1):.0f}% longer, from the same rain.",
    f"The strongest wave has a period of **{solar['period']:.2f} Gregorian months** and explains",
    f"{solar['explained']:.0f}% of the variance. In the other calendar it has a period of",
    f"**{lunar['period']:.2f} Hijri months** and explains {lunar['explained']:.0f}%, while a",
    f"wave of exactly 12 Hijri months explains {lunar['at_12']:.0f}%.",
)
