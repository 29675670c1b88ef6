"""Products with each kind of program config."""

from dataclasses import dataclass

from tools.conformance.draw import DRAM, DRAM_BANKS, L1, Draw, Json, call, config, make, name, pair, shards, tensor

TILE = 32


@dataclass
class Product:
    """Sizes are in tiles."""

    kind: str
    fields: Json
    rows: int
    depth: int
    cols: int
    a: Json
    b: Json
    result: Json
    batch: tuple[int, int] = (1, 1)
    is_b_batched: bool = False


def divisor(draw: Draw, value: int, most: int = 64) -> int:
    return draw.choice([part for part in range(1, min(value, most) + 1) if value % part == 0])


def in_tiles(kind: str, cores: tuple[int, int], rows: int, cols: int, orientation: str = "ROW_MAJOR") -> Json:
    return shards(kind, cores, [rows * TILE, cols * TILE], orientation)


def some_result(draw: Draw, kind: str) -> Json:
    return draw.pick(DRAM, L1, *[{"kind": f"{kind}_SHARDED", "buffer": "L1"}] * 2)


def blocks(draw: Draw, grid: tuple[int, int], step: int, rows: int, cols: int, cut: bool = True) -> Json:
    fields: Json = {"compute_with_storage_grid_size": pair(*grid), "per_core_M": rows, "per_core_N": cols}
    if cut and draw.chance(0.25):
        rows, cols = draw.pick((divisor(draw, rows), cols), (1, divisor(draw, cols)))
        fields |= {"out_block_h": rows, "out_block_w": cols}
    width = divisor(draw, cols, 4)
    height = divisor(draw, rows, 4 // width) if width == fields["per_core_N"] else 1
    return fields | {"in0_block_w": step, "out_subblock_h": height, "out_subblock_w": width}


def some_grid(draw: Draw) -> tuple[int, int]:
    return draw.pick(draw.grid, (8, 8), (8, 7), (8, 4), (6, 8), (4, 4), (8, 1), (1, 4))


def in_2d(draw: Draw) -> Product:
    x, y = grid = some_grid(draw)
    is_turned = draw.chance(0.2)
    down, across = (x, y) if is_turned else (y, x)
    rows, depth, cols = draw.pick(1, 2, 4, 7, 8, 16), draw.pick(1, 2, 3, 4, 6, 16), draw.pick(1, 2, 3, 4, 5, 12, 16, 24)
    fields = blocks(draw, grid, divisor(draw, depth), rows, cols) | {"transpose_mcast": is_turned}
    sharded = in_tiles("BLOCK", grid, rows, depth, "COL_MAJOR" if is_turned else "ROW_MAJOR")
    a, result = draw.pick(DRAM, L1, sharded, sharded), some_result(draw, "BLOCK")
    product = Product("MultiCast", fields, rows * down, depth * across, cols * across, a, DRAM, result)
    if a is not sharded and draw.chance(0.2):
        product.batch, product.is_b_batched, fields["fuse_batch"] = (1, 2), draw.chance(0.5), False
    return product


def in_1d(draw: Draw) -> Product:
    grid = some_grid(draw)
    cores = grid[0] * grid[1]
    if by_width := draw.chance(0.5):
        rows, depth, cols = draw.pick(1, 1, 1, 2, 4, 16), draw.pick(1, 2, 4), draw.pick(1, 2, 3, 4, 7)
        kind, sizes = "WIDTH", (rows, depth * cores, cols * cores - draw.pick(0, 0, cols))
    else:
        rows, depth, cols = draw.pick(1, 2, 4, 7, 13, 25), draw.pick(2, 4, 8, 16), draw.pick(1, 2, 4, 8, 16)
        kind, sizes = "HEIGHT", (rows * cores - draw.pick(0, 0, rows - 1), depth, cols)
    fields = blocks(draw, grid, divisor(draw, depth), rows, cols) | {"fuse_batch": True, "mcast_in0": by_width}
    if draw.chance(0.08):
        fields["untilize_out"] = True
    sharded = in_tiles(kind, grid, rows, depth)
    return Product("MultiCast1D", fields, *sizes, draw.pick(DRAM, L1, sharded, sharded), DRAM, some_result(draw, kind))


def gathering(draw: Draw) -> Product:
    grid, depth, cols = draw.pick((8, 1), (4, 2), (8, 3)), draw.pick(1, 2, 4), draw.pick(1, 2, 4)
    cores = grid[0] * grid[1]
    fields = blocks(draw, grid, depth, 1, cols, False) | {"fuse_batch": True, "mcast_in0": False, "gather_in0": True}
    a, result = in_tiles("WIDTH", grid, 1, depth), in_tiles("WIDTH", grid, 1, cols)
    b = draw.pick(DRAM, in_tiles("WIDTH", grid, depth * cores, cols))
    return Product("MultiCast1D", fields, 1, depth * cores, cols * cores, a, b, result)


def by_batches(draw: Draw) -> Product:
    batch = draw.pick(1, 2, 4), draw.pick(4, 8)
    rows, depth, cols = draw.pick(1, 4, 7, 8, 16), draw.pick(2, 4, 8), draw.pick(2, 4, 7, 16)
    is_sharded = draw.chance(0.5)
    step, share = (depth, rows) if is_sharded else (divisor(draw, depth), divisor(draw, rows))
    a, b = (in_tiles("HEIGHT", batch[::-1], *shape) for shape in ((rows, depth), (depth, cols)))
    a, b = (a, draw.pick(b, b, DRAM)) if is_sharded else (draw.pick(DRAM, L1), DRAM)
    fields = blocks(draw, draw.pick(draw.grid, (8, 8)), step, share, cols, False)
    return Product("", fields, rows, depth, cols, a, b, some_result(draw, "HEIGHT"), batch, True)


def from_dram_shards(draw: Draw) -> Product:
    grid, depth, cols = draw.pick((8, 1), (8, 2), (8, 4), (8, 8)), draw.pick(1, 2, 4, 8), draw.pick(1, 2, 3, 5, 7)
    cores, banks = grid[0] * grid[1], DRAM_BANKS[draw.board]
    fields = {"in0_block_w": draw.pick(depth, divisor(draw, depth), 2 * depth), "per_core_M": 1, "per_core_N": cols}
    b = in_tiles("WIDTH", (banks, 1), depth * cores, -(-cols * cores // banks)) | {"buffer": "DRAM"}
    result = {"kind": "WIDTH_SHARDED", "buffer": "L1"}
    a = in_tiles("WIDTH", grid, 1, depth)
    return Product("MultiCastDRAMSharded", fields, 1, depth * cores, cols * cores, a, b, result)


def spoil(draw: Draw, product: Product) -> None:
    field = draw.choice([key for key, value in product.fields.items() if isinstance(value, int)] + ["result", "grid"])
    if field == "result":
        product.result = some_result(draw, draw.pick("HEIGHT", "WIDTH", "BLOCK"))
    elif field == "grid":
        product.fields["compute_with_storage_grid_size"] = pair(*draw.pick((12, 10), (2, 2)))
    else:
        value = product.fields[field]
        product.fields[field] = not value if isinstance(value, bool) else draw.pick(value + 1, value * 2, value // 2)


def generate(draw: Draw) -> Json:
    product = draw.pick(*[in_2d] * 6, *[in_1d] * 6, *[by_batches] * 3, *[from_dram_shards] * 3, gathering)(draw)
    if draw.mistake(0.15):
        spoil(draw, product)
    if product.kind:
        product.fields["fused_activation"] = draw.maybe(0.3, make("UnaryWithParam", name("UnaryOpType.RELU")))
    a = [*product.batch, product.rows * TILE, product.depth * TILE]
    b = [*(product.batch if product.is_b_batched else (1, 1)), product.depth * TILE, product.cols * TILE]
    transpose_a = product.a["kind"] == "INTERLEAVED" and draw.chance(0.06)
    bias = draw.maybe(0.35, tensor([1, 1, 1, b[-1]], draw.pick("bfloat16", "bfloat8_b")))
    return call(
        "linear" if bias else "matmul",
        tensor([*a[:2], a[3], a[2]] if transpose_a else a, draw.floats(), memory=product.a),
        tensor(b, draw.pick("bfloat16", "bfloat8_b", "bfloat8_b", "bfloat4_b"), memory=product.b),
        bias=bias,
        transpose_a=transpose_a or None,
        program_config=make(f"MatmulMultiCoreReuse{product.kind}ProgramConfig", **product.fields),
        compute_kernel_config=draw.maybe(0.8, draw.compute_config()),
        dtype=draw.maybe(0.8, name(draw.pick("bfloat16", "bfloat16", "bfloat8_b", "float32"))),
        memory_config=config(product.result),
    )
