"""A step of examples/nano_gpt beside PyTorch's in float32, its memory over many steps, and a checkpoint's."""

import tempfile
from functools import partial

import numpy as np
from nano_gpt.reference import TorchTrainer
from nano_gpt.text import made_up_text
from nano_gpt.training import Settings, Trainer

import ttml
from bench.footprint import in_fresh_process, status_bytes
from bench.timing import race, report

# The example's own size, and upstream's nano-GPT with a smaller batch.
MODELS = [Settings(), Settings(layers=6, heads=6, width=384, context=256, batch=2)]
SMALL = Settings(layers=2, heads=2, width=64, context=32, batch=4, dropout=0.1)


def growth_over(steps: int) -> int:
    trainer = Trainer(made_up_text(), SMALL)
    resident = []
    for count in (50, steps):
        for _ in range(count):
            trainer.step()
        resident.append(status_bytes("VmRSS"))
    return resident[1] - resident[0]


def run() -> None:
    # First, so that memory that the others have freed cannot hide a leak.
    report("Growth of memory over 1000 training steps", growth_over(1000) / 1e6, "MB", 1)
    with tempfile.TemporaryDirectory() as folder:
        # A save holds the file's contents, and a resumed run gains its 64 MiB of master weights.
        for call, at_most in (("save", 200), ("load", 8), ("resume", 80)):
            cost = in_fresh_process("checkpoint", call, f"{folder}/run")
            label = f"Memory to {call} a checkpoint of 192 MiB, in {cost['seconds']:.2f} s"
            report(label, cost["bytes"] / 2**20, "MiB", at_most)
    for settings in MODELS:
        trainer = Trainer(made_up_text(), settings)
        batch = np.array(next(trainer.batches))
        ours, theirs = race([partial(trainer.step, batch), partial(TorchTrainer(trainer).step, batch)])
        size = f"{settings.layers}x{settings.width}, {settings.batch}x{settings.context} tokens"
        report(f"Training {size}: {ours * 1e3:.0f} ms against {theirs * 1e3:.0f}", ours / theirs, "x", 1)
    ttml.autograd.AutoContext.get_instance().close_device()
