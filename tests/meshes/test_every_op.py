"""Every op in the registry runs on a 1x2 mesh."""

import re
import sys

import pytest
import torch
from support import ROOT, TILE, run
from support.meshes import mesh_of, parts_of, spread

import ttnn

REGISTRY = {op.python_fully_qualified_name.removeprefix("ttnn."): op for op in ttnn.query_registered_operations(True)}
# The other files of this folder test these, which exist for meshes. No board of two chips fits the last.
OF_MESHES = r"(experimental\.)?(all_|reduce_scatter|fast_reduce)|broadcast|mesh_partition|point_to_point|aggregate_"
OF_MESHES += "|distribute_|combine_device|from_host_shards|as_tensor|dump_tensor|load_tensor"
OF_MESHES += r"|moe_(expert|routing)|fused_rms|reduce_to_root|transformer\.ring_joint|experimental\.(.*_async$|high_bw"
OF_MESHES += r"|dit_fused|deepseek_moe_reduce|deepseek_prefill\.offset|concatenate_heads)"

SHARDS = ttnn.create_sharded_memory_config([32, 64], ttnn.CoreGrid(y=1, x=2), ttnn.ShardStrategy.WIDTH)
CORE = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(0, 0))])


def in_place(name):
    def call(x):
        operands = [x] if name in ("logical_not_", "transformer.attention_softmax_") else [x, ttnn.roll(x, 1, -1)]
        if "softmax" in name:
            return REGISTRY[name](x, head_size=4, attention_mask=x[:, :, :1])
        return REGISTRY[name](*operands)

    return call


def prepared(name):
    def call(x):
        kind = "weights" if "weights" in name else "bias"
        given = ttnn.reshape(ttnn.untilize(x), [8, 64, 2, 2] if kind == "weights" else [1, 1, 1, -1]).cpu()
        channels = (8, 64) if "transpose" in name else (64, 8)
        return REGISTRY[name](
            **(
                {"weight_tensor": given, "weights_format": "IOHW" if "transpose" in name else "OIHW", "has_bias": False}
                if kind == "weights"
                else {"bias_tensor": given}
            ),
            **{"in_channels": channels[0], "out_channels": channels[1] if kind == "weights" else 2048, "groups": 1},
            **{"batch_size": 1, "input_height": 4, "input_width": 4, "device": x.device(), "input_dtype": x.dtype},
            **{"kernel_size": (2, 2), "stride": (1, 1), "padding": (0, 0), "dilation": (1, 1)},
            **{"input_memory_config": ttnn.DRAM_MEMORY_CONFIG, "input_layout": TILE},
            conv_config=ttnn.Conv2dConfig(weights_dtype=ttnn.bfloat16),
        )

    return call


def seeded_draw(x):
    def whole(values, dtype):
        return ttnn.from_torch(values, dtype, device=x.device())

    ttnn.manual_seed(3, device=x.device())
    indices = whole(torch.arange(64).expand(1, 1, 32, 64), ttnn.int32)
    settings = {"k": whole(torch.full([32], 9), ttnn.uint32), "p": whole(torch.ones(32), ttnn.bfloat16)}
    return ttnn.sampling(ttnn.typecast(x, ttnn.bfloat16), indices, **settings, temp=settings["p"])


# What a short run of the ops' own tests may not reach.
CALLS = {
    **{name: in_place(name) for name in REGISTRY if name.endswith("_") and "cache" not in name},
    **{name: prepared(name) for name in REGISTRY if name.startswith("prepare_conv")},
    **{
        name: REGISTRY[name]
        for name in ("get_memory_config", "has_tile_padding", "is_sharded", "is_tensor_storage_on_device")
    },
    "allocate_tensor_on_device": lambda x: ttnn.copy(x, ttnn.allocate_tensor_on_device(x.spec, x.device())),
    "create_group_norm_input_negative_mask": lambda x: ttnn.create_group_norm_input_negative_mask(64, 2, 1, x.dtype).to(
        x.device()
    ),
    "create_layer_norm_reciprocals": lambda x: ttnn.create_layer_norm_reciprocals(x.device(), CORE, 32),
    "empty": lambda x: ttnn.copy(x, ttnn.empty(x.shape, x.dtype, TILE, x.device())),
    "empty_like": lambda x: ttnn.copy(x, ttnn.empty_like(x)),
    "has_storage_type_of": lambda x: ttnn.has_storage_type_of(x, ttnn.StorageType.DEVICE),
    "interleaved_to_sharded": lambda x: ttnn.interleaved_to_sharded(x, SHARDS),
    "manual_seed": seeded_draw,
    "moreh_full": lambda x: ttnn.moreh_full([3, 5], 2, x.device()),
    "sharded_to_interleaved": lambda x: ttnn.sharded_to_interleaved(ttnn.to_memory_config(x, SHARDS)),
    "situ_glu": lambda x: ttnn.situ_glu(*[ttnn.typecast(x, ttnn.bfloat16)] * 2, 2, 3),
    "softcap": lambda x: ttnn.softcap(ttnn.typecast(x, ttnn.bfloat16), 1.5),
    "view": lambda x: ttnn.view(x, [32, 64]),
}


@pytest.mark.parametrize("name", CALLS)
def test_each_chip_gets_what_it_would_alone(name, monkeypatch):
    if name in ("situ_glu", "softcap"):
        monkeypatch.setenv("ARCH_NAME", "blackhole")

    def results(parts):
        with mesh_of(1, len(parts), l1_small_size=8192) as mesh:
            result = CALLS[name](spread(parts, mesh))
            return (
                [part.tolist() for part in parts_of(result)]
                if isinstance(result, ttnn.Tensor)
                else [result] * len(parts)
            )

    parts = torch.rand(2, 1, 1, 32, 64, generator=torch.Generator().manual_seed(0)) + 0.2
    assert results(parts) == results(parts[:1]) + results(parts[1:])


def test_the_ops_own_tests_pass_on_a_mesh_and_leave_no_op_out(tmp_path):
    run(sys.executable, "-m", "pytest", "-q", ROOT / "tests/ops", f"--on-mesh={tmp_path / 'ran'}", EXAMPLES="2")
    ran = (tmp_path / "ran").read_text().replace("ttnn.", "").split()
    assert [name for name in REGISTRY if name not in {*ran, *CALLS} and not re.match(OF_MESHES, name)] == []
