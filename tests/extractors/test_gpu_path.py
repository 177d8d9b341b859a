"""What runs on a GPU, as far as a CPU can show it: a build without one leaves the layers where they are."""

import subprocess
import sys
from contextlib import closing

import pytest

from extractors.prompted import engine, form
from extractors.prompted.decoder import LocalReader
from extractors.reader import ModelUnavailable
from schemas.reading import Reading


@pytest.fixture
def reader(tiny_gguf):
    with closing(LocalReader(tiny_gguf, gpu_layers=-1, threads=1)) as reader:
        yield reader


@pytest.fixture
def steps(monkeypatch, reader):
    """The runs of each forward pass after the prompt's."""
    seen, feed = [], engine.Context.feed
    monkeypatch.setattr(engine.Context, "feed", lambda self, runs: (seen.append(runs), feed(self, runs)))
    return seen


def test_sixty_four_sessions_run_at_once_and_a_finished_one_makes_room(reader, steps):
    sessions = [[f"red hat {number}"] for number in range(200)]
    results = reader.read(sessions)
    assert max(map(len, steps)) == 64
    starts = [[run.position == len(reader._prefix) for run in step if run.tokens] for step in steps]
    assert sum(all(step) for step in starts) == 1
    # A reply that began in a used sequence's place is the one that its session gets alone.
    alone = [reader.read([session])[0] for session in sessions[-20:]]
    pairs = [(a, b) for a, b in zip(alone, results[-20:], strict=True) if isinstance(a, Reading)]
    assert sum(isinstance(b, Reading) and form.render(a) == form.render(b) for a, b in pairs) > len(pairs) / 2


def test_long_sessions_share_passes(reader, steps):
    reader.read([[f"{word} {'x' * 85} {'y' * 100}", "z" * 100] for word in ("hat", "cap", "wig")])
    assert reader.tokens[0] > 3 * 256
    assert max(map(len, steps)) == 3


def test_failure_to_load_shows_the_loaders_own_words(tiny_gguf, tmp_path):
    cut = tmp_path / "cut.gguf"
    cut.write_bytes(tiny_gguf.read_bytes()[:-2000])
    with pytest.raises(ModelUnavailable, match="not within the file bounds"):
        engine.Model(cut, -1)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_reason_for_an_abort_is_printed():
    """ggml_cuda_error() logs the reason, then aborts."""
    run = python(
        "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "from extractors.prompted.engine import libggml\n"
        "libggml.ggml_log_internal(4, b'CUDA error: no kernel image is available')\n"
        "libggml.ggml_abort(b'ggml-cuda.cu', 119, b'CUDA error')"
    )
    assert run.returncode == -6
    assert "no kernel image is available" in run.stderr


def test_library_that_does_not_load_is_named(tmp_path, monkeypatch):
    for name in ("libllama.so", "libllama.dylib"):
        (tmp_path / name).write_text("not a library")
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(tmp_path))
    last = python("import extractors.prompted.engine").stderr.splitlines()[-1]
    assert "ModelUnavailable" in last and "libllama" in last and "--gpus" in last
