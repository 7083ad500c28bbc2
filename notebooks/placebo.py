# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Placebos
#
# **Does the paper's test measure the Moon, or the luck of a few months?**
#
# A drug is tested against a pill with nothing in it. If the pill works as well, the trial has not
# measured the drug. We give the test of [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675)
# two such pills: a forecast with no model in it, and calendars with no Moon in them.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the calendar that is set against the Gregorian one

# %%
from lunarbook.pages import Chapter, counted, literal, say, show
from lunarbook.paper import paper_months, paper_record

chapter = Chapter(globals())
settings = chapter.settings
record = paper_record(chapter.record, settings.calendars)
chapter.introduce(record)

# %% [markdown]
# ## A forecast with no model
#
# Hold out the last few months, and forecast every one of them as the mean of the months before.
# This constant forecast knows nothing of seasons or of the Moon. We score it as the paper does, by
# its [MAPE](../book/glossary.md#mape) at each of the seven forecast lengths.

# %% tags=["constant"]
import numpy as np
import pandas as pd

from lunarbook.paper import LENGTHS


def constant_mape(totals, length):
    """The MAPE of forecasting the last `length` totals by the mean of those before."""
    training, test = np.split(np.asarray(totals), [-length])
    wet = test[test > 0]
    return 100 * np.mean(np.abs(training.mean() - wet) / wet) if len(wet) else np.nan


def by_length(totals):
    return pd.Series({length: constant_mape(totals, length) for length in LENGTHS})


months = paper_months(record, settings.calendars).set_index("end")
solar, lunar = (months.loc[months["calendar"] == one, "rain_mm"] for one in settings.calendars)
mape = pd.DataFrame({"gregorian": by_length(solar), settings.challenger: by_length(lunar)})
mape.T.round()

# %% tags=["remove-input"]
from lunarbook.paper import mape_by_calendar, paper_scores, paper_splits, reproduce
from lunarbook.rain import calendar_title

packaged, _ = reproduce(paper_splits(months.reset_index()), networks=[])
packaged = mape_by_calendar(paper_scores(packaged), ["length"])
assert np.allclose(mape, packaged[mape.columns], equal_nan=True)

title = calendar_title(settings.challenger)
challenging, scored = literal(title), mape.dropna()
wins = (scored[settings.challenger] < scored["gregorian"]).sum()
if len(scored):
    say(
        f"With no model at all, {challenging} months win at {wins or 'none'} of",
        f"{counted(len(scored), 'length')}. These are the scores of `mean` in earlier chapters.",
    )
else:
    say("MAPE leaves out months of 0 mm, and at no length do both calendars test any other.")

# %% [markdown]
# A gap like this can come only from the totals themselves. Here are the four months that each
# calendar tests at length 4. Whichever four happen to lie nearer the average will win.

# %%
last_four = months.groupby("calendar").tail(4).set_index("label")
before = months.groupby("calendar").head(-4).groupby("calendar")["rain_mm"].mean()
last_four["forecast_mm"] = last_four["calendar"].map(before)
last_four[["days_observed", "rain_mm", "forecast_mm"]].round(1)

# %% [markdown]
# ## Had the record ended in another month
#
# Which months are tested depends on the day on which the record stops. So we pretend that it
# stopped a month earlier, then a month before that, and so on for up to 15 years. Each such end
# cuts a lunar month short, and the paper's protocol keeps that
# [stub month](../book/glossary.md#stub-month).


# %% tags=["sliding"]
def gap_at(end, keep_stub=True):
    """The lunar MAPE less the Gregorian, over all lengths, had the record stopped at `end`."""
    gregorian, other = solar[:end], lunar[:end]
    if keep_stub and end not in lunar.index:
        stub = round(gregorian.sum() - other.sum(), 6)  # the rain since the last whole month
        other = [*other, stub]
    return (by_length(other) - by_length(gregorian)).mean()


ends = solar[: record["end"].iloc[-1]].index[59:][-180:]  # each leaves at least five years
gaps = pd.Series({end: gap_at(end) for end in ends}, dtype=float).dropna()
gaps.tail(6).round(1)  # below 0, the lunar calendar wins

# %% tags=["hide-input", "front-figure"]
from lunarbook.pages import BLUE, INK, RED, legend_on_top, panels

figure, axes = panels(height=3.1)
for winner, won, colour in [("Gregorian", gaps > 0, BLUE), (title, gaps < 0, RED)]:
    axes.vlines(gaps.index[won], 0, gaps[won], color=colour, label=f"{winner} months win")
axes.plot(
    gaps.tail(1), "o", color=INK, label="The paper's end" if chapter.is_bogor else "The latest end"
)
axes.set_yscale("symlog", linthresh=10)
axes.set(
    xlabel="Last day of the record", ylabel=f"{title} error less Gregorian\n(percentage points)"
)
axes.yaxis.set_major_formatter("{x:,.0f}")
show(
    legend_on_top(figure),
    f"Which calendar wins the paper's test at {chapter.station.name}, for a forecast that always "
    "says the average, had the record ended on each date. The scale is logarithmic beyond 10.",
    name="placebo-sliding-end",
)

# %% [markdown]
# A stub holds only a few days of rain, so its percentage error can be enormous. One changed
# argument shows how much of the picture that is.

# %%
without_stubs = pd.Series({end: gap_at(end, keep_stub=False) for end in ends}, dtype=float).dropna()
pd.Series({"stubs kept": (gaps < 0).mean(), "stubs dropped": (without_stubs < 0).mean()})

# %% tags=["remove-input"]
if len(gaps) and len(without_stubs):
    say(
        f"Over {counted(len(gaps), 'end date')}, {challenging} months win {(gaps < 0).mean():.0%}",
        f"of the time, and {(without_stubs < 0).mean():.0%} without stubs. A coin would win 50%.",
        f"The calendars differ by more than 10 points, one way or the other, at"
        f" {(gaps.abs() > 10).mean():.0%} of the ends.",
    )

# %% [markdown]
# ## Calendars with no Moon in them
#
# A [placebo calendar](../book/glossary.md#placebo-calendar) cuts the days somewhere else. `hijri+9`
# starts each lunar month nine days late, so its months are as long as the real ones but do not
# start at the crescent. Making one takes daily readings, so we show it on made-up rain.

# %%
from lunarbook.rain import calendar_months, daily_record

days = pd.date_range("2000-01-01", "2022-12-31")
made_up = pd.Series(np.random.default_rng(0).gamma(0.5, 20, len(days)), days)
starts = calendar_months("hijri", days[0], days[-1])["start"] + pd.Timedelta(days=9)
month_of_day = starts.iloc[starts.searchsorted(days, side="right") - 1]
totals = made_up.groupby(month_of_day.to_numpy()).sum()
assert np.allclose(totals, paper_months(daily_record(made_up), ["hijri+9"])["rain_mm"])
totals.tail(3).round()

# %% [markdown]
# We use nine such shifts. `fixed-30` and its like have months of a fixed number of days, and
# `gregorian+10` starts on the 11th. `placebo_table` trains an LSTM in each calendar, under the
# paper's protocol and under [the fair one](hindcast.ipynb). If the crescent matters, the true lunar
# calendar should stand out. The record that comes with the book for the paper's gauge has no daily
# readings, so for it we read what `lunarbook study` computed from them.

# %%
from lunarbook.fair import placebo_table
from lunarbook.rain import is_daily
from lunarbook.study import BOGOR_IN_FULL, Results

table = pd.DataFrame(columns=["calendar", "model", "paper_mape", "fair_skill"])
if is_daily(chapter.record):
    table = placebo_table(chapter.record, settings)
elif chapter.is_bogor and settings.challenger == "hijri":
    table = Results(BOGOR_IN_FULL)["placebo"]
lstm = table[table["model"] == "lstm"].set_index("calendar")[["paper_mape", "fair_skill"]]
len(lstm)  # calendars

# %% tags=["hide-input"]
from lunarbook.pages import GREY, log_if_wide

if len(lstm):
    figure, (left, right) = panels(1, 2, height=1.2 + 0.22 * len(lstm))
    real = {"gregorian": BLUE, settings.challenger: RED}
    best_first = lstm["paper_mape"].sort_values(), lstm["fair_skill"].sort_values(ascending=False)
    for axes, ranked in zip((left, right), best_first, strict=True):
        ranked = ranked.dropna()
        axes.scatter(ranked, ranked.index, 45, [real.get(one, GREY) for one in ranked.index])
        axes.invert_yaxis()
    left.set(title="The paper's test", xlabel="MAPE (%), lower is better")
    right.set(title="The fair test", xlabel="Skill a month ahead, higher is better")
    log_if_wide(left, lstm["paper_mape"], "x")
    source = "" if is_daily(chapter.record) else " From the daily readings, at full effort."
    show(figure, f"One LSTM in every calendar, best at the top.{source}", name="placebo-calendars")

# %% tags=["remove-input"]
placebos = lstm.drop(list(settings.calendars), errors="ignore")
comparable = len(lstm) > 0 and lstm["paper_mape"].notna().all()
if comparable:
    winners = (placebos["paper_mape"] < lstm.loc["gregorian", "paper_mape"]).sum()
    place = lstm["paper_mape"].rank(method="min")[settings.challenger]
    say(
        f"On the paper's test, {winners or 'none'} of the {len(placebos)} placebos beat the",
        f"Gregorian calendar, and the {challenging} one is number {place:.0f} of {len(lstm)}.",
    )
if lstm.empty:
    say(f"Placebo calendars need daily readings, and {chapter.name} has only longer totals.")
elif lstm["fair_skill"].notna().all():
    place = lstm["fair_skill"].rank(method="min", ascending=False)[settings.challenger]
    say(
        f"On the fair test, the {challenging} calendar is number {place:.0f} of {len(lstm)}.",
        "One gauge's ranking is noisy, and some calendar has to come first;",
        "[many gauges](stations.ipynb) say more.",
    )

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
sentences = []
if len(scored):
    average = scored.mean()
    sentences.append(
        f"On the paper's test at {chapter.name}, a forecast that always says the average, and knows"
        f" nothing of the Moon, misses by {average[settings.challenger]:,.0f}% in {challenging}"
        f" months and by {average['gregorian']:,.0f}% in Gregorian months."
    )
if comparable:
    sentences.append(
        f"With a network, {winners or 'none'} of {len(placebos)} [made-up calendars]"
        "(placebo.ipynb#calendars-with-no-moon-in-them) beat the Gregorian one."
    )
if len(gaps):
    share = (gaps < 0).mean()
    moral = ": **the winner depends on which few months are tested**" if 0 < share < 1 else ""
    sentences.append(
        f"Had the record ended in another month, the average would have favoured {challenging}"
        f" months {share:.0%} of the time{moral}."
    )
say(*sentences or [f"At {chapter.name}, the months that the paper's test uses had no rain."])

# %% [markdown]
# None of this shows that the Moon has no effect on rain. A total over a whole lunar month would
# cancel any cycle within it, so [that question](moon.ipynb) needs daily readings.
#
# ## Exercises
#
# **1.** The rain in `made_up` owes nothing to the Moon, or even to the seasons. Score the constant
# forecast on it in the Gregorian calendar and in four others. How large a gap does chance make?

# %% tags=["solution", "hide-cell"]
names = ["gregorian", "hijri", "hijri+9", "hijri+18", "fixed-30"]
moonless = paper_months(daily_record(made_up), names).groupby("calendar")["rain_mm"]
moonless.agg(lambda totals: by_length(totals).mean()).sort_values().round()

# %% [markdown]
# **2.** Would a longer test help? For each length, find the typical size of the gap between the
# calendars over the end dates, without stubs. A longer test averages more months, but it is also
# more likely to hold a nearly dry one.

# %% tags=["solution", "hide-cell"]
each_end = pd.DataFrame({end: by_length(lunar[:end]) - by_length(solar[:end]) for end in ends})
each_end.abs().median(axis=1).round(1)  # percentage points, by length
