"""Checkpoints of random weights, for timing."""

from pathlib import Path

import torch
from transformers import LlamaConfig, LlamaForCausalLM


def write_large_layer(folder: Path) -> None:
    """One layer of Llama 3 8B, with a vocabulary too small to matter."""
    config = LlamaConfig(
        vocab_size=2048,
        hidden_size=4096,
        intermediate_size=14336,
        num_hidden_layers=1,
        num_attention_heads=32,
        num_key_value_heads=8,
    )
    with torch.device("meta"):
        model = LlamaForCausalLM(config).bfloat16()
    model.to_empty(device="cpu")
    for weights in model.parameters():
        weights.data.uniform_(-0.03, 0.03)
    model.save_pretrained(folder)
