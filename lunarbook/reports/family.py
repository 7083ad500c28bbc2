"""The results that the LSTM and GRU chapters both show."""

from functools import partial

import pandas as pd

from lunarbook.figures import paper as figures
from lunarbook.networks.design import title
from lunarbook.pages.chapter import Chapter
from lunarbook.pages.display import listing, say, show
from lunarbook.paper.protocol import LENGTHS, mape_by_calendar, paper_scores
from lunarbook.rain.calendars import COMPARED

FLAT_PERCENT = 10


class FamilyReport:
    """Figures and sentences on four networks of one cell type."""

    def __init__(self, chapter: Chapter, forecasts: pd.DataFrame, curves: pd.DataFrame) -> None:
        self.chapter = chapter
        named = partial(title, depth=chapter.settings.depth)
        self.all_scores = paper_scores(forecasts)
        tests = self.all_scores.query("model != 'mean' and mode != 'training'")
        self.scores = tests.assign(model=tests["model"].map(named))
        longest = f"length == {max(LENGTHS)}"
        plain = forecasts["model"].iloc[0]
        self.family = named(plain)
        self.forecasts = forecasts[forecasts["model"] == plain].query(longest)
        self.curves = curves.query(longest).assign(model=lambda rows: rows["model"].map(named))
        self.seeds = self.scores["seed"].nunique()

    def learning(self) -> None:
        caption = f"Learning curves at length {max(LENGTHS)}, one line for each calendar and seed."
        show(figures.learning_curves(self.curves), caption)
        runs = self.curves.groupby(["model", "calendar", "seed"])["loss"]
        share = runs.agg(lambda loss: 100 - 100 * loss.iloc[-1] / loss.iloc[3 * len(loss) // 4])
        outcome = "The curves have flattened."
        if self.chapter.settings.effort == "quick":
            outcome = "Training was cut short, so this may be only a first plateau."
        elif abs(share.median()) >= FLAT_PERCENT:
            outcome = "The curves have not settled: raise `epochs`."
        say(
            "In the median run, the last quarter of training lowers the loss by",
            f"{share.median():z.0f}%. {outcome}",
        )

    def against_observed(self) -> None:
        show(
            figures.against_observed(self.forecasts),
            f"The plain {self.family} on the last {max(LENGTHS)} months at "
            f"{self.chapter.station.name}. Lines are means over seeds, and bands their range.",
        )

    def calendars(self, number: int) -> None:
        show(
            figures.calendars_by_network(self.scores),
            f"Our Figure {number}: test MAPE of the {self.family} family in both calendars. "
            f"Bands span the seeds ({self.seeds}).",
        )
        longest = self.scores[self.scores["length"] == max(LENGTHS)].groupby("calendar")
        zeros = longest["zero_months"].first()
        say(
            f"MAPE leaves out months of 0 mm: {zeros['gregorian']} Gregorian and {zeros['hijri']}",
            f"Hijri months of the last {max(LENGTHS)}.",
            "A test with no other months has no point." if self.scores["mape"].hasnans else "",
        )

    def networks(self, calendar: str, number: int) -> None:
        show(
            figures.networks_in_calendar(self.scores[self.scores["calendar"] == calendar]),
            f"Our Figure {number}: the four {self.family} networks in the "
            f"{calendar.capitalize()} calendar. Bands span the seeds ({self.seeds}).",
        )

    def answer(self) -> None:
        def lunar_wins(scores: pd.DataFrame, mode: str) -> str:
            mape = mape_by_calendar(scores, ["length"], mode).reindex(columns=COMPARED)
            lengths = mape.index[mape["hijri"] < mape["gregorian"]]
            if len(lengths) in (0, len(LENGTHS)):
                return "every length" if len(lengths) else "no length"
            return f"length{'s' * (len(lengths) > 1)} {listing(lengths)}"

        constant = self.all_scores[self.all_scores["model"] == "mean"]
        say(
            f"At {self.chapter.name}, under the paper's protocol, the {self.family} family has a",
            f"lower mean MAPE in Hijri months at **{lunar_wins(self.scores, 'one-step')}** for",
            f"one-step forecasts, and at {lunar_wins(self.scores, 'recursive')} for recursive",
            "ones. The training mean, which is no model at all, favours Hijri months at",
            f"{lunar_wins(constant, 'one-step')}.",
        )
