import json
import random

import pytest
from click.testing import CliRunner

from copilot.memory.exposures import Exposure
from copilot.memory.rollout import Rollout
from shopper_ledger.cli import main


def simulate(click_gain=0.0, save_gain=0.0, shoppers=600, mode="50%"):
    """Memory has a hint for half of the searches, and changes only those."""
    rng, rollout = random.Random(1), Rollout.parse(mode)
    exposures, outcomes = [], []
    for shopper in map(str, range(shoppers)):
        arm, keenness = rollout.arm(shopper), rng.uniform(0.2, 0.5)
        for number in range(rng.randint(1, 6)):
            query_id, has_hint = f"q{shopper}-{number}", rng.random() < 0.5
            exposure = Exposure(
                query_id=query_id, shopper=shopper, arm=arm, has_hint=has_hint, share=rollout.share
            )
            exposures.append(exposure.model_dump())
            for kind, gain in (("click", click_gain), ("save", save_gain)):
                if rng.random() < keenness + gain * (has_hint and arm == "on"):
                    outcomes.append({"queryId": query_id, "type": kind})
    return exposures, outcomes


@pytest.fixture
def run(tmp_path):
    def invoke(exposures, outcomes, *flags):
        paths = [tmp_path / "exposures", tmp_path / "outcomes"]
        for path, rows in zip(paths, (exposures, outcomes), strict=True):
            path.write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)), "utf-8")
        return CliRunner().invoke(main, ["experiment", *map(str, paths), *flags], catch_exceptions=False)

    return invoke


@pytest.fixture
def report(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)


@pytest.mark.parametrize(("gain", "verdict"), [(0.2, "helps"), (0, "no_clear_difference"), (-0.2, "harms")])
def test_known_lift_is_found_undiluted(report, gain, verdict):
    found = report(*simulate(gain))
    low, high = found["clicks"]["interval"]
    assert gain - 0.13 < low < gain < high < gain + 0.13
    assert found["verdict"] == verdict


def test_ubi_outcome_that_no_search_led_to_is_counted_and_left_out(report):
    exposures, outcomes = simulate()
    extra = [{"action_name": "click"}, {"action_name": "click", "query_id": None}]
    expected = report(exposures, outcomes) | {"leftOut": {"outcomes with no queryId": 2}}
    assert report(exposures, outcomes + extra) == expected


def test_fall_in_saves_vetoes_a_rise_in_clicks(run):
    output = run(*simulate(0.2, -0.2)).stdout
    assert "Split: sound" in output
    assert "Verdict: Memory harms: saves fell" in output


def test_redelivered_rows_and_a_spreadsheets_csv_change_nothing(report):
    exposures, outcomes = simulate(0.2)
    csv = "\ufeffOutcomes\r\nQuery ID;Type\r\n" + "".join(
        f"{o['queryId']};{o['type'].title()}\r\n" for o in outcomes * 2
    )
    assert report(exposures * 2, csv) == report(exposures, outcomes)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: [r for r in rows if r["arm"] == "on" or int(r["shopper"]) % 2], "do not fit the share"),
        (
            lambda rows: [r | {"hasHint": r["hasHint"] and r["arm"] == "on"} for r in rows],
            "log hasHint alike",
        ),
        (lambda rows: [*rows, rows[0] | {"queryId": "x", "share": 0.9}], "share changed"),
        (
            lambda rows: [*rows, *(rows[0] | {"queryId": arm, "arm": arm} for arm in ("on", "control"))],
            "both arms",
        ),
    ],
)
def test_broken_split_gives_its_cause_and_no_lift(report, damage, cause):
    exposures, outcomes = simulate(0.2)
    found = report(damage(exposures), outcomes)
    assert (found["verdict"], found["clicks"]) == ("broken_split", None)
    assert cause in found["advice"]


def test_logs_without_a_share_are_checked_against_the_flag(report):
    exposures, outcomes = simulate(mode="20%")
    exposures = [row | {"share": None} for row in exposures]
    assert report(exposures, outcomes)["verdict"] == "broken_split"
    assert report(exposures, outcomes, "--share", "20%")["split"]["fault"] is None


@pytest.mark.parametrize(
    ("mode", "verdict"), [("50%", "too_little_data"), ("shadow", "no_experiment"), ("on", "no_experiment")]
)
def test_logs_that_cannot_decide_say_so(report, mode, verdict):
    assert report(*simulate(0.2, shoppers=60, mode=mode))["verdict"] == verdict


def test_rows_that_are_left_out_are_counted(report):
    exposures, outcomes = simulate(shoppers=10)
    extra = [{"queryId": "lost", "type": "click"}, {"queryId": "q0-0", "type": "hover"}]
    assert report(exposures, outcomes + extra)["leftOut"] == {
        "outcomes with no exposure": 1,
        "outcomes of other types (hover)": 1,
    }


def test_unusable_logs_are_refused_with_the_cause(run):
    exposures, outcomes = simulate(shoppers=10)
    for arguments, cause in [
        ((outcomes, exposures), "line 1: shopper: Field required"),
        ((exposures, [{"queryId": "other", "type": "click"}]), "has the queryId of an exposure"),
        ((exposures, [{"queryId": "q0-0", "type": kind} for kind in ("save", "clicked")]), "file: clicked"),
        ((exposures, ""), "is empty"),
        (([*exposures, exposures[0] | {"shopper": "other"}], outcomes), "repeats a queryId"),
        ((exposures, outcomes, "--share", "50"), "must be a share"),
    ]:
        result = run(*arguments)
        assert result.exit_code != 0
        assert cause in result.stderr
