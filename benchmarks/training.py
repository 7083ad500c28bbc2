"""Fits a minute: ours beside Keras, PyTorch and JAX. Run by `make benchmark`.

usage: training.py PYTHON_WITH_THE_PEERS
"""

import logging
import pickle
import sys
import tempfile
from itertools import product
from pathlib import Path

import loky
from measure import measure

from lunarbook import convert
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, windows

CONTENDERS = Path(__file__).with_name("contenders.py")
LAGS = 12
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


def timed(contender, python, fits, sample=None):
    """Seconds for all the fits. A sample is scaled up, with its start-up counted once."""
    work = sample or fits
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "fits").write_bytes(pickle.dumps(work))
        cost = measure(python, CONTENDERS, contender, Path(folder, "fits"), loky.cpu_count())
    fitting = float(cost.output.split("fitting_seconds=")[1].split()[0])
    seconds = cost.seconds + fitting * (len(fits) / len(work) - 1)
    print(
        f"  {contender:7}{60 * len(fits) / seconds:7.1f} fits a minute, "
        f"peak {cost.total_mb:5.0f} MB ({len(work)} fits in {cost.seconds:.1f} s)",
        flush=True,
    )
    return seconds


def main(peers):
    here, series = sys.executable, list(real_series())
    print(f"{loky.cpu_count()} cores, {LAGS} lags, batches of 32, no cache")

    fits = [(name, 32, 100, 0, *data) for name in NAMES for data in series]
    print(f"{len(fits)} fits of 32 units and 100 epochs")
    ours = timed("ours", here, fits)
    # Each network once and each series once; PyTorch has time for the mirror image too.
    diagonal = range(0, len(fits), len(series) + 1)
    mirror = range(len(series) - 1, len(fits) - 1, len(series) - 1)
    keras = timed("keras", here, fits, [fits[at] for at in diagonal]) / ours
    torch = timed("torch", peers, fits, [fits[at] for at in sorted([*diagonal, *mirror])]) / ours
    jax = timed("jax", peers, fits) / ours

    fits = [default_fit(name, *data, seed) for name, data, seed in product(NAMES, series, range(4))]
    print(f"{len(fits)} fits of the default size")
    ours = timed("ours", here, fits)
    jax_large = timed("jax", peers, fits) / ours

    fits = list(hindcast_fits())
    print(f"{len(fits)} fits of a user's Conv1D-LSTM with dropout")
    ours = timed("ours", here, fits)
    own_model = timed("keras", here, fits, fits[::14]) / ours

    print(f"jax_ratio={jax:.2f} jax_large_ratio={jax_large:.2f} own_model_ratio={own_model:.2f}")
    print(f"keras_ratio={keras:.2f} torch_ratio={torch:.2f}")


if __name__ == "__main__":
    logging.getLogger("lunarbook").setLevel(logging.ERROR)
    main(sys.argv[1])
