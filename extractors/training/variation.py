"""The many ways of typing one session."""

import re
from dataclasses import replace
from random import Random
from string import ascii_lowercase

from extractors.prompted.form import parse
from extractors.training.examples import Example
from extractors.training.lessons import Lesson
from extractors.training.templates import Slots, expand

_TYPO_SHARE = 0.15
_SWAP_SHARE = 0.6
_CLAIM_SHARE = 0.35
_SLOT_OF_KEY = {"owns": "thing", "pet": "pet", "height": "height", "braSize": "brasize", "diet": "diet"}


def roughened(example: Example, slots: Slots, random: Random) -> Example:
    """With the punctuation and courtesies that people add or leave out."""
    messages = list(example.messages)
    if random.random() < 0.1:
        messages = [re.sub(r"[,.](?= )", "", message) for message in messages]
    if random.random() < 0.12 and messages[-1][-1].isalnum():
        messages[-1] += random.choice((".", ".", ".", "?", "!", " please", " pls", ". thanks", "..."))
    if random.random() < 0.04:
        greeting = expand("{greeting}", slots, random)
        messages[:1] = random.choice(([greeting, messages[0]], [f"{greeting}, {messages[0]}"]))
    if random.random() < 0.03:
        messages.append(expand("{thanks}", slots, random))
    return replace(example, messages=tuple(messages))


def with_other_values(example: Example, slots: Slots, random: Random) -> Example:
    """The same sentence about another thing, pet or relative, so that it is learned and not its value."""
    reading = parse(example.reply)
    facts = [fact for fact in reading.shopper_facts if fact.confidence == "stated"]
    swaps = [(fact.value, _SLOT_OF_KEY[fact.key]) for fact in facts if fact.key in _SLOT_OF_KEY]
    swaps += [
        (each.person, slot) for each in reading.people for slot in ("he", "she") if each.person in slots[slot]
    ]
    # One string, so that each change reaches the messages and the reply alike.
    text = "\n".join([*example.messages, example.reply])
    for value, slot in swaps:
        if random.random() < _SWAP_SHARE:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", expand(f"{{{slot}}}", slots, random), text)
    *messages, reply = text.split("\n")
    return Example(tuple(messages), reply)


def claimed(example: Example, random: Random) -> Example:
    """Sometimes "does it fit a d3100" as "does it fit my d3100": few real messages say whose a thing is."""
    text, reply = example.messages[-1], example.reply
    if random.random() < _CLAIM_SHARE:
        for fact in parse(reply).shopper_facts:
            pattern = rf"\b(fit|with|for|on|in|to) (?:an? |the )?(?={re.escape(fact.value)}(?!\w))"
            if (fact.key, fact.confidence) == ("owns", "implied") and re.search(pattern, text):
                text = re.sub(pattern, r"\1 my ", text)
                reply = reply.replace(f" Maybe Own {fact.value}", f" Said Own {fact.value}", 1)
    return Example((*example.messages[:-1], text), reply)


def last_turn(lesson: Lesson) -> Lesson:
    """A follow-up such as "in green?" keeps its spans when it is read alone. Its facts may not hold then."""
    turn = lesson[max((at for at, mark in enumerate(lesson) if mark.opens_message), default=0) :]
    if len(turn) == len(lesson) or any(
        mark.classes.get("who") or mark.classes.get("intent") == "product" for mark in turn
    ):
        return lesson
    for mark in turn:
        if mark.classes.get("fact"):
            mark.classes = {head: name for head, name in mark.classes.items() if head.startswith("intent")}
    return turn


def mistyped(lesson: Lesson, random: Random) -> Lesson:
    """Slips of the finger. The labels stay, because a value is always the typed words."""
    words = [mark for mark in lesson if len(mark.text) > 3 and mark.text.isalpha()]
    if words and random.random() < _TYPO_SHARE:
        for mark in random.sample(words, 1 + len(words) // 12):
            at = random.randrange(1, len(mark.text) - 1)
            head, letter, following, tail = (
                mark.text[:at],
                mark.text[at],
                mark.text[at + 1],
                mark.text[at + 2 :],
            )
            slips = (
                following,
                following + letter,
                letter * 2 + following,
                random.choice(ascii_lowercase) + following,
            )
            mark.text = head + random.choice(slips) + tail
    return lesson
