"""Inline PTX and libdevice, against float64, exact fractions and Python's integers."""

import math
import re
from fractions import Fraction

import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

from tilework.triton import Kernel

COUNT = 64
MASK = 2**32 - 1


@triton.jit
def assemble(out, x, y, TEXTS: tl.constexpr, CONSTRAINTS: tl.constexpr, PACK: tl.constexpr):
    at = tl.arange(0, 64)
    operands = tl.load(x + at), tl.load(y + at)
    for i in tl.static_range(len(TEXTS)):
        made = tl.inline_asm_elementwise(TEXTS[i], CONSTRAINTS, operands, out.dtype.element_ty, True, PACK)
        tl.store(out + i * 64 + at, made)


def results_of(texts, dtype, x, y, constraints="=r,r,r", pack=1):
    out = torch.zeros(len(texts), COUNT, dtype=dtype)
    assemble[(1,)](out, x, y, tuple(map(tl.constexpr, texts)), constraints, pack)
    return dict(zip(texts, out, strict=True))


def reals(seed, dtype=torch.float32):
    return (3 * torch.randn(COUNT, generator=torch.Generator().manual_seed(seed))).to(dtype)


def test_integer_instructions():
    def signed(value):
        return value - (value >> 31 << 32)

    cases = {
        "prmt.b32 $0, $1, $2, 0x8740;": lambda a, b: (
            a & 255 | (b & 255) << 8 | b >> 24 << 16 | (a >> 7 & 1) * 255 << 24
        ),
        "lop3.b32 $0, $1, $2, 0xff00, 0xca;": lambda a, b: a & b | ~a & 0xFF00,
        "mul.hi.s32 $0, $1, $2;": lambda a, b: signed(a) * signed(b) >> 32,
        "shr.s32 $0, $1, 40;": lambda a, b: signed(a) >> 31,
        "shf.l.wrap.b32 $0, $1, $2, 37;": lambda a, b: b << 5 | a >> 27,
        "bfe.s32 $0, $1, 4, 8;": lambda a, b: (a >> 4 & 255) - (a >> 3 & 256),
        "bfi.b32 $0, $1, $2, 8, 4;": lambda a, b: b & ~0xF00 | (a & 15) << 8,
        "cvt.sat.u8.s32 $0, $1;": lambda a, b: min(max(signed(a), 0), 255),
        "{ .reg .b16 h<2>; mov.b32 {h0, h1}, $1; /* swap */ mov.b32 $0, {h1, h0}; }": lambda a, b: a >> 16 | a << 16,
        "{.reg .pred p; setp.lt.u32 p, $1, $2; mov.b32 $0, -7; @!p popc.b32 $0, $2;} // end": lambda a, b: (
            -7 if a < b else b.bit_count()
        ),
    }
    x, y = torch.randint(2**32, (2, COUNT), generator=torch.Generator().manual_seed(0))
    for text, out in results_of(list(cases), torch.int32, x.int(), y.int()).items():
        assert (out.long() & MASK).tolist() == [
            cases[text](*pair) & MASK for pair in zip(x.tolist(), y.tolist(), strict=True)
        ], text


def test_real_instructions():
    x, y = reals(1), reals(2).abs()
    a, b = x.double(), y.double()
    cases = {
        "tanh.approx.f32 $0, $1;": a.tanh(),
        "ex2.approx.ftz.f32 $0, $1;": a.exp2(),
        "lg2.approx.f32 $0, $2;": b.log2(),
        "rsqrt.approx.f32 $0, $2;": b.rsqrt(),
        "cos.approx.f32 $0, $1;": a.cos(),
        "div.full.f32 $0, $1, $2;": a / b,
        "fma.rn.sat.f32 $0, $1, 0f3F000000, -2.5e-1;": (a / 2 - 0.25).clamp(0, 1),
        "cvt.rmi.f32.f32 $0, $1;": a.floor(),
        "{.reg .s32 n; cvt.rni.s32.f32 n, $1; cvt.rn.f32.s32 $0, n;}": a.round(),
        "{.reg .b16 h; cvt.rn.relu.bf16.f32 h, $1; cvt.f32.bf16 $0, h;}": x.bfloat16().relu().double(),
    }
    for text, out in results_of(list(cases), torch.float32, x, y, "=f,f,f").items():
        torch.testing.assert_close(out.double(), cases[text], rtol=1e-6, atol=1e-7, msg=text)


def test_narrow_values_are_packed_in_registers():
    x, y = reals(3, torch.half), reals(4, torch.half)
    through_fp8 = "{.reg .b16 t; cvt.rn.satfinite.e4m3x2.f16x2 t, $1; cvt.rn.f16x2.e4m3x2 $0, t;}"
    cases = {"mul.f16x2 $0, $1, $2;": x * y, through_fp8: x.to(torch.float8_e4m3fn).half()}
    for text, out in results_of(list(cases), torch.half, x, y, pack=2).items():
        assert out.equal(cases[text]), text

    text = "{.reg .b8 t; cvt.rn.satfinite.e2m1x2.f32 t, $1, $2; cvt.u32.u8 $0, t;}"
    x, y = torch.arange(-32, 32) / 4, reals(5)
    sizes = [0, 0.5, 1, 1.5, 2, 3, 4, 6]

    def code(value):
        return min(range(8), key=lambda i: (abs(sizes[i] - abs(value)), i % 2)) + 8 * (value < 0)

    expected = [16 * code(high) + code(low) for high, low in zip(x.tolist(), y.tolist(), strict=True)]
    assert results_of([text], torch.int32, x, y, "=r,f,f")[text].tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shfl.sync.bfly.b32 $0, $1, 1, 31, -1;", "`shfl.sync.bfly.b32` with 5 operands is not implemented"),
        ("prmt.b32.f4e $0, $1, $2, 1;", "`prmt.b32.f4e`"),
        ("ld.global.b32 $0, [$1];", "nor any access to memory"),
        ("mov.u32 $0, %tid.x;", "%tid.x is not declared, or not implemented"),
        ("mov.b32 $0, $3;", r"no operand \$3"),
        ("mov.b32 $0, 1); exit(0;", "expected `;`"),
    ],
)
def test_assembly_that_cannot_run_is_refused_by_name(text, message):
    with pytest.raises(RuntimeError, match=message):
        results_of([text], torch.int32, *torch.zeros(2, COUNT, dtype=torch.int32))


@triton.jit
def apply(out, x, y, NAMES: tl.constexpr, IS_BINARY: tl.constexpr):
    at = tl.arange(0, 64)
    a, b = tl.load(x + at), tl.load(y + at)
    for i in tl.static_range(len(NAMES)):
        tl.store(
            out + i * 64 + at, getattr(libdevice, NAMES[i])(a, b) if IS_BINARY else getattr(libdevice, NAMES[i])(a)
        )


def applied(names, x, y=None):
    out = torch.zeros(len(names), COUNT, dtype=torch.float64)
    apply[(1,)](out, x, x if y is None else y, tuple(map(tl.constexpr, names)), y is not None)
    return dict(zip(names, out, strict=True))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_each_rounding_gives_the_right_neighbour_of_the_exact_value(dtype):
    x, y = reals(6).double().div(7).to(dtype), reals(7).double().div(3).to(dtype)
    operations = {"add": Fraction.__add__, "mul": Fraction.__mul__, "div": Fraction.__truediv__}
    results = applied([f"{name}_r{mode}" for name in operations for mode in "duz"], x, y)
    for name, operation in operations.items():
        down, up, toward_zero = (results[f"{name}_r{mode}"] for mode in "duz")
        for a, b, low, high in zip(x.tolist(), y.tolist(), down.tolist(), up.tolist(), strict=True):
            assert low <= operation(Fraction(a), Fraction(b)) <= high
        assert (up <= down.to(dtype).nextafter(torch.tensor(math.inf, dtype=dtype))).all()
        assert toward_zero.equal(torch.where(down < 0, up, down))


def test_special_functions_and_conversions():
    x, special = reals(8, torch.float64), torch.special
    cases = {"cyl_bessel_i0": special.i0, "cyl_bessel_i1": special.i1, "erfcx": special.erfcx, "j1": special.bessel_j1}
    cases |= {"double2int_rd": torch.floor, "double2ll_ru": torch.ceil, "double2int_rn": torch.round}
    for name, out in applied(list(cases), 4 * x).items():
        torch.testing.assert_close(out, cases[name](4 * x), rtol=1e-9, atol=1e-6 if name == "j1" else 0, msg=name)
    chances = torch.cat([torch.logspace(-300, -1, 32, dtype=torch.float64), torch.linspace(0, 1, 32).double()])
    torch.testing.assert_close(applied(["normcdfinv"], chances)["normcdfinv"], special.ndtri(chances))


def test_every_symbol_of_libdevice_compiles():
    with open(libdevice.__file__) as file:
        text = re.sub(r"\s|core\.dtype|[\"]", "", file.read())
    rows = re.findall(r"\(((?:\(\w+\),?)+)\):\((__nv_\w+),\((\w+)\),?\)", text)
    assert {symbol for _, symbol, _ in rows} == set(re.findall(r"__nv_\w+", text))

    def type_of(name):
        return name.replace("fp", "f").replace("uint", "i").replace("int", "i")

    lines = []
    for i, (operands, symbol, result) in enumerate(rows):
        types = [type_of(name) for name in re.findall(r"\w+", operands)]
        made = "i32" if result == "int1" else type_of(result)
        lines += [
            f"%r{i} = tt.extern_elementwise {', '.join(f'%{name}' for name in types)} "
            f'{{libname = "", libpath = "", pure = true, symbol = "{symbol}"}} : ({", ".join(types)}) -> {made}',
            f"tt.store %to_{made}, %r{i} : !tt.ptr<{made}>",
        ]
    parameters = ", ".join(f"%{name}: {name}, %to_{name}: !tt.ptr<{name}>" for name in ("f32", "f64", "i32", "i64"))
    assert Kernel(f"tt.func public @all({parameters}) {{\n" + "\n".join(lines) + "\ntt.return }").name == "all"
