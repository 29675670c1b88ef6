"""From tokens to rows, and from scores back to tokens."""

from tools.conformance.draw import DEVICE, DRAM, L1, Draw, Json, call, config, make, name, tensor


def some_cores(draw: Draw) -> Json | None:
    corner = make("CoreCoord", 11, 3) if draw.mistake(0.02) else make("CoreCoord", *draw.pick((7, 3), (3, 7), (7, 7)))
    return draw.maybe(0.12, make("CoreRangeSet", [make("CoreRange", make("CoreCoord", 0, 0), corner)]))


def embedding(draw: Draw) -> Json:
    batch, length = draw.pick(1, 1, 2, 8, 32), draw.pick(1, 7, 32, 50, 64, 77, 128, 256, 384)
    width = draw.pick(64, 100, 256, 576, 768, 1280, 1536, 3072, 4096, 9216)
    shape = draw.pick(*[[batch, length]] * 6, [length], [batch, 1, 1, length])
    dtype = draw.pick("int32", "uint16") if draw.mistake(0.06) else draw.pick(*["uint32"] * 7, "bfloat16")
    place = draw.pick(None, draw.sharded(shape)) if draw.mistake(0.04) else draw.pick(DRAM, DRAM, L1)
    layout = draw.layout(0.45)
    stored = draw.floats(layout) if draw.mistake(0.05) or layout == "tile" else "bfloat16"
    asked = draw.pick(None, "tile", "tile", "row_major")
    memory = draw.memory([batch, length, width], asked or layout, 0.25)
    return call(
        "embedding",
        tensor(shape, dtype, draw.layout(0.2), place),
        tensor([draw.pick(2, 512, 1024), width], stored, layout),
        layout=asked and name(f"{asked.upper()}_LAYOUT"),
        dtype=draw.maybe(0.15, name(draw.pick("bfloat16", "bfloat8_b", "float32"))),
        padding_idx=draw.maybe(0.1, 0),
        embeddings_type=draw.maybe(0.05, name(f"EmbeddingsType.{draw.pick('BINARY', 'PADDED')}")),
        memory_config=draw.maybe(0.35, config(memory)),
    )


def topk(draw: Draw) -> Json:
    scores = [1, 1, draw.pick(1, 32, 64, 128), draw.pick(128, 1024, 4096, 8192, 16032, 32768, 50257, 65536)]
    shape = draw.pick(scores, draw.shape((1, 2, 3, 4, 4, 5)), draw.shape())
    dim = draw.pick(-1, -1, draw.randrange(len(shape)))
    k = draw.pick(1, 2, 5, 8, 32, 32, 50, 64, 100, 1000)
    layout = "row_major" if draw.mistake(0.04) else "tile"
    dtype = "int32" if draw.mistake(0.03) else draw.floats(layout)
    return call(
        "topk",
        tensor(shape, dtype, layout, draw.memory(shape, layout, 0.12)),
        k=k if draw.mistake(0.03) else min(k, shape[dim]),
        dim=dim,
        largest=draw.maybe(0.15, False),
        memory_config=draw.maybe(0.3, config(draw.pick(DRAM, L1))),
        sub_core_grids=some_cores(draw),
        indices_tensor=draw.maybe(0.08, tensor(shape, draw.pick("uint16", "uint32"))),
    )


def sampling(draw: Draw) -> Json:
    users, width = draw.pick(32, 32, 8, 1), 96 if draw.mistake(0.06) else draw.pick(32, 64, 256, 2048, 8192)
    shape = [1, 1, users, width]
    values = tensor(shape, "float32" if draw.mistake(0.05) else "bfloat16", memory=draw.pick(DRAM, L1))
    labels = tensor(shape, "uint16" if draw.mistake(0.05) else draw.pick("int32", "uint32"), "row_major")
    settings = [tensor([users], dtype, "row_major") for dtype in ("uint32", "bfloat16", "bfloat16")]
    return call("sampling", values, labels, *settings, seed=draw.maybe(0.4, 7), sub_core_grids=some_cores(draw))


def moe(draw: Draw) -> Json:
    width, k = draw.pick(64, 64, 256, 96), 16 if draw.mistake(0.1) else 32
    x = tensor([1, draw.pick(1, 2), draw.pick(32, 7, 256), width], draw.floats(), memory=draw.pick(DRAM, L1))
    return call("moe", x, tensor([1, 1, 1, width]), tensor([1, 1, 1, k]), k)


def manual_seed(draw: Draw) -> Json:
    ids = tensor([8], "int32" if draw.mistake(0.1) else "uint32", "row_major")
    if draw.chance(0.4):
        return call("manual_seed", ids, user_ids=ids, sub_core_grids=some_cores(draw))
    return call("manual_seed", 7, device=DEVICE, user_ids=draw.pick(None, 3, ids), sub_core_grids=some_cores(draw))


def generate(draw: Draw) -> Json:
    return draw.choices([embedding, topk, sampling, moe, manual_seed], [42, 42, 8, 4, 4])[0](draw)
