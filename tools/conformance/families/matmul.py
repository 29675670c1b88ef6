"""Products with no program config, so that a card picks one."""

from tools.conformance.draw import DRAM, L1, Draw, Json, call, config, make, name, tensor

ROWS = (1, 1, 7, 32, 32, 32, 50, 64, 77, 128, 197, 256, 384, 512, 1024, 1500, 2048, 4096)
WIDTHS = (10, 64, 128, 256, 384, 512, 576, 768, 784, 1000, 1024, 1280, 2048, 2560, 3072, 4096, 8192)


def open_shards(kind: str) -> Json:
    return {"kind": kind, "buffer": "L1"}


def layer_shapes(draw: Draw) -> tuple[list[int], list[int]]:
    batch = draw.pick([], [], [1], [1], [2], [8], [1, 1], [1, 1], [2, 1])
    rows = draw.choice([size for size in ROWS if size <= 512 or max(batch, default=1) == 1])
    depth, width = draw.choice(WIDTHS[1:]), draw.pick(*WIDTHS, 11008)
    return [*batch, rows, depth], [*[1] * draw.pick(0, 0, len(batch)), depth, width]


def attention_shapes(draw: Draw) -> tuple[list[int], list[int]]:
    batch = [draw.pick(1, 2, 8), draw.pick(1, 4, 8, 12, 16)]
    length, size = draw.pick(1, 7, 32, 50, 64, 128, 197, 256, 512), draw.pick(32, 64, 80, 128)
    left, right = draw.pick(*[(batch, batch)] * 5, (batch, [1, 1]), (batch, [1, 1]), ([1, 1], batch))
    if draw.mistake(0.05):
        right = [batch[0] + 1, 1]
    depth, width = draw.pick((size, length), (length, size))
    return [*left, length, depth], [*right, depth, width]


def result_memory(draw: Draw, a: Json, shape: list[int]) -> Json | None:
    if a["kind"] != "INTERLEAVED" and draw.chance(0.6):
        return config(open_shards(a["kind"]))
    if draw.chance(0.15):
        kind = draw.pick("HEIGHT", "WIDTH", "BLOCK")
        return config(draw.pick(open_shards(f"{kind}_SHARDED"), draw.sharded(shape, kind=kind)))
    return draw.maybe(0.4, config(draw.pick(DRAM, L1, L1)))


def bias_for(draw: Draw, rows: int, width: int) -> Json:
    shape = draw.pick(*[[width], [1, width], [1, 1, 1, width]] * 4, [rows, width], [1])
    if draw.mistake(0.05):
        shape = draw.pick([32, width], [1, width + 32])
    layout = draw.layout(0.95)
    return tensor(shape, draw.floats(layout), layout, draw.pick(DRAM, DRAM, DRAM, L1))


def with_a_term(draw: Draw) -> Json:
    rows, depth, width = draw.side(1024), draw.side(1024), draw.side(1024)
    term = [1, width] if draw.mistake(0.1) else [rows, width]
    operands = [tensor(shape, draw.floats()) for shape in (term, [rows, depth], [depth, width])]
    alpha = 0.0 if draw.mistake(0.05) else draw.pick(None, 0.5)
    return call("addmm", *operands, alpha=alpha, beta=draw.pick(None, 0.0, 2.0), dtype=draw.maybe(0.2, name("float32")))


def generate(draw: Draw) -> Json:
    if draw.chance(0.04):
        return with_a_term(draw)
    is_layer = draw.chance(0.7)
    a, b = layer_shapes(draw) if is_layer else attention_shapes(draw)
    result = [*a[:-1], b[-1]]
    transpose_a, transpose_b = draw.chance(0.04), draw.chance(0.12)
    if transpose_a:
        a[-2:] = a[-1], a[-2]
    if transpose_b != draw.mistake(0.03):
        b[-2:] = b[-1], b[-2]
    if is_layer and draw.chance(0.03):
        a, b = draw.pick((a[-1:], b), (a, b[-2:-1]))
    layout = "row_major" if draw.mistake(0.03) else "tile"
    kind = None if is_layer else "HEIGHT"
    memory = draw.sharded(a, layout, kind) if draw.chance(0.25) else draw.pick(DRAM, DRAM, DRAM, L1)
    b_dtype = "int32" if draw.mistake(0.02) else draw.floats()
    b_memory = draw.sharded(b) if draw.mistake(0.02) else DRAM if is_layer else draw.pick(DRAM, DRAM, L1)
    is_linear = is_layer and draw.chance(0.6)
    may_activate = is_linear and (memory["kind"] == "INTERLEAVED" or draw.mistake(0.1))
    x, y = draw.pick(draw.grid, (8, 8), (8, 7), (8, 4), (4, 4), (4, 2), (12, 10))
    return call(
        "linear" if is_linear else "matmul",
        tensor(a, draw.floats(layout), layout, memory),
        tensor(b, b_dtype, memory=b_memory),
        transpose_a=transpose_a or None,
        transpose_b=transpose_b or None,
        bias=bias_for(draw, *result[-2:]) if is_linear and draw.chance(0.75) else None,
        activation=draw.maybe(0.3 * may_activate, draw.pick("relu", "gelu", "silu")),
        core_grid=draw.maybe(0.3, make("CoreGrid", x=x, y=y)),
        compute_kernel_config=draw.maybe(0.3, draw.compute_config()),
        dtype=draw.maybe(0.3, name(draw.pick("bfloat16", "bfloat8_b", "float32"))),
        memory_config=result_memory(draw, memory, result),
    )
