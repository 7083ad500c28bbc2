"""What each producer means by its columns and numbers. Those with many rules have a module."""

import re
from dataclasses import replace

from lunarbook.reading import era5, ghcn, gsod, own_files
from lunarbook.reading.names import NOT_AN_AMOUNT, RAIN, matching
from lunarbook.reading.notes import Notes
from lunarbook.reading.tables import Source, Table


def _without_ecad_doubts(table: Table, notes: Notes) -> Table:
    if "quality" not in table.cells:
        return table
    flagged = table.cells["quality"].isin(["1", "9"])  # suspect, missing
    notes.count("Values that failed the source's checks, left out", flagged.sum())
    return replace(table, cells=table.cells.assign(rain=table.cells["rain"].mask(flagged, None)))


def _without_met_office_stars(table: Table, notes: Notes) -> Table:
    rain = table.cells["rain"]
    notes.count("Totals that the source estimated, kept", rain.str.endswith("*").sum())
    return replace(table, cells=table.cells.assign(rain=rain.str.rstrip("*#")))


MODELLED = "output, which is modelled and not a gauge"
PLAIN = Source("a table of dates and rain")
# The first source whose header matches is used.
# fmt: off
SOURCES = (
    own_files.SOURCE,
    gsod.SOURCE,
    ghcn.DAILY,
    Source("Meteostat, which may fill gaps from a model", "wspd|wpgt|prcp source", ("prcp",),
           usual_unit="mm"),
    ghcn.EXPORT,
    era5.SOURCE,
    Source("the Australian Bureau of Meteorology", "", ("rainfall amount millimetres",), "mm",
           columns={"days": "period over which rainfall was measured days"}),
    Source("ECA&D", "q rr|souid", ("rr",), "0.1mm", trace=(), columns={"quality": "q rr"},
           tidy=_without_ecad_doubts),
    Source("KNMI", "stn.*yyyymmdd|yyyymmdd.*stn", ("rd", "rh"), "0.1mm", trace=("-1",)),
    Source("DWD", "mess datum", ("rs", "rsk", "r1", "rws 10", "mo rr", "mo rs"), "mm"),
    Source("the Met Office", "yyyy,mm,tmax,tmin,af", ("rain",), "mm", missing=("dash",),
           tidy=_without_met_office_stars),
    Source(f"NASA POWER {MODELLED}", "", ("prectotcorr sum",), "mm"),
    Source(f"NASA POWER {MODELLED}", "", ("prectotcorr", "prectot"), usual_unit="mm/day",
           is_trusted=True),
    Source(f"Open-Meteo {MODELLED}", r"(^|,)time(,|$)",
           ("precipitation sum (mm|inch)", "precipitation (mm|inch)"), is_trusted=True),
    Source("BMKG Data Online", "tanggal", ("rr( mm)?",), usual_unit="mm", missing=("dash",),
           date_order="dmy"),
    Source("BMKG Data Online", "wmo id", ("curah hujan mm",), missing=("dash",), date_order="dmy"),
)
# fmt: on


def recognise(keys: list[str]) -> tuple[Source, list[int]]:
    """The source of a header, and the columns that may hold its rain."""
    for source in SOURCES:
        for pattern in source.rain:
            if (found := matching(pattern, keys)) and re.search(source.header, ",".join(keys)):
                return source, found
    amounts = [at for at, name in enumerate(keys) if not NOT_AN_AMOUNT.search(name)]
    named = [at for at in amounts if RAIN.search(keys[at])]
    return PLAIN, named or ([] if "yyyy" in keys else matching("(p )?(mm|inch(es)?)", keys))
