"""Times llama.cpp's decoding of a Llama checkpoint."""

import contextlib
import importlib.util
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file


def write_gguf(folder: Path, path: Path, dtype: torch.dtype) -> None:
    """For timing only: it has no tokenizer, and the rotary halves are not put in llama.cpp's order."""
    import gguf

    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    kind = gguf.GGMLQuantizationType["F16" if dtype == torch.float16 else "BF16"]
    for name, values in load_file(folder / "model.safetensors").items():
        theirs = names.get_name(name, try_suffixes=[".weight"])
        if values.dim() == 1:
            writer.add_tensor(theirs, values.float().numpy())
        else:
            writer.add_tensor(theirs, values.to(dtype).view(torch.uint8).numpy(), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def seconds_a_token(path: Path, prompt: int, tokens: int, threads: int) -> float:
    options = {"-m": path, "-p": 0, "-d": prompt, "-n": tokens, "-t": threads, "-r": 1, "-o": "json"}
    command = ["llama-bench", *(str(word) for option in options.items() for word in option)]
    return 1 / float(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[0]["avg_ts"])


@contextlib.contextmanager
def decoders(folder: Path, prompt: int, tokens: int, threads: int) -> Iterator[list[Callable[[], float]]]:
    """A timer for each kind of 16-bit weights."""
    if not shutil.which("llama-bench") or not importlib.util.find_spec("gguf"):
        raise FileNotFoundError("llama.cpp takes part if `llama-bench` is on PATH and PyPI's `gguf` is in .venv")
    with tempfile.TemporaryDirectory() as scratch:
        paths = {dtype: Path(scratch, f"{dtype}.gguf") for dtype in (torch.float16, torch.bfloat16)}
        for dtype, path in paths.items():
            write_gguf(folder, path, dtype)
        yield [partial(seconds_a_token, path, prompt, tokens, threads) for path in paths.values()]
