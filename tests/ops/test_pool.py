import pytest
import torch
import torch.nn.functional as F
from hypothesis import assume, given
from hypothesis import strategies as st
from support import FLOATS, ROW_MAJOR, TILE, assert_matches, draw_tensor, values_of

import tilework
import ttnn

CHANNELS = st.sampled_from([1, 5, 32, 70])
NARROW = [ttnn.bfloat16, ttnn.bfloat8_b, ttnn.bfloat4_b]
SHARDS = ("HEIGHT", "WIDTH", "BLOCK")


@pytest.fixture
def l1_small_size():
    """Pools keep their tables there."""
    return 131072


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def draw_images(data, device, dtypes=NARROW, layouts=(TILE, ROW_MAJOR), flattened=True, channels=CHANNELS, size=None):
    """A channels-last tensor, its four sizes, and its values in PyTorch's order."""
    sizes = [2, *(size or data.draw(pairs(7, 13))), data.draw(channels)]
    shape = [1, 1, 2 * sizes[1] * sizes[2], sizes[3]] if flattened else sizes
    tensor, values = draw_tensor(data, device, shape, dtypes, layouts, strategies=SHARDS if flattened else ())
    # Pools take no shards in column-major order.
    assume(not tensor.is_sharded() or tensor.memory_config().shard_spec.orientation == ttnn.ShardOrientation.ROW_MAJOR)
    return tensor, sizes, values.reshape(sizes).movedim(-1, 1)


def flat(images):
    return images.movedim(1, -1).reshape(1, 1, -1, images.shape[1])


@given(data=st.data(), kernel=pairs(1, 4), stride=pairs(1, 3), dilation=pairs(1, 2), ceil_mode=st.booleans())
def test_max_pool2d(device, data, kernel, stride, dilation, ceil_mode):
    tensor, sizes, x = draw_images(data, device)
    window = (kernel, stride, [data.draw(st.integers(0, side // 2)) for side in kernel], dilation, ceil_mode)
    exact, places = F.max_pool2d(x, *window, return_indices=True)
    assert_matches(ttnn.max_pool2d(tensor, *sizes, *window, output_layout=TILE), flat(exact))
    largest, indices = ttnn.max_pool2d(tensor, *sizes, *window, return_indices=True)
    assert_matches(largest, flat(exact))
    assert torch.equal(values_of(indices), flat(places).double())


@given(data=st.data(), kernel=pairs(1, 5), stride=pairs(1, 3), flags=st.tuples(st.booleans(), st.booleans()))
def test_avg_pool2d(device, data, kernel, stride, flags):
    tensor, sizes, x = draw_images(data, device)
    padding = [data.draw(st.integers(0, side // 2)) for side in kernel]
    window = (kernel, stride, padding, *flags, data.draw(st.sampled_from([None, None, 3])))
    assert_matches(ttnn.avg_pool2d(tensor, *sizes, *window), flat(F.avg_pool2d(x, *window)), 1e-5)


@pytest.mark.parametrize("name", ["adaptive_avg_pool2d", "adaptive_max_pool2d"])
@given(
    data=st.data(), sides=st.tuples(*[st.sampled_from([(7, 6), (8, 1), (12, 4), (13, 3), (9, 9), (20, 7), (9, 2)])] * 2)
)
def test_adaptive_pools(device, name, data, sides):
    given_size, size = zip(*sides, strict=True)
    tensor, sizes, x = draw_images(data, device, size=given_size)
    assert_matches(getattr(ttnn, name)(tensor, *sizes, size), flat(getattr(F, name)(x, size)), 1e-5)


@given(data=st.data())
def test_global_avg_pool2d(device, data):
    tensor, _, x = draw_images(data, device, FLOATS[:2], flattened=False)
    assert_matches(ttnn.global_avg_pool2d(tensor), x.mean((2, 3))[:, None, None], 1e-5)


@given(data=st.data(), scale=pairs(1, 3) | st.just((1.5, 0.75)), mode=st.sampled_from(["nearest", "bilinear"]))
def test_upsample(device, data, scale, mode):
    mode = mode if isinstance(scale[0], int) else "nearest"
    dtypes, channels = (FLOATS[:2], CHANNELS) if mode == "nearest" else (FLOATS[:1], st.sampled_from([32, 96]))
    tensor, _, x = draw_images(data, device, dtypes, [ROW_MAJOR], False, channels)
    exact = F.interpolate(x, scale_factor=scale, mode=mode).movedim(1, -1)
    assert_matches(ttnn.upsample(tensor, scale, mode=mode), exact, 1e-5)


@given(data=st.data())
def test_upsample_of_whole_tiles(device, data):
    tensor, _, x = draw_images(data, device, FLOATS[:3], [TILE], False, st.just(64), (3, 32))
    assert_matches(ttnn.upsample(tensor, 2), F.interpolate(x, scale_factor=2).movedim(1, -1))


def test_a_plane_is_one_image_of_one_channel(device):
    x = torch.randn(6, 10).bfloat16()
    assert_matches(
        ttnn.global_avg_pool2d(ttnn.from_torch(x, device=device)), x.double().mean().reshape(1, 1, 1, 1), 1e-5
    )


@given(data=st.data(), mode=st.sampled_from(["nearest", "bilinear"]), flags=st.tuples(*[st.booleans()] * 3))
def test_grid_sample(device, data, mode, flags):
    aligned, precomputed, in_channels = flags
    precomputed |= mode == "nearest"
    tensor, sizes, x = draw_images(data, device, FLOATS[:2], [ROW_MAJOR], False, st.sampled_from([32, 96]))
    grid, points = draw_tensor(data, device, [2, 3, 4, 2], [ttnn.float32], [ROW_MAJOR], -1.3, 1.3, strategies=())
    if precomputed:
        grid = ttnn.prepare_grid_sample_grid(grid.cpu(), sizes, mode=mode, align_corners=aligned)
    in_pairs = ttnn.reshape(grid, [2, 3, 2, -1]).to(device)
    result = ttnn.grid_sample(
        tensor,
        in_pairs,
        mode=mode,
        align_corners=aligned,
        use_precomputed_grid=precomputed,
        batch_output_channels=in_channels,
    )
    exact = F.grid_sample(x, points, mode, align_corners=aligned).movedim(1, -1)
    rounded_weights = precomputed and mode == "bilinear"
    assert_matches(result, exact.reshape(2, 3, 2 if in_channels else 4, -1), 4 / 256 if rounded_weights else 1e-5)


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
def test_rotate(device, mode):
    x = torch.arange(800.0).reshape(1, 5, 5, 32) / 16
    tensor = ttnn.from_torch(x, device=device)
    assert_matches(ttnn.rotate(tensor, 90.0, interpolation_mode=mode), x.rot90(1, (1, 2)).double(), 1e-5)
    about_a_point = torch.full_like(x, -1)
    about_a_point[:, :4, :2] = x[:, :4, :2].flip(1, 2)
    turned = ttnn.rotate(tensor, 180.0, center=(1.0, 2.0), fill=-1.0, interpolation_mode=mode)
    assert_matches(turned, about_a_point.double(), 1e-5)


def test_refusals(device):
    x = ttnn.from_torch(torch.ones(1, 4, 4, 8), ttnn.bfloat16, device=device)
    wide = ttnn.from_torch(torch.ones(1, 4, 4, 8), ttnn.float32, device=device)
    for call, message in [
        (lambda: ttnn.max_pool2d(x, 1, 4, 4, 8, (2, 2), (1, 1), (2, 0), (1, 1)), "exceed half of kernel size"),
        (lambda: ttnn.max_pool2d(x, 2, 4, 4, 8, (2, 2), (1, 1), (0, 0), (1, 1)), "the arguments describe"),
        (lambda: ttnn.avg_pool2d(x, 1, 4, 4, 8, (5, 2), (1, 1), (0, 0)), "cannot exceed padded input size"),
        (lambda: ttnn.adaptive_avg_pool2d(x, 1, 4, 4, 8, (0, 1)), "greater than 0"),
        (lambda: ttnn.upsample(x, 1.5, mode="bilinear"), "requires integer scale factors"),
        (lambda: ttnn.adaptive_max_pool2d(ttnn.repeat(x, [1, 7, 7, 1]), 1, 28, 28, 8, (6, 6)), "not supported"),
        (lambda: ttnn.avg_pool2d(wide, 1, 4, 4, 8, (2, 2), (1, 1), (0, 0)), "Only BFLOAT16"),
        (lambda: ttnn.upsample(ttnn.to_layout(x, TILE), 2), "tile-aligned"),
        (lambda: ttnn.upsample(x, 2, mode="bilinear"), "divisible by 32"),
        (lambda: ttnn.upsample(x, -1), "must be positive"),
        (lambda: ttnn.grid_sample(x, x, padding_mode="border"), "'zeros'"),
        (lambda: ttnn.rotate(x, 5.0, expand=True), "expand=True"),
    ]:
        with pytest.raises(tilework.CardRefusal, match=message):
            call()
