import re

import pytest

from extractors.prompted.form import parse
from extractors.training import real
from extractors.training.examples import Example
from extractors.training.joining import can_follow
from extractors.training.lessons import lesson
from extractors.training.templates import FOLDER, read_lines
from tests.extractors.training.marks import reply_of


def taught(line):
    session, _, reply = line.partition(" =>")
    return lesson(Example(tuple(session.split(" // ")), reply))


@pytest.mark.parametrize(
    "line",
    [
        "Lens hood for my Pentax K-70 => Product lens hood Fit pentax k-70 Mine Said Own pentax k-70",
        "maroon cardigan, not beige // none is maroon => Product cardigan Color maroon Avoid beige Again",
        "hat // scarf // the hat in red => Product hat Color red Product scarf",
        "cups for a 14 month old => Product cups For 14 month old Person 14 month old Said Age 14 month old",
        "my son and my aunt // he takes a 4, i a 9 => Said Foot 9 Person son Said Foot 4 Person aunt",
        "toddler boots => Product boots For toddler",
        "sold my vespa, have psoriasis => Former Own vespa Health psoriasis",
        f"hat for my son // {'ok // ' * 90}he takes a 4 => Product hat For son Person son Said Foot 4",
    ],
    ids=lambda line: line[:20],
)
def test_reading_survives_the_way_to_tags_and_back(line):
    session, _, reply = line.partition(" => ")
    assert reply_of(taught(line), *session.split(" // ")) == reply


def test_value_typed_twice_is_taught_where_it_is_said_and_left_open_elsewhere():
    marks = taught("the m was tight, i'm usually an m => Said Wear m")
    assert [mark.classes.get("fact") for mark in marks if mark.text == "m"] == [None, "", "clothingSize"]


@pytest.mark.parametrize(
    ("second", "joins"),
    [
        ("cover for my kobo => Product cover Said Own kobo", True),
        ("clogs size 7 => Product clogs Size 7 Maybe Foot 7", False),
        ("i'm paleo => Said Diet paleo", False),
    ],
)
def test_sessions_are_not_joined_where_one_could_change_the_other(second, joins):
    first = taught("i'm vegan, boots for my aunt => Product boots For aunt Said Diet vegan Person aunt")
    assert can_follow(first, taught(second)) is joins


def test_shipped_labels_hold_no_text_and_each_is_a_reading():
    lines = read_lines(FOLDER / "labels.tsv")
    assert len(lines) >= 4000
    for line in lines:
        assert re.fullmatch(r"[0-9a-f]{16}(\s([A-Z][a-z]+|\d+:\d+))*", line)
        parse(line[16:])


def test_label_finds_its_message_however_that_is_spaced(tmp_path, monkeypatch):
    (tmp_path / "labels.tsv").write_text(f"{real.digest('my oboe')}\tSaid Own 3:7\n{real.digest('hi')}\n")
    monkeypatch.setattr(real, "FOLDER", tmp_path)
    assert real.labelled(["My  Oboe ", "unlabelled"]) == [Example(("my oboe",), " Said Own oboe")]
