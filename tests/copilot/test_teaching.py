from itertools import islice

from click.testing import CliRunner

from benchmarks.copilot import reading
from benchmarks.copilot.people import DEVELOPMENT
from copilot.understanding.teaching.examples import Examples
from copilot.understanding.teaching.material import Material, keywords
from extractors.compact.tags import ACTS, ROLES


def test_lessons_cover_every_role_and_act():
    some = list(islice(Examples(Material(["table"], ["20 inch rims"]), seed=3), 3_000))
    assert {mark.classes["role"] for lesson in some for mark in lesson} == set(ROLES)
    assert all(any(lesson[0].classes[f"act {act}"] == "yes" for lesson in some) for act in ACTS)


def test_a_query_that_refuses_something_is_not_taught_as_wanted():
    queries = ["20 inch rims", "mug without a lid", "mug under $5", ""]
    assert list(keywords(queries)) == [["0", "inch", "rims"]]


def test_most_messages_in_wording_that_it_was_not_trained_on_are_understood():
    table = CliRunner().invoke(reading.main, [str(DEVELOPMENT)], catch_exceptions=False).output
    shares = [int(row.split("|")[3].strip(" %")) for row in table.splitlines()[2:]]
    assert len(shares) == 7
    assert min(shares) >= 85
