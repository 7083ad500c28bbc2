# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # An outlook to act on
#
# **How wet will the coming months be, and how far can that be trusted?**
#
# The earlier chapters forecast the past, with one number for each month. Someone who must plant,
# build or prepare for floods needs the future, with its odds. This chapter gives both, and then
# checks whether such outlooks have done better than knowing the time of year.

# %% tags=["parameters", "hide-cell"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
name = None  # the station's name, as shown to readers
effort = "standard"  # quick, standard or full; the outlook is the same at each
scheduler = None  # the address of a Dask scheduler
calendar = "gregorian"  # or hijri, to ask about Ramadan
indices = "none"  # noaa, none or a file
threshold = None  # also give the chance of more than this many mm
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

from lunarbook.figures import outlook as figures
from lunarbook.files import DATA
from lunarbook.outlook import load_indices, make_outlook, text, verify
from lunarbook.outlook.verification import past_outlooks
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import listing, literal, say, show, tabulate
from lunarbook.rain.months import to_months

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## The next twelve months
#
# The model starts from a *smooth climatology*: the spread of rain at each time of year, dry months
# included, fitted by date so that it serves any calendar. It then shifts that spread, using the
# recent months, the last two days of a daily record and, if given, two ocean indices: Niño 3.4
# and the Indian Ocean's Dipole Mode Index. Where these have said little in the past, the shift is
# small. {doc}`../manual/outlook-model` has the details.

# %%
oceans = load_indices(indices)
outlook = make_outlook(chapter.station, calendar, oceans, threshold, scheduler)

# %% tags=["remove-input"]
show(
    figures.fan(outlook),
    f"The outlook for {chapter.station.name} from {outlook['origin'][0]:%Y-%m-%d}, "
    f"{'without' if oceans is None else 'with'} the ocean indices. The normal range is the middle "
    "third of the climatology.",
)
say(text.LEGEND, "*Normal* is the climatology's mean. BMKG is Indonesia's weather service.")
for title, table in text.outlook_tables(outlook).items():
    tabulate(table, f"{title}.")

# %% [markdown]
# ## Smoothing is not skill
#
# To test the outlook, we issue it from the end of every month of up to 15 years, refitted each
# time on the past alone. The *continuous ranked probability score* (CRPS) is the error of a whole
# distribution, in mm. Skill is the share of a reference's CRPS that the outlook removes.
#
# The usual reference is the same Gregorian month in the 30 years before. But 30 values or fewer
# make a ragged distribution, which a forecast that knows only the season will often beat. So the
# tables above and the next two figures measure skill against the smooth climatology.

# %%
verified = verify(chapter.record, oceans, scheduler)
next_month = verified.query("lead == 1").set_index("season")

# %% tags=["remove-input"]
headings = {"months": "Months", "crps_mm": "CRPS (mm)", "skill_30_years": "Skill over 30 years"}
headings |= {"skill": "Skill over smooth", "skill_low": "95% from", "skill_high": "to"}
table = next_month[list(headings)].rename(figures.TITLES).rename(columns=headings)
tabulate(
    table.rename_axis("Season"),
    "Next month's outlook in Gregorian months, against each reference.",
    dict.fromkeys(headings.values(), 3) | {"CRPS (mm)": 1},
)
whole_year = next_month.loc["all"]
if whole_year[["skill", "skill_30_years"]].notna().all():
    say(
        f"Over the whole year the outlook scores {whole_year['skill_30_years']:+z.3f} against the",
        f"30 years, and {whole_year['skill']:+z.3f} against the smooth climatology.",
        "The last table of this page shows what smoothing alone scores over many gauges.",
    )

# %% [markdown]
# ## By lead and season
#
# *Tercile skill* uses the ranked probability score of the three chances: below, near and above
# normal. *Coverage* is the share of months inside the 80% range, which should be 80%. The
# intervals come from resampling whole years; with so many of them, a few will miss by chance.

# %%
months = to_months(chapter.record, calendar)
past = past_outlooks(chapter.record, months, oceans, scheduler)
scores = past.scores()

# %% tags=["remove-input"]
show(
    figures.scores_by_lead(scores),
    "Skill over the smooth climatology, and coverage, with 95% intervals where five years or more "
    "were scored. The black lines mark no skill and the promised 80%. A gap means that there was "
    "nothing to score.",
)
yearly = scores[scores["season"] == "all"].set_index("lead")
say(
    "Leads at which the whole year's CRPS skill has an interval above 0:",
    f"{listing(yearly.index[yearly['skill_low'] > 0])}.",
    f"Over all leads, the 80% range held {yearly['coverage'].mean():.0%} of the months.",
)

# %% [markdown]
# ## Do the chances mean what they say?
#
# Of all the months given a 40% chance of being below normal, about 40% should be. A *reliability
# diagram* groups the months by the chance given, and counts.

# %%
reliability = past.reliability()

# %% tags=["remove-input"]
show(
    figures.reliability(reliability),
    "Reliable chances lie on the diagonal, and an outlook with little to say stays near 33%. Bars "
    f"are 95% intervals. Groups of fewer than {figures.MIN_MONTHS_IN_BIN} months are left out.",
)

# %% [markdown]
# ## What the indices add, and how others do
#
# These are stored results for 21 gauges, whatever station this page is about. Each is scored on
# its last 180 origins, against the 30-year reference. Chronos-2 is a large pretrained forecaster
# and AutoETS a classical one; both see monthly rain alone.

# %% tags=["remove-input"]
stored = pd.read_csv(DATA / "results" / "outlook_stations.csv")
skill = stored.pivot(index=["season", "station"], columns="model", values="skill")
show(
    figures.what_indices_add(skill.loc["all"]),
    "Next month's skill at each gauge. The blue line is what the ocean indices change.",
)
added = (skill["outlook"] - skill["outlook-no-indices"]).unstack("season")
best = added["all"].idxmax()
by_season = added.loc[best].drop("all")
say(
    f"The indices add {added['all'].mean():.3f} on average, and help at {(added['all'] > 0).sum()}",
    f"of {len(added)} gauges. They add most at {best.replace('_', ' ').title()}:",
    f"{added['all'][best]:.3f} over the year, and",
    f"{by_season.max():.3f} in {by_season.idxmax()}.",
    "To use them, run `lunarbook outlook STATION`, which downloads them." * (oceans is None),
)

# %% [markdown]
# The paper's networks give one number and no spread, which the CRPS punishes. The skill of the
# median, by absolute error, is the fair scale for them.

# %% tags=["remove-input"]
means = pd.read_csv(DATA / "results" / "outlook_leads.csv").query("lead == 1").set_index("model")
headings = {"skill": "CRPS skill", "worst_skill": "Worst gauge", "median_skill": "Median's skill"}
tabulate(
    means[list(headings)].rename(figures.MODELS).rename(columns=headings).rename_axis("Model"),
    "Next month's skill against the 30-year reference, as the mean of the gauges.",
    3,
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
first = outlook.iloc[0]
say(
    f"For {first['label']} at {chapter.name}, the median is {first['forecast_mm']:.0f} mm, with",
    f"an 80% range of {first['q10']:.0f} to {first['q90']:.0f} mm and a normal of",
    f"{first['normal_mm']:.0f} mm.",
    literal(text.verdict(outlook)),
)
