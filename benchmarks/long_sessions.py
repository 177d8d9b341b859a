"""Whether a stated fact survives a long session: among seven real searches, and among seven other facts.

python -m benchmarks.long_sessions QUERIES.txt
"""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import click

from extractors.reader import Reader
from schemas.reading import FactKey
from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.evaluation.arms import Arm, run_arms
from shopper_ledger.evaluation.cases import Case, LabelledFact
from shopper_ledger.evaluation.rates import Rate
from shopper_ledger.feeds.files import FILE, lines

STATEMENTS: dict[str, tuple[FactKey, str]] = {
    "need a sleeve for my kindle paperwhite": ("owns", "kindle paperwhite"),
    "trail shoes, i wear a size 9": ("shoeSize", "9"),
    "i usually take a medium in sweaters": ("clothingSize", "medium"),
    "i have oily skin, which cleanser is good": ("skinType", "oily"),
    "something gentle for my curly hair": ("hairType", "curly"),
    "i'm vegetarian and want quick dinners": ("diet", "vegetarian"),
    "a tough chew toy for our beagle": ("pet", "beagle"),
    "i play tennis and need new grips": ("activity", "tennis"),
    "will these mats fit my 2016 subaru outback?": ("owns", "2016 subaru outback"),
    "my cat needs a taller scratching post": ("pet", "cat"),
    "i'm 5'3 so nothing too long": ("height", "5'3"),
    "i have a nikon z6, looking for a spare battery": ("owns", "nikon z6"),
}
LENGTH = 8
ROUNDS = 3


def case(messages: Sequence[str]) -> Case:
    stated = (STATEMENTS[message] for message in messages if message in STATEMENTS)
    facts = [LabelledFact(key=key, value=value) for key, value in stated]
    return Case(id="long", sessions=[list(messages)], facts=facts)


def among_searches(queries: Sequence[str], random: Random) -> list[Case]:
    """Each statement at each place."""
    cases = []
    for statement in [*STATEMENTS] * ROUNDS:
        for place in range(LENGTH):
            searches = random.sample(queries, LENGTH - 1)
            cases.append(case([*searches[:place], statement, *searches[place:]]))
    return cases


def found(cases: Sequence[Case], reader: Reader) -> dict[Arm, tuple[Rate, Rate]]:
    """The share of facts found, and of sessions in which all were."""
    outcomes = run_arms(cases, reader, datetime.now(UTC))
    arms: tuple[Arm, ...] = ("unverified", "pipeline")
    verdicts = {arm: [outcome.verdicts[arm] for outcome in outcomes] for arm in arms}
    return {
        arm: (
            Rate(hits=sum(len(each.right) for each in own), total=sum(len(each.facts) for each in cases)),
            Rate(hits=sum(not each.missed for each in own), total=len(cases)),
        )
        for arm, own in verdicts.items()
    }


@click.command(help=__doc__)
@click.argument("file", type=FILE)
@options(model=ModelSettings)
def main(file: Path, model: ModelSettings) -> None:
    random = Random(0)
    sets = {
        "one fact among seven searches": among_searches([text for _, text in lines(file)], random),
        "eight facts": [case(random.sample(list(STATEMENTS), LENGTH)) for _ in range(50)],
    }
    print("| Session | Arm | Facts found | Sessions with all found |\n|---|---|---|---|")
    with closing(model.open()) as reader:
        for name, cases in sets.items():
            for arm, (facts, sessions) in found(cases, reader).items():
                print(f"| {name} | {arm} | {facts} | {sessions} |")


if __name__ == "__main__":
    main()
