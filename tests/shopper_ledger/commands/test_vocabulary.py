import json
import pickle

import pytest

from copilot.memory.planner import plan
from extractors.prompted import form, prompt
from language.vocabulary import Vocabulary
from schemas.profile import Profile
from shopper_ledger.cli.settings import ModelSettings

KIND = """
[kinds.wort-chiller]
nouns = ["wort chiller"]
makers = ["zorbo"]
goods = ["copper coil"]
"""
KEY = """
[keys.grind]
about = "how they like their coffee ground"
values = ["whole bean", "espresso", "filter"]
goods = ["coffee"]
examples = ["I always buy whole bean"]
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "shop.toml").write_bytes(text.encode(encoding))
        return tmp_path / "shop.toml"

    return save


def built(cli, events, file, *texts):
    return Profile.model_validate_json(cli("build", events(*texts), "--json", "--vocabulary", file).stdout)


@pytest.mark.parametrize(
    ("text", "typed", "fact", "query"),
    [
        (KIND, "hose for my Zorbo C2", ("owns", "zorbo c2", "wort-chiller"), "copper coil"),
        (KIND, "hose for my wort chiller", ("owns", "wort chiller", "wort-chiller"), "copper coil"),
        (f'{KIND}known_for = ["quux"]', "hose for my quux", ("owns", "quux", "wort-chiller"), "copper coil"),
        (KEY, "I always buy whole bean", ("grind", "whole bean", None), "colombian coffee"),
    ],
)
def test_one_file_takes_a_kind_or_a_key_from_message_to_hint(
    cli, scripted, events, saved, text, typed, fact, query
):
    scripted.replies["hose for my Zorbo C2"] = "Product hose Said Own zorbo c2"
    profile = built(cli, events, saved(text), typed)
    assert [(each.key, each.value, each.kind) for each in profile.ledger.facts] == [fact]
    hints = plan(profile, query, vocabulary=Vocabulary(text)).hints
    assert [(hint.key, hint.value) for hint in hints] == [fact[:2]]
    assert json.loads(cli("build", events(typed), "--json").stdout)["ledger"]["facts"] == []


@pytest.mark.parametrize(
    "typed",
    [
        "I have a filter",
        "coffee filter",
        "I love my espresso machine",
        "my wife always buys whole bean",
        "I don't like espresso",
    ],
)
def test_listed_word_in_another_sense_is_no_fact(cli, scripted, events, saved, typed):
    assert built(cli, events, saved(KEY), typed, typed + "!").ledger.facts == []


def test_newer_value_of_a_shops_key_replaces_the_older_and_a_typed_one_wins(cli, scripted, events, saved):
    profile = built(cli, events, saved(KEY), "I always buy whole bean", "I prefer espresso")
    assert [fact.value for fact in profile.ledger.facts] == ["espresso"]
    assert plan(profile, "whole bean coffee", vocabulary=Vocabulary(KEY)).withheld == ["conversation_wins"]


def test_report_lists_the_commonest_unplaced_values(cli, scripted, events):
    scripted.replies |= {f"hose for my {name}": f"Product hose Said Own {name}" for name in ("zorbo", "quux")}
    rows = [
        {"shopperId": f"u{n}", "text": f"hose for my {x}"} for n, x in enumerate(["quux", "zorbo", "zorbo"])
    ]
    report = json.loads(cli("build", events(*rows), "--report", "--json").stdout)
    assert [(each["value"], each["shoppers"]) for each in report["unplaced"]] == [("zorbo", 2), ("quux", 1)]


def test_prompted_readers_are_told_of_a_shops_key():
    vocabulary = Vocabulary(KEY)
    for chat in (prompt.compact_chat("", vocabulary), prompt.json_chat([""], vocabulary)):
        assert 'coffee ground. As in "i always buy whole bean"' in chat[0]["content"]
    assert "grind" in prompt.json_schema(vocabulary)["$defs"]["Fact"]["properties"]["key"]["enum"]
    assert form.parse(f"Said {form.key_tag('grind')} espresso").shopper_facts[0].key == "grind"


def test_models_process_gets_the_vocabulary_that_the_worker_read(saved):
    file = saved(KEY)
    settings = ModelSettings(vocabulary=file)
    file.unlink()
    assert "grind" in pickle.loads(pickle.dumps(settings)).known.keys


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows_is_the_same_vocabulary(saved, encoding):
    assert Vocabulary.read(saved(KEY.replace("\n", "\r\n"), encoding)) == Vocabulary.read(saved(KEY))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('[kinds.kiln]\nnoun = ["kiln"]', "kinds.kiln.noun is no field"),
        ('[kinds.kiln]\nnouns = "kiln"', "kinds.kiln.nouns must be a list"),
        ('[kinds.kiln]\nnouns = ["kiln", " "]', "kinds.kiln.nouns.2 has no letter"),
        ('[kinds.zorb]\ngoods = ["coil"]', "kinds.zorb needs nouns"),
        ('[keys.grind]\nabout = "coffee"', "keys.grind needs about, and values"),
        ('[keys."my grind"]\nabout = "coffee"', "keys.my grind must be one word"),
        ('[keys.diet.spellings]\nvegan = ["vgn"]', "keys.diet.spellings cannot be set"),
        ('[keys.person]\nvalues = ["x"]', "keys.person has a meaning of its own"),
        ("[kinds.kiln\nnouns = []", "line 1"),
        ('[kinds.kiln]\nlines = ["acme:"]', "kinds.kiln.lines.1 names no line"),
        ("[kinds.kiln]\nnouns = [1]", "kinds.kiln.nouns.1 must be a valid string"),
        ('[keys.prefers.departments.x]\ngoods_of = ["deit"]', "goods_of names deit, which is no key"),
        ('[keys.grind]\nsystems = {a = "a{99999999999}"}', "pattern is too large"),
    ],
)
def test_bad_file_is_refused_with_the_entry_at_fault(cli, scripted, events, saved, text, fault):
    result = cli("build", events("lamp"), "--vocabulary", saved(text))
    assert result.exit_code == 2 and fault in " ".join(result.stderr.split())
