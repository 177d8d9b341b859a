import subprocess
import sys
from collections import namedtuple

import httpx
import huggingface_hub
import pytest

from extractors import weights
from extractors.cores import default_threads
from extractors.models import model_file, open_reader
from extractors.prompted import decoder, engine
from extractors.reader import ModelUnavailable

Opened = namedtuple("Opened", "name gpu_layers")


@pytest.fixture
def downloads(monkeypatch, tiny_gguf):
    asked = []
    monkeypatch.setattr(weights, "download", lambda *name, progress: asked.append(name) or tiny_gguf)
    return asked


@pytest.mark.parametrize(("model", "layers"), [("qwen3", None), ("qwen3", 20), ("hf:a/b:c.gguf", -1)])
def test_model_that_cannot_offload_stops_before_downloading(model, layers, downloads, monkeypatch):
    monkeypatch.setattr(engine, "has_gpu", lambda: False)
    with pytest.raises(ModelUnavailable, match=r"--model compact.*--gpu-layers 0"):
        open_reader(model, gpu_layers=layers)
    assert downloads == []


def test_no_gpu_is_seen_where_no_device_is_visible():
    hidden = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "", "GGML_METAL_DEVICES": "0"}
    code = "from extractors.prompted.engine import has_gpu; print(has_gpu())"
    assert subprocess.check_output([sys.executable, "-c", code], env=hidden, text=True) == "False\n"


@pytest.mark.parametrize(
    ("model", "gpu", "layers", "expected"),
    [
        (None, True, None, ("tiny", -1)),
        (None, True, 0, ("compact", 0)),
        (None, False, None, ("compact", 0)),
        ("compact", True, None, ("compact", 0)),
        ("qwen3", False, 0, ("tiny", 0)),
        ("hf:Qwen/Qwen3-4B-GGUF:Qwen3-4B-Q4_K_M.gguf", False, None, ("tiny", 0)),
    ],
)
def test_model_and_layers_follow_the_hardware(model, gpu, layers, expected, downloads, monkeypatch):
    monkeypatch.setattr(engine, "has_gpu", lambda: gpu)
    monkeypatch.setattr(decoder, "LocalReader", lambda path, gpu_layers, **_: Opened(path.name, gpu_layers))
    reader = open_reader(model, gpu_layers=layers)
    assert (reader.name.partition("-")[0], reader.gpu_layers) == expected
    assert downloads == [("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf")] * (expected[0] == "tiny")


@pytest.mark.parametrize(
    ("model", "advice"),
    [("qwen", "qwen3, compact"), ("hf:a/b", "hf:REPO:FILE"), ("me:hunter2@host/v1", "URL")],
)
def test_unknown_model_is_refused_with_the_choices(model, advice):
    with pytest.raises(ModelUnavailable, match=advice) as raised:
        open_reader(model)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("kept", [0, 0.001, 0.9])
def test_file_that_is_cut_short_is_refused_quietly(kept, tiny_gguf, tmp_path, capfd):
    data = tiny_gguf.read_bytes()
    (tmp_path / "m.gguf").write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(ModelUnavailable, match=r"m\.gguf.*whole GGUF"):
        open_reader(str(tmp_path / "m.gguf"))
    assert capfd.readouterr() == ("", "")


def test_hub_that_refuses_is_an_error_that_says_what_to_do(monkeypatch):
    def refuse(repo, file):
        raise httpx.ConnectError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(ModelUnavailable, match=r"c\.gguf of a/b.*no route.*--model"):
        open_reader("hf:a/b:c.gguf")


def test_file_in_the_hubs_cache_needs_no_network(monkeypatch):
    path = weights.download("HuggingFaceTB/SmolLM2-360M-Instruct", "config.json", progress=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert model_file("hf:HuggingFaceTB/SmolLM2-360M-Instruct:config.json") == path


def test_folder_of_a_lora_adapter_is_refused_with_the_way_forward(tmp_path):
    (tmp_path / "adapter.json").write_text("{}")
    with pytest.raises(ModelUnavailable, match=r"LoRA.*train --resume compact"):
        open_reader(str(tmp_path))


def test_compact_file_of_the_first_release_is_not_taken_for_a_prompted_model(tiny_gguf, monkeypatch):
    monkeypatch.setattr(engine.Model, "metadata", lambda _, key: {"shopper_ledger.trained": "true"}.get(key))
    with pytest.raises(ModelUnavailable, match=r"earlier release.*--model compact"):
        open_reader(str(tiny_gguf), gpu_layers=0)


def test_compact_needs_no_llama_cpp_and_its_runtime_keeps_no_telemetry(tmp_path):
    code = (
        "import sys; from extractors.models import open_reader; open_reader('compact').read([['hat']]); "
        "print('llama_cpp' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], env={"HOME": str(tmp_path)}, text=True)
        == "False\n"
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("cores", "files", "expected"),
    [
        (4, {}, 4),
        (64, {"cpu.max": "max 100000\n"}, 8),
        (64, {"cpu.max": "250000 100000\n"}, 2),
        (64, {"cpu.max": "50000 100000\n"}, 1),
        (2, {"cpu.max": "600000 100000\n"}, 2),
        (64, {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        (4, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
    ],
)
def test_threads_keep_to_affinity_and_quota(cores, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert default_threads(tmp_path) == expected
