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
# build or prepare for floods needs the future, with its odds. This chapter issues such an outlook,
# replays an old one beside what fell, and then scores up to fifteen years of them.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
calendar = "gregorian"  # or hijri, to ask about Ramadan
indices = "none"  # the ocean indices: noaa (a download), none, a file or a folder
predictors = None  # a file of your own series, or of a weather service's forecasts
issued = None  # the day of issue, such as "2022-09-01"; None is today, or an old record's end
confirmed = None  # recent days whose very large readings are right, with commas between
threshold = None  # also give the chance of more than this many mm

# %%
from lunarbook.pages import Chapter, listing, literal, say, show, tabulate

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## The months ahead
#
# The model starts from a smooth [climatology](../book/glossary.md#climatology): the spread of rain
# at each time of year, fitted by date so that it serves any calendar. It then shifts that spread,
# using the recent months, the last two days of a daily record and, if given, two ocean indices:
# [Niño 3.4](../book/glossary.md#niño-34) and the Indian Ocean's
# [Dipole Mode Index](../book/glossary.md#dmi). It also uses your `predictors`, if you give any.
# Where these have said little in the past, the shift is small. Rain that has already fallen this
# month counts as measured.
# [The manual](../book/manual/outlook-model.md) has the details.
#
# Each month comes as 19 [quantiles](../book/glossary.md#quantile). Eight months in ten should fall
# between `q10` and `q90`. A record that ended long ago says nothing of today, so unless you name a
# day, its outlook is issued on the day after its end.

# %%
from lunarbook.outlook import day_in_book, load_indices, make_outlook

oceans = load_indices(indices)
others = chapter.settings.read_predictors()
calendar_name = chapter.settings.calendar
day = day_in_book(chapter.record, chapter.settings)

outlook = make_outlook(chapter.station, calendar_name, oceans, threshold, day, others, confirmed)
outlook.set_index("label")[["measured_mm", "q10", "q50", "q90", "normal_mm"]].head(3).round()

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.pages import BLUE, GREY, INK, RED, legend_on_top, panels


def fan(table):
    """The ranges and the median of twelve months, over the middle third of the climatology."""
    figure, axes = panels(height=4.2)
    lead, shades = table["lead"], sns.light_palette(BLUE, 9)
    axes.fill_between(lead, table["q10"], table["q90"], color=shades[1], label="80% range")
    axes.fill_between(lead, table["q25"], table["q75"], color=shades[3], label="50% range")
    low, high = table["lower_tercile_mm"], table["upper_tercile_mm"]
    axes.bar(lead, high - low, 0.4, low, fill=False, edgecolor=INK, label="Usual middle third")
    axes.plot(lead, table["q50"], "o-", color=BLUE, label="Median", clip_on=False)
    if table["actual_mm"].notna().any():
        axes.plot(lead, table["actual_mm"], "D", color=RED, label="What fell", clip_on=False)
    axes.set_xticks(lead, table["label"], rotation=35, ha="right", rotation_mode="anchor")
    top = 1.05 * table[["q90", "upper_tercile_mm", "actual_mm"]].max(axis=None)
    axes.set(ylabel="Rain (mm)", ylim=(0, max(1, top)))
    return legend_on_top(figure, 5)


show(
    fan(outlook),
    f"The outlook for {chapter.station.name}, issued on {day:%Y-%m-%d} "
    f"{'without' if oceans is None else 'with'} the ocean indices. A blue median inside its black "
    "box is a usual amount; the blue bands show how much else could happen.",
    name="outlook-months-ahead",
)

# %% [markdown]
# The tables give the same outlook in numbers, and end with the next three months together. *Skill*
# is the share of the climatology's error that past outlooks removed, at that lead and in that
# season: 0 is no better, and 1 is perfect. Trust a shift where its interval lies above 0.

# %% tags=["hide-input"]
from lunarbook.outlook import text

periods = text.periods(outlook)
amounts = {"q50": "Median", "mean_mm": "Mean", "q10": "80% from", "q90": "80% to"}
amounts |= {"normal_mm": "Normal"}
skills = {"skill": "Skill", "skill_low": "Low", "skill_high": "High"}
skills |= {"predictors_skill": "Added by predictors"}
tabulate(
    periods.filter(amounts | skills).rename(columns=amounts | skills),
    f"Rain in mm, and past skill with its 95% interval. {text.which_normal(outlook)}",
    dict.fromkeys(amounts.values(), 0) | dict.fromkeys(skills.values(), "+z.3f"),
    name="outlook-amounts",
)

# %% [markdown]
# A chance matters only beside its usual one. Below and above normal mean the lowest and the highest
# [tercile](../book/glossary.md#terciles), so each usually has a third. Where a third of the months
# or more are dry, there is no lowest third, and only the chance of any rain is given. The shares of
# normal and the amounts are the classes of [BMKG](../book/glossary.md#bmkg), Indonesia's weather
# service. Read a chance under 5% or over 95% only as small or large: the tails are not verified.

# %% tags=["hide-input"]
classes = {
    "terciles": {"below_normal": "Below normal", "above_normal": "Above normal"}
    | {"any_rain": "Any rain", "over_threshold": f"Over {threshold} mm"},
    "shares": {"under_85_percent": "Under 85%", "85_to_115_percent": "85-115%"}
    | {"over_115_percent": "Over 115%"},
    "classes": {"0_to_100_mm": "0-100 mm", "100_to_300_mm": "100-300 mm"}
    | {"300_to_500_mm": "300-500 mm", "over_500_mm": "Over 500 mm"},
}
about = {"terciles": "the outer terciles", "shares": "each share of normal"}
about |= {"classes": "each class of amount"}
for kind, titles in classes.items():
    columns = {}
    for event, heading in titles.items():
        columns |= {f"chance_{event}": heading, f"usual_chance_{event}": f"{heading}, usually"}
    tabulate(
        periods.filter(columns).rename(columns=columns).dropna(how="all"),
        f"The chances of {about[kind]}, each beside its usual one.",
        ".0%",
        name=f"outlook-chances-of-{kind}",
    )

# %% [markdown]
# ## An old outlook, beside what fell
#
# To test the model, we issue an outlook on the eve of every month of the record's last years. Each
# sees only the rain that had fallen and the index values that had been published by then. Here is
# the latest of those that have the most months to check.

# %%
from lunarbook.outlook import past_outlooks

past = past_outlooks(chapter.record, calendar_name, oceans, predictors=others)
rows = past.table()

months_checked = rows.dropna().groupby("issue").size()
fullest = months_checked[months_checked == months_checked.max()]
replay = rows[rows["issue"] == fullest.index.max()]
replay.set_index("label")[["q10", "q50", "q90", "actual_mm"]].head(3).round()

# %% tags=["hide-input"]
known = replay.dropna()
inside = known["actual_mm"].between(known["q10"], known["q90"]).sum()
show(
    fan(replay),
    f"The outlook issued on the eve of {replay['label'].iloc[0]}. Of the {len(known)} months that "
    f"can be checked (orange), {inside} fell inside the pale blue 80% range.",
    name="outlook-replayed",
)

# %% [markdown]
# ## Scoring a whole distribution
#
# One year proves little, and a range wide enough is never missed. The *continuous ranked
# probability score* ([CRPS](../book/glossary.md#crps)) rewards forecasts that are both narrow and
# right ([Gneiting and Raftery (2007)](../book/references.md)).
# A quantile $q$ at level $\tau$ pays $\tau$ for each millimetre that the rain $y$ lies above
# it, and $1 - \tau$ for each one below. The CRPS is twice the mean of those losses:
#
# $$\mathrm{CRPS} = \frac{2}{19} \sum_\tau \max\{\tau (y - q_\tau),\ (\tau - 1)(y - q_\tau)\}$$
#
# We score the first month of every outlook, which is [lead](../book/glossary.md#lead) 1.

# %%
import numpy as np

levels = np.arange(1, 20) / 20


def crps(quantiles, actual):
    miss = actual[:, None] - quantiles
    return 2 * np.maximum(levels * miss, (levels - 1) * miss).mean(axis=1)


first = rows[rows["lead"] == 1].dropna()
actual = first["actual_mm"].to_numpy()
outlook_error = crps(past.outlook[first.index].quantiles(levels), actual).mean()
outlook_error

# %% [markdown]
# That is in millimetres, and means little alone. [Skill](../book/glossary.md#skill) is the share of
# a reference's error that the outlook removes. Our reference is the smooth climatology, unshifted,
# which knows only the time of year.

# %%
smooth_error = crps(past.smooth[first.index].quantiles(levels), actual).mean()
1 - outlook_error / smooth_error

# %% [markdown]
# `past.scores()` does the same for every lead and season. Its first row repeats that number.

# %%
scores = past.scores()
whole_year = scores[scores["season"] == "all"].set_index("lead")
whole_year[["months", "skill", "skill_low", "skill_high", "coverage"]].head(6).round(3)

# %% [markdown]
# `skill_low` and `skill_high` bound a 95% interval, from a
# [bootstrap](../book/glossary.md#bootstrap) of whole years. `coverage` is the share of months
# inside the 80% range; a month of 0 mm counts only in part where the range starts at 0 mm. With
# sixty intervals of skill in the next figure, a few will clear 0 by chance.

# %% tags=["hide-input"]
from matplotlib.ticker import PercentFormatter

figure, grid = panels(2, 5, height=4.2, sharex=True, sharey="row")
for column, (season, own) in zip(grid.T, scores.groupby("season", sort=False), strict=True):
    for axes, measure, promised in zip(column, ("skill", "coverage"), (0, 0.8), strict=True):
        axes.axhline(promised, color=INK, linewidth=0.8)
        band = own[f"{measure}_low"], own[f"{measure}_high"]
        axes.fill_between(own["lead"], *band, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(own["lead"], own[measure], ".-", color=BLUE)
    column[0].set(title=season.replace("all", "All year"), xticks=[1, 3, 6, 9, 12])
grid[0, 0].set_ylabel("CRPS skill")
grid[1, 0].set_ylabel("Coverage")
grid[1, 0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
figure.supxlabel("Lead", fontsize="medium")
clear_leads = whole_year.index[whole_year["skill_low"] > 0]
clear = listing((f"lead {lead}" for lead in clear_leads), empty="no lead")
show(
    figure,
    "Skill over the smooth climatology, and coverage, in blue, with 95% bands where five years "
    "were scored. The black lines mark no skill and the promised 80%, and a break means too little "
    f"rain to score. Over the whole year, the interval lies above 0 at {clear}.",
    name="outlook-skill-by-lead",
)

# %% [markdown]
# ## Do the chances mean what they say?
#
# Of all the months given a 40% chance of being below normal, about 40% should be. So we group the
# chances of lead 1 by their size, and count. The events are below normal, above normal and, where
# it is often dry, any rain at all.

# %% tags=["events"]
import pandas as pd


def events(past):
    """For each event, the months with the chance that it was given and whether it came."""
    lower, upper = past.terciles().T  # empty where it is often dry
    zero = np.where(np.isnan(lower), 0, np.nan)
    for event, bound in {"Below normal": lower, "Above normal": upper, "Any rain": zero}.items():
        chance = past.outlook.chance_over(bound[:, None])[:, 0]
        came = (past.actual > bound).astype(float)
        if event == "Below normal":
            chance, came = 1 - chance, 1 - came
        months = past.rows.assign(event=event, chance=chance, came=came)
        yield months.dropna(subset=["chance", "actual_mm"])


# %%
cases = pd.concat(events(past), ignore_index=True).query("lead == 1")
groups = pd.cut(cases["chance"], [0, 0.25, 0.3, 0.37, 0.45, 0.6, 1], right=False)
by_group = cases.groupby(groups.rename("group"))
by_group.agg(cases=("came", "size"), given=("chance", "mean"), came=("came", "mean"))

# %% tags=["hide-input"]
from lunarbook.outlook import share

MIN_MONTHS = 10
reliable = pd.DataFrame(
    [
        {"chance": own["chance"].mean()} | share("came", *own[["came", "year"]].to_numpy().T)
        for _, own in by_group
        if own["start"].nunique() >= MIN_MONTHS
    ],
    columns=["chance", "came", "came_low", "came_high"],
)
figure, axes = panels(height=3.6)
axes.axline((0, 0), slope=1, color=INK, linewidth=0.8)
axes.vlines(reliable["chance"], reliable["came_low"], reliable["came_high"], BLUE, alpha=0.5)
axes.plot(reliable["chance"], reliable["came"], "o", color=BLUE, clip_on=False)
axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Chance given", ylabel="How often it came")
for axis in (axes.xaxis, axes.yaxis):
    axis.set_major_formatter(PercentFormatter(1))
show(
    figure,
    f"The groups of {MIN_MONTHS} months or more, in blue with 95% intervals. Reliable chances "
    "lie on the black diagonal, and an outlook with little to say keeps them near a third.",
    name="outlook-reliability",
)

# %% [markdown]
# If a point's interval misses the diagonal, chances of that size have been off. Points that rise
# more steeply than the diagonal mean timid chances, and flatter ones mean bold chances.

# %% [markdown]
# ## At other gauges
#
# These are stored results, whatever station this page is about. They also use the customary
# reference: the same month in the 30 years before. Thirty values make a ragged distribution, which
# a smooth one beats without knowing anything about the coming month. So skill over the 30 years is
# partly smoothing, and only skill over the smooth climatology is foresight.

# %%
from lunarbook import DATA

stored = pd.read_csv(DATA / "results" / "outlook_stations.csv")
by_gauge = stored.pivot(index="station", columns="model", values="skill_30_years")
means = by_gauge[["smooth", "outlook-no-indices", "outlook-4-months-late", "outlook"]].mean()
means.rename("skill over 30 years")

# %% tags=["hide-input"]
ranked = by_gauge.sort_values("outlook")
ranked.index = ranked.index.str.replace("_", " ").str.title()
added = ranked["outlook"] - ranked["outlook-no-indices"]
figure, axes = panels(height=5.2)
axes.axvline(0, color=INK, linewidth=0.8)
axes.hlines(ranked.index, ranked["outlook-no-indices"], ranked["outlook"], BLUE, alpha=0.4)
axes.plot(ranked["smooth"], ranked.index, "|", color=GREY, ms=10, mew=2, label="Smooth climatology")
axes.plot(ranked["outlook-no-indices"], ranked.index, "o", mfc="white", label="Without indices")
axes.plot(ranked["outlook"], ranked.index, "o", color=BLUE, label="With indices")
axes.set(xlabel="CRPS skill at lead 1, over the same month of the 30 years before", ymargin=0.03)
show(
    legend_on_top(figure),
    f"Smoothing alone (grey) scores {means['smooth']:.3f} on average, and the outlook (solid blue) "
    f"{means['outlook']:.3f}. It beats the outlook without indices (hollow) at "
    f"{(added > 0).sum()} of the {len(added)} gauges, and most at"
    f" {listing(added.nlargest(3).index)}.",
    name="outlook-skill-by-gauge",
)

# %% tags=["hide-input"]
regions = pd.read_csv(DATA / "results" / "outlook_regions.csv", index_col="region")
headings = {"gauges": "Gauges", "skill_30_years": "Over 30 years", "skill_smooth": "Over smooth"}
headings |= {"coverage": "Coverage"}
best = regions[regions["gauges"] > 1].nlargest(3, "skill_smooth").index
tabulate(
    regions.sort_values("skill_smooth", ascending=False)[list(headings)]
    .rename(columns=headings)
    .rename_axis("Region"),
    f"Skill at lead 1 at {regions['gauges'].sum()} more gauges, with the indices. The mean of the "
    f"{len(regions)} regions is {regions['skill_smooth'].mean():.3f} over the smooth climatology. "
    f"Of those with several gauges, it is highest in {listing(best)}.",
    dict.fromkeys(headings.values(), 3) | {"Gauges": 0},
    name="outlook-skill-by-region",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
if issued is None and day < pd.Timestamp.today().normalize():
    say(f"**The record ended long ago, so this outlook is issued on {day:%Y-%m-%d}, not today.**")
say(*map(literal, [*text.cautions(outlook), text.advice(outlook), text.which_inputs(outlook)]))
lead_1 = whole_year.loc[1]
if lead_1[["skill", "skill_low"]].notna().all():
    say(
        f"At {chapter.name}, past outlooks for the coming month, from fresh readings, had a",
        f"skill of {lead_1['skill']:+z.3f} over the smooth climatology (95% interval",
        f"{lead_1['skill_low']:+z.3f} to {lead_1['skill_high']:+z.3f}), and their 80% range held",
        f"{lead_1['coverage']:.0%} of the months, with any rainless ones counted only in part.",
    )

# %% [markdown]
# To send an outlook to others, for one gauge or many, write a
# [bulletin](../book/manual/bulletin.md).

# %% [markdown]
# ## Exercises
#
# **1.** Score the median alone, as if all 19 quantiles were that one number. Which familiar score
# is its CRPS, and what does it cost to leave out the spread?

# %% tags=["solution", "hide-cell"]
say(
    "The first two agree: the CRPS of a single number is its mean absolute error. The whole",
    "outlook scores lower, usually by over a quarter, because it admits how far off the median",
    "may be.",
)
median = first[["q50"]].to_numpy()
pd.Series(
    {
        "CRPS of the median alone": crps(median, actual).mean(),
        "its mean absolute error": np.abs(median[:, 0] - actual).mean(),
        "CRPS of the whole outlook": outlook_error,
    }
)

# %% [markdown]
# **2.** A planner prepares only for the usual middle third. In what share of the months is that
# plan wrong, and how often is a plan for the 80% range?

# %% tags=["solution", "hide-cell"]
say(
    "By its definition the middle third misses about two months in three, and the 80% range",
    "about one in five. 'Near normal' is thus a poor thing to plan for. Both miss less where",
    "many months are dry.",
)
fell = first["actual_mm"]
in_third = fell.between(first["lower_tercile_mm"], first["upper_tercile_mm"])
in_range = fell.between(first["q10"], first["q90"])
pd.Series({"middle third": 1 - in_third.mean(), "80% range": 1 - in_range.mean()})

# %% [markdown]
# **3.** Ask for the chance of more rain than in the wettest tenth of the record's months. Which
# three months ahead are likeliest to pass it, and do their chances differ from the usual ones?

# %% tags=["solution", "hide-cell"]
say(
    "They are months of the wettest season, and the season sets most of each chance. Only its",
    "distance from the usual one comes from the recent rain and the predictors, and that fades",
    "with the lead.",
)
very_wet = past.months["rain_mm"].quantile(0.9)
asked = make_outlook(chapter.station, calendar_name, oceans, very_wet, day, others, confirmed)
columns = ["label", "threshold_mm", "chance_over_threshold", "usual_chance_over_threshold"]
asked.nlargest(3, "chance_over_threshold")[columns]
