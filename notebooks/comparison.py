# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Comparing with the paper
#
# **Which of the paper's claims hold when its protocol is followed?**
#
# We gather all eight networks from the last two chapters, rebuild the paper's Tables 2 and 3, and
# score each of its claims. The protocol is still the paper's: plain sums, stub months kept,
# scaling over the whole series and one split for each length.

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
import pandas as pd

from lunarbook.figures.paper import bias_by_length
from lunarbook.networks.design import NETWORKS, title
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import say, show, tabulate
from lunarbook.pages.style import titled
from lunarbook.paper.claims import published, scorecard
from lunarbook.paper.protocol import (
    mape_by_calendar,
    paper_months,
    paper_record,
    paper_scores,
    paper_splits,
    reproduce,
    seeded,
)
from lunarbook.paper.spectrum import spectral_regression, strongest_periods

chapter = Chapter(globals())
chapter.introduce()

# %%
months = paper_months(paper_record(chapter.record))
networks = seeded(chapter.settings, NETWORKS)
forecasts, _ = reproduce(paper_splits(months), networks, scheduler)
scores = paper_scores(forecasts)

# %% [markdown]
# ## Bias on the test months
#
# The mean bias error, **MBE**, is the average of forecast minus observed. A negative MBE means
# that the forecasts run low. Errors of opposite sign cancel, so a small MBE is not accuracy.


# %% tags=["remove-input"]
def by_network(rows, index, values):
    """One column for each network. With the paper's gauge, the paper's value is below ours."""
    grid = titled(rows).pivot_table(values, ["source", *index], "model", dropna=False)[NETWORKS]
    text = grid.map(lambda value: "–" if pd.isna(value) else f"{value:z,.0f}")
    cells = text.loc["one-step"]
    if chapter.is_bogor:
        cells = cells + "\n(" + text.loc["the paper"] + ")"
    cells = cells.rename(columns=lambda model: title(model, depth))
    return cells.rename_axis([level.capitalize() for level in index])


fits = scores[scores["model"] != "mean"]
biases = fits[fits["mode"] != "training"].rename(columns={"mode": "source"})
biases = biases.groupby(["source", "calendar", "length", "model"], as_index=False)["mbe"].mean()
beside = " The paper's values are in brackets." if chapter.is_bogor else ""
if chapter.is_bogor:
    biases = pd.concat([biases, published(2).assign(source="the paper")], ignore_index=True)
show(bias_by_length(biases), "Bias by forecast length. Bands span the eight networks.")
tabulate(
    by_network(biases, ["calendar", "length"], "mbe"),
    f"Our Table 2: test MBE in mm of one-step forecasts, averaged over seeds.{beside}",
)

# %% [markdown]
# ## Fit to the training months
#
# The paper's Table 3 scores each network on the months that it was trained on.

# %% tags=["remove-input"]
fitted = fits[fits["mode"] == "training"]
training = fitted.melt(["calendar", "model"], ["mape", "mbe"], "metric").assign(source="one-step")
if chapter.is_bogor:
    training = pd.concat([training, published(3).assign(source="the paper")], ignore_index=True)
training["metric"] = training["metric"].map({"mape": "MAPE (%)", "mbe": "MBE (mm)"})
tabulate(
    by_network(training, ["calendar", "metric"], "value"),
    f"Our Table 3: training scores, averaged over lengths and seeds.{beside}",
)
wet = forecasts.query("mode == 'training' and model != 'mean' and actual_mm > 0")
typical = 100 * (wet["forecast_mm"] / wet["actual_mm"] - 1).abs().median()
zeros = fitted.groupby("calendar")["zero_months"].max()
say(
    f"MAPE leaves out up to {zeros['gregorian']} Gregorian and {zeros['hijri']} Hijri training",
    "months of 0 mm, for which it is undefined. Nearly dry months stay in, and can inflate it:",
    f"the *median* error is {typical:,.0f}%.",
)

# %% [markdown]
# ## Scorecard
#
# Each claim becomes a set of comparisons, such as one for every network and length, on one-step
# forecasts averaged over seeds. A claim is *reproduced* if at least three quarters of them hold,
# and *partly* if at least half do. The comparisons share their test months, so the counts
# describe; they are not a significance test.

# %%
periods = strongest_periods(spectral_regression(months))
card = scorecard(scores, periods, papers_gauge=chapter.is_bogor)

# %% tags=["remove-input"]
tabulate(card, f"The paper's claims, checked at {chapter.station.name}.")

# %% [markdown]
# The paper also explains its result: the lunar series wins because it is longer. One split cannot
# test that, so {doc}`hindcast` does.
#
# ## Answer

# %% tags=["remove-input"]
outcomes = card["Outcome"].value_counts()
is_constant = (scores["model"] == "mean").rename("constant")
mape = mape_by_calendar(scores.join(is_constant), ["constant", "length"]).dropna()
say(
    f"Of {len(card)} claims checked at {chapter.name}, we reproduce",
    f"**{outcomes.get('reproduced', 0)}**, {outcomes.get('partly', 0)} in part, and",
    f"{outcomes.get('not reproduced', 0)} not.",
)
if not mape.empty:
    trained, constant = mape.loc[False].mean(), mape.loc[True].mean()
    say(
        f"Over all lengths, the networks' one-step MAPE is {trained['hijri']:,.0f}% in Hijri",
        f"months and {trained['gregorian']:,.0f}% in Gregorian months. For the training mean it",
        f"is {constant['hijri']:,.0f}% and {constant['gregorian']:,.0f}%. The next chapter asks",
        "whether such a gap belongs to the calendar, or to the few months that were tested.",
    )
