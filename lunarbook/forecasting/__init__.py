"""Folds, models by name, the backtest, and every score with its interval."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "backtesting": ["Schedule", "backtest"],
        "baselines": ["harmonic"],
        "fold": ["Fold"],
        "models": ["members"],
        "scores": ["FALSE_DISCOVERY_RATE", "point_scores", "q_values"],
    },
)
