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
predictors = None  # a file of other series, for the networks, ridge regression and your own
tune = None  # values to try before the test, such as {"units": [8, 16], "lags": [12, 24]}
test_years = 15  # the most years to test on

# %%
from lunarbook.fair import Hindcast
from lunarbook.pages import Chapter, counted, listing, literal, say, show, tabulate

chapter = Chapter(globals())
settings = chapter.settings
baselines = ["mean", "seasonal-naive", "climatology", "harmonic", "ets", "arima"]
entrants = [*baselines, "ridge", *settings.budget.networks, "lstm+season", *settings.models]
hindcast = Hindcast(chapter.record, settings, models=entrants)  # stops if the record is too short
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


def mape_excess(**repairs):
    one_lstm = seeded(settings, ["lstm"], seeds=1)
    forecasts, _ = reproduce(make_splits(**repairs), one_lstm, settings.scheduler)
    mape = mape_by_calendar(paper_scores(forecasts), ["model", "length"])
    mape = mape.reindex(columns=settings.calendars)  # even if one has no month to score
    return (mape[settings.challenger] - mape["gregorian"]).groupby("model").mean()


mape_excess().round(1)

# %% [markdown]
# Now we make one more repair at each step. If the last row is still far from 0, these four choices
# do not explain the result. If `mean`, which learns nothing, moves with the LSTM, the cause lies in
# the months that are scored. A step is empty where no test month has both a total and some rain.

# %% tags=["repairs"]
repairs, steps = {}, {"the paper's protocol": mape_excess()}
for repair in ["drop_stubs", "prorate", "scale_on_past", "same_dates"]:
    repairs[repair] = True
    steps[f"+ {repair}"] = mape_excess(**repairs)
steps = pd.DataFrame(steps).T
steps.round(1)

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
len(fold.rate)  # the months that it holds

# %% [markdown]
# A forecaster is a function from a fold to forecasts. `harmonic` fits a smooth annual cycle to the
# past: the [climatology](../book/glossary.md#climatology), which any useful model has to beat. The
# LSTM trains on the same past from fresh weights.

# %%
from functools import partial

from lunarbook.forecasting import harmonic, members
from lunarbook.running import run

(lstm,) = members("lstm", settings, seeds=1)
(lstm_rates,) = run([partial(lstm, fold)], settings.scheduler)
one_fold = ahead.set_index("label")[["rain_mm"]]
one_fold["harmonic"] = harmonic(fold).ravel() * ahead["days"].to_numpy()
one_fold["lstm"] = lstm_rates.ravel() * ahead["days"].to_numpy()
one_fold.round(1)

# %% [markdown]
# ## Every origin
#
# `Hindcast` does this from every origin, in both calendars, for every model below. It refits them
# every three years (five at quick effort, one at full), on the last 50 years at most. Scaling,
# filled months and climatologies use only the past. The networks, `ridge` and your own models also
# read any `predictors`.
#
# | Model | Forecast |
# |---|---|
# | `mean` | The mean of the past |
# | `seasonal-naive` | The month nearest to the same date a year before |
# | `climatology` | The mean of past months of the same name; not our reference |
# | `harmonic` | A smooth annual cycle, by date |
# | `ets`, `arima` | That cycle, plus exponential smoothing or ARIMA(1,0,1) of departures from it |
# | `ridge` | That cycle, plus a ridge regression on the last three years' departures |
# | `lstm`, `gru`, ... | The paper's networks, averaged over seeds |
# | `lstm+season` | The LSTM, also told the date |
# | `network-mean` | The mean of those networks; *the paper's networks* in the verdicts |

# %%
forecasts = hindcast.forecasts
forecasts.groupby("calendar")["origin"].agg(["min", "max", "nunique"])

# %% [markdown]
# With `tune`, and at full effort, each model's settings are first chosen on the years just before
# the test, and a table of the choices appears here. [The forecast chapter](forecast.ipynb#tune-it)
# shows how.

# %% tags=["hide-input"]
if len(hindcast.trials):
    chosen = hindcast.trials.query("chosen").set_index(["calendar", "model"])
    chosen = chosen.drop(columns=["validation_start", "validation_end", "chosen"])
    caption = "The values that did best on the validation years, and their skill there."
    tabulate(chosen, caption, {"validation_skill": "+.3f"}, name="hindcast-tuning")

# %% [markdown]
# ## Skill
#
# The calendars are scored on different months, so their raw errors cannot be compared.
# [Skill](../book/glossary.md#skill) compares each model with `harmonic` on the same months. At 0 a
# model is no better than knowing the season, and at 1 it is perfect
# ([Murphy (1988)](../book/references.md)).
#
# $$\text{skill} = 1 - \frac{\text{mean squared error of the model}}
# {\text{mean squared error of harmonic}}$$

# %% tags=["bootstrap"]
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
from lunarbook.rain import calendar_title

scores = hindcast.scores
first = scores.query("lead == 1 and season == 'all'").set_index(["calendar", "model"])
headings = {"skill": "Skill", "mae": "MAE (mm)", "rmse": "RMSE (mm)", "mbe": "MBE (mm)"}
headings |= {"mape": "MAPE (%)", "mase": "MASE", "r2": "R²"}
table = first.sort_values(["calendar", "skill"], ascending=[True, False])[list(headings)]
table = table.rename(columns=headings).rename(calendar_title, level="calendar")
counts = first.groupby("calendar")[["months", "zero_months"]].max()
tested = listing(f"{count} {calendar_title(one)}" for one, count in counts["months"].items())
zeros = counts["zero_months"].sum()
tabulate(
    table.rename_axis(["Calendar", "Model"]),
    f"Scores a month ahead, best first, over {tested} months. MASE is MAE over that of repeating "
    "the year before." + (f" MAPE leaves out {counted(zeros, 'month')} of 0 mm." if zeros else ""),
    {"Skill": "+.2f", "MASE": 2, "R²": 2},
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
    "Skill by lead, with a line for each model. Above the black line, it beats harmonic, the "
    "smooth climatology. The line network-mean is the paper's networks.",
    name="hindcast-skill-by-lead",
)

# %% [markdown]
# A line may cross 0 by chance, so each model and lead is set against `harmonic` with the test of
# [Diebold and Mariano (1995)](../book/references.md), and the
# [false discovery rate](../book/glossary.md#false-discovery-rate) is held to 5%. A model has shown
# skill only at the leads counted under *better*.

# %%
from lunarbook.forecasting import FALSE_DISCOVERY_RATE

tests = hindcast.scores.dropna(subset="q_value")
is_clear = tests["q_value"] <= FALSE_DISCOVERY_RATE
tally = tests.assign(
    better=is_clear & (tests["skill"] > 0), worse=is_clear & (tests["skill"] < 0), tested=True
)
tally.groupby("model", sort=False)[["better", "worse", "tested"]].sum()

# %% [markdown]
# ## One number, and how sure it is
#
# With so many scores, some will favour either calendar by chance. So one number decides, the
# [gap](../book/glossary.md#gap): **the skill of the paper's networks a month ahead in lunar months,
# less that in Gregorian months**. Whether any learner could use lunar months is a wider question,
# which [the study of many gauges](stations.ipynb) takes up.

# %% tags=["bootstrap"]
squares = errors[["network-mean", "harmonic"]] ** 2
years = squares.groupby(["year", "calendar"]).sum().unstack().dropna()


def gap(totals):
    skill = 1 - totals["network-mean"] / totals["harmonic"]
    return skill[settings.challenger] - skill["gregorian"]


round(gap(years.sum()), 3)

# %% [markdown]
# Other years would have given another number. The [bootstrap](../book/glossary.md#bootstrap) shows
# how different: draw as many years as we have, with replacement, and compute it again. We draw
# whole years, the same for both calendars, because neighbouring months share their weather. The
# spread of 2,000 such draws, with Student's $t$, gives a 95% interval.

# %% tags=["bootstrap"]
import numpy as np
from scipy import stats

n = len(years)
draws = np.random.default_rng(0).integers(n, size=(2000, n))
redrawn = gap(pd.DataFrame(years.to_numpy()[draws].sum(axis=1), columns=years.columns))
standard_error = redrawn.to_numpy().std() * np.sqrt(n / (n - 1))
interval = gap(years.sum()) + stats.t.ppf([0.025, 0.975], n - 1) * standard_error
interval

# %% [markdown]
# A gap under **0.05** would change a typical error by about 2.5%, which no planner would
# notice. If the interval excludes 0, lunar months are *better* or *worse*: *slightly* so, if it
# stays within that margin. If it holds 0 and stays within the margin, the calendars are
# *equivalent*. Otherwise there is *too little data to tell*, as always with fewer than five test
# years. Other models, and
# [your own](../book/manual/your-model.md), are judged by the same rule. Where ridge regression
# finds nothing to learn it falls back on the climatology, and both its skills are close to 0.

# %% tags=["hide-input"]
judged = [*hindcast.own, "network-mean", *hindcast.plain_networks, "ridge"]
verdicts = hindcast.verdicts.set_index("model").loc[judged]
headings = {"gregorian_skill": "Gregorian skill", "challenger_skill": f"{chapter.rival} skill"}
headings |= {"gap": "Gap", "low": "Low", "high": "High", "verdict": "Verdict"}
in_prose = {"network-mean": "the paper's networks", "ridge": "ridge regression"}
tabulate(
    verdicts[list(headings)].rename(in_prose).rename(columns=headings).rename_axis("Model"),
    f"Each model's gap a month ahead, {chapter.rival} less Gregorian, with its 95% interval.",
    "+.3f",
    name="hindcast-verdicts",
)

# %% [markdown]
# ## Other reasonable choices
#
# Would the verdict change had we chosen otherwise? *Plain sums* counts missing days as dry. *A day
# later* starts each lunar month as local sighting often does, and needs daily readings. *Equal
# lengths* tests the paper's own explanation, that the lunar series wins by being longer: each lunar
# fit drops its oldest months, to train on as many as the Gregorian fit. For the paper's own gauge,
# a last row comes from our stored study at full effort: all eight networks, tuned, and refitted
# every year.
#
# If the dots lie well inside each other's intervals, these choices do not decide the result. An
# interval that is wider than the band shows that these years could have missed a gap that matters.

# %% tags=["hide-input"]
from lunarbook.fair import MARGIN
from lunarbook.study import BOGOR_IN_FULL, Results

variants = hindcast.gaps.set_index("variant")
choices = variants.rename({"primary": "the result"})
is_whole_bogor = chapter.is_bogor and not (settings.reading.start or settings.reading.end)
stored = is_whole_bogor and settings.challenger == "hijri" and settings.effort != "full"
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
axes.set(xlabel=f"← Gregorian better        Gap in skill        {chapter.rival} better →")
show(
    legend_on_top(figure),
    f"The gap of the paper's networks at {chapter.station.name}, with 95% intervals: the result in "
    "orange, and the same under other choices in black. The blue band is too small to matter.",
    name="hindcast-choices",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
from lunarbook.fair import in_words

beaten = [calendar_title(one) for one in skill.columns if skill.loc["network-mean", one] > 0]
against_season = [
    "In neither calendar do they forecast next month better than the usual rain for the season.",
    f"Only in {literal(listing(beaten))} months do they score above the usual rain for the season.",
    "In both calendars they score above the usual rain for the season.",
][len(beaten)]
say(
    f"In [a fair test](hindcast.ipynb) of the paper's networks at {chapter.name}, where each month",
    f"of {rows['year'].min()} to {rows['year'].max()} is forecast only from what came before,",
    f"{in_words(variants.loc['primary'], settings.challenger)}.",
    against_season,
)

# %% tags=["remove-input"]
for model in hindcast.own:
    say(f"With {literal(model)}, {in_words(verdicts.loc[model], settings.challenger)}.")

# %% [markdown]
# ## Exercises
#
# **1.** Measure the networks' skill against `climatology` in place of `harmonic`. Which calendar
# looks better now, and has any forecast changed?

# %% tags=["solution", "hide-cell"]
by_name = 1 - mse.loc["network-mean"] / mse.loc["climatology"]
say(
    "No forecast has changed, only the reference. Where month names drift through the seasons,",
    "their average is a weak one, so the same forecasts look far more skilful in that calendar.",
)
pd.DataFrame({"against harmonic": skill.loc["network-mean"], "against climatology": by_name})

# %% [markdown]
# **2.** Skill can hide in one season. From `hindcast.scores`, tabulate the skill of `ridge` and
# `network-mean` by season. Each figure rests on a quarter of the months. Would you trust it?

# %% tags=["solution", "hide-cell"]
seasonal = hindcast.scores.query("lead == 1 and model in ['ridge', 'network-mean']")
say(
    "Not much. A quarter of the months doubles the standard error, and the best of sixteen such",
    "figures will look good by chance. A season counts only if it was named before looking.",
)
seasonal.pivot_table("skill", ["model", "calendar"], "season").round(2)

# %% [markdown]
# **3.** A test that finds nothing proves little unless it can find something. Make the lunar months
# 40% wetter and drier in turn, and run the hindcast with ridge regression, which is quick. Is the
# planted effect found? One gauge can miss even this, which is why we also pool many.

# %% tags=["solution", "hide-cell"]
from lunarbook.fair import planted

wetter_in_turn = planted(hindcast.record, settings.challenger, 40)
untuned = settings.model_copy(update={"tune": {}})
found = Hindcast(wetter_in_turn, untuned, models="ridge").verdicts.iloc[0]
say(
    f"The planted effect is **{'found' if found['low'] > 0 else 'missed'}**: the gap is",
    f"{found['gap']:+z.3f}. It counts as found only if its 95% interval lies above 0. Where it is",
    "missed, a verdict of *equivalent* from this model at this gauge says little.",
)
