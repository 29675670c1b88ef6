"""A row of a card's profile, with tensors and configs like those that it names."""

import math
import re
from typing import Any

import ttnn

SHARDS = r"ShardSpec\(grid=\{(.*?)\};shape=\{(\d+); (\d+)\};orientation=ShardOrientation::(\w+)"


def cores_in(text: str) -> ttnn.CoreRangeSet:
    corners = [ttnn.CoreCoord(int(x), int(y)) for x, y in re.findall(r"x=(\d+);y=(\d+)", text)]
    return ttnn.CoreRangeSet([ttnn.CoreRange(*corners[i : i + 2]) for i in range(0, len(corners), 2)])


def rounded_up(count: float, unit: int) -> int:
    return math.ceil(count / unit) * unit


class RecordedOp:
    def __init__(self, fields: dict[str, Any], device: ttnn.MeshDevice) -> None:
        self.fields = fields
        self.device = device
        self.result = fields["outputs"][0]

    def find(self, pattern: str) -> str:
        found = re.search(pattern, self.fields["attributes"] or "")
        return found[1] if found else ""

    def numbers(self, name: str) -> list[int]:
        """Those of `name=...` or `'name': ...`, up to the next name."""
        return [
            int(number)
            for number in re.findall(r"\d+", self.find(rf"\b{name}(?:=|': ')((?:[^a-zA-Z']|x=|y=|Shape|SmallVector)*)"))
        ]

    def memory(self, tensor: dict[str, Any], cores: int = 0) -> ttnn.MemoryConfig:
        """An input's shards are not recorded, so they are taken to be on the cores of the result's."""
        place, kind = tensor["memory"].split("_", 1)
        if kind == "INTERLEAVED":
            return ttnn.DRAM_MEMORY_CONFIG if place == "DRAM" else ttnn.L1_MEMORY_CONFIG
        named = (
            re.search(SHARDS, self.fields["attributes"] or "") if tensor["memory"] == self.result["memory"] else None
        )
        whole = self.device.compute_with_storage_grid_size()
        grid = (
            cores_in(named[1]) if named else ttnn.num_cores_to_corerangeset(cores or self.fields["cores"], whole, True)
        )
        height, width = math.prod(tensor["padded"][:-1]), tensor["padded"][-1]
        by_columns = named is not None and named[4] == "COL_MAJOR"
        down, across = (grid.num_cores(), 1) if kind == "HEIGHT_SHARDED" else (1, grid.num_cores())
        if kind == "BLOCK_SHARDED":
            box = grid.bounding_box().grid_size() if named else ttnn.CoreCoord(min(whole.x, 8), min(whole.y, 8))
            down, across = (box.x, box.y) if by_columns else (box.y, box.x)
            grid = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(box.x - 1, box.y - 1))])
        units = (32, 32) if tensor["layout"] == "TILE" else (1, 8)
        shape = [rounded_up(height / down, units[0]), rounded_up(width / across, units[1])]
        if named and tensor["padded"] == self.result["padded"] and int(named[2]) * down >= height:
            shape = [int(named[2]), int(named[3])]
        shards = ttnn.ShardSpec(grid, shape, getattr(ttnn.ShardOrientation, "COL_MAJOR" if by_columns else "ROW_MAJOR"))
        return ttnn.MemoryConfig(getattr(ttnn.TensorMemoryLayout, kind), ttnn.BufferType.L1, shards)

    def tensor(self, tensor: dict[str, Any], memory: ttnn.MemoryConfig | None = None) -> ttnn.Tensor:
        dtype, layout = getattr(ttnn.DataType, tensor["dtype"]), getattr(ttnn.Layout, tensor["layout"])
        return ttnn.empty(tensor["shape"], dtype, layout, self.device, memory or self.memory(tensor))

    def input(self, place: int = 0) -> ttnn.Tensor:
        return self.tensor(self.fields["inputs"][place])

    def optional_input(self, place: int) -> ttnn.Tensor | None:
        return self.input(place) if place < len(self.fields["inputs"]) else None

    @property
    def into(self) -> dict[str, Any]:
        return {"memory_config": self.memory(self.result)}

    @property
    def dtype(self) -> ttnn.DataType:
        return ttnn.DataType[self.result["dtype"]]

    @property
    def compute(self) -> Any:
        return ttnn.WormholeComputeKernelConfig(
            math_fidelity=getattr(ttnn.MathFidelity, self.fields["fidelity"]),
            fp32_dest_acc_en=self.numbers("fp32_dest_acc_en") == [1],
            packer_l1_acc=self.numbers("packer_l1_acc") == [1],
        )

    def activations(self) -> list[Any]:
        name = self.find(r"UnaryOpType::(\w+)")
        return [ttnn.UnaryWithParam(getattr(ttnn.UnaryOpType, name))] if name else []
