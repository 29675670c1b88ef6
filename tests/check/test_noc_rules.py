"""The NoC's rules and races on semaphores, each faulty kernel beside its twin: see support/kernels.py for the marks."""

from functools import partial

import pytest
import torch
from support.kernels import assert_caught, findings_of, marked, program_of, row_of, run_checked, tiles

import ttnn

# The rectangle of cores `first` to `last` of the first row.
ROW = """const auto row = [&](uint32_t first, uint32_t last, uint32_t at) {
    return get_noc_multicast_addr(my_x[0] - x + first, my_y[0], my_x[0] - x + last, my_y[0], at);
};"""
SLOW_WORK = "for (int i = 0; i < 20; ++i) { noc_async_read_page(0, in, get_write_ptr(0)); noc_async_read_barrier(); }"


@pytest.fixture
def caught(device, tmp_path):
    return partial(assert_caught, device, tmp_path)


def on_first_core(body):
    return f"""{ROW}
        if (x != 0) return;
        const uint32_t from = get_write_ptr(0), to = get_write_ptr(1);
        {body}
        noc_async_full_barrier();"""


class TestNocProtocol:
    @pytest.mark.parametrize(("role", "right", "wrong"), [("reader", "1, 3", "3, 1"), ("writer", "3, 1", "1, 3")])
    def test_corners_in_the_wrong_order_for_their_noc(self, caught, role, right, wrong):
        body = f"""
            noc_async_write_multicast(from, row({wrong}, to), 64, 3);  // wrong, here
            noc_async_write_multicast(from, row({right}, to), 64, 3);  // right"""
        caught("noc-protocol", "wraps round", cores=4, **{role: on_first_core(body)})

    def test_a_rectangle_that_is_meant_to_wrap_reaches_both_ends_of_the_row(self, device, tmp_path):
        reader = f"""{ROW}
            if (x == 3) {{
                *WORDS(get_semaphore(1)) = 1;
                noc_semaphore_set_multicast(get_semaphore(1), row(6, 1, get_semaphore(0)), 4);
            }} else if (x < 2 || x > 5) {{
                noc_semaphore_wait(WORDS(get_semaphore(0)), 1);
            }}"""
        assert run_checked(device, tmp_path, False, cores=8, reader=reader) == []

    @pytest.mark.parametrize(
        ("says", "wrong", "right"),
        [
            ("no bytes", "noc_async_write(from, on(1, to), 0)", "noc_async_write(from, on(1, to), 16)"),
            ("no bytes", "noc_async_read(on(1, to), from, 0)", "noc_async_read(on(1, to), from, 16)"),
            (
                "one packet",
                "noc_async_write_one_packet(from, on(1, to), 8224)",
                "noc_async_write(from, on(1, to), 8224)",
            ),
            (
                "one packet",
                "noc_async_read_one_packet(on(1, to), from, 8224)",
                "noc_async_read_one_packet(on(1, to), from, 8192)",
            ),
            (
                "one packet",
                "noc_async_read<2048>(on(1, to), from, 8224)",
                "noc_async_read<8224>(on(1, to), from, 8224)",
            ),
            (
                "above 15",
                "noc_async_write_one_packet_with_trid(from, on(1, to), 16, 16)",
                "noc_async_write_one_packet_with_trid(from, on(1, to), 16, 15)",
            ),
            ("to DRAM", "noc_inline_dw_write(out.get_noc_addr(0), 1)", "noc_inline_dw_write(on(1, to), 1)"),
            ("to DRAM", "noc_semaphore_inc(in.get_noc_addr(0), 1)", "noc_semaphore_inc(on(1, get_semaphore(0)), 1)"),
            (
                "mixes",
                "noc_async_write_multicast(from, get_noc_multicast_addr(2, 1, 19, 18, to), 16, 0)",
                "noc_async_write_multicast(from, get_noc_multicast_addr(2, 1, 2, 1, to), 16, 1)",
            ),
        ],
    )
    def test_a_transfer_that_the_noc_does_not_take(self, caught, says, wrong, right):
        body = on_first_core(f"{wrong};  // wrong, here\n{right};  // right")
        caught("noc-protocol", says, alone=says != "mixes", cores=2, cbs={0: 5, 1: 5}, reader=body)

    def test_a_link_that_is_never_ended(self, caught):
        body = """
            noc_async_write_multicast(from, row(1, 3, to), 64, 3, true);  // here
            noc_async_write_multicast(from, row(1, 3, to + 64), 64, 3, false);  // right"""
        caught("noc-protocol", "nothing ends", cores=4, reader=on_first_core(body))

    @pytest.mark.parametrize(
        "between",
        ["noc_async_write(from, on(1, to + 128), 16)", "noc_async_write_multicast(from, row(1, 2, to + 128), 16, 2)"],
    )
    def test_another_transfer_inside_a_link(self, caught, between):
        body = f"""
            noc_async_write_multicast(from, row(1, 3, to), 64, 3, true);  // also
            {between};  // wrong, here
            noc_async_write_multicast(from, row(1, 3, to + 64), 64, 3);
            {between};  // right"""
        caught("noc-protocol", "linked multicast holds", cores=4, reader=on_first_core(body))


class TestSemaphoreRaces:
    def test_a_first_reset_that_nothing_orders_with_an_increment(self, caught):
        reader = """
            if (x == 0) {
                *WORDS(get_semaphore(0)) = 0;  // wrong, here
                noc_semaphore_wait(WORDS(get_semaphore(0)), 1);
            } else {
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);  // also
            }"""
        caught("race", "lost if it comes first", cores=2, reader=reader)

    def test_a_reset_after_the_others_have_been_let_go(self, caught):
        reader = """
            if (x == 0) {
                noc_semaphore_wait_min(WORDS(get_semaphore(0)), 1);
                noc_semaphore_set(WORDS(get_semaphore(0)), 0);  // right
                noc_semaphore_inc(on(1, get_semaphore(1)), 1);
                noc_semaphore_set(WORDS(get_semaphore(0)), 0);  // wrong, here
                noc_semaphore_wait_min(WORDS(get_semaphore(0)), 1);
            } else {
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);
                noc_semaphore_wait(WORDS(get_semaphore(1)), 1);
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);  // also
            }"""
        caught("race", "lost if it comes first", cores=2, reader=reader)

    def test_a_reset_that_may_erase_a_flag(self, caught):
        reader = """
            if (x == 0) {
                noc_semaphore_set(WORDS(get_semaphore(0)), 0);  // right
                noc_semaphore_inc(on(1, get_semaphore(1)), 1);
                noc_semaphore_set(WORDS(get_semaphore(0)), 0);  // wrong, here
                noc_semaphore_wait(WORDS(get_semaphore(0)), 1);
            } else {
                noc_semaphore_wait(WORDS(get_semaphore(1)), 1);
                noc_semaphore_set_remote(get_semaphore(1), on(0, get_semaphore(0)));  // also
            }"""
        caught("race", cores=2, reader=reader)

    @pytest.mark.parametrize("between", ["", SLOW_WORK])
    def test_an_exact_wait_that_can_be_overshot(self, caught, between):
        reader = f"""
            if (x == 0) {{
                noc_semaphore_wait(WORDS(get_semaphore(0)), 1);  // wrong, here
                noc_semaphore_wait_min(WORDS(get_semaphore(0)), 1);  // right
            }} else {{
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);
                {between}
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);  // also
            }}"""
        caught("race", "exactly 1", alone=bool(between), cores=2, reader=reader)

    def test_a_semaphore_that_is_changed_while_it_is_multicast(self, caught):
        body = """
            *WORDS(get_semaphore(0)) = 1;
            noc_semaphore_set_multicast(get_semaphore(0), row(1, 3, get_semaphore(0)), 3);  // also
            *WORDS(get_semaphore(0)) = 1;
            noc_async_writes_flushed();  // right
            *WORDS(get_semaphore(0)) = 0;  // here"""
        caught("race", "waiting to be sent", cores=4, reader=on_first_core(body))

    def test_a_deadlock_names_the_store_that_erased_the_wake_up(self, caught):
        reader = """
            if (x == 0) {
                noc_semaphore_wait(WORDS(get_semaphore(1)), 1);
                noc_semaphore_set(WORDS(get_semaphore(0)), 0);  // wrong, also
                noc_semaphore_wait(WORDS(get_semaphore(0)), 1);  // here
            } else {
                noc_semaphore_inc(on(0, get_semaphore(0)), 1);  // also
                noc_semaphore_inc(on(0, get_semaphore(1)), 1);
            }"""
        finding = caught("deadlock", cores=2, reader=reader)
        assert "erased the wake-up" in finding.related[0].message

    def test_cores_may_write_one_value_to_a_word_but_not_two(self, caught):
        reader = """
            if (x != 0) {
                noc_inline_dw_write(on(0, get_write_ptr(0)), 1234 + x);  // wrong, here
                noc_inline_dw_write(on(0, get_write_ptr(0)), 1234);  // right
                noc_async_write_barrier();
            }"""
        caught("race", cores=4, reader=reader)


class TestFairSchedule:
    """These are racy, and finish on a card."""

    @pytest.mark.parametrize("waiter", [0, 1])
    @pytest.mark.parametrize(
        ("waits", "signals"),
        [
            ("*word = 0; noc_semaphore_wait(word, 1);", "signal();"),
            ("*word = 0; noc_semaphore_wait(word, 1);", f"{SLOW_WORK} signal();"),
            ("noc_semaphore_wait(word, 1);", f"signal(); {SLOW_WORK} signal();"),
            ("while (*word != 1) {}", "signal(); riscv_wait(10000); signal();"),
        ],
    )
    def test_a_plain_run_finishes(self, device, tmp_path, waiter, waits, signals):
        reader = f"""
            auto* word = WORDS(get_semaphore(0));
            const auto signal = [&] {{ noc_semaphore_inc(on({waiter}, get_semaphore(0)), 1); }};
            if (x != {waiter}) {{ {signals} return; }}
            {waits}
            noc_async_read_page(0, in, get_write_ptr(1));
            noc_async_read_barrier();
            noc_async_write_page(0, out, get_write_ptr(1));
            noc_async_write_barrier();"""
        for _ in range(20):
            tensors = [tiles(device, 1), ttnn.zeros([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device)]
            ttnn.generic_op(tensors, program_of(tmp_path, tensors, cores=2, reader=reader))
            assert torch.equal(*map(ttnn.to_torch, tensors))


def test_the_bytes_that_an_overrunning_pack_did_write_count_as_written(device, tmp_path):
    small = ttnn.CBDescriptor(256, row_of(1), [ttnn.CBFormatDescriptor(16, ttnn.bfloat16, 256)])
    reader = """
        cb_reserve_back(0, 1); noc_async_read_page(0, in, get_write_ptr(0));
        noc_async_read_barrier(); cb_push_back(0, 1);"""
    compute = """
        compute_kernel_hw_startup(0, 16); copy_tile_init(0); cb_wait_front(0, 1); cb_reserve_back(16, 1);
        tile_regs_acquire(); copy_tile(0, 0, 0); tile_regs_commit(); tile_regs_wait();
        pack_tile(0, 16);  // here
        tile_regs_release(); cb_push_back(16, 1);"""
    writer = """
        cb_wait_front(16, 1); noc_async_write(get_read_ptr(16), out.get_noc_addr(0), 256);
        noc_async_write_barrier();"""

    def work():
        tensors = [tiles(device, 1), ttnn.empty([1, 128], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT, device)]
        kernels = {"reader": reader, "compute": compute, "writer": writer}
        ttnn.to_torch(ttnn.generic_op(tensors, program_of(tmp_path, tensors, True, cbs={0: 1, 16: small}, **kernels)))

    (finding,) = findings_of(work)
    assert (finding.kind, {(finding.file, finding.line)}) == ("out-of-bounds", marked(tmp_path, "here"))
