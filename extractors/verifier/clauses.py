"""Cuts a session into clauses, and notes for each word the subject, verb and mood that govern it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from extractors.verifier.mentions import Mention, find_mentions
from extractors.verifier.text import Text

Mood = Literal["plain", "negation", "ended", "planned", "supposed", "fiction", "instruction"]

_MOODS: tuple[Mood, ...] = ("instruction", "fiction", "supposed", "ended", "negation", "planned")
_BEFORE_A_VERB = ("adverb", "negation", "planned", "relative", "anymore")
_TYPES = ("skin_type", "hair_type")
_IN_A_NOUN_PHRASE = (
    "modifier",
    "number",
    "unit",
    "age",
    "size",
    "fit",
    "device",
    "generic",
    "adverb",
    *_TYPES,
)
_NO_TAGS = frozenset[str]()
_UNLISTED_VERB = frozenset({"verb", "do", "unlisted"})


class Frame(NamedTuple):
    """What governs a word."""

    clause: int = 0
    subjects: tuple[Mention, ...] = ()
    verb: frozenset[str] = _NO_TAGS
    about: frozenset[str] = _NO_TAGS
    """The tags of the subject's noun in "my shoe size is 9"."""
    mood: Mood = "plain"
    nouns: int = 0
    """How many nouns have passed since the verb or the mood's cue, up to two."""
    inherited: bool = False
    """The verb is an earlier clause's, as for "a cat" in "I have a dog and a cat"."""


class Parse:
    """A session with its mentions and clauses."""

    def __init__(self, text: Text, labels: Iterable[str]) -> None:
        self.text = text
        self.mentions = find_mentions(text, labels)
        self.mention_at = {at: mention for mention in self.mentions for at in mention.words}
        self.described = {
            at: mention
            for mention in self.mentions
            for at in range(mention.lead + 1, mention.words.start)
            if text.has(mention.lead, "cue")
        }
        """The "vegan" of "my vegan sister"."""
        self.frames = _Walk(self).run()
        self.clause_tags: defaultdict[int, set[str]] = defaultdict(set)
        for frame, tags in zip(self.frames, text.tags, strict=False):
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
            elif text.has(at, "and", "comma") and text.has(at - 1, "modifier", *_TYPES):
                continue
            elif text.has(at, "and") and text.has(text.before(at, "number"), "device"):
                continue  # "my iphone 13 and ipad"
            elif not text.has(at, *_IN_A_NOUN_PHRASE):
                unknown += 1
                if text.has(at, "cue") or unknown > 1:
                    break
        return None


class _Walk:
    """One pass from the left. Shoppers skip punctuation, so a subject or a request also opens a clause."""

    def __init__(self, parse: Parse) -> None:
        self.parse, self.text = parse, parse.text
        self.frames: list[Frame] = []
        self.frame = Frame()
        self.held = Frame()
        """The last clause with a verb of its own."""
        self.open = True
        """Whether a verb can stand here. In "hard drive" and "active wear" it cannot."""
        self.other: Mention | None = None
        self.thing: tuple[Mention, frozenset[str]] | None = None
        """What "it" stands for after "my phone"."""

    def run(self) -> list[Frame]:
        for at in range(len(self.text.words)):
            if at not in self.text.within_phrase:
                ended = self.parse.mention_at.get(at - 1)
                if ended and ended.words.stop == at:
                    self._after_mention(ended)
                self._read(at)
            self.frames.append(self.frame)
            if self.frame.nouns < 2 and not self.text.has(at, "cue", "modifier", "relation", "audience"):
                self.frame = self.frame._replace(nouns=self.frame.nouns + 1)
        return self.frames

    def _begin(self, subjects: tuple[Mention, ...] = (), mood: Mood = "plain") -> None:
        if self.frame.mood in ("fiction", "instruction"):
            mood = self.frame.mood
        self.frame, self.open = Frame(self.frame.clause + 1, subjects, mood=mood), True

    def _read(self, at: int) -> None:
        text, tags = self.text, self.text.tags[at]
        if "stop" in tags:
            # An instruction taints the rest of its message, and a quotation the rest of its sentence.
            if "edge" in tags or self.frame.mood == "fiction":
                self.frame = self.frame._replace(mood="plain")
            self._begin()
            self.held = Frame()
        elif text.has(at, "comma", "and", "but", "break"):
            self._join(tags)
        elif "verb" in tags:
            self.open = self._verb(at)
        elif "modal" in tags and text.has(at + 1, "determiner", "anaphor", "possessive", "fitting"):
            self._begin()  # "will this fit a pixel" is a question, and no plan.
        elif text.has(at, *_MOODS):
            self._set_mood(next(mood for mood in _MOODS if mood in tags))
        elif "link" in tags:
            self._link(at)
        elif "possessive" in tags and self.frame.nouns and self.frame.mood == "ended":
            self._begin()  # "I sold my ipad my kindle needs a case"
        elif self._is_unlisted_verb(at):
            self._govern(_UNLISTED_VERB)
        elif not text.has(at, "adverb", "relative", "pending"):
            self.open = False
        if text.has(at, "generic", "device", "size", "skin", "hair") and (owner := self.parse.possessor(at)):
            self.thing = owner, tags

    def _is_unlisted_verb(self, at: int) -> bool:
        """The word after "I" in "I fly a dji mini", or after "I'm" in "I'm rocking a pixel"."""
        text, frame = self.text, self.frame
        if not (self.open and frame.subjects) or frame.inherited or text.has(at, "cue", "modifier"):
            return False
        if "be" in frame.verb:
            return text.words[at].endswith("ing") and text.has(at + 1, "determiner")
        return text.has(text.before(at, "adverb", "negation", "ended"), "nominative")

    def _set_mood(self, mood: Mood) -> None:
        # A cue cannot lift a stronger one: "if I did not have a dog" stays a supposition.
        if _MOODS.index(mood) <= (*_MOODS, "plain").index(self.frame.mood) or self.frame.mood == "ended":
            self.frame = self.frame._replace(mood=mood, nouns=0)
        if mood == "planned":
            # The "am" of "I am thinking of" says nothing of what follows.
            self.frame, self.open = self.frame._replace(verb=_NO_TAGS), True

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
        successor = text.has(
            text.after(at + 1, "adverb"), "determiner", "device", "diet", "activity", "number"
        )
        if text.has(at, "with") and owner and not owner.aside:
            self._begin((owner,), frame.mood if frame.mood == "supposed" else "plain")
            self._govern(frozenset({"have"}))
        elif frame.mood == "ended" and frame.nouns and successor and not text.has(at - 1, "accessory"):
            # "traded my iphone 13 for an iphone 16"
            self.frame = frame._replace(mood="plain", nouns=0, verb=frame.verb - {"ended"})
        elif text.has(at, "from") and "change" in frame.verb and frame.mood == "plain":
            self.frame = frame._replace(mood="ended", nouns=0)  # "switched to a pixel from my iphone"
        elif text.has(at, "with") and "be" in frame.verb and frame.mood == "plain":
            self.frame = frame._replace(verb=frozenset({"have"}), nouns=0)
        elif frame.nouns:
            over = frame.mood in ("negation", "ended", "planned")
            self.frame = frame._replace(verb=_NO_TAGS, mood="plain" if over else frame.mood)
        elif text.has(at, "for"):
            self.frame = frame._replace(verb=_NO_TAGS)
        self.open = self.open and text.has(at, "to")

    def _after_mention(self, mention: Mention) -> None:
        text, frame, end = self.text, self.frame, mention.words.stop
        if mention.who.kind != "shopper" and not mention.aside:
            self.other = mention
        if text.has(end - 1, "possessive") or text.has(end, "genitive"):
            return
        if self._is_subject(mention) and not (frame.inherited and text.has(end, "article")):
            self._begin(self._joint(mention), self._carried_mood(mention))
        elif (
            mention.kind not in ("pet", "child")
            and frame.mood != "ended"
            and not self.frames[mention.lead].nouns
        ):
            # "I take a medium, my brother an XL", and the receiver in "I got my son a switch".
            self.frame = frame._replace(subjects=(mention,), nouns=0)

    def _is_subject(self, mention: Mention) -> bool:
        text, end = self.text, mention.words.stop
        if text.has(end - 1, "nominative"):
            return True
        verb = text.after(end + (text.has(end, "comma") and text.has(end + 1, "relative")), *_BEFORE_A_VERB)
        # A new request starts after the niece in "boots for my niece need size 4".
        if text.has(verb, "first") or (
            text.has(verb, "want") and not text.has(verb, "third") and verb == end
        ):
            return False
        if mention.kind in ("pet", "child"):
            return text.has(verb, "third", "be", "past", "ended")  # not "dog training", "kids play mat"
        return text.has(verb, "verb", "ended") or (
            text.has(verb, "activity") and text.words[verb].endswith("s")
        )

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
        """A new subject ends a mood ("I don't like these I wear a 9"), unless the cue leads up to it."""
        text, mood = self.text, self.frame.mood
        cue = text.before(subject.lead, "relative", "adverb")
        if mood == "supposed" and text.has(cue, "supposed", "and"):
            # "what size if I wear a 9" gives the size, where "not sure if I am a 9" does not.
            given = text.has(text.after(subject.words.stop, "adverb"), "present")
            return (
                "plain" if given and text.has(cue, "condition") and not text.has(cue - 1, "think") else mood
            )
        if mood == "negation" and text.has(cue, "think"):
            return mood
        asks = text.has(subject.lead - 1, "planned", "be", "do") and text.has(
            subject.lead - 2, "stop", "comma", "break"
        )
        return "planned" if asks and subject.kind == "shopper" else "plain"

    def _verb(self, at: int) -> bool:
        """Takes the word as a verb if one can stand here."""
        text, tags, frame = self.text, self.text.tags[at], self.frame
        follows_its_subject = self.open and not frame.inherited and "anaphor" not in tags
        if "first" in tags:
            # "como" also means "like", and "juego de" a set of.
            if (not self.open and text.has(at, "opening")) or (
                text.has(at, "opening") and text.has(at + 1, "of")
            ):
                return False
            if not follows_its_subject and not text.has(at - 1, "always"):
                self._begin()
            self.frame = self.frame._replace(
                subjects=(Mention("shopper", range(at, at + 1), at),), about=_NO_TAGS
            )
        elif follows_its_subject and (frame.subjects or frame.verb):
            if "have" in frame.verb:
                tags = tags - {"past"} | {"perfect"}  # "I have played for years" still holds.
        elif not self._new_clause(at):
            return False
        self._govern(tags)
        return True

    def _new_clause(self, at: int) -> bool:
        """Opens a clause for a verb that no person stands before, unless the word is a noun here."""
        text, frame = self.text, self.frame
        noun = text.before(at, "adverb", "negation", "ended", "relative")
        owner = self.parse.possessor(noun) if not text.has(noun, "cue") else None
        if owner and (text.has(at, "be") or text.has(noun, "skin", "hair", "size")):
            self._begin((owner,), self._mood_of_possession(owner, noun))
            self.frame = self.frame._replace(about=text.tags[noun] or frozenset({"noun"}))
        elif text.has(at, "anaphor") and self.thing:
            self._begin(self.thing[:1])
            self.frame = self.frame._replace(about=self.thing[1])
        elif self.open or text.has(at, "want") or (frame.subjects and text.has(at, "elliptic")):
            self._begin(self._unspoken_subject(at), self._mood_of_bare_verb(at))
            if text.has(at - 1, "always", "negation"):
                self.frame = self.frame._replace(clause=frame.clause)  # "only buy bosch" is one clause.
        elif text.has(at, "be"):
            self._begin()
        elif text.has(at, "third") and text.has(at, "wear"):
            # "thandiwe wears a 9"; "él usa la 9", where the pronoun folds to an article.
            known = self.other if text.has(at - 1, "determiner") else None
            self._begin((known or Mention("unknown", range(at, at + 1), at),))
        else:
            return False
        return True

    def _mood_of_possession(self, owner: Mention, noun: int) -> Mood:
        """The mood of "my dream car is a kia", "my last phone was a pixel" and "my skin used to be dry"."""
        modifiers = self.text.tags_of(range(owner.lead, noun))
        if modifiers & {"unreal", "former"}:
            return "planned" if "unreal" in modifiers else "ended"
        return self.frame.mood if self.frame.mood == "supposed" or not self.frame.nouns else "plain"

    def _unspoken_subject(self, at: int) -> tuple[Mention, ...]:
        """The subject of "and wears a 4", "tiene un kindle" or "just bought a ps5"."""
        text, subjects = self.text, self.frame.subjects
        if text.has(at, "anaphor"):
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
