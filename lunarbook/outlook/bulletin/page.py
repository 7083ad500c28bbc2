"""The bulletin as one page that needs no other file."""

import base64
import io
from bisect import bisect_left
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from lunarbook.outlook.bulletin import tables
from lunarbook.outlook.bulletin.gauges import WET_DEKAD_MM, Gauge
from lunarbook.outlook.bulletin.words import Words
from lunarbook.outlook.products import AMOUNT_BOUNDS, day_of_issue
from lunarbook.outlook.text import CLEAR_LEAN, STALE_DAYS, TOGETHER, periods
from lunarbook.outlook.verification import FITTED
from lunarbook.rain.predictors import Predictors
from lunarbook.settings import Parameters

AMOUNT_CLASSES = ("low", "medium", "high", "very_high")
SPI_BOUNDS = (1, 1.5, 2)
DRY_CLASSES = ("near_normal", "rather_dry", "dry", "very_dry")
WET_CLASSES = ("near_normal", "rather_wet", "wet", "very_wet")
MAP_DPI = 200


def bulletin_page(
    gauges: list[Gauge],
    maps: dict[str, Figure],
    indices: Predictors | None,
    notes: list[str],
    settings: Parameters,
) -> str:
    """The page. `maps` are the figures of `class` and `lean`, and `notes` concern every gauge."""
    issued, facts = day_of_issue(settings.issued), tables.overview(gauges)
    latest = (
        {}
        if indices is None
        else {
            name: own.set_index("known_on")["value"][:issued]
            for name, own in indices.rows.groupby("name")
        }
    )
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["missing"] = pd.isna
    return templates.get_template("page.html").render(
        words=Words(settings.language),
        settings=settings,
        issued=issued,
        facts=facts,
        old=facts[(issued - facts["last_reading"]).dt.days > STALE_DAYS],
        gauges=[gauge for gauge in gauges if not gauge.problem],
        failed=[gauge for gauge in gauges if gauge.problem],
        maps={name: _embedded(figure) for name, figure in maps.items()},
        track_record=tables.track_record(gauges),
        latest_indices={name: own.tail(1) for name, own in latest.items() if len(own)},
        notes=notes,
        total_of=lambda months: periods(months).reindex([TOGETHER]).iloc[0],
        amount_class=lambda mm: AMOUNT_CLASSES[bisect_left(AMOUNT_BOUNDS, round(mm))],
        spi_class=spi_class,
        CLEAR_LEAN=CLEAR_LEAN,
        FITTED=FITTED,
        WET_DEKAD_MM=WET_DEKAD_MM,
    )


def spi_class(spi: float) -> str:
    """The class of an SPI, by its bounds in McKee et al. (1993)."""
    passed = sum(abs(spi) >= bound for bound in SPI_BOUNDS)
    return (WET_CLASSES if spi > 0 else DRY_CLASSES)[passed]


def _embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=MAP_DPI, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
