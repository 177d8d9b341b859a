import json
from importlib.resources import files

import pytest

from copilot.memory.rollout import Rollout, bucket

VECTORS = json.loads((files("copilot.memory") / "vectors/arms.json").read_text("utf-8"))


@pytest.mark.parametrize("case", VECTORS, ids=lambda case: case["shopperId"])
def test_shopper_gets_the_arm_of_the_published_vector(case):
    assert bucket(case["shopperId"]) == case["bucket"]
    assert {share: Rollout.parse(share).arm(case["shopperId"]) for share in case["arms"]} == case["arms"]


def test_a_larger_share_keeps_everyone_who_was_on():
    small, large = (
        {n for n in range(5_000) if rollout.arm(str(n)) == "on"}
        for rollout in map(Rollout.parse, ("10%", "0.5"))
    )
    assert small < large
    assert (len(small), len(large)) == (pytest.approx(500, abs=70), pytest.approx(2_500, abs=110))


@pytest.mark.parametrize(
    ("text", "share"), [("ON", 1), ("0", 0), (".25", 0.25), ("0.5 %", 0.005), ("100%", 1)]
)
def test_share_is_read_as_typed(text, share):
    assert Rollout.parse(text).share == share


@pytest.mark.parametrize("text", ["", "yes", "1", "10", "1.5", "101%", "-0.1", "nan", "0.00001"])
def test_unclear_mode_is_refused(text):
    with pytest.raises(ValueError, match="must be off, shadow, on"):
        Rollout.parse(text)
