"""The skill of learners of anomalies, and the coverage of a model's ranges.

The design saw the 21 stations only. The sample of the network is the second 60 of a shuffle: the
first 60 had served to compare climatologies.
"""

import logging
import os
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from lunarbook import LunarbookError, read_station
from lunarbook.fair import Hindcast
from lunarbook.outlook import ModelOutlook
from lunarbook.running import run
from lunarbook.settings import Settings

DATA = Path(os.environ["LUNARBOOK_TEST_DATA"])


def skills(file):
    try:
        models = ["gru+anomaly", "lstm+anomaly"]
        scores = Hindcast(read_station(file).record, Settings(), models=models).scores
    except LunarbookError:  # the reader has a question, or the record is short
        return None
    return scores.query("lead == 1 and season == 'all' and model != 'harmonic'")


def coverage(file, model):
    record = read_station(file).record
    day = record["end"].max().replace(day=1)
    scores = ModelOutlook(record, "gregorian", model, Settings(), day).past.scores()
    return scores.query("lead in (1, 6) and season == 'all'").assign(model=model)


def listed(folder):
    return pd.read_csv(DATA / folder / "stations.csv")["file"].map((DATA / folder).joinpath)


def summary(jobs, by, column):
    groups = pd.concat(run(jobs)).groupby(by)[column]
    print(groups.agg(["count", "mean", "sem", "median", "min", "max"]).round(3), flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = sys.argv[1:] or ["skill", "ranges"]
    if "skill" in parts:
        sample = listed("network").sample(frac=1, random_state=22).iloc[60:120]
        summary([partial(skills, file) for file in sample], ["model", "calendar"], "skill")
    if "ranges" in parts:
        models = ["gru", "gru+anomaly"]
        jobs = [partial(coverage, file, model) for model in models for file in listed("stations")]
        summary(jobs, ["model", "lead"], "coverage")
