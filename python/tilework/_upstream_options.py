"""The options that tt-metal's `conftest.py` files add, for a run that leaves those out."""

import importlib
import json
from typing import Any

import pytest


def _optimizations(text: str) -> Any:
    return importlib.import_module("models.tt_transformers.tt.model_config").parse_optimizations(text)


def _truth(text: str) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[text.lower()]


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("tt-metal")
    kinds: dict[Any, str] = {
        str: "input_prompts decoder_config_file grid-size",
        int: "instruct repeat_batches max_seq_len batch_size max_generated_tokens data_parallel stop_at_eos num_layers "
        "loop-iter-num start-from num-prompts",
        _truth: "paged_attention token_accuracy stress_test use_prefetcher",
        json.loads: "page_params sampling_params",
        _optimizations: "optimizations",
    }
    for kind, names in kinds.items():
        for name in names.split():
            group.addoption(f"--{name}", type=kind)
    group.addoption("--device-id", type=int, default=0)
    group.addoption("--input-path", default="")
    group.addoption("--mode", default="full")
    for flag in ("use_hf_rope", "debug-mode", "runslow"):
        group.addoption(f"--{flag}", action="store_true")
    group.addoption("--enable_trace", action="store_true", default=None)
    group.addoption("--disable_trace", action="store_false", dest="enable_trace", default=None)
