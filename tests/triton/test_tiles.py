"""Ops across lanes, addressing and control flow, against PyTorch."""

import pytest
import torch
import triton
import triton.language as tl


def whole_numbers(*shape, dtype=torch.float32, high=9):
    return torch.randint(-high, high + 1, shape, generator=torch.Generator().manual_seed(sum(shape))).to(dtype)


@triton.jit
def get(x, SHAPE: tl.constexpr, N: tl.constexpr):
    return tl.load(x + tl.arange(0, N)).reshape(SHAPE)


@triton.jit
def put(out, tile):
    tl.store(out + tl.arange(0, tile.numel), tile.reshape(tile.numel))
    return out + tile.numel


def assert_holds(out, *tiles):
    expected = torch.cat([tile.flatten().to(out.dtype) for tile in tiles])
    assert out[: len(expected)].tolist() == expected.tolist()


@triton.jit
def rearrange(out, x, order):
    cube = get(x, (4, 8, 2), 64)
    even, odd = cube.split()
    out = put(put(put(out, cube.permute(2, 0, 1)), tl.join(odd, even)), even.T.reshape(2, 16).T)
    out = put(put(out, odd[:, None, :] + even.T.reshape(1, 4, 8)), tl.flip(cube, 1))
    out = put(put(out, tl.sort(even, 1)), tl.gather(odd, get(order, (4, 2), 8), 1))
    put(out, tl.histogram(get(order, (8,), 8), 4))


def test_rearranging():
    x, order, out = whole_numbers(4, 8, 2), whole_numbers(4, 2, dtype=torch.int32, high=7).abs(), torch.zeros(512)
    rearrange[(1,)](out, x, order)
    even, odd = x.unbind(-1)
    moved = (
        x.permute(2, 0, 1),
        torch.stack([odd, even], -1),
        even.T.reshape(2, 16).T,
        odd[:, None] + even.T.reshape(1, 4, 8),
    )
    assert_holds(
        out, *moved, x.flip(1), even.sort(1)[0], odd.gather(1, order.long()), order.flatten().bincount(minlength=4)[:4]
    )


@triton.jit
def then(scale_1, shift_1, scale_2, shift_2):
    return scale_1 * scale_2, shift_1 * scale_2 + shift_2


@triton.jit
def reduce_and_scan(out, x, AXIS: tl.constexpr):
    cube = get(x, (2, 16, 32), 1024)
    out = put(put(put(out, tl.sum(cube, AXIS)), tl.min(cube, AXIS)), tl.argmax(cube, AXIS))
    out = put(put(out, tl.cumsum(cube, AXIS)), tl.cumsum(cube, AXIS, reverse=True))
    signs = tl.where(cube < 0, -1, 1).to(cube.dtype)
    put(put(out, tl.associative_scan((signs, cube), AXIS, then)[1]), tl.reduce((signs, cube), AXIS, then)[1])


@pytest.mark.parametrize(("axis", "dtype"), [(0, torch.int32), (1, torch.float16), (2, torch.float32)])
def test_reductions_and_scans_keep_their_operands_order(axis, dtype):
    x, out = whole_numbers(2, 16, 32, dtype=dtype), torch.zeros(8192)
    reduce_and_scan[(1,)](out, x, axis)
    steps = [torch.zeros_like(x.select(axis, 0))]
    for value in x.unbind(axis):
        steps.append(torch.where(value < 0, -steps[-1], steps[-1]) + value)
    sums = x.cumsum(axis), x.flip(axis).cumsum(axis).flip(axis)
    assert_holds(out, x.sum(axis), x.amin(axis), x.argmax(axis), *sums, torch.stack(steps[1:], axis), steps[-1])


@triton.jit
def fold_rows(out, x, WIDTH: tl.constexpr):
    rows = get(x, (4, WIDTH), 4 * WIDTH)
    put(put(put(out, tl.max(rows, 1)), tl.min(rows, 1)), tl.sum(tl.where(rows == rows, rows, 0), 1))


@pytest.mark.parametrize("width", [4, 128, 1024])
def test_the_largest_and_smallest_of_a_row_skip_nans(width):
    x, out = whole_numbers(4, width, high=5000), torch.zeros(12)
    x[0, 0] = x[1, -1] = x[2, 1:] = torch.nan
    fold_rows[(1,)](out, x, width)
    assert_holds(out, x.nan_to_num(-1e9).amax(1), x.nan_to_num(1e9).amin(1), x.nansum(1))


@triton.jit
def products(out, x, y, B: tl.constexpr, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    a, b = get(x, (B * M, K), B * M * K), get(y, (B * N, K), B * N * K)
    first = tl.dot(a, b.T, out_dtype=out.dtype.element_ty)
    out = put(put(out, tl.dot(a, b.reshape(K, B * N), first, out_dtype=first.dtype)), first)
    put(out, tl.dot(a.reshape(B, M, K), b.reshape(B, K, N), out_dtype=first.dtype))


@pytest.mark.parametrize(
    ("dtype", "sums", "sizes"),
    [
        (torch.float32, torch.float32, (2, 16, 64, 32)),
        (torch.float16, torch.float16, (1, 32, 32, 16)),
        (torch.bfloat16, torch.float32, (1, 16, 16, 64)),
        (torch.float32, torch.float32, (2, 4, 2, 8)),
        (torch.float8_e4m3fn, torch.float32, (2, 16, 32, 32)),
        (torch.int8, torch.int32, (2, 16, 32, 32)),
        (torch.float64, torch.float64, (1, 16, 32, 16)),
    ],
    ids=str,
)
def test_products(dtype, sums, sizes):
    batch, rows, columns, depth = sizes
    x, y = (whole_numbers(batch * side, depth, dtype=dtype, high=5) for side in (rows, columns))
    out = torch.zeros(16384, dtype=sums)
    products[(1,)](out, x, y, *sizes)
    a, b = x.double(), y.double()
    assert_holds(
        out,
        a @ b.T + a @ b.reshape(depth, -1),
        a @ b.T,
        a.reshape(batch, rows, depth) @ b.reshape(batch, depth, columns),
    )


@triton.jit(do_not_specialize=["first", "step", "modulus", "low", "high"])
def window(out, x, first, step, modulus, low, high):
    rows, lanes = tl.arange(0, 2)[:, None], tl.arange(0, 32)[None, :]
    index = first + lanes * step
    values = tl.load(x + rows * 7 + index % modulus, (index >= low) & (high > index), other=-lanes)
    tl.store(out + rows * 32 + lanes, values, lanes + rows != 5)


@pytest.mark.parametrize(
    "arguments",
    [
        (0, 1, 99, 0, 99),
        (3, 1, 99, 9, 20),
        (3, 1, 20, 0, 99),
        (1, 1, 3, 4, 30),
        (-5, 1, 9, 0, 99),
        (4, 2, 21, 0, 99),
        (90, -2, 99, 40, 80),
        (5, 0, 99, 0, 9),
        (9, 3, 200, 50, 9),
        (2**31 - 9, 1, 99, 0, 2**31 - 1),
    ],
    ids=str,
)
def test_rows_that_step_wrap_and_are_cut_at_either_end(arguments):
    first, step, modulus, low, high = arguments
    x, out = torch.arange(1, 300, dtype=torch.int16), torch.zeros(2, 32, dtype=torch.int16)
    window[(1,)](out, x, *arguments)
    rows, lanes = torch.arange(2)[:, None], torch.arange(32)
    index = (first + lanes * step).int()
    expected = torch.where((index >= low) & (index < high), x[rows * 7 + index % modulus], -lanes)
    assert out.tolist() == (expected * (lanes + rows != 5)).tolist()


@triton.jit
def shift_up(to, source):
    lanes = tl.arange(0, 64)
    tl.store(to + lanes + 1, tl.load(source + lanes))


def test_a_load_ends_before_an_overlapping_store_begins():
    x = torch.arange(65.0)
    shift_up[(1,)](x, x)
    assert x.tolist() == [0, *range(64)]


@triton.jit(noinline=True)
def clipped(value):
    if value > 5:
        return 5
    return value + 0


@triton.jit
def control(out, x, steps):
    lanes = tl.arange(0, 16)
    a, b, total, at = tl.load(x + lanes), lanes.to(tl.float32), tl.zeros((16,), tl.float32), x + lanes
    for step in range(steps):
        a, b = b, a + b
        at += 2
        if step % 2 == 0:
            total += tl.load(at)
        else:
            total = -total
    out = put(put(put(put(out, a), b), total), tl.load(at))
    if steps == 0:
        return
    while tl.max(a) < 1000:
        a = a * 2 + clipped(steps)
    put(out, a)


@pytest.mark.parametrize("steps", [0, 3, 8])
def test_loops_branches_and_calls(steps):
    x, out = torch.arange(40.0).flip(0), torch.zeros(80)
    control[(1,)](out, x, steps)
    a, b, total = x[:16], torch.arange(16.0), torch.zeros(16)
    for step in range(steps):
        a, b, total = b, a + b, -total if step % 2 else total + x[2 * step + 2 :][:16]
    last = a * (steps != 0)
    while steps and last.max() < 1000:
        last = last * 2 + min(steps, 5)
    assert_holds(out, a, b, total, x[2 * steps :][:16], last)


@triton.jit
def gather_up(sums, largest, tickets, counter, x):
    values = tl.load(x + tl.program_id(0) * 8 + tl.arange(0, 8))
    tl.atomic_add(sums + tl.arange(0, 8) % 2, values, tl.arange(0, 8) < 7)
    tl.atomic_max(largest + tl.arange(0, 8), values.to(tl.float32))
    tl.store(tickets + tl.program_id(0), tl.atomic_add(counter, 1))


@pytest.mark.parametrize("dtype", [torch.float16, torch.int64], ids=str)
def test_atomics_lose_no_update(dtype):
    x = whole_numbers(3000, 8, dtype=dtype, high=2)
    sums, largest = torch.zeros(2, dtype=dtype), torch.full([8], -9.0)
    tickets, counter = torch.zeros(3000, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    gather_up[(3000,)](sums, largest, tickets, counter, x)
    assert sums.tolist() == [x[:, 0:7:2].double().sum(), x[:, 1:7:2].double().sum()]
    assert largest.tolist() == x.amax(0).tolist()
    assert tickets.sort()[0].tolist() == list(range(3000))


@triton.jit
def with_assembly(out):
    tl.store(out, tl.inline_asm_elementwise("activemask.b32 $0;", "=r,r", [tl.load(out)], tl.int32, True, 1))


def test_gpu_assembly_is_refused_at_its_line():
    with pytest.raises(Exception, match=r"(?s)test_tiles\.py:\d+.*activemask.* is not implemented"):
        with_assembly[(1,)](torch.zeros(1, dtype=torch.int32))
