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
# One gauge has too few years to settle the claim. Here the same tests are pooled over many
# gauges. The page draws on stored tables, written by `lunarbook study`: by default our own study,
# or any folder given as `study`. {doc}`../manual/many-stations` shows how to make one.

# %% tags=["parameters", "hide-cell"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
name = None  # the station's name, as shown to readers
effort = "standard"  # quick, standard or full
scheduler = None  # the address of a Dask scheduler
study = None  # a folder written by `lunarbook study`; without it, our own study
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

from lunarbook.errors import LunarbookError
from lunarbook.fair.verdict import in_words
from lunarbook.figures import study as figures
from lunarbook.figures.fair import MAX_LABELS, forest
from lunarbook.forecasting.scores import FALSE_DISCOVERY_RATE, q_values
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import listing, literal, say, show, tabulate
from lunarbook.pages.maps import network_map
from lunarbook.study.pooling import pool
from lunarbook.study.results import OUR_STUDY, Results

chapter = Chapter(globals())
results = Results(study or OUR_STUDY)
listed = results["gauges"].set_index("station")
gauges = listed[listed["error"].isna()]
if gauges.empty:
    raise LunarbookError("No station of this study succeeded. Its gauges.csv gives the causes.")
say(
    f"**Stations:** {len(gauges):,}. **Effort:** {results.effort}.",
    "This is a smoke test: its networks are undertrained." * (results.effort == "quick"),
    f"This page does not depend on the rest of the book, which is about {chapter.name}.",
)


def some(stations, most=6):
    """The names of some stations, for a sentence."""
    names = [literal(name) for name in listed.loc[stations, "name"]]
    return listing(names[:most] + [f"{len(names) - most} more"] * (len(names) > most))


# %% [markdown]
# ## The gauges
#
# We class each climate by its rain alone. *Dry* is under 500 mm a year. *Strongly seasonal* has a
# seasonality index of 0.6 or more {cite:p}`walsh1981`. The rest are *wet* from 1,500 mm a year,
# and *moderate* below.

# %% tags=["remove-input"]
placed = gauges.dropna(subset=["lat", "lon"])
if len(placed):
    show(network_map(placed), "The stations, by climate. Outlines from Natural Earth.")
if len(placed) < len(gauges):
    say(f"The list gives no position for {some(gauges.index.difference(placed.index))}.")
if len(gauges) < len(listed):
    say(f"Left out, for causes in `gauges.csv`: {some(listed.index.difference(gauges.index))}.")
if len(gauges) <= MAX_LABELS:
    table = gauges.assign(years=gauges["first"].str[:4] + "–" + gauges["last"].str[:4])
    headings = {"name": "Station", "years": "Years", "yearly_mm": "Rain (mm a year)"}
    headings |= {"producer": "Readings by"}
    table = table[list(headings)].rename(columns=headings).astype({"Rain (mm a year)": float})
    tabulate(table.reset_index(drop=True).dropna(axis=1, how="all"), "The records.")
elif gauges["producer"].notna().any():
    say(f"The readings are by {'; '.join(map(literal, gauges['producer'].dropna().unique()))}.")

# %% [markdown]
# ## The difference between the calendars
#
# Each station gives the endpoint of {doc}`hindcast`: the networks' lead-1 skill in Hijri months
# minus that in Gregorian months. We pool them with more weight on the precise ones, and allow the
# true difference to vary from place to place {cite:p}`dersimonian1986`. Neighbours share their
# weather, so they are not independent witnesses. The pooled interval therefore comes from
# leaving out each calendar year at all stations together.

# %%
gaps = results["gaps"].query("variant == 'primary'")
pooled = pool(gaps, results["years"])
gaps = gaps.assign(q_value=q_values(gaps["p_value"]))

# %% tags=["remove-input"]
rows = gaps.set_index(gaps["station"].map(gauges["name"])).sort_values("gap")
rows = pd.concat([rows, pd.DataFrame([pooled], ["Pooled"])])
show(
    forest(rows, main=-1),
    "Lead-1 skill of the networks, Hijri minus Gregorian: a line for each station's 95% interval, "
    "and the pooled estimate at the foot. Very wide intervals run off the edge.",
)
found = gaps[gaps["q_value"] <= FALSE_DISCOVERY_RATE]
say(
    f"Taken one at a time, {(gaps['low'] > 0).sum()} of the {len(gaps):,} intervals lie wholly on",
    f"the Hijri side and {(gaps['high'] < 0).sum()} on the Gregorian side; chance alone would put",
    "one in forty on each. With false discoveries held to 5%, a real difference",
    f"shows at {some(found['station'])}." if len(found) else "shows at no station.",
    f"The spread of the true differences between stations is put at {pooled['spread']:.3f}",
    "(a standard deviation). With equal weights in place of the pooled ones, the mean difference",
    f"is {gaps['gap'].mean():+z.3f} and the median {gaps['gap'].median():+z.3f}.",
)

# %% [markdown]
# ## By the paper's protocol
#
# Each station, network and forecast length is one comparison of MAPE on a single split.

# %% tags=["remove-input"]
mape = results["protocol"].pivot(index=["station", "model", "length"], columns="calendar")["mape"]
mape = mape.drop("mean", level="model").dropna()
by_station = mape.groupby("station").mean()
crowned = (by_station["hijri"] < by_station["gregorian"]).sum()
say(
    f"The Hijri calendar wins {(mape['hijri'] < mape['gregorian']).mean():.0%} of {len(mape):,}",
    f"comparisons. On average MAPE, the protocol crowns it at **{crowned}** stations and the",
    f"Gregorian calendar at **{len(by_station) - crowned}**.",
)
placebo = results["placebo"]
if placebo.empty:
    say("Placebo calendars need daily readings, which none of these records has.")
else:
    lstm = placebo.query("model == 'lstm' and calendar != 'gregorian'")
    wins = 100 * lstm.groupby("calendar")["paper_wins"].mean()
    show(
        figures.crowns(wins.reset_index(name="percent")),
        "How often each calendar beats the Gregorian under the paper's protocol, with one LSTM. "
        "The grey ones are placebos.",
    )
    phase = results["phase"].groupby("station")["p_value"].min()
    lunar = phase.index[q_values(phase) <= FALSE_DISCOVERY_RATE]
    fair = placebo.query("model == 'lstm'").groupby("calendar")["fair_skill"].mean()
    shams = wins.drop("hijri")
    say(
        f"With one LSTM, the Hijri calendar beats the Gregorian {wins['hijri']:.0f}% of the time,",
        f"which ranks it number {wins.rank(ascending=False, method='min')['hijri']:.0f} of",
        f"{len(wins)}. The placebos do so {shams.mean():.0f}% of the time, and range from",
        f"{shams.min():.0f}% to {shams.max():.0f}%. Under the fair protocol, by mean skill, it",
        f"ranks number {fair.rank(ascending=False, method='min')['hijri']:.0f} of {len(fair)}.",
    )
    say(
        f"The phase test on daily rain gives p ≤ 0.05 at {(phase <= 0.05).sum()} of",
        f"{len(phase):,} stations. Those with a lunar cycle once false discoveries are",
        f"controlled: {some(lunar)}.",
    )

# %% [markdown]
# ## Do the networks beat climatology?
#
# Whichever calendar wins, a network is only useful if it beats the smooth annual cycle.

# %% tags=["remove-input"]
first = results["scores"].query("lead == 1 and season == 'all'")
networks = first[first["model"].str.contains("lstm|gru")]
show(
    figures.skill_by_model(pd.concat([networks, first[first["model"].isin(["ets", "arima"])]])),
    "Lead-1 skill, with a dot for each station. Values below −1 are drawn at −1.",
)
networks = networks.assign(above=networks["skill"] > 0, q_value=q_values(networks["p_value"]))
networks["clear"] = networks["above"] & (networks["q_value"] <= FALSE_DISCOVERY_RATE)
groups = networks.groupby([networks["model"].rename("Model"), networks["calendar"].str.title()])
summary = {
    "Median skill": groups["skill"].median(),
    "Stations above 0": groups["above"].sum(),
    "Clearly above": groups["clear"].sum(),
}
tabulate(
    pd.DataFrame(summary).rename_axis(["Model", "Calendar"]),
    "'Clearly' means by the Diebold-Mariano test, with false discoveries held to 5%.",
    2,
)
clear = networks.loc[networks["clear"], "station"].unique()
best = networks.dropna(subset="skill").nlargest(1, "skill")
say(
    f"Stations at which a network clearly beats climatology: {some(clear)}.",
    *(
        f"The highest skill is {row.skill:+z.2f}, for `{row.model}` at {some([row.station])}."
        for row in best.itertuples()
    ),
)

# %% [markdown]
# ## Where the outlook has skill
#
# The {doc}`outlook <outlook>` forecasts a range, so it is scored by the continuous ranked
# probability score (CRPS), here as skill over a smooth climatology in Gregorian months.

# %% tags=["remove-input"]
skills = results["outlook"].query("lead == 1").join(gauges["climate"], on="station")
skills = skills.dropna(subset="skill")
oceans = "with" if results.manifest["indices_sha256"] else "without"
show(
    figures.outlook_by_climate(skills),
    f"The outlook's lead-1 skill, {oceans} the ocean indices. Dots are stations, and bars medians.",
)
overall = skills[skills["season"] == "all"]
by_climate = overall.groupby("climate")["skill"].mean()
say(
    f"The mean skill is {overall['skill'].mean():+z.3f}. It is highest in the class",
    f"*{by_climate.idxmax()}*, at {by_climate.max():+z.3f}.",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
say(
    f"Over {len(gauges):,} station{'s' * (len(gauges) > 1)}, {in_words(pooled)}.",
    "These networks are undertrained: this is a smoke test." * (results.effort == "quick"),
)
