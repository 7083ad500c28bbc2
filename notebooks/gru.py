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
# The gated recurrent unit, or GRU {cite:p}`cho2014`, has two gates where the LSTM has three, and
# no separate memory. We repeat {doc}`lstm` with it, and redraw the paper's Figures 5 to 7.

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
# Again we check them against the Keras layer.

# %%
layer = keras_model(Network("gru", units=4)).layers[0]
input_weights, state_weights, b = layer.get_weights()
W_z, W_r, W_h = np.split(np.vstack([state_weights, input_weights]), 3, axis=1)
b_z, b_r, b_h = np.split(b, 3)
window = np.random.default_rng(0).random((12, 1))

h = np.zeros(4)
for x in window:
    z = sigmoid(np.append(h, x) @ W_z + b_z)
    r = sigmoid(np.append(h, x) @ W_r + b_r)
    h = z * h + (1 - z) * np.tanh(np.append(r * h, x) @ W_h + b_h)

from_keras = layer(window[None]).numpy()[0]
assert np.allclose(h, from_keras, atol=1e-5)

# %% tags=["remove-input"]
say(f"After {len(window)} steps the two differ by at most {np.abs(h - from_keras).max():.0e}.")

# %% [markdown]
# ## Training four variants
#
# The variants are again plain, stacked, bidirectional, and both. The protocol is again the
# paper's: plain sums, stub months kept, scaling over the whole series and one split for each
# length. Only the cell has changed.

# %%
splits = paper_splits(paper_months(paper_record(chapter.record)))
networks = seeded(chapter.settings, FAMILIES["gru"])
forecasts, curves = reproduce(splits, networks, scheduler)

# %% tags=["remove-input"]
report = FamilyReport(chapter, forecasts, curves)
say(f"That is {len(splits) * len(networks)} fits, with {units} units a layer and {lags} lags.")
report.learning()

# %% [markdown]
# ## Forecasts against observations
#
# A **one-step** forecast reads the observed months up to the one before. A **recursive** forecast
# feeds on its own output.

# %% tags=["remove-input"]
report.against_observed()

# %% [markdown]
# ## The two calendars
#
# MAPE is each test month's error as a percentage of its rain, averaged. Lower is better.

# %% tags=["remove-input"]
report.calendars(5)

# %% [markdown]
# ## The four variants
#
# Where the bands overlap, the choice of seed matters as much as the choice of network.

# %% tags=["remove-input"]
report.networks("hijri", 6)

# %% tags=["remove-input"]
report.networks("gregorian", 7)

# %% [markdown]
# ## Answer

# %% tags=["remove-input"]
report.answer()
