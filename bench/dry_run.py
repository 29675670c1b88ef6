"""What a dry run of a Llama of 70B parameters on a t3000 costs. Run as a module, it is that program."""

import os
import subprocess
import sys
import time
from pathlib import Path

import torch

import ttnn
from bench.timing import report

TILEWORK = str(Path(sys.executable).with_name("tilework"))
WIDTH, HIDDEN, VOCABULARY = 8192, 28672, 128256
SHAPES = {
    **dict.fromkeys(["embed_tokens", "lm_head"], (VOCABULARY, WIDTH)),
    **dict.fromkeys(["q_proj", "o_proj"], (WIDTH, WIDTH)),
    **dict.fromkeys(["k_proj", "v_proj"], (1024, WIDTH)),
    **dict.fromkeys(["gate_proj", "up_proj"], (HIDDEN, WIDTH)),
    "down_proj": (WIDTH, HIDDEN),
}


def weight(name: str) -> torch.Tensor:
    return torch.empty(SHAPES.get(name.split(".")[-2], (WIDTH,)), dtype=torch.bfloat16, device="meta")


def prefill_and_decode() -> None:
    from llama_model import Config, Llama

    rope = {"rope_type": "default", "rope_theta": 500_000}
    config = Config(80, 64, 8, 128, 2048, 1e-5, rope, "lm_head.weight")
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 8)) as device:
        model = Llama(config, weight, device, ttnn.bfloat8_b)
        model.prefill(range(128), last_only=True)
        for _ in range(16):
            ttnn.to_torch(model.decode(0))


def run() -> None:
    began = time.perf_counter()
    command = [TILEWORK, "run", "--dry", "--", sys.executable, "-m", __name__]
    child = subprocess.Popen(command, env={**os.environ, "TILEWORK_BOARD": "t3000"}, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f"{' '.join(command)} failed"
    report("Dry run of a 70B Llama: time", time.perf_counter() - began, "s", 120)
    report("Dry run of a 70B Llama: memory", usage.ru_maxrss / 1e6, "GB", 4)


if __name__ == "__main__":
    prefill_and_decode()
