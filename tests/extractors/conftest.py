import json
import os

import gguf.vocab
import numpy as np
import pytest
from safetensors.numpy import save_file

from benchmarks.conversion import base_files, convert

# Like Qwen3's own, it lets the model think unless told not to.
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n"
    "{% if enable_thinking is defined and not enable_thinking %}<think>\n\n</think>\n\n{% endif %}"
)
LAYER = {
    "input_layernorm": (64,),
    "post_attention_layernorm": (64,),
    "self_attn.q_norm": (32,),
    "self_attn.k_norm": (32,),
    "self_attn.q_proj": (128, 64),
    "self_attn.k_proj": (64, 64),
    "self_attn.v_proj": (64, 64),
    "self_attn.o_proj": (64, 128),
    "mlp.gate_proj": (96, 64),
    "mlp.up_proj": (96, 64),
    "mlp.down_proj": (64, 96),
}


@pytest.fixture(scope="session")
def threads():
    return int(os.environ.get("SHOPPER_LEDGER_THREADS", 0)) or None


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """A qwen3 model with random weights and nearly a token a byte, in the hub's format."""
    folder = tmp_path_factory.mktemp("tiny-base")
    # "For" starts "Former" and "Fo" starts "Foot", so one tag's tokens can be the start of another's.
    merges = [["Ġ", "F"], ["ĠF", "o"], ["ĠFo", "r"], ["e", "r"]]
    vocabulary = [*gguf.vocab.bytes_to_unicode().values(), *map("".join, merges)]
    added = {"<|im_start|>": True, "<|im_end|>": True, "<think>": False, "</think>": False}
    documents = {
        "config.json": {
            "model_type": "qwen3",
            "vocab_size": 288,
            "hidden_size": 64,
            "head_dim": 32,
            "intermediate_size": 96,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "max_position_embeddings": 16384,
            "rms_norm_eps": 1e-6,
            "rope_theta": 1e6,
            "bos_token_id": len(vocabulary),
            "eos_token_id": len(vocabulary) + 1,
        },
        "tokenizer.json": {
            "pre_tokenizer": {"pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]},
            "model": {"vocab": {text: n for n, text in enumerate(vocabulary)}, "merges": merges},
            "added_tokens": [
                {"id": n, "content": text, "special": special}
                for n, (text, special) in enumerate(added.items(), len(vocabulary))
            ],
        },
        "tokenizer_config.json": {"chat_template": TEMPLATE},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    shapes = {"model.embed_tokens": (288, 64), "model.norm": (64,), "lm_head": (288, 64)}
    shapes |= {f"model.layers.{n}.{name}": shape for n in range(2) for name, shape in LAYER.items()}
    random = np.random.default_rng(0)
    tensors = {
        f"{name}.weight": random.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def tiny_gguf(tiny_base):
    path = tiny_base / "tiny-qwen3.gguf"
    convert(base_files(str(tiny_base)), path, name="tiny", progress=False)
    return path


@pytest.fixture(scope="session")
def instruct_gguf(tmp_path_factory):
    """A real model that was not trained for the job, standing in for Qwen3."""
    path = tmp_path_factory.mktemp("instruct") / "SmolLM2-360M-Instruct.gguf"
    files = base_files("HuggingFaceTB/SmolLM2-360M-Instruct", progress=False)
    convert(files, path, name=path.stem, progress=False)
    yield path
    path.unlink()
