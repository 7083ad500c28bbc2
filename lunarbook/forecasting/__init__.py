"""Folds, models by name, the backtest, and every score with its interval."""
