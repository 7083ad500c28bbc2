"""Indonesia's Hijri months, by the MABIMS rule for when the new crescent can be seen.

This predicts the starts. The Ministry of Religious Affairs' announcement decides them.
"""

import datetime as dt
import math
from functools import cache

import ephem

LUNATION_DAYS = 29.530589
# Months are numbered 12 * year + month - 1. This one, Shawwal 1420, followed this new moon.
KNOWN_MONTH = 12 * 1420 + 9
KNOWN_NEW_MOON = ephem.Date("2000-01-06 18:14")
# The crescent is seen first in the west. Latitude and longitude, as PyEphem reads degrees.
SITES = {"Banda Aceh": ("5.55", "95.32"), "Pelabuhan Ratu": ("-7.03", "106.56")}
LOCAL_NOON = dt.time(5)  # in universal time
NEW_RULE_FROM = dt.date(2022, 1, 1)


@cache
def month_start(month: int) -> dt.date:
    """The day after the first evening on which the crescent passes the rule at either site."""
    mean_new_moon = KNOWN_NEW_MOON + (month - KNOWN_MONTH) * LUNATION_DAYS
    new_moon = ephem.next_new_moon(mean_new_moon - LUNATION_DAYS / 2)
    evening = new_moon.datetime().date()
    while not any(_can_be_seen(site, evening, new_moon) for site in SITES.values()):
        evening += dt.timedelta(days=1)
    return evening + dt.timedelta(days=1)


def _can_be_seen(site: tuple[str, str], evening: dt.date, new_moon: ephem.Date) -> bool:
    observer = ephem.Observer()
    observer.lat, observer.lon = site
    observer.date = observer.next_setting(ephem.Sun(), dt.datetime.combine(evening, LOCAL_NOON))
    moon = ephem.Moon(observer)
    height = math.degrees(moon.alt)
    from_sun = math.degrees(moon.elong)
    hours_old = 24 * (observer.date - new_moon)
    if hours_old < 0:
        return False
    if evening >= NEW_RULE_FROM:
        return height >= 3 and from_sun >= 6.4
    return height >= 2 and (from_sun >= 3 or hours_old >= 8)
