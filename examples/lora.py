"""Fine-tunes SmolLM2 on a text with LoRA, and prints each step's loss and a sample."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gpt2 import find_model
from llama import DEFAULT_MODEL, FILES, load_tokenizer
from transformers import LlamaConfig

import ttml
import ttnn
from ttml.common.data import Tokens, get_batch
from ttml.common.utils import no_grad, set_seed
from ttml.models import llama

ADAPTER = ttml.modules.LoraConfig(rank=8, alpha=16, target_modules=["q_linear", "out_linear"])
LENGTH, BATCH, RATE = 64, 2, 3e-4
TEXT = "".join(f"Core {n} hands tile {3 * n % 7} to core {n + 1}, and then it waits. " for n in range(60))


def load_model(folder: Path) -> tuple[ttml.modules.LoraModel, llama.LlamaConfig]:
    given = LlamaConfig.from_pretrained(folder).to_dict()
    sizes = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads vocab_size"
    tying = ttml.models.WeightTyingType.from_string("enabled" if given["tie_word_embeddings"] else "disabled")
    config = llama.LlamaConfig(
        **{name: given[name] for name in sizes.split()},
        max_position_embeddings=LENGTH,
        rope_theta=given["rope_parameters"]["rope_theta"],
        weight_tying=tying,
    )
    model = llama.Llama(config)
    llama.load_from_safetensors(model, folder, config)
    return ttml.modules.LoraModel(model, ADAPTER), config


def on_device(tokens: Tokens) -> ttml.autograd.Tensor:
    return ttml.autograd.Tensor.from_numpy(tokens, ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32)


def losses(model: ttml.modules.LoraModel, batches: list[tuple[Tokens, Tokens]]) -> Iterator[float]:
    """Takes a step on each batch."""
    optimizer = ttml.optimizers.AdamW(model.parameters(), ttml.optimizers.AdamWConfig.make(RATE))
    for tokens, targets in batches:
        optimizer.zero_grad()
        loss = ttml.ops.loss.cross_entropy_loss(model(on_device(tokens[:, None, None])), on_device(targets))
        loss.backward()
        ttml.autograd.AutoContext.get_instance().reset_graph()
        optimizer.step()
        yield loss.to_numpy().item()


@no_grad()
def continued(model: ttml.modules.LoraModel, config: llama.LlamaConfig, tokens: list[int]) -> list[int]:
    """The prompt and the likeliest tokens after it. Each passes through the model once."""
    head_size = config.hidden_size // config.num_attention_heads
    cache = ttml.models.KvCache(config.num_hidden_layers, 1, config.num_key_value_heads, LENGTH, head_size)
    while len(tokens) < LENGTH:
        new = tokens[cache.get_cache_position() :]
        mask = ttml.autograd.Tensor.from_numpy(np.tri(len(tokens), dtype=np.float32)[None, None, -len(new) :])
        logits = model(on_device(np.array([[[new]]], np.uint32)), mask, cache, len(new))
        tokens = [*tokens, int(ttml.ops.sample.sample_op(logits, 0, 0).to_numpy().flat[-1])]
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="a UTF-8 file; by default a made-up text")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a folder, or a name on Hugging Face")
    parser.add_argument("--steps", type=int, default=30)
    arguments = parser.parse_args()
    try:
        text = arguments.text.read_text("utf-8-sig") if arguments.text else TEXT
        folder = find_model(arguments.model, FILES)
        tokenizer = load_tokenizer(folder)
        set_seed(0)
        tokens = np.array(tokenizer.encode(text), np.uint32)
        batches = [get_batch(tokens, LENGTH, BATCH) for _ in range(arguments.steps)]
        model, config = load_model(folder)
        for step, loss in enumerate(losses(model, batches), 1):
            print(f"step {step}: loss {loss:.4f}")
        print(tokenizer.decode(continued(model, config, tokens[:8].tolist())))
    except (OSError, ValueError, RuntimeError) as error:
        sys.exit(f"lora.py: {error}")


if __name__ == "__main__":
    main()
