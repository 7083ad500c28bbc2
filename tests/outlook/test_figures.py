import io

import matplotlib.pyplot as plt
import pytest

from lunarbook.figures import outlook as figures
from lunarbook.outlook import make_outlook
from lunarbook.outlook.verification import past_outlooks
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station, daily_record


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_a_short_record_with_no_rain_can_be_drawn(made_up_rain):
    record = daily_record(0 * made_up_rain(years=9))
    past = past_outlooks(record, to_months(record, "hijri"), None)
    fan = figures.fan(make_outlook(Station("Dune", record), "hijri", None))
    assert any(label.get_text().startswith("Ramadan") for label in fan.axes[0].get_xticklabels())
    for figure in (
        fan,
        figures.scores_by_lead(past.scores()),
        figures.reliability(past.reliability()),
    ):
        figure.savefig(io.BytesIO(), format="raw", dpi=30)
        plt.close(figure)
