"""Forecasters: each is fitted on a fold's past and forecasts from its origins."""
