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
# One gauge has too few years to settle the claim, so here many are pooled, in two tests. A test
# that finds nothing is worth little if it would miss a real effect. So we also plant effects in the
# rain, and see how small a one each test finds.
#
# The page reads tables that `lunarbook study` wrote: ours, or
# [those of your own gauges](../book/manual/many-stations.md).
# [The appendix](gauges.ipynb) lists every gauge and region, and holds further checks.

# %% tags=["parameters"]
station = "bogor"  # the rest of the book is about this station; this page is not
study = None  # a folder written by `lunarbook study`; without it, our own study

# %%
import pandas as pd

from lunarbook.pages import Chapter, say, show, tabulate
from lunarbook.rain import calendar_title
from lunarbook.study import OUR_STUDY, Results, stored_tables

chapter = Chapter(globals())
results = Results(study or OUR_STUDY)
tables = stored_tables(results)
gauges = results["gauges"].set_index("station")
rival = calendar_title(results.challenger)

# %% tags=["remove-input"]
from lunarbook.pages import counted, literal

log = results["tests"].query("status == 'done' and test in ['calendars', 'ranks', 'paper']")
studied = gauges.loc[log["station"].unique()]
caveat = "This is a smoke test: its networks prove nothing." if results.effort == "quick" else ""
lacking = [test for test, name in [("ranks",) * 2, ("calendars", "pooled")] if name not in results]
say(
    f"**Gauges:** {len(studied):,}. **Regions:** {studied['region'].nunique():,}.",
    f"**Challenger:** {literal(rival)}. **Effort:** {results.effort}. {caveat}",
    *(f"**This study lacks the test `{test}`, so some tables are empty.**" for test in lacking),
    "**Predictors** reach every learner of the gap."
    if results.manifest["settings"].get("predictors")
    else "",
)

# %% [markdown]
# ## Is there anything special about 29.53 days?
#
# A lunar month lasts 29.53 days on average. We make up some 600 *moonless* calendars, whose months
# last from 28 to 31 days and start on a random day. If the Moon matters, forecasts should be better
# at its length than at the lengths on either side.
#
# Neighbours share their weather, so each region's gauges are averaged into one series. Two cheap
# learners forecast its next month in every calendar, from earlier years only:
#
# - **Month effects** learns how much wetter than normal each of the twelve named months has been,
#   worldwide and in each region.
# - **Past anomalies** is a regression on the last twelve months'
#   [anomalies](../book/glossary.md#anomaly).
#
# Their [skill](../book/glossary.md#skill) is the share of the squared error of
# [climatology](../book/glossary.md#climatology) that they remove. It is below zero where a learner
# has learnt only noise.

# %%
curves = tables["lengths"].query("group == 'all' and model == 'month-effects'")
real = curves.query("planted == 'none'")
moonless = real.query("calendar == 'moonless'")

# %% tags=["hide-input", "front-figure"]
from lunarbook.pages import GREY, INK, RED, panels

if len(curves):
    figure, both = panels(1, 2, height=3, sharey=True)
    headings = ["The rain as it fell", f"With a 5% effect of {rival} months planted"]
    for axes, heading, effect in zip(both, headings, ["none", "regional 5%"], strict=True):
        rows = curves[curves["planted"] == effect]
        own = rows.query("calendar != 'moonless'").iloc[0]
        axes.scatter("days", "skill", data=rows.drop(own.name), s=7, color=GREY, linewidth=0)
        axes.scatter(own["days"], own["skill"], s=60, color=RED, edgecolor=INK, zorder=3)
        arrow = {"arrowstyle": "-", "color": RED}
        spot, label = (own["days"], own["skill"]), (0.36, 0.85)
        axes.annotate(
            rival, spot, label, textcoords=axes.transAxes, color=RED, ha="right", arrowprops=arrow
        )
        axes.axhline(0, color=INK, linewidth=0.8)
        axes.set(title=heading, xlabel="Length of the month (days)")
    both[0].set_ylabel("Skill of month effects")
    show(
        figure,
        f"Each grey dot is a moonless calendar, and the orange dot is {rival}. Higher is better. "
        "Chance makes small peaks, and only one at the orange dot would count. On the right, six "
        f"{rival} months are made 5% wetter and six 5% drier in each region, which also lifts "
        "calendars of nearly the same length.",
        name="skill-by-month-length",
    )

# %% [markdown]
# The grey dots wander, most of all near 30.44 days, where a month's name is also a season. So a
# calendar meets only its neighbours: the moonless ones within 2% of its length, less the few that
# would keep step with it. We take a straight line out of their skills, and rank what is left. The
# p-value is the rank divided by the number of calendars.

# %%
from lunarbook.fair import rank_among_neighbours

challenger = real.query("calendar != 'moonless'")
[rank_among_neighbours(moonless, row.days, row.skill) for row in challenger.itertuples()]

# %% [markdown]
# The claim was made for Indonesia, and most long records lie elsewhere. So the test is also run on
# the tropics alone, and on Indonesia alone. The last three columns give the smallest planted effect
# that it finds, of three kinds: months wetter and drier in turn *worldwide*; a pattern that is each
# region's own; and one wet *Ramadan*. An effect is found if it takes the challenger to p ≤ 0.05,
# and does as much for four of five moonless calendars in which it is planted in turn.


# %% tags=["smallest"]
def smallest_effects(power):
    """The least percent of each effect that is found, as all the larger ones are."""
    rows = power.set_index(["group", "model", "effect"]).sort_values("percent", ascending=False)
    is_found = (rows["p_value"] <= 0.05) & (rows["found"] >= 4 / 5)
    as_all_larger = is_found.groupby(rows.index.names).cummin()
    smallest = rows["percent"].where(as_all_larger).groupby(rows.index.names).min()
    return smallest.unstack().reindex(columns=["worldwide", "regional", "ramadan"])


# %%
ranks = tables["ranks"].query("planted == 'none'").set_index(["group", "model"])
ranks = ranks.drop(columns="planted").join(smallest_effects(tables["ranks_power"]))

# %% tags=["hide-input"]
LABELS = ["Group", "Learner"]
headings = ["Calendars", "Rank", "p", "Worldwide (%)", "Regional (%)", "Ramadan (%)"]
tabulate(
    ranks.set_axis(headings, axis="columns").rename(index=results.titles).rename_axis(LABELS),
    f"The rank of {rival} months among their neighbours, where 1 is best, and the smallest effect "
    "found. A dash means that no planted size was found.",
    {"p": 3},
    name="ranks-among-moonless-calendars",
)

# %% [markdown]
# Read the rows together: among six, chance alone gives a p of 0.05 or less about one time in four.
#
# Can these p-values be trusted? Let each moonless calendar with neighbours on both sides play the
# challenger. A fair test gives a p of at most 0.05 to about 5% of them, of at most 0.25 to about
# 25%, and so on. Close lengths rise and fall together, so expect a rough match.

# %%
every = tables["lengths"].query("planted == 'none' and calendar == 'moonless'")
shares = {}
for key, rows in every.groupby(["group", "model"], sort=False):
    inner = rows[rows["days"].between(1.02 * rows["days"].min(), 0.98 * rows["days"].max())]
    played = pd.DataFrame(rank_among_neighbours(rows, r.days, r.skill) for r in inner.itertuples())
    shares[key] = {f"p ≤ {p}": (played["p_value"] <= p).mean() for p in (0.05, 0.25, 0.5, 0.75)}
pd.DataFrame(shares).T.rename(index=results.titles).round(2)

# %% [markdown]
# ## Do an LSTM and a GRU gain from lunar months?
#
# The paper's claim is about recurrent networks, so the second test sets them to forecast next month
# in both calendars. The [gap](../book/glossary.md#gap) is their skill in the challenger's months
# minus that in Gregorian months. The claim is a gap above zero.
#
# - **The paper's networks** are the mean of an LSTM and a GRU for each gauge, as in
#   [the hindcast](hindcast.ipynb), but fitted once and with one seed.
# - **Ridge regression** learns each gauge from three years of its anomalies.
# - **The shared LSTM and GRU** are trained across the gauges, so they have far more to learn from.
#   Each decade is forecast by their mean, fitted on earlier years and stopped early.
#
# This is the shared network that the study runs, once with `"LSTM"` and once with `"GRU"`. Its row
# holds twelve past anomalies and 24 facts about the coming month: its normal, its solar date, its
# name, and ridge's forecast. The last layer starts at zero, so training starts from climatology.


# %%
def shared_network(cell, lags=12, facts=24):
    import keras

    layers = keras.layers
    row = keras.Input((1, lags + facts))
    past = layers.Reshape((lags, 1))(row[:, 0, :lags])
    coming = layers.RepeatVector(lags)(row[:, 0, lags:])
    memory = getattr(layers, cell)(16)(layers.Concatenate()([past, coming]))
    with_linear_path = layers.Concatenate()([memory, layers.Flatten()(row)])
    anomaly = layers.Dense(1, kernel_initializer="zeros")(with_linear_path)
    return keras.Model(row, anomaly)


# %% [markdown]
# Sixty gauges in one region are not sixty witnesses. So each region has the same weight once it
# covers 30 test years, and its gauges share that weight by their years. The pooled gap is the
# weighted mean of the gauges' gaps.

# %%
by_gauge = tables["differences"].join(gauges["region"], on="station")
by_gauge["part"] = by_gauge["weight"] * by_gauge["gap"]
by_gauge.groupby("model", sort=False)["part"].sum().rename(results.titles).rename("gap").round(3)

# %% [markdown]
# Its interval is a *jackknife*: we leave out each region in turn, and the more the gap moves, the
# wider the interval. Distant regions also err together, as in an El Niño year, so we do the same
# with years, and keep the wider interval. Then every learner is run again on rain with the
# worldwide effect planted, at 5%, 10% and 20%. It finds an effect if its interval then lies above
# both zero and its gap on real rain.

# %% tags=["hide-input"]
pooled = tables["pooled"].query("group in ['all', 'tropics', 'Indonesia']")
pooled = pooled.set_index(["group", "model"])
headings = {"gauges": "Gauges", "gregorian_skill": "Gregorian skill"}
headings |= {"gap": "Gap", "low": "Low", "high": "High", "finds": "Finds (%)"}
tabulate(
    pooled[list(headings)].rename(index=results.titles, columns=headings).rename_axis(LABELS),
    f"The gap, {rival} skill minus Gregorian skill, with its 95% interval from low to high, and "
    "the smallest worldwide effect found. A dash means that none was.",
    dict.fromkeys(["Gregorian skill", "Gap", "Low", "High"], "+.3f"),
    name="gaps-over-many-gauges",
)

# %% [markdown]
# Read the skill first. A learner below zero is worse than climatology, so its gap says only in
# which calendar it loses less. Then read the last column. A learner that finds no planted effect
# cannot show that there is none, however narrow its interval. And that column is for the easiest
# effect, the same everywhere. For the harder kinds, rely on the ranks.
#
# The shared networks are fitted with one seed, and all regions share its luck, which no interval
# here allows for. A Gregorian name also tells them the season. So do not make much of a gap of a
# few thousandths, on either side of zero.
#
# ## What was chosen after seeing data
#
# Our study was not preregistered. We first ran the paper's networks at 21 gauges, and that test
# missed a planted 20%. The further gauges, ridge regression, the regions as the unit and the
# planted sizes were chosen after that. The regions are model-labelled.
#
# Prototypes of both tests on this page saw these same records. The shared networks got the month's
# name and the linear path because a prototype without them missed a planted 10%. The prototype of
# the ranks put Hijri months 7th of 89 under one choice of neighbours, and 3rd of 100 under another
# that ignored the slope. The learners and the rule above were then fixed, with moonless challengers
# only, before they scored Hijri months. Counting found effects in moonless calendars came after:
# where a challenger already ranks high, the faintest effect planted in it would seem to be found.
# That was so for Indonesia in a first run, on readings without the quality checks, where month
# effects gave p = 0.048.
#
# ## Answer

# %% tags=["remove-input", "front-answer"]
from lunarbook.fair import in_words
from lunarbook.pages import listing

KINDS = {"worldwide": "one worldwide pattern", "regional": "each region's own pattern"}
KINDS["ramadan"] = "one wet month"


def gap_of(group, model):
    row = pooled.loc[group, model]
    words = f"With {literal(results.titles.get(model, model))}, {in_words(row, results.challenger)}"
    if max(row["gregorian_skill"], row["challenger_skill"]) < 0:
        words += ". Climatology does better in both calendars, so this only says which loses less"
    elif row["verdict"].startswith("slightly"):
        words += f". The skill in Gregorian months is itself {row['gregorian_skill']:+z.3f}"
        words += ", and so small a gap may be the luck of one fit"
    if pd.isna(row["finds"]):
        return f"{words}. This test finds no effect that we plant, so it could miss a real one."
    return f"{words}. The test finds a planted {row['finds']:.0f}% that is the same everywhere."


def rank_of(group):
    row = ranks.loc[group, "month-effects"]
    found = [f"{row[kind]:.0f}% in {words}" for kind, words in KINDS.items() if row[kind] > 0]
    return (
        f"Of {row['calendars'] - 1:.0f} moonless calendars with months about as long, "
        f"{row['rank'] - 1:.0f} do better than {literal(rival)} months (rank {row['rank']:.0f}, "
        f"p = {row['p_value']:.3f}). The smallest planted effects found: {listing(found)}."
    )


places = {"all": f"Over {counted(len(studied), 'rain gauge')}", "Indonesia": "In Indonesia alone"}
for group, place in places.items():
    models = [model for own, model in pooled.index if own == group]
    models = ["across-gauges"] if "across-gauges" in models else models
    points = [gap_of(group, model) for model in models]
    points += [rank_of(group)] if (group, "month-effects") in ranks.index else []
    if points:
        say(f"{place}:\n\n" + "\n".join(f"- {point}" for point in points))
if 0 < (lowest := ranks["p_value"].min()) <= 0.05:
    chance = 1 - (1 - lowest) ** len(ranks)
    say(
        f"We took {len(ranks)} ranks. In as many independent ones, chance would put one that high",
        f"about {chance:.0%} of the time.",
    )
if caveat:
    say(caveat)

# %% [markdown]
# ## Exercises
#
# **1.** Does the gap hang on the weights? Pool it with the same weight for every region, and then
# for every gauge.

# %% tags=["solution", "hide-cell"]
say(
    "The weights matter only if the columns differ by as much as the interval is wide.",
    "Equal gauges would let the most crowded regions speak for the world.",
)
by_region = by_gauge.groupby(["model", "region"])["gap"].mean()
weighings = {
    "As above": by_gauge.groupby("model")["part"].sum(),
    "Equal regions": by_region.groupby("model").mean(),
    "Equal gauges": by_gauge.groupby("model")["gap"].mean(),
}
pd.DataFrame(weighings).rename(results.titles).round(3)

# %% [markdown]
# **2.** Write the headline that a careless study would. Which month length forecasts best?

# %% tags=["solution", "hide-cell"]
for best in moonless.sort_values("skill").tail(1).itertuples():
    say(
        f"“Months of {best.days:.2f} days forecast best.” But some length must come first.",
        "Picked afterwards from hundreds, it would pass a test meant for one named in advance.",
    )

# %% [markdown]
# **3.** Plant 10% in the Hijri months of a steady drizzle, but sum it into Gregorian months. How
# much of the effect is left, and why does it come and go?

# %% tags=["solution", "hide-cell"]
from lunarbook.fair import planted
from lunarbook.rain import daily_record, to_months

drizzle = daily_record(pd.Series(5.0, pd.date_range("2020-01-01", "2022-12-31")))
months = to_months(planted(drizzle, "hijri", 10), "gregorian").set_index("label")
left = (months["rain_mm"] / months["days"] / 5 - 1).abs()
say(
    f"From {left.min():.0%} to {left.max():.0%}. The calendars drift apart by a month in under",
    "three years. In step, a Gregorian month holds one Hijri month and all of its effect. Out of",
    "step, it holds halves of two, which cancel.",
)
