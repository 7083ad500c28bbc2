"""What each command writes and says. Its first sentence is its help."""

import logging
from pathlib import Path
from typing import Any

from lunarbook import api
from lunarbook.errors import LunarbookError
from lunarbook.files import write_table
from lunarbook.rain.months import CSV_COLUMNS, to_spans
from lunarbook.settings import Settings

log = logging.getLogger("lunarbook")


def convert(
    station: str, output: Path, calendar: str = "hijri", spans: bool = False, **options: Any
) -> None:
    """Sum a station's rain into the months of a calendar."""
    if spans:
        write_table(to_spans(Settings(**options).read(station).record), output)
        return
    months = api.convert(station, calendar, **options)
    write_table(months[CSV_COLUMNS], output)
    log.info(
        f"Wrote {len(months):,} {months['calendar'].iloc[0]} months: "
        f"{months['prorated'].sum():,} prorated, "
        f"{months['rain_mm'].isna().sum():,} with no usable total."
    )


def hindcast(output: Path, **options: Any) -> None:
    """Forecast from every month of the last 15 years, beside what fell."""
    forecasts = api.hindcast(**options)
    write_table(forecasts, output)
    log.info(f"Wrote {len(forecasts):,} forecasts from {forecasts['origin'].min():%Y-%m-%d} on.")


def outlook(output: Path | None = None, **options: Any) -> None:
    """Forecast this month and the next eleven, with chances and their track record."""
    from lunarbook.outlook import outlook_text

    table = api.rain_outlook(**options)
    if output:
        write_table(table, output)
    print(outlook_text(table), flush=True)


def bulletin(output: Path, **options: Any) -> None:
    """Write a page to send out, for a station or a list: last month, and the outlook."""
    for station, cause in api.write_bulletin(folder=output, **options).items():
        log.warning(f"Left out {station}: {cause}")
    print(output / "index.html")


def study(stations: str, output: Path, **options: Any) -> None:
    """Run the study on each station of a list, and pool the results."""
    if failures := api.run_study(stations, output, **options):
        causes = "".join(f"\n  {station}: {cause}" for station, cause in failures.items())
        raise LunarbookError(f"The tables in {output} leave out these stations:{causes}")
    log.info(f"Wrote the tables to {output}.")


def build(output: Path, **options: Any) -> None:
    """Build the whole book for a station."""
    print(api.build_book(folder=output, **options))


def pdf(book: Path, output: Path) -> None:
    """Print a built book into one PDF, with the Chrome, Chromium or Edge that is installed."""
    from lunarbook.publishing.printing import write_pdf

    write_pdf(book, output)


def notebooks(output: Path) -> None:
    """Copy out the notebooks, for papermill or Jupyter."""
    from lunarbook.publishing.chapters import copy_notebooks

    copy_notebooks(output)
