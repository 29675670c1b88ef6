"""Programs that wait for each other: on one worker, on several and under the sanitizer."""

import itertools
import random
import sys

import numpy as np
import pytest
import triton
import triton.language as tl
from support import run
from support.kernels import findings_of

from tilework.triton import Kernel

SWAP, VOLATILE, IN_A_CALL, SWEEP, ONE_AFTER_ANOTHER, UNDER_A_LOCK, WITH_A_LIMIT, COUNTING, PLAIN = range(9)


@triton.jit(noinline=True)
def is_set(flag):
    return tl.atomic_add(flag, 0) != 0


@triton.jit(do_not_specialize=["way", "last"])
def sum_from_the_end(sums, flags, lock, way, last):
    """Each program waits for the next one's sum, as far as `last`."""
    me, lanes = tl.program_id(0), tl.arange(0, 16)
    own = tl.cumsum(lanes * (me + 1), 0)  # a tile that must outlive the wait
    flag = flags + 2 * (me + 1)
    if me < last:
        if way == 0:
            while tl.atomic_cas(flag, 1, 1) != 1:
                pass
        elif way == 1:
            while tl.load(flag, volatile=True) == 0:
                pass
        elif way == 2:
            while not is_set(flag):
                pass
        elif way == 3:
            count = 0
            while count == 0:
                for i in range(2):
                    count += tl.atomic_add(flag + i, 0)
        elif way == 4:
            turn = 0
            while tl.atomic_add(flag + turn % 2, 0) == 0:
                turn += 1
        elif way == 5:
            seen = 0
            while seen == 0:
                while tl.atomic_cas(lock, 0, 1) == 1:
                    pass
                seen = tl.atomic_add(flag, 0)
                tl.atomic_xchg(lock, 0)
        elif way == 6:
            came = 0
            for _ in range(1 << 20):
                if came == 0:
                    came = tl.atomic_add(flag, 0)
        elif way == 7:
            turns = 1
            while tl.load(flag, cache_modifier=".cv") == 0:
                turns += 1
            own *= tl.minimum(turns, 1)
        else:
            value = tl.load(flag)
            while value == 0:
                value = tl.load(flag)
            own *= value
        own += tl.load(sums + 16 * (me + 1) + lanes)
    tl.store(sums + 16 * me + lanes, own)
    tl.atomic_xchg(flags + 2 * me, 1)


def check_sums(way, programs=5, last=None):
    sums, flags = np.zeros((programs + 1, 16), np.int32), np.zeros(2 * programs + 2, np.int32)
    sum_from_the_end[(programs,)](sums, flags, np.zeros(1, np.int32), way, programs - 1 if last is None else last)
    own = np.outer(np.arange(1, programs + 1), np.arange(16).cumsum())
    assert np.array_equal(sums[:-1], own[::-1].cumsum(0)[::-1])


@triton.jit
def pass_round(values, arrivals, rounds):
    """Each program takes its right neighbour's value, with a barrier of the whole grid before and after."""
    count = tl.num_programs(0) * tl.num_programs(1)
    me = tl.program_id(0) + tl.num_programs(0) * tl.program_id(1)
    for step in range(2 * rounds):
        if step % 2 == 1:
            tl.store(values + me, tl.load(values + count + me))
        else:
            tl.store(values + count + me, tl.load(values + (me + 1) % count))
        tl.atomic_add(arrivals, 1)
        while tl.atomic_add(arrivals, 0) < (step + 1) * count:
            pass


def check_barriers(grid, **options):
    count = np.prod(grid)
    values = np.arange(2 * count, dtype=np.int32)
    pass_round[grid](values, np.zeros(1, np.int32), 3, **options)
    assert np.array_equal(values[:count], np.roll(np.arange(count), -3))


@triton.jit
def wait_in_pairs(flags, first):
    me = tl.program_id(0)
    if me >= first and me % 2 == 0:
        while tl.atomic_add(flags + me + 1, 0) == 0:
            pass
    tl.atomic_add(flags + me, 1)


POLL = """
tt.func public @poll(%flag: !tt.ptr<i32>, %data: !tt.ptr<i32>) {
  %id = tt.get_program_id x : i32
  %one = arith.constant 1 : i32
  %is_second = arith.cmpi eq, %id, %one : i32
  cf.cond_br %is_second, ^give, ^wait
^give:
  tt.store %data, %one : !tt.ptr<i32>
  %old = tt.atomic_rmw exch, release, gpu, %flag, %one : (!tt.ptr<i32>, i32) -> i32
  tt.return
^wait:
  WAIT
^take:
  %given = tt.load %data : !tt.ptr<i32>
  %more = arith.addi %given, %one : i32
  tt.store %data, %more : !tt.ptr<i32>
  tt.return
}
"""
WAITS_IN_IR = [
    "%came = tt.atomic_poll acquire, gpu, %flag, %one : !tt.ptr<i32>, i32 -> i1\n cf.br ^take",
    """%seen = tt.atomic_cas acquire, gpu, %flag, %one, %one : (!tt.ptr<i32>, i32, i32) -> i32
    %came = arith.cmpi eq, %seen, %one : i32
    cf.cond_br %came, ^take, ^wait""",
]


def check_ir(wait, programs=2):
    data = np.zeros(1, np.int32)
    Kernel(POLL.replace("WAIT", wait))[programs](np.zeros(1, np.int32), data)
    assert data[0] == 2


def check_all():
    for way in (SWAP, VOLATILE, IN_A_CALL, SWEEP, ONE_AFTER_ANOTHER, UNDER_A_LOCK, COUNTING, PLAIN):
        check_sums(way)
    check_sums(SWAP, 300)
    check_barriers((33, 4), launch_cooperative_grid=True)
    for wait in WAITS_IN_IR:
        check_ir(wait)
    # The first ones are quick, so a worker has taken many ids by the time that one waits.
    flags = np.zeros(100_000, np.int32)
    wait_in_pairs[(flags.size,)](flags, 50_000)
    assert (flags == 1).all()


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_program_may_wait_for_a_later_one(threads):
    run(sys.executable, __file__, TILEWORK_THREADS=threads, PYTHONPATH=":".join(sys.path))


@pytest.mark.parametrize("way", [SWAP, VOLATILE, IN_A_CALL, SWEEP, ONE_AFTER_ANOTHER, UNDER_A_LOCK, WITH_A_LIMIT])
def test_the_sanitizer_lets_it_and_sees_the_order(way):
    assert findings_of(lambda: check_sums(way)) == []


def test_the_sanitizer_runs_a_cooperative_grid():
    assert findings_of(lambda: check_barriers((33, 4), launch_cooperative_grid=True)) == []


def test_a_flag_that_is_read_plainly_orders_nothing():
    assert {finding.kind for finding in findings_of(lambda: check_sums(PLAIN))} == {"race"}


@pytest.mark.parametrize("way", [SWAP, SWEEP, UNDER_A_LOCK])
def test_programs_that_all_wait_are_a_deadlock(way):
    (finding,) = findings_of(lambda: check_sums(way, last=5))
    assert (finding.kind, finding.program) == ("deadlock", (0, 0, 0))
    assert "all 5 programs that are left wait" in finding.message


def test_a_barrier_of_more_programs_than_run_at_once_is_a_deadlock():
    (finding,) = findings_of(lambda: check_barriers((9000,)))
    assert finding.message.endswith("arrivals[0] to change, and 808 programs cannot begin while these 8192 wait")


@pytest.mark.parametrize("wait", WAITS_IN_IR, ids=["poll", "branches"])
def test_waits_that_only_ir_has(wait):
    assert findings_of(lambda: check_ir(wait)) == []
    relaxed = wait.replace("acquire", "relaxed")
    assert {finding.kind for finding in findings_of(lambda: check_ir(relaxed))} == {"race"}
    assert [finding.kind for finding in findings_of(lambda: check_ir(wait, programs=1))] == ["deadlock"]


def test_a_fault_ends_the_programs_that_wait_too():
    flags = np.zeros(8, np.int32)
    compiled = sum_from_the_end.warmup(flags, flags, flags, 0, 0, grid=(1,))
    with pytest.raises(RuntimeError, match=r"illegal memory access .* \(2, 0, 0\)"):
        compiled[(3, 1, 1)](64, flags, flags, SWAP, 2)
    check_sums(SWAP)


READ, WRITE, SET, AWAIT = range(4)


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
            tl.atomic_xchg(flags + place, 1, sem="release")
        elif action == 3:
            while tl.atomic_add(flags + place, 0, sem="acquire") == 0:
                pass


def draw_scripts(generator, programs):
    """Scripts that can run, and whether they race, from the set of accesses that come before each."""
    scripts, known = [[] for _ in range(programs)], [set() for _ in range(programs)]
    accesses, races, previous = [], False, generator.randrange(programs)
    for flag in range(6):
        me = generator.randrange(programs)
        if generator.random() < 0.8:
            scripts[previous].append((SET, flag))
            scripts[me].append((AWAIT, flag))
            known[me] |= known[previous]
        action, place = generator.choice((READ, WRITE)), generator.randrange(2)
        rivals = {i for i, other in enumerate(accesses) if other[1] == place and WRITE in (action, other[0])}
        races |= bool(rivals - known[me])
        known[me].add(len(accesses))
        accesses.append((action, place))
        scripts[me].append((action, place))
        previous = me
    return np.array([script + [(-1, 0)] * (18 - len(script)) for script in scripts], np.int32), races


def test_races_between_programs_that_take_turns_are_those_of_a_plain_model():
    generator, verdicts = random.Random(2), []
    for programs, _ in itertools.product((2, 3, 5), range(150)):
        scripts, races = draw_scripts(generator, programs)
        readers = (scripts[..., None, :] == [(READ, 0), (READ, 1)]).all(-1).any(1).sum(0)
        if races and readers.max() > 2:
            continue  # only two are remembered
        verdicts.append(races)
        found = findings_of(lambda s=scripts: follow_script[(len(s),)](s, *np.zeros((3, 8), np.int32), 18))
        assert {finding.kind for finding in found} == ({"race"} if races else set()), scripts.tolist()
    assert 0.25 < np.mean(verdicts) < 0.75


if __name__ == "__main__":
    check_all()
