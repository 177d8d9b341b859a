import asyncio
from collections import Counter
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from redis.asyncio import Redis

from ledger.core.ids import fact_id
from ledger.store.table import Table
from schemas.events import Consent, Erase, Forget, Hide, Pause, Resume, SetFact
from tests.ledger.story import START, day, drain, history_of, message, read_all, setting, values

SEEDED = settings(derandomize=True, database=None, deadline=None)
TEXTS = [
    *("shoeSize=8", "shoeSize=8.5", "shoeSize=9!", "owns=iphone_13!", "owns=iphone_16", "owns=iphone-"),
    *("for=mum", "pet=cat", "brandLiked=hp!", "brandAvoided=hp!", "lamp", "sensitive=insulin#health"),
    *(
        "owns=iphone",
        "owns=model_y",
        "owns=tesla_model_y",
        "pet=beagle",
        "pet=dog!",
        "diet=vegan!",
        "diet=paleo!",
    ),
    *("for=son", "for=son_leo", "for=leo", "for=son_sam", "household=3@son!", "shoeSize=uk_7!", "for=son-"),
    *("prefers=quiet>1", "prefers=quiet>2", "prefers=quiet>3 prefers=quiet>4"),
]
messages = st.builds(
    message,
    text=st.sampled_from(TEXTS),
    at=st.integers(0, 150).map(lambda minutes: day(0, minutes)),
    session=st.sampled_from([None, None, "s1", "s2"]),
)
sets = st.builds(
    lambda fact, minutes, person: setting(*fact, day(0, minutes), person),
    st.sampled_from([("shoeSize", "8"), ("shoeSize", "10"), ("owns", "iphone 16"), ("brandLiked", "hp")]),
    st.integers(0, 150),
    st.sampled_from([None, None, "mum"]),
)


@settings(SEEDED, max_examples=150)
@given(
    events=st.lists(st.one_of(messages, messages, sets), min_size=1, max_size=20),
    random=st.randoms(use_true_random=False),
)
def test_order_duplicates_and_rereads_never_change_a_ledger(events, random):
    expected = history_of(*events, read_each=False).profile(day(1)).ledger
    delivered = events + random.choices(events, k=3)
    random.shuffle(delivered)
    history = history_of(*delivered)
    assert history.profile(day(1)).ledger == expected
    history.reread(day(1))
    read_all(history, day(1))
    assert history.profile(day(1)).ledger == expected


@settings(SEEDED, max_examples=100)
@given(events=st.lists(messages, min_size=5, max_size=25), random=st.randoms(use_true_random=False))
def test_forgets_and_hides_give_one_ledger_wherever_they_arrive(events, random):
    entries = history_of(*events, read_each=False).explain(day(1)).entries
    chosen = random.sample(entries, min(len(entries), 2))
    commands = [Forget(shopper_id="u1", fact_id=entry.id, at=day(0, 200)) for entry in chosen]
    commands += [Hide(shopper_id="u1", session_id="s1", at=day(0, 200))] * random.randrange(2)
    expected = history_of(*commands, *events, read_each=False).explain(day(1)).entries
    delivered = events + commands * 2
    random.shuffle(delivered)
    history = history_of(*delivered)
    history.reread(day(1))
    read_all(history, day(1))
    assert history.explain(day(1)).entries == expected
    assert not {entry.id for entry in chosen} & {entry.id for entry in expected}


def test_table_agrees_with_a_plain_model_of_the_rules(redis_url):
    class Shopper(RuleBasedStateMachine):
        """The model keeps every event for ever, and works the ledger out from nothing each time."""

        def __init__(self):
            super().__init__()
            self.runner = asyncio.Runner()
            self.run = self.runner.run
            self.table = Table(Redis.from_url(redis_url))
            self.run(self.table.redis.flushall())
            self.now, self.messages, self.commands, self.sets = START, [], [], []

        def teardown(self):
            try:
                self.compare()
            finally:
                self.run(self.table.redis.aclose())
                self.runner.close()

        def tick(self):
            self.now += timedelta(seconds=1)
            return self.now

        @rule(
            claim=st.sampled_from(["pet=cat", "pet=cat", "pet=dog", "pet=dog!", "sensitive=insulin#health!"]),
            late=st.sampled_from([0, 0, 20, 45, 3000]),
            session=st.sampled_from([None, None, "s1", "s2"]),
        )
        def search(self, claim, late, session):
            at = self.tick() - timedelta(minutes=late)
            self.messages.append(message(f"{len(self.messages)}: {claim}", at, session))
            self.run(self.table.store(self.messages[-1:], self.now))

        @rule(
            command=st.sampled_from(
                [
                    *(Erase(), Pause(), Resume(), Resume(), Hide(session_id="s1")),
                    Forget(fact_id=fact_id("u1", None, "pet", "cat")),
                    Consent(prompt_id=fact_id("u1", None, "sensitive", "insulin"), accept=False),
                ]
            )
        )
        def command(self, command):
            self.commands.append(command.model_copy(update={"shopper_id": "u1", "at": self.tick()}))
            self.run(self.table.apply(self.commands[-1], self.now))

        @rule(pet=st.sampled_from(["cat", "dog"]), late=st.sampled_from([0, 0, 20, 3000]))
        def set(self, pet, late):
            self.sets.append(setting("pet", pet, self.tick() - timedelta(minutes=late)))
            self.run(self.table.apply(self.sets[-1], self.now))

        @rule()
        def replay(self):
            self.run(self.table.store(self.messages, self.now))
            for command in reversed(self.commands + self.sets):
                self.run(self.table.apply(command, self.now))

        @precondition(lambda self: self.messages or self.sets)
        @rule(days=st.sampled_from([0.01, 0.03, 8, 31, 200]))
        def wait(self, days):
            self.run(drain(self.table, self.now))
            self.now += timedelta(days=days)
            self.run(self.table.sweep(self.now))

        def last(self, *kinds, until=None):
            earlier = [c for c in self.commands if isinstance(c, kinds) and c.at <= (until or self.now)]
            return earlier[-1] if earlier else None

        def covered(self, kind, event):
            return self.last(kind) is not None and event.at <= self.last(kind).at

        def hidden(self, event):
            hide = self.last(Hide)
            in_force = hide and not self.covered(Erase, hide)
            return in_force and event.session_id == "s1"

        @rule()
        def compare(self):
            self.run(drain(self.table, self.now))
            standing = [
                m
                for m in sorted(self.messages + self.sets, key=lambda m: m.at)
                if self.now - m.at < timedelta(days=365)
                and not self.covered(Erase, m)
                and not isinstance(self.last(Pause, Resume, until=m.at), Pause)
            ]
            kept = [m for m in standing if not isinstance(m, SetFact) and not self.hidden(m)]
            direct = {
                s.value
                for s in standing
                if isinstance(s, SetFact) and not (s.value == "cat" and self.covered(Forget, s))
            }
            sessions, previous, gap = {}, None, 0
            for event in kept:
                if event.session_id is None:
                    gap += previous is None or event.at - previous >= timedelta(minutes=30)
                    previous = event.at
                sessions.setdefault(event.session_id or gap, []).append(event)
            weight = Counter(dict.fromkeys(direct, 2))
            for events in sessions.values():
                claims = {
                    e.text.split()[1] for e in events if not ("cat" in e.text and self.covered(Forget, e))
                }
                weight.update({c[4:7]: 2 if f"{c[:7]}!" in claims else 1 for c in claims if "pet" in c})
            profile = self.run(self.table.profile("u1"))
            paused = isinstance(self.last(Pause, Resume), Pause)
            if not kept and (paused or not direct):
                assert profile is None
            elif paused:
                assert (profile.ledger.facts, profile.ledger.candidates) == ([], [])
            else:
                assert values(profile.ledger.facts) == sorted(v for v, n in weight.items() if n > 1)
                assert values(profile.ledger.candidates) == sorted(v for v, n in weight.items() if n == 1)
                assert (profile.ledger.sessions, profile.stats.queries_processed) == (
                    len(sessions),
                    len(kept),
                )
            declined = self.last(Consent) and not self.covered(Erase, self.last(Consent))
            asked = any("insulin" in m.text and self.now - m.at < timedelta(days=30) for m in kept)
            assert bool(self.run(self.table.explain("u1", self.now)).prompts) == (asked and not declined)

    run_state_machine_as_test(Shopper, settings=settings(SEEDED, max_examples=60, stateful_step_count=25))
