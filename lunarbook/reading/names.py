"""What columns and months are called.

Patterns match a name's `key`, so letter case, accents and punctuation never matter.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from itertools import pairwise

TIME_NAMES = {
    "start": r"start( date)?|from|mulai|mess datum beginn",
    "end": r"end( date)?|to|sampai|mess datum ende",
    "year": r"years?|yr|yy|yyyy|tahun|thn|ano|annee|jahr",
    "month": r"months?|mon?|mm|bulan|bln|mes|mois|monat",
    "day": r"days?|dy|dd|hari|day of month|dia|jour|tag",
    "day of year": r"doy|day of (the )?year|julian( day)?|j ?day|yday",
    "dekad": r"de[ck]ade?|das(arian)?( ke)?",
    "hour": r"hour|hr|hh|jam|pukul",
    "date": r"(\w+ ){0,2}(dates?|tanggal|tgl|datetime|timestamp)( \w+){0,4}|(time|waktu)( \w+)?"
    r"|yyyy ?mm( ?dd)?|mess datum|periode?|(year|tahun) ?(month|bulan)|(month|bulan) (year|tahun)"
    r"|(obs(ervation)?|local|record)date|system time start|yearmoda|valid time|fecha|datum",
}
RAIN = re.compile(
    r"\b(daily|total|hourly)?(rain(fall)?|precip(itation)?|prcp|prec|ppt|pr|rr|ch|(curah)?hujan"
    r"|presipitasi|prectot(corr)?)(mm|sum|total|amount)?\d*\b"
)
NOT_AN_AMOUNT = re.compile(
    r"\b(highest|max\w*|maks\w*|(?<!24 )hours|days|hari hujan|duration|durasi|lama|period|flag"
    r"|attributes|source|quality|qc?|status|type|prob\w*|chance|[ck]umul\w*|akumul\w*|normal"
    r"|anomal\w*|intensit\w*|cover|id|number|nomor)\b|\bstation$|^(stasiun|pos) hujan$"
)
SUMMARY = re.compile(r"total|sum|jumlah|jml|rata|rerata|mean|average|ma[xk]|\bmin\b|annual", re.I)
DETAILS = {
    "id": r"(id )?wmo( id)?|stations? ?(id|code|number)|staid|stn|location id|id stasiun"
    r"|bureau of meteorology station number|station",
    "name": r"(station )?name|(nama )?(stasiun|pos( hujan)?)|site|location|lokasi|city|kota"
    r"|gauge|subdivision|estacion|estacao",
    "lat": r"(current )?lat(itude)?( y)?|lintang",
    "lon": r"(current )?lon(gitude)?( x)?|bujur",
}
ANY_DETAIL = "|".join(DETAILS.values())
YEAR = r"(?<![\d.,])(?:1[789]|20)\d\d(?!\d|[.,]\d)"
# English, and Indonesian with the older spellings that Babel lacks.
MONTH_NAMES = (
    *("jan january januari", "feb february februari peb pebruari", "mar march maret mrt"),
    *("apr april", "may mei", "jun june juni", "jul july juli"),
    *("aug august agustus agu ags agt agst agus agust", "sep sept september"),
    *("oct october okt oktober", "nov november nop nopember", "dec december des desember"),
)
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
SERIES = 4  # names in a row, such as 06, 12, 18, 24
WHOLES = (24, 2400, 31)  # a day in hours or on the clock, and a month in days
LANGUAGES = "ar de es es_PE fil fr hi it ms nl pl pt ru sw th tr vi zh_Hant"


@lru_cache(maxsize=1000)
def key(name: str) -> str:
    """A name as lower-case words, without accents or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", _unaccented(name)))


def label(cell: str) -> str:
    """The key of an ID, name or number, unmoved by what a spreadsheet does to numbers."""
    return key(cell.removesuffix(".0")).lstrip("0") or key(cell)


def matching(pattern: str, keys: list[str]) -> list[int]:
    """The positions of the keys that a pattern matches."""
    return [at for at, name in enumerate(keys) if name and re.fullmatch(pattern, name)]


@lru_cache(maxsize=1000)
def month_number(name: str) -> int:
    """The month that a name stands for, or 0."""
    letters = _squeezed(name)
    if not letters or letters.isdecimal():
        return 0
    return MONTHS.get(letters) or _foreign_months().get(letters, 0)


@cache
def _foreign_months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        _squeezed(name): month
        for language in LANGUAGES.split()
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    }


def _squeezed(name: str) -> str:
    """`key` would lose the vowels of Thai. Turkish has one capital for i with and without a dot."""
    return re.sub(r"[\s.,:]", "", _unaccented(name)).replace("ı", "i")


def _unaccented(name: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:200])).casefold()


def named(name: str | None, keys: list[str]) -> list[int]:
    """The columns that the user means by a name or a number."""
    if not name:
        return []
    found = [at for at, other in enumerate(keys) if other == key(name)]
    return found or ([int(name) - 1] if name.strip().isdecimal() and int(name) else [])


def detail_columns(keys: list[str], station_column: str | None) -> dict[str, int]:
    """The column of each of `DETAILS` that a header has."""
    found = {role: matching(pattern, keys) for role, pattern in DETAILS.items()}
    if chosen := named(station_column, keys):
        others = [at for at in found["id"] + found["name"] if at not in chosen]
        found |= {"id": others, "name": chosen}
    return {role: columns[0] for role, columns in found.items() if columns}


def counts_time(names: list[str]) -> bool:
    """Whether some names count hours or days, such as 06, 12, 18, 24, and not gauges."""
    series = defaultdict(list)
    for name in names:
        if parts := re.fullmatch(r"(\D*)(\d{1,4})([:.]00)*\D*", name):
            series[key(parts[1])].append(int(parts[2]))
    for word, numbers in series.items():
        steps = {right - left for left, right in pairwise(numbers)}
        is_time = re.fullmatch(f"|h|d|{TIME_NAMES['hour']}|{TIME_NAMES['day']}", word)
        fills_a_whole = len(steps) == 1 and len(numbers) * min(steps) in WHOLES
        if len(numbers) >= SERIES and (fills_a_whole or (is_time and max(numbers) <= 36)):
            return True
    return False
