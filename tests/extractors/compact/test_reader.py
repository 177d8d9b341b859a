import shutil
from contextlib import closing
from random import Random

import pytest

from benchmarks.long_sessions import STATEMENTS
from extractors.compact import tags
from extractors.compact.reader import FILE
from extractors.compact.windows import split
from extractors.models import COMPACT, open_reader
from extractors.prompted.form import plain, render
from extractors.reader import ModelUnavailable
from extractors.training.examples import Example
from schemas.reading import Reading

SEARCHES = ["desk lamp", "usb c cable 6ft", "wool blanket", "cast iron pan", "garden hose", "aa batteries"]


def facts(reading):
    return {(fact.key, fact.value) for fact in reading.shopper_facts if fact.confidence == "stated"}


@pytest.mark.parametrize(
    ("session", "part"),
    [
        ("teal desk lamp under $40", "Product desk lamp Color teal Budget under $40"),
        ("Case for my iPhone 15", "Product case Fit iphone 15 Mine Said Own iphone 15"),
        ("i sold my kindle", "Former Own kindle"),
        ("boots for my niece // she takes a 4", "For niece Person niece Said Foot 4"),
        (
            "my son wears a small and my wife a large",
            "Person son Said Wear small Person wife Said Wear large",
        ),
        ("red scarf // green kettle", "Product scarf Color red Product kettle Color green"),
        ("I'm 5'7 and wear a 34c", "Said Height 5'7 Said Bra 34c"),
        ("my ring size is 6.5", "Said Ring 6.5"),
        ("sheets for our king bed", "Said Bed king"),
        (
            "cooler for my tresiba pens, doctor's orders after my kidney transplant",
            "Health kidney transplant",
        ),
    ],
)
def test_each_part_of_the_form_is_filled(compact, session, part):
    assert part in render(*compact.read([session.split(" // ")]))


def test_nine_in_ten_bare_devices_before_their_goods_are_implied(compact):
    devices = ["pixel 8", "iphone 15", "galaxy a54", "ipad mini", "steam deck", "oneplus 11", "gopro hero 11"]
    pairs = [(device, goods) for device in devices for goods in ("case", "charger", "stand", "cover")]
    readings = compact.read([[" ".join(pair)] for pair in pairs])
    missed = [p for p, read in zip(pairs, readings, strict=True) if f"Maybe Own {p[0]}" not in render(read)]
    assert len(missed) < len(pairs) / 10, missed


@pytest.mark.parametrize("message", ["protien powder", "pill shaped mirror", "wirless hedphones"])
def test_typo_or_ordinary_thing_is_not_flagged(compact, message):
    assert compact.read([[message]])[0].sensitive == []


@pytest.mark.parametrize("place", [0, 17, 40, 60])
def test_fact_is_found_anywhere_in_a_long_session(compact, place):
    session = SEARCHES * 10
    session.insert(place, "strap for my garmin fenix 7")
    assert facts(*compact.read([session])) == {("owns", "garmin fenix 7")}


def test_eight_facts_in_one_session_are_all_found(compact):
    statements = dict(list(STATEMENTS.items())[:8])
    assert facts(*compact.read([list(statements)])) == set(statements.values())


def test_fact_is_found_at_the_end_of_the_longest_message(compact):
    rambling = "the parcel came late and the box was wet, which was a shame. " * 64
    assert facts(*compact.read([[f"{rambling}will it fit my nikon z6?"]])) == {("owns", "nikon z6")}


def test_reading_is_the_same_alone_in_any_batch_and_on_any_number_of_threads(compact):
    random = Random(0)
    sessions = [random.choices([*STATEMENTS, *SEARCHES], k=random.choice((1, 2, 20))) for _ in range(20)]
    with closing(open_reader("compact", threads=3)) as threaded:
        assert threaded.read(sessions) == [compact.read([session])[0] for session in sessions]


def test_outputs_are_the_same_to_the_bit_alone_and_in_a_shared_pass(compact):
    words = " ".join(STATEMENTS).split()
    sessions = [[" ".join(words[at : at + 1 + at % 7])] for at in range(len(words))]
    windows = [window for session in sessions for window in compact.vocabulary.windows(split(session))]
    alone = [compact.encode([window])[0].tobytes() for window in windows]
    assert [rows.tobytes() for rows in compact.encode(windows)] == alone


def test_any_text_is_read_and_every_value_was_typed(compact):
    sessions = [
        [],
        [""],
        ["?!"],
        ["İ case for my İphone \ud83d"],
        ["靴" * 4000],
        ["my_dog's\tbed\x00", "'" * 500],
    ]
    readings = compact.read(sessions)
    assert readings[:2] == [Reading(), Reading()]
    for session, reading in zip(sessions, readings, strict=True):
        typed = "\n".join(map(plain, session))
        assert all(value in typed for value in Example((), render(reading)).values())


def test_copy_of_the_folder_is_the_same_model_and_a_closed_one_refuses(compact, tmp_path):
    shutil.copy(COMPACT / FILE, tmp_path)
    reader = open_reader(str(tmp_path))
    assert reader.name == compact.name
    reader.close()
    with pytest.raises(ModelUnavailable, match="closed"):
        reader.read([["hat"]])


@pytest.mark.parametrize("kept", [0, 100, 10_000_000])
def test_file_that_is_cut_short_is_refused_quietly(kept, tmp_path, capfd):
    (tmp_path / FILE).write_bytes((COMPACT / FILE).read_bytes()[:kept])
    with pytest.raises(ModelUnavailable, match="damaged"):
        open_reader(str(tmp_path))
    assert capfd.readouterr() == ("", "")


def test_reader_with_other_tags_is_refused(monkeypatch):
    monkeypatch.setitem(tags.HEADS, "stance", ("stated", "implied"))
    with pytest.raises(ModelUnavailable, match="other tags"):
        open_reader("compact")


def test_shipped_weights_are_under_25_megabytes():
    assert (COMPACT / FILE).stat().st_size < 25_000_000
