"""Calls that mean something else on a card than in PyTorch. The expected values are those of TT-NN 0.81 on ttsim."""

import math

import pytest
import torch
from support import ROW_MAJOR, TILE, tiled, values_of
from support.kernels import READER, WRITER, empty_tiles, program_of

import tilework
import ttnn

INF, NAN = math.inf, math.nan
Op = ttnn.UnaryOpType


@pytest.fixture(autouse=True, params=["fast", "card"])
def numerics(request, device):
    with tilework.numerics(request.param):
        yield request.param


@pytest.fixture
def row(device):
    def make(values, dtype=ttnn.bfloat16):
        return tiled(torch.tensor([values], dtype=torch.float64), device, dtype)

    return make


def listed(tensor):
    return values_of(tensor).flatten().tolist()


CAST = [0.25, 0.5, 2.5, 2.75, -0.75, -3.75, 255.5, 300, 65535.5, 70000, 3e9, INF, -INF, NAN]
TOP, MOST, ALL = 65535, 2**31 - 1, 2**32 - 1


@pytest.mark.parametrize(
    ("source", "values", "target", "expected"),
    [
        (ttnn.float32, CAST, ttnn.uint16, [0, 1, 3, 3, 0, 0, 256, 300, TOP, TOP, TOP, TOP, 0, TOP]),
        (ttnn.float32, CAST, ttnn.uint8, [0, 0, 2, 2, 0, 253, 255, 44, 255, 112, 0, 0, 0, 0]),
        (ttnn.float32, CAST, ttnn.int32, [0, 0, 2, 2, 0, -3, 255, 300, TOP, 70000, MOST, MOST, -MOST - 1, MOST]),
        (ttnn.float32, CAST, ttnn.uint32, [0, 0, 2, 2, 0, 0, 255, 300, TOP, 70000, 3e9, ALL, 0, ALL]),
        (ttnn.bfloat16, [0.5, 1.5, 2.75, -3], ttnn.uint16, [1, 2, 3, 0]),
        (ttnn.bfloat8_b, [0.5, 1.5, 2.75, -3], ttnn.uint16, [1, 2, 3, 0]),
        (ttnn.bfloat4_b, [0.5, 1.5, -3], ttnn.uint8, [0, 1, 253]),
        (ttnn.int32, [-3, 300, 70000], ttnn.uint16, [0, 300, TOP]),
        (ttnn.int32, [-3, 300, 70000], ttnn.uint8, [253, 44, 112]),
        (ttnn.uint32, [ALL - 2, 300, 65536], ttnn.uint16, [TOP, 300, TOP]),
        (ttnn.uint16, [255, 300, TOP], ttnn.uint8, [255, 44, 255]),
    ],
)
def test_casts(row, source, values, target, expected):
    x = row(values, source)
    assert listed(ttnn.typecast(x, target)) == expected
    assert listed(ttnn.unary_chain(x, [ttnn.UnaryWithParam(Op.TYPECAST, source.value, target.value)])) == expected
    assert listed(ttnn.add(x, 0, dtype=target)) == expected


def test_casts_on_the_host_cut_and_wrap():
    floats = ttnn.from_torch(torch.tensor([0.5, 1.5, 2.75, -3, 300, 70000]))
    assert listed(ttnn.typecast(floats, ttnn.uint16)) == [0, 1, 2, 0, 300, 4464]
    assert listed(ttnn.to_dtype(floats, ttnn.uint8)) == [0, 1, 2, 253, 44, 112]
    integers = ttnn.from_torch(torch.tensor([-3, 300, 70000]), ttnn.int32)
    assert listed(ttnn.typecast(integers, ttnn.uint16)) == [65533, 300, 4464]


@pytest.mark.parametrize("shape", [(1, 1, 3, 5), (1, 1, 256, 288)])
@pytest.mark.parametrize("layout", [TILE, ROW_MAJOR])
def test_a_bfloat16_mask_times_minus_infinity(device, shape, layout):
    mask = torch.ones(shape).triu(1)
    expected = torch.zeros(shape).masked_fill(mask == 1, -INF).double()

    def put(values):
        return ttnn.from_torch(values, ttnn.bfloat16, layout=layout, device=device)

    x, full, line = put(mask), put(torch.full(shape, -INF)), put(torch.full((1, 1, 1, shape[3]), -INF))
    for product in (x * -INF, -INF * x, x * full, full * x, x * line):
        assert values_of(product).equal(expected)
    assert layout != TILE or values_of(ttnn.multiply_(x, full)).equal(expected)


def test_which_products_keep_to_ieee(row):
    assert listed(row([0, NAN, 0]) * row([NAN, 0, INF])) == [0, 0, 0]
    assert listed(row([0, 0], ttnn.bfloat8_b) * -INF) == [0, 0]
    zero, infinity = (ttnn.reshape(row([value], ttnn.float32), [1, 1, 1, 1]) for value in (0, INF))
    assert listed(ttnn.bcast(zero, infinity, ttnn.BcastOpMath.MUL, ttnn.BcastOpDim.H)) == [0]
    assert math.isnan((zero * infinity).item())
    assert math.isnan(ttnn.multiply(row([0]), row([INF]), dtype=ttnn.float32).item())
    assert not math.isfinite((row([0]) * row([INF], ttnn.float32)).item())
    assert not math.isfinite(ttnn.mac(row([0]), row([INF]), row([1])).item())


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("mul_tiles_init(0, 0); mul_tiles(0, 0, 0, 1, 0);", [0, -INF, 0, 0]),
        ("copy_tile(0, 0, 0); copy_tile(0, 1, 1); mul_binary_tile(0, 1, 0);", [0, -INF, 0, 0]),
        ("copy_tile(0, 0, 0); typecast_tile<5, 9>(0); typecast_tile<9, 5>(0);", [0, 3, 0, 300]),
        ("copy_tile(0, 0, 0); typecast_tile<5, 30>(0); typecast_tile<30, 5>(0);", [0, 2, 253, 44]),
    ],
)
def test_kernels_multiply_and_cast_alike(device, tmp_path, steps, expected):
    values = torch.zeros(128, 32)
    values[0, :4], values[32, :2] = torch.tensor([0, 2.5, -3, 300]), -INF
    tensors = [tiled(values, device), empty_tiles(device, 4)]
    compute = f"""
binary_op_init_common(0, 0, 16); cb_wait_front(0, 4); copy_tile_init(0);
tile_regs_acquire(); {steps} tile_regs_commit(); tile_regs_wait();
cb_reserve_back(16, 4); for (int i = 0; i < 4; ++i) pack_tile(0, 16);
cb_push_back(16, 4); tile_regs_release(); cb_pop_front(0, 4);"""
    writer = WRITER.replace("(0", "(16")
    program = program_of(tmp_path, tensors, cbs={0: 4, 16: 4}, reader=READER, compute=compute, writer=writer)
    assert listed(ttnn.generic_op(tensors, program))[:4] == expected


def test_the_running_variance_is_unbiased_and_is_updated_last(device):
    x = tiled([[[[-1.0, 1.0]]]], device)
    variance = tiled([[[[3.0]]]], device)
    result = ttnn.batch_norm(x, running_var=variance, weight=variance, training=True, momentum=1.0, eps=0.0)
    assert (listed(result), listed(variance)) == ([-3, 3], [2])
    ttnn.batch_norm(tiled([[[[5.0]]]], device), running_var=variance, training=True, momentum=0.5)
    assert listed(variance) == [1]


def test_matrix_statistics_divide_by_the_padded_area(device):
    x = tiled([[[[1.0, 3.0], [1.0, 3.0]]]], device)
    assert (listed(ttnn.var_hw(x)), listed(ttnn.std_hw(x))) == ([4 / 1024], [2 / 32])
    assert listed(ttnn.normalize_hw(x)) == [-16, 16, -16, 16]


def test_quantizing_rounds_halves_away_and_stops_at_127(row):
    x = row([-300, -127.5, -2.5, -0.5, 0.5, 1.5, 2.5, 127.5, 300], ttnn.float32)
    assert listed(ttnn.quantize(x, 1.0, 0)) == [-127, -127, -3, -1, 1, 2, 3, 127, 127]
    assert listed(ttnn.quantize(x, 1.0, 0, dtype=ttnn.uint8))[4:] == [1, 2, 3, 128, 255]
    levels = row([-127, -5, 1, 5, 127], ttnn.int32)
    assert listed(ttnn.requantize(levels, 1.0, 0, 2.0, 0)) == [-64, -3, 1, 3, 64]
    assert listed(ttnn.requantize(levels, 2.0, 0, 1.0, 0)) == [-127, -10, 2, 10, 127]


def test_a_tensor_as_the_zero_point_makes_quantizing_a_typecast(row):
    zero = row([0], ttnn.int32)
    x = row([-300, -2.5, -0.75, 0.75, 2.5, 300], ttnn.float32)
    assert listed(ttnn.quantize(x, 1.0, zero)) == [-300, -2, 0, 0, 2, 300]
    assert listed(ttnn.requantize(row([-7, 7, 120], ttnn.int32), 2.5, 0, 2.0, zero)) == [-8, 8, 150]


def test_clip_is_clamp(row):
    assert listed(ttnn.clip(row([-1.0, 0.5, 3.0], ttnn.bfloat16), 0.0, 1.0)) == [0.0, 0.5, 1.0]


def test_clamp_takes_one_wider_bound_but_not_two(device):
    x = ttnn.full([32, 32], 1.0, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    low, high = (ttnn.full([32, 32], value, ttnn.float32, ttnn.TILE_LAYOUT, device) for value in (0.5, 2.5))
    for result, value in ((ttnn.clamp(x, min=high), 2.5), (ttnn.clamp(x, max=low), 0.5)):
        assert result.dtype == ttnn.bfloat16
        assert ttnn.to_torch(result).unique().tolist() == [value]
    with pytest.raises(RuntimeError, match="Mixed dtype"):
        ttnn.clamp(x, low, high, output_tensor=ttnn.zeros_like(low))


def test_float_bounds_make_clamp_give_floats(row):
    integers = row([0, 5], ttnn.int32)
    assert listed(ttnn.clamp(integers, 0.5, 2.5)) == [0.5, 2.5]
    assert (ttnn.clamp(integers, max=2.0).dtype, ttnn.clamp(integers, max=2).dtype) == (ttnn.float32, ttnn.int32)


@pytest.mark.parametrize("dtype", [ttnn.bfloat8_b, ttnn.bfloat4_b])
def test_padding_by_nothing_gives_the_input(row, dtype):
    x = row([0.01, 0.02, 0.03], dtype)
    before = listed(x)
    padded = ttnn.pad(x, [(0, 0), (0, 0)], 1000.0)
    assert (listed(padded), padded.buffer_address()) == (before, x.buffer_address())


@pytest.mark.parametrize(
    ("aligned", "places", "expected"),
    [(False, [-1, -0.5, 0, 0.5, 1], [1, 2, 3, 4, 0]), (True, [-1.25, -0.75, 0.25, 1], [0, 2, 4, 5])],
)
def test_nearest_sampling_rounds_halves_up(device, aligned, places, expected):
    """By upstream's reader kernel. Each place is half way between two pixels, but for the last aligned one."""
    image = ttnn.from_torch(
        torch.arange(1.0, 6 if aligned else 5).reshape(1, 1, -1, 1).repeat(1, 1, 1, 32), device=device
    )
    how = {"mode": "nearest", "align_corners": aligned}
    grid = ttnn.from_torch(torch.tensor([[[[x, 0.0] for x in places]]]))
    grid = ttnn.prepare_grid_sample_grid(grid, list(image.shape), output_dtype=ttnn.bfloat16, **how).to(device)
    assert listed(ttnn.grid_sample(image, grid, use_precomputed_grid=True, **how))[::32] == expected
