"""Each lane-wise op and conversion, against PyTorch and float64."""

import itertools
import math

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice

LANES = 256
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
FP8 = [torch.float8_e4m3fn, torch.float8_e5m2]


def run(kernel, rows, dtype, *operands):
    out = torch.zeros(rows, len(operands[0]), dtype=dtype)
    kernel[(1,)](out, *operands, len(operands[0]))
    return out


def assert_same(actual, expected):
    torch.testing.assert_close(actual.double(), expected.double(), rtol=0, atol=0, equal_nan=True)
    assert torch.equal(actual.double().nan_to_num().signbit(), expected.double().nan_to_num().signbit())


@triton.jit
def put(out, values, N: tl.constexpr):
    for row in tl.static_range(len(values)):
        tl.store(out + row * N + tl.arange(0, N), values[row])


@triton.jit
def integer_ops(out, x, y, N: tl.constexpr):
    a, b = tl.load(x + tl.arange(0, N)), tl.load(y + tl.arange(0, N))
    put(
        out,
        (
            a + b,
            a - b,
            a * b,
            a & b,
            a | b,
            a ^ b,
            tl.minimum(a, b),
            tl.maximum(a, b),
            a < b,
            a >= b,
            a // b,
            a % b,
            a << b,
            a >> b,
            tl.abs(a),
        ),
        N,
    )


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_wrap_and_never_trap(dtype):
    info = torch.iinfo(dtype)
    edges = [info.min, info.min + 1, -7, -1, 0, 1, 2, 3, 7, 8, 31, 63, 64, 100, info.max - 1, info.max]

    def wrap(value):
        return (value - info.min) % 2**info.bits + info.min

    def expected(a, b):
        quotient = -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        shift = b if 0 <= b < info.bits else info.bits
        plain = [a + b, a - b, a * b, a & b, a | b, a ^ b, min(a, b), max(a, b), a < b, a >= b]
        return [wrap(value) for value in (*plain, quotient, a - quotient * b, a << shift, a >> shift, abs(a))]

    pairs = list(itertools.product(map(wrap, edges), repeat=2))
    out = run(integer_ops, 15, dtype, *torch.tensor(pairs, dtype=dtype).T.contiguous())
    assert out.T.tolist() == [expected(a, b) for a, b in pairs]


@triton.jit
def float_ops(out, x, y, N: tl.constexpr):
    a, b = tl.load(x + tl.arange(0, N)), tl.load(y + tl.arange(0, N))
    keeping_nan = tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)
    put(
        out,
        (
            a + b,
            a - b,
            a * b,
            a / b,
            a * b + a,
            tl.abs(a),
            a < b,
            a != b,
            a == b,
            keeping_nan + 1,
            tl.minimum(a, b) + 1,
        ),
        N,
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_floats_round_after_each_op(dtype):
    info = torch.finfo(dtype)
    edges = [0.0, -0.0, 1, -1, 1 / 3, -2.7, 1 + info.eps, 3.14, 777.7, 1e-3, info.max, info.tiny, info.tiny / 4]
    a, b = torch.tensor(
        list(itertools.product([*edges, math.inf, -math.inf, math.nan], repeat=2)), dtype=dtype
    ).T.contiguous()
    expected = [a + b, a - b, a * b, a / b, a * b + a, a.abs(), a < b, a != b, a == b, a.maximum(b) + 1, a.fmin(b) + 1]
    assert_same(run(float_ops, 11, dtype, a, b), torch.stack([row.to(dtype) for row in expected]))


@triton.jit
def convert(out, x, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.load(x + tl.arange(0, N)).to(out.dtype.element_ty))


@triton.jit
def truncate(out, x, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), tl.load(x + tl.arange(0, N)).to(out.dtype.element_ty, fp_downcast_rounding="rtz"))


def every_value(dtype):
    bits = {1: torch.uint8, 2: torch.int16}[dtype.itemsize]
    return torch.arange(256**dtype.itemsize).to(bits).view(dtype)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, *FP8], ids=str)
def test_every_narrow_float_widens_and_every_boundary_rounds(dtype):
    values = every_value(dtype)
    assert_same(run(convert, 1, torch.float32, values)[0], values.float())

    ordered = values.float()[values.float().isfinite()].sort().values
    middles = (ordered[:-1].double() + ordered[1:].double()).div(2).float()
    near = torch.cat([middles, middles.nextafter(ordered[:-1]), middles.nextafter(ordered[1:]), ordered])
    near = torch.cat([near, torch.full([4 * len(values) - len(near)], math.nan)])
    assert_same(run(convert, 1, dtype, near)[0], near.to(dtype))

    below = ordered[torch.searchsorted(ordered, near.abs().nan_to_num(), right=True) - 1].abs()
    assert_same(run(truncate, 1, dtype, near)[0], torch.where(near.isnan(), near, below.copysign(near)))


def test_too_large_a_value_saturates_only_in_eight_bits_and_in_integers():
    huge = torch.tensor([1e30, -math.inf, math.nan, -2.9])
    assert_same(run(convert, 1, torch.float16, huge)[0], huge.half())
    assert_same(run(convert, 1, torch.float8_e4m3fn, huge)[0], torch.tensor([448, -448, math.nan, -3]))
    assert run(convert, 1, torch.int32, huge)[0].tolist() == [2**31 - 1, -(2**31), 0, -2]
    assert run(convert, 1, torch.uint8, huge)[0].tolist() == [255, 0, 0, 0]
    # NVIDIA's code converts to 16 bits, and keeps the low byte.
    assert run(convert, 1, torch.int8, torch.tensor([127, 128, 300, -1e9]))[0].tolist() == [127, -128, 44, 0]


def test_wide_values_are_rounded_only_once():
    just_over_a_tie = torch.tensor([1 + 2.0**-11 + 2.0**-40, -(1 + 2.0**-11)], dtype=torch.float64)
    assert run(convert, 1, torch.float16, just_over_a_tie)[0].tolist() == [1 + 2.0**-10, -1]
    whole = torch.tensor([2**60 + 2**36 + 1, -(2**60 + 2**36)])
    assert run(convert, 1, torch.float32, whole)[0].tolist() == [2**60 + 2**37, -(2**60)]


@triton.jit
def maths(out, x, N: tl.constexpr):
    a = tl.load(x + tl.arange(0, N))
    put(
        out,
        (
            tl.exp(a),
            tl.exp2(a),
            tl.log(a),
            tl.log2(a),
            tl.sin(a),
            tl.cos(a),
            tl.erf(a),
            tl.sqrt(a),
            tl.rsqrt(a),
            tl.floor(a),
            tl.ceil(a),
            libdevice.tanh(a),
            libdevice.atan(a),
            libdevice.pow(a, a),
            libdevice.erfinv(a),
            libdevice.expm1(a),
            libdevice.lgamma(a),
            libdevice.rint(a),
        ),
        N,
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("count", [1, LANES])
def test_maths(dtype, count):
    x = torch.linspace(0.3, 9, count, dtype=dtype) * torch.tensor([1, 0.1, -1, 0.11]).repeat(LANES)[:count].to(dtype)
    names = "exp exp2 log log2 sin cos erf sqrt rsqrt floor ceil tanh atan pow erfinv expm1 lgamma round"
    exact = torch.stack([getattr(torch, name)(*[x.double()] * (2 if name == "pow" else 1)) for name in names.split()])
    step = torch.finfo(dtype).eps
    torch.testing.assert_close(run(maths, 18, dtype, x).double(), exact, rtol=8 * step, atol=2 * step, equal_nan=True)


@triton.jit
def half_turns(out, x, N: tl.constexpr):
    a = tl.load(x + tl.arange(0, N))
    put(out, (libdevice.sinpi(a), libdevice.cospi(a)), N)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_sinpi_and_cospi_are_accurate_at_and_beside_their_zeros(dtype):
    step, root = torch.finfo(dtype).eps, math.sqrt(0.5)
    small = math.pi * step
    cases = [(1, 0.0, -1), (-3, -0.0, -1), (0.5, 1, 0.0), (-2.5, -1, 0.0), (1.25, -root, -root)]
    cases += [(1 + step, -small, -1), (0.5 + step, 1, -small), (math.inf, math.nan, math.nan)]
    table = torch.tensor(cases, dtype=dtype).T.contiguous()
    out = run(half_turns, 2, dtype, table[0])
    torch.testing.assert_close(out, table[1:], rtol=2 * step, atol=0, equal_nan=True)
    assert_same(out[:, :4], table[1:, :4])


@triton.jit
def exponentials(out, x, N: tl.constexpr):
    a = tl.load(x + tl.arange(0, N))
    put(out, (tl.exp(a), tl.exp2(a)), N)


def test_exponentials_reach_the_denormals_and_infinity():
    edges = torch.tensor([-math.inf, math.inf, math.nan, -3e38, 3e38, -0.0, 88.72, 127.999])
    x = torch.cat([torch.linspace(-300, 140, 2**16 - len(edges)), edges])
    exact = torch.stack([x.double().exp(), x.double().exp2()])
    exact[exact.float().isinf()] = math.inf
    out = run(exponentials, 2, torch.float32, x).double()
    torch.testing.assert_close(out, exact, rtol=2 * torch.finfo().eps, atol=2.0**-149, equal_nan=True)
