import argparse
import os

import torch

import ttnn
from bench import (
    checks,
    dry_run,
    elementwise,
    kernels,
    many_workers,
    meshes,
    model_ops,
    models,
    mutants,
    numerics,
    ops,
    profile,
    scaling,
    soak,
    training,
    triton_speed,
    weights,
)
from bench.footprint import in_fresh_process
from bench.timing import report
from ttnn import _native


def main() -> None:
    others = [
        "ops",
        "elementwise",
        "weights",
        "kernels",
        "numerics",
        "checks",
        "training",
        "open",
        "meshes",
        "triton",
        "profile",
        "dry",
    ]
    others += ["workers", "scaling", "soak"]
    groups = [*ops.NAMES, *models.NAMES, *others]
    known = [*groups, "mutants"]  # that one takes minutes, so it runs only by name
    parser = argparse.ArgumentParser(prog="./dev bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these of: {', '.join(known)}")
    wanted = parser.parse_args().names or groups
    if unknown := set(wanted) - set(known):
        parser.error(f"there is no benchmark called {', '.join(sorted(unknown))}")

    if os.environ.get("ATEN_CPU_CAPABILITY") == "avx2":  # what holds PyTorch back holds us back too
        _native._use_simd_target("AVX2")
    threads = _native._worker_count()
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    print(f"Tilework {ttnn.__version__} ({_native._simd_target()}), PyTorch {torch.__version__}, {threads} threads")
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 1), l1_small_size=32768) as device:
        if "ops" in wanted:
            model_ops.run(device)
        if "elementwise" in wanted:
            elementwise.run(device)
    with ttnn.manage_device(0) as device, torch.inference_mode():
        if set(wanted) & set(ops.NAMES):
            ops.run(device, wanted)
        if "weights" in wanted:
            weights.run(device)
        if "kernels" in wanted:
            kernels.run(device)
        if "numerics" in wanted:
            numerics.run(device)
        if "scaling" in wanted:
            scaling.run(device)
    models.run(wanted)
    if "training" in wanted:
        training.run()
    if "workers" in wanted:
        many_workers.run()
    if "checks" in wanted:
        checks.run()
    if "meshes" in wanted:
        meshes.run()
    if "triton" in wanted:
        triton_speed.run()
    if "profile" in wanted:
        profile.run()
    if "dry" in wanted:
        dry_run.run()
    if "soak" in wanted:
        soak.run()
    if "mutants" in wanted:
        mutants.run()
    if "open" in wanted:
        cost = in_fresh_process("open", "1", "1")
        report("Opening a device and touching every bank: time", cost["seconds"] * 1e3, "ms", 50)
        report("Opening a device and touching every bank: memory", cost["bytes"] / 1e6, "MB", 50)


main()
