"""A worker's memory over 2,000 fits of our networks and a user's, on series of many lengths."""

import os
import tempfile
from functools import partial

import numpy as np
import psutil
from contenders import conv1d_lstm

from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.learners import recurrent
from lunarbook.forecasting.own import OwnModel
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.running.runner import run

FITS = 2000
BUILDS = dict.fromkeys(NETWORKS) | {"own": OwnModel.of(conv1d_lstm, "own")}


def fit_and_weigh(number):
    months, name = 100 + number % 401, list(BUILDS)[number % len(BUILDS)]
    rain = np.random.default_rng(number).random(months)
    fold = Fold(rain, np.arange(months + 4) * 30, months - 10, 3)
    recurrent(Network(name, epochs=1, seed=number % 5, build=BUILDS[name]), fold)
    return psutil.Process().memory_info().rss / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"LUNARBOOK_CACHE": cache, "LOKY_MAX_CPU_COUNT": "1"}
        sizes = list(run([partial(fit_and_weigh, number) for number in range(FITS)]))
    for count in (100, 500, 1000, FITS):
        print(f"one worker after {count:5} fits: {sizes[count - 1]:.0f} MB")
