import numpy as np
import pytest

from shopper_ledger.experiment.estimates import lift, split_p_value


def shoppers(rng, gain, count=200):
    """Shoppers differ much in how often they search and click, so their searches are far from independent."""
    searches = rng.geometric(0.1, count)
    clicks = rng.binomial(searches, rng.beta(0.5, 1, count) * 0.9 + gain)
    return list(zip(clicks.tolist(), searches.tolist(), strict=True))


@pytest.mark.parametrize("gain", [0, 0.06])
def test_intervals_hold_the_true_lift_19_times_in_20(gain):
    rng = np.random.default_rng(0)
    lifts = [lift(shoppers(rng, 0), shoppers(rng, gain)) for _ in range(600)]
    absolute = [found.interval[0] < gain < found.interval[1] for found in lifts]
    relative = [found.relative_interval[0] < gain / 0.3 < found.relative_interval[1] for found in lifts]
    assert [np.mean(absolute), np.mean(relative)] == pytest.approx([0.95, 0.95], abs=0.025)


def test_one_bot_that_clicks_everything_is_no_proof():
    people = [(n % 2, 2) for n in range(200)]
    assert lift(people, [*people, (50_000, 50_000)]).interval[0] < 0


def test_arm_without_a_click_has_a_difference_and_no_ratio():
    found = lift([(0, 1)] * 4, [(1, 1), (0, 1)] * 2)
    assert (found.difference, found.relative) == (0.5, None)


def test_split_p_value_is_close_to_the_exact_binomial_one():
    assert split_p_value(40, 60, 0.5) == pytest.approx(0.0569, abs=0.001)
    assert split_p_value(900, 100, 0.1) == 1
