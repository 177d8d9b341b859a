from itertools import islice

from extractors.prompted.form import parse, render
from extractors.training.examples import Example
from extractors.training.generator import Generator, join
from extractors.training.queryner import Query


def draw(generator, count):
    return list(islice(generator, count))


def test_every_lesson_parses_and_holds_only_typed_values():
    lessons = draw(Generator(0), 1500)
    assert all(render(parse(lesson.reply)) == lesson.reply and not lesson.untyped() for lesson in lessons)
    assert len({lesson.messages for lesson in lessons}) > 1300
    assert max(len(lesson.messages) for lesson in lessons) >= 6


def test_seed_decides_the_lessons():
    assert draw(Generator(1), 50) == draw(Generator(1), 50) != draw(Generator(2), 50)


def test_own_sessions_take_their_share_unchanged():
    own = Example(("Reeds for my OBOE",), " Product reeds Fit oboe Mine Said Own oboe")
    assert 100 < draw(Generator(0, own=[own]), 500).count(own) < 200


def test_excluded_message_is_in_no_lesson_however_it_is_dressed():
    query = Query(split="train", tokens=["zorb", "pump"], labels=["B-creator", "B-core_product_type"])
    own = Example(("hello", "Medlar paste!"), " Product medlar paste")

    def text(excluded):
        lessons = draw(Generator(0, [query], [own], excluded), 600)
        return " ".join(message.lower() for lesson in lessons for message in lesson.messages)

    assert "zorb" in text([]) and "medlar" in text([])
    remaining = text(["Zorb  pump", "medlar paste"])
    assert "zorb" not in remaining and "medlar" not in remaining


def test_mastered_templates_give_way_to_misread_ones():
    def share(generator):
        return sum(lesson.template is not None and lesson.template < 200 for lesson in draw(generator, 500))

    taught = Generator(0)
    for template in range(200, 2000):
        for _ in range(4):
            taught.report(template, 0.0)
    assert share(taught) > 2 * share(Generator(0))


def test_joined_sessions_keep_the_order_of_the_form():
    first = Example(("mug for my aunt",), " Product mug For aunt Person aunt")
    second = Example(("cover for my kobo",), " Product cover Fit kobo Mine Said Own kobo")
    assert join(first, second).reply == (
        " Product mug For aunt Product cover Fit kobo Mine Said Own kobo Person aunt"
    )


def test_sessions_are_not_joined_where_the_second_may_be_about_the_first():
    first = Example(("boots for my aunt",), " Product boots For aunt Person aunt")
    assert join(first, Example(("clogs size 7",), " Product clogs Size 7 Maybe Foot 7")) is None
    assert join(first, Example(("i wear a 9",), " Said Foot 9")) is None
