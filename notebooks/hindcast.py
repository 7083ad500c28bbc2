# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A fair hindcast
#
# **Tested fairly, do the paper's networks gain from lunar months?**
#
# A [hindcast](../book/glossary.md#hindcast) pretends to stand at a date in the past, forecasts from
# what was known then, and checks the result.
# [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675) do this once for each forecast
# length. We first repair that one test, a choice at a time. Then we repeat it from every month of
# up to 15 years, and ask how sure the result is.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the calendar that is set against the Gregorian one
models = []  # your own, such as "mine.py:cnn_lstm"; each gets a verdict

# %%
from lunarbook.fair import Hindcast
from lunarbook.pages import Chapter, counted, listing, literal, say, show, tabulate

chapter = Chapter(globals())
settings = chapter.settings
hindcast = Hindcast(chapter.record, settings)  # stops here if the record is too short
chapter.introduce(hindcast.record)

# %% [markdown]
# ## Repairing the paper's test
#
# Four of the protocol's choices can tilt the comparison. It scores
# [stub months](../book/glossary.md#stub-month), which hold only a few days. It counts a missing day
# as dry, where we would [prorate](../book/glossary.md#prorating). It scales by the extremes of the
# whole series, test months included. And it tests the two calendars on different dates. Here is the
# protocol, with an argument for each repair.

# %% tags=["repairs"]
import pandas as pd

from lunarbook.paper import LENGTHS, Split, paper_months, paper_record
from lunarbook.rain import in_calendars, midpoints

record = paper_record(chapter.record, settings.calendars)
first_day, last_day = record["start"].iloc[0], record["end"].iloc[-1]


def make_splits(drop_stubs=False, prorate=False, scale_on_past=False, same_dates=False):
    months = paper_months(record, settings.calendars)
    if prorate:  # a month with too few readings, or with suspect ones, has no total
        months = in_calendars(record, settings.calendars, hindsight=True)
    if drop_stubs:
        months = months[(months["start"] >= first_day) & (months["end"] <= last_day)]
    solar = months[months["calendar"] == "gregorian"]
    if same_dates:
        months = months[midpoints(months) <= solar["end"].iloc[-1]]
    splits = []
    for _, own in months.groupby("calendar", sort=False):
        for length in LENGTHS:
            in_window = midpoints(own) >= solar["start"].iloc[-length]
            tested = int(in_window.sum()) if same_dates else length
            splits.append(Split(own, length, tested, scale_on_everything=not scale_on_past))
    return splits


len(make_splits())  # two calendars, seven lengths

# %% [markdown]
# We score the splits by one number: the lunar calendar's [MAPE](../book/glossary.md#mape) less the
# Gregorian, averaged over the lengths. Below 0, the lunar calendar wins. We take it for one LSTM
# and for `mean`, the constant forecast.

# %% tags=["repairs"]
from lunarbook.paper import mape_by_calendar, paper_scores, reproduce, seeded


def mape_gap(**repairs):
    one_lstm = seeded(settings, ["lstm"], seeds=1)
    forecasts, _ = reproduce(make_splits(**repairs), one_lstm, settings.scheduler)
    mape = mape_by_calendar(paper_scores(forecasts), ["model", "length"])
    mape = mape.reindex(columns=settings.calendars)  # even if one has no month to score
    return (mape[settings.challenger] - mape["gregorian"]).groupby("model").mean()


mape_gap().round(1)

# %% [markdown]
# Now we change one more argument at each step.

# %% tags=["repairs"]
repairs, steps = {}, {"the paper's protocol": mape_gap()}
for repair in ["drop_stubs", "prorate", "scale_on_past", "same_dates"]:
    repairs[repair] = True
    steps[f"+ {repair}"] = mape_gap(**repairs)
steps = pd.DataFrame(steps).T
steps.round(1)

# %% tags=["remove-input"]
from lunarbook.rain import calendar_title

title = calendar_title(settings.challenger)
challenging = literal(title)
course = steps.reindex(columns=["lstm"])["lstm"]
if course.notna().all():
    say(
        f"On {first_day.year} to {last_day.year}, the LSTM's gap is {course.iloc[0]:+z,.1f} points",
        f"under the paper's protocol, and {course.iloc[-1]:+z,.1f} after the four repairs. The",
        f"largest change comes with `{course.diff().abs().idxmax().removeprefix('+ ')}`. The",
        f"constant forecast, which learns nothing, ends at {steps['mean'].iloc[-1]:+z,.1f}.",
        "Most of the gap remains, so these four choices do not explain it."
        if course.iloc[-1] * course.iloc[0] > course.iloc[0] ** 2 / 2
        else "",
    )
else:
    say("A step has no gap where none of its test months has both a total and some rain.")

# %% [markdown]
# Repaired or not, this is still one test of at most two years, and
# [the next chapter](placebo.ipynb) shows how much luck that leaves. The last repair is to test
# many times.
#
# ## One fold
#
# The end of every month in the test years is an [origin](../book/glossary.md#origin). From it, a
# model forecasts 1 to 24 months ahead: the [lead](../book/glossary.md#lead). A *fold* holds what a
# model may see. Here is the first. Its rain is in mm a day, because lunar months are 3% shorter and
# would otherwise have smaller errors for free.

# %%
from lunarbook.forecasting import Fold
from lunarbook.rain import edges_of

solar = hindcast.months[hindcast.months["calendar"] == "gregorian"]
test_start = hindcast.schedule.test_start
past = solar[solar["end"] < test_start]
ahead = solar[solar["end"] >= test_start].head(6)
known_faults = past["ruled_out"] <= past["end"].max()
rate = (past["rain_mm"] / past["days"]).mask(known_faults).to_numpy()
fold = Fold(rate, edges_of(pd.concat([past, ahead])), trained=len(past), leads=6)
past["label"].iloc[[0, -1]].tolist()  # the first and last month that it holds

# %% [markdown]
# A forecaster is a function from a fold to forecasts. `harmonic` fits a smooth annual cycle to the
# past: the [climatology](../book/glossary.md#climatology), which any useful model has to beat. The
# LSTM trains on the same past from fresh weights, once for each seed.

# %%
from functools import partial

import numpy as np

from lunarbook.forecasting import harmonic, members
from lunarbook.running import run

jobs = [partial(one_seed, fold) for one_seed in members("lstm", settings)]
by_seed = list(run(jobs, settings.scheduler))
one_fold = ahead.set_index("label")[["rain_mm"]]
one_fold["harmonic"] = harmonic(fold)[0] * ahead["days"].to_numpy()
one_fold["lstm"] = np.mean(by_seed, axis=0)[0] * ahead["days"].to_numpy()
one_fold.round(1)

# %% [markdown]
# ## Every origin
#
# `Hindcast` does this from every origin, in both calendars, for every model below. It refits them
# at a fixed interval, on the last 50 years at most. Scaling, filled gaps and climatologies use only
# the past.
#
# | Model | Forecast |
# |---|---|
# | `mean` | The mean of the past |
# | `seasonal-naive` | The month nearest to the same date a year before |
# | `climatology` | The mean of past months of the same name |
# | `harmonic` | A smooth annual cycle, by date |
# | `ets`, `arima` | That cycle, plus exponential smoothing or ARIMA(1,0,1) of departures from it |
# | `ridge` | That cycle, plus a ridge regression on the last three years' departures |
# | `lstm`, `gru`, ... | The paper's networks, averaged over seeds |
# | `lstm+season`, ... | The same, also told the date |
# | `network-mean` | The mean forecast of the paper's networks |
# | `outlook` | The median of our [outlook](outlook.ipynb); squared error favours means |

# %%
forecasts = hindcast.forecasts
same_fold = forecasts.query("calendar == 'gregorian' and model == 'harmonic'").head(6)
if len(past) < 50 * 12:
    assert np.allclose(same_fold["forecast_mm"], one_fold["harmonic"])
forecasts.groupby("calendar")["origin"].agg(["min", "max", "nunique"])

# %% tags=["remove-input"]
say(
    f"At {settings.effort} effort the paper's networks are",
    f"{listing(f'`{one}`' for one in hindcast.plain_networks)}, and every model is refitted every",
    f"{12 * hindcast.schedule.refit_years} months.",
)

# %% [markdown]
# ## Skill
#
# The calendars are scored on different months, so their raw errors cannot be compared.
# [Skill](../book/glossary.md#skill) compares each model with `harmonic` on the same months. At 0 a
# model is no better than knowing the season, and at 1 it is perfect.
#
# $$\text{skill} = 1 - \frac{\text{mean squared error of the model}}
# {\text{mean squared error of harmonic}}$$

# %%
from lunarbook.rain import days_in

rows = forecasts[forecasts["lead"] == 1].dropna(subset="actual_mm")
rows["error"] = (rows["forecast_mm"] - rows["actual_mm"]) / days_in(rows)
rows["year"] = midpoints(rows).dt.year
errors = rows.pivot(index=["calendar", "year", "start"], columns="model", values="error")
errors["network-mean"] = errors[hindcast.plain_networks].mean(axis=1)
mse = (errors**2).groupby("calendar").mean().T
skill = 1 - mse / mse.loc["harmonic"]
skill.loc[["mean", "climatology", "ridge", "network-mean"]].round(2)

# %% [markdown]
# `climatology` shows why the reference goes by date. Hijri month names drift through the seasons,
# so an average by name is a poor forecast there, and any Hijri model measured against it would look
# brilliant. The package computes the same skill for every model, with the usual scores beside it.

# %% tags=["hide-input"]
scores = hindcast.scores
first = scores.query("lead == 1 and season == 'all'").set_index(["calendar", "model"]).sort_index()
assert np.allclose(first["skill"].unstack("calendar").loc[skill.index], skill, equal_nan=True)

headings = {"skill": "Skill", "mae": "MAE (mm)", "rmse": "RMSE (mm)", "mbe": "MBE (mm)"}
headings |= {"mape": "MAPE (%)", "mase": "MASE"}
table = first.sort_values(["calendar", "skill"], ascending=[True, False])[list(headings)]
table = table.rename(columns=headings).rename(calendar_title, level="calendar")
counts = first.groupby("calendar")[["months", "zero_months"]].max()
tested = listing(f"{count} {calendar_title(one)}" for one, count in counts["months"].items())
zeros = counts["zero_months"].sum()
tabulate(
    table.rename_axis(["Calendar", "Model"]),
    f"Scores a month ahead, best first, over {tested} months. MASE is MAE over that of repeating "
    "the year before." + (f" MAPE leaves out {counted(zeros, 'month')} of 0 mm." if zeros else ""),
    {"Skill": 2, "MASE": 2},
    name="hindcast-scores",
)

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.pages import BLUE, INK, RED, legend_on_top, panels

shown = ["arima", "ridge", "network-mean", "lstm+season", *hindcast.own]
by_lead = scores[(scores["season"] == "all") & scores["model"].isin(shown)]
figure, grid = panels(1, 2, height=3.4, sharey=True)
for axes, calendar_name in zip(grid, settings.calendars, strict=True):
    own = by_lead[by_lead["calendar"] == calendar_name]
    axes.axhline(0, color=INK, linewidth=1)
    sns.lineplot(own, x="lead", y="skill", hue="model", style="model", errorbar=None, ax=axes)
    axes.set(title=calendar_title(calendar_name), xticks=[1, 6, 12, 18, 24])
    axes.set(xlabel="Lead (months)", ylabel="Skill")
show(
    legend_on_top(figure),
    "Skill by lead. Above 0, a model beats the smooth annual cycle.",
    name="hindcast-skill-by-lead",
)

# %% tags=["remove-input"]
from lunarbook.forecasting import FALSE_DISCOVERY_RATE

compared = scores.dropna(subset="q_value")
found = compared[compared["q_value"] <= FALSE_DISCOVERY_RATE]
better, worse = found[found["skill"] > 0], found[found["skill"] < 0]
say(
    "A line may cross 0 by chance, so we put every model and lead to the",
    "[Diebold-Mariano test](../book/glossary.md#diebold-mariano-test). Of",
    f"{counted(len(compared), 'test')}, with the",
    "[false discovery rate](../book/glossary.md#false-discovery-rate) held to",
    f"{FALSE_DISCOVERY_RATE:.0%}, a model is **better than the annual cycle in",
    f"{len(better) or 'none'}**, and worse in {len(worse) or 'none'}.",
    f"The better: {listing(map(literal, better['model'].unique()))}." if len(better) else "",
)

# %% [markdown]
# ## One number, and how sure it is
#
# With so many scores, some will favour either calendar by chance. So one number decides: **the
# skill of `network-mean` a month ahead, in lunar months less that in Gregorian months**. It says
# whether the paper's networks gain from lunar months. Whether any learner could is a wider
# question, which [the study of many gauges](stations.ipynb) takes up.

# %%
squares = errors[["network-mean", "harmonic"]] ** 2
years = squares.groupby(["year", "calendar"]).sum().unstack().dropna()


def gain(totals):
    skill = 1 - totals["network-mean"] / totals["harmonic"]
    return skill[settings.challenger] - skill["gregorian"]


round(gain(years.sum()), 3)

# %% [markdown]
# Other years would have given another number. The [bootstrap](../book/glossary.md#bootstrap) shows
# how different: draw as many years as we have, with replacement, and compute it again. We draw
# whole years, the same for both calendars, because neighbouring months share their weather. The
# spread of 2,000 such draws, with Student's $t$, gives a 95% interval.

# %%
from scipy import stats

n = len(years)
draws = np.random.default_rng(0).integers(n, size=(2000, n))
redrawn = gain(pd.DataFrame(years.to_numpy()[draws].sum(axis=1), columns=years.columns))
standard_error = redrawn.to_numpy().std() * np.sqrt(n / (n - 1))
interval = gain(years.sum()) + stats.t.ppf([0.025, 0.975], n - 1) * standard_error

variants = hindcast.gaps.set_index("variant")
main = variants.loc["primary"]  # with under five years, the package gives no interval
assert np.isnan(main["low"]) or np.allclose(interval, [main["low"], main["high"]])
interval

# %% [markdown]
# A difference under **0.05** would change a typical error by about 2.5%, which no planner would
# notice. If the interval excludes 0, lunar months are *better* or *worse*: *slightly* so, if it
# stays within that margin. If it holds 0 and stays within the margin, the calendars are
# *equivalent*. Otherwise there is *too little data to tell*. Other models, and
# [your own](../book/manual/your-model.md), are judged by the same rule. Where `ridge` finds nothing
# to learn it falls back on the annual cycle, and both its skills are close to 0.

# %% tags=["hide-input"]
judged = [*hindcast.own, "network-mean", *hindcast.plain_networks, "ridge"]
verdicts = hindcast.verdicts.set_index("model").loc[list(dict.fromkeys(judged))]
headings = {"gregorian_skill": "Gregorian skill", "challenger_skill": f"{title} skill"}
headings |= {"gap": "Difference", "low": "From", "high": "To", "verdict": "Verdict"}
tabulate(
    verdicts[list(headings)].rename(columns=headings).rename_axis("Model"),
    f"What each model gains from {title} months, a month ahead, with its 95% interval.",
    3,
    name="hindcast-verdicts",
)

# %% [markdown]
# ## Other reasonable choices
#
# Would the verdict change had we chosen otherwise? *Plain sums* counts missing days as dry. *A day
# later* starts each lunar month as local sighting often does, and needs daily readings. *Equal
# lengths* tests the paper's own explanation, that the lunar series wins by being longer: each lunar
# fit drops its oldest months, to train on as many as the Gregorian fit.

# %% tags=["hide-input", "front-figure"]
from lunarbook.fair import MARGIN
from lunarbook.study import BOGOR_IN_FULL, Results

choices = variants.rename({"primary": "the result"})
stored = chapter.is_bogor and settings.challenger == "hijri" and settings.effort != "full"
if stored:
    in_full = Results(BOGOR_IN_FULL)["gaps"].set_index("variant")
    choices.loc["all eight networks, tuned"] = in_full.loc["primary"]

figure, axes = panels(height=1.4 + 0.3 * len(choices))
labels, colours = choices.index.str.capitalize(), [RED] + [INK] * (len(choices) - 1)
axes.axvspan(-MARGIN, MARGIN, color=BLUE, alpha=0.15, linewidth=0, label="Too small to matter")
axes.axvline(0, color=INK, linewidth=1)
axes.scatter(choices["gap"], labels, color=colours, zorder=3)
axes.hlines(labels, choices["low"], choices["high"], colours)
reach = 1.1 * max(2 * MARGIN, choices[["gap", "low", "high"]].abs().max(axis=None))
axes.set(xlim=(-reach, reach), ylim=(len(choices) - 0.5, -0.5))
axes.set(xlabel=f"← Gregorian better        Difference in skill        {title} better →")
show(
    legend_on_top(figure),
    f"What the paper's networks gain from {title} months at {chapter.station.name}, with 95% "
    "intervals: the result, and the same under other choices.",
    name="hindcast-choices",
)

# %% tags=["remove-input"]
DETECTABLE_ERRORS = 3  # for 80% power at the 5% level, with about 15 years
changed = choices.index[choices["verdict"] != main["verdict"]]
moved = variants["gap"].get("equal lengths", np.nan) - main["gap"]
say(
    f"The verdict changes with {listing(f'*{one}*' for one in changed)}."
    if len(changed)
    else "The verdict is the same under every choice.",
    f"Equal lengths move the difference by {moved:+z.3f}." if np.isfinite(moved) else "",
    "The last row comes from `lunarbook study` at full effort: all eight networks, refitted every"
    " year, each sized by a grid search on the years before the test."
    if stored
    else "",
    f"These years could have shown a difference of about"
    f" {DETECTABLE_ERRORS * main['standard_error']:.2f}, four times in five."
    if main["standard_error"] > 0
    else "",
)

# %% tags=["hide-input"]
if settings.budget.tune:
    sizes = hindcast.sizes.rename(columns=str.capitalize)
    tabulate(sizes, "The sizes that the grid search chose.", name="hindcast-sizes")

# %% [markdown]
# ## Answer


# %% tags=["remove-input", "front-answer"]
def verdict_on(subject, result):
    """The verdict on some forecasts, and its bound."""
    months = f"{challenging} months"
    words = {
        "better": f"{subject} gain from {months}",
        "slightly better": f"{subject} gain from {months}, but too little to matter",
        "worse": f"{subject} do worse in {months}",
        "slightly worse": f"{subject} do worse in {months}, but too little to matter",
        "equivalent": f"{subject} neither gain nor lose enough from {months} to matter",
        "too little data to tell": f"one gauge cannot tell whether {subject} gain from {months}",
    }[result["verdict"]]
    if np.isnan(result["low"]):
        return f"**{words}**: that takes at least five test years with rain."
    return (
        f"**{words}**. The gain in [skill](../book/glossary.md#skill) is {result['gap']:+z.3f}"
        f" (95% interval {result['low']:+z.3f} to {result['high']:+z.3f})."
    )


beaten = [calendar_title(one) for one in skill.columns if skill.loc["network-mean", one] > 0]
against_season = [
    "In neither calendar do they forecast next month better than the usual rain for the season.",
    f"Only in {literal(listing(beaten))} months do they score above the usual rain for the season.",
    "In both calendars they score above the usual rain for the season.",
][len(beaten)]
papers_networks = "the paper's networks"
say(
    f"In [a fair test](hindcast.ipynb) at {chapter.name}, where the months of",
    f"{rows['year'].min()} to {rows['year'].max()} are each forecast only from what came before,",
    verdict_on(papers_networks, main),
    against_season,
    "At quick effort they are undertrained, so this is only a smoke test."
    if settings.effort == "quick"
    else "",
)

# %% tags=["remove-input"]
for model in hindcast.own:
    say(
        "As for your own model,",
        verdict_on(f"the forecasts of {literal(model)}", verdicts.loc[model]),
    )

# %% [markdown]
# ## Exercises
#
# **1.** Measure the networks' skill against `climatology` in place of `harmonic`. Which calendar
# looks better now, and has any forecast changed?

# %% tags=["solution", "hide-cell"]
by_name = 1 - mse.loc["network-mean"] / mse.loc["climatology"]
pd.DataFrame({"against harmonic": skill.loc["network-mean"], "against climatology": by_name})

# %% [markdown]
# **2.** Skill can hide in one season. From `hindcast.scores`, tabulate the skill of `ridge` and
# `network-mean` by season. Each figure rests on a quarter of the months. Would you trust it?

# %% tags=["solution", "hide-cell"]
seasonal = hindcast.scores.query("lead == 1 and model in ['ridge', 'network-mean']")
seasonal.pivot_table("skill", ["model", "calendar"], "season").round(2)

# %% [markdown]
# **3.** A test that finds nothing proves little unless it can find something. Make the lunar months
# 40% wetter and drier in turn, and run the hindcast with `ridge`, which is quick to fit. Is the
# planted effect found? One gauge can miss even this, which is why we also pool many.

# %% tags=["solution", "hide-cell"]
from lunarbook.fair import errors_by_year, skill_gap
from lunarbook.forecasting import Schedule, backtest
from lunarbook.rain import calendar_months

planted = hindcast.record.copy()
starts = calendar_months(settings.challenger, planted["start"].min(), planted["end"].max())["start"]
is_wetter = starts.searchsorted(planted["start"], side="right") % 2 == 0
planted["rain_mm"] *= np.where(is_wetter, 1.4, 0.6)
quick_models = {one: members(one, settings) for one in ["harmonic", "ridge"]}
schedule = Schedule(test_start, refit_years=5, leads=1)
again = backtest(in_calendars(planted, settings.calendars), quick_models, schedule)
skill_gap(errors_by_year(again, "ridge"))[["gap", "low", "high", "verdict"]]
