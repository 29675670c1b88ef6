"""Element-wise ops with signatures of their own, fused activations, and broadcasts that went wrong on cards."""

import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    FLOATS,
    FP32_STEP,
    ROW_MAJOR,
    TILE,
    assert_matches,
    assert_moved,
    draw_partner_shape,
    shapes,
    tiled,
    values_of,
)
from support.operands import draw_operand, placed

import ttnn

FEW = settings(max_examples=max(settings().max_examples // 6, 1))
PLAIN_FLOATS = [ttnn.bfloat16, ttnn.float32]
Op = ttnn.UnaryOpType

# The call and its reference, for three operands between 1 and 4.
BROADCASTING = {
    "addcmul": (lambda a, b, c: partial(ttnn.addcmul, a, b, c, value=-0.5), lambda a, b, c: a - b * c / 2),
    "addcdiv": (lambda a, b, c: partial(ttnn.addcdiv, a, b, c, value=3), lambda a, b, c: a + 3 * b / c),
    "lerp": (lambda a, b, c: partial(ttnn.lerp, a, b, c), torch.lerp),
    "lerp by a number": (lambda a, b, _: partial(ttnn.lerp, a, b, 0.25), lambda a, b, _: a.lerp(b, 0.25)),
    "mac": (lambda a, b, c: partial(ttnn.mac, a, b, c), lambda a, b, c: a * b + c),
    "mac of numbers": (lambda a, *_: partial(ttnn.mac, a, value1=2, value2=-1), lambda a, *_: a * 2 - 1),
    "addalpha": (lambda a, b, _: partial(ttnn.addalpha, a, b, 0.5), lambda a, b, _: a + b / 2),
    "subalpha": (lambda a, b, _: partial(ttnn.subalpha, a, b, 0.5), lambda a, b, _: a - b / 2),
    "rdiv": (lambda a, *_: partial(ttnn.rdiv, a, 7, rounding_mode="floor"), lambda a, *_: 7 // a),
    "polyval": (lambda a, *_: partial(ttnn.polyval, a, [2, 0, -1]), lambda a, *_: 2 * a * a - 1),
    "clamp": (lambda a, b, c: partial(ttnn.clamp, a, b, c), torch.clamp),
    "isclose": (
        lambda a, b, _: partial(ttnn.isclose, a, b, rtol=0.25, atol=0.5),
        lambda a, b, _: a.isclose(b, 0.25, 0.5).double(),
    ),
}
TERNARY = ("addcmul", "addcdiv", "lerp", "lerp by a number", "mac")


def assert_close(tensor, exact, steps=2):
    assert_matches(tensor, exact, steps * FP32_STEP * exact.abs() + 1e-12)


@pytest.mark.parametrize("name", BROADCASTING)
@FEW
@given(data=st.data(), shape=shapes(max_rank=6), dtype=st.sampled_from(FLOATS[:3]))
def test_broadcasting_composite(device, name, data, shape, dtype):
    dtypes = FLOATS if name in ("addcdiv", "mac", "addalpha", "subalpha") else [dtype]
    layouts = [TILE] if name in TERNARY else [TILE, ROW_MAJOR]
    drawn = [
        draw_operand(data, device, draw_partner_shape(data, shape), dtypes, layouts, low=1, high=4) for _ in range(3)
    ]
    tensors, values = zip(*drawn, strict=True)
    call, reference = BROADCASTING[name]
    result = call(*tensors)(**placed(*tensors))
    assert result.dtype == tensors[0].dtype
    assert_close(result, reference(*values))


def test_soft_caps_are_blackholes(monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", "p150")
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 1)) as device:
        gate, up = tiled(torch.linspace(-4, 4, 120).reshape(3, 40), device), tiled(torch.linspace(1, 4, 40), device)
        a, b = values_of(gate), values_of(up)
        assert_close(ttnn.softcap(gate, 1.5), 1.5 * (a / 1.5).tanh())
        assert_close(ttnn.situ_glu(gate, up, 2, 3), 2 * (a / 2).tanh() * a.sigmoid() * 3 * (b / 3).tanh())


@pytest.mark.parametrize(
    ("name", "gate"), [("glu", torch.sigmoid), ("reglu", F.relu), ("swiglu", F.silu), ("geglu", F.gelu)]
)
@FEW
@given(data=st.data(), shape=shapes(3, 3), half=st.sampled_from([32, 96, 160]))
def test_gated_units(device, name, gate, data, shape, half):
    tensor, x = draw_operand(data, device, [*shape, 2 * half], FLOATS, strategies=())
    assert_close(getattr(ttnn, name)(tensor), x[..., :half] * gate(x[..., half:]), 20)


@FEW
@given(data=st.data(), shape=shapes(2, 4, allow_empty=False))
def test_ops_with_a_vector_operand(device, data, shape):
    tensor, x = draw_operand(data, device, shape, PLAIN_FLOATS, [TILE])
    weight, w = draw_operand(data, device, [shape[1]], [tensor.dtype], strategies=())
    assert_close(ttnn.prelu(tensor, weight), F.prelu(x, w))
    assert_close(ttnn.prelu(tensor, [0.25]), F.leaky_relu(x, 0.25))
    row, r = draw_operand(data, device, [shape[-1]], [tensor.dtype], [TILE], low=1, high=2, strategies=())
    assert_close(ttnn.snake_beta(tensor, row, row), x + (r * x).sin() ** 2 / r)
    assert_close(ttnn.outer(row, weight), torch.outer(r, w))


@pytest.mark.parametrize("dim", ["H", "W", "HW"])
@FEW
@given(data=st.data(), shape=shapes(4, 4, allow_empty=False), stored=st.sampled_from([1, 32]))
def test_bcast_uses_the_first_row_or_column(device, dim, data, shape, stored):
    left, a = draw_operand(
        data, device, shape, FLOATS, [TILE], strategies={"H": ["BLOCK"], "W": [], "HW": ["HEIGHT"]}[dim]
    )
    sides = [stored if side in dim else size for side, size in zip("HW", shape[2:], strict=True)]
    right, b = draw_operand(data, device, [1, 1, *sides], PLAIN_FLOATS, [TILE])
    b = b[..., : 1 if "H" in dim else None, : 1 if "W" in dim else None]
    for math_op, exact in (("ADD", a + b), ("SUB", a - b), ("MUL", a * b)):
        assert_close(ttnn.bcast(left, right, ttnn.BcastOpMath[math_op], ttnn.BcastOpDim[dim]), exact)


@FEW
@given(data=st.data(), shape=shapes())
def test_complex_ops(device, data, shape):
    real, x = draw_operand(data, device, shape, PLAIN_FLOATS)
    imag, y = draw_operand(data, device, shape, [real.dtype])
    pair, z = ttnn.complex_tensor(real, imag), torch.complex(x, y)
    for name in ("real", "imag", "abs", "angle"):
        assert_close(getattr(ttnn, name)(pair), getattr(torch, name)(z))
    for op, exact in ((ttnn.conj, torch.complex(x, -y)), (ttnn.reciprocal, 1 / z), (ttnn.polar, x * (1j * y).exp())):
        assert_close(op(pair).real, exact.real)
        assert_close(op(pair).imag, exact.imag)
    on_axes = ttnn.complex_tensor(ttnn.relu(real), ttnn.relu(imag))
    assert_moved(ttnn.is_real(on_axes), (y <= 0).double())
    assert_moved(ttnn.is_imag(on_axes), (x <= 0).double())


@FEW
@given(data=st.data(), shape=shapes(1, 5, allow_empty=False), per_channel=st.booleans())
def test_quantization(device, data, shape, per_channel):
    tensor, x = draw_operand(data, device, shape, FLOATS, [TILE] if per_channel else [TILE, ROW_MAJOR])
    axis = data.draw(st.integers(-len(shape), len(shape) - 1)) if per_channel else None
    scale, s, zero, z = 2**-5, 2**-5, 9, 9
    if per_channel:
        along = [size if i == axis % len(shape) else 1 for i, size in enumerate(shape)]
        scale, s = draw_operand(data, device, [shape[axis]], [ttnn.float32], [TILE], low=0.02, high=0.1, strategies=())
        zero, z = draw_operand(data, device, [shape[axis]], [ttnn.int32], [TILE], low=-9, high=9, strategies=())
        s, z = s.reshape(along), z.reshape(along)

    def nearest(exact):
        return exact.sign() * (exact.abs() + 0.5).floor()

    exact = ((x / s).float() + z).float().double()
    levels, q = (
        ttnn.quantize(tensor, scale, zero, axis=axis),
        exact.trunc() if per_channel else nearest(exact).clamp(-127, 127),
    )
    assert levels.dtype == ttnn.int32
    assert_moved(levels, q)
    if not per_channel:
        assert_moved(ttnn.quantize(tensor, scale, zero, dtype=ttnn.uint8), nearest(exact).clamp(0, 255))
    assert_close(ttnn.dequantize(levels, scale, zero, axis=axis), (q - z) * s)
    assert_moved(ttnn.requantize(levels, scale, zero, 0.125, -3, axis=axis), nearest((q - z) * s * 8 - 3))


@pytest.mark.parametrize("dtype", PLAIN_FLOATS)
def test_nextafter_and_bitcast(device, dtype):
    stored, bits, whole = (
        (torch.bfloat16, torch.int16, ttnn.uint16)
        if dtype == ttnn.bfloat16
        else (torch.float32, torch.int32, ttnn.uint32)
    )
    a = torch.tensor([1, -1, 1, -1, 0, 0, 3, math.inf], dtype=stored)
    b = torch.tensor([2, 2, -2, -2, 1, -1, 3, 0], dtype=stored)
    tensor = tiled(a, device, dtype)
    assert_moved(ttnn.nextafter(tensor, tiled(b, device, dtype)), torch.nextafter(a, b).double())
    patterns = ttnn.bitcast(tensor, whole)
    assert_moved(patterns, (a.view(bits).long() % 2 ** (8 * a.element_size())).double())
    assert_moved(ttnn.bitcast(patterns, dtype), a.double())


FUSED = {
    (Op.ADD_UNARY_SFPU, 2): lambda x: x + 2,
    (Op.SUB_UNARY_SFPU, 2): lambda x: x - 2,
    (Op.MUL_UNARY_SFPU, 2): lambda x: x * 2,
    (Op.DIV_UNARY_SFPU, 2): lambda x: x / 2,
    (Op.RSUB, 2): lambda x: 2 - x,
    (Op.RDIV, 2): lambda x: 2 / x,
    (Op.POWER, 3): lambda x: x**3,
    (Op.POWER_ITERATIVE, 3): lambda x: x**3,
    (Op.FMOD, 2): lambda x: x.fmod(2),
    (Op.REMAINDER, 2): lambda x: x % 2,
    (Op.MAXIMUM, 2): lambda x: x.clamp(min=2),
    (Op.MINIMUM, 2): lambda x: x.clamp(max=2),
    (Op.CLAMP_TSS, -1, 2): lambda x: x.clamp(-1, 2),
    (Op.MAC_TSS, 3, 2): lambda x: x * 3 + 2,
    (Op.WHERE_TSS, 3, 2): lambda x: torch.where(x != 0, 3, 2),
    (Op.PRELU_SFPU, 0.5): lambda x: F.leaky_relu(x, 0.5),
    (Op.SELU, 2, 3): lambda x: 2 * F.elu(x, 3),
    (Op.LOGIT, 0.25): lambda x: x.logit(0.25),
    (Op.SOFTSHRINK, 1): lambda x: F.softshrink(x, 1),
    **{
        (Op[f"UNARY_{name.upper()}"], 2): lambda x, name=name: getattr(x, name)(2)
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
    },
}


def test_any_op_fuses_into_a_sum_or_a_product(device):
    x = torch.arange(-20, 20).double().reshape(1, 40) / 4
    tensor, identity = tiled(x, device, ttnn.float32), tiled(torch.eye(40), device, ttnn.float32)
    for arguments, reference in FUSED.items():
        fused, exact = ttnn.UnaryWithParam(*arguments), reference(x).double()
        assert_close(ttnn.add(tensor, 0, activations=[fused]), exact)
        assert_close(ttnn.matmul(tensor, identity, activation=fused), exact)


def test_a_chain_can_change_dtype(device):
    to_integers = ttnn.UnaryWithParam(Op.TYPECAST, ttnn.bfloat16.value, ttnn.int32.value)
    chain = [to_integers, (Op.LEFT_SHIFT, 2), (Op.BITWISE_OR, 2**30 + 1), (Op.BITWISE_XOR, 3), (Op.BITWISE_AND, -1)]
    result = ttnn.unary_chain(tiled([1.5, 3.0], device), chain)
    assert (result.dtype, result.to_list()) == (ttnn.int32, [2**30 + 6, 2**30 + 14])


def test_integers_stay_exact(device):
    big = 2**30 + 1
    tensor = tiled([big + 1, -7], device, ttnn.int32)
    assert ttnn.fill(tensor, big).to_list() == [big, big]
    assert ttnn.fill(tensor, -2.5).to_list() == [-2, -2]
    assert ttnn.relu_max(tensor, big).to_list() == [big, 0]
    assert ttnn.relu_min(tensor, -3).to_list() == [big + 1, -3]
    assert ttnn.clamp(tensor, -3, big).to_list() == [big, -3]
    assert ttnn.signbit(tensor).to_list() == [0, 1]
    signs = tiled([1, -1], device, ttnn.int32)
    assert ttnn.addcmul(tensor, signs, signs, value=2).to_list() == [big + 3, -5]
    assert ttnn.add(tiled([5], device, ttnn.uint32), -1).to_list() == [4]
    ttnn.logical_not_(tensor)
    assert tensor.to_list() == [0, 0]


def test_products_of_integers_and_floats_are_floats(device):
    whole = tiled([3, -7], device, ttnn.int32)
    assert ((whole * 1.5).dtype, (whole * 1.5).to_list()) == (ttnn.float32, [4.5, -10.5])
    assert ((whole * 2.0).dtype, (whole * 2).dtype) == (ttnn.float32, ttnn.int32)
    for product in (whole * tiled([0.5], device), tiled([0.5], device) * whole):
        assert (product.dtype, product.to_list()) == (ttnn.bfloat16, [1.5, -3.5])


@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
@pytest.mark.parametrize("small", [(1, 1280, 1, 1), (1, 1280, 16, 1), (1, 1280, 1, 16), (1, 1, 16, 16)])
def test_broadcast_within_partial_tiles(device, layout, small):
    torch.manual_seed(0)
    a, b = torch.randn(1, 1280, 16, 16).bfloat16(), torch.randn(small).bfloat16()
    left, right = (ttnn.from_torch(x, layout=layout, device=device) for x in (a, b))
    assert_moved(left + right, (a + b).double())
    assert_moved(right - left, (b - a).double())


@pytest.mark.parametrize("dtype", PLAIN_FLOATS)
@pytest.mark.parametrize("shape", [(12, 1, 16), (12, 16, 1), (12, 5, 33)])
def test_broadcast_of_reshaped_tensors(device, dtype, shape):
    ones = ttnn.reshape(ttnn.ones([12], dtype, TILE, device), [12, 1, 1])
    twos = ttnn.reshape(ttnn.full([12, shape[1] * shape[2]], 2, dtype, TILE, device), shape)
    assert_moved(ones * twos, torch.full(shape, 2.0).double())


@pytest.mark.parametrize("strategy", ["HEIGHT", "WIDTH", "BLOCK"])
def test_a_cached_sharded_op_follows_a_smaller_shape(device, strategy):
    device.enable_program_cache()
    shard = {"HEIGHT": [128, 128], "WIDTH": [512, 32], "BLOCK": [256, 64]}[strategy]
    cores = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(1, 1))])
    for height in (512, 480, 512):
        shard[0] = height if strategy == "WIDTH" else shard[0]
        spec = ttnn.ShardSpec(cores, shard, ttnn.ShardOrientation.ROW_MAJOR)
        memory = ttnn.MemoryConfig(ttnn.TensorMemoryLayout[f"{strategy}_SHARDED"], ttnn.BufferType.L1, spec)
        tensor = tiled(torch.arange(height * 128.0).reshape(1, 1, height, 128) % 61, device, memory_config=memory)
        assert_moved(ttnn.add(tensor, 1.5, memory_config=memory), values_of(tensor) + 1.5)
        assert_moved(ttnn.add(tensor, tensor), values_of(tensor) * 2)


REFUSALS = {
    "same bit size": lambda x: ttnn.bitcast(x, ttnn.float32),
    "must be even": ttnn.alt_complex_rotate90,
    "last of them even": ttnn.glu,
    r"range \[1, 11\], got 12": lambda x: ttnn.polygamma(x, 12),
    "must be non-zero": lambda x: ttnn.softcap(x, 0),
    "Only one of 'min' or 'max' can be None": ttnn.clamp,
    "gcd: is not supported": lambda x: ttnn.gcd(x, x),
    "Mismatch of parameter numbers": lambda x: ttnn.prelu(x, x),
    "only takes scalar-tensor scales": lambda x: ttnn.quantize(x, x, 0),
    "doesn't match the size": lambda x: ttnn.quantize(x, x, 0, axis=2),
    "Dequantize only supports": lambda x: ttnn.dequantize(x, 1, 0),
    "fusing typecast": lambda x: ttnn.add(x, x, activations=[ttnn.UnaryWithParam(Op.TYPECAST, 0, 7)]),
}


@pytest.mark.parametrize("fragment", REFUSALS)
def test_refusal(device, fragment):
    with pytest.raises(RuntimeError, match=fragment):
        REFUSALS[fragment](tiled(torch.ones(1, 2, 4, 3), device))
