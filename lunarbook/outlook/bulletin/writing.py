"""The bulletin as one page that needs no other file, in one language, and its CSV."""

import re
from bisect import bisect_left
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lunarbook.files import DATA, as_csv, refuse_strangers, spare_inputs, write_files
from lunarbook.outlook import text
from lunarbook.outlook.bulletin import tables
from lunarbook.outlook.bulletin.gauges import Gauge, study_gauges
from lunarbook.outlook.bulletin.season import SPI_MONTHS
from lunarbook.outlook.indices import indices_used, load_indices
from lunarbook.outlook.products import AMOUNT_BOUNDS
from lunarbook.rain.calendars import calendar_months
from lunarbook.rain.predictors import Predictors
from lunarbook.settings import Parameters, input_files

HERE = Path(__file__).parent
PAGE, TABLE = "index.html", "outlook.csv"
OUR_MARK = b'<meta name="generator" content="lunarbook bulletin">'
AMOUNT_CLASSES = ("low", "medium", "high", "very_high")
SPI_BOUNDS = (1, 1.5, 2)
DRY_CLASSES = ("near_normal", "rather_dry", "dry", "very_dry")
WET_CLASSES = ("near_normal", "rather_wet", "wet", "very_wet")
MAP_SIZE = np.array([340, 270])  # in pixels
LABEL_PIXELS = 25
MAP_MARGIN = 1.25
MIN_MAP_DEGREES, LONE_MAP_DEGREES = 2, 7  # from south to north
GRID_DEGREES = (1, 2, 5, 10, 20, 45, 90)
TEMPLATES = Environment(
    loader=FileSystemLoader(HERE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.tests["missing"] = pd.isna
VOCABULARY = yaml.safe_load((HERE / "words.yml").read_text(encoding="utf-8"))


def write_bulletin(
    station: str | Path,
    folder: str | Path,
    language: str = "en",
    indices: str = "noaa",
    **options: Any,
) -> dict[str, str]:
    """Write ``index.html`` and ``outlook.csv`` into a folder, for a station or a list of them.

    It takes the options of ``rain_outlook``. Returns the cause for each station left out.
    """
    options |= {"station": str(station), "language": language, "indices": str(indices)}
    settings = Parameters(**options)
    _check_folder(Path(folder), settings)
    oceans = load_indices(indices)
    gauges = study_gauges(settings, oceans)
    save(gauges, oceans, settings, Path(folder))
    return {gauge.id: gauge.problem for gauge in gauges if not gauge.facts}


def save(
    gauges: list[Gauge], indices: Predictors | None, settings: Parameters, folder: Path
) -> None:
    """Write both files or neither, over those of an earlier bulletin."""
    _check_folder(folder, settings)
    words, table = Words(settings.language), tables.outlook_csv(gauges)
    for name in table.columns.intersection(["label", "last_month_label"]):
        table[name] = table[name].map(words.label, na_action="ignore")
    table["last_month_class"] = table["last_month_class"].map(words, na_action="ignore")
    page = bulletin_page(gauges, indices, settings)
    write_files({folder / TABLE: as_csv(table).encode(), folder / PAGE: page.encode()})


def _check_folder(folder: Path, settings: Parameters) -> None:
    """Refuse to replace an input, or files that are no earlier bulletin's."""
    page, table = folder / PAGE, folder / TABLE
    refuse_strangers([page, table], lambda _: page.is_file() and OUR_MARK in page.read_bytes())
    spare_inputs([page, table], input_files(dict(settings)))


def bulletin_page(gauges: list[Gauge], indices: Predictors | None, settings: Parameters) -> str:
    """The page, from the template page.html and the sentences of words.yml."""
    issued, facts = settings.day, tables.overview(gauges)
    return TEMPLATES.get_template("page.html").render(
        words=Words(settings.language),
        settings=settings,
        issued=issued,
        facts=facts,
        gauges=dict(enumerate((gauge for gauge in gauges if gauge.facts), 1)),
        failed=[gauge.id for gauge in gauges if not gauge.facts],
        chart=_chart(facts[["lon", "lat"]].dropna()),
        lean_record=tables.lean_record(gauges),
        track_record=tables.track_record(gauges),
        predictors_record=tables.predictors_record(gauges),
        indices=pd.DataFrame() if indices is None else indices_used(indices, issued),
        amount_class=lambda mm: AMOUNT_CLASSES[bisect_left(AMOUNT_BOUNDS, round(mm))],
        spi_class=spi_class,
        SPI_MONTHS=SPI_MONTHS,
        TOGETHER=text.TOGETHER,
    )


def spi_class(spi: float) -> str:
    """The class of an SPI, by its bounds in McKee et al. (1993)."""
    passed = sum(abs(spi) >= bound for bound in SPI_BOUNDS)
    return (WET_CLASSES if spi > 0 else DRY_CLASSES)[passed]


def _chart(places: pd.DataFrame) -> dict[str, Any]:
    """A map around some longitudes and latitudes, in pixels: its land, grid lines and places."""
    if places.empty:
        return {}
    places = places.assign(lon=(places["lon"] + 180) % 360 - 180)
    low, high = places.min().to_numpy(), places.max().to_numpy()
    least = MIN_MAP_DEGREES if len(places) > 1 else LONE_MAP_DEGREES
    degrees_a_pixel = max(*(MAP_MARGIN * (high - low) / MAP_SIZE), least / MAP_SIZE[1])

    def pixels(points: Any) -> Any:
        return (MAP_SIZE / 2 + (points - (low + high) / 2) * [1, -1] / degrees_a_pixel).round(1)

    outlines = pixels(pd.read_csv(DATA / "land.csv", index_col="shape")).groupby("shape")
    in_view = ((outlines.max() > 0) & (outlines.min() < MAP_SIZE)).all(axis=1)
    step = next(each for each in GRID_DEGREES if 5 * each >= degrees_a_pixel * MAP_SIZE[1])
    degrees = np.arange(-180, 181, step)
    grid = pixels(pd.DataFrame({"lon": degrees, "lat": degrees}, degrees))
    return {
        "size": MAP_SIZE,
        "land": [own.to_numpy().ravel() for shape, own in outlines if in_view[shape]],
        "meridians": grid["lon"][grid["lon"].between(0, MAP_SIZE[0] - LABEL_PIXELS)],
        "parallels": grid["lat"][grid["lat"].between(LABEL_PIXELS, MAP_SIZE[1])].loc[-90:90],
        "places": pixels(places),
    }


class Words:
    """`words("key", name=...)` is a sentence of words.yml. All that it returns is plain text."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._sentences = {key: both[language] for key, both in VOCABULARY["sentences"].items()}
        self._months = VOCABULARY["months"].get(language, {})

    def __call__(self, key: str, **values: Any) -> str:
        """A sentence with `count=1` takes its singular, KEY_one, if it has one."""
        singular = self._sentences.get(f"{key}_one") if values.get("count") == 1 else None
        return (singular or self._sentences[key]).format(**values)

    def label(self, english: str) -> str:
        """A label of a calendar, or a date, with the month's name in this language."""
        for name, own in self._months.items():
            english = re.sub(rf"^(\d+ )?{name}(?= )", rf"\g<1>{own}", english)
        return english

    def short_label(self, english: str) -> str:
        """The same without its year."""
        return re.sub(r" \d{4}$", "", self.label(english))

    def day(self, day: pd.Timestamp) -> str:
        return self.label(f"{day.day} {day.month_name()} {day.year}")

    def dekad(self, day: pd.Timestamp) -> str:
        label = self.label(calendar_months("dekad", day, day)["label"][0])
        return label.replace(" ", "\N{NO-BREAK SPACE}", 1)

    def number(self, value: float, style: str) -> str:
        return "–" if pd.isna(value) else self._local(format(value, style))

    def mm(self, amount: float) -> str:
        return "–" if pd.isna(amount) else self._local(text.mm(amount))

    def chance(self, chance: float) -> str:
        return text.percent(chance).replace("-", "–")

    def _local(self, number: str) -> str:
        return number.replace(".", self("decimal_mark")).replace("-", "−")
