# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # LSTM networks
#
# **Under the paper's protocol, do LSTM networks forecast lunar months better?**
#
# A *recurrent* network reads a window one month at a time, and carries a summary of what it has
# read. The long short-term memory, or [LSTM](../book/glossary.md#lstm)
# ([Hochreiter and Schmidhuber 1997](../book/references.md)), has gates that
# learn what to keep. We check its equations, train one by hand, and then train all four variants
# of [Darmawan et al. (2025)](../book/references.md) to redraw their Figures 2 to 4.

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
# At month $t$ the cell sees the scaled rain $x_t$ and its own last output $h_{t-1}$. The *forget*
# gate $f_t$ and the *input* gate $i_t$ lie between 0 and 1, because $\sigma$ is the logistic
# function. They decide how much of the old memory $c_{t-1}$ stays, and how much of a candidate
# $\tilde{c}_t$ enters. The *output* gate $o_t$ decides how much is shown. The weights $W$ and $b$
# are what training adjusts, and $\odot$ multiplies element by element. The numbers are the paper's.
#
# $$f_t = \sigma(W_f [h_{t-1}, x_t] + b_f) \qquad (1)$$
#
# $$i_t = \sigma(W_i [h_{t-1}, x_t] + b_i) \qquad (2)$$
#
# $$\tilde{c}_t = \tanh(W_c [h_{t-1}, x_t] + b_c) \qquad (3)$$
#
# $$c_t = f_t \odot c_{t-1} + i_t \odot \tilde{c}_t \qquad (4)$$
#
# $$o_t = \sigma(W_o [h_{t-1}, x_t] + b_o) \qquad (5)$$
#
# $$h_t = o_t \odot \tanh(c_t) \qquad (6)$$
#
# A Keras layer of four units turns a window of twelve made-up months into four numbers.

# %%
import numpy as np

from lunarbook.networks import keras  # plain Keras, less its start-up messages

keras.utils.set_random_seed(0)
window = np.random.default_rng(0).random((12, 1))
layer = keras.layers.LSTM(4)
from_keras = layer(window[None]).numpy()[0]
from_keras

# %% [markdown]
# The six equations, with that layer's weights, give the same four.

# %%
from scipy.special import expit as sigmoid

input_weights, state_weights, b = layer.get_weights()
W = np.vstack([state_weights, input_weights])
h, c = np.zeros(4), np.zeros(4)
for x in window:
    i, f, candidate, o = np.split(np.append(h, x) @ W + b, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(candidate)  # equations 1 to 4
    h = sigmoid(o) * np.tanh(c)  # equations 5 and 6
h

# %% [markdown]
# ## Four networks
#
# A network is some recurrent layers, then a `Dense` layer that turns their summary into next
# month's rain. A *stacked* network hands each month's output from one layer to the next. A
# *bidirectional* one (BiLSTM) reads the window both forwards and backwards, and joins the two
# summaries. These four functions are the models that this page trains: edit one, and the figures
# follow.

# %%
from keras.layers import LSTM, Bidirectional, Dense, Dropout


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


def lstm(lags, features):
    return network(lags, features, [LSTM(units)])


def stacked_lstm(lags, features):
    lower = [LSTM(units, return_sequences=True) for _ in range(depth - 1)]
    return network(lags, features, [*lower, LSTM(units)])


def bilstm(lags, features):
    return network(lags, features, [both_ways(LSTM(units))])


def stacked_bilstm(lags, features):
    lower = [both_ways(LSTM(units, return_sequences=True)) for _ in range(depth - 1)]
    return network(lags, features, [*lower, both_ways(LSTM(units))])


family = [lstm, stacked_lstm, bilstm, stacked_bilstm]
{build.__name__: build(lags, 1).count_params() for build in family}  # the weights to learn

# %% [markdown]
# ## One fit
#
# We follow the paper's protocol, as [the last chapter](preprocessing.ipynb) set it out: plain
# sums, scaled over the whole series and cut into windows. Here we take the Gregorian months, and
# hold out the last 24. This one fit reads rain alone.

# %%
from lunarbook.networks import MinMax, windows

months = paper_months(record, settings.calendars)
gregorian = months[months["calendar"] == "gregorian"]
rain = gregorian["rain_mm"].to_numpy()
scaler = MinMax.of(rain)
scaled = scaler.scale(rain)[:, None]
inputs, targets = windows(scaled[:-1], lags), scaled[lags:]  # a window, and the month after it
x_train, y_train, x_test = inputs[:-24], targets[:-24], inputs[-24:]
x_train.shape  # windows, months in each, numbers for each month

# %% [markdown]
# The paper gives no sizes, optimiser or length of training, so these are ours. Adam lowers the
# mean squared error in batches of 32 windows, here for 30 [epochs](../book/glossary.md#epoch).

# %%
model = lstm(lags, features=1)
model.compile(keras.optimizers.Adam(learning_rate=0.003), loss="mse")
history = model.fit(x_train, y_train, batch_size=32, epochs=30, verbose=0)
first_loss, *_, last_loss = history.history["loss"]
first_loss, last_loss

# %% [markdown]
# ## Two ways to forecast
#
# The paper does not say how it forecasts several months, so we do it both ways. A **one-step**
# forecast reads the observed months up to the one before. A **recursive** forecast starts at the
# end of training and feeds on its own output, as a real forecast of 24 months would have to.

# %%
import pandas as pd

path = list(x_test[0].ravel())  # the last months of training
for _ in range(24):
    next_month = model.predict_on_batch(np.reshape(path[-lags:], (1, lags, 1))).item()
    path.append(max(next_month, scaler.scale(0)))  # rain is never negative

test = pd.DataFrame({"observed": rain[-24:]}, index=gregorian["start"][-24:])
test["one-step"] = scaler.restore(model.predict_on_batch(x_test).ravel()).clip(min=0)
test["recursive"] = scaler.restore(np.array(path[lags:]))
test.head(4).round(1)

# %% [markdown]
# The two start alike, since both read the same window for the first month. If they swing far less
# than the rain does, that is no accident: squared error rewards a network for staying near the
# average when it is unsure.

# %% tags=["hide-input"]
import seaborn as sns

from lunarbook.pages import GREEN, INK, PURPLE, legend_on_top, panels

figure, axes = panels()
sns.lineplot(test, palette=[INK, GREEN, PURPLE], markers=True, ax=axes)
axes.set(xlabel="", ylabel="Rain (mm)")
show(
    legend_on_top(figure),
    f"One LSTM on the last 24 Gregorian months at {chapter.station.name}. The rain is black, "
    "the one-step forecast green and the recursive one pink.",
    name="lstm-one-fit",
)

# %% [markdown]
# ## MAPE and MBE
#
# The paper has two scores. The mean absolute percentage error, [MAPE](../book/glossary.md#mape),
# takes each error as a share of the rain that fell. A month of 0 mm has to be left out, and a
# nearly dry one can outweigh all the others. The mean bias error,
# [MBE](../book/glossary.md#mbe), keeps the sign: it is negative when forecasts run low.
#
# $$\mathrm{MAPE} = \frac{100}{n} \sum_t \frac{|\hat{y}_t - y_t|}{y_t} \qquad
# \mathrm{MBE} = \frac{1}{n} \sum_t (\hat{y}_t - y_t)$$

# %%
observed = test["observed"]
error = test["one-step"] - observed
mape = 100 * (error.abs() / observed)[observed > 0].mean()
mbe = error.mean()
pd.Series({"MAPE (%)": mape, "MBE (mm)": mbe}).round(1)

# %% [markdown]
# ## Every network, length and seed
#
# The paper repeats this for four networks, two calendars and seven *forecast lengths*: the
# numbers of months held out. We also repeat it from several random starts, or
# [seeds](../book/glossary.md#seed). `reproduce` takes the steps above for each, in a loop that is
# [faster than `fit`](../book/manual/performance.md). It trains for as many epochs as make 600
# updates (40 at quick effort), and keeps every result for later chapters.

# %%
from lunarbook.paper import mape_by_calendar, paper_scores, paper_splits, reproduce, seeded
from lunarbook.rain import calendar_title

splits, networks = paper_splits(months), seeded(settings, family)
forecasts, curves = reproduce(splits, networks, settings.scheduler)
scores = paper_scores(forecasts)
len(splits) * len(networks)  # fits

# %% [markdown]
# A learning curve shows the loss on the training months after each epoch. One that has flattened
# does not prove that a network has learned all it can:
# [the comparison](comparison.ipynb#training-for-longer) trains one ten times as long.

# %% tags=["hide-input"]
from lunarbook.networks import title
from lunarbook.pages import BLUE, RED

longest = curves[curves["length"] == 24]
longest = longest.assign(calendar=longest["calendar"].map(calendar_title))
by_network = longest.groupby("model", sort=False)
figure, grid = panels(1, len(by_network), height=2.8, sharey=True, squeeze=False)
style = {"hue": "calendar", "palette": [BLUE, RED], "units": "seed", "estimator": None}
for axes, (network_name, own) in zip(grid.flat, by_network, strict=True):
    sns.lineplot(own, x="epoch", y="loss", linewidth=1, ax=axes, **style)
    axes.set(title=title(network_name, depth), xlabel="Epoch", ylabel="Training loss")
    axes.set(ylim=(0, 2 * longest["loss"].median() or None))
show(
    legend_on_top(figure),
    "Learning curves at length 24, with a line for each seed. "
    f"Gregorian months are blue and {chapter.rival} months orange.",
    name="lstm-learning-curves",
)

# %% [markdown]
# ## Figure 2: the two calendars
#
# **The paper found** that Hijri months have the lower MAPE at lengths 3, 4, 6, 12 and 24, with a
# near tie at 12 for the BiLSTM. At 16 and 18 they mostly have the higher. In each row of our
# table, the lower number wins. A length whose test months are all dry has no MAPE.

# %%
by_length = mape_by_calendar(scores.query("model != 'mean'"), ["length"])
tabulate(
    by_length.rename(columns=calendar_title).rename_axis("Length"),
    "One-step MAPE (%) of the LSTM networks, averaged over networks and seeds.",
    decimals=1,
    name="lstm-mape-by-length",
)

# %% tags=["hide-input"]
from lunarbook.pages import family as figures

figure, key = figures.draw_calendars(scores, chapter)
show(
    figure,
    f"Our Figure 2: test MAPE of the LSTM networks in both calendars. {key}",
    name="figure-2-lstm-calendars",
)

# %% [markdown]
# ## Figures 3 and 4: the four networks
#
# These are the same scores, arranged to compare the networks. Where bands overlap, the seed
# matters as much as the network. **The paper found** that in Hijri months every network's MAPE is
# lowest at length 4 and highest at 24. Look for our lowest and highest points in the left panel.

# %% tags=["hide-input"]
figure, key = figures.draw_networks(scores, chapter, settings.challenger)
show(
    figure,
    f"Our Figure 3: the LSTM networks in {chapter.rival} months: {key}",
    name="figure-3-lstm-challenger",
)

# %% [markdown]
# In Gregorian months, **the paper found** it lowest at length 6 and highest at 24.

# %% tags=["hide-input"]
figure, key = figures.draw_networks(scores, chapter, "gregorian")
show(
    figure,
    f"Our Figure 4: the LSTM networks in Gregorian months: {key}",
    name="figure-4-lstm-gregorian",
)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
figures.answer(scores, chapter, "LSTM")

# %% [markdown]
# ## Exercises
#
# **1.** An LSTM layer with $u$ units and one input has four sets of weights, one for each of
# equations 1, 2, 3 and 5. Work out how many numbers that is, and check against Keras.

# %% tags=["solution", "hide-cell"]
one_gate = units * (units + 1) + units
by_keras = network(lags, 1, [LSTM(units)]).layers[0].count_params()
say(
    f"Each set has a *W* that reads the {units} outputs and the one input, and a *b*: {one_gate:,}",
    f"numbers. Four sets make {4 * one_gate:,}, and Keras counts {by_keras:,}.",
)

# %% [markdown]
# **2.** Which three of the 24 test months add most to the MAPE of our one fit? Are they the months
# with the largest errors in millimetres?

# %% tags=["solution", "hide-cell"]
from lunarbook.pages import listing

worst_in_percent = (error.abs() / observed)[observed > 0].nlargest(3).index
worst_in_mm = error.abs().nlargest(3).index
say(
    f"In percent they are {listing(worst_in_percent.strftime('%B %Y'))}; in millimetres,",
    f"{listing(worst_in_mm.strftime('%B %Y'))}. MAPE divides by the rain that fell, so a modest",
    "miss in a dry month can count for more than a large one in a wet month.",
)

# %% [markdown]
# **3.** Multiply the one-step forecasts by 0.5 to 1.5, in steps of 0.05. Which factor has the
# lowest MAPE, and which the MBE nearest to 0?

# %% tags=["solution", "hide-cell"]
factors = [percent / 100 for percent in range(50, 151, 5)]
tilted = pd.DataFrame({factor: factor * test["one-step"] for factor in factors})
errors = tilted.sub(observed, axis=0)
mapes = errors.abs().div(observed, axis=0)[observed > 0].mean()
say(
    f"MAPE is lowest at {mapes.sort_values().index[0]:g}, and MBE is nearest to 0 at",
    f"{errors.mean().abs().idxmin():g}. A forecast that is too low can miss by 100% at most, while",
    "one that is too high has no such limit, so MAPE often rewards running low.",
)
