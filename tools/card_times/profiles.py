"""Makes, for each op of a card's profile, the call that runs such a program."""

import collections
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import tilework
import ttnn
from tools.card_times.comparison import Row, Rows, card
from tools.card_times.recorded_op import RecordedOp, cores_in, rounded_up

CARDS = {64: ("n150", 8, 8), 20: ("p150", 5, 4), 110: ("p100", 11, 10)}
UNARY_NAMES = {"RECIP": "reciprocal", "WHERE_TSS": "sign"}
BINARY_NAMES = {"SUB": "subtract", "MUL": "multiply", "DIV": "divide", "WHERE_TST": "maximum"}


def unary(op: RecordedOp) -> None:
    name = op.find(r"UnaryOpType::(\w+)")
    getattr(ttnn, UNARY_NAMES.get(name, name.lower()))(op.input(), **op.into)


def binary(op: RecordedOp) -> None:
    name, second = op.find(r"BinaryOpType::(\w+)"), op.optional_input(1)
    options = {"activations": op.activations()} if op.activations() else {}
    getattr(ttnn, BINARY_NAMES.get(name, name.lower()))(
        op.input(), 2.0 if second is None else second, **op.into, **options
    )


def matmul(op: RecordedOp) -> None:
    options: dict[str, Any] = {}
    a = op.fields["inputs"][0]
    if kind := op.find(r"(MatmulMultiCore\w+)\("):
        names = (
            "in0_block_w",
            "out_subblock_h",
            "out_subblock_w",
            "out_block_h",
            "out_block_w",
            "per_core_M",
            "per_core_N",
        )
        config = {name: op.numbers(name)[0] for name in names if op.numbers(name)}
        config |= {
            name: op.numbers(name) == [1] for name in ("fuse_batch", "mcast_in0", "transpose_mcast") if op.numbers(name)
        }
        grid = tuple(op.numbers("compute_with_storage_grid_size"))
        activation = next(iter(op.activations()), None)
        options["program_config"] = getattr(ttnn, kind)(
            compute_with_storage_grid_size=grid, fused_activation=activation, **config
        )
    elif grid := tuple(op.numbers("user_core_coord")):
        options["core_grid"] = ttnn.CoreGrid(x=grid[0], y=grid[1])
    ttnn.linear(
        op.tensor(a),
        op.input(1),
        bias=op.optional_input(2),
        dtype=op.dtype,
        compute_kernel_config=op.compute,
        **op.into,
        **options,
    )


def minimal_matmul(op: RecordedOp) -> None:
    names = ("M_block_size", "K_block_size", "N_block_size", "subblock_h", "subblock_w")
    grid = ttnn.CoreCoord(*op.numbers("compute_with_storage_grid_size"))
    config = ttnn.MinimalMatmulConfig(
        **{name: op.numbers(name)[0] for name in names}, compute_with_storage_grid_size=grid
    )
    ttnn.experimental.minimal_matmul(
        op.input(), op.input(1), bias_tensor=op.optional_input(2), config=config, compute_kernel_config=op.compute
    )


def windows(op: RecordedOp, channels: int, layout: str, dtype: str) -> dict[str, Any]:
    """The arguments that a convolution and a pooling share, with the images sharded as the halo has them."""
    (batch,), (height, width) = op.numbers("batch_size"), op.numbers("input_hw")
    cores = cores_in(op.find(r"core_range_set_=\{(.*?)\}"))
    (down,) = op.numbers("num_cores_nhw")
    across = cores.num_cores() // down
    kind = op.fields["inputs"][0]["memory"].removeprefix("L1_")
    pixels = batch * height * width
    shape = [rounded_up(pixels / down, 32), rounded_up(channels / across, 32 if layout == "TILE" else 8)]
    shards = ttnn.ShardSpec(cores, shape, getattr(ttnn.ShardOrientation, op.find(r"ShardOrientation::(\w+)")))
    memory = ttnn.MemoryConfig(getattr(ttnn.TensorMemoryLayout, kind), ttnn.BufferType.L1, shards)
    return {
        "input_tensor": op.tensor({"shape": [1, 1, pixels, channels], "dtype": dtype, "layout": layout}, memory),
        "batch_size": batch,
        "kernel_size": op.numbers("window_hw"),
        "stride": op.numbers("stride_hw"),
        "padding": op.numbers("padding"),
        "dilation": op.numbers("dilation_hw"),
    }


def convolve(op: RecordedOp, given: dict[str, Any], channels: int, results: int, **options: Any) -> None:
    height, width = op.numbers("input_hw")
    weights = ttnn.from_torch(torch.empty(results, channels, *given["kernel_size"], device="meta"), ttnn.bfloat16)
    ttnn.conv2d(
        weight_tensor=weights,
        device=op.device,
        in_channels=channels,
        out_channels=results,
        input_height=height,
        input_width=width,
        **given,
        **options,
    )


def conv(op: RecordedOp) -> None:
    channels, (results,) = op.numbers("input_tensor_shape")[-1], op.numbers("output_channels")
    config = ttnn.Conv2dConfig(
        weights_dtype=getattr(ttnn.DataType, op.fields["inputs"][1]["dtype"]),
        act_block_h_override=32 * op.numbers("act_block_h_ntiles")[0],
        deallocate_activation=True,
        reallocate_halo_output=True,
    )
    given = windows(op, channels, "ROW_MAJOR", "BFLOAT16")
    convolve(op, given, channels, results, conv_config=config, compute_config=op.compute, dtype=op.dtype)


def pool(op: RecordedOp, layout: str = "ROW_MAJOR", dtype: str = "BFLOAT16") -> None:
    channels, (height, width) = op.fields["inputs"][0]["shape"][-1], op.numbers("input_hw")
    given = windows(op, channels, layout, dtype)
    given |= {"input_h": height, "input_w": width, "channels": channels}
    if op.find("(AVG_POOL2D)"):
        del given["dilation"]
        ttnn.avg_pool2d(**given, deallocate_input=True)
    else:
        ttnn.max_pool2d(**given, deallocate_input=True, return_indices=len(op.fields["outputs"]) > 1)


def halo(op: RecordedOp) -> None:
    source = op.fields["inputs"][0]
    channels = source["shape"][-1]
    if op.numbers("window_hw") == op.numbers("input_hw"):
        pool(op, source["layout"], source["dtype"])
    else:
        config = ttnn.Conv2dConfig(weights_dtype=ttnn.bfloat8_b, act_block_h_override=32, deallocate_activation=True)
        given = windows(op, channels, source["layout"], source["dtype"])
        convolve(
            op,
            given,
            channels,
            32 * (op.fields["cores"] // op.numbers("num_cores_nhw")[0] or 1),
            conv_config=config,
            dtype=ttnn.bfloat8_b,
        )


def group_norm(op: RecordedOp) -> None:
    (groups,), (x, y) = op.numbers("num_groups"), op.numbers("compute_with_storage_grid_size")
    source = op.input()
    options = (
        {"inplace": source.layout != ttnn.TILE_LAYOUT}
        if source.is_sharded()
        else {"inplace": False, "num_out_blocks": op.numbers("num_out_blocks")[0]}
    )
    ttnn.group_norm(
        source,
        num_groups=groups,
        weight=op.input(1),
        bias=op.input(2),
        input_mask=op.input(3),
        core_grid=ttnn.CoreGrid(x=x, y=y),
        output_layout=getattr(ttnn.Layout, op.result["layout"]),
        **op.into,
        **options,
    )


def transpose(op: RecordedOp) -> None:
    axes = {"WH": (2, 3), "HC": (1, 2), "CN": (0, 1)}[op.find(r"TransposeOpDim::(\w+)")]
    ttnn.transpose(op.input(), *axes, **op.into)


def cut(op: RecordedOp) -> None:
    start = ([0] * 4 + op.numbers("slice_start"))[-4:]
    sides = zip(start, op.result["shape"], op.fields["inputs"][0]["shape"], strict=True)
    ttnn.slice(op.input(), start, [min(first + size, whole) for first, size, whole in sides], **op.into)


def slice_write(op: RecordedOp) -> None:
    whole = op.input(1)
    start, end = op.numbers("slice_start"), op.numbers("slice_end")
    ttnn.experimental.slice_write(op.input(), whole, start, end, [1] * len(start))


def padded_slice(op: RecordedOp) -> None:
    start, end = op.numbers("padded_slice_start"), op.numbers("padded_slice_end")
    ttnn.experimental.padded_slice(op.input(), start, end, [1] * len(start), **op.into)


def into_some_shards(op: RecordedOp) -> None:
    grid, shape = (
        ttnn.CoreCoord(*op.numbers("grid_size")),
        [int(side) for side in op.find(r"shape=\{(.*?)\}").split(";")],
    )
    kind = getattr(ttnn.TensorMemoryLayout, op.result["memory"].removeprefix("L1_"))
    ttnn.interleaved_to_sharded_partial(
        op.input(), grid, shape, op.numbers("num_slices")[0], 0, kind, ttnn.ShardOrientation.ROW_MAJOR
    )


def grid_sample(op: RecordedOp) -> None:
    ttnn.grid_sample(op.input(), op.input(1), use_precomputed_grid=True, batch_output_channels=True, **op.into)


def upsample(op: RecordedOp) -> None:
    ttnn.upsample(op.input(), [*op.numbers("scale_factor_h"), *op.numbers("scale_factor_w")], **op.into)


CALLS: dict[str, Callable[[RecordedOp], object]] = {
    "Binary": binary,
    "BinaryNg": binary,
    "Concat": lambda op: ttnn.concat([op.tensor(one) for one in op.fields["inputs"]], op.numbers("dim")[0], **op.into),
    "Conv2d": conv,
    "Copy": lambda op: ttnn.copy(op.input(), op.tensor(op.result)),
    "Embeddings": lambda op: ttnn.embedding(op.input(), op.input(1), **op.into),
    "GridSample": grid_sample,
    "GroupNorm": group_norm,
    "Halo": halo,
    "IntImg": lambda op: ttnn.experimental.intimg(op.input()),
    "InterleavedToSharded": lambda op: ttnn.interleaved_to_sharded(op.input(), op.memory(op.result)),
    "InterleavedToShardedPartial": into_some_shards,
    "LayerNorm": lambda op: ttnn.layer_norm(
        op.input(), weight=op.input(1), bias=op.input(2), compute_kernel_config=op.compute
    ),
    "Matmul": matmul,
    "MinimalMatmul": minimal_matmul,
    "Move": lambda op: ttnn.reallocate(op.input()),
    "PaddedSlice": padded_slice,
    "Permute": lambda op: ttnn.permute(op.input(), op.numbers("dims"), **op.into),
    "Pool2D": pool,
    "Reshape": lambda op: ttnn.reshape(op.input(), op.result["shape"], **op.into),
    "Reshard": lambda op: ttnn.reshard(
        op.tensor(
            op.fields["inputs"][0],
            op.memory(
                op.fields["inputs"][0]
                | {"memory": "L1_BLOCK_SHARDED" if "HEIGHT" in op.result["memory"] else "L1_HEIGHT_SHARDED"}
            ),
        ),
        op.memory(op.result),
    ),
    "ShardedToInterleaved": lambda op: ttnn.sharded_to_interleaved(op.input(), op.memory(op.result)),
    "ShardedToInterleavedPartial": lambda op: ttnn.sharded_to_interleaved_partial(
        op.input(), op.input(1), op.numbers("num_slices")[0], 0
    ),
    "Slice": cut,
    "SliceWrite": slice_write,
    "Softmax": lambda op: ttnn.softmax(op.input(), -1, compute_kernel_config=op.compute),
    "Split": lambda op: ttnn.split(op.input(), op.result["shape"][-1], -1),
    "Ternary": lambda op: ttnn.where(op.input(), op.input(1), op.input(2), **op.into),
    "Tilize": lambda op: ttnn.tilize(op.input(), dtype=op.dtype, **op.into),
    "TilizeWithValPadding": lambda op: ttnn.tilize_with_val_padding(
        op.input(), op.result["padded"], 0, dtype=op.dtype, **op.into
    ),
    "Transpose": transpose,
    "Typecast": lambda op: ttnn.typecast(op.input(), op.dtype, **op.into),
    "Unary": unary,
    "Untilize": lambda op: ttnn.untilize(op.input(), **op.into),
    "UntilizeWithUnpadding": lambda op: ttnn.untilize_with_unpadding(
        op.input(), [side - 1 for side in op.result["shape"]], **op.into
    ),
    "Upsample": upsample,
}


def compared(fields: dict[str, Any], device: ttnn.MeshDevice) -> Row:
    """Of the call's programs, the one with the op's name counts, or else the longest."""
    name = fields["op"].removesuffix("Operation").removesuffix("Device").removesuffix("Op")
    label = f"{name} {fields['cores']} cores " + " ".join(
        f"{one['shape']}{one['layout'][0]}:{one['memory']}" for one in fields["inputs"][:2]
    )
    try:
        with tilework.estimate() as run:
            CALLS[name](RecordedOp(fields, device))
    except (RuntimeError, TypeError, AttributeError, LookupError, ValueError) as error:
        return Row(f"{label}: {str(error)[:200]!r}", fields["kernel_ns"], 0, fields["launches"])
    programs = [program for op in run.ops for program in op.programs]
    chosen = max(programs, key=lambda one: (one.name.startswith(name), one.ns), default=None)
    note = f" -> {chosen.name} {chosen.cores} {chosen.bound}" if chosen else ""
    return Row(label + note, fields["kernel_ns"], chosen.ns if chosen else 0, fields["launches"])


def compare(file: Path) -> dict[str, Rows]:
    profiles = collections.defaultdict(list)
    for line in file.read_text().splitlines():
        fields = json.loads(line)
        profiles[fields["profile"]].append(fields)
    results = {}
    for name, ops in profiles.items():
        results[name] = Rows()
        for fields in ops:
            with card(*CARDS[fields["grid_cores"]]) as device:
                results[name].append(compared(fields, device))
    return results
