"""Users' kernels, replayed against a card's rates. Cycles of upstream's NoC table are a Wormhole's nanoseconds."""

import tempfile
from pathlib import Path

import pytest
from support.kernels import READER, WRITER, program_of, tiles

import tilework
import ttnn


def timed(device, folder, **program):
    folder = Path(tempfile.mkdtemp(dir=folder))  # the program cache knows a kernel by its path
    tensors = [tiles(device, 64), tiles(device, 64)]
    with tilework.estimate() as run:
        ttnn.generic_op(tensors, program_of(folder, tensors, **program))
    [op] = run.ops
    assert op.is_modelled
    return op


def text_of(step):
    return Path(step.file).read_text().splitlines()[step.line - 1].strip()


@pytest.mark.parametrize(("count", "size", "published"), [(1, 2048, 286), (64, 64, 1778), (64, 2048, 4859)])
def test_reads_take_what_upstream_measured(device, tmp_path, count, size, published):
    reads = f"for (int i = 0; i < {count}; ++i) noc_async_read(on(1, get_write_ptr(0)), get_write_ptr(1), {size});"
    op = timed(device, tmp_path, reader=reads + "noc_async_read_barrier();")
    idle = timed(device, tmp_path, reader="")
    assert (op.ns - idle.ns, idle.bound) == (pytest.approx(published, rel=0.15), "fixed")


def test_a_barrier_for_each_page_is_slower_and_its_read_is_named(device, tmp_path):
    reads = "for (uint32_t i = 0; i < 64; ++i) {{\nnoc_async_read_page(i, in, get_write_ptr(0));\n{}\n}}\n"
    reads += "noc_async_read_barrier();"
    batched = timed(device, tmp_path, reader=reads.format(""))
    waiting = timed(device, tmp_path, reader=reads.format("noc_async_read_barrier();"))
    assert waiting.ns > 4 * batched.ns
    assert (waiting.bound, waiting.cores) == ("dram", 1)
    assert text_of(waiting.critical_path[0]).startswith("noc_async_read_page")
    assert f"The rest wait for reader_twin.cpp:{waiting.critical_path[0].line}" in waiting.advice


def test_a_second_page_lets_reading_and_writing_overlap(device, tmp_path):
    copy = {"reader": READER.replace("i < 4", "i < 64"), "writer": WRITER.replace("i < 4", "i < 64")}
    single, double = (timed(device, tmp_path, cbs={0: pages}, **copy).ns for pages in (1, 2))
    assert 1.7 < single / double < 2.1


RELAY = """
auto* flag = reinterpret_cast<volatile tt_l1_ptr uint32_t*>(get_semaphore(0));
if (x != 0) WAIT;
for (uint32_t i = 0; i < 16; ++i) { noc_async_read_page(i, in, get_write_ptr(0)); noc_async_read_barrier(); }
if (x != 3) noc_semaphore_inc(on(x + 1, get_semaphore(0)), 1);
noc_async_atomic_barrier();"""


@pytest.mark.parametrize(
    "wait", ["noc_semaphore_wait(flag, 1)", "noc_semaphore_wait_min(flag, 1)", "while (*flag == 0) {}"]
)
def test_cores_that_wait_for_each_other_add_up(device, tmp_path, wait):
    together = timed(device, tmp_path, cores=4, reader=RELAY.replace("WAIT", ""))
    in_turn = timed(device, tmp_path, cores=4, reader=RELAY.replace("WAIT", wait))
    assert 3.3 < in_turn.ns / together.ns < 4.1


def test_products_take_their_phases_whoever_listens(device, tmp_path):
    compute = """
mm_init(0, 0, 16);
cb_wait_front(0, 1);
tile_regs_acquire();
for (int i = 0; i < 1000; ++i) matmul_tiles(0, 0, 0, 0, 0);
tile_regs_commit(); tile_regs_wait(); tile_regs_release();
cb_pop_front(0, 1);"""
    program = {"reader": READER.replace("i < 4", "i < 1"), "compute": compute}
    op = timed(device, tmp_path, **program)
    assert op.bound == "maths"
    assert 64_000 < op.ns < 110_000
    assert "matmul_tiles" in text_of(op.critical_path[0])
    with tilework.check():
        assert timed(device, tmp_path, **program).ns == op.ns
