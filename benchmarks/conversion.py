"""A model in the hub's format as a GGUF file, for the small models that stand in for Qwen3."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (gives numpy the bfloat16 that the hub's weights are stored in)
import numpy as np
import safetensors
from rich.console import Console
from rich.progress import track

from extractors.reader import ModelUnavailable
from extractors.weights import download

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen3": gguf.MODEL_ARCH.QWEN3}
# llama.cpp knows a tokenizer by name, the hub by its steps.
_PRE_TOKENIZERS = {("llama", "Digits", "ByteLevel"): "smollm", ("qwen3", "Split", "ByteLevel"): "qwen2"}
# Sixteen bits are slower. Four are a fifth faster, but change many of so small a model's readings. And
# llama.cpp's eight-bit product comes out the same whatever the batch's size.
_QUANTISATION = gguf.GGMLQuantizationType.Q8_0


def base_files(base: str, *, progress: bool = True) -> dict[str, Path]:
    """The files of a model in the hub's own format, from a folder or a repository."""
    names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    if Path(base).is_dir():
        return {file: Path(base, file) for file in names}
    return {file: download(base, file, progress=progress) for file in names}


def convert(files: Mapping[str, Path], target: Path, *, name: str, progress: bool = True) -> None:
    """Convert a model of the SmolLM2 or Qwen3 family. Raises `ModelUnavailable` for any other."""
    config, tokenizer, chat = (
        json.loads(files[file].read_bytes())
        for file in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    family = config.get("model_type")
    steps = [step["type"] for step in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])]
    pre_tokenizer = _PRE_TOKENIZERS.get((family, *steps))
    if not pre_tokenizer or config.get("rope_scaling"):
        raise ModelUnavailable("Only base models of the SmolLM2 and Qwen3 families can be converted.")
    writer = gguf.GGUFWriter(target, family)
    writer.add_name(name)
    _add_shape(writer, config)
    _add_tokenizer(writer, config, tokenizer, pre_tokenizer)
    writer.add_chat_template(chat.get("chat_template") or "")
    _add_tensors(writer, config, files["model.safetensors"], progress)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()
    with target.open("rb+") as file:
        os.fsync(file.fileno())


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    # transformers 5 saves it one level down.
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any], pre_tokenizer: str
) -> None:
    tokens = [(f"[PAD{number}]", gguf.TokenType.UNUSED) for number in range(config["vocab_size"])]
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = (text, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_tensors(writer: gguf.GGUFWriter, config: dict[str, Any], weights: Path, progress: bool) -> None:
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safetensors.safe_open(weights, "np") as base:
        for key in track(
            base.keys(), "Building the model", console=Console(stderr=True), disable=not progress
        ):
            layer = key.removesuffix(".weight")
            weight = base.get_tensor(key).astype(np.float32)
            if config["model_type"] == "llama" and (count := heads.get(layer.rpartition(".")[2])):
                # The hub's rotary embedding pairs a head's two halves; llama.cpp's pairs neighbours.
                weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            name = f"{names[layer]}.weight"
            if weight.ndim == 1:
                writer.add_tensor(name, weight)
            else:
                writer.add_tensor(name, gguf.quantize(weight, _QUANTISATION), raw_dtype=_QUANTISATION)
