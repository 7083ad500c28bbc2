"""Folds, models by name, the backtest, tuning, and every score with its interval."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "backtesting": ["Schedule", "backtest"],
        "baselines": ["harmonic"],
        "fold": ["Fold"],
        "models": ["by_name", "is_learner", "is_network", "members", "with_ending"],
        "scores": ["FALSE_DISCOVERY_RATE", "compare", "ljung_box", "point_scores", "q_values"],
    },
)
