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
# **Under the paper's protocol, do LSTM networks forecast Hijri months better?**
#
# A *recurrent* network reads a window one month at a time, and carries a summary of what it has
# read. The long short-term memory, or LSTM {cite:p}`hochreiter1997`, has gates that learn what to
# keep. We check its equations, train the paper's four variants, and redraw its Figures 2 to 4.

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
import numpy as np
from scipy.special import expit as sigmoid

from lunarbook.networks.design import FAMILIES, Network
from lunarbook.networks.keras_model import keras_model
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import say
from lunarbook.paper.protocol import paper_months, paper_record, paper_splits, reproduce, seeded
from lunarbook.reports.family import FamilyReport

chapter = Chapter(globals())
chapter.introduce()

# %% [markdown]
# ## The cell
#
# At month $t$ the cell sees the scaled rain $x_t$ and its own last output $h_{t-1}$. The *forget*
# gate $f_t$ and the *input* gate $i_t$ lie between 0 and 1, because $\sigma$ is the logistic
# function. They decide how much of the old memory $c_{t-1}$ stays, and how much of a candidate
# $\tilde{c}_t$ enters. The *output* gate $o_t$ decides how much is shown. The weights $W$ and $b$
# are what training adjusts, and $\odot$ multiplies element by element.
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
# Here are the six equations in NumPy, checked against the Keras layer with the same weights.

# %%
layer = keras_model(Network("lstm", units=4)).layers[0]
input_weights, state_weights, b = layer.get_weights()
W = np.vstack([state_weights, input_weights])
window = np.random.default_rng(0).random((12, 1))

h, c = np.zeros(4), np.zeros(4)
for x in window:
    i, f, candidate, o = np.split(np.append(h, x) @ W + b, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(candidate)  # equations 1 to 4
    h = sigmoid(o) * np.tanh(c)  # equations 5 and 6

from_keras = layer(window[None]).numpy()[0]
assert np.allclose(h, from_keras, atol=1e-5)

# %% tags=["remove-input"]
say(f"After {len(window)} steps the two differ by at most {np.abs(h - from_keras).max():.0e}.")

# %% [markdown]
# ## Training four variants
#
# A *stacked* network feeds one layer's outputs into another. A *bidirectional* one (BiLSTM) reads
# the window both forwards and backwards, and joins the two summaries. A last linear layer turns
# the summary into next month's rain.
#
# We use the paper's protocol from {doc}`preprocessing`: plain sums, stub months kept, scaling over
# the whole series and one split for each length. The paper gives no sizes, seeds or optimiser, so
# those are ours: Adam on the mean squared error (MSE), at a rate of 0.003, in batches of 32. Each
# *seed* is another random start.

# %%
splits = paper_splits(paper_months(paper_record(chapter.record)))
networks = seeded(chapter.settings, FAMILIES["lstm"])
forecasts, curves = reproduce(splits, networks, scheduler)

# %% tags=["remove-input"]
report = FamilyReport(chapter, forecasts, curves)
say(f"That is {len(splits) * len(networks)} fits, with {units} units a layer and {lags} lags.")
report.learning()

# %% [markdown]
# ## Forecasts against observations
#
# The paper does not say how it forecasts several months, so we show both ways. A **one-step**
# forecast reads the observed months up to the one before. A **recursive** forecast starts at the
# end of training and feeds on its own output, as a real forecast of that length would have to.

# %% tags=["remove-input"]
report.against_observed()

# %% [markdown]
# ## The two calendars
#
# The paper's score is the mean absolute percentage error, **MAPE**: each month's error as a
# percentage of the rain that fell, averaged over the test months. Lower is better. One nearly dry
# month can dominate it, since it divides by the rain.

# %% tags=["remove-input"]
report.calendars(2)

# %% [markdown]
# ## The four variants
#
# The same scores, arranged to compare the networks. Where the bands overlap, the choice of seed
# matters as much as the choice of network.

# %% tags=["remove-input"]
report.networks("hijri", 3)

# %% tags=["remove-input"]
report.networks("gregorian", 4)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
report.answer()
