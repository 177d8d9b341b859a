"""Puts each fact of a reading through the rules, at each place where its value was typed."""

from collections.abc import Sequence
from typing import NamedTuple

from extractors.verifier import keys
from extractors.verifier.assertion import REASONS
from extractors.verifier.brands import lasting_attitude
from extractors.verifier.evidence import FOREIGN, UNTYPED, Evidence, Named, Refusal
from extractors.verifier.mentions import Mention
from extractors.verifier.sizes import MEASURES
from extractors.verifier.subjects import Owner
from language.placing import place
from language.vocabulary import Vocabulary
from schemas.reading import Fact, FactKey
from schemas.verified import ClaimKey, Rule

_NOT_RETRACTED = "no words take it back"
_BRANDS = ("brandLiked", "brandAvoided")
_ENDABLE = ("owns", "pet", "diet", "activity")


class Finding(NamedTuple):
    """A claim whose words are still known by their places."""

    key: ClaimKey
    words: range
    person: range | None = None
    stated: bool = False
    retracted: bool = False
    standalone: bool = False
    goods: str | None = None


def check_fact(evidence: Evidence, fact: Fact, person: Sequence[Named] = ()) -> list[Finding]:
    """One finding for each message that supports the fact. With no `person`, it is the shopper's."""
    text = evidence.text
    if fact.key not in text.vocabulary.keys:
        evidence.refuse("key", fact.value, Refusal("typed", "the vocabulary has no such key"))
        return []
    fact = _rekeyed(text.vocabulary, fact)
    trimmed = keys.TRIMMED.get(fact.key, ("possessive", "determiner", "size", "link"))
    places = [text.trim(words, *trimmed) for words in text.find(fact.value)]
    if fact.key in MEASURES:
        places = [evidence.sizes.first(words, fact.key) for words in places]
    elif fact.key == "owns":
        places = [keys.without_identifier(text, words) for words in places]
    labels = {each.mention: each.words for each in person}
    verdicts = [_judge(evidence, fact, words, labels) for words in places]
    findings = [each for each in verdicts if isinstance(each, Finding)]
    refusals = [each for each in verdicts if isinstance(each, Refusal)]
    # "thinking of getting a puppy", then "puppy crate"; "my sister's dog", then "dog treats".
    if (
        not fact.retracted
        and any(each.rule in ("asserted", "subject") for each in refusals)
        and not fact.key.endswith("Size")
    ):
        findings = [each for each in findings if each.standalone or each.stated]
    if not findings:
        evidence.refuse(
            fact.key,
            fact.value,
            next((each for each in refusals if each.rule != "typed"), (refusals or [UNTYPED])[0]),
        )
    elif not fact.retracted and (ended := next((each for each in findings if each.retracted), None)):
        refusal = Refusal("asserted", REASONS["ended"], ended.words.start)
        evidence.refuse(fact.key, fact.value, refusal, weakened=True)
    elif fact.confidence == "stated" and not any(each.stated for each in findings):
        rule: Rule = "subject" if person else "first_person"
        evidence.refuse(
            fact.key,
            fact.value,
            Refusal(rule, "it is implied, not said outright", findings[0].words.start),
            weakened=True,
        )
    best = {text.message[each.words.start]: each for each in sorted(findings, key=lambda each: each.stated)}
    return list(best.values())


def _rekeyed(vocabulary: Vocabulary, fact: Fact) -> Fact:
    """A reader takes many a rare word for an animal: "my sage bambino", "I'm a fruitarian"."""
    if fact.key != "pet" or any(place(vocabulary, "pet", word) for word in (fact.value, *fact.value.split())):
        return fact
    key = next((key for key in ("diet", "owns") if place(vocabulary, key, fact.value)), fact.key)
    return fact.model_copy(update={"key": key})


def _judge(evidence: Evidence, fact: Fact, words: range, labels: dict[Mention, range]) -> Finding | Refusal:
    text, key, at = evidence.text, fact.key, words.start
    if text.is_foreign(at):
        return Refusal("language", FOREIGN, at)
    owner = _owner(evidence, words, key)
    named = next((each for each in owner.mentions if each.who in labels), None)
    if labels and not named:
        return Refusal("subject", "it was not typed about this person", at)
    if not labels and (refusal := _not_the_shoppers(evidence, words, key, owner)):
        return refusal
    if key in _ENDABLE and evidence.assertions.stance(words, key) == "ended":
        # Dropping the misread "I sold my kindle" is not enough: an earlier sighting would stay active.
        fact = fact.model_copy(update={"retracted": True})
    if fact.retracted and key == "owns" and keys.is_accessory(text, words):
        return Refusal("typed", "it is an accessory", at)
    if at in evidence.forgetting:
        if not evidence.assertions.is_whole(words, key) or (key == "owns" and keys.is_accessory(text, words)):
            return Refusal("asserted", _NOT_RETRACTED, at)
        return Finding(key, words, labels[named.who] if named else None, stated=True, retracted=True)
    stated = owner.stated
    if refusal := _unasserted(evidence, fact, words):
        return refusal
    if evidence.parse.frames[at].mood == "planned" and not evidence.parse.possessor(at):
        stated = False
    if key in _BRANDS or key == "household" or fact.retracted:
        stated = True
    # "I sold my car" and "I sold the golf" name no device, and take back whichever it was.
    if not (fact.retracted and key == "owns") and (reason := _misfit(evidence, words, key, stated)):
        return Refusal("typed", reason, at)
    subject = named.who if named else next((each for each in owner.mentions if each.kind == "shopper"), None)
    local = subject is not None and text.message[subject.lead] == text.message[at]
    stated = stated and (fact.confidence == "stated" or fact.retracted or key == "household")
    person = labels[named.who] if named else None
    return Finding(key, words, person, stated, fact.retracted, standalone=local and (stated or bool(named)))


def _owner(evidence: Evidence, words: range, key: FactKey) -> Owner:
    text, parse = evidence.text, evidence.parse
    mention = parse.mention_at.get(words.start)
    if key == "household" and mention:
        return Owner((mention,), stated=True)
    owner = evidence.subjects.owner(words, key)
    frame = parse.frames[words.start]
    corrects = "mean" in frame.verb or (
        not frame.verb and text.has(text.before(words.start, "article", "size"), "adverb")
    )
    if key.endswith("Size") and corrects and not owner.stated:
        # "I wear a 9", then "sorry, I meant 10": the correction is about whoever the size was.
        for at in range(words.start - 1, max(words.start - 16, 0), -1):
            if (
                text.has(at, "number", "letter_size")
                and (earlier := evidence.subjects.owner(range(at, at + 1), key)).stated
            ):
                return earlier
    return owner


def _not_the_shoppers(evidence: Evidence, words: range, key: FactKey, owner: Owner) -> Refusal | None:
    text, at = evidence.text, words.start
    if key == "household":
        return Refusal("subject", "an age is kept only for someone the shopper buys for", at)
    if not owner.may_be_shopper:
        if owner.stated:
            return Refusal("subject", "it was said of someone else", at)
        return Refusal("recipient", "it was typed for someone else", at)
    childs = text.has(text.before(at, "size", "genitive"), "audience") or text.has(
        text.after(words.stop, "inside"), "audience"
    )
    if key.endswith("Size") and childs:
        return Refusal("recipient", "it is a child's size", at)
    return None


def _unasserted(evidence: Evidence, fact: Fact, words: range) -> Refusal | None:
    stance, at = evidence.assertions.stance(words, fact.key), words.start
    if fact.key in _BRANDS and stance not in ("quoted", "fiction", "instruction"):
        holds = lasting_attitude(evidence.parse, words) == fact.key
        if holds != fact.retracted and (holds or evidence.assertions.retracts(words, fact.key)):
            return None
        return Refusal("asserted", _NOT_RETRACTED if fact.retracted else "no words say that it lasts", at)
    if fact.retracted:
        return (
            None if evidence.assertions.retracts(words, fact.key) else Refusal("asserted", _NOT_RETRACTED, at)
        )
    # "she will be 7" gives an age.
    if stance == "plain" or (fact.key == "household" and stance == "planned"):
        return None
    return Refusal("asserted", REASONS[stance], at)


def _misfit(evidence: Evidence, words: range, key: FactKey, stated: bool) -> str | None:
    parse = evidence.parse
    if key in MEASURES:
        return evidence.sizes.misfit(words, key, stated)
    match key:
        case "skinType" | "hairType":
            return keys.type_misfit(parse, words, stated, key.removesuffix("Type"))
        case "owns":
            return keys.device_misfit(parse, words, stated, words.start in evidence.fitted)
        case "pet":
            return keys.pet_misfit(parse, words, stated)
        case "diet":
            return keys.diet_misfit(parse, words, stated)
        case "activity":
            return keys.activity_misfit(parse, words, stated)
        case "household":
            return keys.age_misfit(parse, words, stated)
        case "brandLiked" | "brandAvoided":
            return None  # One that the vocabulary lacks stays unplaced.
    return keys.other_misfit(parse, words, stated, key)
