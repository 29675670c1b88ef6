"""What a card does with element-wise and creation ops: its refusals, its keys, and the ranges where it is right."""

import math

import pytest
import torch
from support import ROW_MAJOR, TILE, tiled, values_of
from support.kernels import findings_of

import tilework
import ttnn

Op = ttnn.UnaryOpType


def cores(x, y):
    return ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(x - 1, y - 1))])


def by_height(count, shard):
    spec = ttnn.ShardSpec(cores(count, 1), shard, ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, spec)


@pytest.fixture
def ones(device):
    def make(dtype=ttnn.bfloat16, layout=TILE, shape=(64, 64), memory=None):
        return ttnn.ones(shape, dtype, layout, device, memory)

    return make


REFUSALS = {
    "sign does not support integer input": lambda t: ttnn.sign(t(ttnn.int32)),
    "UINT8 is not supported for binary operation add": lambda t: t(ttnn.uint8) + 1,
    "Mixed dtype is not supported for binary operation maximum": lambda t: ttnn.maximum(t(), t(ttnn.float32)),
    "Row Major input is not supported": lambda t: ttnn.add_(t(layout=ROW_MAJOR), 1),
    "only supported for a BFLOAT16 output": lambda t: ttnn.add(t(ttnn.float32), 1, fast_and_approximate_mode=False),
    "supported output dtype is FLOAT32": lambda t: ttnn.div(t(ttnn.int32), 2, dtype=ttnn.bfloat16),
    "must match input when preallocated": lambda t: ttnn.relu(t(), output_tensor=t(layout=ROW_MAJOR)),
    "supported up to rank 6": lambda t: t(shape=(2, 1, 1, 1, 1, 4, 4)) + t(shape=(4, 4)),
    "to be in Tile layout": lambda t: ttnn.where(*[t(layout=ROW_MAJOR)] * 3),
    "the predicate is DataType::FLOAT32": lambda t: ttnn.where(t(ttnn.float32), t(), 0.0),
    "to have the same dtype": lambda t: ttnn.addcmul(t(), t(), t(ttnn.float32)),
    "write 0.0 and 6.0": lambda t: ttnn.clamp(t(), 0, 6.0),
    "Blackhole only": lambda t: ttnn.softcap(t(), 2),
    "multiple of 64": lambda t: ttnn.swiglu(t(shape=(1, 1, 32, 96))),
    "must hold the shards' cores": lambda t: ttnn.relu(t(memory=by_height(2, [32, 64])), sub_core_grids=cores(1, 1)),
    "Step direction": lambda t: ttnn.arange(5, 0, 1),
    "must be tilized": lambda t: ttnn.uniform(t(layout=ROW_MAJOR)),
    "must be BFLOAT16": lambda t: ttnn.fill_ones_rm(1, 1, 2, 2, 1, 1, t(ttnn.float32)),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_card_refuses(ones, words):
    with pytest.raises(tilework.CardRefusal, match=words):
        REFUSALS[words](ones)


def test_cores_off_the_chip_are_refused(ones):
    for op in (ttnn.relu, lambda x, **more: ttnn.add(x, x, **more), lambda x, **more: ttnn.where(x, x, x, **more)):
        assert op(ones(), sub_core_grids=cores(8, 1)).shape == [64, 64]
        with pytest.raises(tilework.CardRefusal):
            op(ones(), sub_core_grids=cores(9, 1))


def test_a_ternary_op_of_two_layouts_is_a_mistake(ones):
    with pytest.raises(RuntimeError, match="returns garbage; use to_layout") as raised:
        ttnn.addcmul(ones(), ones(layout=ROW_MAJOR), ones())
    assert not isinstance(raised.value, tilework.CardRefusal)


def test_only_an_op_on_its_own_shards_runs_beside_a_full_l1(device):
    full = ttnn.empty([2048, 21760], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(tilework.CardRefusal, match="clash with L1 buffers"):
        ttnn.relu(full, output_tensor=full)
    full.deallocate()
    shards = ttnn.full([64, 21760], -1, ttnn.bfloat16, TILE, device, by_height(2, [32, 21760]))
    assert not values_of(ttnn.relu(shards, output_tensor=shards)).any()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: -x,
        lambda x: x**2,
        lambda x: ttnn.maximum_(x, x),
        lambda x: ttnn.add(x, x, use_legacy=False),
        lambda x: ttnn.erfc(x, fast_and_approximate_mode=True),
        lambda x: ttnn.exp(x, True),
        lambda x: ttnn.hypot(x, x, dtype=ttnn.float32),
        lambda x: ttnn.gt(1, x),
    ],
)
def test_what_upstream_lacks_is_not_here(ones, call):
    with pytest.raises((TypeError, AttributeError)):
        call(ones())


def test_hooks_see_operators_as_their_ops(ones):
    x, seen = ones(), []
    with ttnn.register_pre_operation_hook(lambda op, args, _: seen.append((op, [arg is x for arg in args]))):
        _ = x + x, 2 * x, 2 - x, 2 / x, x < 2
    number_last = [True, False]
    assert seen == [
        (ttnn.add, [True, True]),
        (ttnn.multiply, number_last),
        (ttnn.subtract, [False, True]),
        (ttnn.rdiv, number_last),
        (ttnn.lt, number_last),
    ]


# Two calls, and whether a card runs both with one program.
KEYS = {
    "add of another shape": (lambda t: t() + t(), lambda t: t(shape=(3, 5)) + t(shape=(3, 5)), True),
    "add of another number": (lambda t: t() + 1, lambda t: t() + 2.5, True),
    "add in place": (lambda t: t() + t(), lambda t: ttnn.add_(t(), t()), True),
    "add of a row": (lambda t: t() + t(), lambda t: t() + t(shape=(64,)), False),
    "fused add": (lambda t: t() + t(), lambda t: ttnn.add(t(), t(), activations=[Op.RELU]), False),
    "add on other cores": (lambda t: t() + 1, lambda t: ttnn.add(t(), 1, sub_core_grids=cores(2, 1)), False),
    "exp of other tiles": (lambda t: ttnn.exp(t()), lambda t: ttnn.exp(t(shape=(3,))), True),
    "exp of other rows": (*(lambda t, n=n: ttnn.exp(t(layout=ROW_MAJOR, shape=(n, 8))) for n in (1, 2)), False),
    "approximate exp": (lambda t: ttnn.exp(t()), lambda t: ttnn.exp(t(), fast_and_approximate_mode=True), False),
    "another slope": (lambda t: ttnn.leaky_relu(t(), 0.1), lambda t: ttnn.leaky_relu(t(), 0.2), False),
    "where with another number": (lambda t: ttnn.where(t(), t(), 1), lambda t: ttnn.where(t(), t(), 2), True),
    "where of another shape": (lambda t: ttnn.where(*[t()] * 3), lambda t: ttnn.where(*[t(shape=(3, 5))] * 3), False),
    "another seed": (lambda t: ttnn.uniform(t(), 0, 1, 1), lambda t: ttnn.uniform(t(), 0, 2, 2), True),
}


@pytest.mark.parametrize("name", KEYS)
def test_the_program_cache_is_keyed_as_a_cards(device, ones, name):
    first, second, is_shared = KEYS[name]
    first(ones)
    second(ones)
    assert device.num_program_cache_entries() == (1 if is_shared else 2)


def test_a_trace_holds_zeros_like_of_float_tiles():
    with ttnn.manage_device(0) as device:
        x = tiled([[1.0, 2.0]], device)
        ttnn.zeros_like(x)
        trace = ttnn.begin_trace_capture(device)
        zeros = ttnn.zeros_like(x)
        ttnn.end_trace_capture(device, trace)
        ttnn.copy(x, zeros)
        ttnn.execute_trace(device, trace)
        assert zeros.to_list() == [[0, 0]]


def test_results_have_a_cards_specs(ones):
    assert (ones(ttnn.uint8) == 1).dtype == ttnn.uint16
    assert ttnn.where(ones(ttnn.int32), 1, 0).dtype == ttnn.floor_div(ones(ttnn.int32), 2).dtype == ttnn.float32
    grown = ones(memory=by_height(2, [32, 64])) + ones(shape=(3, 64, 64))
    assert grown.memory_config() == by_height(2, [96, 64])
    assert ttnn.add_(ones(), ones(shape=(1, 1, 64, 64))).to_list() == [[2] * 64] * 64


# The call, a value that a card gets right, and one that it does not.
RANGES = {
    "sin": (ttnn.sin, torch.sin, 8e6, 4e9),
    "cos": (ttnn.cos, torch.cos, -8e6, -4e9),
    "tan": (ttnn.tan, torch.tan, 4e6, 4e9),
    "fused sin": (lambda x: ttnn.add(x, 0, activations=[Op.SIN]), torch.sin, 8e6, 4e9),
    "i0": (ttnn.i0, torch.i0, 15, 41),
    "i1": (ttnn.i1, torch.special.i1, 80, 90.5),
    "digamma": (ttnn.digamma, torch.digamma, 0.5, -127.25),
    "polygamma": (lambda x: ttnn.polygamma(x, 2), lambda x: x.polygamma(2), 0.5, -15.9375),
    "fmod": (lambda x: ttnn.fmod(x, 3.0), lambda x: x.fmod(3), 1e6, 2**70),
}


@pytest.mark.parametrize("name", RANGES)
def test_beyond_its_range_a_card_gives_garbage(device, name):
    op, reference, inside, beyond = RANGES[name]
    both = tiled([float(inside), float(beyond)], device, ttnn.float32)
    exact = reference(values_of(both))
    torch.testing.assert_close(values_of(op(both)), exact, rtol=1e-5, atol=0)
    with tilework.numerics("card"):
        assert values_of(op(both)).isclose(exact, rtol=0.05, atol=0).tolist() == [True, False]
    (finding,) = findings_of(lambda: op(both))
    assert (finding.kind, finding.file) == ("card-diverges", __file__)
    assert findings_of(lambda: op(tiled([float(inside), math.inf, 1], device, ttnn.float32, pad_value=beyond))) == []


def test_a_cards_garbage_sine_is_that_of_ttsim(device):
    with tilework.numerics("card"):
        assert ttnn.sin(
            tiled([-43805692.0, 333940928.0, 7028749312.0], device, ttnn.float32)
        ).to_list() == pytest.approx([0.38461, -876.18, 3.3793e19], rel=1e-3)
