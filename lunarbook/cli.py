"""The `lunarbook` command: its options, and its exit status."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lunarbook import commands
from lunarbook.errors import LunarbookError
from lunarbook.files import check_tables
from lunarbook.reading import ReadOptions
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters, Settings

READING, SETTINGS = list(ReadOptions.model_fields), list(Settings.model_fields)
OUTLOOK = ["station", "name", "issued", "threshold", "effort", "scheduler", *READING]
CALENDARS = "gregorian, hijri, hijri-indonesia, hijri-tabular, dekad, or a file of month starts"
INDICES = "climate indices for the outlook: noaa (a download), none, a file or a folder"
MODEL = "a name such as harmonic or lstm, or your own as FILE.py:NAME; may be repeated"
TESTS = "any of calendars, paper, placebo, moon and outlook (default: all)"
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    given = vars(_parser().parse_args(argv))
    command = given.pop("command")
    report_to(logging.StreamHandler())
    try:
        typed = {name: given[name] for name in given.keys() & Parameters.model_fields}
        if command in (commands.convert, commands.hindcast, commands.outlook):
            check_tables(given)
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lunarbook", description="Study a rain gauge in lunar and Gregorian months."
    )
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    option = _add(choices, commands.convert, "FILE.csv", ["station", *READING])
    option("--calendar", help=f"{CALENDARS} (default: hijri)")
    option("--spans", action="store_true", help="write totals between both calendars' month starts")

    option = _add(choices, commands.hindcast, "FILE.csv", ["station", *SETTINGS])
    option("--calendar", help=f"{CALENDARS} (default: gregorian and the challenger)")
    option("--scores", type=Path, metavar="FILE.csv", help="write the scores too")
    option("--indices", help=f"{INDICES} (default: none)")

    for option in (
        _add(choices, commands.outlook, "FILE.csv", OUTLOOK),
        _add(choices, commands.bulletin, "DIR", [*OUTLOOK, "language"]),
    ):
        option("--calendar", help=f"{CALENDARS} (default: gregorian)")
        option("--indices", help=f"{INDICES} (default: noaa)")

    for_all_stations = [name for name in SETTINGS if name not in ("name", "lat", "lon")]
    option = _add(choices, commands.study, "DIR", for_all_stations)
    option("stations", metavar="STATIONS.csv", help="a list with the columns id and file")
    option("--tests", metavar="A,B", help=TESTS)
    option("--only", action="append", metavar="ID", help="study just this id; may be repeated")
    option("--records", metavar="DIR", help="where the list's paths start (default: its folder)")
    option("--indices", help=f"{INDICES} (default: none)")

    _add(choices, commands.build, "DIR", Parameters.model_fields)
    option = _add(choices, commands.pdf, "FILE.pdf", [])
    option("book", type=Path, metavar="DIR", help="a built book, such as _build/html")
    _add(choices, commands.notebooks, "DIR", [])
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
    needs_output = command is not commands.outlook
    own.add_argument("-o", "--output", type=Path, metavar=output, required=needs_output)
    settings = own.add_argument_group("settings")
    reading = own.add_argument_group("reading the record")
    for name in fields:
        field = Parameters.model_fields[name]
        if name == "station":
            own.add_argument(name, metavar="STATION", help=field.description)
        elif name == "models":
            settings.add_argument(
                "--model", dest=name, action="append", metavar="MODEL", help=MODEL
            )
        else:
            group = reading if name in READING else settings
            action = "store_true" if field.annotation is bool else "store"
            group.add_argument(f"--{name.replace('_', '-')}", action=action, help=field.description)
    return own.add_argument
