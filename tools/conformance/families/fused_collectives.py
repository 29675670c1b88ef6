"""Collectives that upstream has fused with other work, or wrote for one model."""

from tools.conformance.draw import DEVICE, DRAM, Draw, Json, call, config, make, name, shards, tensor
from tools.conformance.families.collectives import semaphores

BOARDS = ("t3000",)
CHIPS = 8
ONE = semaphores(1)[0]
OFFSET = make("CoreCoord", 0, 6)
GIVEN = "multi_device_global_semaphore"


def exchanges(draw: Draw, x: Json, topology: Json) -> list[Json]:
    *_, height, width = x["tensor"]
    gathered, turned = (
        x | {"tensor": [1, 1, height, CHIPS * width]},
        x | {"tensor": [1, 1, CHIPS * height, width // CHIPS]},
    )
    frames = tensor([4, 8, 8, 64], layout="row_major")
    along = {"cluster_axis": 1, "topology": topology}
    blocks = {"mm_block_ht": 1, "mm_block_wt": 1, "mm_cores_y": 1}
    return [
        call("all_gather_async_reversed", x, dim=3, **{GIVEN: semaphores(2)}, **along),
        call("all_to_all_async", x, turned, turned, 2, 3, ONE),
        call("all_to_all_async_generic", x, 2, 3, **along),
        call("high_bw_all_gather", x, 3, gathered, cluster_axis=1),
        call("strided_all_gather_async", x, None, 3, semaphores(2), **along, **blocks),
        call("strided_reduce_scatter_async", x, None, 3, semaphores(3), **along, **blocks),
        call("reduce_scatter_minimal_direct", x, 3, cluster_axis=1),
        call(
            "ring_attention_all_gather_async", [x], [gathered], 3, **{GIVEN: semaphores(2)}, mesh_device=DEVICE, **along
        ),
        call(
            "neighbor_pad_async",
            frames,
            [1],
            [1],
            [draw.pick(0, 1)],
            draw.pick("zeros", "replicate"),
            [1],
            [ONE],
            [ONE],
        ),
        call("slice_reshard_async", frames, 0, 2, 24, 1, ONE, ONE),
        call("deepseek_moe_reduce_scatter", [tensor([1, 1, 32, 896])] * CHIPS, config(DRAM), 3, cluster_axis=1),
    ]


def products(x: Json, topology: Json) -> list[Json]:
    *_, height, width = x["tensor"]
    tall, square = tensor([1, 1, CHIPS * width, 256]), tensor([1, 1, width, 512])
    sizes = {f"{side}_block_size": 2 for side in "MKN"} | {"subblock_h": 2, "subblock_w": 2}
    blocks = make("MinimalMatmulConfig", **sizes, compute_with_storage_grid_size=make("CoreCoord", 4, 4))
    along = {"cluster_axis": 1, "topology": topology, "config": blocks}
    compute = make("WormholeComputeKernelConfig", math_fidelity=name("MathFidelity.HiFi2"))
    shares = {"per_core_M": height // 128, "per_core_N": 2, "in0_block_w": 2, "out_subblock_h": 1, "out_subblock_w": 2}
    grid = {"compute_with_storage_grid_size": make("CoreCoord", 8, 4), "transpose_mcast": False, "fuse_batch": False}
    program = make("MatmulMultiCoreReuseMultiCastProgramConfig", **shares, **grid)
    buffers = (x | {"tensor": [1, 1, height, size]} for size in (512, 512 // CHIPS))
    return [
        call("all_gather_minimal_matmul_async", x, tall, **{GIVEN: semaphores(2)}, **along, num_workers_per_link=4),
        call("strided_all_gather_minimal_matmul_async", x, tall, None, 3, semaphores(2), OFFSET, **along),
        call(
            "minimal_matmul_strided_reduce_scatter_async",
            *(x, square, 3, semaphores(3), make("CoreCoord", 0, 4)),
            compute_kernel_config=compute,
            **along,
        ),
        call(
            "matmul_reduce_scatter_async",
            x,
            square,
            *buffers,
            3,
            semaphores(3),
            make("CoreCoord", 0, 4),
            program_config=program,
        ),
    ]


def norms(x: Json, topology: Json) -> list[Json]:
    weight = tensor([1, x["tensor"][3]])
    return [
        call("dit_fused_distributed_rmsnorm", x, None, DEVICE, semaphores(2), topology=topology, weight=weight),
        call(
            "dit_fused_distributed_layernorm",
            x,
            None,
            DEVICE,
            semaphores(2),
            topology=topology,
            weight=weight,
            bias=weight,
        ),
    ]


def others(draw: Draw, topology: Json) -> list[Json]:
    local, gathered, joint = (tensor([1, 2, length, 64]) for length in (64, 64 * CHIPS, 32))
    program = make(
        "SDPAProgramConfig", compute_with_storage_grid_size=make("CoreCoord", 8, 6), q_chunk_size=32, k_chunk_size=32
    )
    ring = {
        "persistent_output_buffer_k": gathered,
        "persistent_output_buffer_v": gathered,
        "joint_strategy": "rear",
        "logical_n": 64 * CHIPS - draw.pick(0, 20),
        "program_config": program,
        "dim": 2,
        GIVEN: semaphores(2),
        "num_links": 1,
        "cluster_axis": 1,
        "mesh_device": DEVICE,
        "topology": topology,
    }
    x = tensor([1, 1, 32, 512], memory=shards("WIDTH", (8, 1), [32, 64]))
    block = {"subblock_w": 1, "block_h": 1, "block_w": 2, "inplace": False}
    norm = make(
        "LayerNormShardedMultiCoreProgramConfig", compute_with_storage_grid_size=make("CoreCoord", 8, 1), **block
    )
    stats = tensor([1, 1, 32, CHIPS], memory=shards("WIDTH", (1, 1), [32, 32]))
    scaled = {"weight": tensor([16, 32], layout="row_major"), "stats": stats, "memory_config": config(x["in"])}
    values, sums = (tensor([1, 1, 32, 4 * width], memory=shards("WIDTH", (4, 1), [32, width])) for width in (32, 32))
    return [
        call(
            "transformer.ring_joint_scaled_dot_product_attention",
            *[local] * 3,
            *[joint] * 3,
            **ring,
            ccl_core_grid_offset=OFFSET,
        ),
        call("fused_rms_minimal", x, norm, 1, DEVICE, ONE, **scaled),
        call("reduce_to_root", values, sums, sums, make("MeshCoordinate", 1, 0)) | {"mesh": [4, 1]},
    ]


def generate(draw: Draw) -> Json:
    x = tensor([1, 1, draw.pick(256, 512), draw.pick(256, 512)], draw.pick("bfloat16", "bfloat16", "bfloat8_b"))
    is_ring = draw.chance(0.6)
    topology = name("Topology.Ring" if is_ring else "Topology.Linear")
    experimental = [*exchanges(draw, x, topology), *products(x, topology), *norms(x, topology)]
    made = draw.choice([*others(draw, topology), *[one | {"op": f"experimental.{one['op']}"} for one in experimental]])
    fabric = "DISABLED" if draw.mistake(0.04) else "FABRIC_1D_RING" if is_ring else "FABRIC_1D"
    return {"mesh": [1, CHIPS], "fabric": fabric} | made
