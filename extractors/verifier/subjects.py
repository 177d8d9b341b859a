"""Rules `subject` and `first_person`: whom a value belongs to, and whether that was said outright."""

from bisect import bisect_left
from typing import NamedTuple

from extractors.verifier.clauses import Frame, Parse
from extractors.verifier.mentions import Mention
from schemas.verified import ClaimKey

# The verbs that state a key, and the nouns that do so with "is": "my phone is a pixel".
_STATED_BY: dict[ClaimKey, tuple[set[str], set[str]]] = {
    "owns": ({"have", "do"}, {"generic", "device"}),
    "shoeSize": ({"wear", "be", "have"}, {"size", "shoes"}),
    "clothingSize": ({"wear", "be", "have"}, {"size", "garment"}),
    "skinType": ({"have", "be"}, {"skin", "ordinary"}),
    "hairType": ({"have", "be"}, {"hair", "ordinary"}),
    "diet": ({"be", "eat", "do"}, {"dieting", "ordinary"}),
    "pet": ({"have"}, {"animal", "modifier"}),
    "activity": ({"do", "like", "be"}, {"pursuit"}),
    "household": ({"be", "have"}, {"aged"}),
    "brandLiked": ({"verb"}, {"ordinary", "favorite"}),
    "brandAvoided": ({"verb"}, {"ordinary"}),
    "sensitive": ({"be", "have", "eat", "wear", "do"}, set()),
}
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

    def __init__(self, parse: Parse) -> None:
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
        self.refines = [self._refines(words) for words in text.bounds]
        """For each message, whether it names no product of its own."""

    def _refines(self, words: range) -> bool:
        text, frames = self.text, self.parse.frames
        for at in words:
            if text.has(at, "for", "fitting") or (
                frames[at].subjects and not frames[at].verb & {"want", "buy"} and frames[at].verb
            ):
                return True
            if not (text.has(at, *_REFINING) or at in self.parse.mention_at and not text.has(at, "animal")):
                return False
        return True

    def owner(self, words: range, key: ClaimKey) -> Owner:
        """The nearest grammatical tie wins: a possessive, then the clause's subject, then a recipient.

        Stops "I take a medium, my brother an XL" with the sizes swapped.
        """
        text, parse = self.text, self.parse
        described = parse.described.get(words.start)
        if described and (described.kind != "pet" or key not in ("pet", "owns")):
            return Owner((described,), stated=described.kind == "person")
        following = text.after(words.stop, "skin", "hair", "number")
        if text.has(following, "of") and (mention := self._mention_led_by(following + 1)):
            return Owner((mention,), stated=True)  # "el iphone de mi hija"
        mention = parse.mention_at.get(words.start)
        start = mention.words.start if mention and mention.kind == "pet" else words.start
        if text.has(noun := text.before(start, "adverb"), "skin", "hair", "dieting", "size"):
            start = noun  # "mi piel grasa", "my shoe size 9"
        if key == "activity" and text.has(start - 1, "of"):
            start -= 2  # "mi clase de yoga"
        if possessor := parse.possessor(start):
            return Owner((possessor,), stated=self._is_possessed(words, key, possessor))
        frame = parse.frames[words.start]
        nearby = self._nearby(words, key)
        if frame.subjects and self._states(frame, words, key):
            # "I bought a kindle for my wife"
            given = (
                "have" in frame.verb
                and key != "sensitive"
                and nearby.mentions
                and self._receives(nearby.mentions[0], words)
            )
            return nearby if given else Owner(self._keepers(frame.subjects, key), stated=True)
        if (
            frame.subjects
            and frame.subjects[-1].who.kind not in ("shopper", "pet")
            and not any(each.recipient for each in nearby.mentions)
        ):
            return Owner(frame.subjects)
        return nearby

    def _mention_led_by(self, lead: int) -> Mention | None:
        found = (self.parse.mention_at.get(at) for at in range(lead, lead + 4))
        return next((each for each in found if each and each.lead == lead and each.kind == "person"), None)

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
            return text.has(words.stop, "pursuit", "cue") or text.has(words.start - 2, "pursuit")
        if key in ("owns", "pet") and possessor.kind == "shopper" and text.has(possessor.lead - 1, "edge"):
            # A query that opens with "my" and an unknown noun is a title, as a rule: "my fairy garden".
            return bool(text.tags_of(words) & {"device", "animal"}) or text.has(
                words.stop, "verb", "gone", "broken"
            )
        return True

    def _states(self, frame: Frame, words: range, key: ClaimKey) -> bool:
        text = self.text
        verbs, nouns = _STATED_BY[key]
        subject = frame.subjects[-1]
        if frame.about:
            return not frame.about.isdisjoint(nouns)
        if key == "activity" and not frame.verb:
            return (
                text.after(subject.words.stop, "adverb", "negation", "ended") >= words.start - 1
            )  # "I knit"
        if "be" in frame.verb and key in ("pet", "owns"):
            return (
                subject.who.kind == "pet"
                if key == "pet"
                else text.words[subject.lead] == "mine" or "have" in frame.verb
            )
        # "I have a dog, iphone 13 case" goes on with a search, and "I have a dog, two cats" with a list.
        if frame.inherited and not text.has(
            text.after(words.stop, "skin_type", "hair_type"),
            "cue",
            "skin",
            "hair",
            "shoes",
            "garment",
            "size",
            "fit",
            "dieting",
        ):
            return False
        if (
            key in ("owns", "pet")
            and text.has(words.stop, "accessory" if key == "owns" else "supply")
            and not text.has(words.stop, "cue")
        ):
            return False  # "I bought a dog bed"
        if (
            key.endswith("Size")
            and frame.verb & {"have"}
            and not frame.verb & {"wear"}
            and "elliptic" in frame.verb
            and not self.parse.in_clause(words.start, "size")
        ):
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
                return Owner((each,), stated=each.kind == "shopper" and key.endswith("Size"))
        for each in (earlier, later):
            if each and text.message[each.lead] == message:
                return Owner((each,))
        if later and all(self.refines[message + 1 : text.message[later.lead] + 1]):
            return Owner((later,))
        if earlier:
            theirs = text.bounds[text.message[earlier.lead]]
            goes_on = (
                key.endswith("Size")
                or all(self.refines[text.message[earlier.lead] + 1 : message + 1])
                or self.refines[text.message[earlier.lead]]
                or text.around(earlier.lead, "gift")
                or text.words[words.start] in self._words_of(theirs)
            )
            return Owner((earlier,), shared=not goes_on)
        return Owner()

    def _words_of(self, words: range) -> list[str]:
        return self.text.words[words.start : words.stop]
