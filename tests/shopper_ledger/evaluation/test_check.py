from types import SimpleNamespace

import click
import pytest

from extractors.reader import ModelUnavailable, Unreadable
from shopper_ledger.cli import model_check
from shopper_ledger.cli.doctor.model import judge_reading
from shopper_ledger.cli.settings import ModelSettings
from shopper_ledger.evaluation import check
from shopper_ledger.evaluation.cases import load_cases
from shopper_ledger.evaluation.recording import RecordingReader
from streams.agents.isolation import ModelCrashed
from tests.scripted import ScriptedReader

SERVER = ModelSettings(model="http://127.0.0.1/v1")


@pytest.fixture(scope="module")
def recorded(compact):
    return RecordingReader(compact)


@pytest.fixture
def good(recorded):
    """Another model, which reads as `compact` does after the faults that it is given."""

    def read(sessions):
        model.calls += 1
        if model.faults:
            raise model.faults.pop(0)
        return recorded.read(sessions)

    model = SimpleNamespace(name="good", read=read, calls=0, faults=[], close=lambda: None)
    return model


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, recorded):
    baseline = SimpleNamespace(name="compact", read=recorded.read, close=lambda: None)
    monkeypatch.setattr(model_check, "IsolatedReader", lambda *_: baseline)
    monkeypatch.setattr(check, "cached_assets_path", lambda *_: tmp_path)
    return tmp_path


def test_compact_sets_a_bar_that_half_of_the_facts_do_not_reach(recorded):
    with_facts = [
        case
        for case in load_cases(check.CASES)
        if case.facts or case.people or case.brands_liked or case.brands_avoided
    ]
    score = check.score(recorded, None)
    assert score.right - check.MARGIN >= score.histories - len(with_facts) / 2


def test_failed_reads_do_not_pass_for_histories_with_no_facts():
    broken = SimpleNamespace(name="broken", read=lambda sessions: [Unreadable("cut")] * len(sessions))
    assert (check.score(broken, None).right, check.score(ScriptedReader(), None).right) == (0, 10)


async def test_good_model_is_checked_once_and_again_when_its_file_is_replaced(good, cache):
    file = cache / "model.gguf"
    file.write_text("weights")
    settings = ModelSettings(model=str(file))
    await model_check.admit(settings, good, 60)
    once = good.calls
    await model_check.admit(settings, good, 60)
    assert good.calls == once > 0
    file.write_text("other weights")
    await model_check.admit(settings, good, 60)
    assert good.calls == 2 * once


async def test_poor_model_is_refused_until_doctor_finds_a_better_one_at_its_address(good):
    poor = ScriptedReader()
    poor.name = good.name
    assert judge_reading(SERVER, poor, 60).status == "failed"
    with pytest.raises(
        click.ClickException, match=r"reads 10 of 40 .* compact reads [34]\d.*--model compact"
    ):
        await model_check.admit(SERVER, good, 60)
    assert good.calls == 0
    assert judge_reading(SERVER, good, 60).status == "ok"
    await model_check.admit(SERVER, good, 60)


async def test_compact_is_not_checked_at_start(good):
    await model_check.admit(ModelSettings(model="compact"), good, 60)
    assert good.calls == 0


async def test_outage_during_the_check_is_waited_out_and_is_no_verdict(good):
    good.faults.append(ModelUnavailable("down"))
    await model_check.admit(SERVER, good, 60)
    assert check.recall(good.name).passed


@pytest.mark.parametrize(
    ("fault", "advice"),
    [(TimeoutError("no answer"), "--model-timeout"), (ModelCrashed("exit code -9"), "memory")],
)
async def test_model_that_hangs_or_dies_stops_the_worker_and_is_tried_at_the_next_start(good, fault, advice):
    good.faults.append(fault)
    with pytest.raises(click.ClickException, match=advice):
        await model_check.admit(SERVER, good, 60)
    assert check.recall(good.name) is None


async def test_damaged_or_unwritable_cache_costs_only_another_check(good, cache):
    await model_check.admit(SERVER, good, 60)
    once, [file] = good.calls, cache.iterdir()
    file.write_text('{"model": "go')
    await model_check.admit(SERVER, good, 60)
    file.unlink()
    file.mkdir()
    await model_check.admit(SERVER, good, 60)
    assert good.calls == 3 * once
