"""The speed-up on 16 workers. With fewer cores it is modelled: each task is timed, and dealt to the worker that is free
first. That shows how finely work is cut, and leaves out the cost of waking workers and the limit of memory.

As a module, it prints one measurement as JSON."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import gpt2
import llama
import resnet50
import torch
from gpt2_model import most_likely

import ttnn
from bench.checkpoints import write_large_layer
from bench.timing import Work, seconds_each
from ttnn import _native

WORKERS = 16
AT_LEAST = {"prefill": 12, "resnet": 12, "decode": 8, "decode on 2x4": 8}


def work_of(name: str, folder: Path, device: ttnn.MeshDevice) -> Work:
    if name == "resnet":
        network, _ = resnet50.load_model(folder, device)
        return partial(network, torch.randn(1, 3, 224, 224))
    model = llama.load_model(folder, device)
    if name == "prefill":
        return partial(model.prefill, list(range(512)), last_only=True)
    model.prefill(list(range(512)), last_only=True)
    return lambda: most_likely(model.decode(0))


def least_seconds(name: str, folder: Path) -> float:
    shape = ttnn.MeshShape(2, 4) if "2x4" in name else ttnn.MeshShape(1, 1)
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D if "2x4" in name else ttnn.FabricConfig.DISABLED)
    with ttnn.create_mesh_device(shape, l1_small_size=32768) as device:
        work = work_of(name, folder, device)
        saved: list[float] = []
        timed = (lambda: saved.append(_native._seconds_saved_by_workers(work))) if is_modelled() else work
        return min(seconds_each(timed, 1) - (saved[-1] if saved else 0) for _ in range(8))


def is_modelled() -> bool:
    return len(os.sched_getaffinity(0)) < WORKERS


def speed_up(name: str, folder: Path) -> float:
    def seconds(workers: int) -> float:
        command = [sys.executable, "-m", __name__, name, str(folder)]
        return float(json.loads(subprocess.check_output(command, env=os.environ | {"TILEWORK_THREADS": str(workers)})))

    return seconds(1) / seconds(WORKERS)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_large_layer(Path(scratch))
        language_models = {"SmolLM2": gpt2.find_model(llama.DEFAULT_MODEL, llama.FILES), "8B layer": Path(scratch)}
        for name, at_least in AT_LEAST.items():
            folders = (
                {"ResNet-50": resnet50.find_model(resnet50.DEFAULT_MODEL)} if name == "resnet" else language_models
            )
            for model, folder in folders.items():
                found = speed_up(name, folder)
                label = f"{WORKERS} workers, {'modelled' if is_modelled() else 'measured'}: {model}, {name}"
                print(f"{label:58} {found:8.2f} x   at least {at_least:<4} {'met' if found >= at_least else 'MISSED'}")


if __name__ == "__main__":
    print(json.dumps(least_seconds(sys.argv[1], Path(sys.argv[2]))))
