"""What is expected of each predictor, and the regression that weighs those views by evidence."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from lunarbook.outlook.evidence import LAST_DAYS, RECENT

# An effect may change with the season: a constant, then three harmonics, ever less likely.
WAVE_SIZES = np.array([1, 1, 0.7, 0.7, 0.4, 0.4])
WAVES = 1 + len(WAVE_SIZES)
DRIEST_ANGLE = 2 * np.pi * 8.5 / 12  # mid-September, when El Niño dries Indonesia most


@dataclass(frozen=True)
class Prior:
    """A predictor's effect, in standard deviations of rain for one of its own.

    It is expected to be (mean + swing × cos(time of year - mid-September)) × fading ** months
    ahead, give or take `size`. Its change with the season is `seasonal` times as uncertain.
    """

    size: float
    mean: float = 0
    swing: float = 0
    fading: float = 0
    seasonal: float = 1

    def sizes(self) -> np.ndarray:
        """The standard deviation of each wave's weight."""
        return self.size * np.append(1, self.seasonal * WAVE_SIZES)

    def means(self, months_ahead: np.ndarray) -> np.ndarray:
        """The mean of each wave's weight, by lead and wave."""
        weights = np.zeros(WAVES)
        weights[0] = self.mean
        weights[1:3] = self.swing * np.cos(DRIEST_ANGLE), self.swing * np.sin(DRIEST_ANGLE)
        return np.outer(self.fading**months_ahead, weights)


# A view holds a prior for each predictor. The first three say that the oceans matter little,
# somewhat or much, either way. The last is Indonesia's climate: El Niño and a positive dipole
# bring drought, and wet and dry spells last. A short record can tell so sharp a view from the rest.
GAUGE = {RECENT: Prior(0.03, mean=0.04, fading=0.8), LAST_DAYS: Prior(0.03, mean=0.06)}
OWN_VIEWS = [
    GAUGE | {"nino34": Prior(0.01), "dmi": Prior(0.005)},
    GAUGE | {"nino34": Prior(0.05), "dmi": Prior(0.025)},
    GAUGE | {"nino34": Prior(0.15), "dmi": Prior(0.075)},
    {
        RECENT: Prior(0.03, mean=0.16, fading=0.8),
        LAST_DAYS: Prior(0.03, mean=0.1),
        "nino34": Prior(0.05, mean=-0.25, swing=-0.25, fading=0.95),
        "dmi": Prior(0.025, mean=-0.1, swing=-0.1, fading=0.8),
    },
]
# A user's series, or forecasts, are worthless, useful or very useful.
SERIES_PRIORS = [Prior(0.005), Prior(0.07), Prior(0.4, seasonal=0.3)]
FORECAST_PRIORS = [Prior(0.005), Prior(0.2, seasonal=0.5), Prior(0.5, seasonal=0.1)]


def priors_of(
    observed: dict[str, np.ndarray], forecasts: list[str], leads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `means` and `sizes` of `posterior_effects`, for every combination of views.

    `observed` has each series' age in months, by lead. A forecast never gets old.
    """
    ages = observed | dict.fromkeys(forecasts, np.zeros(leads))
    given = [name for name in observed if name not in OWN_VIEWS[0]]
    families = [OWN_VIEWS]
    for names, priors in ((given, SERIES_PRIORS), (forecasts, FORECAST_PRIORS)):
        families.append([dict.fromkeys(names, prior) for prior in priors] if names else [{}])
    views = [own | series | outside for own, series, outside in product(*families)]
    means = [np.hstack([view[name].means(ages[name]) for name in ages]) for view in views]
    sizes = [np.hstack([view[name].sizes() for name in ages]) for view in views]
    return np.array(means), np.array(sizes)


def posterior_effects(
    design: np.ndarray, target: np.ndarray, weight: np.ndarray, means: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The mean of β in target = design β + standard noise, by lead and term.

    design: by lead, month and term. target (already weighted) and weight: by lead and month.
    Under each view β ~ Normal(m, S²), with m in `means` by view, lead and term, and the diagonal
    of S in `sizes` by view and term.
    """
    gram = (design.mT * weight[:, None]) @ design  # G = X'WX, by lead, term and term
    pull = (target[:, None] @ design)[:, 0]  # X'y, by lead and term
    sizes = sizes[:, None]  # from here on, the axes are view, lead and term

    # A = S G S + I, and β = m + δ, where δ = S A⁻¹ S r for the pull that is left, r = X'y - G m
    left = pull - np.vecdot(gram, means[..., None, :])
    precision = sizes[..., :, None] * gram * sizes[..., None, :] + np.eye(sizes.shape[-1])
    change = sizes * np.linalg.solve(precision, (sizes * left)[..., None])[..., 0]

    # log p(y | view) = (m'(X'y + r) + δ'r - log det A) / 2, plus a constant
    fit = np.vecdot(means, pull + left) + np.vecdot(change, left)
    log_evidence = (fit - np.linalg.slogdet(precision)[1]) / 2
    belief = np.exp(log_evidence - np.logaddexp.reduce(log_evidence))
    return (belief[..., None] * (means + change)).sum(axis=0)
