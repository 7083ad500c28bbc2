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
# **Does the paper's test measure the Moon, or a few months' weather?**
#
# A drug is tested against a pill with nothing in it. If the pill works as well, the trial has not
# measured the drug. We give the test of [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675)
# two such pills: a forecast with no model in it, and calendars that cut the days elsewhere.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the calendar that is set against the Gregorian one

# %%
from lunarbook.pages import Chapter, literal, say, show, tabulate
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

# %% [markdown]
# These are the scores of the constant forecast in earlier chapters. A length whose test months had
# no rain is empty. Any advantage here can come only from the totals. These are the months that each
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
def margin_at(end, keep_stub=True):
    """The lunar MAPE less the Gregorian, over all lengths, had the record stopped at `end`."""
    gregorian, other = solar[:end], lunar[:end]
    if keep_stub and end not in lunar.index:
        stub = round(gregorian.sum() - other.sum(), 6)  # the rain since the last whole month
        other = [*other, stub]
    return (by_length(other) - by_length(gregorian)).mean()


whole_months = solar[: record["end"].iloc[-1]].index
ends = whole_months[whole_months >= whole_months[0] + pd.DateOffset(months=59)][-180:]
margins = pd.Series({end: margin_at(end) for end in ends}, dtype=float).dropna()
margins.tail(6).round(1)  # below 0, the lunar calendar wins

# %% tags=["hide-input"]
from lunarbook.pages import BLUE, INK, RED, legend_on_top, panels

title = chapter.rival
figure, axes = panels(height=3.1)
for winner, won, colour in [("Gregorian", margins > 0, BLUE), (title, margins < 0, RED)]:
    axes.vlines(margins.index[won], 0, margins[won], color=colour, label=f"{winner} months win")
axes.plot(
    margins.tail(1),
    "o",
    color=INK,
    label="The paper's end" if chapter.is_bogor else "The latest end",
)
axes.set_yscale("symlog", linthresh=10)
axes.set(
    xlabel="Last day of the record", ylabel=f"{title} error less Gregorian\n(percentage points)"
)
axes.yaxis.set_major_formatter("{x:,.0f}")
show(
    legend_on_top(figure),
    f"Which calendar wins the paper's test at {chapter.station.name}, for a forecast that always "
    "says the average, had the record ended on each date: Gregorian months (blue) or their "
    "challenger (orange). The scale is logarithmic beyond 10.",
    name="placebo-sliding-end",
)

# %% [markdown]
# A stub holds only a few days of rain, so its percentage error can be enormous. One changed
# argument shows how much of the picture that is.

# %%
without_stubs = pd.Series({end: margin_at(end, keep_stub=False) for end in ends}, dtype=float)


def shares(margins):
    lunar_wins, solar_wins = margins < 0, margins > 0
    large = margins.abs() >= 10
    return {
        f"{chapter.rival} wins": lunar_wins.mean(),
        f"{chapter.rival} by 10 points": (lunar_wins & large).mean(),
        "Gregorian by 10 points": (solar_wins & large).mean(),
    }


wins = pd.DataFrame({"kept": shares(margins), "dropped": shares(without_stubs.dropna())}).T
caption = "The share of end dates at which each calendar wins the paper's test with no model."
tabulate(wins.rename_axis("Stub months"), caption, ".0%", name="placebo-sliding-wins")

# %% [markdown]
# A coin would win half of them. If both calendars often win by 10 points or more, then chance alone
# makes differences as large as the paper's.
#
# ## Other calendars
#
# A [placebo calendar](../book/glossary.md#placebo-calendar) cuts the days somewhere else. `hijri+9`
# starts each lunar month nine days late, so its months are as long as the real ones but do not
# start at the crescent. Making one takes daily readings, so we show it on made-up rain.

# %%
from lunarbook.rain import calendar_months, daily_record

days = pd.date_range("2000-01-01", "2022-12-31")
made_up = pd.Series(np.random.default_rng(0).gamma(0.5, 20, len(days)), days)
lunar_months = calendar_months("hijri", pd.Timestamp("1999-11-01"), days[-1])
starts = lunar_months["start"] + pd.Timedelta(days=9)
month_of_day = starts.set_axis(starts).reindex(days, method="ffill")
totals = made_up.groupby(month_of_day).sum()
totals.tail(3).round()

# %% [markdown]
# Nine such *shifted* calendars ask whether the crescent matters; their months still keep step with
# the Moon. Eight *moonless* ones ask whether the Moon matters at all: `fixed-30` and its like have
# months of a fixed number of days, and `gregorian+10` starts on the 11th. `placebo_table` trains an
# LSTM in each calendar, under the paper's protocol and under [the fair one](hindcast.ipynb). It
# needs daily readings. The record that comes with the book for the paper's gauge has none, so for
# it we read what `lunarbook study` computed from them; for another such record the table is empty.

# %%
from lunarbook.fair import placebo_table
from lunarbook.rain import is_daily
from lunarbook.study import BOGOR_IN_FULL, Results

table = pd.DataFrame(columns=["calendar", "kind", "model", "paper_mape", "fair_skill"])
if is_daily(chapter.record):
    table = placebo_table(chapter.record, settings)
elif chapter.is_bogor and settings.challenger == "hijri":
    table = Results(BOGOR_IN_FULL)["placebo"]
lstm = table[table["model"] == "lstm"].set_index("calendar")[["kind", "paper_mape", "fair_skill"]]

placebos = lstm.drop(list(settings.calendars), errors="ignore").dropna()
placebos["beats Gregorian"] = placebos["paper_mape"] < lstm["paper_mape"].get("gregorian", np.nan)
beaten = placebos.groupby("kind")["beats Gregorian"].agg(Calendars="size", Winners="sum")
caption = "How many placebo calendars beat the Gregorian one on the paper's test."
tabulate(beaten.rename_axis("Kind"), caption)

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
    caption = "One LSTM in every calendar, best at the top: Gregorian (blue), its challenger "
    show(figure, f"{caption}(orange) and placebos (grey).{source}", name="placebo-calendars")

# %% [markdown]
# If the crescent matters, the true lunar calendar should stand out. But one gauge's ranking is
# noisy, and some calendar has to come first. [Many gauges](stations.ipynb) say more.
#
# ## Answer

# %% tags=["remove-input", "front-answer"]
rival, sentences = literal(chapter.rival), []
if len(margins):
    _, lunar_share, solar_share = wins.loc["kept"]
    sentences.append(
        "A forecast that always says the average knows nothing of the Moon. Yet [had the record"
        " ended in another month](placebo.ipynb#had-the-record-ended-in-another-month) at"
        f" {chapter.name}, it would have favoured {rival} months by 10 percentage points of error"
        f" or more {lunar_share:.0%} of the time, and Gregorian months {solar_share:.0%}."
    )
    if min(lunar_share, solar_share) > max(0.05, lunar_share / 4, solar_share / 4):
        sentences.append("**Chance gives differences that large.**")
if "moonless" in beaten.index:
    count, winners = beaten.loc["moonless"]
    sentences.append(
        f"With a network, {winners} of {count} [calendars with no Moon in them]"
        "(placebo.ipynb#other-calendars) also beat the Gregorian one."
    )
say(*sentences or [f"At {chapter.name}, the months that the paper's test uses had no rain."])

# %% [markdown]
# None of this shows that the Moon has no effect on rain. A total over a whole lunar month would
# cancel any cycle within it, so [that question](moon.ipynb) needs daily readings.
#
# ## Exercises
#
# **1.** The rain in `made_up` owes nothing to the Moon, or even to the seasons. Score the constant
# forecast on it in the Gregorian calendar and in four others. How far apart does chance put them?

# %% tags=["solution", "hide-cell"]
names = ["gregorian", "hijri", "hijri+9", "hijri+18", "fixed-30"]
each_calendar = paper_months(daily_record(made_up), names).groupby("calendar")["rain_mm"]
chance = each_calendar.agg(lambda totals: by_length(totals).mean())
say(
    f"From {chance.min():.0f}% ({chance.idxmin()}) to {chance.max():.0f}% ({chance.idxmax()}),",
    "although no calendar can be better. A stub or one dry month is enough.",
)

# %% [markdown]
# **2.** Would a longer test help? For each length, find the typical difference between the
# calendars over the end dates, without stubs. A longer test averages more months, but it is also
# more likely to hold a nearly dry one.

# %% tags=["solution", "hide-cell"]
each_end = pd.DataFrame({end: by_length(lunar[:end]) - by_length(solar[:end]) for end in ends})
typical = each_end.abs().median(axis="columns")
say(
    f"Typically {typical[3]:.0f} points at length 3, and {typical[24]:.0f} at length 24.",
    "With MAPE, a longer test need not be steadier. The repair is a better score, and more months.",
)
