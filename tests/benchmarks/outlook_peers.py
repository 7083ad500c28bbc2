"""Chronos-2 and AutoETS for tests/benchmarks/outlook.py, which runs this in their environment.

Each argument is a .npz of monthly `rain` and `origins`. Quantiles go beside it, in a .npy.
"""

import sys
from pathlib import Path

import numpy as np
from chronos import Chronos2Pipeline
from statsforecast.models import AutoETS

LEADS, CONTEXT, REFIT = 12, 600, 36
PERCENTS = range(5, 100, 5)
WIDTHS = list(range(10, 100, 10))


def chronos(pipeline, pasts):
    levels = [percent / 100 for percent in PERCENTS]
    quantiles, _ = pipeline.predict_quantiles(pasts, LEADS, levels, batch_size=30)
    return np.concatenate(quantiles)


def autoets(pasts):
    names = [*(f"lo-{width}" for width in WIDTHS[::-1]), "mean", *(f"hi-{w}" for w in WIDTHS)]
    for position, past in enumerate(pasts):
        month = np.arange(len(past)) % 12
        normals = np.array([np.nanmean(past[month == each]) for each in range(12)])
        past = np.where(np.isnan(past), np.nan_to_num(normals)[month], past)  # it takes no gaps
        if position % REFIT == 0:
            series, model = past, AutoETS(season_length=12).fit(past)
        else:  # the fitted first states belong to the first month, so the series keeps its start
            series = np.append(series, past[-1])
        forecast = model.forward(series, LEADS, level=WIDTHS)
        yield np.column_stack([forecast[name] for name in names])


if __name__ == "__main__":
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    for path in map(Path, sys.argv[1:]):
        task = np.load(path)
        pasts = [task["rain"][: origin + 1][-CONTEXT:] for origin in task["origins"]]
        quantiles = np.stack([chronos(pipeline, pasts), list(autoets(pasts))])
        np.save(path.with_suffix(".npy"), np.sort(quantiles.clip(min=0)))
