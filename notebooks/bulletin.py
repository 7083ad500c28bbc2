# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A bulletin to send out
#
# What fell last month, where does the season stand, and what may fall next? This notebook takes
# the steps of `lunarbook bulletin`, for one gauge or a list of them, and writes the same page and
# CSV. [The manual](../book/manual/bulletin.md) explains them.

# %% tags=["parameters"]
station = "bogor"  # one gauge, a sheet with a column for each, or a list with id and file
folder = "bulletin"  # where index.html and outlook.csv go
language = "en"  # or id
issued = None  # the day of issue, such as "2022-09-01"; None is today
calendar = "gregorian"  # or hijri-indonesia, to ask about Ramadan
indices = "none"  # the ocean indices: noaa (a download), none, a file or a folder
predictors = None  # a file of your own series, or of a weather service's forecasts
confirmed = None  # recent days whose very large readings are right, with commas between
threshold = None  # also give the chance of more than this many mm in a month
name = None  # the gauge's or the region's name, for the title

# %%
from lunarbook import Parameters
from lunarbook.outlook import load_indices
from lunarbook.outlook.bulletin import study_gauges
from lunarbook.pages import given_in

given = given_in(globals())
given.pop("folder", None)
settings = Parameters(**given)

oceans = load_indices(indices)
gauges = study_gauges(settings, oceans)
{gauge.id: gauge.problem for gauge in gauges if gauge.problem}

# %% [markdown]
# ## Last month, the season, and the lean of the next three months
#
# A gauge with no class has the reason in `no_class`.

# %%
from lunarbook.outlook.bulletin import lean_record, overview, track_record

facts = overview(gauges).set_index("station")
facts[["mm", "normal_mm", "class", "no_class", "spi_3", "days_without_rain", "lean"]].round(2)

# %% [markdown]
# ## How past outlooks did at these gauges
#
# A lean is worth acting on if the share that `came` true stands well above that by `chance`.

# %%
lean_record(gauges)

# %%
track_record(gauges).round(2)

# %% [markdown]
# ## The page and the table

# %%
from pathlib import Path

from lunarbook.outlook.bulletin import save

save(gauges, oceans, settings, Path(folder))
