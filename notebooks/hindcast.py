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
# **Does the lunar calendar really forecast better?**
#
# A *hindcast* pretends to stand at a date in the past, forecasts from what was known then, and
# checks the result. The paper does this once for each length. We first see how much one split can
# show, and then repeat it from every month of up to 15 years.

# %% tags=["parameters", "hide-cell"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
name = None  # the station's name, as shown to readers
effort = "standard"  # quick, standard or full
scheduler = None  # the address of a Dask scheduler
# The networks; the manual explains each setting.
units = 16
lags = 12
epochs = None
depth = 2
merge = "concatenate"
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
from lunarbook.fair.hindcast import Hindcast
from lunarbook.fair.verdict import in_words
from lunarbook.figures import fair as figures
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import listing, say, show, tabulate
from lunarbook.paper.ablation import remove_choices, sliding_end
from lunarbook.paper.protocol import (
    mape_by_calendar,
    paper_months,
    paper_record,
    paper_scores,
    paper_splits,
    reproduce,
)
from lunarbook.reports.hindcast import HindcastReport
from lunarbook.study.results import BOGOR_IN_FULL, Results

chapter = Chapter(globals())
chapter.introduce()
hindcast = Hindcast(chapter.record, chapter.settings)  # stops here if the record is too short

# %% [markdown]
# ## A forecast with no model
#
# Forecast every test month as the mean of the training months. Nothing is learned, so any gap
# between the calendars comes from the months that happen to be tested.

# %%
record = paper_record(chapter.record)
constant, _ = reproduce(paper_splits(paper_months(record)), networks=[])
mape = mape_by_calendar(paper_scores(constant), ["length"])

# %% tags=["remove-input"]
table = mape.T.rename(str.capitalize).rename_axis("Forecast length")
tabulate(table, "Test MAPE (%) of the training mean, on the paper's splits.")
say(f"Hijri months win at {(mape['hijri'] < mape['gregorian']).sum()} of {len(mape)} lengths.")

# %% [markdown]
# Now pretend that the record had ended a month earlier, and then a month before that, and repeat
# the comparison at length 4, where the paper's lunar forecasts are best. Each end leaves a Hijri
# stub month. When that holds only a little rain, its percentage error is enormous.

# %%
gaps = sliding_end(record, length=4)

# %% tags=["remove-input"]
show(
    figures.sliding_gap(gaps),
    "The same comparison as the end date slides. The scale is logarithmic beyond 10 points.",
)
say(
    f"Over {len(gaps)} end dates, the Hijri calendar wins {(gaps < 0).mean():.0%} of the time.",
    f"The calendars differ by more than 10 points, either way, {(gaps.abs() > 10).mean():.0%} of",
    "the time, with no model at all.",
)

# %% [markdown]
# ## Undoing the paper's choices
#
# We undo five choices in turn, each on top of the last. We drop the stub months. We prorate
# missing days instead of counting them as dry, and stop scoring copied months. We scale on the
# training months only. We test both calendars on months centred in the same dates. Last, we end
# the record on up to eight dates, 13 months apart, with one seed for each.

# %%
steps = remove_choices(record, chapter.settings)

# %% tags=["remove-input"]
show(
    figures.choices_removed(steps),
    "The gap in one-step MAPE, averaged over lengths. The last row has a dot for each split. "
    "The scale is logarithmic beyond 10 points.",
)
lstm = steps[steps["model"] == "lstm"].dropna().groupby("step", sort=False)["gap"]
if lstm.ngroups == steps["step"].nunique():
    one_split, many = lstm.first(), lstm.get_group("Many splits")
    say(
        f"The LSTM's gap is {one_split.iloc[0]:+z,.0f} points under the paper's protocol, and",
        f"{one_split['Same test dates']:+z,.0f} after the first four repairs. Across the splits",
        f"it runs from {many.min():+z,.0f} to {many.max():+z,.0f}.",
    )

# %% [markdown]
# ## The fair test
#
# The end of every month in the test years is an *origin*. From it, each model forecasts 1 to 24
# months ahead: the *lead*. Models are refitted from fresh weights at a fixed interval, on at most
# the last 50 years. Scaling, filled gaps and climatologies use only the past, and training runs
# for a fixed budget with no early stopping. Rain is modelled in mm a day, because Hijri months
# are 3% shorter and would otherwise have smaller errors for free.
#
# | Model | Forecast |
# |---|---|
# | `mean` | The mean of the past |
# | `seasonal-naive` | The month nearest to the same date a year before |
# | `climatology` | The mean of past months of the same name |
# | `harmonic` | A smooth annual cycle, by date |
# | `ets`, `arima` | That cycle, plus exponential smoothing or ARIMA(1,0,1) of its anomalies |
# | `lstm`, `gru`, ... | The paper's networks, averaged over seeds |
# | `lstm+season`, ... | The same, also told the date |
# | `outlook` | The median of our {doc}`outlook <outlook>`; squared error favours means |
# | `network-mean` | The mean forecast of the paper's networks |
#
# **Skill** is one minus the ratio of a model's mean squared error to that of `harmonic`: 0 is no
# better than the calendar on the wall, and 1 is perfect. The reference goes by date because Hijri
# month names drift through the seasons. Measured against `climatology`, any Hijri model would
# look brilliant.

# %%
scores = hindcast.scores

# %% tags=["remove-input"]
live = HindcastReport(scores, hindcast.gaps, hindcast.sizes)
say(
    f"Forecasts start on {hindcast.schedule.test_start.day} {hindcast.schedule.test_start:%B %Y}.",
    f"At {effort} effort we train {listing(f'`{n}`' for n in hindcast.plain_networks)}, and refit",
    f"every {12 * hindcast.schedule.refit_years} months.",
)
live.first_lead()

# %% tags=["remove-input"]
live.by_lead()

# %% tags=["remove-input"]
live.by_season()

# %% [markdown]
# ## One endpoint, fixed in advance
#
# Hijri and Gregorian months are different targets, and with so many scores some will favour
# either calendar by chance. So one number decides: the **lead-1 skill of `network-mean`, Hijri
# minus Gregorian**. Its 95% interval comes from resampling whole years, the same years for both.
# Everything else on this page is exploratory.
#
# A difference under **0.05** would change a typical error by about 2.5%, which no planner would
# notice. The calendars are *equivalent* if the whole interval lies within that margin. Otherwise
# Hijri is *better* or *worse* if the interval excludes 0, and if not there is *too little data
# to tell*.
#
# Three variants test the result. One takes plain sums in place of prorated ones. One starts the
# Hijri months a day later, as local sighting often does. One tests the paper's explanation, that
# the lunar series wins by being longer: each Hijri fit drops its oldest months, to train on as
# many as the Gregorian fit.

# %%
endpoint = hindcast.gaps

# %% tags=["remove-input"]
live.variants()

# %% tags=["remove-input"]
headline, source = live, f"at {effort} effort"
if chapter.is_bogor and effort != "full":
    stored = Results(BOGOR_IN_FULL)
    headline = HindcastReport(stored["scores"], stored["gaps"], stored["sizes"])
    source = "with all eight networks refitted yearly (stored results)"
    say(
        "**The headline: full effort.** The rest of this page shows stored results, computed from",
        "Bogor's daily readings by `lunarbook study`. They use all eight networks, refitted every",
        "year, each sized by a grid search on the five years before the first origin, with the",
        "same six candidates for each calendar.",
    )
    headline.networks()
    headline.variants()
elif effort == "full":
    live.networks()

# %% [markdown]
# ## Verdict

# %% tags=["remove-input", "front-figure"]
show(
    figures.forest(headline.gaps.rename(str.capitalize).rename({"Primary": "Main result"})),
    f"Lead-1 skill of the networks at {chapter.station.name}, Hijri minus Gregorian, with 95% "
    "intervals.",
)

# %% tags=["remove-input", "front-answer"]
primary = headline.gaps.loc["primary"]
say(
    f"At {chapter.name}, {source}, {in_words(primary)}.",
    "Against a plain seasonal average, which scores 0, the networks' skill is",
    f"{primary['gregorian_skill']:+z.2f} in Gregorian months and {primary['hijri_skill']:+z.2f}",
    "in Hijri months.",
    "These networks are undertrained: this is a smoke test."
    * (effort == "quick" and headline is live),
)
