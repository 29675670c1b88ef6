"""Freed DRAM goes back to the host, and nothing that is still wanted goes with it."""

import time
from pathlib import Path

from support import TILE

import ttnn


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) >> 8


def megabytes(count, device, value=1):
    return ttnn.full([count * 32, 16384], value, ttnn.bfloat16, TILE, device)


def test_large_tensors_go_back_at_once_and_their_neighbours_stay(device):
    before = resident_megabytes()
    tensors = [megabytes(size, device, size) for size in (1, 150, 2, 150, 3)]
    ttnn.deallocate(tensors[1])
    del tensors[3]
    assert resident_megabytes() - before < 100
    for kept, value in ((tensors[0], 1), (tensors[2], 2), (tensors[3], 3)):
        assert ttnn.min(kept).item() == ttnn.max(kept).item() == value


def test_a_loops_memory_goes_back_once_it_has_ended(device):
    before = resident_megabytes()
    for _ in range(4):
        megabytes(200, device)
    patience = time.monotonic() + 60
    while resident_megabytes() - before > 64:
        assert time.monotonic() < patience
        time.sleep(0.1)


def test_a_trace_keeps_the_memory_that_it_reads(device):
    x = megabytes(300, device, 5)
    ttnn.min(x)
    trace = ttnn.begin_trace_capture(device)
    least = ttnn.min(x)
    ttnn.end_trace_capture(device, trace)
    ttnn.deallocate(x)
    ttnn.execute_trace(device, trace)
    assert least.item() == 5
