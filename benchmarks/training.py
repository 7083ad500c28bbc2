"""Fits a minute, ours beside Keras, PyTorch and JAX: the median of three runs.

`make benchmark` runs all of it.
"""

import argparse
import logging
import pickle
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

import loky
from measure import measure

from lunarbook import convert
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, windows

CONTENDERS = Path(__file__).with_name("contenders.py")
LAGS = 12
PEERS = ["keras", "torch", "jax"]
RATIOS = {"wide": "{}_ratio", "default": "{}_large_ratio", "own": "own_model_ratio"}  # by workload
# The dearest come first, so that no contender ends with one core idle for long.
NAMES = [kind + cell for kind in ("stacked-bi", "stacked-", "bi", "") for cell in ("gru", "lstm")]


def examples(station, calendar):
    months = convert(station, calendar, keep_suspects=True)
    rain = months["rain_mm"].dropna().to_numpy("float32")
    scaled = MinMax.of(rain).scale(rain)
    return windows(scaled[:, None], LAGS)[:-1].copy(), scaled[LAGS:]


def real_series():
    """Eight series of 212 to 324 months, which is 256 windows on average."""
    sources = list(product(("bogor", "jakarta"), ("gregorian", "hijri"))) * 2
    for count, source in zip(range(200, 313, 16), sources, strict=True):
        yield tuple(array[-count:] for array in examples(*source))


def default_fit(name, inputs, targets, seed):
    epochs = len(Network("lstm").shuffles(len(targets)))
    return name, Network.units, epochs, seed, inputs, targets


def hindcast_fits():
    """As in a standard hindcast: two calendars, five refits and three seeds."""
    for calendar in ("gregorian", "hijri"):
        inputs, targets = examples("bogor", calendar)
        for unseen, seed in product(range(180, 0, -36), range(3)):
            yield default_fit("conv1d-lstm", inputs[:-unseen], targets[:-unseen], seed)


def workloads():
    """By name: what the fits are, the fits, and the sample of them that each peer takes."""
    series = list(real_series())
    wide = [(name, 32, 100, 0, *data) for name in NAMES for data in series]
    # Each network once and each series once; PyTorch has time for the mirror image too.
    diagonal = range(0, len(wide), len(series) + 1)
    mirror = range(len(series) - 1, len(wide) - 1, len(series) - 1)
    samples = {
        "keras": [wide[at] for at in diagonal],
        "torch": [wide[at] for at in sorted([*diagonal, *mirror])],
        "jax": wide,
    }
    many = [default_fit(name, *data, seed) for name, data, seed in product(NAMES, series, range(4))]
    own = list(hindcast_fits())
    return {
        "wide": ("32 units and 100 epochs", wide, samples),
        "default": ("the default size", many, {"jax": many}),
        "own": ("a user's Conv1D-LSTM with dropout", own, {"keras": own[::14]}),
    }


def timed(contender, python, fits, sample):
    """Seconds for all the fits, and the run's cost. A sample's start-up is counted once."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fits").write_bytes(pickle.dumps(sample))
        cost = measure(python, CONTENDERS, contender, Path(folder, "fits"), loky.cpu_count())
    fitting = float(cost.output.split("fitting_seconds=")[1].split()[0])
    return cost.seconds + fitting * (len(fits) / len(sample) - 1), cost


def compared(fits, samples, peers, runs):
    """Each contender's median seconds. They take turns, so that a slow minute is shared."""
    found = {contender: [] for contender in samples}
    for _, contender in product(range(runs), samples):
        python = peers if contender in ("torch", "jax") else sys.executable
        found[contender].append(timed(contender, python, fits, samples[contender]))
    medians = {}
    for contender, results in found.items():
        seconds, costs = zip(*results, strict=True)
        medians[contender] = median(seconds)
        rates = [60 * len(fits) / one for one in seconds]
        print(
            f"  {contender:7}{median(rates):7.1f} fits a minute "
            f"({min(rates):.1f} to {max(rates):.1f}), "
            f"peak {median(cost.total_mb for cost in costs):5.0f} MB; "
            f"{len(samples[contender])} fits in {median(cost.seconds for cost in costs):.1f} s "
            f"and {median(cost.cpu_seconds for cost in costs):.1f} processor seconds",
            flush=True,
        )
    return medians


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="?", default=sys.executable, help="a Python with the peers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--against", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--workloads", nargs="+", choices=RATIOS, default=list(RATIOS))
    options = parser.parse_args(words)
    print(f"{loky.cpu_count()} cores, {LAGS} lags, batches of 32, no cache, runs: {options.runs}")

    ratios = []
    for name, (description, fits, samples) in workloads().items():
        if name in options.workloads:
            print(f"{len(fits)} fits of {description}")
            chosen = {peer: samples[peer] for peer in options.against if peer in samples}
            seconds = compared(fits, {"ours": fits} | chosen, options.peers, options.runs)
            for peer in chosen:
                ratios.append(f"{RATIOS[name].format(peer)}={seconds[peer] / seconds['ours']:.2f}")
    print(*ratios)


if __name__ == "__main__":
    logging.getLogger("lunarbook").setLevel(logging.ERROR)
    main()
