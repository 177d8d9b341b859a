"""Rules `subject` and `first_person`: whom a value belongs to, and whether that was said outright."""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from extractors.verifier.clauses import Frame, Parse
from extractors.verifier.mentions import Mention
from extractors.verifier.sizes import MEASURES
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
    "height": ({"be", "wear"}, {"stature"}),
    "sensitive": ({"be", "have", "eat", "wear", "do"}, set()),
}
_ANY_OTHER = ({"be", "have", "wear", "eat", "do", "like", "buy"}, {"noun", "size", "sized", "ordinary"})
_ENDS_AN_ITEM = ("cue", "skin", "hair", "shoes", "garment", "size", "fit", "dieting")
# Words that only refine a search, so that a message with no others names no product.
_REFINING = ("cue", "size", "letter_size", "number", "fit", "modifier", "unit", "age", "chat")
_NEVER_A_PETS = ("pet", "owns", "activity", "brandLiked", "brandAvoided")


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
        self._anchors = _anchors(parse)
        self._human_anchors = [each for each in self._anchors if each.who.kind != "pet"]
        # For each message: whether it names no product of its own, and what it calls the shopper's.
        self._refines = [
            (bool(products) and number not in products) or self._only_refines(words)
            for number, words in enumerate(self.text.bounds)
        ]
        self._words = [set(self.text.words[words.start : words.stop]) for words in self.text.bounds]
        self._own = [self._claimed(words) for words in self.text.bounds]

    def _only_refines(self, words: range) -> bool:
        """Whether a message gets to "for ..." or to a statement before it names anything."""
        text = self.text
        for at in words:
            frame = self.parse.frames[at]
            states = frame.subjects and frame.verb & {"be", "have", "wear", "eat"}
            if states or text.has(at, "for", "fitting") or text.is_foreign(at):
                return True
            someone = at in self.parse.mention_at and not text.has(at, "animal")
            if not (someone or text.has(at, *_REFINING, "gift", "occasion")):
                return False
        return True

    def _claimed(self, words: range) -> set[str]:
        """The tags of what a message calls the shopper's own: "size" for "6 is my size" and for "for me"."""
        text, claimed = self.text, set(self.text.tags_of(words) & {"own"})
        for mention in filter(None, map(self.parse.mention_at.get, words)):
            if mention.kind == "shopper" and mention.recipient:
                claimed.add("size")
            elif mention.kind == "shopper" and not mention.aside and text.has(mention.lead, "possessive"):
                claimed |= text.tags[text.after(mention.words.stop, "modifier")]
        return claimed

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
        if described and (
            described.kind == "person" or (described.kind == "pet" and key not in _NEVER_A_PETS)
        ):
            return Owner((described,), stated=described.kind == "person")
        if later := self._later_possessor(words):
            return Owner((later,), stated=True)
        mention = parse.mention_at.get(words.start)
        start = mention.words.start if mention and mention.kind == "pet" else words.start
        if text.has(noun := text.before(start, "adverb"), "skin", "hair", "dieting", "size"):
            start = noun  # "mi piel grasa", "my shoe size 9"
        if key == "activity" and text.has(start - 1, "of"):
            start -= 2  # "mi clase de yoga"
        possessor = parse.possessor(start)
        if not possessor or parse.frames[start].verb >= {"have", "first", "handed"}:
            return None  # "my brother gave me his xbox"
        return Owner((possessor,), stated=self._is_possessed(words, key, possessor))

    def _later_possessor(self, words: range) -> Mention | None:
        """The owner in "el iphone de mi hija" and in "the iphone that my daughter has"."""
        text = self.text
        link = text.after(words.stop, "skin", "hair", "number")
        lead = link + text.has(link, "of", "relative")
        for mention in filter(None, map(self.parse.mention_at.get, range(lead, lead + 4))):
            if mention.lead == lead and (mention.kind == "person" or text.has(lead, "nominative")):
                verb = mention.words.stop
                has_it = text.has(verb, "have", "wear") and text.has(
                    text.after(verb + 1, "adverb"), "stop", "comma"
                )
                return mention if has_it or text.has(link, "of") else None
        return None

    def _is_claimed(self, words: range, key: ClaimKey) -> bool:
        """First-person words that follow no pattern: "vegan here", "boots for me, size 7", "6 is my size"."""
        text, message = self.text, self.text.message[words.start]
        own = self._own[message]
        if message + 1 < len(self._own) and self._refines[message + 1]:
            own = own | self._own[message + 1]
        if key in MEASURES and self._is_reference(words, key):
            return True
        noun = "size" if key.endswith("Size") else "pursuit" if key == "activity" else None
        labelled = text.has(text.after(words.stop, "skin", "hair", "audience", "kin"), "here")
        return labelled or noun in own or ("own" in own and key not in ("owns", "pet"))

    def _is_reference(self, words: range, key: ClaimKey) -> bool:
        """Measurements given in passing: "it fits me well (5'4, 34b)", "I got my usual medium"."""
        frame = self.parse.frames[words.start]
        if (
            not self.text.around(words.start, "self")
            or "want" in frame.verb
            or frame.about - {"noun", "size"}
        ):
            return False
        if key in ("height", "braSize"):
            return len(words) > (2 if key == "height" else 1) and not frame.about
        return self.parse.in_clause(words.start, "usual")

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
            listed = text.tags_of(words) & {"device", "animal"}
            return bool(listed) or text.has(words.stop, "verb", "gone", "over")
        return True

    def _states(self, frame: Frame, words: range, key: ClaimKey) -> bool:
        """Whether the clause's verb says this of its subject. "I want a kindle" does not."""
        text, subject = self.text, frame.subjects[-1]
        verbs, nouns = _STATED_BY.get(key, _ANY_OTHER)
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

            goods = "accessory" if key == "owns" else "supply"
            if text.has(words.stop, goods) and not text.has(words.stop, "cue"):
                return False  # "I bought a dog bed"
        # "I have a dog, iphone 13 case" goes on with a search, and "I have a dog, two cats" with a list.
        listed = text.has(text.after(words.stop, "skin_type", "hair_type", "number"), *_ENDS_AN_ITEM)
        return not frame.verb.isdisjoint(verbs) and (listed or not frame.inherited)

    def _nearby(self, words: range, key: ClaimKey) -> Owner:
        """Stops "boots size 11", then "for my brother", from giving the shopper a size."""
        text, frames = self.text, self.parse.frames
        anchors = self._human_anchors if key in _NEVER_A_PETS else self._anchors
        place = bisect_left(anchors, words.start, key=lambda each: each.words.start)
        earlier = anchors[place - 1] if place else None
        later = next((each for each in anchors[place : place + 4] if each.words.start >= words.stop), None)
        message = text.message[words.start]
        in_clause = [
            each
            for each in (earlier, later)
            if each and frames[each.lead].clause == frames[words.start].clause
        ]
        if in_clause:
            # The size comes first in "size 9 for me size 11 for him", and last in "for me 9 for him 11".
            fronted = in_clause[0].recipient and text.has(in_clause[0].lead - 2, "cue")
            return Owner((in_clause[0 if fronted or not in_clause[-1].recipient else -1],))
        for each in (earlier, later):
            if each and text.message[each.lead] == message:
                return Owner((each,))
        if later and all(self._refines[message + 1 : text.message[later.lead] + 1]):
            return Owner((later,))
        return Owner((earlier,), shared=not self._still_about(earlier, words, key)) if earlier else Owner()

    def _still_about(self, earlier: Mention, words: range, key: ClaimKey) -> bool:
        """After "boots for my son", "sandals size 4" may well be his too, where "dog food" need not be."""
        text, theirs = self.text, self.text.message[earlier.lead]
        return (
            (key.endswith("Size") and earlier.who.kind != "pet")
            or all(self._refines[theirs + 1 : text.message[words.start] + 1])
            or self._refines[theirs]
            or text.around(earlier.lead, "gift")
            or text.words[words.start] in self._words[theirs]
        )


def _anchors(parse: Parse) -> list[Mention]:
    """The mentions, in order, that a value with no owner of its own can fall to."""
    text = parse.text
    found = [each for each in parse.mentions if not each.aside and (each.kind != "shopper" or each.recipient)]
    # "toddler boots for my son" are the son's.
    named = {text.message[each.lead] for each in found if each.who.kind == "person"}
    found = [each for each in found if each.kind != "child" or text.message[each.lead] not in named]
    # A message that cannot be read may well say "for my brother".
    found += [Mention("unknown", words, words.start) for words in text.bounds if text.is_foreign(words.start)]
    return sorted(found, key=lambda each: each.words.start)
