from random import Random

from extractors.training.examples import Example
from extractors.training.packing import INTENT_WEIGHT, ROW, Encoded, batches, encode

EXAMPLE = Example(("Mug", "red"), " Product mug Person al")


def lessons(lengths):
    return [
        Encoded([1000 * number + at for at in range(length - 2)], [-3 * number, -3 * number - 1, 2], EXAMPLE)
        for number, length in enumerate(lengths, 1)
    ]


def test_sequence_is_start_session_end_then_reply_and_end():
    encoded = encode(EXAMPLE, lambda text: list(text.encode()), 1, 2)
    assert (bytes(encoded.prompt), bytes(encoded.reply)) == (b"\1 mug\n red\n\2", b" Product mug Person al\2")
    assert next(batches([encoded])).weights == [INTENT_WEIGHT] * len(" Product mug") + [1] * 11


def test_each_lesson_is_packed_once_with_each_target_after_its_context():
    random = Random(0)
    given = lessons([random.randint(6, 50) for _ in range(300)] + [5 * ROW])
    packed = list(batches(given))
    assert sorted(id(lesson) for batch in packed for lesson in batch.lessons) == sorted(map(id, given))
    for batch in packed:
        assert len({len(row) for row in batch.tokens}) == 1
        tokens = [token for row in batch.tokens for token in row]
        before = [token for lesson in batch.lessons for token in (lesson.prompt[-1], *lesson.reply[:-1])]
        assert [tokens[place] for place in batch.places] == before
        assert batch.targets == [token for lesson in batch.lessons for token in lesson.reply]


def test_little_is_spent_on_padding():
    random = Random(0)
    packed = batches(lessons([random.randint(6, 50) for _ in range(1000)]))
    owners = [owner for batch in packed for row in batch.owners for owner in row]
    assert owners.count(-1) < 0.03 * len(owners)
