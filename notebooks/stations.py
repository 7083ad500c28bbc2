# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Many stations
#
# **Does the lunar calendar help anywhere, or on average?**
#
# One gauge has too few years to settle the claim, so here many are pooled. An answer of "no
# difference" is worth little from a test that would miss a real one. We therefore also plant an
# effect in the rain, and see which learners find it.
#
# The page reads tables that `lunarbook study` wrote: ours, or
# [those of your own gauges](../book/manual/many-stations.md).

# %% tags=["parameters"]
station = "bogor"  # the rest of the book is about this station; this page is not
study = None  # a folder written by `lunarbook study`; without it, our own study

# %%
import pandas as pd

from lunarbook.pages import Chapter, counted, listing, literal, say, show, tabulate
from lunarbook.study import OUR_STUDY, Results, stored_tables

chapter = Chapter(globals())
results = Results(study or OUR_STUDY)
tables = stored_tables(results)
gauges = results["gauges"].set_index("station")
gauges.set_index("name")[["region", "first", "last", "yearly_mm"]].head()

# %% tags=["remove-input"]
from lunarbook.rain import calendar_title

rival = calendar_title(results.challenger)
TITLES = {
    "network-mean": "The paper's networks",
    "ridge": "Ridge regression",
    "across-gauges": "One network for all gauges",
}
SMOKE_TEST = "This is a smoke test: its networks are undertrained, and prove nothing."
caveat = SMOKE_TEST if results.effort == "quick" else ""


def titled(model):
    """A learner's name, for a table or a figure."""
    return TITLES.get(model, model)


def some(stations, most=6):
    """The names of some stations, for a sentence."""
    names = [literal(name) for name in gauges.loc[stations, "name"]]
    return listing(names if len(names) <= most else [*names[:most], f"{len(names) - most} more"])


def interval(row):
    """A gap and its interval, for a sentence."""
    if pd.isna(row["low"]):
        return f"{row['gap']:+z.4f}, from too few years for an interval"
    return f"{row['gap']:+z.4f} (95% interval {row['low']:+z.4f} to {row['high']:+z.4f})"


compared = gauges.loc[tables["differences"]["station"].unique()]
say(
    f"**Gauges compared:** {len(compared):,}. **Regions:** {compared['region'].nunique():,}.",
    f"**Set against Gregorian months:** {literal(rival)}. **Effort:** {results.effort}.",
    caveat,
)
if len(compared) < len(gauges):
    left_out = some(gauges.index.difference(compared.index))
    say(f"Not compared, for causes in `gauges.csv` or `tests.csv`: {left_out}.")
if "pooled" not in results:
    say(
        "**This study did not run the test `calendars`.** It has only the paper's networks, from",
        "their full hindcast, and no planted effects, so parts of this page are empty. Run",
        "`lunarbook study` again to fill them.",
    )

# %% [markdown]
# ## Three learners
#
# Each learner forecasts next month's rain in both calendars. Its
# [skill](../book/glossary.md#skill) is the share of the squared error of
# [climatology](../book/glossary.md#climatology) that it removes. The **gap** is its skill in the
# challenger's months minus that in Gregorian months, so the paper's claim is a gap above zero.
#
# - `network-mean` is **the paper's networks**: the mean of an LSTM and a GRU for each gauge, as in
#   [the hindcast](hindcast.ipynb), but fitted once and with one seed. It is tested on the last 15
#   years.
# - `ridge` is **a regression** for each gauge on three years of
#   [anomalies](../book/glossary.md#anomaly). Where they tell it nothing, it stays with climatology.
#   It is refitted every ten years, and tested on all but the first five.
# - `across-gauges` is **one network for all gauges**, so it has the most to learn from. It sees 40
#   months of anomalies, `ridge`'s forecast, the solar date and the month's name. It is refitted
#   every ten years, and both its size and when it stops are chosen on earlier years.
#
# The first says whether *those networks* gain from lunar months. The other two ask whether there
# is anything to gain.

# %%
learners = tables["pooled"]["model"].unique()
learner = "ridge" if "ridge" in learners else learners[0]

by_gauge = tables["differences"].query("model == @learner").join(gauges, on="station")
by_gauge.set_index("name")[["gregorian_skill", "challenger_skill", "gap"]].head().round(3)

# %% [markdown]
# ## Pooling
#
# Neighbours share their weather, so sixty gauges in one region are not sixty witnesses. Regions
# are the unit. Each has the same weight once it covers 30 test years, and a younger one counts in
# proportion. Its gauges share that weight by their years. No weight depends on the rain. In a
# list without regions, each gauge is its own.

# %%
by_gauge["part"] = by_gauge["weight"] * by_gauge["gap"]
by_region = by_gauge.groupby("region")[["weight", "part"]].sum()
by_region["gap"] = by_region["part"] / by_region["weight"]
by_region[["weight", "gap"]].head().round(3)

# %% [markdown]
# The pooled gap is the weighted mean. To see how firm it is, leave out each region in turn: the
# more the answer moves, the wider the interval. This is the *jackknife*, and it needs at least two
# regions.

# %%
import numpy as np
from scipy import stats

gap = by_region["part"].sum()
without_one = (gap - by_region["part"]) / (1 - by_region["weight"])
freedom = len(by_region) - 1
reach = stats.t.ppf(0.975, freedom) * np.sqrt(freedom) * without_one.std(ddof=0)
print(f"{gap:+.4f} ± {reach:.4f}" if freedom else f"{gap:+.4f}")

# %% [markdown]
# Distant regions also err together, as in an El Niño year. So the study makes a second interval,
# by leaving out each year at all gauges at once, and keeps the wider. With fewer than five regions
# it uses the years alone.

# %%
pooled = tables["pooled"].set_index(["group", "model"])
overall = pooled.loc["all"]
stored = overall.loc[learner]

assert np.isclose(stored["gap"], gap, rtol=0.01, atol=1e-4)
assert len(by_region) < 5 or stored["high"] - stored["gap"] > 0.98 * reach - 1e-4
print(f"{stored['gap']:+.4f} ± {stored['high'] - stored['gap']:.4f}")

# %% [markdown]
# ## Whose answer is it?
#
# The claim was made for Indonesia, and most long records lie elsewhere. Here is each learner's
# result for all gauges, for the tropics and for Indonesia, as far as the study has them.

# %% tags=["hide-input"]
BROAD = ["all", "tropics", "Indonesia"]
DECIMALS = {"Gap": 4, "Low": 4, "High": 4, "Gregorian skill": 3, "Weight (%)": 1}
HEADINGS = {"gauges": "Gauges", "gap": "Gap", "low": "Low", "high": "High"}


def for_reading(rows, labels, **more):
    """Some pooled rows under plain headings, with the `labels` as their index."""
    rows = rows.assign(model=rows["model"].map(titled))
    if "weight" in rows:
        rows["weight"] *= 100
    headings = labels | HEADINGS | more
    return rows[list(headings)].rename(columns=headings).set_index(list(labels.values()))


broad = tables["pooled"].query("group in @BROAD")
tabulate(
    for_reading(
        broad,
        {"model": "Learner", "group": "Group"},
        weight="Weight (%)",
        gregorian_skill="Gregorian skill",
        verdict="Verdict",
    ),
    f"The gap in next month's skill, {rival} minus Gregorian, with its 95% interval. The weight is "
    "the group's share of all. 'Equivalent' means that the interval holds zero and lies within "
    "±0.05, and that the learner found a planted effect in that group.",
    DECIMALS,
    name="stations-pooled",
)

# %% tags=["remove-input"]
for group, place in {"tropics": "The tropics", "Indonesia": "Indonesia's gauges"}.items():
    if (group, learner) in pooled.index:
        row = pooled.loc[group, learner]
        say(
            f"{place} carry {row['weight']:.0%} of `{learner}`'s weight, from",
            f"{counted(row['gauges'], 'record')} in {counted(row['regions'], 'region')}.",
            f"Alone they give {interval(row)}.",
        )
for model, row in overall.query("0.05 < p_value < 0.1").iterrows():
    say(
        f"Over all gauges, `{literal(model)}`'s interval only just holds zero",
        f"(p = {row['p_value']:.3f}). Its skill is {row['challenger_skill']:+z.3f} in",
        f"{literal(rival)} months and {row['gregorian_skill']:+z.3f} in Gregorian ones.",
    )
beaten = [f"`{literal(model)}`" for model in overall.index[overall["gregorian_skill"] < 0]]
if beaten:
    say(f"A skill below zero is worse than climatology. That is so overall for {listing(beaten)}.")

# %% tags=["remove-input"]
networks = tables["differences"].query("model == 'network-mean'").set_index("station")
if len(networks) > 2:
    wildest = (networks["weight"] * networks["gap"]).abs().idxmax()
    others = networks.drop(wildest)
    say(
        "A network fitted on a few years can go far astray, which widens its pooled interval.",
        f"The gauge that pulls hardest on the paper's networks is {some([wildest])}, with a gap of",
        f"{networks.loc[wildest, 'gap']:+z.2f}. We keep it. Without it their gap would be about",
        f"{np.average(others['gap'], weights=others['weight']):+z.3f}, and the median gauge gives",
        f"{networks['gap'].median():+z.3f}.",
    )

# %% [markdown]
# ## Would we have seen it?
#
# To find out, we give the calendar a real meaning. Its months are made wetter and drier in turn,
# the same months at every gauge. Here is 10% planted in a steady 5 mm a day:

# %%
from lunarbook.fair import planted
from lunarbook.rain import daily_record, to_months

drizzle = daily_record(pd.Series(5.0, pd.date_range("2020-01-26", "2020-05-23")))
months = to_months(planted(drizzle, "hijri", 10), "hijri").set_index("label")
months["rain_mm"] / months["days"]

# %% [markdown]
# The study does this to the real records, and runs every learner again from the start. These are
# the pooled gaps, by the percent planted.

# %%
controls = tables["controls"].query("group == 'all'")
own_months = controls.query("windows == 'own months'")
own_months.pivot(index="planted", columns="model", values="gap").round(3)

# %% [markdown]
# An effect is *found* when the interval lies above zero, and above the gap on real rain.

# %%
on_real_rain = own_months.query("planted == 0").set_index("model")["gap"]
trials = own_months.query("planted > 0").copy()
bar = trials["model"].map(on_real_rain).clip(lower=0)
trials["found"] = trials["low"] > bar
trials.pivot(index="planted", columns="model", values="found")

# %% tags=["hide-input", "front-figure"]
import matplotlib.pyplot as plt

from lunarbook.pages import GREY, INK, RED, panels

figure, grid = panels(len(overall), 1, height=0.7 + 1.3 * len(overall), squeeze=False)
for axes, (model, real) in zip(grid.flat, overall.iterrows(), strict=True):
    rows = own_months.query("model == @model and planted > 0")
    rows = rows.set_index(rows["planted"].map("{}% planted".format))
    rows = pd.concat([pd.DataFrame([real], ["Real rain"]), rows])
    colours = [RED] + [GREY] * (len(rows) - 1)
    axes.axvline(0, color=INK, linewidth=1)
    axes.hlines(rows.index, 100 * rows["low"], 100 * rows["high"], colours, linewidth=2)
    axes.scatter(100 * rows["gap"], rows.index, color=colours, s=22, zorder=3)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_title(titled(model), loc="left")
    checked = rows["gauges"].min()
    if checked < real["gauges"]:
        axes.set_title(f"planted at {checked} gauges only", loc="right", fontsize="small")
axes.set_xlabel(f"Gain from {rival} months (% of the squared error of a seasonal forecast)")
show(
    figure,
    f"How much better next month's rain is forecast in {rival} months than in Gregorian ones, over "
    f"{counted(len(compared), 'gauge')}, with 95% intervals. Red is the rain as it fell."
    + (
        f" Grey is a check of the test: the same rain, with {rival} months made wetter and drier "
        "in turn. Each panel has its own scale."
        if len(controls)
        else ""
    ),
    name="stations-real-and-planted",
)

# %% tags=["remove-input"]
for model, rows in own_months.groupby("model", sort=False):
    smallest, largest = overall.loc[model, "finds"], rows.iloc[-1]
    say(
        f"**{literal(titled(model))}:**",
        "no planted effect is found, so this result cannot show that the calendars are alike."
        if pd.isna(smallest)
        else f"the smallest planted effect found is {smallest:.0f}%.",
        f"At {largest['planted']}% the gap is {interval(largest)}.",
        f"To save time, these controls use {counted(largest['gauges'], 'gauge')}: the first listed "
        "in each region, and all in Indonesia. There the gap on real rain is "
        f"{interval(rows.iloc[0])}."
        if largest["gauges"] < overall.loc[model, "gauges"]
        else "",
    )

# %% [markdown]
# The planted effect is of one kind: it is the same everywhere, and tied to the month's name. That
# suits the network across gauges best. An effect that differs from place to place would be left to
# `ridge`, which learns each gauge alone.
#
# ## The same days for both
#
# The two calendars cut the rain into different months, so each is scored on its own targets, and
# its error partly reflects luck in the cutting. In a paired test, wherever a month of one calendar
# overlaps a month of the other, both have a forecast for the same days, and both are scored on
# that rain. These windows are about half a month long, and noisier than months, which makes every
# skill smaller. So read each learner's gap against its planted ones.

# %% tags=["hide-input"]
if len(controls):
    tabulate(
        for_reading(
            controls.query("windows == 'same days'"), {"model": "Learner", "planted": "Planted (%)"}
        ),
        f"The paired test: the gap in skill, {rival} minus Gregorian, on the same windows of days.",
        DECIMALS,
        name="stations-paired",
    )

# %% tags=["remove-input"]
paired = tables["replies"].query("group == 'all' and reply == 'same days'")
results_on_same_days = [
    f"`{literal(row['model'])}` gives {interval(row)}" for _, row in paired.iterrows()
]
say(
    f"On the same days of real rain, at every gauge, {listing(results_on_same_days)}."
    if len(paired)
    else "This study has no paired test.",
)

# %% [markdown]
# ## Is the interval honest?
#
# A [placebo calendar](../book/glossary.md#placebo-calendar) has no claim to forecast better. So
# between two placebos, or a placebo and the Gregorian calendar, `ridge`'s pooled interval should
# hold zero about 95 times in 100.

# %%
pairs = tables["coverage"]
holds_zero = (pairs["low"] < 0) & (pairs["high"] > 0)
holds_zero[pairs["low"].notna()].groupby(pairs["group"]).agg(["size", "sum", "mean"])

# %% tags=["remove-input"]
everywhere = pairs.query("group == 'all'").dropna()
if len(everywhere):
    solar = everywhere.query("first == 'gregorian'")
    say(
        f"Over all gauges it does so in {holds_zero[everywhere.index].sum()} of",
        f"{counted(len(everywhere), 'pair')}. The pairs share their calendars and their rain, so",
        "this is a rough check. Against the Gregorian calendar, the placebos' gaps run from",
        f"{solar['gap'].min():+z.4f} to {solar['gap'].max():+z.4f}, beside",
        f"{stored['gap']:+z.4f} for {literal(rival)} months.",
    )
else:
    say("This study has no placebo intervals. They need `calendars`, and ten years of daily rain.")

# %% [markdown]
# ## Region by region
#
# An average could hide a place where the calendar matters. With so many places, some will stand
# out by chance, so we control the [false discovery rate](../book/glossary.md#false-discovery-rate).

# %%
from lunarbook.forecasting import q_values

regions = tables["pooled"].query("group not in ['all', 'tropics', 'Indonesia']").copy()
regions["q_value"] = regions.groupby("model")["p_value"].transform(q_values)
regions.nsmallest(3, "p_value").set_index(["group", "model"])[["gap", "q_value"]]

# %% tags=["hide-input"]
from lunarbook.pages import land

placed = by_gauge.dropna(subset=["lat", "lon"])
if len(placed):
    east, north = (placed["lon"] + 180) % 360 - 180, placed["lat"]
    score = (placed["gap"] / placed["standard_error"]).fillna(0)
    figure, axes = panels(height=3.8)
    land(axes, (east.min() - 12, east.max() + 12), (north.min() - 8, north.max() + 8))
    size = 14 if len(placed) > 50 else 60
    dots = axes.scatter(east, north, size, score, cmap="RdBu_r", vmin=-3, vmax=3, ec=INK, lw=0.3)
    label = f"← Gregorian better      Gap, in standard errors      {rival} better →"
    plt.colorbar(dots, label=label, location="bottom", shrink=0.6, aspect=40, extend="both")
    show(
        figure,
        f"Each gauge's own gap under {learner}. A real gain would turn the map red; chance gives "
        "red and blue alike. A gauge with no interval is white. Outlines from Natural Earth.",
        name="stations-map",
    )
if len(placed) < len(by_gauge):
    say(f"The list gives no position for {some(by_gauge['station'].drop(placed.index))}.")

# %% tags=["remove-input"]
each = tables["differences"].copy()
each["q_value"] = each.groupby("model")["p_value"].transform(q_values)
sides = (by_gauge["low"] > 0).sum(), (by_gauge["high"] < 0).sum()
expected = by_gauge["low"].count() / 40


def discoveries(rows, names, nowhere):
    """The places whose difference survives the correction, with its learner and size."""
    found = rows.assign(place=names).query("q_value <= 0.05")
    told = [
        f"{literal(row.place)} (`{literal(row.model)}`, {row.gap:+z.3f})"
        for row in found.head(8).itertuples()
    ]
    return listing(told if len(found) <= 8 else [*told, f"{len(found) - 8} more"], nowhere)


say(
    f"Under `{learner}`, of {counted(by_gauge['low'].count(), 'gauge')} with an interval,",
    f"{literal(rival)} months are clearly ahead at {sides[0] or 'none'} and Gregorian months at",
    f"{sides[1] or 'none'}. An exact interval would put one in forty on each side.",
    "These come more often." if sum(sides) > 2 * expected + 3 * np.sqrt(expected) + 1 else "",
    "The interval of one gauge or region allows for luck in the weather, but takes the fitted",
    "models as given, though a fit can be lucky too. The interval over regions allows for both.",
)
say(
    "With false discoveries held to 5% for each learner, a difference shows in",
    f"{discoveries(regions, regions['group'], 'no region')}. It shows at",
    f"{discoveries(each, each['station'].map(gauges['name']), 'no single gauge')}.",
)

# %% tags=["hide-input"]
tabulate(
    for_reading(
        regions.sort_values("group", kind="stable"),
        {"group": "Region", "model": "Learner"},
        weight="Weight (%)",
        finds="Finds (%)",
    ),
    "Each region's gap, with its 95% interval, its weight, and the smallest planted effect that "
    "the learner finds there. A dash means that it finds none.",
    DECIMALS,
    name="stations-regions",
)

# %% [markdown]
# ## Find a gauge
#
# One gauge says little: compare its interval with the pooled one. Where `ridge` shows 0.000, it
# found nothing to use in either calendar, and stayed with climatology.

# %% tags=["hide-input"]
table = compared[["name", "region"]].rename(columns=str.capitalize)
table["Years"] = compared["first"].str[:4] + "–" + compared["last"].str[:4]
places = {}
for model, rows in each.set_index("station").groupby("model", sort=False):
    table[model] = rows["gap"]
    table[f"± {model}"] = rows["high"] - rows["gap"]
    places |= {model: 3, f"± {model}": 3}
table["Readings by"] = compared["producer"]
tabulate(
    table.sort_values("Name").set_index("Name").dropna(axis="columns", how="all"),
    "Each gauge's gap under each learner, and how far its 95% interval reaches either way.",
    places,
    name="stations-gauges",
)

# %% [markdown]
# ## What the authors might reply
#
# Perhaps our networks trained too briefly, looked back too little, or lacked the date. Perhaps the
# gain lies at longer [leads](../book/glossary.md#lead), or in [MAPE](../book/glossary.md#mape), or
# in Indonesia's own month starts. Each row makes one such change, on real rain.

# %% tags=["hide-input"]
replies = tables["replies"].query("reply != 'same days' and group != 'tropics'")
if len(replies):
    tabulate(
        for_reading(
            replies.sort_values("group", key=lambda group: group != "all", kind="stable"),
            {"group": "Group", "reply": "Change", "model": "Learner"},
            usual_gap="Gap before",
            gregorian_skill="Gregorian skill",
        ),
        "The gap after each change, and at the same gauges before it. These are the first listed "
        "in each region, and all in Indonesia. Training is five times as long, and the lags twice "
        "as many. Under MAPE, skill is the share of climatology's MAPE removed.",
        DECIMALS | {"Gap before": 4},
        name="stations-replies",
    )


# %% tags=["remove-input"]
def changes(rows):
    """Some replies, for a sentence."""
    return listing(f"{row.reply} ({row.group}, `{row.model}`)" for row in rows.itertuples())


if len(replies):
    say(
        f"Of these {replies['low'].count()} intervals, chance would put one in forty on each side",
        f"of zero. Those wholly on the {literal(rival)} side: {changes(replies.query('low > 0'))}.",
        f"Those on the Gregorian side: {changes(replies.query('high < 0'))}.",
        "No effect was planted under these changes, so each row says only how large a gain its",
        "interval leaves room for.",
    )
else:
    say("This study ran none of these changes: they belong to the test `calendars`.")

# %% [markdown]
# ## By the paper's protocol
#
# The paper compares MAPE on the last few months of a record. We rank the challenger among the
# placebos by how often each beats the Gregorian calendar in that way. Then we slide the end of
# every record back, a month at a time, and rank them again. For that we use a constant forecast,
# which can learn nothing from any calendar: it wins or loses by how the last months were cut.

# %% tags=["hide-input"]
import seaborn as sns

if "sliding" in results:
    slid = results["sliding"].drop(columns="station").groupby("months_cut").mean().dropna()
    shares = (100 * slid).melt(var_name="calendar", value_name="won", ignore_index=False)
    shares = shares.reset_index()
    is_rival = shares["calendar"] == results.challenger
    figure, axes = panels()
    lines = {"x": "months_cut", "y": "won", "units": "calendar", "estimator": None, "ax": axes}
    sns.lineplot(shares[~is_rival], color=GREY, linewidth=0.5, alpha=0.6, **lines)
    sns.lineplot(shares[is_rival], color=RED, linewidth=1.8, **lines)
    axes.set(xlabel="Months cut from the end of every record", ylabel="Comparisons won (%)")
    show(
        figure,
        "How often a constant forecast has a lower MAPE than in Gregorian months, as the records' "
        f"ends slide back. {rival} months are red, and each grey line is a placebo.",
        name="stations-sliding-ends",
    )

# %% tags=["remove-input"]
if "protocol" in results:
    mape = results["protocol"].query("model != 'mean'")
    mape = mape.pivot(index=["station", "model", "length"], columns="calendar", values="mape")
    mape = mape.dropna()
    say(
        f"At the {counted(len(mape.index.unique('station')), 'gauge')} that ran the protocol, the",
        f"networks do better in {literal(rival)} months in",
        f"{(mape[results.challenger] < mape['gregorian']).mean():.0%} of {len(mape):,} cases.",
    )
if "placebo" in results:
    won = results["placebo"].query("calendar != 'gregorian'")
    won = won.groupby(["calendar", "model"])["paper_wins"].mean().unstack()
    rank = won.rank(ascending=False, method="min").loc[results.challenger]
    say(
        f"Among {len(won)} calendars, {literal(rival)} months rank number {rank['lstm']:.0f} with",
        f"one LSTM, and number {rank['mean']:.0f} with a constant forecast.",
    )
if "sliding" in results:
    ranks = slid.rank(axis="columns", ascending=False)[results.challenger]
    say(
        f"Over {counted(len(slid), 'end')}, their median rank with the constant forecast is",
        f"{ranks.median():g}, where chance gives {(len(slid.columns) + 1) / 2:g}. They win",
        f"{slid[results.challenger].mean():.0%} of the comparisons, and the placebos",
        f"{slid.drop(columns=results.challenger).mean(axis=None):.0%}. They come first at",
        f"{counted((ranks == 1).sum(), 'end')}, and in the lower half at",
        f"{(ranks > (len(slid.columns) + 1) / 2).sum()}.",
        "So their rank at one end depends on where the records happen to stop."
        if ranks.max() - ranks.min() > len(slid.columns) / 2
        else "",
    )
else:
    say("This study did not slide its records' ends: that is in the test `placebo`, on daily rain.")
if "phase" in results:
    phase = results["phase"].groupby("station")["p_value"].min()
    lunar = some(phase.index[q_values(phase) <= 0.05])
    say(f"Gauges at which its test of the Moon's phase finds a cycle: {lunar}.")

# %% [markdown]
# ## What does forecast the rain?
#
# Whichever calendar wins, a model is useful only if it beats climatology. These are the gauges
# that ran the full hindcast and [the outlook](outlook.ipynb).

# %% tags=["hide-input"]
if "scores" in results:
    scores = results["scores"].query("lead == 1 and season == 'all' and calendar == 'gregorian'")
    scores = scores.query("model not in ['harmonic', 'mean', 'seasonal-naive']")
    scores = scores.assign(above=scores["skill"] > 0, q_value=q_values(scores["p_value"]))
    scores["clear"] = scores["above"] & (scores["q_value"] <= 0.05)
    summary = scores.groupby(scores["model"].rename("Model")).agg(
        **{"Median skill": ("skill", "median"), "Gauges": ("skill", "count")},
        **{"Above 0": ("above", "sum"), "Clearly above": ("clear", "sum")},
    )
    tabulate(
        summary.sort_values("Median skill", ascending=False),
        "Next month's skill in Gregorian months. 'Clearly' means by the Diebold-Mariano test, "
        "with false discoveries held to 5%.",
        {"Median skill": 3},
        name="stations-skill",
    )
else:
    say("This study did not run the full hindcast, which is in the test `paper`.")

# %% tags=["remove-input"]
if "outlook" in results:
    ranges = results["outlook"].query("lead == 1 and season == 'all'").dropna(subset="skill")
    oceans = "with" if results.manifest["indices_sha256"] else "without"
    say(
        "The outlook forecasts a range, and so is scored by [CRPS](../book/glossary.md#crps).",
        f"At {counted(len(ranges), 'gauge')}, {oceans} the ocean indices, its mean skill over a",
        f"smooth climatology is {ranges['skill'].mean():+z.3f} a month ahead.",
    )

# %% [markdown]
# ## What was chosen after seeing data
#
# Our own study was not preregistered. We first ran the paper's networks at 21 gauges, with weights
# by precision. That test called the calendars equivalent even with 20% planted, and gave three
# temperate gauges over half of the weight. The further gauges, `ridge`, the regions as the unit
# and the planted sizes were all chosen after that, and a trial of `ridge` on most of these gauges
# had already shown a gap near zero. We slid the records' ends because Hijri months had come first.
#
# The 30-year rule for weights, the paired test and the list of replies were fixed before their own
# results were seen. The network across gauges was changed once, after a trial on 14 gauges leaned
# to the Gregorian side: it was given a finer solar date, which Gregorian names had been supplying.
# The regions are model-labelled.
#
# ## Answer


# %% tags=["remove-input", "front-answer"]
def finding(row):
    """One learner's result in plain words, as a share of the error of a seasonal forecast."""
    if pd.isna(row["low"]):
        return "too few years to tell"
    low, high = 100 * row["low"], 100 * row["high"]
    if low > 0:
        found = f"a gain from {literal(rival)} months, of {low:.2f}% to {high:.2f}%"
    elif high < 0:
        found = f"a loss from {literal(rival)} months, of {-high:.2f}% to {-low:.2f}%"
    else:
        found = f"no clear gain, and at most {high:.2f}% (best estimate {100 * row['gap']:+z.2f}%)"
    if pd.notna(row["finds"]):
        return f"{found}. This test does notice when we alter the rain by {row['finds']:.0f}%"
    return f"{found}. This test has noticed no effect that we planted, so it could miss a real one"


if (overall["low"] > 0).any():
    headline = f"At least one method forecasts rain better in {literal(rival)} months."
elif overall["finds"].notna().any():
    headline = f"No method forecasts rain clearly better in {literal(rival)} months."
else:
    headline = "These gauges cannot settle the question."
say(
    f"**{headline}** That is over {counted(len(compared), 'rain gauge')}. A gain is the share of",
    "squared error removed from a forecast that knows only the season. Bounds are 95% limits.",
    caveat,
)
say("\n".join(f"- {literal(titled(name))}: {finding(row)}." for name, row in overall.iterrows()))
if ("Indonesia", "across-gauges") in pooled.index:
    home = pooled.loc["Indonesia", "across-gauges"]
    say(
        f"Indonesia, where the claim was made, has {counted(home['gauges'], 'gauge')} here.",
        f"For them alone, the network for all gauges finds {finding(home)}.",
    )

# %% [markdown]
# ## Exercises
#
# **1.** Does the answer hang on the weights? Pool the gaps with the same weight for every region,
# and then for every gauge. What share of the second does the largest region get?

# %% tags=["solution", "hide-cell"]
largest_share = by_gauge["region"].value_counts(normalize=True).head(1)
print(f"Equal regions: {by_region['gap'].mean():+.4f}")
print(f"Equal gauges:  {by_gauge['gap'].mean():+.4f}")
largest_share

# %% [markdown]
# **2.** Write the headline that a careless study would: find the gauge with the largest gap. Then
# find the one with the smallest. How many test years do they have, beside a typical gauge?

# %% tags=["solution", "hide-cell"]
extremes = by_gauge.loc[[by_gauge["gap"].idxmax(), by_gauge["gap"].idxmin()]]
print(f"The median gauge has {by_gauge['years'].median():.0f} test years.")
extremes.set_index("name")[["years", "gap", "low", "high"]]

# %% [markdown]
# **3.** Plant 10% in Hijri months, as above, but sum the drizzle into Gregorian months. How much of
# the effect is left, and why does it come and go?

# %% tags=["solution", "hide-cell"]
# The two calendars drift apart by a month in under three years. In step, a Gregorian month holds
# one Hijri month and all of its effect; out of step, it holds halves of two, which cancel.
steady = daily_record(pd.Series(5.0, pd.date_range("2020-01-01", "2022-12-31")))
solar_months = to_months(planted(steady, "hijri", 10), "gregorian").set_index("label")
(100 * (solar_months["rain_mm"] / solar_months["days"] / 5 - 1)).abs().iloc[::3]
