"""Indonesia's Hijri months, by the MABIMS rule for when the new crescent can be seen.

This predicts the starts. The Ministry of Religious Affairs' announcement decides them.
"""

import datetime as dt
from functools import cache

import astronomy as sky

LUNATION_DAYS = 29.530589
# Months are numbered 12 * year + month - 1. This one, Shawwal 1420, followed this new moon.
KNOWN_MONTH = 12 * 1420 + 9
KNOWN_NEW_MOON = sky.Time.Make(2000, 1, 6, 18, 14, 0)
SEARCH_DAYS = 2  # a true new moon is within a day of the mean one
# The crescent is seen first in the west: at Banda Aceh, or at Pelabuhan Ratu.
SITES = (sky.Observer(5.55, 95.32), sky.Observer(-7.03, 106.56))
LOCAL_NOON_HOUR = 5  # in universal time
NEW_RULE_FROM = dt.date(2022, 1, 1)


@cache
def month_start(month: int) -> dt.date:
    """The day after the first evening on which the crescent passes the rule at either site."""
    mean_new_moon = KNOWN_NEW_MOON.AddDays((month - KNOWN_MONTH) * LUNATION_DAYS)
    new_moon = sky.SearchMoonPhase(0, mean_new_moon.AddDays(-1), SEARCH_DAYS)
    # After noon in universal time the Sun has set on Indonesia, so the next evening is the first.
    evening = new_moon.AddDays(0.5).Utc().date()
    while not any(_can_be_seen(site, evening, new_moon) for site in SITES):
        evening += dt.timedelta(days=1)
    return evening + dt.timedelta(days=1)


def _can_be_seen(site: sky.Observer, evening: dt.date, new_moon: sky.Time) -> bool:
    noon = sky.Time.Make(evening.year, evening.month, evening.day, LOCAL_NOON_HOUR, 0, 0)
    sunset = sky.SearchRiseSet(sky.Body.Sun, site, sky.Direction.Set, noon, limitDays=0.4)
    hours_old = 24 * (sunset.ut - new_moon.ut)
    if hours_old < 0:
        return False
    moon = sky.Equator(sky.Body.Moon, sunset, site, ofdate=True, aberration=True)
    height = sky.Horizon(sunset, site, moon.ra, moon.dec, sky.Refraction.Normal).altitude
    from_sun = sky.AngleFromSun(sky.Body.Moon, sunset)
    if evening >= NEW_RULE_FROM:
        return height >= 3 and from_sun >= 6.4
    return height >= 2 and (from_sun >= 3 or hours_old >= 8)
