"""What programs use around the ops: settings, hooks, golden functions, graph capture and model preprocessing."""

import json

import pytest
import torch
from support import run_python, tiled, values_of

import ttnn
from ttnn.model_preprocessing import fold_batch_norm2d_into_conv2d, preprocess_model_parameters


def test_settings_come_from_a_file_then_overrides_and_blocks(tmp_path):
    (tmp_path / "config.json").write_bytes('{"comparison_mode_pcc": 0.5,\r\n"tmp_dir": "/a"}'.encode("utf-8-sig"))
    script = "import ttnn; print(ttnn.CONFIG.comparison_mode_pcc, ttnn.CONFIG.tmp_dir)"
    variables = {"TTNN_CONFIG_PATH": str(tmp_path / "config.json"), "TTNN_CONFIG_OVERRIDES": '{"tmp_dir": "/b"}'}
    assert run_python(script, **variables).stdout == "0.5 /b\n"
    with ttnn.manage_config("enable_fast_runtime_mode", False):
        assert not ttnn.CONFIG.enable_fast_runtime_mode
    assert ttnn.CONFIG.enable_fast_runtime_mode
    with pytest.raises(ValueError, match="Unknown configuration key: colour"):
        ttnn.load_config_from_dictionary({"colour": 1})
    with pytest.warns(RuntimeWarning, match="not implemented"), ttnn.manage_config("enable_graph_report", True):
        pass


def test_a_stale_settings_file_warns_but_unknown_overrides_are_refused(tmp_path):
    path = tmp_path / "new" / "config.json"
    script = "import ttnn; print(ttnn.CONFIG.comparison_mode_pcc)"
    run_python(script, TTNN_CONFIG_PATH=str(path))
    assert json.loads(path.read_text())["comparison_mode_pcc"] == 0.9999
    path.write_bytes('{"colour": 1, "enable_logging": "yes", "comparison_mode_pcc": 0.5}'.encode("utf-16"))
    result = run_python(script, TTNN_CONFIG_PATH=str(path))
    assert result.stdout == "0.5\n"
    assert "Unknown configuration key: colour" in result.stderr
    assert "Bad value for configuration key enable_logging" in result.stderr
    path.write_text("{")
    with pytest.warns(RuntimeWarning, match="is not JSON"):
        ttnn.load_config_from_json_file(path)
    refused = run_python(script, check=False, TTNN_CONFIG_OVERRIDES='{"colour": 1}')
    assert "Unknown configuration key: colour (from TTNN_CONFIG_OVERRIDES)" in refused.stderr


def test_preprocessing_leaves_the_module_in_eval_mode():
    module = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Dropout())
    preprocess_model_parameters(initialize_model=lambda: module)
    assert not module[1].training


def test_hooks_see_ops_only_inside_their_blocks(device):
    x, seen = tiled([[1.0]], device), []
    with (
        ttnn.register_pre_operation_hook(lambda op, args, kwargs: seen.append(op.python_fully_qualified_name)),
        ttnn.register_post_operation_hook(lambda op, args, kwargs, out: seen.append(ttnn.to_torch(out).item())),
    ):
        ttnn.mul(x, 3)
    ttnn.mul(x, 4)
    assert seen == ["ttnn.multiply", 3]


def test_an_op_takes_a_queue(device):
    x = tiled([[1.0]], device)
    assert ttnn.neg(x, queue_id=0).item() == -1
    with pytest.raises(RuntimeError, match="no command queue 1"):
        ttnn.neg(x, cq_id=1)


def test_a_name_that_upstream_has_is_told_from_a_mistyped_one():
    with pytest.raises(AttributeError, match="TT-NN has it, but it is not implemented"):
        _ = ttnn.light_metal_begin_capture
    with pytest.raises(AttributeError, match=r"has no attribute 'sofmax'$"):
        _ = ttnn.transformer.sofmax


# They take one or two tensors, but of integers, of other shapes or layouts, or with a parameter.
NEED_OTHER_OPERANDS = """argmax batch_norm
    bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor
    clamp_bw clip_bw embedding from_torch gcd grid_sample lcm linear logical_left_shift logical_right_shift matmul prelu
    scale_causal_mask_hw_dims_softmax_in_place tilize transformer.attention_softmax_"""


def outputs_of(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def test_ops_without_parameters_agree_with_their_golden_functions(device):
    a, b = torch.rand(2, 1, 3, 32, 64, generator=torch.Generator().manual_seed(0)) * 0.8 + 0.1
    agreed, refused = set(), set()
    for op in ttnn.query_registered_operations():
        name = op.python_fully_qualified_name.removeprefix("ttnn.")
        for operands in ([a], [a, b]) if op.golden_function and op is not ttnn.to_torch else ():
            try:
                actual = op(*(tiled(x, device, ttnn.float32) for x in operands))
            except TypeError:  # it takes another number of tensors
                continue
            except RuntimeError:
                refused.add(name)
                continue
            expected = op.golden_function(
                *(x.clone().requires_grad_(name.endswith("_bw")) for x in operands), device=device
            )
            for ours, theirs in zip(outputs_of(actual), outputs_of(expected), strict=True):
                step = 2**-8 if ours.dtype == ttnn.bfloat16 else 1e-3
                torch.testing.assert_close(
                    values_of(ours), theirs.double(), rtol=step, atol=1e-4, equal_nan=True, msg=name
                )
            agreed.add(name)
    assert refused - agreed == set(NEED_OTHER_OPERANDS.split())
    assert len(agreed) >= 233


LEAKY = ttnn.UnaryWithParam(ttnn.UnaryOpType.LEAKY_RELU, 0.5)


@pytest.mark.parametrize(
    ("op", "operands", "options"),
    [
        (ttnn.var, 1, {"dim": 1, "correction": False}),
        (ttnn.std, 1, {"scalar": 2.0, "correction": False}),
        (ttnn.cumsum, 1, {"dim": 0, "reverse_order": True}),
        (ttnn.cumprod, 1, {"dim": 1, "reverse_order": True}),
        (ttnn.gelu, 1, {"variant": ttnn.GeluVariant.Tanh}),
        (ttnn.linear, 2, {"activation": LEAKY}),
        (ttnn.linear, 2, {"activation": "gelu_approx"}),
        (ttnn.add, 2, {"input_tensor_a_activations": [LEAKY], "input_tensor_b_activations": ["exp"]}),
        (ttnn.add, 2, {"activations": [ttnn.UnaryWithParam(ttnn.UnaryOpType.GELU, True)]}),
    ],
)
def test_a_golden_function_follows_the_options_that_change_a_result(device, op, operands, options):
    values = torch.randn(operands, 4, 4, generator=torch.Generator().manual_seed(0))
    actual = op(*(tiled(x, device, ttnn.float32) for x in values), **options)
    torch.testing.assert_close(ttnn.to_torch(actual), ttnn.get_golden_function(op)(*values, **options))


def test_a_fallback_takes_and_gives_device_tensors(device):
    result = ttnn.get_fallback_function(ttnn.reshape)(tiled([[1.0, 2.0]], device), (2, 1))
    assert (result.device(), values_of(result).tolist()) == (device, [[1], [2]])


@pytest.mark.parametrize("mode", list(ttnn.graph.RunMode))
def test_graph_capture(device, mode):
    x = tiled(torch.ones(64, 32), device, memory_config=ttnn.L1_MEMORY_CONFIG)
    ttnn.graph.begin_graph_capture(mode)
    ttnn.add_(x, ttnn.exp(ttnn.neg(x)))
    nodes = ttnn.graph.end_graph_capture()
    calls = [name for name in ttnn.graph.extract_calltrace(nodes) if name.startswith("ttnn.")]
    assert calls == ["ttnn.neg", "ttnn.exp", "ttnn.add_"]
    assert ttnn.graph.extract_peak_L1_memory_usage(nodes) == 16384  # two tensors and two buffers, as in 0.81
    (addition,) = (node for node in nodes if node["input_tensors"][1:])
    assert [nodes[i]["params"]["shape"] for i in addition["input_tensors"]] == ["Shape([64, 32])"] * 2
    assert values_of(x).eq(1).all() == (mode == ttnn.graph.RunMode.NO_DISPATCH)


def test_a_memory_view_follows_allocations(device):
    before = ttnn.get_memory_view(device, ttnn.BufferType.DRAM)
    _held = ttnn.empty([32, 32 * 13], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
    after = ttnn.get_memory_view(device, ttnn.BufferType.DRAM)
    assert (after.num_banks, after.total_bytes_per_bank) == (12, 1072693184)
    assert before.total_bytes_free_per_bank - after.total_bytes_free_per_bank == 2 * 2048


def test_worker_l1_size_limits_what_fits():
    device = ttnn.open_device(0, worker_l1_size=16384)
    assert ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_per_bank == 16384
    ttnn.close_device(device)


def test_a_preprocessed_model_computes_what_its_module_does(device):
    torch.manual_seed(0)
    module = torch.nn.ModuleDict(
        {"layers": torch.nn.ModuleList([torch.nn.Linear(40, 24)]), "norm": torch.nn.LayerNorm(24)}
    )
    tree = preprocess_model_parameters(initialize_model=lambda: module, device=device)
    x = torch.randn(5, 40)
    hidden = ttnn.linear(tiled(x, device), tree.layers[0].weight, bias=tree.layers[0].bias)
    result = ttnn.layer_norm(hidden, weight=tree.norm.weight, bias=tree.norm.bias, epsilon=1e-5)
    assert (values_of(result) - module.norm(module.layers[0](x))).abs().max() < 0.04


def test_folding_a_batch_norm():
    conv, norm = torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4).eval()
    norm.running_mean, norm.running_var, x = torch.randn(4), torch.rand(4) + 1, torch.randn(1, 3, 5, 5)
    torch.testing.assert_close(torch.conv2d(x, *fold_batch_norm2d_into_conv2d(conv, norm)), norm(conv(x)))


def test_a_golden_function_gives_a_complex_gradients_parts_side_by_side():
    grad, z = torch.tensor([[2.0, 3.0]]), torch.tensor([[1 + 1j, 2 - 1j]])
    assert ttnn.get_golden_function(ttnn.imag_bw)(grad, z)[0].tolist() == [[0, 0, 2, 3]]
