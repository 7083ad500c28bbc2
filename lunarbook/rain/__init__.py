"""Records of rain, and the calendars whose months they are summed into."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "calendars": ["calendar_months", "calendar_title", "days_in", "edges_of", "midpoints"],
        "months": ["derivable", "in_calendars", "to_months"],
        "records": ["daily_rain", "daily_record", "is_daily"],
    },
)
