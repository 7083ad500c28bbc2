# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Placebo calendars
#
# **Is it the Moon, or would any other way of cutting the year do as well?**
#
# A drug is tested against a pill with nothing in it. Here the pills are calendars that owe
# nothing to the Moon's phase. We then ask the daily readings directly whether rain follows the
# Moon, and check that our tests would notice if it did.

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
from lunarbook.fair.phase import phase_profile, phase_test
from lunarbook.fair.placebo import placebo_table
from lunarbook.fair.simulation import calibration
from lunarbook.figures import fair as figures
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import say, show, tabulate
from lunarbook.rain.records import daily_rain, is_daily
from lunarbook.study.results import BOGOR_IN_FULL, Results

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# Everything here needs daily readings. The bundled Bogor record has none, so for it we read
# stored results.

# %%
record, found = chapter.record, None
if is_daily(record):
    rain, runs = daily_rain(record), chapter.settings.budget.simulations
    found = {
        "placebo": placebo_table(record, chapter.settings),
        "phase": phase_test(rain),
        "phase_profile": phase_profile(rain),
        "calibration": calibration(record, runs, scheduler),
    }
elif chapter.is_bogor:
    found = Results(BOGOR_IN_FULL)

# %% tags=["remove-input"]
stored = " Stored results, from the daily record at full effort." * isinstance(found, Results)
absent = f"This needs daily readings, and the record of {chapter.name} has only longer totals."

# %% [markdown]
# ## Calendars with nothing in them
#
# `Hijri+9` starts each lunar month nine days late, so its months are as long as the real ones but
# no longer start at the crescent. `Fixed-30` has months of exactly 30 days. `Gregorian+10` starts
# on the 11th. If the crescent matters, the true Hijri calendar should stand out among them.

# %% tags=["remove-input"]
if not found:
    say(absent)
else:
    placebo = found["placebo"].set_index(["model", "calendar"])
    lstm = placebo.loc["lstm"]
    show(figures.placebo_ranks(lstm.reset_index()), f"One LSTM in every calendar.{stored}")
    ranks = (placebo[["paper_mape", "fair_skill"]] * [1, -1]).groupby("model").rank(method="min")
    ranks = ranks.xs("hijri", level="calendar").drop("harmonic")
    tabulate(
        ranks.set_axis(["The paper's protocol", "The fair protocol"], axis=1).rename_axis("Model"),
        f"The Hijri calendar's rank among {len(lstm)} calendars, where 1 is best. Only the "
        f"mean and the LSTM are run under the paper's protocol.{stored}",
    )
    shams = lstm.drop(["gregorian", "hijri"])
    if shams["paper_mape"].notna().all():
        winners = (shams["paper_mape"] < lstm.loc["gregorian", "paper_mape"]).sum()
        say(
            f"Under the paper's protocol, {winners} of the {len(shams)} placebos beat the",
            "Gregorian calendar with the LSTM.",
        )

# %% [markdown]
# ## Does rain follow the Moon?
#
# A sum over a whole lunar month cancels any cycle within that month, so a real lunar influence
# would show in daily readings and not in Hijri totals. A small one has been reported
# {cite:p}`brier1964`. So has a faint twice-daily tide in rain {cite:p}`kohyama2016`, which even a
# daily total all but cancels. We remove the seasons and measure two waves: one a lunation long,
# and one half as long, like the spring tides.
#
# To see what chance alone gives, we shuffle whole years. That keeps the seasons and the wet
# spells but scrambles the Moon, which is at another phase on the same date each year.

# %% tags=["remove-input"]
if not found:
    say(absent)
else:
    show(
        figures.by_phase(found["phase_profile"]),
        f"Daily rain by lunar phase. Bars reach two standard errors each way.{stored}",
    )
    phase = found["phase"]
    headings = {
        "period_days": "Period (days)",
        "amplitude": "Amplitude (%)",
        "p_value": "p-value",
        "bound": "At most (%)",
        "detectable": "Detectable (%)",
    }
    tabulate(
        phase[list(headings)].rename(columns=headings),
        "Lunar waves, in percent of mean rain. P-values allow for trying two periods. 'At most' is "
        f"a 95% upper bound; a 'detectable' wave would be found four times in five.{stored}",
        dict.fromkeys(headings.values(), 1) | {"Period (days)": 2, "p-value": 3},
    )

# %% [markdown]
# ## Could the tests have noticed?
#
# A test that never finds anything proves nothing. So we simulate records with this station's
# seasons, wet spells and gaps {cite:p}`richardson1981`, and plant effects of known size. The phase
# test gets a 29.53-day wave. The calendar test of {doc}`hindcast` gets Hijri months that are wet
# and dry in turn, with a regression on last month standing in for the networks, which are too
# slow to refit so often.

# %% tags=["remove-input"]
if not found:
    say(absent)
else:
    trials = found["calibration"]
    runs = trials["runs"].iloc[0]
    show(figures.power(trials), f"Each point rests on {runs} simulated records.{stored}")
    rates = trials.groupby("test")["found"]
    say(
        f"With nothing planted, the phase test raises an alarm in {rates.first()['phase']:.0f}% of",
        f"the records and the calendar test in {rates.first()['calendar']:.0f}%. The nominal rate",
        f"is 5%, give or take {200 * (0.05 * 0.95 / runs) ** 0.5:.0f} points with this many. With",
        f"the largest effects planted, they succeed in {rates.last()['phase']:.0f}% and",
        f"{rates.last()['calendar']:.0f}%.",
    )

# %% [markdown]
# ## Verdict

# %% tags=["remove-input", "front-answer"]
if not found:
    say(f"The placebo and phase tests need daily readings, which {chapter.name} lacks here.")
else:
    strongest = phase.loc[phase["p_value"].idxmin()]
    if strongest["p_value"] <= 0.05:
        moon = (
            f"Daily rain shows **a {strongest['period_days']:.2f}-day wave** of "
            f"{strongest['amplitude']:.0f}% (p = {strongest['p_value']:.3f}), as one station in "
            "twenty would by chance."
        )
    else:
        moon = (
            "Daily rain shows **no evidence of a lunar cycle**: any such wave is under "
            f"{phase['bound'].max():.0f}% of mean rain, and one of "
            f"{phase['detectable'].max():.0f}% would probably have shown."
        )
    say(
        f"Among {len(lstm)} real and placebo calendars, the Hijri one ranks",
        f"**number {ranks.loc['lstm', 'fair_skill']:.0f}** for an LSTM at {chapter.name}.",
        moon,
    )
