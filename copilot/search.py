"""The copilot: holds conversations, and answers each message with results and at most one question."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterable

import numpy as np

from copilot.dialogue.conversation import Conversation
from copilot.index.catalog import Catalog
from copilot.memory.planner import MAX_CONVERSATION, plan
from copilot.ranking import questions, recall
from copilot.ranking.order import Ranking, rank
from copilot.ranking.retrieval import retrieve
from copilot.reply import Remembered, Reply, Result, Understood
from copilot.tuning import Tuning
from copilot.understanding import allergens, utterance
from copilot.understanding.naming import label
from language.vocabulary import BUILT_IN, Vocabulary
from schemas.profile import Profile

MAX_MESSAGE = 4_000
_THANKS = re.compile(r"\b(?:thank|thx|ty\b|cheers|bye|goodbye|take (?:it|th)|perfect)", re.IGNORECASE)
_TRANSCRIPT = 8_000
"""The characters of a conversation that are kept. A longer one goes on without memory."""


class Copilot:
    """Thread-safe; turns take one lock. Past `max_conversations`, the one idle longest is forgotten."""

    def __init__(
        self,
        catalog: Catalog,
        *,
        max_conversations: int = 1_000,
        tuning: Tuning | None = None,
        vocabulary: Vocabulary = BUILT_IN,
    ) -> None:
        self.catalog = catalog
        self._vocabulary = vocabulary
        self._tuning = tuning or Tuning()
        self._max_conversations = max_conversations
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._lock = threading.Lock()

    def start(self, conversation_id: str, interests: Iterable[str] = (), *, simulated: bool = False) -> None:
        """Begin afresh. `interests` are attributes, such as "material", that the shopper cares about."""
        with self._lock:
            self._conversations.pop(conversation_id, None)
            state = self._conversation(conversation_id)
            state.interests, state.simulated = tuple(interests), simulated

    def end(self, conversation_id: str) -> None:
        with self._lock:
            self._conversations.pop(conversation_id, None)

    def transcript(self, conversation_id: str) -> list[str] | None:
        """The shopper's messages so far; None if there are too many for memory to be used."""
        with self._lock:
            messages = self._conversations.get(conversation_id, Conversation()).messages
            return None if messages is None else list(messages)

    def turn(
        self, conversation_id: str, message: str, *, profile: Profile | None = None, limit: int = 10
    ) -> Reply:
        """Answer a message. An unknown id starts a conversation, and a `profile` switches memory on."""
        if len(message) > MAX_MESSAGE:
            raise ValueError(f"A message may have at most {MAX_MESSAGE:,} characters.")
        with self._lock:
            return self._answer(self._conversation(conversation_id), message, profile, limit)

    def _conversation(self, conversation_id: str) -> Conversation:
        state = self._conversations[conversation_id] = self._conversations.pop(
            conversation_id, Conversation()
        )
        while len(self._conversations) > self._max_conversations:
            self._conversations.popitem(last=False)
        return state

    def _answer(self, state: Conversation, message: str, profile: Profile | None, limit: int) -> Reply:
        catalog = self.catalog
        heard = utterance.read(
            message,
            catalog,
            asked=state.question,
            wished=state.wishes.terms | {*state.product.terms},
            opening=not state.turn,
        )
        closing, asks_place = "Glad to help.", False
        if "details" in heard.acts:
            row = _pointed_at(heard.place or 0, state.shown)
            asks_place = (row is None or heard.place is None) and bool(state.shown)
            closing = _which(len(state.shown)) if row is None else _details(row, catalog)
        elif not _THANKS.search(message):
            closing = ""
        state.hear(heard, catalog)
        ranking = self._ranking(state)
        if not len(ranking.rows) and state.turned_down and "reject" not in heard.acts:
            # A shrug moves on to other products while there are any, but it refuses none.
            state.turned_down.clear()
            ranking = self._ranking(state)
        facts, withheld = _hints(profile, message, state, self._vocabulary)
        # Best sellers are no answer to a search for something that the shop does not have.
        lost = bool(state.unknown) and state.is_blank
        places, used = recall.first(0 if lost else limit, ranking, facts, catalog)
        results = [self._result(ranking, state, place, now, used) for now, place in enumerate(places)]

        question = None
        closed = heard.is_content and bool(closing)
        if results and not closed:
            remembered = ["size" for fact in facts if fact.key.endswith("Size")]
            question = questions.choose(ranking, state, catalog, self._tuning, remembered)
        about = "place" if asks_place else None
        state.answered(ranking.rows[places].tolist(), question.attribute if question else about)

        understood = Understood(
            product=label(state.product),
            wishes=list(dict.fromkeys(str(wish.clause) for wish in state.wishes)),
            exclusions=[str(clause) for clause in state.exclusions],
            allergens=[str(clause) for clause in state.exclusions if clause.role == allergens.ROLE],
            budget=str(state.budget) if state.budget else None,
            overridden=state.overridden,
        )
        sentences = [
            f"No listing mentions “{' '.join(state.unknown[:5])}”." if state.unknown else "",
            "Try other words." if lost else _summary(understood, state, found=bool(results)),
            *map(_credit, used),
            question.text if question else "",
        ]
        return Reply(
            message=closing if closed else " ".join(filter(None, sentences)),
            mode=state.mode,
            question=question,
            results=results,
            understood=understood,
            remembered=used,
            unmatched=recall.unmatched(ranking, facts, catalog) if results else [],
            withheld=withheld,
        )

    def _ranking(self, state: Conversation) -> Ranking:
        return rank(retrieve(state, self.catalog, self._tuning), state, self.catalog, self._tuning)

    def _result(
        self, ranking: Ranking, state: Conversation, place: int, now: int, used: list[Remembered]
    ) -> Result:
        catalog, row = self.catalog, int(ranking.rows[place])
        lifts = [fact for fact in used if now < place and fact.key != "brandAvoided"]
        return Result(
            id=catalog.ids[row],
            title=catalog.titles[row],
            price=None if np.isnan(catalog.prices[row]) else catalog.prices[row],
            brand=catalog.brands[row],
            reasons=ranking.reasons(place, state, catalog),
            remembered=[fact for fact in lifts if recall.suits(fact, row, catalog)],
            rank_without_memory=place + 1,
        )


def _hints(
    profile: Profile | None, message: str, state: Conversation, vocabulary: Vocabulary
) -> tuple[list[Remembered], list[str]]:
    """Also keeps the message: the planner must see them all, as any may say "for my niece"."""
    if (earlier := state.messages) is None:
        return [], ["long_conversation"] if profile else []
    kept = [*earlier, message]
    state.messages = kept if sum(map(len, kept)) <= _TRANSCRIPT and len(kept) <= MAX_CONVERSATION else None
    if profile is None:
        return [], []
    planned = plan(profile, message, earlier, vocabulary=vocabulary)
    facts = [
        Remembered(fact_id=hint.fact_id, key=hint.key, value=hint.value, recipients=not planned.hints)
        for hint in planned.hints or planned.recipient_hints
    ]
    return facts, list(planned.withheld)


def _summary(understood: Understood, state: Conversation, *, found: bool) -> str:
    refused = (f"no mention of {c}" if c.role == allergens.ROLE else f"not {c}" for c in state.exclusions)
    parts = [understood.product, *understood.wishes, *refused, state.order and f"{state.order} first"]
    wanted = ", ".join(filter(None, [*parts, understood.budget]))
    if found:
        return f"Best matches for: {wanted}." if wanted else "Here is what is popular."
    if state.turned_down:
        return "That was everything that matches. Change a wish, or name another product."
    return f"Nothing matches: {wanted}."


def _pointed_at(place: int, shown: list[int]) -> int | None:
    return shown[place] if shown and place < len(shown) else None


def _which(shown: int) -> str:
    if not shown:
        return "I have shown nothing yet. What are you looking for?"
    return f"Which one? Give its place in the list, from 1 to {shown}."


def _details(row: int, catalog: Catalog) -> str:
    price = "" if np.isnan(catalog.prices[row]) else f"It costs {catalog.prices[row]:,.2f}"
    return ". ".join(filter(None, [catalog.titles[row], catalog.summaries[row].rstrip("."), price])) + "."


def _credit(fact: Remembered) -> str:
    if fact.key == "brandAvoided":
        return f"I moved {fact.value} down, as you avoid that brand."
    if fact.key == "prefers":
        return f"I moved up what is {fact.value}, as you often ask for that."
    if fact.recipients:
        return f"I moved up what suits “{fact.value}”, which you told me about this person."
    return f"I moved up what suits “{fact.value}”, which I remember from your searches."
