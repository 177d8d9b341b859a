from itertools import islice

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.copilot import reading
from benchmarks.copilot.people import DEVELOPMENT
from copilot.tagger import ACTS, ROLES, Tagger, tagger
from copilot.training.examples import Example, Examples, Word
from copilot.training.material import Material, keywords


@pytest.fixture(scope="module")
def material():
    return Material(["table"], ["20 inch rims"])


def test_examples_cover_every_role_and_act(material):
    some = list(islice(Examples(material, seed=3), 3_000))
    assert {word.role for example in some for word in example.words} == set(ROLES)
    assert {act for example in some for act in example.acts} == set(ACTS)


def test_a_query_that_refuses_something_is_not_taught_as_wanted():
    assert list(keywords(["20 inch rims", "mug without a lid", "mug under $5", ""])) == [
        ["0", "inch", "rims"]
    ]


def test_the_shipped_weights_were_trained_on_the_sentences_as_they_stand(material):
    assert tagger().taught == material.talk


def test_most_messages_in_wording_that_it_was_not_trained_on_are_understood():
    table = CliRunner().invoke(reading.main, [str(DEVELOPMENT)], catch_exceptions=False).output
    shares = [int(row.split("|")[3].strip(" %")) for row in table.splitlines()[2:]]
    assert len(shares) == 7
    assert min(shares) >= 85


def test_numpy_tags_as_the_trained_network_does(material, tmp_path):
    torch = pytest.importorskip("torch")
    from copilot.training.network import Network

    torch.manual_seed(1)
    words = sorted({"*", *material.words})
    network = Network(words, np.random.default_rng(1).normal(0, 0.5, (len(words), 8)).astype(np.float32))
    losses = list(network.fit(Examples(material, seed=3), 40))
    assert np.mean(losses[-5:]) < np.mean(losses[:5])
    network.save(tmp_path / "tagger.safetensors", material.talk)

    message = [Word("forget", "talk"), Word("red", "old", True), Word("blue", "wish")]
    with torch.no_grad():
        roles, acts = network.eval()([Example(message, frozenset())])
    tags = Tagger(tmp_path / "tagger.safetensors").tag(["forget", "red", "blue"], [False, True, False])
    assert tags.roles == pytest.approx(roles[0].softmax(1).numpy(), abs=0.005)
    assert list(tags.acts.values()) == pytest.approx(acts[0].sigmoid().tolist(), abs=0.005)
