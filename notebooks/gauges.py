# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Appendix: every gauge and region
#
# **Does any one place, or any other way of testing, tell a different story?**
#
# These are the long tables behind [Many stations](stations.ipynb), which explains the learners and
# the gap. A section is empty where a study did not run its test.

# %% tags=["parameters"]
station = "bogor"  # the rest of the book is about this station; this page is not
study = None  # a folder written by `lunarbook study`; without it, our own study

# %% tags=["hide-input"]
import pandas as pd

from lunarbook.forecasting import q_values
from lunarbook.pages import GREY, INK, RED, Chapter, land, panels, say, show, tabulate
from lunarbook.rain import calendar_title
from lunarbook.study import OUR_STUDY, Results, stored_tables

chapter = Chapter(globals())
results = Results(study or OUR_STUDY)
tables = stored_tables(results)
gauges = results["gauges"].set_index("station")
rival = calendar_title(results.challenger)
SIGNED = dict.fromkeys(["Gap", "Low", "High", "Gap before", "Gregorian skill"], "+.3f")


def for_reading(rows, labels, **more):
    """Some pooled rows under plain headings, with the `labels` as their index."""
    headings = labels | {"gauges": "Gauges", "gap": "Gap", "low": "Low", "high": "High"} | more
    rows = rows.replace({"model": results.titles})
    return rows[list(headings)].rename(columns=headings).set_index(list(labels.values()))


# %% [markdown]
# ## Find a gauge
#
# One gauge says little. Its interval allows for luck in the weather, but takes the fitted models as
# given, though a fit can be lucky too. The paper's networks are fitted once here, with one seed, so
# a gauge's gap can differ from that of [its own hindcast](hindcast.ipynb).

# %% tags=["hide-input"]
each = tables["differences"].replace({"model": results.titles}).set_index("station")
table = gauges[["name", "country", "region"]].rename(columns=str.capitalize)
table["Years"] = gauges["first"].str[:4] + "–" + gauges["last"].str[:4]
formats = {}
short = {"across-gauges": "Shared", "ridge": "Ridge", "network-mean": "Paper's"}
for model in dict.fromkeys([*short, *tables["differences"]["model"]]):
    rows, heading = each[each["model"] == results.titles.get(model, model)], short.get(model, model)
    table[heading], table[f"± {heading}"] = rows["gap"], rows["high"] - rows["gap"]
    formats |= {heading: "+.3f", f"± {heading}": 3}
table["Left out because"] = gauges["error"]
tabulate(
    table.sort_values(["Country", "Name"]).set_index("Name").dropna(axis="columns", how="all"),
    "Each gauge's gap under the shared networks, ridge regression and the paper's networks, and "
    "how far each 95% interval reaches either way.",
    formats,
    name="gaps-by-gauge",
)

# %% tags=["hide-input"]
if gauges["producer"].notna().any():
    credits = gauges.groupby(["country", "producer"], dropna=False).size().rename("Gauges")
    tabulate(
        credits.rename_axis(["Country", "Readings by"]).reset_index("Readings by"),
        "Who took the readings.",
        name="producers",
    )

# %% tags=["hide-input"]
shared = results.titles["across-gauges"]
learner = shared if shared in set(each["model"]) else results.titles["network-mean"]
placed = each[each["model"] == learner].join(gauges).dropna(subset=["lat", "lon"])
if len(placed):
    east, north = (placed["lon"] + 180) % 360 - 180, placed["lat"]
    score = (placed["gap"] / placed["standard_error"]).fillna(0)
    figure, axes = panels(height=3.8)
    land(axes, (east.min() - 12, east.max() + 12), (north.min() - 8, north.max() + 8))
    size = 14 if len(placed) > 50 else 60
    dots = axes.scatter(east, north, size, score, cmap="RdBu_r", vmin=-3, vmax=3, ec=INK, lw=0.3)
    label = f"← Gregorian better      Gap, in standard errors      {rival} better →"
    figure.colorbar(dots, label=label, location="bottom", shrink=0.6, aspect=40, extend="both")
    show(
        figure,
        f"Each gauge's gap under {learner}. Gauges share their weather and their fitted "
        "networks, so red or blue can prevail by chance. "
        "A gauge with no interval is white. Outlines from Natural Earth.",
        name="map-of-gaps",
    )

# %% [markdown]
# ## Region by region
#
# An average could hide a place where the calendar matters. With so many places, some stand out by
# chance, so *q* gives the [false discovery rate](../book/glossary.md#false-discovery-rate) for each
# learner. Take a region seriously only if its *q* is below 0.05.

# %% tags=["hide-input"]
regions = tables["pooled"].query("group not in ['all', 'tropics', 'Indonesia']")
regions = regions.assign(q=regions.groupby("model")["p_value"].transform(q_values))
tabulate(
    for_reading(
        regions.sort_values("group", kind="stable"),
        {"group": "Region", "model": "Learner"},
        q="q",
        weight="Weight",
        finds="Finds (%)",
    ),
    "Each region's gap, with its 95% interval, its weight, and the smallest worldwide effect that "
    "the learner finds there. A dash means that it finds none.",
    SIGNED | {"q": 2, "Weight": ".1%"},
    name="gaps-by-region",
)
say(f"Of these {len(regions)} rows, {(regions['q'] < 0.05).sum()} have a *q* below 0.05.")

# %% [markdown]
# ## Planted effects, and the same days for both
#
# The two calendars cut the rain into different months, so each is scored on its own targets, with
# its own luck in the cutting. In a paired test, both are scored on the same days: those where a
# month of one overlaps a month of the other. Such windows are shorter and noisier than months,
# which makes every skill smaller. So read each gap against the planted ones below it.

# %% tags=["hide-input"]
tabulate(
    for_reading(
        tables["controls"].query("group == 'all'"),
        {"model": "Learner", "windows": "Scored on", "planted": "Planted (%)"},
    ),
    "The gap over all gauges, with the months made wetter and drier in turn. The paper's networks "
    "run these controls at the first gauge of each region, and at all those in Indonesia.",
    SIGNED,
    name="gaps-with-planted-effects",
)

# %% [markdown]
# ## What the authors might reply
#
# Perhaps our networks trained too briefly, looked back too little, or lacked the date. Perhaps the
# gap lies at longer [leads](../book/glossary.md#lead), or in [MAPE](../book/glossary.md#mape), or
# in Indonesia's own month starts. Each row makes one such change, on real rain. Chance puts one
# interval in twenty off zero. No effect was planted under these changes, so a row says only how
# large a gap its interval leaves room for.

# %% tags=["hide-input"]
replies = tables["replies"].query("reply != 'same days' and group != 'tropics'")
tabulate(
    for_reading(
        replies.sort_values("group", key=lambda group: group != "all", kind="stable"),
        {"group": "Group", "reply": "Change", "model": "Learner"},
        usual_gap="Gap before",
        gregorian_skill="Gregorian skill",
    ),
    "The gap after each change, and at the same gauges before it. Training is five times as long, "
    "and the lags twice as many. Under MAPE, skill is the share of climatology's MAPE removed.",
    SIGNED,
    name="gaps-after-changes",
)

# %% [markdown]
# ## By the paper's protocol
#
# The paper compares MAPE on the last few months of a record. Here we slide the end of every record
# back, a month at a time, and count how often each calendar beats the Gregorian one. The forecast
# is a constant, which can learn nothing: it wins or loses by how the last months were cut. If the
# orange line wanders through the grey ones, a rank at any one end is an accident of that end. We
# drew this because Hijri months had come first at our records' own ends.

# %% tags=["hide-input"]
if "sliding" in results:
    won = 100 * results["sliding"].drop(columns="station").groupby("months_cut").mean().dropna()
    figure, axes = panels()
    axes.plot(won.drop(columns=results.challenger), color=GREY, linewidth=0.5, alpha=0.6)
    axes.plot(won[results.challenger], color=RED, linewidth=1.8)
    axes.set(xlabel="Months cut from the end of every record", ylabel="Comparisons won (%)")
    show(
        figure,
        "How often a constant forecast has a lower MAPE than in Gregorian months, as the records' "
        f"ends slide back. {rival} months are orange. Each grey line is a placebo, whether shifted "
        "Hijri months or moonless ones.",
        name="wins-as-the-end-slides",
    )

# %% tags=["hide-input"]
if "placebo" in results:
    rows = results["placebo"].query("kind != 'gregorian' and model in ['lstm', 'mean']")
    wins = rows.pivot_table("paper_wins", ["calendar", "kind"], "model")
    tabulate(
        wins.rename(columns={"lstm": "LSTM", "mean": "Constant"})
        .rename_axis(index=["Calendar", "Kind"], columns=None)
        .sort_values("LSTM", ascending=False),
        "The share of comparisons that each calendar wins at the records' own ends.",
        ".0%",
        name="wins-by-calendar",
    )

# %% [markdown]
# ## What does forecast the rain?
#
# Whichever calendar wins, a model is useful only if it beats climatology. These are the gauges that
# ran [the full hindcast](hindcast.ipynb).

# %% tags=["hide-input"]
if "scores" in results:
    scores = results["scores"].query("lead == 1 and season == 'all' and calendar == 'gregorian'")
    scores = scores.query("model not in ['harmonic', 'mean', 'seasonal-naive']")
    above = scores["skill"] > 0
    by_model = pd.DataFrame(
        {"Gauges": 1, "Above 0": above, "Clearly": above & (q_values(scores["p_value"]) <= 0.05)}
    ).groupby(scores["model"])
    summary = by_model.sum().assign(**{"Median skill": scores.groupby("model")["skill"].median()})
    tabulate(
        summary.sort_values("Median skill", ascending=False)
        .rename(results.titles)
        .rename_axis("Model"),
        "Next month's skill in Gregorian months. 'Clearly' means above 0 by the Diebold-Mariano "
        "test, with false discoveries held to 5%.",
        {"Median skill": "+.3f"},
        name="skill-by-model",
    )
