import re
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.prompted import form, prompt
from extractors.prompted.engine import Model
from extractors.prompted.grammar import Grammar, Reply


@pytest.fixture(scope="module", params=["whole words", "bytes"])
def model(request, tiny_gguf, instruct_gguf):
    model = Model(tiny_gguf if request.param == "bytes" else instruct_gguf, 0)
    yield model
    model.close()


def started(model, session, text):
    """The reply after `text`, or None where the grammar forbids it."""
    reply = Reply(Grammar(model, [model.last_token]), session)
    for token in model.encode(text):
        if token not in reply.options():
            return None
        reply.take(token)
    return reply


def allows(model, session, text):
    reply = started(model, session, text)
    return reply is not None and model.last_token in reply.options()


@pytest.mark.parametrize(
    ("message", "value"),
    [
        ("Dress (RED)", "red"),
        ("black/white tee", "white"),
        ("socks,shoes", "shoes"),
        ("my wife's Pixel 8", "wife"),
        ("my wife’s Pixel 8", "pixel 8"),
        ("size:9.5, wide", "9.5"),
        ("boots under $50!", "under $50"),
        ("boots $50", "$50"),
        ('sleeve 15" grey', '15"'),
        ("¿botas para mi NIÑA?", "botas para mi niña"),
        ("чехол для айфона", "айфона"),
        ("赤い 靴", "靴"),
        ("🎁gift🎁", "gift"),
        ("desk \n\t lamp", "desk lamp"),
    ],
)
def test_typed_span_can_be_a_value(model, message, value):
    assert allows(model, ["first message", message], f" Product {value}")


@pytest.mark.parametrize(
    ("message", "value"),
    [('sleeve 15", grey', '15"'), ("galaxy s24+, blue", "s24+"), ("off by 50%.", "50%")],
)
def test_value_can_end_inside_a_token_that_merges_punctuation(instruct_gguf, message, value):
    with closing(Model(instruct_gguf, 0)) as model:
        whole, own = model.encode(f" {message[message.index(value) :]}"), model.encode(f" {value}")
        assert whole[: len(own)] != own
        assert allows(model, [message], f" Product {value}")


@pytest.mark.parametrize("value", ["men", "4", "3", "women 34", "jeans,", "34 blue", "boots", "-"])
def test_anything_but_a_span_on_word_boundaries_is_refused(model, value):
    assert not allows(model, ["women jeans, - size 34", "blue"], f" Product {value}")


@pytest.mark.parametrize(("session", "reading"), prompt.EXAMPLES)
def test_each_example_of_the_prompt_can_be_written(model, session, reading):
    reply = started(model, session, form.render(reading))
    reply.take(model.last_token)
    assert reply.done
    assert form.parse(reply.text) == reading


@pytest.mark.parametrize(
    "text",
    [
        " Color red",
        " Product",
        " Said",
        " Own red",
        " Product hat Mine For red",
        " Said Own hat Product hat",
        " Health red Person hat",
    ],
)
def test_tag_out_of_place_is_refused(model, text):
    assert not allows(model, ["red hat"], text)


@pytest.mark.parametrize(
    ("start", "loop", "rest"),
    [
        ("", " Product hat Color red", " Said Own hat"),
        (" Product hat", " Color red", " Product red Color red"),
        ("", " Said Own hat", " Person red Said Own hat"),
        ("", " Person hat", " Health red"),
        ("", " Health hat", " Money red"),
    ],
)
def test_loop_is_stopped_and_the_rest_of_the_form_stays_open(model, start, loop, rest):
    most = max(count for count in range(1, 9) if allows(model, ["red hat"], start + loop * count))
    assert most <= 3
    assert allows(model, ["red hat"], start + loop * most + rest)


def test_one_product_can_be_for_three_people(model):
    text = " Product socks Mine Product socks For dad Product socks For son"
    assert allows(model, ["socks for me, dad and my son"], text)


def test_rest_of_a_word_leaves_no_choice(model):
    reply = started(model, ["zyxwvuts"], " Product")
    for token in model.encode(" zyxwvuts"):
        assert reply.options() == [token]
        reply.take(token)


def test_session_with_no_span_has_the_empty_reply(model):
    reply = started(model, ["x" * 4000, "???"], "")
    assert reply.done
    assert reply.text == ""


WORDS = st.sampled_from(
    ["Product", "<|im_end|>", "<think>", "9.5", "ñ", "İ", "\x04", "\ud83d", " ", "-", "hat"]
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    session=st.lists(st.lists(WORDS | st.text(max_size=4), max_size=8).map("".join), max_size=3),
    random=st.randoms(use_true_random=True),
)
def test_whatever_a_model_picks_the_reply_parses_and_was_typed(model, session, random):
    reply = started(model, session, "")
    while not reply.done:
        reply.take(random.choice(reply.options()))
    form.parse(reply.text)
    typed = form.render_session(session)
    for value in filter(None, map(str.strip, re.split("[A-Z][a-z]+", reply.text))):
        assert re.search(rf"(?<![^\W_]){re.escape(value)}", typed)
        assert re.search(rf"{re.escape(value)}(?!(?<=[^\W_])[^\W_])", typed)
