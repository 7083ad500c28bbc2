"""What columns are called, and what each source means by its numbers.

Patterns match a name's `key`, so letter case, accents and punctuation never matter.
"""

import re
import unicodedata
from dataclasses import dataclass

TIME_NAMES = {
    "start": r"start( date)?|from|mulai|mess datum beginn",
    "end": r"end( date)?|to|sampai|mess datum ende",
    "year": r"years?|yr|yy|yyyy|tahun|thn",
    "month": r"months?|mon?|mm|bulan|bln",
    "day": r"days?|dy|dd|hari|day of month",
    "day of year": r"doy|day of year",
    "dekad": r"de[ck]ade?|dasarian( ke)?",
    "hour": r"hour|hr|hh|jam|pukul",
    "date": r"(\w+ ){0,2}(dates?|tanggal|tgl|datetime|timestamp)( \w+){0,4}|(time|waktu)( \w+)?"
    r"|yyyy ?mm( ?dd)?|mess datum|periode?|(year|tahun) ?(month|bulan)|(month|bulan) (year|tahun)"
    r"|(obs(ervation)?|local|record)date|system time start|yearmoda",
}
RAIN = re.compile(
    r"\b(daily|total)?(rain(fall)?|precip(itation)?|prcp|prec|ppt|pr|rr|ch|(curah)?hujan"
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
    "name": r"(station )?name|(nama )?(stasiun|pos( hujan)?)|site|location|lokasi|city|kota",
    "lat": r"(current )?lat(itude)?( y)?|lintang",
    "lon": r"(current )?lon(gitude)?( x)?|bujur",
}
MONTHS = {
    name: number
    for number, names in enumerate(
        (
            *("jan january januari", "feb february februari peb pebruari", "mar march maret mrt"),
            *("apr april", "may mei", "jun june juni", "jul july juli"),
            *("aug august agustus agu ags agt agst agus agust", "sep sept september"),
            *("oct october okt oktober", "nov november nop nopember", "dec december des desember"),
        ),
        start=1,
    )
    for name in names.split()
}


@dataclass(frozen=True)
class Source:
    """A producer's conventions."""

    title: str
    header: str  # found in the column keys, joined by commas
    rain: tuple[str, ...] = ()  # the rain column, best first
    unit: str | None = None  # "ask" where the producer offers several and the file names none
    missing: tuple[str, ...] = ()
    trace: tuple[str, ...] = ()
    flags: str = ""  # the quality columns, whose cells are joined by commas
    attached: str = ""  # flags that are written straight after the amount
    rejected: str = ""  # flags that void a value
    days: str = ""  # the column that says how many days a total covers
    date_order: str | None = None


GHCN_FLAGS = "prcp attributes|measurement flag|quality flag"
GHCN_REJECTED = "P|[^,]*,[^,]"  # missing but presumed zero, or any failed quality check
MODELLED = "output, which is modelled and not a gauge"
# The first source whose header matches is used.
# fmt: off
SOURCES = (
    Source("a table of totals written by lunarbook", "days observed", ("observed mm", "rain mm")),
    Source("NOAA GSOD", "frshtt|temp attributes|mxspd|yearmoda", ("prcp",), "inch",
           missing=("99.99",), flags="prcp attributes", attached="[A-I]", rejected="H|I"),
    Source("NOAA GHCN-Daily", "station,date,.*prcp attributes", ("prcp",), "0.1mm",
           flags=GHCN_FLAGS, rejected=GHCN_REJECTED),
    Source("Meteostat, which may fill gaps from a model", "wspd|wpgt|prcp source", ("prcp",), "mm"),
    Source("a table in the style of NOAA's exports", "", ("prcp",), "ask",
           flags=GHCN_FLAGS, rejected=GHCN_REJECTED),
    Source("the Australian Bureau of Meteorology", "", ("rainfall amount millimetres",),
           days="period over which rainfall was measured days"),
    Source("ECA&D", "q rr|souid", ("rr",), "0.1mm", flags="q rr", rejected="1|9"),
    Source("KNMI", "stn.*yyyymmdd|yyyymmdd.*stn", ("rd", "rh"), "0.1mm", trace=("-1",)),
    Source("DWD", "mess datum", ("rs", "rsk", "r1", "rws 10", "mo rr", "mo rs"), "mm"),
    Source(f"NASA POWER {MODELLED}", "", ("prectotcorr", "prectot")),
    Source(f"Open-Meteo {MODELLED}", r"(^|,)time(,|$)",
           ("precipitation sum (mm|inch)", "precipitation (mm|inch)")),
    Source("BMKG Data Online", "tanggal", ("rr( mm)?",), "mm", missing=("-",), date_order="dmy"),
    Source("BMKG Data Online", "wmo id", ("curah hujan mm",), missing=("-",), date_order="dmy"),
)
# fmt: on
PLAIN = Source("a table of dates and rain", "")


def key(name: str) -> str:
    """A name as lower-case words, without accents or punctuation."""
    letters = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name[:200]))
    return " ".join(re.findall(r"[^\W_]+", letters.casefold()))


def matching(pattern: str, keys: list[str]) -> list[int]:
    """The positions of the keys that a pattern matches."""
    return [at for at, name in enumerate(keys) if name and re.fullmatch(pattern, name)]


def recognise(keys: list[str]) -> tuple[Source, list[int]]:
    """The source of a header, and the columns that may hold its rain."""
    for source in SOURCES:
        for pattern in source.rain:
            if (found := matching(pattern, keys)) and re.search(source.header, ",".join(keys)):
                return source, found
    amounts = [at for at, name in enumerate(keys) if not NOT_AN_AMOUNT.search(name)]
    named = [at for at in amounts if RAIN.search(keys[at])]
    return PLAIN, named or ([] if "yyyy" in keys else matching("(p )?(mm|inch(es)?)", keys))
