"""Collectives that are fused with other work or serve one kind of model, against the whole tensors in float64."""

import pytest
import torch
import torch.nn.functional as F
from support import ROW_MAJOR
from support.floats import assert_near, for_seeds, shards
from support.meshes import spread

import ttnn

X = ttnn.experimental
CHIPS = 4
RING = {"cluster_axis": 1, "topology": ttnn.Topology.Ring}
FREE_CORES = ttnn.CoreCoord(0, 6)


@pytest.fixture
def mesh(default_settings):
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, CHIPS)) as opened:
        yield opened


def semaphores(mesh, count):
    cores = ttnn.num_cores_to_corerangeset(8, ttnn.CoreCoord(8, 7), True)
    return [ttnn.create_global_semaphore(mesh, cores, 0) for _ in range(count)]


def each(parts, mesh, layout=ttnn.TILE_LAYOUT, dtype=ttnn.bfloat16, memory=None):
    return spread(list(parts), mesh, dtype, layout, memory)


def alike(values, mesh, *form, **more):
    return each([values] * CHIPS, mesh, *form, **more)


def assert_parts(tensor, parts, share=1e-4):
    assert_near(ttnn.get_device_tensors(tensor), list(parts), share)


@for_seeds
def test_exchanges(mesh, draw):
    parts = draw.values(CHIPS, 1, 1, 128, 128)
    x, whole = each(parts, mesh), torch.cat(list(parts), 3)
    found = X.all_gather_async_reversed(x, dim=3, multi_device_global_semaphore=semaphores(mesh, 2), **RING)
    assert_parts(found, [torch.cat(list(parts.flip(0)), 3)] * CHIPS)
    assert_parts(X.high_bw_all_gather(x, 3, alike(whole * 0, mesh), cluster_axis=1), [whole] * CHIPS)
    assert_parts(X.strided_all_gather_async(x, None, 3, semaphores(mesh, 2), **RING), [whole] * CHIPS)
    (found,) = X.ring_attention_all_gather_async(
        [x], [alike(whole * 0, mesh)], 3, multi_device_global_semaphore=semaphores(mesh, 2), mesh_device=mesh, **RING
    )
    assert_parts(found, [whole * (torch.arange(512) // 128 != chip) for chip in range(CHIPS)])
    turned = whole.chunk(CHIPS, 2)
    assert_parts(X.all_to_all_async_generic(x, 3, 2, **RING), turned)
    buffers = [alike(turned[0] * 0, mesh) for _ in range(2)]
    assert_parts(X.all_to_all_async(x, *buffers, 3, 2, *semaphores(mesh, 1)), turned)

    sums = parts.sum(0).chunk(CHIPS, 3)
    assert_parts(X.reduce_scatter_minimal_direct(x, 3, cluster_axis=1), sums)
    assert_parts(
        X.strided_reduce_scatter_async(x, None, 3, semaphores(mesh, 3), mm_block_ht=1, mm_block_wt=1, **RING), sums
    )


@for_seeds
def test_halos_and_shares(mesh, draw):
    whole = draw.values(8, 8, 4, 32)
    one, other = ([semaphore] for semaphore in semaphores(mesh, 2))
    found = X.neighbor_pad_async(each(whole.chunk(CHIPS, 1), mesh, ROW_MAJOR), [1], [1], [1], "zeros", [1], one, other)
    assert_parts(found, [F.pad(whole, (0, 0, 0, 0, 1, 1))[:, 2 * chip : 2 * chip + 4] for chip in range(CHIPS)])
    found = X.slice_reshard_async(each(whole.chunk(CHIPS), mesh, ROW_MAJOR), 0, 2, 4, 1, *one, *other)
    assert_parts(found, whole[2:6].chunk(CHIPS))


@for_seeds
def test_products_with_a_collective(mesh, draw):
    a, b = draw.values(1, 1, 128, 128), draw.values(1, 1, 128, 128)
    x, weight = each(a.chunk(CHIPS, 3), mesh), alike(b, mesh)
    sizes = {f"{side}_block_size": 1 for side in "MKN"} | {"subblock_h": 1, "subblock_w": 1}
    blocks = RING | {"config": ttnn.MinimalMatmulConfig(**sizes, compute_with_storage_grid_size=ttnn.CoreCoord(4, 4))}
    compute = {"compute_kernel_config": ttnn.WormholeComputeKernelConfig(math_fidelity=ttnn.MathFidelity.HiFi4)}
    found = X.all_gather_minimal_matmul_async(
        x, weight, multi_device_global_semaphore=semaphores(mesh, 2), num_workers_per_link=4, **blocks
    )
    assert_parts(found[0], [a @ b] * CHIPS)
    found = X.strided_all_gather_minimal_matmul_async(
        x, weight, None, 3, semaphores(mesh, 2), FREE_CORES, **blocks, **compute
    )
    assert_parts(found[-1], [a @ b] * CHIPS)

    weight, sums = each(b.chunk(CHIPS, 2), mesh), (a @ b).chunk(CHIPS, 3)
    found = X.minimal_matmul_strided_reduce_scatter_async(
        x, weight, 3, semaphores(mesh, 3), FREE_CORES, **blocks, **compute
    )
    assert_parts(found[-1], sums, 1e-2)
    shares = dict.fromkeys(["in0_block_w", "out_subblock_h", "out_subblock_w", "per_core_M", "per_core_N"], 1)
    program = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=(4, 4), transpose_mcast=False, fuse_batch=False, **shares
    )
    buffers = alike(a, mesh), alike(sums[0], mesh)
    found = X.matmul_reduce_scatter_async(
        x, weight, *buffers, 3, semaphores(mesh, 3), FREE_CORES, program_config=program
    )
    assert_parts(found[-1], sums, 1e-2)


@pytest.mark.parametrize(("name", "norm"), [("rmsnorm", F.rms_norm), ("layernorm", F.layer_norm)])
@for_seeds
def test_a_norm_of_rows_that_are_cut(mesh, name, norm, draw):
    whole, weight = draw.values(1, 1, 32, 256), draw.values(1, 256)
    x = each(whole.chunk(CHIPS, 3), mesh)
    staging = getattr(X, f"dit_fused_distributed_{name}_create_stats_buffer")(x, 1, mesh)
    found = getattr(X, f"dit_fused_distributed_{name}")(
        x, 1, mesh, semaphores(mesh, 2), weight=each(weight.chunk(CHIPS, 1), mesh), persistent_output_buffer=staging
    )
    assert_parts(found, (norm(whole, [256], eps=1e-5) * weight).chunk(CHIPS, 3))


@for_seeds
def test_a_norm_of_shards(mesh, draw):
    whole, weight, memory = draw.values(1, 1, 32, 256), draw.values(256), shards("WIDTH", 2, 1, [32, 32])
    block = {"subblock_w": 1, "block_h": 1, "block_w": 1, "inplace": False}
    config = ttnn.LayerNormShardedMultiCoreProgramConfig(compute_with_storage_grid_size=(2, 1), **block)
    found = ttnn.fused_rms_minimal(
        *(each(whole.chunk(CHIPS, 3), mesh, memory=memory), config, 1, mesh, *semaphores(mesh, 1)),
        weight=each(weight.view(CHIPS, 2, 32), mesh, ROW_MAJOR),
        stats=alike(torch.zeros(1, 1, 32, CHIPS), mesh, memory=shards("WIDTH", 1, 1, [32, 32])),
        memory_config=memory,
    )
    assert_parts(found, F.rms_norm(whole, [256], weight, 1e-12).chunk(CHIPS, 3))


@for_seeds
def test_attention_around_a_ring(mesh, draw):
    whole, joint, length = draw.values(3, 1, 2, 128, 32), draw.values(3, 1, 2, 32, 32), draw.pick(128, 110)
    program = ttnn.SDPAProgramConfig(compute_with_storage_grid_size=(8, 6), q_chunk_size=32, k_chunk_size=32)
    own, of_joint, _ = ttnn.transformer.ring_joint_scaled_dot_product_attention(
        *[each(t.chunk(CHIPS, 2), mesh) for t in whole],
        *[alike(t, mesh) for t in joint],
        **{f"persistent_output_buffer_{name}": alike(whole[0] * 0, mesh) for name in "kv"},
        **{"joint_strategy": "rear", "logical_n": length, "program_config": program, "dim": 2, "num_links": 1},
        multi_device_global_semaphore=semaphores(mesh, 2),
        mesh_device=mesh,
        ccl_core_grid_offset=FREE_CORES,
        **RING,
    )
    keys, values = torch.cat([whole[1:, :, :, :length], joint[1:]], 3)
    assert_parts(own, F.scaled_dot_product_attention(whole[0], keys, values).chunk(CHIPS, 2), 1e-3)
    assert_parts(of_joint, [F.scaled_dot_product_attention(joint[0], keys, values)] * CHIPS, 1e-3)


@for_seeds
def test_parts_of_attention_merge_at_the_root(mesh, draw):
    values, sums, tops = draw.values(CHIPS, 1, 1, 8, 32), *draw.values(2, CHIPS, 1, 1, 8, 1, low=1, high=2)
    form = {"memory_config": shards("WIDTH", 1, 1, [8, 32]), "tile": ttnn.Tile((8, 32))}
    given = [spread(list(t.expand_as(values)), mesh, ttnn.bfloat16, **form) for t in (values, sums, tops)]
    found = ttnn.reduce_to_root(*given, ttnn.MeshCoordinate(0, 1), scale_fp32=1.0)
    assert_near(ttnn.get_device_tensors(found[0])[1], (values * tops.exp()).sum(0) / (sums * tops.exp()).sum(0))


@for_seeds
def test_tokens_go_to_their_experts_and_back(mesh, draw):
    def numbers(values):
        return each(values, mesh, ROW_MAJOR, ttnn.uint16)

    tokens, choices = draw.values(8, 1, 2, 32), draw.distinct(8, 1, 2, 8)[..., :2]
    mapping = numbers([F.one_hot(torch.arange(8) // 2)[None, None]] * CHIPS)
    own = each(tokens.chunk(CHIPS), mesh, ROW_MAJOR), numbers(choices.chunk(CHIPS))
    arrived, metadata = ttnn.all_to_all_dispatch(*own, mapping, cluster_axis=1)
    assert_parts(arrived, [tokens * (choices // 2 == chip).any(-1, True) for chip in range(CHIPS)])
    assert_parts(metadata, [choices] * CHIPS)

    # Expert e doubles its tokens e times.
    outputs = tokens.transpose(0, 1) * 2.0 ** torch.arange(8).view(8, 1, 1, 1)
    found = ttnn.all_to_all_combine(each(outputs.chunk(CHIPS), mesh, ROW_MAJOR), metadata, mapping, cluster_axis=1)
    assert_parts(found, (tokens[:, 0] * 2.0 ** choices.permute(3, 0, 2, 1)).chunk(CHIPS, 1))

    scores, is_chosen = draw.values(1, 8, 2, 8), F.one_hot(choices[:, 0], 8).sum(-2)
    kept, is_used = ttnn.moe_expert_token_remap(alike(scores, mesh, ROW_MAJOR), mapping, metadata, reduction_size=8)
    assert_parts(kept, (scores * is_chosen).chunk(CHIPS, 3))
    assert_parts(is_used, is_chosen.view(2, 8, 8).amax(1).chunk(CHIPS, 1))

    weights = torch.tensor([[0, 1, 2, 0, 3, 0, 4, 0]]).double()
    found = ttnn.moe_routing_remap(alike(weights, mesh, ROW_MAJOR), 4, CHIPS, 1)
    assert_parts(found, [weights * (weights == chip + 1) for chip in range(CHIPS)])

    counts = draw.whole(9, CHIPS, 4) + 1
    found = X.deepseek_prefill.offset_cumsum(
        each(counts, mesh, ROW_MAJOR, ttnn.uint32), 1, 1, 1, ttnn.DRAM_MEMORY_CONFIG
    )
    assert_parts(found[0], counts.cumsum(0) - counts)
    assert_parts(found[1], [counts.sum(0)] * CHIPS)


@for_seeds
def test_each_chip_gets_the_sum_of_its_slice(draw):
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    with ttnn.create_mesh_device(ttnn.MeshShape(1, 8)) as mesh:
        slices, cores = draw.values(8, 8, 1, 1, 32, 128), shards("WIDTH", 2, 1, [32, 64]).shard_spec.grid
        memory = ttnn.MemoryConfig(ttnn.BufferType.L1, ttnn.NdShardSpec(ttnn.Shape([1, 1, 32, 64]), cores))
        given = [each(parts, mesh, memory=memory) for parts in slices]
        assert_parts(
            X.deepseek_moe_reduce_scatter(given, ttnn.DRAM_MEMORY_CONFIG, 3, cluster_axis=1), slices.sum(1), 1e-2
        )


@for_seeds
def test_only_the_chosen_chips_fill_their_cache(mesh, draw):
    prompts, table = draw.values(CHIPS, 1, 1, 32, 32), alike(torch.zeros(1, 1), mesh, ROW_MAJOR, ttnn.int32)
    cache = each(prompts * 0, mesh)
    X.paged_fill_cache(
        cache, each(prompts, mesh), table, mesh_coords={ttnn.MeshCoordinate(0, 1), ttnn.MeshCoordinate(0, 3)}
    )
    assert_parts(cache, [prompt * (chip % 2) for chip, prompt in enumerate(prompts)])
