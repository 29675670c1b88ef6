"""Estimates of built-in ops, against what a card's physics and upstream's published figures allow."""

import inspect

import pytest

import tilework
import ttnn

DRAM_BYTES_PER_NS = 288  # an n150's, from its data sheet


def tiles(device, *shape, dtype=ttnn.bfloat16, memory=ttnn.DRAM_MEMORY_CONFIG):
    return ttnn.zeros(shape, dtype, ttnn.TILE_LAYOUT, device, memory)


def only_op(call):
    with tilework.estimate() as run:
        call()
    [op] = run.ops
    assert run.total_ns == op.ns == sum(program.ns for program in op.programs)
    return op


def at(fidelity):
    return ttnn.WormholeComputeKernelConfig(math_fidelity=getattr(ttnn.MathFidelity, fidelity), packer_l1_acc=True)


def test_an_op_has_its_name_line_cores_and_bound(device):
    x = tiles(device, 2048, 2048)
    with tilework.estimate() as run:
        line = inspect.currentframe().f_lineno + 1
        ttnn.add(x, x)
        assert len(run.ops) == 1
    ttnn.add(x, x)
    [op] = run.ops
    assert (op.name, op.file, op.line, op.cores, op.bound) == ("add", __file__, line, 64, "dram")
    assert 1 < op.ns / (3 * 2048 * 2048 * 2 / DRAM_BYTES_PER_NS) < 1.6
    assert not run.is_lower_bound
    assert f"add, test_op_times.py:{line}, bound by dram" in str(run)


def test_a_tiny_op_is_a_few_microseconds(device):
    x = tiles(device, 32, 32, memory=ttnn.L1_MEMORY_CONFIG)
    op = only_op(lambda: ttnn.relu(x))
    assert op.cores == 1
    assert 500 < op.ns < 3000


def test_shards_in_l1_are_faster_than_dram(device):
    shards = ttnn.create_sharded_memory_config([2048, 1024], ttnn.CoreGrid(x=8, y=8), ttnn.ShardStrategy.BLOCK)
    near, far = tiles(device, 2048, 1024, memory=shards), tiles(device, 2048, 1024)
    assert 10 * only_op(lambda: near + near).ns < only_op(lambda: far + far).ns
    assert only_op(lambda: ttnn.reallocate(near)).ns < 5000


@pytest.mark.parametrize(("fidelity", "published_us"), [("LoFi", 124), ("HiFi2", 176)])
def test_a_tuned_product_takes_what_upstream_publishes(device, fidelity, published_us):
    shards = ttnn.create_sharded_memory_config([2048, 2048], ttnn.CoreGrid(x=8, y=8), ttnn.ShardStrategy.BLOCK)
    a, b = (
        tiles(device, 2048, 2048, dtype=ttnn.bfloat8_b, memory=shards),
        tiles(device, 2048, 2048, dtype=ttnn.bfloat8_b),
    )
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=(8, 8),
        in0_block_w=8,
        out_subblock_h=1,
        out_subblock_w=8,
        per_core_M=8,
        per_core_N=8,
        transpose_mcast=False,
    )
    op = only_op(
        lambda: ttnn.matmul(a, b, program_config=config, memory_config=shards, compute_kernel_config=at(fidelity))
    )
    assert op.ns == pytest.approx(1000 * published_us, rel=0.15)


def test_fewer_cores_and_more_phases_are_slower_and_advised_against(device):
    a = tiles(device, 512, 512)
    ops = {
        (side, fidelity): only_op(
            lambda side=side, fidelity=fidelity: ttnn.matmul(
                a, a, core_grid=ttnn.CoreGrid(x=side, y=side), compute_kernel_config=at(fidelity)
            )
        )
        for side, fidelity in [(8, "HiFi4"), (1, "LoFi"), (1, "HiFi4")]
    }
    assert ops[8, "HiFi4"].ns < ops[1, "LoFi"].ns < ops[1, "HiFi4"].ns
    assert ops[1, "HiFi4"].ns > 16**3 * 64
    assert ops[1, "HiFi4"].advice.startswith("It runs on 1 of 64 cores. Its products take 4 phases")


def test_an_op_with_no_model_makes_the_total_a_lower_bound(device):
    ids = ttnn.zeros([1, 32], ttnn.int32, ttnn.ROW_MAJOR_LAYOUT, device)
    with tilework.estimate() as run:
        ttnn.experimental.isin(ids, ids)
    assert run.is_lower_bound
    assert str(run).startswith("At least")
    assert "No model, so a lower bound: isin" in str(run)


def test_a_trace_is_timed_when_it_is_replayed_and_shortens_the_gaps(device):
    x = tiles(device, 32, 32)
    ttnn.relu(x)
    with tilework.estimate() as run:
        trace = ttnn.begin_trace_capture(device)
        line = inspect.currentframe().f_lineno + 1
        kept = [ttnn.relu(x) for _ in range(5)]
        ttnn.end_trace_capture(device, trace)
        assert run.ops == []
        with tilework.estimate() as inner:
            ttnn.execute_trace(device, trace)
        ttnn.execute_trace(device, trace)
    ttnn.release_trace(device, trace)
    assert [(op.line, op.is_replayed) for op in run.ops] == [(line, True)] * 2 * len(kept)
    assert run.total_ns == 2 * inner.total_ns
    assert run.gaps_ns == run.gaps_with_trace_ns < run.gaps_without_trace_ns / 10


def test_a_gather_waits_for_the_fabric(monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", "t3000")
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
    try:
        with tilework.estimate() as run, ttnn.create_mesh_device(ttnn.MeshShape(1, 8)) as mesh:
            ttnn.all_gather(tiles(mesh, 1, 1, 512, 1024), 3, num_links=1)
    finally:
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)
    assert run.ops[-1].bound == "fabric"
    assert 1 < run.ops[-1].ns / (7 * 2**20 / 12.5) < 1.6  # a link has 100 Gbit/s
