"""What the generators of `families/` draw their calls with."""

import importlib
import math
import pkgutil
import random
from collections.abc import Sequence
from typing import Any, TypeVar

from tools.conformance import families

Json = dict[str, Any]
T = TypeVar("T")

GRIDS = {"n150": (8, 8), "p150": (11, 10), "n300": (8, 7), "t3000": (8, 7)}
DRAM_BANKS = {"n150": 12, "p150": 8, "n300": 12, "t3000": 12}
ONE_CHIP = ("n150", "p150")

DRAM: Json = {"kind": "INTERLEAVED", "buffer": "DRAM"}
L1: Json = {"kind": "INTERLEAVED", "buffer": "L1"}
DEVICE: Json = {"device": True}


def name(path: str) -> Json:
    return {"name": path}


def make(function: str, /, *args: Any, **kwargs: Any) -> Json:
    return {"call": function, "args": list(args), "kwargs": kwargs}


def config(memory: Json) -> Json:
    return {"memory": memory}


def pair(*items: Any) -> Json:
    return {"tuple": list(items)}


def tensor(shape: Sequence[int], dtype: str = "bfloat16", layout: str = "tile", memory: Json | None = DRAM) -> Json:
    """With no memory, it is on the host."""
    return {"tensor": list(shape), "dtype": dtype, "layout": layout} | ({} if memory is None else {"in": memory})


def call(op: str, /, *args: Any, **kwargs: Any) -> Json:
    """Keywords that are None are left out."""
    return {"op": op, "args": list(args), "kwargs": {key: value for key, value in kwargs.items() if value is not None}}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def shards(kind: str, cores: tuple[int, int], shard: Sequence[int], orientation: str = "ROW_MAJOR") -> Json:
    """Of HEIGHT, WIDTH or BLOCK, in the L1 of a rectangle of cores at the origin."""
    boxes = [[0, 0, cores[0] - 1, cores[1] - 1]]
    return {"kind": f"{kind}_SHARDED", "buffer": "L1", "cores": boxes, "shard": list(shard), "orientation": orientation}


class Draw(random.Random):
    """A generator is a function of one of these that gives a `call`, mostly such as a model would make."""

    board: str
    is_mistaken = False

    @property
    def grid(self) -> tuple[int, int]:
        return GRIDS[self.board]

    def chance(self, share: float) -> bool:
        return self.random() < share

    def pick(self, *options: T) -> T:
        return self.choice(options)

    def maybe(self, share: float, value: T) -> T | None:
        return value if self.chance(share) else None

    def mistake(self, share: float) -> bool:
        """Whether to get something wrong on purpose. The call then counts as a mistake, which may be refused."""
        self.is_mistaken |= (is_made := self.chance(share))
        return is_made

    def side(self, most: int = 4096) -> int:
        """Mostly whole tiles."""
        whole = (32, 32, 64, 64, 96, 128, 128, 192, 256, 320, 384, 512, 768, 1024, 1280, 2048, 3072, 4096, 8192)
        sizes = whole if self.chance(0.75) else (1, 2, 3, 7, 16, 17, 33, 49, 50, 77, 100, 197, 577, 1000, 1500)
        return self.choice([size for size in sizes if size <= most] or [most])

    def shape(self, ranks: Sequence[int] = (2, 3, 4, 4), most: int = 1 << 21) -> list[int]:
        while True:
            rank = self.choice(ranks)
            shape = [self.pick(1, 1, 1, 2, 3, 4, 8, 12) for _ in range(rank - 2)]
            shape += [self.side(), self.side(8192)][max(2 - rank, 0) :]
            if math.prod(shape[:-2]) * math.prod(round_up(size, 32) for size in shape[-2:]) <= most:
                return shape

    def floats(self, layout: str = "tile") -> str:
        blocks = ("bfloat8_b", "bfloat8_b", "bfloat8_b", "bfloat4_b") if layout == "tile" else ()
        return self.pick(*["bfloat16"] * 12, "float32", "float32", "float32", *blocks)

    def layout(self, tiled: float = 0.8) -> str:
        return "tile" if self.chance(tiled) else "row_major"

    def sharded(self, shape: Sequence[int], layout: str = "tile", kind: str | None = None) -> Json:
        """Shards that hold a tensor, or DRAM if they would be too large."""
        kind = kind or self.pick("HEIGHT", "WIDTH", "BLOCK")
        unit = 32 if layout == "tile" else 1
        *batch, height, width = [1, 1, *shape]
        height, width = math.prod(batch) * round_up(height, unit), round_up(width, unit)
        x, y = self.randint(1, self.grid[0]), self.randint(1, self.grid[1])
        orientation = "ROW_MAJOR" if self.chance(0.8) else "COL_MAJOR"
        blocks = (y, x) if orientation == "ROW_MAJOR" else (x, y)
        down, across = {"HEIGHT": (x * y, 1), "WIDTH": (1, x * y), "BLOCK": blocks}[kind]
        shard = [round_up(-(-height // down), unit), width if across == 1 else round_up(-(-width // across), 32)]
        down, across = -(-height // shard[0]), -(-width // shard[1])
        if kind == "BLOCK":
            x, y = (across, down) if orientation == "ROW_MAJOR" else (down, across)
        else:
            x = min(x, down * across)
            y = -(-down * across // x)
        return shards(kind, (x, y), shard, orientation) if shard[0] * shard[1] <= 1 << 16 else DRAM

    def memory(self, shape: Sequence[int], layout: str = "tile", sharded: float = 0.2) -> Json:
        return self.sharded(shape, layout) if self.chance(sharded) else self.pick(DRAM, DRAM, L1)

    def compute_config(self) -> Json:
        return make(
            "WormholeComputeKernelConfig",
            math_fidelity=name(f"MathFidelity.{self.pick('LoFi', 'HiFi2', 'HiFi4')}"),
            math_approx_mode=self.chance(0.5),
            fp32_dest_acc_en=self.chance(0.4),
            packer_l1_acc=self.chance(0.5),
        )


def families_of(board: str) -> list[str]:
    """A family's module has `generate(draw)`, and `BOARDS` if it is for meshes."""
    names = [module.name for module in pkgutil.iter_modules(families.__path__)]
    return [family for family in names if board in getattr(module_of(family), "BOARDS", ONE_CHIP)]


def module_of(family: str) -> Any:
    return importlib.import_module(f"{families.__name__}.{family}")


def generate(board: str, family: str, seed: int, count: int) -> list[Json]:
    """A call depends on its own number, and not on how many are asked for."""
    rows = []
    for number in range(count):
        draw = Draw(f"{board} {family} {seed} {number}")
        draw.board = board
        made = module_of(family).generate(draw)
        rows.append({"id": number, "family": family, "intent": "mistake" if draw.is_mistaken else "ordinary"} | made)
    return rows
