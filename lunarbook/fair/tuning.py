"""The size of a network in a calendar."""

import pandas as pd

from lunarbook.forecasting.backtesting import GREGORIAN_MONTHS
from lunarbook.forecasting.models import contenders  # noqa: F401
from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.settings import Settings


def sized(settings: Settings, months: pd.DataFrame, units: int, lags: int) -> Settings:
    """The settings with a size. Lags count months, so a window of dekads is thrice as long."""
    periods_in_month = round(YEAR_DAYS / GREGORIAN_MONTHS / months["days"].mean())
    return settings.model_copy(update={"units": units, "lags": lags * max(periods_in_month, 1)})
