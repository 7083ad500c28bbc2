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
# We gather all eight networks, rebuild Tables 2 and 3 of
# [Darmawan et al. (2025)](https://doi.org/10.3390/app15020675), and score each of their claims.
# Beside the networks stands a *constant forecast*, the mean of the training months, which learns
# nothing. A claim that it also passes is no evidence about networks.

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the calendar that is set against the Gregorian one
models = []  # your own, such as "mine.py:cnn_lstm"; they join Tables 2 and 3

# %%
from lunarbook.pages import Chapter, counted, literal, say, show, tabulate
from lunarbook.paper import paper_months, paper_record

chapter = Chapter(globals())
settings = chapter.settings
record = paper_record(chapter.record, settings.calendars)
chapter.introduce(record)

# %% [markdown]
# ## From the paper to this book
#
# | In the paper | In this book |
# |---|---|
# | Section 1 | [The question](../book/index.md) |
# | Section 2.1, equations 1 to 6 | [The LSTM cell](lstm.ipynb#the-cell) |
# | Section 2.2 | [The GRU cell](gru.ipynb#the-cell) |
# | Sections 2.3 and 2.4 | [Stacked and bidirectional networks](lstm.ipynb#four-networks) |
# | Section 2.5, equations 7 and 8 | [Cleaning, splitting and scaling](preprocessing.ipynb) |
# | Section 3.1, Figure 1, Table 1 | [The map, the two series and their periods](conversion.ipynb) |
# | Section 3.2, Figure 2 | [LSTM errors by calendar](lstm.ipynb#figure-2-the-two-calendars) |
# | Figures 3 and 4 | [LSTM errors by network](lstm.ipynb#figures-3-and-4-the-four-networks) |
# | Figure 5 | [GRU errors by calendar](gru.ipynb#figure-5-the-two-calendars) |
# | Figures 6 and 7 | [GRU errors by network](gru.ipynb#figures-6-and-7-the-four-networks) |
# | Table 2 | [Bias on the test months](#table-2-bias-on-the-test-months) |
# | Table 3 | [Fit to the training months](#table-3-fit-to-the-training-months) |
# | Section 4, its claims | [The scorecard](#scorecard) |
# | Section 4, its explanation | [Is longer better?](hindcast.ipynb#other-reasonable-choices) |
#
# The paper gives no sizes, seeds or code, so we can match its pattern of results but not its
# digits. The fits are those of the last two chapters. To add a network that you edited there, give
# it a name of its own and [pass it in `models`](../book/manual/your-model.md).

# %%
from lunarbook.networks import NETWORKS
from lunarbook.paper import paper_scores, paper_splits, reproduce, seeded

months = paper_months(record, settings.calendars)
splits = paper_splits(months)
forecasts, _ = reproduce(
    splits, seeded(settings, [*NETWORKS, *settings.models]), settings.scheduler
)
scores = paper_scores(forecasts)
tests = scores[scores["mode"] == "one-step"]
tests.pivot_table("mape", "model", "calendar", sort=False).round(1)  # MAPE, over all lengths

# %% [markdown]
# That is each model's one-step [MAPE](../book/glossary.md#mape) in percent, averaged over lengths
# and seeds. The row `mean` is the constant forecast.
#
# ## Table 2: bias on the test months
#
# The mean bias error, [MBE](../book/glossary.md#mbe), is the average of forecast minus observed.
# Errors of opposite sign cancel, so a small MBE is not accuracy.

# %%
import pandas as pd

from lunarbook.networks import title
from lunarbook.rain import calendar_title


def headed(table):
    """A table with its calendars and models named as the paper names them."""
    table = table.rename(index=calendar_title, level="calendar")
    table = table.rename(columns=lambda model: title(model, settings.depth))
    table = table.rename(columns={"mean": "Constant"})
    return table.rename_axis([level.capitalize() for level in table.index.names])


table_2 = tests.pivot_table("mbe", ["calendar", "length"], "model", sort=False)
caption = "Our Table 2: test MBE in mm of one-step forecasts, averaged over seeds."
tabulate(headed(table_2), caption, decimals=1, name="table-2-mbe")

# %% [markdown]
# The paper's own table is below. It has one oddity. Each length tests another set of months, so we
# would expect the bias to move from row to row. It does in the Gregorian half, and hardly at all in
# the Hijri half.

# %%
from lunarbook import DATA

papers_2 = pd.read_csv(DATA / "paper_table2.csv")
printed_2 = papers_2.pivot_table("mbe", ["calendar", "length"], "model", sort=False).sort_index()
caption = "The paper's Table 2: test MBE in mm, from Darmawan et al. (2025)."
tabulate(headed(printed_2), caption, decimals=1, name="table-2-as-published")

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.pages import GREEN, GREY, INK, PURPLE, legend_on_top, panels
from lunarbook.paper import LENGTHS

as_in_paper = chapter.is_bogor and settings.challenger == "hijri"
ours = scores[scores["model"].isin(NETWORKS)]
by_network = ours.groupby(["mode", "calendar", "length", "model"], as_index=False)["mbe"].mean()
biases = by_network[by_network["mode"] != "training"]
if as_in_paper:
    biases = pd.concat([biases, papers_2.assign(mode="the paper")], ignore_index=True)

figure, grid = panels(1, 2, height=3.3, sharey=True)
colours = {"one-step": GREEN, "recursive": PURPLE, "the paper": INK}
style = {"hue": "mode", "style": "mode", "markers": True, "errorbar": ("pi", 100)}
for axes, calendar_name in zip(grid, settings.calendars, strict=True):
    own = biases[biases["calendar"] == calendar_name]
    axes.axhline(0, color=GREY, linewidth=1)
    sns.lineplot(own, x="length", y="mbe", palette=colours, ax=axes, **style)
    axes.set(title=calendar_title(calendar_name), xticks=LENGTHS)
    axes.set(xlabel="Forecast length (months)", ylabel="Test MBE (mm)")
show(
    legend_on_top(figure),
    "Bias by forecast length. Bands span the eight networks.",
    name="comparison-bias-by-length",
)


# %% tags=["remove-input"]
def movement(table, calendar_name):
    """How far a network's MBE moves across the lengths, from the least to the most."""
    own = table.loc[calendar_name, NETWORKS]
    spans = own.max() - own.min()
    least, most = f"{spans.min():,.0f}", f"{spans.max():,.0f}"
    return f"{least} mm" if least == most else f"{least} to {most} mm"


challenging = literal(calendar_title(settings.challenger))
say(
    f"Across the lengths, a network's MBE in the paper moves by {movement(printed_2, 'gregorian')}",
    f"in Gregorian months and {movement(printed_2, 'hijri')} in Hijri months. The two halves of",
    "its table may not have been computed alike. That is only an inference: the paper does not",
    "give the detail that would settle it.",
    f"At {chapter.name}, our one-step MBE moves by {movement(table_2, 'gregorian')} in Gregorian",
    f"months and {movement(table_2, settings.challenger)} in {challenging} months.",
)

# %% [markdown]
# ## Table 3: fit to the training months
#
# The paper's Table 3 scores each network on the months that it was trained on.

# %%
training = scores[scores["mode"] == "training"].melt(
    ["calendar", "model"], ["mape", "mbe"], "score"
)
papers_3 = pd.read_csv(DATA / "paper_table3.csv").rename(columns={"metric": "score"})
both = pd.concat([training.assign(source="Ours"), papers_3.assign(source="The paper's")])
table_3 = both.pivot_table("value", ["source", "calendar", "score"], "model", sort=False)
table_3 = table_3.sort_index().rename({"mape": "MAPE (%)", "mbe": "MBE (mm)"})
caption = "Our Table 3, averaged over lengths and seeds, above the paper's for its own gauge."
tabulate(headed(table_3), caption, decimals=1, name="table-3-training")

# %% tags=["remove-input"]
fitted = forecasts[(forecasts["mode"] == "training") & forecasts["model"].isin(NETWORKS)]
wet = fitted[fitted["actual_mm"] > 0]
percent = 100 * (wet["forecast_mm"] / wet["actual_mm"] - 1).abs()
dry_months = fitted.loc[fitted["actual_mm"] == 0, ["calendar", "start"]].drop_duplicates()
say(
    f"Our networks' mean error in training is {percent.mean():,.0f}%, and their *median* error is",
    f"{percent.median():,.0f}%: MAPE divides by the rain, so nearly dry months weigh heavily.",
    f"Over both calendars it leaves out {counted(len(dry_months), 'month')} of 0 mm."
    if len(dry_months)
    else "",
)

# %% [markdown]
# ## Training for longer
#
# The paper's training MAPE is 9% to 19%. Can a network get there by training for longer? We give
# the plain LSTM 50 units, and up to ten times as many updates, with the last 24 months held out.

# %%
from lunarbook.forecasting import members

longest = [split for split in splits if split.length == 24]
usual, runs = settings.budget.steps, []
for updates in (usual, 3 * usual, 10 * usual):
    larger = members("lstm", settings, seeds=1, units=50, steps=updates, epochs=None, patience=None)
    fits, _ = reproduce(longest, larger, settings.scheduler)
    runs.append(paper_scores(fits).assign(updates=updates))
sweep = pd.concat(runs, ignore_index=True).query("model == 'lstm' and mode != 'recursive'")
sweep.pivot_table("mape", "updates", ["mode", "calendar"]).round()

# %% tags=["hide-input"]
from lunarbook.pages import ORANGE, log_if_wide

figure, grid = panels(1, 2, height=3.1, sharey=True)
drawn = sweep.replace({"mode": {"training": "training months", "one-step": "test months"}})
style = {"hue": "mode", "style": "mode", "markers": True, "palette": [ORANGE, GREEN]}
for axes, calendar_name in zip(grid, settings.calendars, strict=True):
    axes.axhspan(9, 19, color=GREY, alpha=0.3, linewidth=0, label="the paper's Table 3")
    sns.lineplot(drawn[drawn["calendar"] == calendar_name], x="updates", y="mape", ax=axes, **style)
    axes.set(title=calendar_title(calendar_name), xlabel="Updates", ylabel="MAPE (%)")
    axes.set(xticks=sweep["updates"].unique())
log_if_wide(grid[0], pd.concat([sweep["mape"], pd.Series([9])]))
show(
    legend_on_top(figure),
    "One LSTM of 50 units, trained for longer and longer from one seed.",
    name="comparison-longer-training",
)

# %% tags=["remove-input"]
course = sweep.groupby(["updates", "mode"])["mape"].mean().unstack()
short, long = course.iloc[0], course.iloc[-1]
final = sweep[(sweep["updates"] == course.index[-1]) & (sweep["mode"] == "training")]
reached = [literal(calendar_title(one)) for one in final.loc[final["mape"] <= 19, "calendar"]]
memorises = long["training"] < short["training"] and long["one-step"] > short["one-step"]
if course.notna().all(axis=None):
    say(
        f"Averaged over the two calendars, training MAPE goes from {short['training']:,.0f}% to",
        f"{long['training']:,.0f}%, and test MAPE from {short['one-step']:,.0f}% to",
        f"{long['one-step']:,.0f}%.",
        f"The longest run gets down to the paper's range in {' and '.join(reached)} months."
        if reached
        else "No run gets down to the paper's range.",
        "The network is **memorising**: it fits the past better and forecasts worse. So a low"
        " training error is no evidence of a good forecast."
        if memorises
        else "A training error says how well the past was fitted, not how well it forecasts.",
    )
else:
    say("The test months had no rain, so only the training months have a MAPE.")

# %% [markdown]
# ## Scorecard
#
# Each claim implies a set of comparisons, such as one for every network and length. We write each
# as a difference that is positive where the claim holds. The paper's main claim is that lunar
# months have the lower MAPE at five of the lengths:

# %%
mape = tests.groupby(["calendar", "length", "model"])["mape"].mean()
advantage = mape["gregorian"] - mape[settings.challenger]
advantage.unstack("model").loc[[3, 4, 6, 12, 24], NETWORKS].round()

# %% [markdown]
# The folded cell does the same for every claim, on our networks, on the constant forecast and,
# where they print the numbers, on the paper's own tables. The paper ranks networks by the size of
# their MBE, so we do too. A claim is *reproduced* if at least three quarters of our networks'
# comparisons hold, and *partly* if at least half do. The comparisons share their test months, so
# the counts describe; they are not a test of significance.


# %% tags=["hide-input", "claims"]
def differences(scores, other, papers_gauge):
    """For each claim about the calendar `other`, numbers that are positive where it holds."""
    name = calendar_title(other)
    tests = scores[scores["mode"] == "one-step"].groupby(["calendar", "length", "model"])
    mape, mbe = tests["mape"].mean(), tests["mbe"].mean()
    advantage = mape["gregorian"] - mape[other]
    by_length, size = mape.unstack("length"), mbe.abs()
    training = scores[scores["mode"] == "training"].groupby(["calendar", "model"])["mape"].mean()

    def lowest_at(table, lengths):
        return table.drop(columns=lengths).min(axis=1) - table[lengths].min(axis=1)

    def less_biased(pairs):
        table = size.unstack("model").reindex(columns=NETWORKS)
        return pd.concat([table[worse] - table[better] for better, worse in pairs])

    plain = ["lstm", "bilstm", "gru", "bigru"]
    stacking = [(f"stacked-{one}", one) for one in plain]
    two_ways = [(one, one.replace("bi", "")) for one in NETWORKS if "bi" in one]
    cells = [(one, one.replace("lstm", "gru")) for one in NETWORKS if "lstm" in one]
    claims = {
        f"{name} MAPE is lower at lengths 3, 4, 6, 12 and 24": advantage.drop([16, 18]),
        f"{name} MAPE is higher at lengths 16 and 18": -advantage.loc[[16, 18]],
        "MAPE tends to rise with length (24 against 3 to 6)": (
            by_length[24] - by_length[[3, 4, 6]].mean(axis=1)
        ),
        "MAPE is highest at length 24": lowest_at(-by_length, [24]),
        f"{name} MAPE is lowest at length 4": lowest_at(by_length.loc[other], [4]),
        "Gregorian MAPE is lowest at length 3 or 6": lowest_at(by_length.loc["gregorian"], [3, 6]),
        "Gregorian forecasts run low": -mbe["gregorian"],
        f"{name} forecasts are less biased": size["gregorian"] - size[other],
        "Bias shrinks with length (24 against 3)": size[:, 3] - size[:, 24],
        "Stacked networks are less biased": less_biased(stacking),
        "Bidirectional networks are less biased": less_biased(two_ways),
        "LSTMs are less biased than GRUs": less_biased(cells),
    }
    table_3 = training["gregorian"] - training[other]
    if papers_gauge:  # claims about particular numbers
        at_4 = mape[other][4].filter(regex="gru|mean")
        claims[f"A GRU's {name} MAPE at length 4 is about 15% (10 to 20)"] = 5 - (at_4 - 15).abs()
        room = 19 - training.groupby("model").max()
        claims[f"Training MAPE is under 19%, and lower for {name}"] = table_3.clip(upper=room)
    else:
        claims[f"Training MAPE is lower for {name}"] = table_3
    return [(claim, numbers.dropna()) for claim, numbers in claims.items()]


def tally(numbers):
    return f"{(numbers > 0).sum()} of {len(numbers)}" if len(numbers) else "–"


def outcome(numbers):
    if numbers.empty:
        return "not testable"
    share = (numbers > 0).mean()
    return "reproduced" if share >= 0.75 else "partly" if share >= 0.5 else "not reproduced"


# %% tags=["hide-input"]
from lunarbook.rain import strongest_period

printed_3 = papers_3[papers_3["score"] == "mape"].rename(columns={"value": "mape"})
printed = pd.concat([papers_2.assign(mode="one-step"), printed_3.assign(mode="training")])
printed = printed.replace({"calendar": {"hijri": settings.challenger}})
found, constant, published = (
    dict(differences(rows, settings.challenger, as_in_paper))
    for rows in (ours, scores[scores["model"] == "mean"], printed)
)
periods = months.groupby("calendar")["rain_mm"].agg(lambda rain: strongest_period(rain.to_numpy()))
found["Both series repeat every 12 months (to 0.1)"] = 0.1 - (periods - 12).abs()
card = pd.DataFrame(
    {
        "Claim": claim,
        "The paper's tables": tally(published.get(claim, [])),
        "Ours": tally(numbers),
        "Outcome": outcome(numbers),
        "Constant forecast": tally(constant.get(claim, [])),
    }
    for claim, numbers in found.items()
)
tabulate(
    card,
    f"The paper's claims at {chapter.station.name}: how many of each one's comparisons hold. "
    "A dash means that there is nothing to compare.",
    name="comparison-scorecard",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
main_result = {
    "reproduced": "**we reproduce its main result**",
    "partly": "**we reproduce its main result only in part**",
    "not reproduced": "**we do not reproduce its main result**",
    "not testable": "**we cannot test its main result**, for lack of rain in the test months",
}[card["Outcome"].iloc[0]]
scored = ours[ours["mode"] == "one-step"].pivot_table("mape", "length", "calendar", dropna=False)
average = scored.dropna().mean()
held = card.loc[card["Outcome"] == "reproduced", "Claim"]
also_constant = [one for one in held if one in constant and outcome(constant[one]) == "reproduced"]
sentences = [f"Following the paper's steps at {chapter.name}, {main_result}."]
if average.notna().all():
    sentences.append(
        f"On average our networks miss a month's rain by {average[settings.challenger]:,.0f}% in"
        f" {challenging} months, and by {average['gregorian']:,.0f}% in Gregorian months."
    )
claimed = f"of [its {len(card)} claims](comparison.ipynb#scorecard)"
if len(held):
    shared = f"{len(also_constant) or 'none'} of those"
    if len(also_constant) == len(held):
        shared = "that one too" if len(held) == 1 else "every one of those too"
    sentences.append(
        f"In all we confirm {len(held)} {claimed}, and a forecast that always says the average"
        f" passes {shared}."
    )
else:
    sentences.append(f"We confirm none {claimed} in full.")
say(*sentences)

# %% [markdown]
# [The next chapter](hindcast.ipynb) repairs the test, and [the one after](placebo.ipynb) asks what
# the paper's test was measuring.
#
# ## Exercises
#
# **1.** The scorecard uses one-step forecasts. Does the paper's main claim fare differently with
# recursive ones? Count the networks for which the lunar calendar wins, at each length.

# %% tags=["solution", "hide-cell"]
networks_only = scores[scores["model"].isin(NETWORKS) & (scores["mode"] != "training")]
means = networks_only.groupby(["calendar", "mode", "length", "model"])["mape"].mean()
lunar_wins = means[settings.challenger] < means["gregorian"]
lunar_wins.groupby(["mode", "length"]).sum().unstack()

# %% [markdown]
# **2.** A score depends on the scale on which it is taken. Compute the training MAPE of
# $\log(1 + \text{rain})$ in place of rain. How does it compare with the paper's 9% to 19%? (The
# paper mentions no logarithm. The point is how much a score can move while the forecasts stay put.)

# %% tags=["solution", "hide-cell"]
import numpy as np

logged = forecasts[(forecasts["mode"] == "training") & (forecasts["model"] == "lstm")].copy()
logged[["actual_mm", "forecast_mm"]] = np.log1p(logged[["actual_mm", "forecast_mm"]])
paper_scores(logged).groupby("calendar")["mape"].mean().round()
