"""Whole models, beside Hugging Face's in its better dtype, and beside compiled peers."""

import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gpt2
import llama
import resnet50
import torch
from gpt2_model import GPT2, most_likely
from llama_model import Llama
from transformers import AutoModelForCausalLM, BertModel, ResNetForImageClassification, logging

import ttnn
from bench import bert, llama_peer
from bench.checkpoints import write_large_layer
from bench.compiled_peers import compiled
from bench.footprint import in_fresh_process
from bench.timing import SECONDS_TO_SETTLE, Work, race, report, seconds_each

NAMES = ["gpt2", "smollm2", "decode", "resnet", "bert"]
# Our dtype, llama.cpp's format of as many bits, and the most that our time may be of its time.
FORMATS = [(ttnn.bfloat16, "F16", 0.8), (ttnn.bfloat8_b, "Q8_0", 0.8), (ttnn.bfloat4_b, "Q4_0", 0.95)]
TOKENS = 32
ROUNDS = 5


def ours(model: GPT2 | Llama, prompt: list[int]) -> float:
    token = most_likely(model.prefill(prompt, last_only=True))

    def step() -> None:
        nonlocal token
        token = most_likely(model.decode(token))

    return seconds_each(step, TOKENS)


def theirs(model: Any, prompt: list[int]) -> float:
    output = model(torch.tensor([prompt]), use_cache=True)

    def step() -> None:
        nonlocal output
        output = model(output.logits[:, -1:].argmax(-1), past_key_values=output.past_key_values, use_cache=True)

    return seconds_each(step, TOKENS)


def in_turns(timers: Sequence[Callable[[], float]], rounds: int = ROUNDS) -> list[float]:
    """The median of the seconds that each gives."""
    samples: list[list[float]] = [[] for _ in timers]
    for _ in range(rounds):
        for timer, taken in zip(timers, samples, strict=True):
            time.sleep(SECONDS_TO_SETTLE)
            taken.append(timer())
    return [statistics.median(taken) for taken in samples]


def prompt_of(length: int) -> list[int]:
    return list(range(1000, 1000 + length))


def race_language_model(name: str, model: GPT2 | Llama, folder: Path) -> None:
    references = [
        AutoModelForCausalLM.from_pretrained(folder, dtype=dtype) for dtype in (torch.float32, torch.bfloat16)
    ]
    prompt = prompt_of(960)
    our_time, *their_times = in_turns(
        [partial(ours, model, prompt), *(partial(theirs, one, prompt) for one in references)], 3
    )
    label = f"{name} after {len(prompt)} tokens: {1 / our_time:.0f} a second against {1 / min(their_times):.0f}"
    report(label, our_time / min(their_times), "x", 1)
    prompt = prompt_of(512)
    peers = [partial(one, torch.tensor([prompt]), logits_to_keep=1) for one in references]
    report_race(f"{name}, prefill of 512", [partial(model.prefill, prompt, last_only=True), *peers])


def report_race(name: str, contenders: list[Work]) -> None:
    our_time, *their_times = race(contenders)
    against = ", ".join(f"{seconds * 1e3:.1f}" for seconds in their_times)
    report(f"{name}: {our_time * 1e3:.1f} ms against {against}", our_time / min(their_times), "x", 1)


def run_gpt2(device: ttnn.MeshDevice) -> None:
    folder = gpt2.find_model(gpt2.DEFAULT_MODEL)
    race_language_model("GPT-2", gpt2.load_model(folder, device), folder)
    report(
        "GPT-2: peak memory beyond the checkpoint", in_fresh_process("decode", str(folder))["bytes"] / 1e9, "GB", 1.5
    )


def run_smollm2(device: ttnn.MeshDevice) -> None:
    folder = gpt2.find_model(llama.DEFAULT_MODEL, llama.FILES)
    race_language_model("SmolLM2", llama.load_model(folder, device), folder)


def race_llama_cpp(name: str, folder: Path, device: ttnn.MeshDevice) -> None:
    prompt = prompt_of(32)
    for dtype, format_name, at_most in FORMATS:
        model = llama.load_model(folder, device, dtype)
        with tempfile.TemporaryDirectory() as scratch:
            peer = llama_peer.Decoder(folder, Path(scratch), format_name, torch.get_num_threads())
            our_time, their_time = in_turns(
                [partial(ours, model, prompt), partial(peer.seconds_a_token, prompt, TOKENS)]
            )
        label = f"{name}: {1 / our_time:.0f} tokens a second against {1 / their_time:.0f} in {format_name}"
        report(label, our_time / their_time, "x", at_most)
        ttnn.release_trace(device, model.trace)


def run_decode(device: ttnn.MeshDevice) -> None:
    race_llama_cpp("SmolLM2", gpt2.find_model(llama.DEFAULT_MODEL, llama.FILES), device)
    with tempfile.TemporaryDirectory() as scratch:
        write_large_layer(Path(scratch))
        race_llama_cpp("A layer of 8B", Path(scratch), device)


def run_resnet(device: ttnn.MeshDevice) -> None:
    folder = resnet50.find_model(resnet50.DEFAULT_MODEL)
    for batch in (1, 8):
        pixels = torch.randn(batch, 3, 224, 224)
        with torch.inference_mode(False):
            reference = ResNetForImageClassification.from_pretrained(folder).eval()
        model, _ = resnet50.load_model(folder, device)
        report_race(f"ResNet-50 on {batch}", [partial(model, pixels), *compiled(reference, pixels)])


def run_bert(device: ttnn.MeshDevice) -> None:
    with torch.inference_mode(False):
        reference = BertModel.from_pretrained("google-bert/bert-base-uncased").eval()
    model, encoder = bert.Bert(reference, device), bert.Encoder(reference).eval()
    for tokens in (128, 384):
        embedded = reference.embeddings(torch.tensor([prompt_of(tokens)]))
        exact = encoder(embedded)
        assert (model(embedded) - exact).norm() < 0.1 * exact.norm(), "BERT is wrong"
        report_race(f"BERT-base on {tokens}", [partial(model, embedded), *compiled(encoder, embedded)])


def run(wanted: list[str]) -> None:
    # Releases of transformers disagree on what the cache argument is called, and warn of the name that all accept.
    warnings.simplefilter("ignore", FutureWarning)
    warnings.simplefilter("ignore", DeprecationWarning)
    warnings.simplefilter("ignore", torch.jit.TracerWarning)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    for name, run_model in zip(NAMES, (run_gpt2, run_smollm2, run_decode, run_resnet, run_bert), strict=True):
        if name in wanted:
            with ttnn.create_mesh_device(ttnn.MeshShape(1, 1), l1_small_size=32768) as device, torch.inference_mode():
                try:
                    run_model(device)
                except FileNotFoundError as error:
                    print(f"Not all of {name} was measured: {error}")
