from datetime import UTC, datetime

import pytest

from shopper_ledger.feeds.times import AmbiguousDate, read_time


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-10-21T17:10:00Z",
        "2026-10-21 17:10",
        "2026-10-21 17:10:00.000000 UTC",
        "2026-10-21 19:10:00+02",
        "2026/10/21 17:10",
        "21/10/2026 17:10",
        "21.10.2026 17:10:00",
        "10/21/2026 5:10 PM",
        "21-Oct-2026 17:10",
        "Wed, 21 Oct 2026 17:10:00 GMT",
        "Wed Oct 21 2026 19:10:00 GMT+0200 (Central European Summer Time)",
        "20261021171000",
        "1792602600",
        1792602600000000,
    ],
)
def test_spellings_of_one_time_agree(spelling):
    assert read_time(spelling, None) == datetime(2026, 10, 21, 17, 10, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["03/04/2026 10:00", "3.4.2026", "10:00 03-04-2026", "21/10/26"])
def test_day_and_month_that_could_be_swapped_are_not_guessed(spelling):
    with pytest.raises(AmbiguousDate):
        read_time(spelling, None)


def test_stated_order_settles_a_date_and_refuses_one_against_it():
    assert [read_time("03/04/26", order).month for order in ("dmy", "mdy")] == [4, 3]
    with pytest.raises(ValueError, match="no date in the order dmy"):
        read_time("10/21/2026", "dmy")


@pytest.mark.parametrize(
    "spelling",
    ["03 04 2026", "46316.7", "1.79E+12", "21 Oct 17:10", "17:10", "2026-10-21 17:10 CST", "soon", True],
)
def test_time_that_would_need_a_guess_is_refused_without_its_value(spelling):
    with pytest.raises(ValueError) as error:
        read_time(spelling, None)
    assert str(error.value).startswith(("is not a time", "lacks its"))
