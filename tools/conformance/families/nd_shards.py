"""Common ops on tensors that are sharded in N dimensions."""

from tools.conformance.draw import DRAM, Draw, Json, call, config, name, tensor


def nd_memory(draw: Draw, shape: list[int], layout: str) -> Json:
    shard = [draw.randint(1, size) for size in shape[:-2]]
    shard += [draw.pick(32, 64) if layout == "tile" else draw.pick(4, 32), draw.pick(32, 64)]
    cores = [[0, 0, draw.randint(0, 7), draw.randint(0, 3)]]
    return {"buffer": "L1", "cores": cores, "nd_shard": shard, "orientation": draw.pick("ROW_MAJOR", "COL_MAJOR")}


def generate(draw: Draw) -> Json:
    shape = [draw.pick(1, 2, 3) for _ in range(draw.pick(1, 2))] + [draw.pick(32, 64, 96), draw.pick(64, 128)]
    layout = draw.layout(0.75)
    x, other = (
        tensor(shape, layout=layout, memory=nd_memory(draw, shape, layout)),
        config(nd_memory(draw, shape, layout)),
    )
    plain, to = x | {"in": DRAM}, draw.pick(None, None, config(DRAM), other)
    return draw.pick(
        call("to_memory_config", draw.pick(x, plain), to or other),
        call("reshard", x, other),
        call("interleaved_to_sharded", plain, other),
        call("sharded_to_interleaved", x, config(DRAM)),
        call("untilize" if layout == "tile" else "tilize", x, memory_config=to),
        call("typecast", x, name("float32"), memory_config=to),
        call("clone", x, memory_config=to),
        call("exp", x, memory_config=to),
        call("add", x, draw.pick(x, plain, 1.0), memory_config=to),
        call("sum", x, draw.pick(-1, 0), keepdim=True, memory_config=to),
        call("matmul", x, tensor([shape[-1], 64])),
        call("concat", [x, x], 0, memory_config=to),
        call("transpose", x, -1, -2, memory_config=to),
        call("softmax", x, -1),
    )
