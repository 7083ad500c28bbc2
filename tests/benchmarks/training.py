"""Fits a minute: ours beside Keras, PyTorch and neuralforecast. Run by `make benchmark`.

usage: training.py PYTHON_WITH_THE_PEERS
"""

import pickle
import sys
import tempfile
from pathlib import Path

import loky
from measure import measure

from lunarbook import convert
from lunarbook.networks.design import NETWORKS
from lunarbook.networks.series import MinMax, windows

CONTENDERS = Path(__file__).with_name("contenders.py")
LAGS = 12


def real_series():
    """Eight series of 212 to 324 months, which is 256 windows on average."""
    sources = [(s, c) for s in ("bogor", "jakarta") for c in ("gregorian", "hijri")] * 2
    for at, (station, calendar) in enumerate(sources):
        rain = convert(station, calendar)["rain_mm"].dropna().to_numpy("float32")
        scaled = MinMax.of(rain).scale(rain)[-(212 + 16 * at) :]
        yield windows(scaled[:, None], LAGS)[:-1].copy(), scaled[LAGS:]


def main(peers_python):
    series = list(real_series())
    fits = [(name, *data) for name in NETWORKS[::-1] for data in series]
    sample = fits[:: len(series) + 1]  # each network once, and each series once
    plain = [fit for fit in fits if fit[0] in ("lstm", "gru")][::2]
    runs = {
        "ours": (sys.executable, fits),
        "keras": (sys.executable, sample),
        "torch": (peers_python, fits),
        "neuralforecast": (peers_python, plain),
    }
    print(f"{loky.cpu_count()} cores; 32 units, {LAGS} lags, 100 epochs of batch 32; no cache")
    rates = {}
    for name, (python, work) in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "fits").write_bytes(pickle.dumps(work))
            cost = measure(python, CONTENDERS, name, Path(folder, "fits"), loky.cpu_count())
        fitting = float(cost.output.split("fitting_seconds=")[1].split()[0])
        # A sample is scaled up to all the fits, and its start-up is counted once.
        seconds = cost.seconds + fitting * (len(fits) / len(work) - 1)
        rates[name] = 60 * len(fits) / seconds
        note = {"keras": ", a sample", "neuralforecast": ", a sample of plain LSTM and GRU only"}
        print(
            f"{name:15}{rates[name]:7.1f} fits a minute, peak {cost.total_mb:5.0f} MB "
            f"({len(work)} fits in {cost.seconds:.1f} s{note.get(name, '')})",
            flush=True,
        )
    ours = rates["ours"]
    print(f"keras_ratio={ours / rates['keras']:.2f} torch_ratio={ours / rates['torch']:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
