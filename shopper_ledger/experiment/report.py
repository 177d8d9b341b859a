"""From joined logs to the lift, the check of the split and the verdict."""

from collections import defaultdict
from typing import Literal

from schemas.base import Shape
from shopper_ledger.experiment.estimates import Lift, Tally, lift, split_p_value
from shopper_ledger.experiment.logs import Logs, Search

FEWEST_SHOPPERS = 50
"""In each arm. With fewer, the intervals are too narrow."""
SPLIT_ALARM = 0.001

Verdict = Literal["helps", "harms", "no_clear_difference", "too_little_data", "broken_split", "no_experiment"]
_ByShopper = dict[str, list[Search]]


class ArmSize(Shape):
    """Eligible searches are those for which memory had a hint, and eligible shoppers made one."""

    shoppers: int
    searches: int
    eligible_shoppers: int
    eligible_searches: int


class Split(Shape):
    """`fault` is absent where the split is sound."""

    expected_share: float
    observed_share: float
    p_value: float | None
    fault: str | None


class Report(Shape):
    """`clicks` and `saves` are of eligible searches, and absent where no fair comparison can be made."""

    verdict: Verdict
    advice: str
    arms: dict[str, ArmSize]
    split: Split | None = None
    clicks: Lift | None = None
    saves: Lift | None = None
    left_out: dict[str, int]


def summarize(logs: Logs, share: float | None = None) -> Report:
    """The expected `share` defaults to the one in the exposures, and to a half where they have none."""
    arms: dict[str, _ByShopper] = defaultdict(lambda: defaultdict(list))
    for search in logs.searches.values():
        arms[search.arm][search.shopper].append(search)
    sizes = {arm: _size(shoppers) for arm, shoppers in sorted(arms.items())}
    split = clicks = saves = None
    if "control" in arms or "on" in arms:
        expected = share or max(logs.shares, default=0.5)
        if 0 < expected < 1 or len(logs.shares) > 1:
            split = _split(arms["control"], arms["on"], expected, changed=len(logs.shares) > 1)
    control, on = _eligible(arms["control"]), _eligible(arms["on"])
    if split and not split.fault and min(len(control), len(on)) >= FEWEST_SHOPPERS:
        clicks, saves = (lift(_tallies(control, name), _tallies(on, name)) for name in ("clicked", "saved"))
    verdict, advice = _verdict(split, clicks, saves)
    return Report(
        verdict=verdict,
        advice=advice,
        arms=sizes,
        split=split,
        clicks=clicks,
        saves=saves,
        left_out=logs.left_out,
    )


def _eligible(shoppers: _ByShopper) -> list[list[Search]]:
    """Memory cannot have changed the other searches, so they would only water the lift down."""
    return [hinted for own in shoppers.values() if (hinted := [search for search in own if search.has_hint])]


def _size(shoppers: _ByShopper) -> ArmSize:
    eligible = _eligible(shoppers)
    return ArmSize(
        shoppers=len(shoppers),
        searches=sum(map(len, shoppers.values())),
        eligible_shoppers=len(eligible),
        eligible_searches=sum(map(len, eligible)),
    )


def _tallies(shoppers: list[list[Search]], outcome: str) -> list[Tally]:
    return [(sum(getattr(search, outcome) for search in own), len(own)) for own in shoppers]


def _split(control: _ByShopper, on: _ByShopper, share: float, *, changed: bool) -> Split:
    p_value = fault = None
    if changed:
        fault = "The share changed within these logs. Analyse one share's period at a time."
    elif both := len(control.keys() & on.keys()):
        fault = f"Some shoppers ({both:,}) are in both arms. Give every server the same --memory."
    elif (p_value := split_p_value(len(control), len(on), share)) < SPLIT_ALARM:
        fault = "The arms' sizes do not fit the share. Look for lost exposures, or give the right --share."
    elif split_p_value(len(_eligible(control)), len(_eligible(on)), share) < SPLIT_ALARM:
        fault = "Eligible shoppers are not split as all shoppers are. Both arms must log hasHint alike."
    return Split(
        expected_share=share, observed_share=len(on) / (len(control) + len(on)), p_value=p_value, fault=fault
    )


def _verdict(split: Split | None, clicks: Lift | None, saves: Lift | None) -> tuple[Verdict, str]:
    """Clicks decide and saves can veto. With two ways to win, chance would win twice as often."""
    if split is None:
        return "no_experiment", "There are no two arms to compare. Serve with a share, as in --memory 50%."
    if split.fault:
        return "broken_split", f"Do not trust this experiment. {split.fault}"
    if clicks is None or saves is None:
        return "too_little_data", f"Too little data: each arm needs {FEWEST_SHOPPERS} eligible shoppers."
    if fallen := [name for name, found in (("clicks", clicks), ("saves", saves)) if found.interval[1] < 0]:
        return "harms", f"Memory harms: {' and '.join(fallen)} fell. Switch it off."
    if clicks.interval[0] > 0:
        return "helps", "Memory helps: clicks rose, and saves did not clearly fall. Switch it on."
    low, high = (100 * end for end in clicks.interval)
    return "no_clear_difference", (
        f"No clear difference: clicks changed by between {low:+.1f} and {high:+.1f} points. "
        "Leave memory off, or run a larger experiment."
    )
