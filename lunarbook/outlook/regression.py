"""A Bayesian ridge regression that weighs several priors by their evidence."""

import numpy as np


def posterior_effects(
    design: np.ndarray, target: np.ndarray, weight: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The mean of β in target = design β + standard noise, by lead and term.

    `design` is by lead, month and term, and `weight` is each month's information. `target` is
    already weighted. Each row of `sizes` is one prior, β ~ Normal(0, S²) with S = diag(row).
    """
    gram = (design.mT * weight[:, None]) @ design  # X'WX
    pull = (target[:, None] @ design)[:, 0]  # X'y
    sizes = sizes[:, None]  # from here on, the first axis is the prior

    # A = S X'WX S + I, and β = S A⁻¹ S X'y
    precision = sizes[..., :, None] * gram * sizes[..., None, :] + np.eye(sizes.shape[-1])
    effects = sizes * np.linalg.solve(precision, (sizes * pull)[..., None])[..., 0]

    # log p(y | prior) = (β'X'y - log det A) / 2, plus a constant
    log_evidence = (np.vecdot(effects, pull) - np.linalg.slogdet(precision)[1]) / 2
    belief = np.exp(log_evidence - np.logaddexp.reduce(log_evidence))
    return (belief[..., None] * effects).sum(axis=0)
