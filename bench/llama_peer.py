"""Times the decoding of a Llama checkpoint by llama.cpp, which PyPI's llama-cpp-python builds for this CPU."""

import json
from pathlib import Path

import gguf
import llama_cpp
from safetensors.torch import load_file

from bench.timing import seconds_each


def write_gguf(folder: Path, path: Path, format_name: str) -> None:
    """For timing only: it has no tokenizer, and the rotary halves are not put in llama.cpp's order."""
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
    kind = gguf.GGMLQuantizationType[format_name]
    for name, values in load_file(folder / "model.safetensors").items():
        theirs = names.get_name(name, try_suffixes=[".weight"])
        if values.dim() == 1:
            writer.add_tensor(theirs, values.float().numpy())
        else:
            writer.add_tensor(theirs, gguf.quantize(values.float().numpy(), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Decoder:
    def __init__(self, folder: Path, scratch: Path, format_name: str, threads: int) -> None:
        path = scratch / f"{format_name}.gguf"
        write_gguf(folder, path, format_name)
        self.model = llama_cpp.Llama(str(path), n_threads=threads, n_threads_batch=threads, verbose=False)

    def seconds_a_token(self, prompt: list[int], tokens: int) -> float:
        self.model.reset()
        self.model.eval(prompt)
        return seconds_each(lambda: self.model.eval(prompt[:1]), tokens)
