"""The `lunarbook` command."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lunarbook import api
from lunarbook.errors import LunarbookError
from lunarbook.files import check_ending, spare_inputs, write_table
from lunarbook.quality import suspects
from lunarbook.rain.months import CSV_COLUMNS, to_months, to_spans
from lunarbook.reading import ReadOptions
from lunarbook.reading.calendar_file import read_calendar
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters, Settings

READING, SETTINGS = list(ReadOptions.model_fields), list(Settings.model_fields)
INPUT_FILES = ("station", "indices", "calendar", "challenger", "predictors")
CALENDARS = "gregorian, hijri, hijri-indonesia, hijri-tabular, dekad, or a file of month starts"
INDICES = "climate indices for the outlook: noaa (a download), none, or a file"
log = logging.getLogger("lunarbook")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    given = vars(_parser().parse_args(argv))
    command = given.pop("command")
    report_to(logging.StreamHandler())
    try:
        typed = {name: given[name] for name in given.keys() & Parameters.model_fields}
        if command in (convert, hindcast, outlook):
            _check_outputs(given)
        command(**given | Parameters.from_text(typed))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LunarbookError, OSError) as error:
        print(f"lunarbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lunarbook: Interrupted. Run it again to resume.", file=sys.stderr)
        return 130
    return 0


def convert(
    station: str, output: Path, calendar: str = "hijri", spans: bool = False, **options: Any
) -> None:
    """Sum a station's rain into the months of a calendar."""
    calendar = read_calendar(calendar)
    record = Settings(**options).read(station).record
    for check, found in suspects(record).groupby("check", sort=False)["detail"]:
        more = f" There are {len(found) - 4} more." if len(found) > 4 else ""
        log.warning(f"Suspect, {check}: {' '.join(found.head(4))}{more}")
    if spans:
        write_table(to_spans(record), output)
        return
    months = to_months(record, calendar)
    write_table(months[CSV_COLUMNS], output)
    log.info(
        f"Wrote {len(months):,} {calendar} months: {months['prorated'].sum():,} prorated, "
        f"{months['rain_mm'].isna().sum():,} with no usable total."
    )


def hindcast(output: Path, model: Sequence[str] = (), **options: Any) -> None:
    """Forecast from every month of the last 15 years, beside what fell."""
    forecasts = api.hindcast(models=model, **options)
    write_table(forecasts, output)
    log.info(f"Wrote {len(forecasts):,} forecasts from {forecasts['origin'].min():%Y-%m-%d} on.")


def outlook(output: Path | None = None, **options: Any) -> None:
    """Forecast the next 12 months, with chances and their track record."""
    from lunarbook.outlook import outlook_text

    table = api.rain_outlook(**options)
    if output:
        write_table(table, output)
    print(outlook_text(table), flush=True)


def study(stations: str, output: Path, **options: Any) -> None:
    """Run the whole study on each station of a list."""
    if failures := api.run_study(stations, output, **options):
        causes = "".join(f"\n  {station}: {cause}" for station, cause in failures.items())
        raise LunarbookError(f"The tables in {output} leave out these stations:{causes}")
    log.info(f"Wrote the tables to {output}.")


def build(output: Path, **options: Any) -> None:
    """Build the whole book for a station."""
    print(api.build_book(folder=output, **options))


def notebooks(output: Path) -> None:
    """Copy out the chapters' notebooks, for papermill or Jupyter."""
    from lunarbook.publishing.chapters import copy_notebooks

    copy_notebooks(output)


def _check_outputs(given: dict[str, Any]) -> None:
    """Refuse, before any work, a table that could not be written or would replace another file."""
    outputs = [given[name] for name in ("output", "scores") if name in given]
    inputs = [given[name] for name in INPUT_FILES if name in given]
    inputs += [model.rpartition(":")[0] for model in given.get("model", ()) if ":" in model]
    for output in outputs:
        check_ending(output)
    spare_inputs(outputs, inputs)
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise LunarbookError("The forecasts and the scores need a file each. Give two names.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lunarbook", description="Study a rain gauge in lunar and Gregorian months."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable, output: str, fields: Iterable[str]) -> Callable:
        own = commands.add_parser(
            command.__name__,
            help=command.__doc__,
            description=command.__doc__,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        own.set_defaults(command=command)
        needed = command is not outlook
        own.add_argument("-o", "--output", type=Path, metavar=output, required=needed)
        groups = {True: "what a file may leave open", False: "settings"}
        sections = {key: own.add_argument_group(title) for key, title in groups.items()}
        for name in fields:
            field, flag = Parameters.model_fields[name], f"--{name.replace('_', '-')}"
            if name == "station":
                own.add_argument(name, metavar="STATION", help=field.description)
            else:
                action = "store_true" if field.annotation is bool else "store"
                sections[name in READING].add_argument(flag, action=action, help=field.description)
        return own.add_argument

    option = add(convert, "FILE.csv", ["station", *READING])
    option("--calendar", help=f"{CALENDARS} (default: hijri)")
    option("--spans", action="store_true", help="write totals between both calendars' month starts")
    option = add(hindcast, "FILE.csv", ["station", *SETTINGS])
    option("--calendar", help=f"{CALENDARS} (default: gregorian and hijri)")
    option("--model", action="append", help="such as harmonic, lstm or outlook; may be repeated")
    option("--indices", help=f"{INDICES} (default: none)")
    fields = ["station", "name", "threshold", "effort", "scheduler", *READING]
    option = add(outlook, "FILE.csv", fields)
    option("--calendar", help=f"{CALENDARS} (default: gregorian)")
    option("--indices", help=f"{INDICES} (default: noaa)")
    option = add(study, "DIR", [name for name in SETTINGS if name not in ("name", "lat", "lon")])
    option("stations", metavar="STATIONS.csv", help="a list with the columns id and file")
    option("--only", action="append", metavar="ID", help="study just this id; may be repeated")
    option("--indices", help=f"{INDICES} (default: none)")
    add(build, "DIR", Parameters.model_fields)
    add(notebooks, "DIR", [])
    return parser
