"""Time and memory that only a fresh process shows. Run as a module, it prints one measurement as JSON."""

import itertools
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import ttnn


def status_bytes(field: str) -> int:
    found = re.search(rf"^{field}:\s*(\d+) kB", Path("/proc/self/status").read_text(), re.MULTILINE)
    assert found
    return int(found[1]) * 1024


def opening(rows: str, cols: str) -> dict[str, float]:
    before, started = status_bytes("VmRSS"), time.perf_counter()
    device = ttnn.open_mesh_device(ttnn.MeshShape(int(rows), int(cols)))
    banks = ((ttnn.DRAM_MEMORY_CONFIG, device.dram_grid_size().x), (ttnn.L1_MEMORY_CONFIG, device.core_grid.num_cores))
    for memory, count in banks:
        ttnn.ones([32, 32 * count], ttnn.bfloat16, ttnn.TILE_LAYOUT, device, memory)
    return {"seconds": time.perf_counter() - started, "bytes": status_bytes("VmHWM") - before}


def decoding(folder: str) -> dict[str, float]:
    import gpt2  # Not at the top: `opening` must not pay for it.
    import torch  # noqa: F401
    from gpt2_model import most_likely

    before = status_bytes("VmRSS")
    model = gpt2.load_model(Path(folder), ttnn.open_device(device_id=0))
    list(itertools.islice(model.generate(range(512), most_likely), 64))
    return {"bytes": status_bytes("VmHWM") - before - Path(folder, "model.safetensors").stat().st_size}


def checkpointing(call: str, file: str) -> dict[str, float]:
    """The peak that `save` or `load` adds to a run of 16 Mi weights that has taken a step; or, to `resume`, none."""
    import ttml

    weight = ttml.autograd.create_tensor(
        ttnn.ones([4096, 4096], ttnn.bfloat16, ttnn.TILE_LAYOUT, ttml.autograd.AutoContext.get_instance().get_device())
    )
    optimizer = ttml.optimizers.AdamW({"weight": weight}, ttml.optimizers.AdamWConfig())
    if call != "resume":
        weight.set_grad(ttnn.ones_like(weight.get_value()))
        optimizer.step()
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    before, started = status_bytes("VmRSS"), time.perf_counter()
    (ttml.checkpoints.save if call == "save" else ttml.checkpoints.load)(file, {"weight": weight}, optimizer)
    return {"seconds": time.perf_counter() - started, "bytes": status_bytes("VmHWM") - before}


def in_fresh_process(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([sys.executable, "-m", __name__, *arguments]))


if __name__ == "__main__":
    measures: dict[str, Any] = {"open": opening, "checkpoint": checkpointing}
    print(json.dumps(measures.get(sys.argv[1], decoding)(*sys.argv[2:])))
