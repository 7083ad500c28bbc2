"""Units of rain as files name them: a length such as `inch`, or a rate such as `mm/hr`."""

import re
import unicodedata

MILLIMETRES = {"mm": 1.0, "0.1mm": 0.1, "cm": 10.0, "inch": 25.4, "0.01inch": 0.254, "m": 1000.0}
LENGTH_WORDS = {
    "0.1mm": r"(0[.,]1|1/10|tenths?( of( an?)?)?) ?(mm|mill?imet\w+)|mm ?[x*/] ?10|tenths",
    "0.01inch": r"(0[.,]01|1/100|hundredths( of( an)?)?) ?in(ch(es)?)?",
    "mm": r"mm(p?hr?|d)?|mill?imet\w+|(kg|l)[ /]m-?2",
    "cm": r"cm|[cs]entimet\w+",
    "inch": r"inch(es)?|inci|in(?= ?([])/]|$))",
    "m": r"(?<=[(\[])m(?=[])/ ])|^m\b|(?<= )m$|met(er|re)s?",
}
LENGTH = re.compile(
    "|".join(rf"(?P<u{i}>\b(?:{w})\b)" for i, w in enumerate(LENGTH_WORDS.values()))
)
PERIOD_WORDS = {"day": r"d(ay)?|hari", "hr": r"h(ou)?r?|jam", "s": r"s(ec(ond)?)?"}
PERIODS_A_DAY = {"day": 1, "hr": 24, "s": 86400}


def stated_unit(text: str, usual_length: str = "mm") -> str:
    """The unit that some text names, if it names just one. A rate may leave its length open."""
    words = unicodedata.normalize("NFKC", text[:300]).lower().replace("_", " ").replace("−", "-")
    words = re.sub(r"(dd|yy)\W?mm|mm\W?(dd|yy)|[*^]", "", words)
    lengths = {list(LENGTH_WORDS)[int(str(m.lastgroup)[1:])] for m in LENGTH.finditer(words)}
    length = lengths.pop() if len(lengths) == 1 else ""
    for period, names in PERIOD_WORDS.items():
        after_a_length = rf"(m|in|inch|2) ?(/ ?({names})\b|({names})\W*-1)|\bmm ?p?({names})\b"
        if re.search(rf"{after_a_length}|\bper ({names})\b", words):
            return f"{length or usual_length}/{period}"
    return length


def millimetres_in(unit: str) -> float:
    """The millimetres in one of a length, or in a day at one of a rate."""
    return MILLIMETRES[length_of(unit)] * PERIODS_A_DAY.get(period_of(unit), 1)


def length_of(unit: str) -> str:
    return unit.partition("/")[0]


def period_of(unit: str) -> str:
    return unit.partition("/")[2]
