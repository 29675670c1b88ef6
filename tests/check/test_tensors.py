"""What the sanitizer finds in the host's use of tensors, built-in ops and traces."""

import inspect

import pytest
import torch
from support.kernels import empty_tiles, findings_of, program_of, tiles

import tilework
import ttnn


def line_with(mark, work):
    lines, first = inspect.getsourcelines(work)
    return __file__, first + next(i for i, line in enumerate(lines) if line.rstrip().endswith(f"# {mark}"))


def assert_twins(work, kind, here="here"):
    assert findings_of(lambda: work(False)) == []
    (finding,) = findings_of(lambda: work(True))
    assert finding.kind == kind
    assert here is None or (finding.file, finding.line) == line_with(here, work)
    assert line_with("also", work) in [(note.file, note.line) for note in finding.related]
    return finding


def test_a_tensor_used_after_its_alias_was_deallocated(device):
    def work(faulty):
        x = tiles(device, 2)
        other = ttnn.reshape(x, [2, 32, 32]) if faulty else ttnn.clone(x)
        ttnn.deallocate(other)  # also
        ttnn.exp(x)  # here

    assert_twins(work, "use-after-free")


def test_a_freed_buffer_reached_through_stale_runtime_arguments(device, tmp_path):
    reader = "noc_async_read_page(0, in, get_write_ptr(0));\nnoc_async_read_barrier();"

    def work(faulty):
        source, target = tiles(device, 1), tiles(device, 1)
        program = program_of(tmp_path, [source, target], reader=reader)
        if faulty:
            del source  # also
        ttnn.generic_op([target], program)

    finding = assert_twins(work, "use-after-free", here=None)
    assert finding.text.startswith("noc_async_read_page")


def test_unwritten_values_go_through_ops_only_where_results_depend_on_them(device):
    def work(faulty):
        unwritten = ttnn.empty([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)  # also
        both = ttnn.exp(ttnn.concat([tiles(device, 1), unwritten], dim=0))
        sums = ttnn.sum(both, dim=1, keepdim=True)
        ttnn.to_torch(sums[: 33 if faulty else 32])  # here

    assert_twins(work, "uninitialized-read")


def test_an_op_in_place_gives_its_right_result_though_it_is_tried_twice(device):
    def work():
        both = ttnn.concat([tiles(device, 1), empty_tiles(device, 1)], dim=0)
        ttnn.add_(both, both)
        assert ttnn.to_torch(both[:32]).equal(2 * ttnn.to_torch(tiles(device, 1)))

    assert findings_of(work) == []


@pytest.mark.parametrize(("rows", "kinds"), [(3, []), (4, ["uninitialized-read"])])
def test_only_logical_values_need_writing(device, tmp_path, rows, kinds):
    writer = "noc_async_write(MEM_ZEROS_BASE, get_noc_addr(0, out), 3 * 32);\nnoc_async_write_barrier();"

    def work():
        result = ttnn.empty([rows, 16], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        ttnn.to_torch(ttnn.generic_op([result], program_of(tmp_path, [result, result], writer=writer)))

    assert [finding.kind for finding in findings_of(work)] == kinds


def test_what_was_there_before_the_block_counts_as_written(device):
    before = empty_tiles(device, 1)
    with tilework.check():
        assert ttnn.to_torch(before).shape == (32, 32)


def capture(device, model):
    model()
    trace = ttnn.begin_trace_capture(device)
    result = model()
    ttnn.end_trace_capture(device, trace)
    return trace, result


def test_a_replay_writes_over_a_tensor_allocated_after_the_capture(device):
    def work(faulty):
        x = tiles(device, 1)
        kept = None if faulty else tiles(device, 1)
        trace, _ = capture(device, lambda: (x + 1) * x)
        kept = x.cpu().to(device) if faulty else kept  # also
        ttnn.execute_trace(device, trace)  # here
        assert ttnn.to_torch(kept).equal(ttnn.to_torch(x)) != faulty

    assert_twins(work, "trace-overwrite")


def test_a_replayed_kernel_writes_over_a_later_tensor(device, tmp_path):
    writer = "noc_async_write(MEM_ZEROS_BASE, get_noc_addr(0, out), 512);\nnoc_async_write_barrier();"

    def model():
        scratch = empty_tiles(device, 1)
        ttnn.generic_op([scratch], program_of(tmp_path, [scratch, scratch], writer=writer))

    def work(faulty):
        trace, _ = capture(device, model)
        later = ttnn.ones([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)  # also
        if not faulty:
            ttnn.deallocate(later)
        ttnn.execute_trace(device, trace)  # here

    assert_twins(work, "trace-overwrite")


def test_two_traces_may_share_memory_until_an_overwritten_output_is_read(device):
    def work(faulty):
        x = tiles(device, 1)
        x - 1
        first, _kept = capture(device, lambda: (x + 1) * x)
        second, output = capture(device, lambda: x - 1)
        ttnn.execute_trace(device, second)
        ttnn.execute_trace(device, first)  # also
        if not faulty:
            ttnn.execute_trace(device, second)
        ttnn.to_torch(output)  # here

    assert_twins(work, "trace-overwrite")


def test_another_traces_input_may_be_overwritten_if_it_is_refilled(device):
    def work(faulty):
        x = tiles(device, 1)
        x - 1
        first, _kept = capture(device, lambda: (x + 1) * x)
        later = tiles(device, 1)
        second, output = capture(device, lambda: later - 1)
        ttnn.execute_trace(device, first)  # also
        if not faulty:
            ttnn.copy_host_to_device_tensor(x.cpu(), later)
        ttnn.execute_trace(device, second)
        ttnn.to_torch(output)  # here

    assert_twins(work, "trace-overwrite")


def test_a_traces_next_input_may_lie_where_its_first_did(device):
    def work():
        x = tiles(device, 1)
        x + x
        address = x.buffer_address()
        trace = ttnn.begin_trace_capture(device)
        y = x + x
        ttnn.deallocate(x)
        z = y + y
        ttnn.end_trace_capture(device, trace)
        z.deallocate()
        again = ttnn.from_torch(torch.ones(32, 32), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        assert again.buffer_address() == address
        ttnn.execute_trace(device, trace)
        assert ttnn.to_torch(y).eq(2).all()

    assert findings_of(work) == []


@pytest.mark.parametrize("write", ["op", "host"])
def test_a_write_through_a_view_counts_for_that_part_alone(device, write):
    with tilework.check():
        ones = ttnn.ones([12 * 32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        whole = ttnn.empty([3 * 12 * 32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        first, second = (ttnn.narrow(whole, 0, part * 12 * 32, 12 * 32) for part in range(2))
        ttnn.copy(ones, second) if write == "op" else ttnn.copy_host_to_device_tensor(ones.cpu(), second)
        assert ttnn.sum(second).item() == second.to_numpy().sum() == 12 * 1024
        with pytest.raises(tilework.CheckError, match="uninitialized-read"), tilework.check():
            ttnn.sum(first).item()
