"""Rules `subject` and `first_person`: whom a value belongs to, and whether that was said outright."""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from extractors.verifier.clauses import Frame, Parse
from extractors.verifier.mentions import Mention
from schemas.verified import ClaimKey

# The verbs that state a key, and the nouns that do so with "is": "my phone is a pixel".
_STATED_BY: dict[ClaimKey, tuple[set[str], set[str]]] = {
    "owns": ({"have", "do"}, {"generic", "device"}),
    "shoeSize": ({"wear", "be", "have"}, {"size", "shoes"}),
    "clothingSize": ({"wear", "be", "have"}, {"size", "garment"}),
    "skinType": ({"have", "be"}, {"skin"}),
    "hairType": ({"have", "be"}, {"hair"}),
    "diet": ({"be", "eat", "do"}, {"dieting"}),
    "pet": ({"have"}, {"animal", "modifier"}),
    "activity": ({"do", "like", "be"}, {"pursuit"}),
    "household": ({"be", "have"}, {"aged"}),
    "brandLiked": ({"verb"}, {"ordinary", "favorite"}),
    "brandAvoided": ({"verb"}, {"ordinary"}),
    "sensitive": ({"be", "have", "eat", "wear", "do"}, set()),
}
_ENDS_AN_ITEM = ("cue", "skin", "hair", "shoes", "garment", "size", "fit", "dieting")
# Words that only refine a search, so that a message with no others names no product.
_REFINING = (
    "cue",
    "size",
    "letter_size",
    "number",
    "fit",
    "modifier",
    "unit",
    "gift",
    "occasion",
    "age",
    "chat",
)


class Owner(NamedTuple):
    """Whom a value can belong to."""

    mentions: tuple[Mention, ...] = ()
    stated: bool = False
    shared: bool = False
    """The shopper is as likely: the other was named for an earlier product."""

    @property
    def may_be_shopper(self) -> bool:
        """True also where nobody is named."""
        return self.shared or not self.mentions or any(each.who.kind == "shopper" for each in self.mentions)


class Subjects:
    """Finds the owner of any words in one session."""

    def __init__(self, parse: Parse, products: Collection[int]) -> None:
        """`products` are the messages in which the model found a product."""
        self.parse, self.text = parse, parse.text
        text = self.text
        anchors = [
            each for each in parse.mentions if not each.aside and (each.kind != "shopper" or each.recipient)
        ]
        # A message that cannot be read may well say "for my brother".
        anchors += [
            Mention("unknown", words, words.start)
            for words in text.bounds
            if words and text.is_foreign(words.start)
        ]
        # "toddler boots for my son" are the son's.
        named = {text.message[each.lead] for each in anchors if each.who.kind == "person"}
        anchors = [each for each in anchors if each.kind != "child" or text.message[each.lead] not in named]
        anchors.sort(key=lambda each: each.words.start)
        self._anchors = {True: anchors, False: [each for each in anchors if each.who.kind != "pet"]}
        self.refines = [
            (bool(products) and number not in products) or self._refines(words)
            for number, words in enumerate(text.bounds)
        ]
        """For each message, whether it names no product of its own."""
        self._own = [self._claimed(words) for words in text.bounds]

    def _refines(self, words: range) -> bool:
        text = self.text
        for at in words:
            frame = self.parse.frames[at]
            if (
                text.is_foreign(at)
                or text.has(at, "for", "fitting")
                or (frame.subjects and frame.verb & {"be", "have", "wear", "eat"})
            ):
                return True
            someone = at in self.parse.mention_at and not text.has(at, "animal")
            if not (someone or text.has(at, *_REFINING)):
                return False
        return True

    def _claimed(self, words: range) -> set[str]:
        """The tags of what a message calls the shopper's own: "size" for "6 is my size"."""
        text, claimed = self.text, set[str]()
        for at in words:
            mention = self.parse.mention_at.get(at)
            if mention and mention.kind == "shopper" and not mention.aside:
                claimed |= (
                    {"size"}
                    if mention.recipient
                    else text.tags[text.after(at + 1, "modifier")]
                    if text.has(at, "possessive")
                    else set()
                )
        return claimed | (text.message_tags[text.message[words.start]] & {"own"})

    def owner(self, words: range, key: ClaimKey) -> Owner:
        """The nearest grammatical tie wins: a possessive, then the clause's subject, then a recipient.

        Stops "I take a medium, my brother an XL" with the sizes swapped.
        """
        if possessed := self._possessed(words, key):
            return possessed
        frame, nearby = self.parse.frames[words.start], self._nearby(words, key)
        if frame.subjects and self._states(frame, words, key):
            given = "have" in frame.verb and any(self._receives(each, words) for each in nearby.mentions)
            return nearby if given else Owner(self._keepers(frame.subjects, key), stated=True)
        others = frame.subjects and frame.subjects[-1].who.kind not in ("shopper", "pet")
        if others and not any(each.recipient for each in nearby.mentions):
            return Owner(frame.subjects)
        if nearby.may_be_shopper and self._is_claimed(words, key):
            return Owner((Mention("shopper", words, words.start),), stated=True)
        return nearby

    def _possessed(self, words: range, key: ClaimKey) -> Owner | None:
        text, parse = self.text, self.parse
        described = parse.described.get(words.start)
        if (
            described
            and described.kind != "child"
            and (described.kind != "pet" or key not in ("pet", "owns"))
        ):
            return Owner((described,), stated=described.kind == "person")
        following = text.after(words.stop, "skin", "hair", "number")
        if mention := self._mention_led_by(following + text.has(following, "of", "relative")):
            if text.has(following, "of"):
                return Owner((mention,), stated=True)  # "el iphone de mi hija"
            if text.has(mention.words.stop, "have", "wear") and text.has(
                text.after(mention.words.stop + 1, "adverb"), "stop", "comma"
            ):
                return Owner((mention,), stated=True)  # "the iphone my daughter has"
        mention = parse.mention_at.get(words.start)
        start = mention.words.start if mention and mention.kind == "pet" else words.start
        if text.has(noun := text.before(start, "adverb"), "skin", "hair", "dieting", "size"):
            start = noun  # "mi piel grasa", "my shoe size 9"
        if key == "activity" and text.has(start - 1, "of"):
            start -= 2  # "mi clase de yoga"
        possessor = parse.possessor(start)
        return Owner((possessor,), stated=self._is_possessed(words, key, possessor)) if possessor else None

    def _is_claimed(self, words: range, key: ClaimKey) -> bool:
        """First-person words that follow no pattern: "vegan here", "boots for me, size 7", "6 is my size"."""
        text, message = self.text, self.text.message[words.start]
        own = self._own[message]
        if message + 1 < len(self._own) and self.refines[message + 1]:
            own = own | self._own[message + 1]
        noun = {"shoeSize": "size", "clothingSize": "size", "activity": "pursuit"}.get(key)
        labelled = text.has(text.after(words.stop, "skin", "hair", "audience", "kin"), "here")
        return labelled or noun in own or ("own" in own and key not in ("owns", "pet"))

    def _mention_led_by(self, lead: int) -> Mention | None:
        found = (self.parse.mention_at.get(at) for at in range(lead, lead + 4))
        led = [each for each in found if each and each.lead == lead]
        return led[-1] if led and (led[-1].kind == "person" or self.text.has(lead, "nominative")) else None

    def _receives(self, mention: Mention, words: range) -> bool:
        frames = self.parse.frames
        return (
            mention.recipient
            and mention.who.kind != "shopper"
            and mention.lead > words.start
            and frames[mention.lead].clause == frames[words.start].clause
        )

    def _keepers(self, subjects: tuple[Mention, ...], key: ClaimKey) -> tuple[Mention, ...]:
        """In "my dog is a beagle", the beagle is whose the dog is."""
        pet = subjects[0].who
        if key == "pet" and pet.kind == "pet" and (keeper := self.parse.possessor(pet.words.start)):
            return (keeper,)
        return subjects

    def _is_possessed(self, words: range, key: ClaimKey, possessor: Mention) -> bool:
        text = self.text
        if key == "activity":
            # "my pottery class" is a pursuit, and "my yoga pants" are trousers.
            named = text.has(words.stop, "cue") and not text.has(words.start, "device", "ordinary")
            return named or text.has(words.stop, "pursuit", "gear") or text.has(words.start - 2, "pursuit")
        if key in ("owns", "pet") and possessor.kind == "shopper" and text.has(possessor.lead - 1, "edge"):
            # A query that opens with "my" and an unknown noun is a title, as a rule: "my fairy garden".
            return bool(text.tags_of(words) & {"device", "animal"}) or text.has(
                words.stop, "verb", "gone", "over"
            )
        return True

    def _states(self, frame: Frame, words: range, key: ClaimKey) -> bool:
        """Whether the clause's verb says this of its subject. "I want a kindle" does not."""
        text, subject = self.text, frame.subjects[-1]
        verbs, nouns = _STATED_BY[key]
        if frame.about:
            return not frame.about.isdisjoint(nouns)
        if key == "activity" and (
            words.start == text.after(subject.words.stop, "adverb")
            or (text.has(words.stop, "pursuit") and "have" in frame.verb)
        ):
            return True  # "my dad fishes", "I have tennis practice"
        if key in ("pet", "owns"):
            if "be" in frame.verb and "have" not in frame.verb:
                # "she's a beagle", "mine is a pixel", "I'm a kindle owner"
                return (
                    (subject.who.kind == "pet" and key == "pet")
                    or text.words[subject.lead] == "mine"
                    or text.has(words.stop, "here", "relation")
                )

            if text.has(words.stop, "accessory" if key == "owns" else "supply") and not text.has(
                words.stop, "cue"
            ):
                return False  # "I bought a dog bed"
        # "I have a dog, iphone 13 case" goes on with a search, and "I have a dog, two cats" with a list.
        if frame.inherited and not text.has(text.after(words.stop, "skin_type", "hair_type"), *_ENDS_AN_ITEM):
            return False
        return not frame.verb.isdisjoint(verbs) and frame.nouns <= (4 if frame.verb & {"wear", "buy"} else 2)

    def _nearby(self, words: range, key: ClaimKey) -> Owner:
        """Stops "boots size 11", then "for my brother", from giving the shopper a size."""
        text, frames = self.text, self.parse.frames
        anchors = self._anchors[key not in ("pet", "owns", "activity", "brandLiked", "brandAvoided")]
        place = bisect_left(anchors, words.start, key=lambda each: each.words.start)
        earlier = anchors[place - 1] if place else None
        later = next((each for each in anchors[place : place + 4] if each.words.start >= words.stop), None)
        clause, message = frames[words.start].clause, text.message[words.start]
        # "size 9 for me size 11 for him" names each after the size, and "for me size 9 for him size 11" before.
        fronted = earlier and (not earlier.recipient or text.has(earlier.lead - 2, "cue"))
        for each in (
            (earlier, later)
            if fronted and not (later and later.recipient and not earlier.recipient)
            else (later, earlier)
        ):
            if each and frames[each.lead].clause == clause:
                return Owner((each,))
        for each in (earlier, later):
            if each and text.message[each.lead] == message:
                return Owner((each,))
        if later and all(self.refines[message + 1 : text.message[later.lead] + 1]):
            return Owner((later,))
        if earlier:
            theirs = text.bounds[text.message[earlier.lead]]
            goes_on = (
                (key.endswith("Size") and earlier.who.kind != "pet")
                or all(self.refines[text.message[earlier.lead] + 1 : message + 1])
                or self.refines[text.message[earlier.lead]]
                or text.around(earlier.lead, "gift")
                or text.words[words.start] in self._words_of(theirs)
            )
            return Owner((earlier,), shared=not goes_on)
        return Owner()

    def _words_of(self, words: range) -> list[str]:
        return self.text.words[words.start : words.stop]
