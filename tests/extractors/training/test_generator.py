from itertools import islice

from extractors.training.examples import Example
from extractors.training.generator import Generator
from extractors.training.queryner import Query
from tests.extractors.training.marks import text_of


def draw(generator, count):
    return list(islice(generator, count))


def texts(generator, count):
    return [text_of(lesson) for lesson in draw(generator, count)]


def query(text, split="train"):
    return Query(split=split, tokens=text.split(), labels=["B-creator", "B-core_product_type"])


def test_lessons_vary_and_some_are_long_with_many_facts():
    lessons = draw(Generator(0), 1500)
    assert len(set(map(text_of, lessons))) > 1300
    assert max(sum(mark.opens_message for mark in lesson) for lesson in lessons) >= 8
    assert max(sum(mark.classes.get("fact_begins") == "yes" for mark in lesson) for lesson in lessons) >= 5


def test_seed_decides_the_lessons():
    assert texts(Generator(1), 50) == texts(Generator(1), 50) != texts(Generator(2), 50)


def test_own_sessions_take_their_share_unchanged():
    own = Example(("Reeds for my OBOE",), " Product reeds Fit oboe Mine Said Own oboe")
    assert 100 < texts(Generator(0, own=[own]), 500).count("reeds for my oboe") < 200


def test_excluded_message_is_in_no_lesson_however_it_is_dressed():
    own, real = Example(("hello", "Medlar paste!"), " Product medlar paste"), Example(("so very quaint",), "")

    def found(excluded):
        text = " ".join(texts(Generator(0, [query("zorb pump")], [real], [own], excluded), 600))
        return [word for word in ("zorb", "medlar", "quaint") if word in text]

    assert found([]) == ["zorb", "medlar", "quaint"]
    assert found(["Zorb  pump", "medlar paste", "So very quaint."]) == []


def test_query_of_another_split_is_in_no_lesson_even_with_a_label_of_ours():
    queries = [query("zorb pump", "test"), query("medlar paste", "dev")]
    text = " ".join(texts(Generator(0, queries, [Example(("zorb pump",), " Product pump")]), 600))
    assert "zorb" not in text and "medlar" not in text


def test_mastered_templates_give_way_to_misread_ones():
    def share(generator):
        return sum(lesson[0].template < 200 for lesson in draw(generator, 500))

    taught = Generator(0)
    for template in range(200, 2000):
        for _ in range(4):
            taught.report(template, 0.0)
    assert share(taught) > 1.5 * share(Generator(0))
