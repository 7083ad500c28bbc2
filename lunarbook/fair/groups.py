"""The broad groups of gauges for which results are pooled."""

import pandas as pd

ALL, TROPICS, INDONESIA = BROAD_GROUPS = ("all", "tropics", "Indonesia")
TROPIC_DEGREES = 23.44


def groups_of(country: object, lat: float | None = None) -> list[str]:
    """Those of the `BROAD_GROUPS` that a gauge is known to belong to."""
    groups = [ALL]
    if lat is not None and pd.notna(lat) and abs(lat) <= TROPIC_DEGREES:
        groups.append(TROPICS)
    if str(country).casefold() == INDONESIA.casefold():
        groups.append(INDONESIA)
    return groups
