import re
from random import Random

import pytest

from extractors.prompted.form import parse, render
from extractors.training.examples import Example
from extractors.training.templates import Template, load_slots, load_templates

SLOTS = load_slots()


def fill(line, seed=0):
    return Template("test", line).fill(SLOTS, Random(seed))


def test_every_template_gives_a_canonical_reply_of_typed_values():
    random = Random(0)
    templates = load_templates()
    assert len(templates) > 2000
    for template in templates:
        for _ in range(4):
            example = template.fill(SLOTS, random)
            assert render(parse(example.reply)) == example.reply, template
            assert example.messages and not example.untyped(), template
            assert not re.search(r"\{[a-z_]+\d?\}|\([^()]*\|", " ".join(example.messages)), template


@pytest.mark.parametrize("seed", range(20))
def test_slot_keeps_its_value_and_a_numbered_one_differs(seed):
    first, again, other = fill("{skin} // {skin} // {skin2} =>", seed).messages
    assert first == again != other


def test_accessory_suits_its_device():
    slots = {"device": ["kindle => cover", "keurig => (pods|descaler)"]}
    drawn = {
        Template("test", "{acc} {device} =>").fill(slots, Random(seed)).messages[0] for seed in range(50)
    }
    assert drawn == {"cover kindle", "pods keurig", "descaler keurig"}


def test_empty_alternative_leaves_no_gap():
    assert {fill("a (big|) mug (now|), ok =>", seed).messages[0] for seed in range(40)} == {
        "a big mug now, ok",
        "a big mug, ok",
        "a mug now, ok",
        "a mug, ok",
    }


def test_possessive_without_an_apostrophe_is_copied_as_typed():
    assert fill("my wifes pixel => Person wife Said Own pixel").reply == " Person wifes Said Own pixel"


def test_value_inside_another_word_is_untyped():
    assert Example(("Women JEANS 34",), " Product jeans Feature men Size 4").untyped() == ["men", "4"]
