"""Turns the facts, people and sensitive topics of a reading into claims."""

from collections.abc import Iterator

from extractors.verifier import forgetting
from extractors.verifier.evidence import Evidence, Named, Refusal
from extractors.verifier.facts import Finding, check_fact
from extractors.verifier.habits import check_qualities
from extractors.verifier.keys import goods_for, standing
from extractors.verifier.mentions import Mention
from extractors.verifier.screen import Hit
from language.placing import place
from schemas.reading import Fact, Person, Reading, Topic
from schemas.verified import Claim


def check_claims(evidence: Evidence, reading: Reading) -> list[Claim]:
    """Every claim that holds, in the order of its words."""
    findings = [each for fact in reading.shopper_facts for each in check_fact(evidence, fact)]
    findings += _parted_with(evidence)
    for person in reading.people:
        findings += _check_person(evidence, person)
    # A model that names a recipient in an intent alone has still named them.
    labels = {each.person for each in reading.intents if each.person and each.for_ == "someone_else"}
    taken = {evidence.parse.mention_at.get(each.words[-1]) for each in findings if each.key == "person"}
    for label in sorted(labels):
        if isinstance(named := evidence.named(label, "person"), list):
            findings += _introduce(evidence, [each for each in named if each.mention not in taken])
            taken.update(each.mention for each in named)
    findings = _settled(_with_forgetting(evidence, findings) + list(check_qualities(evidence, reading)))
    touches = evidence.screen.touches
    claims = [
        _claim(evidence, each)
        for each in findings
        if not touches(each.words) and not (each.person and touches(each.person))
    ]
    claims += _quarantined(evidence, findings)
    return sorted(claims, key=lambda claim: (claim.span.message, claim.span.start, claim.key))


def _check_person(evidence: Evidence, person: Person) -> list[Finding]:
    named = evidence.named(person.person, "person")
    if isinstance(named, Refusal):
        evidence.refuse("person", person.person, named)
        for fact in person.facts:
            evidence.refuse(fact.key, fact.value, named._replace(reason="its person was dropped"))
        return []
    facts = [each for fact in person.facts for each in check_fact(evidence, fact, named)]
    return [*facts, *_introduce(evidence, named)]


def _introduce(evidence: Evidence, named: list[Named]) -> Iterator[Finding]:
    """That a person was named, once a message, with the age in "my 7 year old son"."""
    text = evidence.text
    for words, mention in {text.message[each.words.start]: each for each in reversed(named)}.values():
        yield Finding("person", words, words, stated=True, standalone=True)
        if age := [at for at in mention.words if text.has(at, "age")]:
            yield Finding("household", range(age[0], age[-1] + 1), words, stated=True, standalone=True)


def _parted_with(evidence: Evidence) -> Iterator[Finding]:
    """Readers tag no bare "car", but "I sold my car" takes back whichever it was."""
    text = evidence.text
    found = {}
    for at in range(len(text.words)) if text.anywhere("parted") else ():
        lead = text.before(at, "modifier")
        if text.has(at, "generic") and text.has(lead, "possessive") and text.has(lead - 1, "parted"):
            found[at] = Fact(key="owns", value=text.span(range(at, at + 1)).value, retracted=True)
    for fact in dict.fromkeys(found.values()):
        yield from (each for each in check_fact(evidence, fact) if each.words.start in found)


def _with_forgetting(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """A request to forget introduces nobody, and takes back a person of whom it says no more."""
    text, scope = evidence.text, evidence.forgetting
    if not scope:
        return findings
    read = {at for each in findings if each.retracted for at in each.words}
    for fact in dict.fromkeys(forgetting.named_in(text, scope)):
        findings += [
            f for f in check_fact(evidence, fact) if f.words.start in scope and f.words.start not in read
        ]
    for key, words in forgetting.keys_in(text, scope):
        if owner := evidence.parse.possessor(words.start):
            person = None if owner.who.kind == "shopper" else owner.who.words
            findings.append(Finding(key, words, person, stated=True, retracted=True))
    people = [m.words for m in evidence.parse.mentions if m.kind == "person" and m.words.start in scope]
    people += [range(at, at + 1) for at in scope if text.has(at, "name") and at - 1 not in scope]
    return [
        *(each for each in findings if each.retracted or each.words.start not in scope),
        *(
            Finding("person", each, each, stated=True, retracted=True)
            for each in people
            if each.stop not in scope
        ),
    ]


def _settled(findings: list[Finding]) -> list[Finding]:
    """One finding for the same words: a retraction over a statement, and that over a hint."""
    ranked = sorted(findings, key=lambda each: (each.retracted, each.stated, len(each.words)))
    return list({(each.key, each.words.start, each.person): each for each in ranked}.values())


def _quarantined(evidence: Evidence, findings: list[Finding]) -> Iterator[Claim]:
    """One claim for each sensitive phrase, under the key of a fact that it is: diet "halal"."""
    facts = {
        each.words.start: each
        for each in findings
        if each.key not in ("person", "prefers")
        and (not each.retracted or each.words.start in evidence.forgetting)
    }
    labels = {
        mention: each.words
        for each in findings
        if each.key == "person" and (mention := evidence.parse.mention_at.get(each.words[-1]))
    }
    for hit in evidence.screen.hits:
        finding = facts.get(hit.words.start)
        if not finding or finding.words != hit.words:
            finding = _topic_finding(evidence, hit, labels)
        if finding.person and evidence.screen.touches(finding.person):
            finding = finding._replace(person=None, stated=False, standalone=False)
        yield _claim(evidence, finding._replace(retracted=hit.words.start in evidence.forgetting), hit.topic)


def _topic_finding(evidence: Evidence, hit: Hit, labels: dict[Mention, range]) -> Finding:
    text = evidence.text
    owner = evidence.subjects.owner(hit.words, "sensitive")
    who = owner.mentions[-1].who if owner.mentions and not owner.shared else None
    local = who is not None and text.message[who.lead] == text.message[hit.words.start]
    if who and who.kind == "person":
        return Finding("sensitive", hit.words, labels.get(who, who.words), owner.stated, standalone=local)
    stated = owner.stated and owner.may_be_shopper
    return Finding("sensitive", hit.words, stated=stated, standalone=stated and local)


def _claim(evidence: Evidence, finding: Finding, topic: Topic | None = None) -> Claim:
    text = evidence.text
    span, person = text.span(finding.words), text.span(finding.person) if finding.person else None
    goods = goods_for(text, finding.words) if finding.key == "owns" else finding.goods
    if finding.key == "clothingSize":
        goods = evidence.sizes.garment(finding.words, finding.stated)
    # A retraction must outlast its text, or what it took back would return.
    lasts = topic or finding.retracted
    return Claim(
        key=finding.key,
        span=span,
        person=person,
        goods=goods,
        region=evidence.sizes.region(finding.words) if finding.key in ("shoeSize", "clothingSize") else None,
        standing=standing(evidence.parse, finding.words) if finding.key in ("owns", "pet") else None,
        unplaced=not (
            lasts or place(text.vocabulary, finding.key, span.value, person.value if person else None, goods)
        ),
        stated=finding.stated,
        retracted=finding.retracted,
        topic=topic,
        standalone=finding.standalone,
    )
