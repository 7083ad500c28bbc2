"""One model on one of the paper's splits, whose fold holds monthly totals in place of rates."""

from typing import NamedTuple

import numpy as np

from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.member import Member
from lunarbook.forecasting.recurrent import fit
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, recurse, windows

SCORED_SHARE = 0.1  # of the training months, for a model that has no fitted values


class Runs(NamedTuple):
    """Totals up to the last month: `one_step` from within training, `recursive` from its end."""

    one_step: np.ndarray
    recursive: np.ndarray
    losses: np.ndarray


def fit_split(member: Member, fold: Fold, scale_on_everything: bool) -> Runs:
    """Fit on the fold's training months, and forecast the rest in both ways."""
    if isinstance(member.method, Network):
        return _learner(member.method, member.informed(fold), scale_on_everything)
    return _function_of_fold(member, fold)


def _learner(network: Network, fold: Fold, scale_on_everything: bool) -> Runs:
    scaler = MinMax.of(fold.rate if scale_on_everything else fold.rate[: fold.trained])
    fitted, inputs = fit(network, fold, scaler)
    one_step = scaler.restore(fitted.predict(windows(inputs, network.lags)[:-1]))
    origin, tested = fold.origins[:1], len(fold.rate) - fold.trained
    lags, held = network.lags, network.predictors
    (recursive,) = recurse(fitted.predict, inputs, scaler, origin, lags, tested, held)
    return Runs(one_step.clip(min=0), recursive.clip(min=0), fitted.losses)


def _function_of_fold(member: Member, fold: Fold) -> Runs:
    """It only forecasts, so its training error is that of the last training months' forecasts."""
    days = np.diff(fold.edges)
    rate = fold.rate / days
    trained, count = fold.trained, len(rate)

    def totals(fitted_on: int, seen: int, leads: int) -> np.ndarray:
        part = Fold(rate[:seen], fold.edges[: seen + leads + 1], fitted_on, leads)
        rates = member(part)
        point = np.median(rates, axis=2) if rates.ndim == 3 else rates
        return (point.clip(min=0) * days[part.targets]).ravel()

    in_training = totals(trained - round(SCORED_SHARE * trained), seen=trained - 1, leads=1)
    in_test = totals(trained, seen=count - 1, leads=1)
    recursive = totals(trained, seen=trained, leads=count - trained)
    return Runs(np.append(in_training, in_test), recursive, losses=np.empty(0))
