# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A network that forecasts
#
# **What does it take to make the paper's GRU worth using, and what does it say comes next?**
#
# [The hindcast](hindcast.ipynb) only judged the paper's networks. Here we take one through the
# whole job: mend it, tune it, check it, compare it, forecast with it and save it. Any network or
# regressor of [your own](../book/manual/your-model.md) in `models` takes the same steps.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the second calendar of the forecast
models = []  # your own, such as "mine.py:cnn_lstm"
predictors = None  # a file of other series, for the GRU and your own models
tune = None  # values to try, such as {"units": [8, 16]}; None tries three lags
test_years = 15  # the most years to test on
issued = None  # the day of issue, such as "2022-09-01"; None is today, or the record's end
confirmed = None  # recent days whose very large readings are right, with commas between

# %%
from lunarbook.pages import Chapter, listing, literal, say, show, tabulate

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## The plan
#
# We forecast from today. But if the record ended more than three months ago, we issue the forecast
# on the day after its end, since no model can see across a long silence. The last years before
# that day are the test. At least seven stay before it, for training and tuning; a record of under
# ten usable years is too short to tune.

# %%
import pandas as pd

from lunarbook.outlook import day_in_book, record_until
from lunarbook.rain import calendar_months, derivable, in_calendars

day = day_in_book(chapter.record, chapter.settings)
record = record_until(chapter.record, day)
calendars = [
    one
    for one in chapter.settings.calendars
    if derivable(record, one) and len(calendar_months(one, day, day + pd.DateOffset(years=2))) > 12
]
usable = in_calendars(record, calendars).dropna(subset="rain_mm")
usable_years = usable.groupby("calendar")["days"].sum().min() // 365
years_tested = int(min(chapter.settings.test_years, max(usable_years - 7, 3)))
settings = chapter.settings.model_copy(update={"test_years": years_tested, "tune": {}})
{"issued": f"{day:%Y-%m-%d}", "years tested": years_tested}

# %% [markdown]
# ## Mend it
#
# The paper's GRU reads twelve months of rain and nothing else, and trains for a fixed time. We
# change one thing at a time, and run the fair hindcast after each.
#
# 1. **Tell it the date** (`+season`), so that it need not guess the season from noisy rain.
# 2. **Stop early.** The last fifth of the training months is held out, and training ends after
#    five [epochs](../book/glossary.md#epoch) with no gain on them.
# 3. **Learn the [anomaly](../book/glossary.md#anomaly)** (`+anomaly`). The smooth
#    [climatology](../book/glossary.md#climatology) takes over the season, and the network learns
#    only the departure from it. It still stops early, and its output is scaled down as far as it
#    failed on the held-out months. So a network that has learnt nothing forecasts the climatology.

# %%
from lunarbook.fair import Hindcast
from lunarbook.forecasting import by_name, is_learner, with_ending

given = by_name(["gru", *settings.models])
learners = {name.split("+")[0]: model for name, model in given.items() if is_learner(model)}
steps = {
    "as in the paper": ("", settings),
    "told the date": ("+season", settings),
    "stopped early": ("+season", settings.model_copy(update={"patience": 5})),
    "learning anomalies": ("+anomaly", settings),
}
step_scores = {}
for step, (ending, step_settings) in steps.items():
    variants = [with_ending(model, ending) for model in learners.values()]
    step_scores[step] = Hindcast(record, step_settings, calendars[:1], variants).scores

# %% [markdown]
# [Skill](../book/glossary.md#skill) is 0 for the climatology, and negative for anything worse.
# Read down the table to see what each step does. A step can cost skill: stopping early gives up a
# fifth of the training months, and tuning, below, can lower the test score too.
# [R²](../book/glossary.md#r-squared) can be high
# with no skill at all: it gives a model credit for knowing the seasons.

# %% tags=["hide-input"]
headings = {"skill": "Skill", "rmse": "RMSE (mm)", "mae": "MAE (mm)", "mbe": "MBE (mm)"}
headings |= {"mape": "MAPE (%)", "r2": "R²"}
decimals = {"Skill": "+.3f", "Skill at lead 12": "+.3f", "R²": 2}

scored = pd.concat(step_scores, names=["Step", "row"]).reset_index()
scored = scored.query("season == 'all' and model != 'harmonic' and model != 'network-mean'")
scored = scored.assign(Model=scored["model"].str.split("+").str[0]).set_index(["Model", "Step"])
mending = scored.query("lead == 1")[list(headings)].rename(columns=headings)
mending.insert(1, "Skill at lead 12", scored.query("lead == 12")["skill"])
tabulate(
    mending.sort_index(level="Model", sort_remaining=False),
    "Scores after each step, a month ahead unless said otherwise.",
    decimals,
    name="forecast-steps",
)

# %% [markdown]
# ## Tune it
#
# Settings that are chosen on the test years flatter a model. So each combination is fitted on the
# earliest years and scored on up to five *validation* years, which end where the test begins. Only
# the best goes on to the test. Five years measure skill coarsely, so where the trials lie close
# together the choice is mostly noise.

# %%
usual_grid = {"lags": [6, 12, 24]} if usable_years >= 10 and "lags" not in settings.given else {}
settings = settings.model_copy(update={"tune": chapter.settings.tune or usual_grid})
mended = by_name(with_ending(model, "+anomaly") for model in learners.values())
others = [model for model in given.values() if not is_learner(model)]
entrants = [*mended.values(), "sarima", "harmonic", *others]
hindcast = Hindcast(record, settings, calendars[:1], entrants)

# %% tags=["hide-input"]
if len(hindcast.trials):
    trials = hindcast.trials.set_index("model").drop(columns="calendar")
    first_day, last_day = trials.pop("validation_start").min(), trials.pop("validation_end").max()
    trials["chosen"] = trials["chosen"].map({True: "yes", False: ""})
    tabulate(
        trials.rename(columns={"validation_skill": "Skill", "chosen": "Chosen"}).rename_axis(
            "Model"
        ),
        f"Each trial's skill a month ahead, from {first_day:%B %Y} to {last_day:%B %Y}.",
        decimals,
        name="forecast-trials",
    )

# %% [markdown]
# ## Check it
#
# If one month's error foretells the next, the model has left something unused. The test of
# [Ljung and Box (1978)](../book/references.md) asks whether the errors are correlated at any of
# the first twelve lags. A p-value under 0.05 says that they are; the figure shows at which lag.

# %%
from lunarbook.forecasting import ljung_box

checks = {name: ljung_box(hindcast.forecasts, name) for name in [*mended, "sarima"]}
pd.Series({name: check["p_value"].iloc[-1] for name, check in checks.items()}, name="p-value")

# %% tags=["hide-input"]
from lunarbook.pages import BLUE, GREY, INK, RED, legend_on_top, panels

figure, grid = panels(1, len(checks), height=2.8, sharey=True)
for axes, (model_name, check) in zip(grid, checks.items(), strict=True):
    by_chance = 1.96 / check["months"].max() ** 0.5
    axes.axhspan(-by_chance, by_chance, color=GREY, alpha=0.25, linewidth=0)
    axes.bar(check["lag"], check["autocorrelation"], 0.5, color=BLUE)
    axes.set(title=model_name, xlabel="Lag (months)", xticks=[1, 3, 6, 9, 12])
reach = max(0.4, *(1.1 * check["autocorrelation"].abs().max() for check in checks.values()))
grid[0].set(ylabel="Autocorrelation", ylim=(-reach, reach))
show(
    figure,
    "Autocorrelation of the errors a month ahead (blue). By chance, 19 bars in 20 stay within the "
    "grey band.",
    name="forecast-residuals",
)

# %% [markdown]
# ## Compare it
#
# An examiner will ask for [SARIMA](../book/glossary.md#sarima), here of order (1,0,0)(0,1,1). A
# farmer will ask whether the model beats the usual rain for the season, which is `harmonic`.

# %% tags=["hide-input"]
next_month = hindcast.scores.query("lead == 1 and season == 'all'").set_index("model")
tabulate(
    next_month[list(headings)].rename(columns=headings).rename_axis("Model"),
    f"Scores a month ahead, over {next_month['months'].max()} test months.",
    decimals,
    name="forecast-scores",
)

# %% [markdown]
# Some model is always first. The test of [Diebold and Mariano (1995)](../book/references.md) asks
# whether two models' squared errors differ by more than chance. Below, `skill` is the first
# model's over the second. Unless the p-value is under 0.05, these years cannot rank the two.

# %%
from lunarbook.forecasting import compare

duels = {
    (name, rival): compare(hindcast.forecasts, name, rival).set_index("lead").loc[1]
    for name in mended
    for rival in ["sarima", "harmonic"]
}
duels = pd.DataFrame(duels).T[["skill", "p_value"]].astype(float)
duels.rename_axis(["model", "against"]).round(3)

# %% [markdown]
# **Matching the climatology is a good result.** The weather of one month says very little about
# the next, so nearly all that can be forecast from a gauge's own rain is the season. A model that
# scores 0 has found all of that, and invented nothing. To do better takes something that knows
# more, such as the state of the oceans, given as `predictors`. Doubt any skill above 0.2, and look
# for a leak from the future.
#
# ## Forecast with it
#
# The model is now fitted on every month that has ended, and forecasts the running month and the
# eleven after it. Its ranges come from its own past errors at each lead and time of year. We check
# them as they would have been used, from earlier errors only. The table gives the share of test
# months that the 80% range held, which should be near 0.8. Far below that, the record is short or
# has changed over the years, and the ranges in the figure are likely too narrow as well.

# %%
from lunarbook.outlook import ModelOutlook

outlooks = {
    (name, one): ModelOutlook(record, one, model, settings, day, confirmed)
    for name, model in mended.items()
    for one in calendars
}
coverage = {
    key: outlook.past.scores().query("season == 'all'").set_index("lead")["coverage"]
    for key, outlook in outlooks.items()
}
pd.DataFrame(coverage).loc[[1, 6, 12]].round(2)

# %% tags=["hide-input"]
from lunarbook.rain import calendar_title

tables = {key: outlook.table() for key, outlook in outlooks.items()}
figure, grid = panels(len(tables), height=3 * len(tables), sharey=True, squeeze=False)
for axes, ((model_name, one), table) in zip(grid.flat, tables.items(), strict=True):
    lead = table["lead"]
    axes.fill_between(lead, table["q10"], table["q90"], color=BLUE, alpha=0.15, label="80% range")
    axes.fill_between(lead, table["q25"], table["q75"], color=BLUE, alpha=0.35, label="50% range")
    axes.plot(lead, table["normal_mm"], "--", color=INK, label="Normal")
    axes.plot(lead, table["forecast_mm"], "o-", color=RED, label="Forecast", clip_on=False)
    axes.set_xticks(lead, table["label"], rotation=30, ha="right", rotation_mode="anchor")
    axes.set(title=f"{model_name}, {calendar_title(one)} months", ylabel="Rain (mm)")
axes.set_ylim(bottom=0)
show(
    legend_on_top(figure),
    f"The forecast for {chapter.station.name} (orange), issued on {day:%Y-%m-%d} from readings to "
    f"{record['end'].max():%Y-%m-%d}, with its ranges (blue) and the normal (dashed).",
    name="forecast-next-twelve-months",
)

# %% tags=["hide-input"]
columns = {"forecast_mm": "Forecast", "q10": "Low", "q90": "High", "normal_mm": "Normal"}
coming = pd.concat({key: table.set_index("label")[list(columns)] for key, table in tables.items()})
tabulate(
    coming.rename(calendar_title, level=1)
    .rename(columns=columns)
    .rename_axis(["Model", "Calendar", "Month"]),
    "The same in mm. Low and High are the ends of the 80% range. The network does not use the rain "
    "already measured in the running month, and the normal can differ from its climatology.",
    name="forecast-next-twelve-months",
)

# %% [markdown]
# ## Save it
#
# The file holds the scaling and every seed's network, and plain Keras loads it without lunarbook.
# [The manual](../book/manual/your-model.md#use-the-saved-model) has the lines that forecast from
# it. This cell writes to a scratch folder; give it a path of your own to keep the file.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

from lunarbook.forecasting import is_network

kilobytes = {}
with TemporaryDirectory() as folder:
    for model_name, model in mended.items():
        if is_network(model, settings):  # a scikit-learn model has no such file
            file = Path(folder) / f"{model_name}.keras"
            outlooks[model_name, calendars[0]].save(file)
            kilobytes[file.name] = file.stat().st_size // 1000
kilobytes

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
for model_name in mended:
    before = mending.loc[(model_name.split("+")[0], "as in the paper"), "Skill"]
    after, p_value = duels.loc[model_name, "harmonic"]
    standing = "better than" if after > 0 else "worse than"
    standing = standing if p_value < 0.05 else "not clearly different from"
    first = tables[model_name, calendars[0]].query("start >= @day").iloc[0]
    say(
        f"At {chapter.name}, these steps take the skill of {literal(model_name.split('+')[0])}",
        f"from {before:+z.3f} to {after:+z.3f}, which is **{standing} the climatology**. For",
        f"{literal(first['label'])} it forecasts {first['forecast_mm']:.0f} mm, with an 80% range",
        f"of {first['q10']:.0f} to {first['q90']:.0f} mm.",
    )
if day != chapter.settings.day:
    say(f"The record ended long ago, so this was issued on {day:%Y-%m-%d}, and not today.")

# %% [markdown]
# ## Exercises
#
# **1.** The paper ranks models by MAPE. Do MAPE, RMSE and MAE pick the same model here? Why might
# they not?

# %% tags=["solution", "hide-cell"]
best = next_month[["mape", "rmse", "mae"]].dropna(axis=1, how="all").idxmin()
winners = [f"{literal(model)} by {score.upper()}" for score, model in best.items()]
say(
    f"The best is {listing(winners)}.",
    "MAPE divides by what fell, so dry months rule it and it rewards forecasts that run low. RMSE",
    "is ruled by the wettest months, and rewards the mean. Choose the score before you look.",
)

# %% [markdown]
# **2.** Does the climatology itself pass the Ljung-Box test? What would it mean if it did?

# %% tags=["solution", "hide-cell"]
p_value = ljung_box(hindcast.forecasts, "harmonic")["p_value"].iloc[-1]
say(
    f"Its p-value is {p_value:.3f}. Above 0.05, past anomalies show no linear link with the next,",
    "and a network has little to find. Below, some persistence is there to be learnt, though it",
    "may be too weak to show in a model's skill.",
)
