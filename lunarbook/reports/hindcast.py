"""What the hindcast chapter shows, for a live run and for a stored one alike."""

import pandas as pd

from lunarbook.fair.hindcast import NETWORK_MEAN
from lunarbook.fair.models import SEASON
from lunarbook.figures.fair import skill_by_lead
from lunarbook.forecasting.scores import FALSE_DISCOVERY_RATE
from lunarbook.pages.display import listing, say, show, tabulate
from lunarbook.pages.style import titled
from lunarbook.rain.seasons import SEASONS

DETECTABLE_ERRORS = 3.0  # for 80% power at the 5% level, with about 15 years
HEADINGS = {"calendar": "Calendar", "model": "Model"}


class HindcastReport:
    """Tables, figures and sentences from a hindcast's `scores`, `gaps` and `sizes`."""

    def __init__(self, scores: pd.DataFrame, gaps: pd.DataFrame, sizes: pd.DataFrame) -> None:
        self.scores, self.gaps, self.sizes = scores, gaps.set_index("variant"), sizes
        self.first = scores[(scores["lead"] == 1) & (scores["season"] == "all")]
        self.first = self.first.sort_values("calendar", kind="stable")
        networks = sizes["model"].unique()[:2]
        self.shown = ["ets", "arima", NETWORK_MEAN, *networks, *(networks + SEASON)]

    def first_lead(self) -> None:
        columns = HEADINGS | {"mae": "MAE (mm)", "rmse": "RMSE (mm)", "mbe": "MBE (mm)"}
        columns |= {"mape": "MAPE (%)", "mase": "MASE", "skill": "Skill"}
        counts = self.first.groupby("calendar")[["months", "zero_months"]].first()
        tabulate(
            titled(self.first)[list(columns)].rename(columns=columns),
            f"Scores at lead 1, over {listing(counts['months'])} Gregorian and Hijri months. MAPE "
            f"leaves out {listing(counts['zero_months'])} months of 0 mm. MBE is forecast minus "
            "observed. MASE is MAE over that of repeating the month twelve before.",
            {"MAE (mm)": 1, "RMSE (mm)": 1, "MBE (mm)": 1, "MASE": 2, "Skill": 2},
        )

    def by_lead(self) -> None:
        shown = self.scores[self.scores["model"].isin(self.shown)]
        show(skill_by_lead(shown), "Skill by lead. Above 0, a model beats the smooth annual cycle.")
        tested = self.scores.dropna(subset="q_value")
        found = tested[tested["q_value"] <= FALSE_DISCOVERY_RATE]
        better = found[found["skill"] > 0]
        say(
            "The Diebold-Mariano test, with its small-sample correction, compares each model with",
            f"the reference at each lead. Of {len(tested):,} such tests, with false discoveries",
            f"held to {FALSE_DISCOVERY_RATE:.0%}, **{len(better)} find a model better** and",
            f"{len(found) - len(better)} find one worse.",
            f"The better ones: {listing(better['model'].unique())}." if len(better) else "",
        )

    def by_season(self) -> None:
        rows = titled(self.scores[self.scores["model"].isin(self.shown)]).query("lead == 1")
        table = rows.pivot(index=list(HEADINGS), columns="season", values="skill")
        table = table.reindex(columns=SEASONS).rename_axis(list(HEADINGS.values()))
        tabulate(table, "Skill at lead 1 by season. Each rests on few months, and is noisy.", 2)

    def networks(self) -> None:
        skill = self.first.set_index(list(HEADINGS))["skill"]
        rows = [
            (calendar.capitalize(), model, units, lags, *skill[calendar][[model, model + SEASON]])
            for calendar, model, units, lags in self.sizes[[*HEADINGS, "units", "lags"]].to_numpy()
        ]
        columns = [*HEADINGS.values(), "Units", "Lags", "Skill", "Skill with the season"]
        tabulate(pd.DataFrame(rows, columns=columns), "Each network's size and lead-1 skill.", 2)

    def variants(self) -> None:
        columns = {"gregorian_skill": "Gregorian skill", "hijri_skill": "Hijri skill"}
        columns |= {"gap": "Difference", "low": "From", "high": "To", "verdict": "Verdict"}
        table = self.gaps[list(columns)].rename(columns=columns).rename(str.capitalize)
        tabulate(table.rename_axis("Variant"), "The endpoint and its 95% interval.", 3)
        verdicts, gap = self.gaps["verdict"], self.gaps["gap"]
        detectable = DETECTABLE_ERRORS * float(self.gaps["standard_error"]["primary"])
        changed = verdicts.index[verdicts != verdicts["primary"]]
        say(
            f"The verdict changes with {listing(changed)}." if len(changed) else "",
            "The verdict survives every variant." if not len(changed) else "",
            "" if "Hijri a day later" in gap else "The one-day shift needs daily readings.",
            "Taking away the Hijri series' extra length moves the difference by",
            f"{gap['equal lengths'] - gap['primary']:+z.3f}.",
            f"These years could have shown a difference of about {detectable:.2f}, four times in"
            " five." * (detectable > 0),
        )
