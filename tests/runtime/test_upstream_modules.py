"""What upstream's models import beside the ops."""

import importlib
import sys

import pytest
import torch
from support import run, tiled, values_of
from support.meshes import mesh_of, spread

import tilework
import ttnn
from ttnn.dot_access import make_dot_access_dict
from ttnn.model_preprocessing import infer_ttnn_module_args


def test_paths_into_the_extension_lead_to_our_names():
    assert importlib.import_module("ttnn._ttnn.tensor").MemoryConfig is ttnn.MemoryConfig
    with pytest.raises(AttributeError, match="not implemented in Tilework"):
        ttnn.experimental.moe_compute()


def test_a_keyword_that_is_not_implemented_fails_by_name(device):
    x = tiled(torch.eye(32), device)
    assert values_of(ttnn.matmul(x, x, prefetcher_pipes=None)).equal(torch.eye(32).double())
    with pytest.raises(tilework.NotSupported, match="prefetcher_pipes"):
        ttnn.matmul(x, x, prefetcher_pipes=[object()])


def test_a_models_arguments_are_inferred(device):
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3, stride=2), torch.nn.MaxPool2d(2))
    found = infer_ttnn_module_args(model=model, run_model=lambda m: m(torch.zeros(2, 3, 17, 9)), device=device)
    assert (found[0].out_channels, found[0].batch_size, found[1].input_height, found[1].input_width) == (8, 2, 8, 4)
    assert make_dot_access_dict({"a": {"b": 3}}).a.b == 3


def test_a_fallback_op_and_a_signpost(device):
    import tracy
    from tt_lib.fallback_ops import fallback_ops

    tracy.signpost("start")
    x = torch.arange(64.0).view(1, 1, 2, 32)
    assert values_of(fallback_ops.concat([tiled(x, device)] * 2, 2)).equal(torch.cat([x, x], 2).double())


def test_comparison_mode_names_the_line_and_the_chip():
    x = torch.linspace(1, 2, 1024).view(32, 32)
    with mesh_of(1, 2) as mesh, ttnn.manage_config("enable_comparison_mode", True):
        # Only on the second chip does the sum lose the small term to bfloat16.
        large, small = spread([x, x * 0 + 4096], mesh, ttnn.bfloat16), spread([x, x], mesh, ttnn.bfloat16)
        with pytest.warns(tilework.ComparisonWarning, match="ttnn.add departs .* on chip 1") as warned:
            ttnn.add(ttnn.relu(large), small)
    assert [(warning.filename, "relu" in str(warning.message)) for warning in warned] == [(__file__, False)]


def test_the_plug_in_has_upstreams_fixtures(tmp_path):
    (tmp_path / "test_model.py").write_text(
        """
import pytest, ttnn

@pytest.mark.parametrize("device_params", [{"fabric_config": ttnn.FabricConfig.FABRIC_1D}], indirect=True)
@pytest.mark.parametrize("mesh_device", [(1, 2)], indirect=True)
def test_it(mesh_device, reset_seeds, is_ci_env, ensure_gc, silicon_arch_name):
    assert (mesh_device.get_num_devices(), silicon_arch_name) == (2, "wormhole_b0")
"""
    )
    assert "1 passed" in run(sys.executable, "-m", "pytest", "--noconftest", tmp_path).stdout


def test_configs_go_through_upstreams_json():
    # As ttnn 0.81.1 wrote it.
    text = (
        '{"buffer_type":1,"created_with_nd_shard_spec":false,"memory_layout":4,"per_core_allocation":false,"shard_spec":'
        '{"grid":[{"end":{"x":1,"y":2},"start":{"x":0,"y":0}}],"orientation":1,"shape":[32,64]}}'
    )
    memory = ttnn.MemoryConfig.from_json(text)
    assert (memory.shard_spec.num_cores(), memory.to_json()) == (6, text)
    blocks = dict.fromkeys(["in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N"], 2)
    product = ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        compute_with_storage_grid_size=(2, 1),
        fuse_batch=True,
        mcast_in0=False,
        fused_activation=ttnn.UnaryWithParam(ttnn.UnaryOpType.GELU, 1.0),
        **blocks,
    )
    for config in (
        product,
        ttnn.MemoryConfig(ttnn.BufferType.L1, ttnn.NdShardSpec([2, 32, 32], memory.shard_spec.grid)),
    ):
        assert repr(type(config).from_json(config.to_json())) == repr(config)
    with pytest.raises(RuntimeError, match="from_json"):
        ttnn.CoreCoord.from_json('{"x": 1}')


def test_a_cores_share_of_a_capture(device):
    x = tiled(torch.ones(256, 256), device)
    ttnn.graph.begin_graph_capture()
    ttnn.add(x, x, memory_config=ttnn.L1_MEMORY_CONFIG)
    assert ttnn.graph.extract_resource_usage_per_core(ttnn.graph.end_graph_capture(), 64) == (12288, 2048, 14336)
