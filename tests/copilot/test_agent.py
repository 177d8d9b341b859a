import gzip
from pathlib import Path

import pytest

import copilot
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Outcome, Shopper, card, draw, play, rows, score
from benchmarks.copilot.starter import Starter

SAMPLE = Path(copilot.__file__).with_name("sample-catalog.jsonl")
PRODUCTS = {row["parent_asin"]: row for row in rows(SAMPLE)}


def test_the_response_has_the_protocols_keys_and_a_reset_forgets(tmp_path):
    path = tmp_path / "catalog.jsonl.gz"
    path.write_bytes(gzip.compress(SAMPLE.read_bytes()))
    agent = copilot.Agent(path)
    agent.reset("s", {"preference_tags": ["fit"], "average_prior_rating": None})
    response = agent.respond("s", "phone case", 1, 10)
    assert set(response) == {"message", "ask_attribute", "recommendations", "usage"}
    assert [set(item) for item in response["recommendations"]] == [{"parent_asin"}] * 10
    agent.respond("s", "not leather", 2, 10)
    agent.reset("s", {})
    assert agent.respond("s", "phone case", 1, 10)["recommendations"] == response["recommendations"]


@pytest.mark.parametrize("shopper", SHOPPERS.values())
def test_the_copilot_finds_more_than_the_starter(shopper):
    sessions = draw(PRODUCTS, 40, seed=1)
    ours = score(play(copilot.Agent(SAMPLE), sessions, PRODUCTS, shopper))
    assert ours.hit_rate >= 0.95
    assert ours.technical > score(play(Starter(PRODUCTS.values()), sessions, PRODUCTS, shopper)).technical


def test_the_simulated_shopper_discloses_its_card_by_type():
    product = {"parent_asin": "p", "title": "Red Silk Scarf", "features": ["- Hand wash."], "price": 20.0}
    assert card(product) == (["silk", "color: red"], ["Hand wash", "budget around $20.0"])
    session = {"sample_id": "s", "scenario_type": "boundary", "ground_truth": {"parent_asin": "p"}}
    shopper = Shopper(session, {"p": product})
    assert [shopper.next(asked, 2) for asked in ("color", "color", "color", "other")] == [
        "I don't have a preference for color; please use your judgment.",
        "For that, what matters is: color: red.",
        "I don't have an additional preference for color.",
        "For that, what matters is: silk; Hand wash.",
    ]


def test_a_hit_and_a_miss_score_as_the_protocol_says():
    assert score([Outcome("buying", 2, 4, []), Outcome("buying", 11, None, [])]).technical == 0.3775
