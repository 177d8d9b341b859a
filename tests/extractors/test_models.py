import json
import shutil
import subprocess
import sys
from contextlib import closing

import gguf
import httpx
import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from extractors import weights
from extractors.cores import default_threads
from extractors.models import model_file, open_reader
from extractors.prompted import conversion, decoder, engine
from extractors.reader import ModelUnavailable


@pytest.fixture
def downloads(monkeypatch, tiny_gguf):
    asked = []
    monkeypatch.setattr(weights, "download", lambda *name, progress: asked.append(name) or tiny_gguf)
    return asked


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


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
def test_model_and_layers_follow_the_hardware(model, gpu, layers, expected, compact, downloads, monkeypatch):
    monkeypatch.setattr(engine, "has_gpu", lambda: gpu)
    monkeypatch.setattr(decoder, "LocalReader", lambda path, gpu_layers, threads: (path.name, gpu_layers))
    file, used = open_reader(model, gpu_layers=layers)
    assert (file.partition("-")[0], used) == expected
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


def test_file_in_the_hubs_cache_needs_no_network(compact, monkeypatch):
    path = weights.download("HuggingFaceTB/SmolLM2-135M-Instruct", "config.json", progress=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert model_file("hf:HuggingFaceTB/SmolLM2-135M-Instruct:config.json") == path


def test_adapter_is_added_to_its_base(tiny_adapter, tiny_base):
    (tensor,) = (
        t for t in gguf.GGUFReader(model_file(str(tiny_adapter))).tensors if t.name == "blk.1.attn_q.weight"
    )
    layer = "model.layers.1.self_attn.q_proj"
    lora = load_file(tiny_adapter / "adapter.safetensors")
    expected = load_file(tiny_base / "model.safetensors")[f"{layer}.weight"]
    expected += lora[f"{layer}.lora_B"] @ lora[f"{layer}.lora_A"]
    assert np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - expected).max() < 0.02


def test_built_model_needs_no_base_and_keeps_its_name_when_copied(tiny_adapter, tmp_path, monkeypatch, capfd):
    built = model_file(str(tiny_adapter))
    out, err = capfd.readouterr()
    assert (out, "Building the model" in err) == ("", True)
    monkeypatch.setattr(weights, "base_files", None)
    assert model_file(str(tiny_adapter)) == built
    with closing(
        open_reader(shutil.copy(built, str(tmp_path / "copy.gguf")), gpu_layers=0, threads=1)
    ) as reader:
        assert reader.name.startswith("compact-7-")


def test_retrained_adapter_is_another_model(tiny_adapter):
    before = model_file(str(tiny_adapter), progress=False)
    file = tiny_adapter / "adapter.safetensors"
    save_file({key: 2 * tensor for key, tensor in load_file(file).items()}, file)
    assert model_file(str(tiny_adapter), progress=False).read_bytes() != before.read_bytes()


def test_processes_that_start_together_build_it_once(tiny_adapter, model_cache):
    code = "import sys, extractors.models as m; print(m.open_reader(sys.argv[1], threads=1).name)"
    command = [sys.executable, "-c", code, str(tiny_adapter)]
    processes = [subprocess.Popen(command, stdout=-1, stderr=-1, text=True) for _ in range(2)]
    names, logs = zip(*(process.communicate() for process in processes), strict=True)
    assert names[0] == names[1] != ""
    assert sum("Building the model" in log for log in logs) == 1


def test_build_that_fails_half_way_leaves_no_model(tiny_adapter, model_cache, monkeypatch):
    def full_disk(self):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(conversion.gguf.GGUFWriter, "write_tensors_to_file", full_disk)
        with pytest.raises(ModelUnavailable, match=r"No space left.*XDG_CACHE_HOME"):
            open_reader(str(tiny_adapter), progress=False)
    assert not list(model_cache.glob("*.gguf"))
    assert model_file(str(tiny_adapter), progress=False).exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: edit(folder / "adapter.json", baseSha256="0" * 64), "SHA-256"),
        (lambda folder: (folder / "adapter.json").write_text("{}"), "not an adapter"),
        (lambda folder: (folder / "adapter.safetensors").unlink(), "not an adapter"),
        (lambda folder: (folder / "adapter.safetensors").write_bytes(b"version https://git-lfs"), "damaged"),
        (lambda folder: save_file({"x.lora_A": np.ones(1)}, folder / "adapter.safetensors"), "does not fit"),
    ],
)
def test_damaged_adapter_is_refused(damage, message, tiny_adapter, model_cache):
    damage(tiny_adapter)
    with pytest.raises(ModelUnavailable, match=message):
        open_reader(str(tiny_adapter), progress=False)
    assert not list(model_cache.glob("*.gguf"))


def test_base_of_another_family_is_refused(tiny_adapter, tiny_base, tmp_path):
    base = shutil.copytree(tiny_base, tmp_path / "base")
    edit(base / "config.json", model_type="gpt2")
    edit(tiny_adapter / "adapter.json", base=str(base))
    with pytest.raises(ModelUnavailable, match="SmolLM2 and Qwen3"):
        open_reader(str(tiny_adapter), progress=False)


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
