"""The workers' memory over 2,000 fits of the eight networks, on series of many lengths."""

import os
import tempfile
from functools import partial

import numpy as np
import psutil

from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.recurrent import recurrent
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.running.runner import run

FITS = 2000


def fit_and_weigh(seed):
    months = 100 + seed % 401
    fold = Fold(np.random.default_rng(seed).random(months), np.arange(months + 4) * 30, 90, 3)
    recurrent(Network(NETWORKS[seed % 8], units=32, steps=20, seed=seed), fold)
    return psutil.Process().memory_info().rss / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"LUNARBOOK_CACHE": cache, "LOKY_MAX_CPU_COUNT": "1"}
        sizes = list(run([partial(fit_and_weigh, seed) for seed in range(FITS)]))
    for count in (100, 500, 1000, FITS):
        print(f"one worker after {count:5} fits: {sizes[count - 1]:.0f} MB")
