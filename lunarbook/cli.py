"""The `lunarbook` command."""

import argparse
import logging
import sys
from collections.abc import Sequence

from lunarbook.errors import LunarbookError
from lunarbook.files import write_csv
from lunarbook.months import CSV_COLUMNS, to_months
from lunarbook.reading import ReadOptions, read_station


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="lunarbook")
    convert = parser.add_subparsers(required=True).add_parser("convert")
    convert.add_argument("station")
    convert.add_argument("--calendar", default="hijri")
    convert.add_argument("-o", "--output", required=True)
    for name in ReadOptions.model_fields:
        convert.add_argument(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS)
    given = vars(parser.parse_args(argv))
    calendar, output = given.pop("calendar"), given.pop("output")
    try:
        station = read_station(given.pop("station"), **ReadOptions.from_text(given))
        for note in station.notes:
            logging.getLogger("lunarbook").warning(note)
        write_csv(to_months(station.record, calendar)[CSV_COLUMNS], output)
    except LunarbookError as error:
        print(f"lunarbook: {error}", file=sys.stderr)
        return 1
    return 0
