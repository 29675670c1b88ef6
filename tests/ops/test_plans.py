"""What follows from an op's being a plan: typed refusals, L1 that fills, and one op for every observer."""

import inspect
import json
import re
import sys
import threading
from pathlib import Path

import pytest
from support import TILE, run

import tilework
import ttnn


def zeros(device, *shape, memory=ttnn.DRAM_MEMORY_CONFIG):
    return ttnn.zeros(shape, ttnn.bfloat16, TILE, device, memory)


def blocks(depth):
    sizes = {"out_subblock_h": 1, "out_subblock_w": 1, "per_core_M": 8, "per_core_N": 8, "in0_block_w": depth}
    return ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        compute_with_storage_grid_size=(2, 2), transpose_mcast=False, **sizes
    )


def test_errors_say_whose_they_are(device):
    with pytest.raises(tilework.CardRefusal, match="add: "):
        ttnn.add(zeros(device, 2, 3), zeros(device, 2, 4))
    with pytest.raises(tilework.NotSupported):
        ttnn.Tile([16, 32], True)
    with pytest.raises(RuntimeError) as error:
        ttnn.load_tensor("missing.tensorbin")
    assert type(error.value) is RuntimeError


def test_a_clash_names_the_tensor_its_line_and_a_value_that_fits(device):
    a, b = zeros(device, 512, 512), zeros(device, 512, 512)
    line = inspect.currentframe().f_lineno + 1
    _held = ttnn.empty([64 * 32, 512 * 32], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(tilework.CardRefusal, match="clash with L1 buffers") as error:
        ttnn.matmul(a, b, program_config=blocks(8))
    assert re.search(
        rf"\[2048, 16384\] tensor .* {512 * 2048} B a core, made at .*test_plans.py:{line}\n", str(error.value)
    )
    fitting = int(re.search(r"in0_block_w from 8 to (\d+)", str(error.value))[1])
    ttnn.matmul(a, b, program_config=blocks(fitting))
    with pytest.raises(tilework.CardRefusal):
        ttnn.matmul(a, b, program_config=blocks(fitting * 2))


def test_a_remembered_plan_meets_the_l1_of_each_call(device):
    a, b = zeros(device, 512, 512), zeros(device, 512, 512)
    ttnn.matmul(a, b, program_config=blocks(8))
    held = ttnn.empty([64 * 32, 512 * 32], ttnn.bfloat16, TILE, device, ttnn.L1_MEMORY_CONFIG)
    with pytest.raises(tilework.CardRefusal, match="clash"):
        ttnn.matmul(a, b, program_config=blocks(8))
    ttnn.deallocate(held)
    ttnn.matmul(a, b, program_config=blocks(8))


def test_graph_capture_has_each_programs_circular_buffers(device):
    x = zeros(device, 256, 256)
    ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NO_DISPATCH)
    x + x
    nodes = ttnn.graph.end_graph_capture()
    buffers = [node["params"] for node in nodes if node["node_type"] == "circular_buffer_allocate"]
    assert [(buffer["size"], buffer["core_range_set"]) for buffer in buffers] == [(4096, "{[0-0 - 7-7]}")] * 3
    assert ttnn.graph.extract_calltrace(nodes)[1:] == ["BinaryNgDeviceOperation"]


def test_hooks_see_an_operator_as_one_op(device):
    x, seen = zeros(device, 32, 32), []
    with ttnn.register_pre_operation_hook(lambda op, args, kwargs: seen.append(str(op))):
        (x @ x + 1)[3]
    assert seen == ["ttnn.matmul", "ttnn.add", "ttnn.Tensor.__getitem__"]


def test_a_trace_region_holds_all_the_live_traces():
    def capture():
        trace = ttnn.begin_trace_capture(device)
        for _ in range(20):
            ttnn.exp(x)
        ttnn.end_trace_capture(device, trace)
        return trace

    with ttnn.create_mesh_device(ttnn.MeshShape(1, 1), trace_region_size=16384) as device:
        ttnn.exp(x := zeros(device, 32, 32))
        first = capture()
        with pytest.raises(tilework.CardRefusal, match="only 16384B is allocated for trace region"):
            capture()
        ttnn.release_trace(device, first)
        ttnn.execute_trace(device, capture())


def test_a_dry_run_warms_nothing_up():
    with ttnn.manage_device(0) as device:
        x = zeros(device, 32, 32)
        before = device.num_program_cache_entries()
        ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NO_DISPATCH)
        ttnn.exp(x)
        ttnn.graph.end_graph_capture()
        assert device.num_program_cache_entries() == before
        ttnn.exp(x)
        assert device.num_program_cache_entries() == before + 1


def test_graph_capture_reads_no_tensor_of_a_list(device):
    x = zeros(device, 32, 32)
    ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NORMAL)
    ttnn.concat([x, x], 0)
    assert ttnn.graph.extract_calltrace(ttnn.graph.end_graph_capture())[0] == "ttnn.concat"


def test_a_capture_may_end_while_another_thread_is_in_an_op(device):
    x = zeros(device, 64, 64)
    done = threading.Event()

    def work():
        while not done.is_set():
            ttnn.exp(x)

    worker = threading.Thread(target=work)
    worker.start()
    try:
        for _ in range(100):
            ttnn.graph.begin_graph_capture(ttnn.graph.RunMode.NORMAL)
            assert ttnn.graph.end_graph_capture()[-1]["node_type"] == "capture_end"
    finally:
        done.set()
        worker.join()


def test_an_op_whose_mask_the_host_makes_cannot_be_traced():
    with ttnn.manage_device(0) as device:
        ttnn.tril(x := zeros(device, 32, 32))
        trace = ttnn.begin_trace_capture(device)
        with pytest.raises(tilework.CardRefusal, match="Writes are not supported during trace capture"):
            ttnn.tril(x)
        ttnn.end_trace_capture(device, trace)


@pytest.mark.parametrize(("tiles", "is_in_the_way"), [(512, True), (64, False)])
def test_a_replay_writes_its_circular_buffers_over_a_later_tensor(tiles, is_in_the_way):
    with ttnn.manage_device(0) as device:
        a, b = zeros(device, 512, 512), zeros(device, 512, 512)
        ttnn.matmul(a, b, program_config=blocks(8))
        try:
            with tilework.check():
                trace = ttnn.begin_trace_capture(device)
                _product = ttnn.matmul(a, b, program_config=blocks(8))
                ttnn.end_trace_capture(device, trace)
                _later = zeros(device, 64 * 32, tiles * 32, memory=ttnn.L1_MEMORY_CONFIG)
                ttnn.execute_trace(device, trace)
            kinds = []
        except tilework.CheckError as error:
            kinds = [finding.kind for finding in error.findings]
        assert kinds == ["trace-overwrite"] * is_in_the_way


KEEPS_GOING = """import ttnn
device = ttnn.open_device(0)
x = ttnn.ones([32, 64], ttnn.bfloat8_b, ttnn.TILE_LAYOUT, device)
print(ttnn.argmax(x, dim=-1).to_list()[0])
full = ttnn.ones([2048, 21760], ttnn.bfloat16, ttnn.TILE_LAYOUT, device, ttnn.L1_MEMORY_CONFIG)
for _ in range(2):
    print(ttnn.neg(x).to_list()[0][0])
print(ttnn.neg(full).memory_config().buffer_type.name)
ttnn.add(x, full)
"""


def test_keep_going_lists_every_refusal_that_can_be_computed_past(tmp_path):
    command = [Path(sys.executable).with_name("tilework"), "check", "--keep-going", "--json", tmp_path / "report"]
    result = run(*command, "--", sys.executable, "-c", KEEPS_GOING, check=False)
    assert (result.returncode, result.stdout) == (66, "0\n-1.0\n-1.0\nDRAM\n")
    assert "CardRefusal" in result.stderr
    found = json.loads((tmp_path / "report").read_text())["findings"]
    assert [(one["kind"], one["line"], one["count"]) for one in found] == [
        ("card-refuses", 4, 1),
        ("card-refuses", 7, 2),
        ("card-refuses", 8, 1),
    ]
