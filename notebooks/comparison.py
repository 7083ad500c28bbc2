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
predictors = None  # a file of other series, which the networks take as inputs

# %%
from lunarbook.pages import Chapter, literal, say, show, tabulate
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

# %% [markdown]
# ## The errors on the test months
#
# The paper reports two scores. [MAPE](../book/glossary.md#mape) divides each error by the month's
# rain, so one dry month can outweigh a year. In [MBE](../book/glossary.md#mbe), the average of
# forecast minus observed, errors of opposite sign cancel, so a small MBE is not accuracy. Beside
# them we give [RMSE](../book/glossary.md#rmse), [MAE](../book/glossary.md#mae) and
# [R²](../book/glossary.md#r-squared), which can pick the other calendar. R² is taken at length 24
# alone, because three months have too little variance to explain.

# %%
from lunarbook.networks import title
from lunarbook.rain import calendar_title


def named(model):
    return "Constant" if model == "mean" else title(model, settings.depth)


errors = tests.groupby(["model", "calendar"], sort=False)[["mape", "mbe", "rmse", "mae"]].mean()
errors["r2"] = tests[tests["length"] == 24].groupby(["model", "calendar"])["r2"].mean()
errors.columns = ["MAPE (%)", "MBE (mm)", "RMSE (mm)", "MAE (mm)", "R²"]
errors = errors.loc[tests["model"].unique()].rename_axis(["Model", "Calendar"])
errors = errors.rename(named, level="Model").rename(calendar_title, level="Calendar")
caption = "Errors of one-step forecasts on the test months, averaged over lengths and seeds."
tabulate(errors, caption, dict.fromkeys(errors, 1) | {"R²": 2}, name="test-errors")

# %% [markdown]
# ## The months that decide it
#
# The seven tests overlap, and together they hold only 24 months of each calendar. We leave out each
# month in turn, and see how far that lowers its calendar's MAPE for the constant forecast. These
# four lower it most.

# %%
import pandas as pd

tested = forecasts[(forecasts["mode"] == "one-step") & (forecasts["actual_mm"] > 0)]
tested = tested.merge(months[["calendar", "start", "label", "days_observed"]])
tested["error"] = 100 * (tested["forecast_mm"] / tested["actual_mm"] - 1).abs()


def mean_mape(rows, without=()):
    rows = rows[~rows["label"].isin(without)]
    by_length = rows.groupby(["length", "calendar"])["error"].mean().unstack()
    return by_length.reindex(columns=settings.calendars).mean().rename(calendar_title)


plain = tested[tested["model"] == "mean"]
each_month = plain.groupby("label")[["calendar", "days_observed", "actual_mm"]].first()
each_month["points"] = [
    (mean_mape(plain) - mean_mape(plain, [label])).sum() for label in each_month.index
]
costliest = each_month.sort_values("points", ascending=False)
costliest.head(4).round(1)

# %% [markdown]
# Now leave out the costliest two of the calendar that loses. If that closes most of the distance,
# those two months were the result. We chose them after looking, and the winner has costly months
# too. So this shows how fragile the test is, not who should win.

# %%
solar_mape, lunar_mape = mean_mape(plain)
loser = "gregorian" if solar_mape > lunar_mape else settings.challenger
two = costliest[costliest["calendar"] == loser].head(2).index
average = {}
for name, group in {"Constant": ["mean"], "Networks": NETWORKS}.items():
    rows = tested[tested["model"].isin(group)]
    average[name, "all"] = mean_mape(rows)
    average[name, "without the two"] = mean_mape(rows, without=two)
average = pd.DataFrame(average).T.rename_axis(["Forecast", "Test months"])
caption = f"MAPE in percent, with and without {' and '.join(two)}."
tabulate(average, caption, 1, name="two-months")

# %% [markdown]
# ## Table 2: bias on the test months


# %%
def headed(table):
    """A table with its calendars and models named as the paper names them."""
    table = table.rename(calendar_title, level="calendar").rename(columns=named)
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
    "Bias by forecast length: one-step (green), recursive (pink) and, for its own gauge, the "
    "paper's (black). Bands span the eight networks.",
    name="comparison-bias-by-length",
)

# %% [markdown]
# ### What Table 2 implies
#
# Length × MBE is the sum of the errors in the last so many months. Take away the sum for the next
# shorter length, and what is left are the errors of the months between, provided that the refitted
# networks forecast alike. We do that for the paper's LSTM and for ours.


# %%
def between_lengths(table):
    mbe = table["lstm"].unstack("calendar")
    lengths = mbe.index.to_series()
    sums = mbe.mul(lengths, axis="index")
    implied = (sums - sums.shift(fill_value=0)).div(lengths - lengths.shift(fill_value=0), axis=0)
    return implied.rename(columns=calendar_title)


implied = {"The paper's": between_lengths(printed_2), "Ours": between_lengths(table_2)}
implied = pd.concat(implied, axis="columns").set_axis(
    [f"{source}, {name}" for source, table in implied.items() for name in table], axis="columns"
)
implied.index = pd.Index(
    ["1-3", "4", "5-6", "7-12", "13-16", "17-18", "19-24"], name="Months from the end"
)
caption = "The LSTM's mean error in mm in each stretch of months, as Table 2 implies it."
tabulate(implied, caption, name="table-2-implied")

# %% [markdown]
# Real errors follow the weather, so they should differ from stretch to stretch, as ours do. The
# paper's Hijri ones all lie between −27 and −50 mm, although its Table 1 gives 445 mm for the
# fourth-last month and 199 mm for the last. Its Gregorian ones are −201 mm in the last three
# months, and between −22 and +8 mm before them. The two halves of the table may not have been
# computed alike, but that contrast rests on one stretch. It is only an inference: the paper does
# not give the detail that would settle it, and its authors may have a simple explanation.

# %% [markdown]
# ## Table 3: fit to the training months
#
# The paper's Table 3 scores each network on the months that it was trained on. MAPE leaves out
# months of 0 mm, and nearly dry ones weigh heavily, so a gauge with a dry season scores far worse.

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
    "One LSTM of 50 units, trained for longer and longer: its error on the training months "
    "(orange) and the test months (green), and the paper's range (grey).",
    name="comparison-longer-training",
)

# %% [markdown]
# If the training error falls while the test error rises, the network is **memorising**: it fits the
# past better and forecasts worse. A low training error is no evidence of a good forecast.
#
# ## Scorecard
#
# Each claim implies a set of comparisons, such as one for every network and length. We write each
# as a difference that is positive where the claim holds. The paper's main claim is that lunar
# months have the lower MAPE at five of the lengths:

# %%
mape = tests.groupby(["calendar", "length", "model"])["mape"].mean()
advantage = mape["gregorian"] - mape[settings.challenger]
advantage.unstack("model").loc[[3, 4, 6, 12, 24], NETWORKS].round(1)

# %% [markdown]
# The folded cell does the same for every claim, on our networks, on the constant forecast and,
# where they print the numbers, on the paper's own tables. The paper ranks networks by the size of
# their MBE, so we do too. A claim *holds* if at least three quarters of our networks'
# comparisons do, and *partly* if at least half do. The comparisons share their test months, so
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


def share_held(numbers):
    return (numbers > 0).mean() if len(numbers) else float("nan")


def outcome(numbers):
    if numbers.empty:
        return "not testable"
    share = share_held(numbers)
    return "holds" if share >= 0.75 else "partly" if share >= 0.5 else "fails"


# %% tags=["hide-input", "period"]
import numpy as np
from scipy.signal import lombscargle


def strongest_period(rain):
    """The period, in months, of the sine wave that fits best: the periodogram here is its R²."""
    time, tried = np.arange(len(rain), dtype=float), np.arange(2, 40.005, 0.01)
    r2 = lombscargle(time, rain.to_numpy(), 2 * np.pi / tried, normalize=True, floating_mean=True)
    return tried[np.nan_to_num(r2).argmax()]


# %% tags=["hide-input"]
printed_3 = papers_3[papers_3["score"] == "mape"].rename(columns={"value": "mape"})
printed = pd.concat([papers_2.assign(mode="one-step"), printed_3.assign(mode="training")])
printed = printed.replace({"calendar": {"hijri": settings.challenger}})
found, constant, published = (
    dict(differences(rows, settings.challenger, as_in_paper))
    for rows in (ours, scores[scores["model"] == "mean"], printed)
)
periods = months.groupby("calendar")["rain_mm"].agg(strongest_period)
found["Both series repeat every 12 months (to 0.1)"] = 0.1 - (periods - 12).abs()
card = pd.DataFrame(
    {
        "Claim": claim,
        "Outcome": outcome(numbers),
        "Comparisons": len(numbers),
        "Ours": share_held(numbers),
        "Constant forecast": share_held(constant.get(claim, [])),
        "The paper's tables": share_held(published.get(claim, [])),
    }
    for claim, numbers in found.items()
).set_index("Claim")
tabulate(
    card,
    f"The paper's claims at {chapter.station.name}: the share of each one's comparisons that hold. "
    "A dash has nothing to compare.",
    dict.fromkeys(["Ours", "Constant forecast", "The paper's tables"], ".0%"),
    name="comparison-scorecard",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input", "front-answer"]
(solar, lunar), (solar_without, lunar_without) = average.loc["Networks"].to_numpy()
rival = literal(chapter.rival)
direction = "we get its direction" if lunar < solar else "we do not get its direction"
held = card[card["Outcome"] == "holds"]
if average.notna().all(axis=None):
    say(
        f"Following the paper's steps at {chapter.name}, **{direction}**: our networks miss a",
        f"month's rain by {lunar:,.0f}% in {rival} months, and {solar:,.0f}% in Gregorian months.",
        "Without [the loser's two costliest",
        "months](comparison.ipynb#the-months-that-decide-it), picked afterwards, that is",
        f"{lunar_without:,.0f}% and {solar_without:,.0f}%. Of",
        f"[the paper's {len(card)} claims](comparison.ipynb#scorecard), {len(held)} hold here, and",
        f"{(held['Constant forecast'] >= 0.75).sum()} of those hold with no network at all.",
        "We could not recover its own Hijri figures." * as_in_paper,
    )
else:
    say(f"The paper's test months had too little rain at {chapter.name} to be scored.")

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
wins = lunar_wins.groupby(["mode", "length"]).sum().unstack()
say(
    f"The lunar calendar wins {wins.loc['one-step'].sum()} one-step comparisons and",
    f"{wins.loc['recursive'].sum()} recursive ones. Both kinds are scored on the same few months,",
    "so a month that is hard for one is hard for the other.",
)
wins

# %% [markdown]
# **2.** A score depends on the scale on which it is taken. Compute the training MAPE of
# $\log(1 + \text{rain})$ in place of rain. How does it compare with the paper's 9% to 19%? (The
# paper mentions no logarithm. The point is how much a score can move while the forecasts stay put.)

# %% tags=["solution", "hide-cell"]
logged = forecasts[(forecasts["mode"] == "training") & (forecasts["model"] == "lstm")].copy()
logged[["actual_mm", "forecast_mm"]] = np.log1p(logged[["actual_mm", "forecast_mm"]])
say(
    f"It is {paper_scores(logged)['mape'].mean():.0f}%, from the very same forecasts. A logarithm",
    "makes wet and dry months look alike, so a percentage means little until its scale is stated.",
)
