from functools import partial

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FLOATS, FP32_STEP, ROW_MAJOR, TILE, assert_matches, draw_tensor, draw_values, values_of

import tilework
import ttnn

# Groups, then input and output channels in each.
CHANNELS = st.sampled_from(
    [(1, 3, 40), (1, 40, 5), (1, 150, 33), (3, 17, 20), (35, 1, 1), (13, 1, 3), (1, 1, 20), (1, 8, 300), (9, 2, 5)]
)
FEWER = settings(max_examples=settings().max_examples // 2)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def config(**fields):
    return ttnn.Conv2dConfig(config_tensors_in_dram=True, **fields)


def draw_parameter(data, device, shape):
    """On the host, or row-major on the device if there is one."""
    values = draw_values(data, shape, ttnn.float32).bfloat16()
    return ttnn.from_torch(values, device=data.draw(st.sampled_from([None, device]))), values.double()


def draw_images(data, device, batch, size, channels, dtypes=FLOATS[:3]):
    """A channels-last tensor, flattened or not, and its values in PyTorch's order."""
    flat = [1, 1, batch * size[0] * size[1], channels]
    shape = data.draw(st.sampled_from([[batch, *size, channels], flat]))
    tensor, values = draw_tensor(data, device, shape, dtypes, strategies=("HEIGHT", "BLOCK") if shape == flat else ())
    return tensor, values.reshape(batch, *size, channels).movedim(-1, 1)


def config_for(tensor, **fields):
    """Shards may be of any shape, so they are made anew."""
    blocks = {"shard_layout": ttnn.TensorMemoryLayout.BLOCK_SHARDED, "reshard_if_not_optimal": True}
    return config(act_block_h_override=32, **fields, **blocks if tensor.is_sharded() else {})


def assert_convolved(result, convolve, x, w, b, activation=lambda y: y):
    exact, bound = (y.movedim(1, -1) for y in (activation(convolve(x, w, b)), convolve(x.abs(), w.abs(), b.abs())))
    shape = exact.shape if exact.dim() == 5 else (1, 1, -1, exact.shape[-1])
    assert_matches(result, exact.reshape(shape), 40 * FP32_STEP * bound.reshape(shape))


@FEWER
@given(
    data=st.data(),
    channels=CHANNELS,
    size=pairs(7, 15),
    kernel=pairs(1, 4),
    stride=pairs(1, 3),
    dilation=pairs(1, 2),
    padding=st.tuples(*[st.integers(0, 3)] * 4),
    replicates=st.booleans(),
)
def test_conv2d(device, data, channels, size, kernel, stride, dilation, padding, replicates):
    groups, inputs, outputs = channels
    tensor, x = draw_images(data, device, 2, size, groups * inputs)
    weight, w = draw_parameter(data, device, [groups * outputs, inputs, *kernel])
    bias, b = draw_parameter(data, device, [1, 1, 1, groups * outputs])
    mode = ttnn.PaddingMode.Replicate if replicates else ttnn.PaddingMode.Zeros
    arguments = {
        "input_tensor": tensor,
        "device": device,
        "in_channels": groups * inputs,
        "out_channels": groups * outputs,
        "batch_size": 2,
        "input_height": size[0],
        "input_width": size[1],
        "kernel_size": kernel,
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "groups": groups,
        "conv_config": config_for(tensor, activation=ttnn.UnaryWithParam(ttnn.UnaryOpType.RELU), padding_mode=mode),
    }
    result, out_size, prepared = ttnn.conv2d(
        weight_tensor=weight, bias_tensor=bias, return_output_dim=True, return_weights_and_bias=True, **arguments
    )

    def convolve(x, w, b):
        padded = F.pad(x, padding[2:] + padding[:2], "replicate" if replicates else "constant")
        return F.conv2d(padded, w, b.flatten(), stride, 0, dilation, groups)

    assert (out_size, result.dtype, result.layout) == (convolve(x, w, b).shape[2:], tensor.dtype, TILE)
    assert_convolved(result, convolve, x, w, b, torch.relu)
    golden = ttnn.get_golden_function(ttnn.conv2d)
    reference = golden(**arguments | {"input_tensor": x.movedim(1, -1), "weight_tensor": w, "bias_tensor": b})
    assert_matches(result, reference.double(), 0.01)
    again = ttnn.conv2d(weight_tensor=prepared[0], bias_tensor=prepared[1], **arguments)
    assert torch.equal(values_of(again), values_of(result))


@FEWER
@given(
    data=st.data(),
    channels=CHANNELS,
    size=pairs(3, 7),
    kernel=pairs(1, 4),
    stride=pairs(1, 3),
    dilation=pairs(1, 2),
    padding=pairs(0, 1),
    mirrors=st.booleans(),
)
def test_conv_transpose2d(device, data, channels, size, kernel, stride, dilation, padding, mirrors):
    groups, inputs, outputs = channels
    tensor, x = draw_images(data, device, 2, size, groups * inputs)
    weight, w = draw_parameter(data, None, [groups * inputs, outputs, *kernel])
    bias, b = draw_parameter(data, None, [1, 1, 1, groups * outputs])
    extra = (stride[0] - 1, 0)
    shared = {
        "device": device,
        "in_channels": groups * inputs,
        "out_channels": groups * outputs,
        "batch_size": 2,
        "input_height": size[0],
        "input_width": size[1],
        "kernel_size": kernel,
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "groups": groups,
        "conv_config": config_for(tensor, output_layout=ROW_MAJOR, weights_dtype=ttnn.bfloat16),
    }
    if data.draw(st.booleans()):
        described = {"input_memory_config": tensor.memory_config(), "input_layout": TILE, "input_dtype": tensor.dtype}
        weight = ttnn.prepare_conv_transpose2d_weights(
            weight_tensor=weight, weights_format="IOHW", has_bias=True, mirror_kernel=mirrors, **described, **shared
        )
        bias = ttnn.prepare_conv_transpose2d_bias(bias_tensor=bias, **described, **shared)
    result = ttnn.conv_transpose2d(
        input_tensor=tensor,
        weight_tensor=weight,
        bias_tensor=bias,
        output_padding=extra,
        mirror_kernel=mirrors,
        dtype=ttnn.float32,
        **shared,
    )

    def convolve(x, w, b):
        flipped = w if mirrors else w.flip(2, 3)
        return F.conv_transpose2d(x, flipped, b.flatten(), stride, padding, extra, groups, dilation)

    assert_convolved(result, convolve, x, w, b)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("inputs", "groups", "size", "kernel", "stride", "dilation", "padding"),
    [
        (6, 1, (3, 900), (2, 3), (1, 1), (1, 300), (0, 7)),  # a patch for each column of the kernel
        (6, 6, (3, 900), (2, 3), (1, 2), (1, 301), (0, 7)),
        (2, 1, (2, 40), (1, 2), (1, 500), (1, 1), (0, 0)),
        (1, 1, (1, 30000), (1, 5), (1, 3), (1, 1), (0, 1)),
        (33, 1, (400, 1), (3, 1), (1, 1), (1, 1), (1, 0)),  # runs that go on from line to line
        (301, 1, (20, 21), (1, 1), (1, 1), (1, 1), (0, 0)),
        (261, 1, (5, 6), (2, 5), (1, 1), (1, 1), (1, 1)),
        (3, 1, (3, 200), (1, 130), (1, 1), (1, 1), (0, 60)),  # more columns than a panel holds
    ],
)
def test_extreme_windows(device, transposed, inputs, groups, size, kernel, stride, dilation, padding):
    outputs = 6
    x = torch.randn(2, inputs, *size).bfloat16()
    shape = (inputs, outputs // groups) if transposed else (outputs, inputs // groups)
    w, b = torch.randn(*shape, *kernel).bfloat16(), torch.randn(outputs).bfloat16()
    result = (ttnn.conv_transpose2d if transposed else ttnn.conv2d)(
        input_tensor=ttnn.from_torch(x.movedim(1, -1), device=device),
        weight_tensor=ttnn.from_torch(w),
        bias_tensor=ttnn.from_torch(b.reshape(1, 1, 1, -1)),
        device=device,
        in_channels=inputs,
        out_channels=outputs,
        batch_size=2,
        input_height=size[0],
        input_width=size[1],
        kernel_size=kernel,
        stride=stride,
        padding=padding,
        dilation=dilation,
        groups=groups,
        dtype=ttnn.float32,
        conv_config=config(act_block_h_override=32),
    )
    convolve = partial(
        F.conv_transpose2d if transposed else F.conv2d, stride=stride, padding=padding, dilation=dilation, groups=groups
    )
    assert_convolved(result, convolve, x.double(), w.double(), b.double())


@FEWER
@given(data=st.data(), channels=CHANNELS, length=st.integers(9, 300), kernel=st.integers(1, 5), steps=pairs(1, 2))
def test_conv1d(device, data, channels, length, kernel, steps):
    groups, inputs, outputs = channels
    tensor, x = draw_tensor(data, device, [2, length, groups * inputs], FLOATS[:3], strategies=())
    weight, w = draw_parameter(data, device, [groups * outputs, inputs, kernel])
    result = ttnn.conv1d(
        input_tensor=tensor,
        weight_tensor=weight,
        device=device,
        in_channels=groups * inputs,
        out_channels=groups * outputs,
        batch_size=2,
        input_length=length,
        kernel_size=kernel,
        stride=steps[0],
        padding=2,
        dilation=steps[1],
        groups=groups,
        conv_config=config_for(tensor),
    )
    no_bias = torch.zeros(len(w)).double()
    assert_convolved(result, lambda x, w, b: F.conv1d(x, w, b, steps[0], 2, steps[1], groups), x.mT, w, no_bias)


@pytest.mark.parametrize(("groups", "block", "mode"), [(1, 0, "zeros"), (4, 32, "zeros"), (1, 32, "replicate")])
def test_conv3d(device, groups, block, mode):
    torch.manual_seed(0)
    x, w, b = (torch.randn(shape).bfloat16() for shape in ([2, 60, 4, 5, 6], [8, 60 // groups, 3, 2, 3], [8]))
    weights = ttnn.experimental.prepare_conv3d_weights(
        weight_tensor=ttnn.from_torch(w), groups=groups, C_in_block=block, device=device
    )
    result = ttnn.experimental.conv3d(
        input_tensor=ttnn.from_torch(F.pad(x.movedim(1, -1), (0, 4)), device=device),
        weight_tensor=weights,
        bias_tensor=ttnn.from_torch(b[None], layout=TILE, device=device),
        config=ttnn.Conv3dConfig(C_in_block=block, compute_with_storage_grid_size=ttnn.CoreCoord(2, 2)),
        dtype=ttnn.bfloat16,
        output_channels=8,
        kernel_size=(3, 2, 3),
        stride=(2, 1, 1),
        padding=(1, 1, 1),
        padding_mode=mode,
        groups=groups,
    )

    def convolve(x, w, b):
        return F.conv3d(F.pad(x, [1] * 6, "constant" if mode == "zeros" else mode), w, b, (2, 1, 1), groups=groups)

    assert_convolved(result, convolve, x.double(), w.double(), b.double())


def ones_convolved(device, **changes):
    arguments = {
        "input_tensor": ttnn.from_torch(torch.ones(1, 4, 4, 4), ttnn.bfloat16),
        "weight_tensor": ttnn.from_torch(torch.ones(2, 4, 3, 3), ttnn.bfloat16),
        "device": device,
        "in_channels": 4,
        "out_channels": 2,
        "batch_size": 1,
        "input_height": 4,
        "input_width": 4,
        "kernel_size": (3, 3),
        "conv_config": config(),
    }
    return ttnn.conv2d(**arguments | changes)


def test_a_host_input_and_zero_groups(device):
    result = ones_convolved(device, groups=0)
    assert (result.to_list(), result.memory_config()) == ([[[[36, 36]] * 4]], ttnn.DRAM_MEMORY_CONFIG)


def test_a_result_in_l1_is_sharded_and_can_be_consumed(device):
    first = ones_convolved(device, slice_config=ttnn.Conv2dL1FullSliceConfig)
    assert first.memory_config().memory_layout == ttnn.TensorMemoryLayout.HEIGHT_SHARDED
    second = ones_convolved(
        device,
        input_tensor=first,
        weight_tensor=ttnn.from_torch(torch.ones(2, 2, 2, 2), ttnn.bfloat16),
        in_channels=2,
        input_height=2,
        input_width=2,
        kernel_size=(2, 2),
        conv_config=config(deallocate_activation=True),
    )
    assert (second.to_list(), first.is_allocated()) == ([[[[288, 288]]]], False)


def test_the_input_may_have_more_channels_than_the_weights(device):
    x, w = torch.randn(1, 8, 6, 6).bfloat16(), torch.randn(2, 3, 3, 3).bfloat16()
    arguments = {
        "input_tensor": ttnn.from_torch(x.movedim(1, -1)),
        "in_channels": 8,
        "input_height": 6,
        "input_width": 6,
    }
    result, (prepared, _) = ones_convolved(
        device, weight_tensor=ttnn.from_torch(w), return_weights_and_bias=True, **arguments
    )
    assert_convolved(result, F.conv2d, x[:, :3].double(), w.double(), torch.zeros(2).double())
    assert torch.equal(values_of(ones_convolved(device, weight_tensor=prepared, **arguments)), values_of(result))


def test_a_nan_stays_in_its_group(device):
    x = torch.ones(1, 4, 4, 4)
    x[..., 0] = torch.nan
    weights = ttnn.from_torch(torch.ones(2, 2, 3, 3))
    result = values_of(ones_convolved(device, input_tensor=ttnn.from_torch(x), weight_tensor=weights, groups=2))
    assert result[..., 0].isnan().all()
    assert result[..., 1].unique().tolist() == [18]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"input_height": 5}, "the arguments describe"),
        ({"kernel_size": (2, 2)}, "the weights are"),
        ({"groups": 3}, "divisible by groups"),
        ({"stride": (0, 1)}, "must be greater than 0"),
        ({"dilation": (2, 1)}, "cannot exceed padded input size"),
        ({"bias_tensor": ttnn.from_torch(torch.ones(1, 1, 1, 1))}, "the bias must be"),
        ({"bias_tensor": ttnn.from_torch(torch.ones(2))}, "the bias must be"),
        ({"weight_tensor": ttnn.from_torch(torch.ones(2, 4, 3, 3), layout=TILE)}, "should be in row_major layout"),
        ({"conv_config": config(act_block_h_override=16)}, "multiple of 32"),
        ({"conv_config": None}, "Out of Memory.*L1_SMALL"),
    ],
)
def test_refusals(device, changes, message):
    with pytest.raises(tilework.CardRefusal, match=message):
        ones_convolved(device, **changes)
