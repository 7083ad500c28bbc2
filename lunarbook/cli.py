"""The `lunarbook` command: its options, and what each command writes and says."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import lunarbook
from lunarbook.errors import LunarbookError
from lunarbook.files import write_table
from lunarbook.rain.months import CSV_COLUMNS, to_spans
from lunarbook.reading.options import ReadOptions
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters, Settings, check_outputs

READING, SETTINGS = list(ReadOptions.fields()), list(Settings.fields())
OUTLOOK = ["station", "name", "issued", "threshold", "effort", "scheduler", *READING]
OUTLOOK += ["predictors", "predictor_delay", "confirmed"]
CALENDARS = "gregorian, hijri, hijri-indonesia, hijri-tabular, dekad, or a file of month starts"
INDICES = "climate indices for the outlook: noaa (a download), none, a file or a folder"
MODEL = "a name such as sarima or gru+anomaly, or your own as FILE.py:NAME; repeat it for more"
TESTS = "any of calendars, ranks, paper, placebo, moon and outlook (default: all)"
TRIALS = "write every trial of --tune, with its validation skill"
TABLES = ("output", "scores", "trials")
INTERRUPTED = 130
log = logging.getLogger("lunarbook")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    _print_any_name()
    given = vars(_parser().parse_args(argv))
    command = given.pop("command")
    report_to(logging.StreamHandler())
    try:
        typed = {name: given[name] for name in given.keys() & Parameters.fields()}
        if command in (convert, hindcast, outlook):
            check_outputs(given, [given.get(table) for table in TABLES], given.get("save"))
        command(**given | Parameters.from_text(typed))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LunarbookError, OSError) as error:
        print(f"lunarbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lunarbook: Interrupted. Run it again to resume.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _print_any_name() -> None:
    """On Windows, redirected output has a code page that lacks many letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lunarbook", description="Study a rain gauge in lunar and Gregorian months."
    )
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    option = _add(choices, convert, "FILE.csv", ["station", *READING])
    option("--calendar", help=f"{CALENDARS} (default: hijri)")
    option("--spans", action="store_true", help="write totals between both calendars' month starts")

    option = _add(choices, hindcast, "FILE.csv", ["station", *SETTINGS])
    option("--calendar", help=f"{CALENDARS} (default: gregorian and the challenger)")
    option("--trials", type=Path, metavar="FILE.csv", help=TRIALS)
    option("--scores", type=Path, metavar="FILE.csv", help="write the scores too")
    option("--indices", help=f"{INDICES} (default: none)")

    for_a_model = [name for name in SETTINGS if name not in (*OUTLOOK, "challenger")]
    outlook_option = _add(choices, outlook, "FILE.csv", [*OUTLOOK, *for_a_model])
    outlook_option("--trials", type=Path, metavar="FILE.csv", help=TRIALS)
    outlook_option("--save", type=Path, metavar="FILE.keras", help="write the fitted network")
    bulletin_option = _add(choices, bulletin, "DIR", [*OUTLOOK, "language"])
    for option in (outlook_option, bulletin_option):
        option("--calendar", help=f"{CALENDARS} (default: gregorian)")
        option("--indices", help=f"{INDICES} (default: noaa)")

    for_all_stations = [name for name in SETTINGS if name not in ("name", "lat", "lon")]
    option = _add(choices, study, "DIR", for_all_stations)
    option("stations", metavar="STATIONS.csv", help="a list with the columns id and file")
    option("--tests", metavar="A,B", help=TESTS)
    option("--only", action="append", metavar="ID", help="study just this id; may be repeated")
    option("--records", metavar="DIR", help="where the list's paths start (default: its folder)")
    option("--indices", help=f"{INDICES} (default: none)")

    _add(choices, build, "DIR", Parameters.fields())
    option = _add(choices, pdf, "FILE.pdf", [])
    option("book", type=Path, metavar="DIR", help="a built book, such as _build/html")
    _add(choices, notebooks, "DIR", [])
    return parser


def _add(choices: Any, command: Callable, output: str, fields: Iterable[str]) -> Callable:
    """Add a command with an option for each of these parameters. Returns a way to add more."""
    own = choices.add_parser(
        command.__name__,
        help=command.__doc__,
        description=command.__doc__,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    own.set_defaults(command=command)
    needs_output = command is not outlook
    own.add_argument("-o", "--output", type=Path, metavar=output, required=needs_output)
    settings = own.add_argument_group("settings")
    reading = own.add_argument_group("reading the record")
    for name in fields:
        field = Parameters.fields()[name]
        if name == "station":
            own.add_argument(name, metavar="STATION", help=field.description)
        elif name == "models":
            settings.add_argument(
                "--model", dest=name, action="append", metavar="MODEL", help=MODEL
            )
        elif name == "tune":
            help = f"{field.description} May be repeated."
            settings.add_argument("--tune", action="append", metavar="NAME=A,B,C", help=help)
        else:
            group = reading if name in READING else settings
            action = "store_true" if field.annotation is bool else "store"
            group.add_argument(f"--{name.replace('_', '-')}", action=action, help=field.description)
    return own.add_argument


def convert(
    station: str, output: Path, calendar: str = "hijri", spans: bool = False, **options: Any
) -> None:
    """Sum a station's rain into the months of a calendar."""
    if spans:
        write_table(to_spans(Settings(**options).read(station).record), output)
        return
    months = lunarbook.convert(station, calendar, **options)
    write_table(months[CSV_COLUMNS], output)
    log.info(
        f"Wrote {len(months):,} {months['calendar'].iloc[0]} months: "
        f"{months['prorated'].sum():,} prorated, "
        f"{months['rain_mm'].isna().sum():,} with no usable total."
    )


def hindcast(output: Path, **options: Any) -> None:
    """Forecast from every month of the last 15 years, beside what fell."""
    forecasts = lunarbook.hindcast(**options)
    write_table(forecasts, output)
    log.info(f"Wrote {len(forecasts):,} forecasts from {forecasts['origin'].min():%Y-%m-%d} on.")


def outlook(output: Path | None = None, **options: Any) -> None:
    """Forecast this month and the next eleven, with chances and their track record."""
    from lunarbook.outlook.text import outlook_text

    table = lunarbook.rain_outlook(**options)
    if output:
        write_table(table, output)
    print(outlook_text(table, table.attrs.get("first_lines", ())), flush=True)


def bulletin(output: Path, **options: Any) -> None:
    """Write a page to send out, for a station or a list: last month, and the outlook."""
    for station, cause in lunarbook.write_bulletin(folder=output, **options).items():
        log.warning(f"Left out {station}: {cause}")
    print(output / "index.html")


def study(stations: str, output: Path, **options: Any) -> None:
    """Run the study on each station of a list, and pool the results."""
    if failures := lunarbook.run_study(stations, output, **options):
        causes = "".join(f"\n  {station}: {cause}" for station, cause in failures.items())
        raise LunarbookError(f"The tables in {output} leave out these stations:{causes}")
    log.info(f"Wrote the tables to {output}.")


def build(output: Path, **options: Any) -> None:
    """Build the whole book for a station."""
    print(lunarbook.build_book(folder=output, **options))


def pdf(book: Path, output: Path) -> None:
    """Print a built book into one PDF, with the Chrome, Chromium or Edge that is installed."""
    from lunarbook.publishing.printing import write_pdf

    write_pdf(book, output)


def notebooks(output: Path) -> None:
    """Copy out the notebooks, for papermill or Jupyter."""
    from lunarbook.publishing.chapters import copy_notebooks

    copy_notebooks(output)
