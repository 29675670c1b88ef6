"""What the sanitizer finds in Triton kernels. An argument chooses between a fault and its twin, to compile less."""

import itertools
import json
import random
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from support import run
from support.triton_findings import findings_of, summary
from triton.tools.tensor_descriptor import TensorDescriptor

import tilework
import ttnn
from tilework.triton import Kernel

TILEWORK = Path(sys.executable).with_name("tilework")


@triton.jit(noinline=True)
def advanced(pointer, step):
    return pointer + step


@triton.jit(do_not_specialize=["start", "n_read", "n_written"])
def interleave(even, odd, out, start, n_read, n_written):
    lanes = tl.arange(0, 8)
    sources = tl.where(lanes % 2 == 0, advanced(even, start), odd + start) + tl.program_id(0) * 8 + lanes // 2
    for half in range(2):
        places = tl.program_id(0) * 16 + half * 8 + lanes
        values = tl.load(sources, places < n_read, other=-1)  # load
        tl.store(out + places, values, places < n_written)  # store
        sources += 4


def test_a_pointer_is_held_to_its_own_argument_through_selects_loops_and_calls():
    memory = np.arange(80, dtype=np.int32)
    even, odd, out, beyond = memory[:10], memory[10:20], memory[20:40], memory[40:]
    assert findings_of(interleave, (3,), even, odd, out, 0, 20, 20) == []
    assert out.tolist() == np.stack([even, odd], 1).ravel().tolist()

    found = findings_of(interleave, (3,), even, odd, out, 0, 48, 20)
    assert summary(found) == [("out-of-bounds", "load", (1, 0, 0), 2)]
    assert found[0].kernel == "interleave"
    assert found[0].message == "lane [4] of the load reads even[10], whose elements are 0 to 9; the address is in odd"

    found = findings_of(interleave, (3,), even, odd, out, -1, 20, 21)
    assert summary(found) == [("out-of-bounds", "load", (0, 0, 0), 1), ("out-of-bounds", "store", (1, 0, 0), 1)]
    assert "reads even[-1]" in found[0].message
    assert out[:4].tolist() == [0, 0, 0, 10]
    assert beyond.tolist() == list(range(40, 80))


@triton.jit(do_not_specialize=["n"])
def copy_described(source, out, n):
    lanes = tl.arange(0, 64)
    tl.store(out + lanes, source.load([0]), lanes < n)


def test_a_descriptor_that_is_larger_than_its_tensor_is_out_of_bounds():
    values, out = torch.arange(48.0), torch.zeros(48)
    assert findings_of(copy_described, (1,), TensorDescriptor(values, [48], [1], [64]), out, 48) == []
    assert out.equal(values)
    (found,) = findings_of(copy_described, (1,), TensorDescriptor(values, [52], [1], [64]), out, 48)
    assert found.message.startswith("lane [48] of the load reads source[48], whose elements are 0 to 47")


@triton.jit(do_not_specialize=["n"])
def count_up(out, n):
    lanes = tl.arange(0, 64)
    tl.store(out + lanes, lanes, lanes < n)


def test_a_ttnn_tensor_ends_with_its_logical_values(device):
    out = ttnn.from_torch(torch.zeros(2, 24), ttnn.float32, layout=ttnn.TILE_LAYOUT, device=device)
    assert findings_of(count_up, (1,), out, 48) == []
    assert ttnn.to_torch(out).flatten().tolist() == list(range(48))
    (found,) = findings_of(count_up, (1,), out, 49)
    assert found.message == "lane [48] of the store writes out[48], whose elements are 0 to 47"


@triton.jit(do_not_specialize=["stride", "case"])
def first_of_rows(table, out, stride, case):
    row = tl.program_id(0)
    if case == 0:
        start = (row * stride).to(tl.int64)  # too late
    elif case == 1:
        start = row.to(tl.int64) * stride
    elif case == 2:
        start = (row * stride - row * (stride - 1)).to(tl.int64)  # wraps, and wraps back
    else:
        start = ((row * stride * 40503) & 3).to(tl.int64)  # a hash
    lanes = tl.arange(0, 2)
    tl.store(out + row * 2 + lanes, tl.load(table + start + lanes))  # access


def test_an_offset_that_overflows_is_found_at_its_product(tmp_path):
    stride = 1 << 30
    table = np.memmap(tmp_path / "sparse", np.uint8, "w+", shape=4 * stride + 2)
    table[::stride] = [1, 2, 3, 4, 5]
    out = np.zeros(10, np.uint8)
    found = findings_of(first_of_rows, (5,), table, out, stride, 0)
    # The last program's wraps right round, to an address that is in bounds.
    assert summary(found) == [("offset-overflow", "too late", "access", (2, 0, 0), 3)]
    assert found[0].message.endswith(f"leads to table[{-(2**31)}] instead of table[{2**31}]")
    for case in (3, 2, 1):
        assert findings_of(first_of_rows, (5,), table, out, stride, case) == []
    assert out[::2].tolist() == [1, 2, 3, 4, 5]


@triton.jit(do_not_specialize=["n", "case"])
def use_padded(source, out, n, case):
    lanes = tl.arange(0, 8)
    inside = lanes < n
    x = tl.load(source + lanes, inside)  # load
    ones = tl.where(inside, 1.0, 0.0)
    if case == 0:
        total = tl.zeros([8], tl.float32)
        for _ in range(n):
            total += x
        tl.store(out, tl.sum(total))
    elif case == 1:
        tl.store(out + lanes, tl.load(source + x.to(tl.int32)), inside)
    elif case == 2:
        if tl.max(x) > 0:
            tl.store(out, 1.0)
    elif case == 3:
        tl.store(out + lanes, 1.0, x > 2)
    elif case == 4:
        tl.store(out + lanes, tl.cumsum(x, 0, reverse=True), inside)
    else:
        tl.store(out + lanes, tl.cumsum(x, 0), inside & (x > 0))
        tl.store(out + 5, tl.sum(tl.where(inside, x, 0.0)))
        tl.store(out + 6, tl.sum(x * ones))
        tl.store(out + 7, tl.max(x + tl.where(inside, 0.0, -float("inf"))))


def warned_lines(kernel, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", tilework.CheckWarning)
        assert findings_of(kernel, (1,), *arguments) == []
    lines = Path(__file__).read_text().splitlines()
    return [lines[int(str(warning.message).split(":")[1]) - 1].partition("# ")[2] for warning in caught]


@pytest.mark.parametrize("case", range(5), ids=["sum", "gather", "branch", "mask", "scan"])
def test_a_masked_lane_that_reaches_a_result_is_a_warning_at_its_load(case):
    source, out = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    assert warned_lines(use_padded, source, out, 5, case) == ["load"]
    assert warned_lines(use_padded, source, out, 8, case) == []


@triton.jit(do_not_specialize=["n", "case"])
def reduce_padded(source, out, n, case):
    lanes = tl.arange(0, 8)
    x = tl.load(source + lanes, lanes < n)  # load
    if case == 0:
        total = tl.max(x)
    elif case == 1:
        total = tl.sum(tl.exp(x))
    else:
        total = tl.sum(x + tl.load(source + lanes))
    tl.store(out, total)  # store


def test_a_masked_lane_is_an_error_where_its_zero_changes_a_reduction():
    source, out = np.arange(1, 9, dtype=np.float32), np.zeros(1, np.float32)
    for values, case in ((-source, 0), (source, 1)):
        assert summary(findings_of(reduce_padded, (1,), values, out, 5, case)) == [
            ("masked-lane", "load", "store", (0, 0, 0), 1)
        ]
    for case in (0, 2):
        assert warned_lines(reduce_padded, source, out, 5, case) == ["load"]


def test_masked_lanes_that_are_dropped_are_silent():
    source, out = np.arange(1, 9, dtype=np.float32), np.zeros(8, np.float32)
    assert warned_lines(use_padded, source, out, 5, 5) == []
    assert out.tolist() == [1, 3, 6, 10, 15, 15, 15, 5]


@triton.jit(do_not_specialize=["rows", "left_depth", "right_depth"])
def padded_product(left, right, out, rows, left_depth, right_depth):
    down, across = tl.arange(0, 4)[:, None], tl.arange(0, 4)[None, :]
    places = down * 4 + across
    a = tl.load(left + places, (down < rows) & (across < left_depth))  # left
    b = tl.load(right + places, down < right_depth, other=0.0)
    tl.store(out + places, tl.dot(a, b), down < rows)


def test_a_dot_passes_on_a_masked_lane_unless_it_meets_a_zero():
    left, right = np.arange(1, 33, dtype=np.float32).reshape(2, 4, 4)
    out = np.zeros((4, 4), np.float32)
    assert warned_lines(padded_product, left, right, out, 3, 2, 3) == ["left"]
    assert warned_lines(padded_product, left, right, out, 3, 2, 2) == []
    np.testing.assert_array_equal(out[:3], left[:3, :2] @ right[:2])


PLAIN, ATOMIC, LOCKED, OWN_LOCK, RELAXED_LOCK, RELEASED_EARLY, NEVER_RELEASED, ZEROED_INSIDE = range(8)


@triton.jit(do_not_specialize=["case"])
def accumulate(totals, locks, case):
    me = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
    places = totals + tl.arange(0, 4)
    lock = locks + tl.where(case == 3, me, 0)
    if case == 1 or case == 7:
        if case == 7 and me == 0:
            tl.store(places, 0)  # zero
        tl.atomic_add(places, me)  # add
    else:
        if case == 4:
            while tl.atomic_cas(lock, 0, 1, sem="relaxed") == 1:
                pass
        elif case != 0:
            while tl.atomic_cas(lock, 0, 1) == 1:  # take
                pass
        total = tl.load(places)  # read
        if case == 5:
            tl.atomic_xchg(lock, 0)
        tl.store(places, total + me)  # write
        if case != 5 and case != 6:
            tl.atomic_xchg(lock, 0)


@pytest.mark.parametrize("case", [ATOMIC, LOCKED])
def test_atomics_and_locks_are_silent(case):
    totals = np.zeros(4, np.int32)
    assert findings_of(accumulate, (3, 2), totals, np.zeros(6, np.int32), case) == []
    assert totals.tolist() == [15] * 4


@pytest.mark.parametrize("case", [PLAIN, OWN_LOCK, RELAXED_LOCK, RELEASED_EARLY])
def test_an_update_that_no_lock_covers_races(case):
    found = findings_of(accumulate, (3, 2), np.zeros(4, np.int32), np.zeros(6, np.int32), case)
    assert summary(found) == [("race", "read", "write", (1, 0, 0), 5), ("race", "write", "write", (1, 0, 0), 5)]
    assert found[0].message.startswith("lane [0] of the load reads totals[0], which program (0, 0, 0) writes")


def test_atomics_race_with_a_store_that_they_do_not_wait_for():
    found = findings_of(accumulate, (3, 2), np.zeros(4, np.int32), np.zeros(6, np.int32), ZEROED_INSIDE)
    assert summary(found) == [("race", "add", "zero", (1, 0, 0), 5)]


def test_a_lock_that_is_never_released_ends_the_launch():
    found = findings_of(accumulate, (3, 2), np.zeros(4, np.int32), np.zeros(6, np.int32), NEVER_RELEASED)
    assert summary(found) == [("deadlock", "take", (1, 0, 0), 1)]


@triton.jit(do_not_specialize=["summer"])
def last_one_sums(parts, arrivals, out, summer):
    me = tl.program_id(0)
    tl.store(out + 1, 7)  # the same from every program
    tl.store(parts + me, me)  # part
    if tl.atomic_add(arrivals, 1) == summer:
        lanes = tl.arange(0, 64)
        tl.store(out, tl.sum(tl.load(parts.to(tl.pointer_type(tl.int8)) + lanes * 4).to(tl.int32)))  # bytes


def test_a_counter_orders_those_that_have_arrived_before_the_one_that_reads_it():
    out = np.zeros(2, np.int32)
    assert findings_of(last_one_sums, (64,), np.zeros(64, np.int32), np.zeros(1, np.int32), out, 63) == []
    assert out.tolist() == [63 * 32, 7]
    found = findings_of(last_one_sums, (64,), np.zeros(64, np.int32), np.zeros(1, np.int32), out, 61)
    assert summary(found) == [("race", "part", "bytes", (62, 0, 0), 2)]


READ, WRITE, RELEASE, ACQUIRE, BOTH = range(5)


@triton.jit
def follow_script(script, data, flags, seen, STEPS: tl.constexpr):
    me = tl.program_id(0)
    for i in range(me * STEPS, (me + 1) * STEPS):
        action, place = tl.load(script + 2 * i), tl.load(script + 2 * i + 1)
        if action == 0:
            tl.store(seen + me, tl.load(data + place))
        elif action == 1:
            tl.store(data + place, i + 1)
        elif action == 2:
            tl.atomic_add(flags + place, 1, sem="release")
        elif action == 3:
            tl.store(seen + me, tl.atomic_add(flags + place, 0, sem="acquire"))
        else:
            tl.store(seen + me, tl.atomic_add(flags + place, 1))


def has_race(scripts):
    """By keeping, for each program and each flag, the set of all accesses that come before it."""
    accesses, released = [], {}
    for script in scripts:
        known = set()
        for action, place in script:
            if action in (READ, WRITE):
                rivals = {i for i, other in enumerate(accesses) if other[1] == place and WRITE in (action, other[0])}
                if rivals - known:
                    return True
                known.add(len(accesses))
                accesses.append((action, place))
            if action in (ACQUIRE, BOTH):
                known |= released.get(place, set())
            if action in (RELEASE, BOTH):
                released[place] = released.get(place, set()) | known
    return False


def test_races_are_those_of_a_plain_model_of_order():
    generator, verdicts = random.Random(1), []
    for programs, _ in itertools.product((2, 3, 5), range(300)):
        actions = generator.choices(range(5), [2, 1, 2, 2, 5], k=programs * 6)
        scripts = np.array([(action, generator.randrange(3)) for action in actions], np.int32).reshape(-1, 6, 2)
        verdicts.append(has_race(scripts.tolist()))
        found = findings_of(follow_script, (programs,), scripts, *np.zeros((3, 8), np.int32), 6)
        assert {finding.kind for finding in found} == ({"race"} if verdicts[-1] else set()), scripts.tolist()
    assert 0.25 < np.mean(verdicts) < 0.75


COUNT = """tt.func public @count(%counters: !tt.ptr<i32>, %others: !tt.ptr<i32>) {
  %id = tt.get_program_id x : i32
  %zero = arith.constant 0 : i32
  %first = arith.cmpi eq, %id, %zero : i32
  cf.cond_br %first, ^add(%others : !tt.ptr<i32>), ^add(%counters : !tt.ptr<i32>)
^add(%base: !tt.ptr<i32>):
  %place = tt.addptr %base, %id : !tt.ptr<i32>, i32
  %old = tt.atomic_cas acq_rel, gpu, %place, %zero, %id : (!tt.ptr<i32>, i32, i32) -> i32
  tt.return
}
"""


def test_the_command_reports_a_line_of_ir_where_there_is_no_python(tmp_path):
    kernel, report, rules = tmp_path / "count.mlir", tmp_path / "report.json", tmp_path / "rules"
    kernel.write_text(COUNT)
    script = f"""
import array, tilework.triton
counters = array.array("i", [0] * 2)
tilework.triton.Kernel.from_file({str(kernel)!r})[5](counters, array.array("i", [0]))
print(*counters)
"""
    result = run(TILEWORK, "check", "--json", report, "--", sys.executable, "-c", script, check=False)
    assert (result.returncode, result.stdout) == (66, "0 1\n")
    assert f"{kernel}:8: error: out-of-bounds: the atomic updates arg0[2], whose elements are 0 to 1" in result.stderr
    assert "in: count, program (2, 0, 0); 3 times over programs and launches" in result.stderr
    (finding,) = json.loads(report.read_text())["findings"]
    assert [finding[key] for key in ("text", "program", "core")] == [COUNT.splitlines()[7].strip(), [2, 0, 0], None]

    rules.write_text("out-of-bounds count.mlir:8 -- on purpose\n")
    counters = np.zeros(4, np.int32)
    with tilework.check(suppress=rules):
        Kernel.from_file(kernel)[4](counters[:2], np.zeros(1, np.int32))
    assert counters.tolist() == [0, 1, 0, 0]
