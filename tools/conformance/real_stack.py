"""Sets up the real TT-NN with a mock device, in a scratch folder. It must not share an environment with Tilework."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("TILEWORK_REAL_STACK", ROOT / "build/real-stack"))
PYTHON = FOLDER / "env/bin/python"
RELEASE = "ttnn==0.81.1"

# The mock compiles every kernel and runs none. The version is part of the key by which it finds its firmware.
COMPILER = r"""
#include <stdio.h>
#include <string.h>
static const unsigned char program[] = {%s};
int main(int count, char** words) {
    const char *output = NULL, *rule = NULL;
    for (int i = 1; i < count; ++i) {
        if (strcmp(words[i], "--version") == 0)
            return puts("riscv-tt-elf-g++ (tenstorrent/sfpi:7.89.0[1050]) 15.1.0") < 0;
        if (strcmp(words[i], "-o") == 0) output = words[i + 1];
        if (strcmp(words[i], "-MF") == 0) rule = words[i + 1];
    }
    if (output) fwrite(program, 1, strstr(output, ".elf") ? sizeof program : 0, fopen(output, "w"));
    if (rule) fprintf(fopen(rule, "w"), "%%s: %%s\n", output, words[0]);
}
"""
# The loader wants a text segment that starts at the entry point, and a relocation.
PROGRAM = ".globl _start\n_start: lui a0, %hi(_start)\naddi a0, a0, %lo(_start)\nret\n"

# For each chip, its place in the rack. Links join two chips by two neighbouring channels each.
WORMHOLES = {"n150": [(0, 0)], "n300": [(0, 0), (1, 0)]}
WORMHOLES["t3000"] = [(1, 0), (1, 1), (2, 0), (2, 1), (0, 0), (0, 1), (3, 0), (3, 1)]
SQUARE = [(0, 6, 2, 6), (0, 14, 1, 14), (1, 0, 3, 0), (2, 14, 3, 14), (4, 6, 5, 6), (6, 6, 7, 6)]
LINKS = {"n300": [(0, 8, 1, 0)], "t3000": [*SQUARE, *((near, 8, near + 4, 0) for near in range(4))]}


def description_of(board: str) -> dict[str, Any]:
    """The masks take away the rows or columns of cores that such a card lacks."""
    places = WORMHOLES.get(board, [])
    chips = range(max(len(places), 1))
    cards = range(max(len(chips) // 2, 1))
    harvested = {"noc_translation": True, "harvest_mask": {"n150": 64, "p150": 192}.get(board, 65)}
    harvested |= {"dram_harvesting_mask": 0, "eth_harvesting_mask": 0, "pcie_harvesting_mask": 0}
    if board == "p150":
        harvested |= {"eth_harvesting_mask": 288, "pcie_harvesting_mask": 2}
    kind = "n300" if board == "t3000" else board
    serial = {"n150": 0x18, "n300": 0x14, "p150": 0x40}[kind] << 36
    return {
        "arch": dict.fromkeys(chips, "wormhole_b0" if places else "blackhole"),
        "chips": {chip: [x, y, 0, 0] for chip, (x, y) in enumerate(places)},
        "ethernet_connections": [
            [{"chip": near, "chan": channel + i}, {"chip": far, "chan": other + i}]
            for near, channel, far, other in LINKS.get(board, [])
            for i in range(2)
        ],
        "chips_with_mmio": [{card: card} for card in cards],
        "harvesting": dict.fromkeys(chips, harvested),
        "boards": [
            [{"board_id": serial + card}, {"board_type": kind}, {"chips": list(chips[card :: len(cards)])}]
            for card in cards
        ],
    }


def run(*command: str | Path, text: str | None = None) -> None:
    subprocess.run(command, input=text, text=True, check=True, cwd=FOLDER)


def install() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not PYTHON.exists():
        if shutil.which("micromamba") is None:
            raise SystemExit("the real stack needs Python 3.12, which is installed with micromamba; put that on PATH")
        packages = ["python=3.12", "pytorch=*=cpu_generic*", "numpy<2", "pip"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", FOLDER / "env", "-c", "conda-forge", *packages)
    compiler = FOLDER / "root/runtime/sfpi/compiler/bin/riscv-tt-elf-g++"
    if compiler.exists():
        return
    helpers = ["loguru", "graphviz", "pyyaml", "click", "ml_dtypes"]
    run(PYTHON, "-m", "pip", "install", "--quiet", "--no-deps", RELEASE, *helpers)
    for folder in (compiler.parent, FOLDER / "root/runtime/sfpi/include"):
        folder.mkdir(parents=True, exist_ok=True)
    for part in ("tt_metal", "ttnn", "runtime/hw"):
        (FOLDER / "root" / part).unlink(missing_ok=True)
        (FOLDER / "root" / part).symlink_to(FOLDER / "env/lib/python3.12/site-packages/ttnn" / part)
    run(
        "clang-19", "--target=riscv32", "-march=rv32i", "-mno-relax", "-c", "-xassembler", "-", "-ostub.o", text=PROGRAM
    )
    run("ld.lld-19", "--emit-relocs", "-n", "-Ttext=0x10000", "stub.o", "-o", "stub.elf")
    source = COMPILER % ",".join(map(str, (FOLDER / "stub.elf").read_bytes()))
    run("gcc", "-static", "-O1", "-xc", "-", "-o", compiler, text=source)


def environment(board: str) -> dict[str, str]:
    """For `PYTHON`. Nothing in it listens on a socket or reaches another host."""
    install()
    description = FOLDER / f"{board}-cluster.yaml"
    if not description.exists():
        # YAML reads this, and takes a number with no quotes for a chip's.
        description.write_text(json.dumps(description_of(board)).replace('"', ""))
    return os.environ | {
        "PYTHONPATH": str(ROOT),
        "TT_METAL_RUNTIME_ROOT": str(FOLDER / "root"),
        "TT_METAL_MOCK_CLUSTER_DESC_PATH": str(description),
        "TT_METAL_CACHE": str(FOLDER / "cache"),
        "TT_METAL_LOGS_PATH": str(FOLDER / "logs"),
        "TT_METAL_INSPECTOR": "0",
        "TT_METAL_INSPECTOR_RPC": "0",
        "TT_METAL_SHM_TRACKING_DISABLED": "1",
        "TT_METAL_DISABLE_BACKTRACE": "1",
        "TT_LOGGER_LEVEL": "off",
        "LOGURU_LEVEL": "ERROR",
        "OMP_NUM_THREADS": "1",
        "OMPI_MCA_opal_signal": "",
        "OMPI_MCA_btl": "self",
        "OMPI_MCA_pml": "ob1",
    }
