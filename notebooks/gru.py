# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # GRU networks
#
# **Does a simpler recurrent cell tell the same story?**
#
# The gated recurrent unit, or [GRU](../book/glossary.md#gru)
# ([Cho et al. 2014](../book/references.md)), has two gates where the LSTM has three,
# and no separate memory. We repeat [the LSTM chapter](lstm.ipynb) with it, see how much the random
# start matters, and redraw Figures 5 to 7 of
# [Darmawan et al. (2025)](../book/references.md).

# %% tags=["parameters"]
station = "bogor"  # a bundled name, a file, a folder, ghcn:ID or power:LAT,LON
effort = "standard"  # quick, standard or full
challenger = "hijri"  # the calendar that is set against the Gregorian one
units = 16  # the size of a layer's summary
lags = 12  # the months in a window
depth = 2  # the layers of a stacked network
merge = "concatenate"  # how two directions are joined: concatenate or add
dropout = 0.0  # the share of a layer's outputs that is dropped in training
predictors = None  # a file of other series, which the four networks take as inputs

# %%
from lunarbook.pages import Chapter, say, show, tabulate
from lunarbook.paper import paper_months, paper_record

chapter = Chapter(globals(), never=["models", "tune", "test_years"])
settings = chapter.settings
record = paper_record(chapter.record, settings.calendars)
chapter.introduce(record)

# %% [markdown]
# ## The cell
#
# The *reset* gate $r_t$ decides how much of the last state $h_{t-1}$ informs a candidate
# $\tilde{h}_t$. The *update* gate $z_t$ then blends the old state with the candidate. The paper
# prints no equations for the GRU, so we use the original ones:
#
# $$z_t = \sigma(W_z [h_{t-1}, x_t] + b_z)$$
#
# $$r_t = \sigma(W_r [h_{t-1}, x_t] + b_r)$$
#
# $$\tilde{h}_t = \tanh(W_h [r_t \odot h_{t-1}, x_t] + b_h)$$
#
# $$h_t = z_t \odot h_{t-1} + (1 - z_t) \odot \tilde{h}_t$$
#
# By default Keras applies the reset gate after multiplying by $W_h$. With `reset_after=False` it
# follows these equations. Here is what four such units make of twelve made-up months.

# %%
from functools import partial

import numpy as np

from lunarbook.networks import keras  # plain Keras, less its start-up messages

keras.utils.set_random_seed(0)
GRU = partial(keras.layers.GRU, reset_after=False)
window = np.random.default_rng(0).random((12, 1))
layer = GRU(4)
from_keras = layer(window[None]).numpy()[0]
from_keras

# %% [markdown]
# The four equations give the same.

# %%
from scipy.special import expit as sigmoid

input_weights, state_weights, b = layer.get_weights()
W_z, W_r, W_h = np.split(np.vstack([state_weights, input_weights]), 3, axis=1)
b_z, b_r, b_h = np.split(b, 3)
h = np.zeros(4)
for x in window:
    z = sigmoid(np.append(h, x) @ W_z + b_z)
    r = sigmoid(np.append(h, x) @ W_r + b_r)
    candidate = np.tanh(np.append(r * h, x) @ W_h + b_h)
    h = z * h + (1 - z) * candidate
h

# %% [markdown]
# ## Four networks
#
# The variants are again plain, stacked, bidirectional, and both. Only the cell has changed, and
# with three sets of weights in place of four, each network is about a quarter smaller. These are
# the models that this page trains: edit one, and the figures follow.

# %%
from keras.layers import Bidirectional, Dense, Dropout


def network(lags, features, layers):
    model = keras.Sequential([keras.Input((lags, features))])
    for layer in layers:
        model.add(layer)
        if dropout:
            model.add(Dropout(dropout))
    model.add(Dense(1))
    return model


def both_ways(layer):
    return Bidirectional(layer, merge_mode="sum" if merge == "add" else "concat")


def gru(lags, features):
    return network(lags, features, [GRU(units)])


def stacked_gru(lags, features):
    lower = [GRU(units, return_sequences=True) for _ in range(depth - 1)]
    return network(lags, features, [*lower, GRU(units)])


def bigru(lags, features):
    return network(lags, features, [both_ways(GRU(units))])


def stacked_bigru(lags, features):
    lower = [both_ways(GRU(units, return_sequences=True)) for _ in range(depth - 1)]
    return network(lags, features, [*lower, both_ways(GRU(units))])


family = [gru, stacked_gru, bigru, stacked_bigru]
{build.__name__: build(lags, 1).count_params() for build in family}  # the weights to learn

# %% [markdown]
# ## Training them all
#
# The protocol is again the paper's: plain sums, [stub months](../book/glossary.md#stub-month)
# kept, scaling over the whole series and one split for each forecast length. All forecasts come
# back in one long table. Here are three rows of it: each network forecasts the months that it was
# trained on, and then the test months, both one step ahead and recursively.

# %%
from lunarbook.paper import mape_by_calendar, paper_scores, paper_splits, reproduce, seeded
from lunarbook.rain import calendar_title

splits = paper_splits(paper_months(record, settings.calendars))
forecasts, _ = reproduce(splits, seeded(settings, family), settings.scheduler)
forecasts.drop(columns="end").groupby("mode").head(1).round({"forecast_mm": 1})

# %% [markdown]
# A forecast that has learned the seasons rises and falls with the rain. A recursive one that has
# not soon settles on one value, since it reads nothing but its own output.

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.pages import GREEN, INK, PURPLE, legend_on_top, panels

plain = forecasts["model"].iloc[0]
held_out = forecasts.query("model == @plain and length == 24 and mode != 'training'")
figure, grid = panels(2, height=4.8, sharex=True, sharey=True)
style = {"hue": "mode", "style": "mode", "palette": [GREEN, PURPLE], "errorbar": ("pi", 100)}
for axes, (calendar_name, own) in zip(grid, held_out.groupby("calendar", sort=False), strict=True):
    rain = own.drop_duplicates("start")
    axes.plot(rain["start"], rain["actual_mm"], "o-", color=INK, markersize=4, label="observed")
    sns.lineplot(own, x="start", y="forecast_mm", ax=axes, **style)
    axes.set(title=calendar_title(calendar_name), xlabel="", ylabel="Rain (mm)")
show(
    legend_on_top(figure),
    f"The plain GRU on the last 24 months of each calendar at {chapter.station.name}. The rain is "
    "black, the one-step forecast green and the recursive one pink. Bands span the seeds.",
    name="gru-forecasts",
)

# %% [markdown]
# ## Does the seed matter?
#
# Training starts from random weights, which a [seed](../book/glossary.md#seed) fixes. The paper
# gives one figure for each network. Before we rank networks by such figures, we should see how far
# one network's [MAPE](../book/glossary.md#mape) moves with nothing changed but the seed. Here it
# is for the last 24 Gregorian months. If the numbers differ as much along a row as down a column,
# one run cannot rank the networks. Quick effort has only one seed.

# %%
from lunarbook.networks import title

scores = paper_scores(forecasts)
tests = scores.query("mode == 'one-step' and model != 'mean'")
longest = tests.query("calendar == 'gregorian' and length == 24")
by_seed = longest.pivot(index="model", columns="seed", values="mape")
by_seed = by_seed.rename(index=lambda model: title(model, depth), columns="Seed {}".format)
tabulate(by_seed.rename_axis("Network"), "One-step MAPE (%) under each seed.", decimals=1)

# %% [markdown]
# ## Figure 5: the two calendars
#
# **The paper found** that Hijri months have the lower MAPE at lengths 3, 4, 6, 12 and 24, with
# near ties at 12 for the two BiGRUs. At 16 and 18 they have the higher, or about the same. In each
# row of our table, the lower number wins. A length whose test months are all dry has no MAPE.

# %%
by_length = mape_by_calendar(scores.query("model != 'mean'"), ["length"])
tabulate(
    by_length.rename(columns=calendar_title).rename_axis("Length"),
    "One-step MAPE (%) of the GRU networks, averaged over networks and seeds.",
    decimals=1,
    name="gru-mape-by-length",
)

# %% tags=["hide-input"]
from lunarbook.pages import family as figures

figure, key = figures.draw_calendars(scores, chapter)
show(
    figure,
    f"Our Figure 5: test MAPE of the GRU networks in both calendars. {key}",
    name="figure-5-gru-calendars",
)

# %% [markdown]
# ## Figures 6 and 7: the four networks
#
# In Hijri months, **the paper found** MAPE lowest at length 4, about 15%, and highest at 24, about
# 35%. Look for our lowest and highest points in the left panel.

# %% tags=["hide-input"]
figure, key = figures.draw_networks(scores, chapter, settings.challenger)
show(
    figure,
    f"Our Figure 6: the GRU networks in {chapter.rival} months: {key}",
    name="figure-6-gru-challenger",
)

# %% [markdown]
# In Gregorian months, **the paper found** it lowest at lengths 3 and 6, about 25%, and highest at
# 24, over 40%.

# %% tags=["hide-input"]
figure, key = figures.draw_networks(scores, chapter, "gregorian")
show(
    figure,
    f"Our Figure 7: the GRU networks in Gregorian months: {key}",
    name="figure-7-gru-gregorian",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
figures.answer(scores, chapter, "GRU")

# %% [markdown]
# ## Exercises
#
# **1.** What does the cell do when its update gate is stuck at 1? Set the bias $b_z$ of `layer` to
# 20, predict its output for `window`, and then check.

# %% tags=["solution", "hide-cell"]
layer.set_weights([input_weights, state_weights, np.concatenate([b_z + 20, b_r, b_h])])
output = layer(window[None]).numpy()[0]
say(
    "With the gate at 1, each step copies the last state. So the cell keeps its first state, all",
    f"zeros, and ignores the rain: its largest output is {abs(output).max():.5f}.",
)

# %% [markdown]
# **2.** Does the same network win under every seed? For each calendar, length and seed, find the
# network with the lowest one-step MAPE, and count each network's wins.

# %% tags=["solution", "hide-cell"]
from lunarbook.pages import listing

contests = tests.dropna(subset="mape").groupby(["calendar", "length", "seed"])
winners = tests.loc[contests["mape"].idxmin()]
wins = winners["model"].map(lambda model: title(model, depth)).value_counts()
champions = winners.groupby(["calendar", "length"])["model"].nunique()
say(
    f"The wins are: {listing(f'{model} {count}' for model, count in wins.items())}. The winner",
    f"changes with the seed in {(champions > 1).sum()} of the {len(champions)} contests. Where it",
    "does, a ranking from one run tells us about the seed, not the network.",
)

# %% [markdown]
# **3.** A one-step forecast always looks one month ahead, whatever the forecast length. So why does
# its MAPE change with the length? Set it beside that of the model `mean`, a constant forecast that
# cannot get better or worse.

# %% tags=["solution", "hide-cell"]
one_step = scores.query("mode == 'one-step' and calendar == 'gregorian'")
beside = one_step.pivot_table("mape", index="model", columns="length")
beside = beside.rename(index=lambda model: title(model, depth)).rename_axis("Model")
tabulate(beside, "One-step MAPE (%) in Gregorian months, at each length.")
say(
    "The length decides which months are tested. Where the constant's MAPE rises too, the added",
    "months are harder to score well on, often because one was nearly dry. The networks have not",
    "become worse.",
)
