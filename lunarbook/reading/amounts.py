"""From text to millimetres."""

import re
import unicodedata

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import Source
from lunarbook.reading.units import MILLIMETRES, unit_in

NUMBER = re.compile(r"([-+]?[\d.,][\d., ]*(?:e[-+]?\d+)?) ?(mm|cm|in|inch|inches)?")
TWO_WAYS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
TRACE = re.compile(r"t|tr|trace|ttu|< ?0[.,]\d+|8888")
MISSING = re.compile(
    r"|na|n/a|n\.a\.?|nan|null|none|missing|no data|tad|tidak ada data|rusak|m|x|\?|\.|\*+|#.+"
    r"|9999+(\.9+)?|-(9+|9*\.9+|8888|32768)"
)


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(_plain(cell)))


def read_amounts(
    cells: pd.Series, unit: str | None, source: Source, options: ReadOptions, notes: Notes
) -> pd.Series:
    """Millimetres for each cell, or empty for no reading. The index holds the rows' numbers."""
    codes, spellings = pd.factorize(cells)
    texts = [_plain(cell) for cell in spellings]
    mark = options.decimal_mark or _decimal_mark(texts)
    dry, missing = _codes(options.dry_codes), _codes(options.missing_codes)
    values, typed = np.full(len(texts), np.nan), np.full(len(texts), np.nan)
    for at, (text, count) in enumerate(zip(texts, np.bincount(codes), strict=True)):
        value = _number(text, mark)
        code = text if np.isnan(value) else f"{value:.10g}"
        shown = f"Cells that hold {code!r}" if code else "Blank cells"
        if code in dry or (code not in missing and (code in source.trace or TRACE.fullmatch(code))):
            values[at] = 0
            notes.count(f"{shown}, read as {'no rain' if code in dry else 'a trace'} (0 mm)", count)
        elif code in missing or code in source.missing or MISSING.fullmatch(code):
            notes.count(f"{shown}, read as no reading", count)
        elif value >= 0:
            values[at] = value
            typed[at] = MILLIMETRES.get(unit_in(text) or "", np.nan) if text[-1] > "9" else np.nan
        else:
            row = cells.index[codes == at][0]
            raise LunarbookError(f"Row {row}: {_fault(spellings[at], code, value)}")
    bare = values[codes][np.isnan(typed[codes])]
    if len(units := set(typed[typed > 0])) == 1 and not options.rain_unit:
        unit = unit or next(name for name, size in MILLIMETRES.items() if size in units)
    scale = MILLIMETRES[options.rain_unit or _checked_unit(unit, bare[bare > 0], source, notes)]
    if scale != 1:
        notes.say(f"Amounts are multiplied by {scale:g} to give millimetres.")
    return pd.Series((values * np.where(np.isnan(typed), scale, typed))[codes], cells.index)


def _fault(cell: str, code: str, value: float) -> str:
    fault = "is negative, and rain cannot be" if value < 0 else "is not an amount"
    if code == "-":
        code, fault = "dash", "may mean no rain or no reading"
    return (
        f"{cell[:60]!r} {fault}. Correct it, or set {option('missing_codes')} or "
        f"{option('dry_codes')} to {code[:60]}."
    )


def _checked_unit(unit: str | None, wet: np.ndarray, source: Source, notes: Notes) -> str:
    unit = unit or source.unit
    hundredths = np.abs(wet * 10 - np.round(wet * 10)) > 1e-3
    like_inches = len(wet) >= 10 and wet.max() < 15 and hundredths.mean() > 0.5
    # A source that counts tenths writes whole numbers, so decimals mean it was converted.
    converted = unit == source.unit == "0.1mm" and (wet % 1).any()
    if unit == "ask" or converted or (unit is None and like_inches):
        raise LunarbookError(
            "The file does not settle the unit of its amounts, which may not be millimetres. "
            f"Set {option('rain_unit')} to mm, inch or 0.1mm."
        )
    if unit is None:
        notes.say(
            f"No unit is stated, so millimetres are assumed. If not, set {option('rain_unit')}."
        )
    return unit or "mm"


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell[:100]).lower().strip().lstrip("'")
    return re.sub("[-\u2010-\u2015\u2212]+", "-", text)


def _codes(given: str | None) -> set[str]:
    texts = [_plain(code) for code in given.split(",")] if given else []
    numbers = {f"{_number(text, 'point'):.10g}" for text in texts if is_number(text)}
    return numbers | {{"dash": "-", "blank": ""}.get(text, text) for text in texts if text}


def _decimal_mark(texts: list[str]) -> str:
    """The mark that the column's other numbers use, which settles 1,234 and 1.234."""
    numbers = [match[1].strip() for text in texts if (match := NUMBER.fullmatch(text))]
    doubtful = [n for n in numbers if TWO_WAYS.fullmatch(n) and not re.search("8.888|9.999", n)]
    clear = [n for n in numbers if not TWO_WAYS.fullmatch(n)]
    marks = {match[1] for n in clear if (match := re.search(r"([.,])\d+(e.*)?$", n))}
    if doubtful and len(marks) != 1:
        raise LunarbookError(
            f"In {doubtful[0]!r} the mark may part decimals or thousands. "
            f"Set {option('decimal_mark')} to point or comma."
        )
    return "" if len(marks) != 1 else "comma" if marks == {","} else "point"


def _number(text: str, mark: str) -> float:
    if not (match := NUMBER.fullmatch(text)):
        return np.nan
    digits = match[1].strip()
    groups = {"point": ", ", "comma": ". "}.get(mark, "., ")
    if grouped := re.fullmatch(rf"-?[1-9]\d{{0,2}}([{groups}])\d{{3}}(?!\1)([.,]\d+)?", digits):
        digits = digits.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        return np.nan
    return value if np.isfinite(value) else np.nan
