"""Units and rates of rain, as files name them."""

import re
import unicodedata

MILLIMETRES = {"mm": 1.0, "0.1mm": 0.1, "cm": 10.0, "inch": 25.4, "0.01inch": 0.254, "m": 1000.0}
UNIT_WORDS = {
    "0.1mm": r"(0[.,]1|1/10|tenths?( of( an?)?)?) ?(mm|mill?imet\w+)|mm ?[x*/] ?10|tenths",
    "0.01inch": r"(0[.,]01|1/100|hundredths( of( an)?)?) ?in(ch(es)?)?",
    "mm": r"mm|mill?imet\w+|(kg|l)[ /]m-?2",
    "cm": r"cm|[cs]entimet\w+",
    "inch": r"inch(es)?|inci|in(?= ?([])/]|$))",
    "m": r"(?<=[(\[])m(?=[])])|met(er|re)s?",
}
UNIT = re.compile("|".join(rf"(?P<u{i}>\b(?:{w})\b)" for i, w in enumerate(UNIT_WORDS.values())))
RATES = {r"d(ay)?|hari": 1, r"h(ou)?r?|jam": 24, r"s(ec)?": 86400}  # periods in a day


def unit_in(text: str) -> str | None:
    """The unit that some text names, if it names just one."""
    words = unicodedata.normalize("NFKC", text[:300]).lower().replace("_", " ")
    words = re.sub(r"(dd|yy)\W?mm|mm\W?(dd|yy)", "", words)
    found = {list(UNIT_WORDS)[int(str(match.lastgroup)[1:])] for match in UNIT.finditer(words)}
    return found.pop() if len(found) == 1 else None


def rate_in(text: str) -> int:
    """How often the period of a unit such as mm/hour fits in a day; 0 for a plain amount."""
    for period, times in RATES.items():
        if re.search(rf"(mm|in|inch|m|2) ?((/|per )({period})\b|({period})\W*-1)", text.lower()):
            return times
    return 0
