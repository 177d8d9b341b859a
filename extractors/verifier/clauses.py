"""Cuts a session into clauses, and notes for each word the subject, verb and mood that govern it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from extractors.reader import Session
from extractors.verifier.mentions import Mention, find_mentions
from extractors.verifier.text import Text

Mood = Literal["plain", "negation", "ended", "planned", "supposed", "fiction", "instruction"]

_MOODS: tuple[Mood, ...] = ("instruction", "fiction", "supposed", "ended", "negation", "planned")
_BEFORE_A_VERB = ("adverb", "negation", "planned", "relative", "anymore")
_IN_A_NOUN_PHRASE = ("modifier", "number", "age", "size", "fit", "skin_type", "hair_type", "device", "adverb")
_NO_TAGS = frozenset[str]()


class Frame(NamedTuple):
    """What governs a word."""

    clause: int = 0
    subjects: tuple[Mention, ...] = ()
    verb: frozenset[str] = _NO_TAGS
    about: frozenset[str] = _NO_TAGS
    """The tags of the subject's noun in "my shoe size is 9"."""
    mood: Mood = "plain"
    nouns: int = 0
    """How many nouns have passed since the verb or the mood's cue."""
    inherited: bool = False
    """The verb is an earlier clause's, as for "a cat" in "I have a dog and a cat"."""


class Parse:
    """A session with its mentions and clauses."""

    def __init__(self, session: Session, labels: Iterable[str]) -> None:
        self.text = text = Text(session)
        self.mentions = find_mentions(text, labels)
        self.mention_at = {at: mention for mention in self.mentions for at in mention.words}
        self.described = {
            at: mention
            for mention in self.mentions
            for at in range(mention.lead + 1, mention.words.start)
            if text.has(mention.lead, "cue")
        }
        """The "vegan" of "my vegan sister"."""
        self.frames = _Walk(self).frames()
        self.clause_tags: defaultdict[int, set[str]] = defaultdict(set)
        for frame, tags in zip(self.frames, text.tags, strict=True):
            self.clause_tags[frame.clause] |= tags

    def in_clause(self, at: int, *tags: str) -> bool:
        """Whether the clause of this word has any of these tags."""
        return not self.clause_tags[self.frames[at].clause].isdisjoint(tags)

    def possessor(self, start: int) -> Mention | None:
        """Whose the noun here is: "my new kindle", "her kindle", "my wife's kindle", "my wifes kindle"."""
        text, unknown = self.text, 0
        for at in range(start - 1, max(start - 8, 0), -1):
            mention = self.mention_at.get(at)
            if text.has(at, "genitive"):
                owner = self.mention_at.get(at - 1)
                if owner or not text.has(at - 1, "fit", "device"):
                    return owner
            elif text.has(at, "possessive"):
                return mention
            elif mention and mention.kind == "person":
                return mention if text.words[at].endswith("s") and not text.has(at, "age") else None
            elif text.has(at, "and", "comma") and text.has(at - 1, "modifier", "skin_type", "hair_type"):
                continue
            elif not text.has(at, *_IN_A_NOUN_PHRASE):
                unknown += 1
                if text.has(at, "cue") or unknown > 1:
                    break
        return None


class _Walk:
    """One pass from left to right. Shoppers skip punctuation, so a subject or a request also opens a clause."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.text = parse, parse.text
        self.frame = Frame()
        self.held = Frame()
        """The last clause with a verb of its own."""
        self.open = True
        """Whether a verb can stand here. In "hard drive" and "active wear" it cannot."""
        self.other: Mention | None = None
        self.thing: tuple[Mention, frozenset[str]] | None = None
        """What "it" stands for after "my phone"."""

    def frames(self) -> list[Frame]:
        frames = []
        for at in range(len(self.text.words)):
            if at not in self.text.within_phrase:
                ended = self.parse.mention_at.get(at - 1)
                if ended and ended.words.stop == at:
                    self._after_mention(ended)
                self._read(at)
            frames.append(self.frame)
            if not self.text.has(at, "cue", "modifier", "relation", "audience"):
                self.frame = self.frame._replace(nouns=self.frame.nouns + 1)
        return frames

    def _begin(self, subjects: tuple[Mention, ...] = (), mood: Mood = "plain") -> None:
        if self.frame.mood in ("fiction", "instruction"):
            mood = self.frame.mood
        self.frame, self.open = Frame(self.frame.clause + 1, subjects, mood=mood), True

    def _read(self, at: int) -> None:
        text, tags = self.text, self.text.tags[at]
        if "stop" in tags:
            if "edge" in tags or self.frame.mood == "fiction":
                self.frame = self.frame._replace(mood="plain")
            self._begin()
            self.held = Frame()
        elif text.has(at, "comma", "and", "but", "break"):
            self._join(tags)
        elif not ("verb" in tags and self._verb(at)):
            if mood := next((mood for mood in _MOODS if mood in tags and "verb" not in tags), None):
                self._set_mood(mood)
            elif "link" in tags:
                self._link(at)
            elif "genitive" in tags and self._is_short_for_is(at):
                self._govern(frozenset({"be"}))
            elif "possessive" in tags and self.frame.nouns and self.frame.mood == "ended":
                self._begin()
            elif not text.has(at, "adverb", "relative", "pending"):
                self.open = False
            if text.has(at, "generic", "size", "skin", "hair") and (owner := self.parse.possessor(at)):
                self.thing = owner, tags

    def _set_mood(self, mood: Mood) -> None:
        # A cue cannot lift a stronger one: "if I did not have a dog" stays a supposition.
        if _MOODS.index(mood) <= (*_MOODS, "plain").index(self.frame.mood) or self.frame.mood == "ended":
            self.frame = self.frame._replace(mood=mood, nouns=0)
        self.open = self.open or mood == "planned"

    def _join(self, tags: frozenset[str]) -> None:
        mood, held = self.frame.mood, self.held
        self._begin(held.subjects, mood if "and" in tags else "plain")
        # After "I sold my kindle," a bare noun is a new search, neither sold nor owned.
        if (
            "and" in tags
            or (mood == "plain" and "break" not in tags)
            or ("but" in tags and mood == "negation")
        ):
            self.frame = self.frame._replace(verb=held.verb, about=held.about, inherited=True)

    def _link(self, at: int) -> None:
        """A preposition after a noun ends the reach of a verb or cue: "can't find a case for iphone 13"."""
        text, frame = self.text, self.frame
        owner = self.parse.mention_at.get(at - 1)
        if text.has(at, "with") and owner and not owner.aside:
            self._begin((owner,), frame.mood if frame.mood == "supposed" else "plain")
            self._govern(frozenset({"have"}))
        elif (
            frame.mood == "ended"
            and frame.nouns
            and text.has(at, "to", "with", "for")
            and text.has(at + 1, "determiner", "device", "diet")
            and not text.has(at - 1, "accessory")
        ):
            # "traded my iphone 13 for an iphone 16"
            self.frame = frame._replace(mood="plain", nouns=0, verb=frame.verb | {"eat"})
        elif text.has(at, "with") and "be" in frame.verb and frame.mood == "plain":
            self.frame = frame._replace(verb=frozenset({"have"}), nouns=0)
        elif frame.nouns:
            over = frame.mood in ("negation", "ended", "planned")
            self.frame = frame._replace(verb=_NO_TAGS, mood="plain" if over else frame.mood)
        elif text.has(at, "for"):
            self.frame = frame._replace(verb=_NO_TAGS)
        self.open = self.open and text.has(at, "to")

    def _is_short_for_is(self, at: int) -> bool:
        """ "she's vegan" and "my son's a 4", unlike "my son's ipad"."""
        text = self.text
        return text.has(at - 1, "nominative", "relative") or (
            at - 1 in self.parse.mention_at
            and (
                text.has(at + 1, "article", "verb", "negation", "adverb")
                or (
                    text.has(at + 1, "number", "diet")
                    and text.has(text.after(at + 1, "number", "diet"), "cue")
                )
            )
        )

    def _after_mention(self, mention: Mention) -> None:
        text, frame, end = self.text, self.frame, mention.words.stop
        if mention.who.kind != "shopper" and not mention.aside:
            self.other = mention
        following = text.after(
            end + (text.has(end, "comma") and text.has(end + 1, "relative")), *_BEFORE_A_VERB
        )
        acts = text.has(following, "verb", "ended") or (
            text.has(following, "activity")
            and text.words[following].endswith("s")
            and mention.kind == "person"
        )
        if text.has(following, "first") or text.has(following, "want") and not text.has(following, "third"):
            acts = False
        if text.has(end - 1, "possessive") or mention.kind == "child" and not text.has(end, "relative"):
            return
        if (
            mention.kind == "pet"
            and text.has(following, "verb")
            and not text.has(following, "third", "be", "past")
        ):
            return
        if (
            acts
            or text.has(end - 1, "nominative")
            or (text.has(end, "genitive") and self._is_short_for_is(end))
        ):
            self._begin(self._joint(mention), self._carried_mood(mention))
        elif mention.kind != "pet" and not frame.nouns - sum(
            not text.has(at, "cue", "relation", "audience") for at in mention.words
        ):
            # "I take a medium, my brother an XL", and the receiver in "I got my son a switch".
            if frame.mood != "ended" and not text.has(end, "genitive"):
                self.frame = frame._replace(subjects=(mention,), nouns=0)

    def _joint(self, mention: Mention) -> tuple[Mention, ...]:
        """Both subjects of "my wife and I are vegan", but one in "boots for my wife and I wear a 9"."""
        first = self.parse.mention_at.get(mention.lead - 2)
        if (
            first
            and self.text.has(mention.lead - 1, "and")
            and first.kind != "pet"
            and not self.text.has(first.lead - 1, "link", "verb")
        ):
            return first, mention
        return (mention,)

    def _carried_mood(self, subject: Mention) -> Mood:
        """A new subject ends a negation ("I don't like these I wear a 9"), unless the cue is about its clause."""
        text, mood = self.text, self.frame.mood
        cue = text.before(subject.lead, "relative", "adverb")
        if mood == "supposed" and text.has(cue, "supposed", "and"):
            return mood
        if mood == "negation" and text.has(cue, "think"):
            return mood
        asks = text.has(subject.lead - 1, "planned", "be", "do") and text.has(
            subject.lead - 2, "stop", "comma", "break"
        )
        return "planned" if asks and subject.kind == "shopper" else "plain"

    def _verb(self, at: int) -> bool:
        """Takes the word as a verb if one can stand here."""
        text, tags, frame = self.text, self.text.tags[at], self.frame
        chained = self.open and not frame.inherited and bool(frame.subjects or frame.verb)
        if "first" in tags:
            if not self.open and (
                text.has(at, "eat", "do") or "be" in tags and text.words[at] in ("as", "being")
            ):
                return False  # "como" also means "like", and "juego" a set.
            if text.words[at] == "juego" and text.has(at + 1, "of"):
                return False
            carried = self.open and not frame.inherited
            self._begin((Mention("shopper", range(at, at + 1), at),), frame.mood if carried else "plain")
        elif not chained:
            owner = (
                self.parse.possessor(noun := text.before(at, "adverb", "negation")) if "be" in tags else None
            )
            if owner or (text.words[at] == "it" and self.thing):
                owner, about = (owner, text.tags[noun]) if owner else self.thing or (None, _NO_TAGS)
                self._begin((owner,) if owner else (), frame.mood if frame.mood == "supposed" else "plain")
                self.frame = self.frame._replace(about=about or frozenset({"ordinary"}))
            elif not self.open and "be" in tags:
                self._begin()
            elif self.open or text.has(at, "want") or (frame.subjects and text.has(at, "elliptic")):
                self._begin(self._unspoken_subject(at), self._mood_of_bare_verb(at))
            elif "third" in tags and text.has(at, "wear"):
                self._begin((Mention("unknown", range(at, at + 1), at),))
            else:
                return False
        self._govern(tags)
        return True

    def _unspoken_subject(self, at: int) -> tuple[Mention, ...]:
        """The subject of "and wears a 4", "tiene un kindle" or "just bought a ps5"."""
        text, subjects = self.text, self.frame.subjects
        if text.words[at] in ("it", "that"):
            return ()
        if text.has(at, "third"):
            return (self.other,) if self.other else ()
        if subjects and (subjects[0].kind == "shopper" or text.has(text.before(at, "adverb"), "and")):
            return subjects
        if text.has(at, "elliptic") or (self.frame.mood != "plain" or text.has(at - 1, "always")):
            return (Mention("shopper", range(at, at + 1), at),)
        return ()

    def _mood_of_bare_verb(self, at: int) -> Mood:
        mood = self.frame.mood
        cued = self.text.has(self.text.before(at, "adverb"), *_MOODS)
        return mood if cued or (self.open and mood in ("supposed", "planned")) else "plain"

    def _govern(self, verb: frozenset[str]) -> None:
        self.frame = self.frame._replace(verb=verb, nouns=0, inherited=False)
        if "ended" in verb and self.frame.mood == "plain":
            self.frame = self.frame._replace(mood="ended")
        self.held, self.open = self.frame, True
