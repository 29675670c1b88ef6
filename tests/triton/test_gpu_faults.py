"""What the sanitizer finds that a CPU would get right and a GPU would not. An argument chooses a fault or its twin."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from hypothesis import given
from hypothesis import strategies as st
from support.triton_findings import findings_of, summary


def kinds_and_tags(kernel, *arguments, **keywords):
    return [row[:-2] for row in summary(findings_of(kernel, (1,), *arguments, **keywords))]


@triton.jit(do_not_specialize=["case"])
def exchange(x, out, case):
    at = tl.arange(0, 128)
    if case == 3:
        turned = tl.load(x + 127 - at)  # turned
        tl.store(x + at, turned + tl.load(x + at))  # in place
    else:
        tl.store(x + at, at)  # write
        if case == 1:
            tl.debug_barrier()
        tl.store(out + at, tl.load(x + tl.where(case == 2, at, 127 - at)))  # read


@pytest.mark.parametrize(("case", "tags"), [(0, ("read", "write")), (1, None), (2, None), (3, ("in place", "turned"))])
def test_lanes_of_one_program_need_a_barrier_between_them(case, tags):
    found = kinds_and_tags(exchange, np.ones(128, np.int32), np.zeros(128, np.int32), case)
    assert found == ([("missing-barrier", *tags)] if tags else [])


def test_one_warp_needs_no_barrier():
    assert kinds_and_tags(exchange, np.ones(128, np.int32), np.zeros(128, np.int32), 0, num_warps=1) == []


@triton.jit
def scatter(out, places, values):
    at = tl.arange(0, 8)
    tl.store(out + tl.load(places + at), tl.load(values + at))  # scatter


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(1, 2)), min_size=8, max_size=8))
def test_one_store_may_repeat_an_address_only_with_one_value(pairs):
    places, values = np.array(pairs, np.int32).T.copy()
    is_ambiguous = len(set(pairs)) != len(set(places))
    assert kinds_and_tags(scatter, np.zeros(16, np.int32), places, values) == [("race", "scatter")] * is_ambiguous


@triton.jit(do_not_specialize=["start", "n", "kept", "case"])
def copy(out, x, start, n, kept, case):
    at = tl.arange(0, 16)
    values = tl.load(x + start + at, at < n, other=0)  # load
    if case == 0:
        tl.store(out + at, tl.where(at < kept, values, 0))  # store
    elif case == 1:
        tl.store(out + at, values * (at < kept))  # product
    else:
        tl.atomic_add(out + at, 1)  # add


@given(st.data())
def test_a_view_holds_its_own_elements_and_no_others(data):
    whole = np.arange(120, dtype=np.float32).reshape(4, 5, 6)
    view = whole[tuple(data.draw(st.slices(side)) for side in whole.shape)]
    if view.size:
        start, n, first = data.draw(st.integers(0, 20)), data.draw(st.integers(1, 3)), int(view.flat[0])
        is_inside = set(range(first + start, first + start + n)) <= set(view.flat)
        found = kinds_and_tags(copy, np.zeros(16, np.float32), view, start, n, 16, 0)
        assert found == ([] if is_inside else [("out-of-bounds", "load")])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int32, torch.uint8], ids=str)
def test_memory_from_torch_empty_is_found_where_it_reaches_a_result(dtype):
    def found(written, kept, case):
        def launch(out):
            x = torch.empty(16, dtype=dtype)
            x[:written] = 1
            copy[(1,)](out, x, 0, 16, kept, case)

        return kinds_and_tags({(1,): launch}, torch.zeros(16))

    assert found(8, 9, 0) == [("uninitialized-read", "load", "store")]
    assert found(8, 8, 0) == found(16, 16, 0) == []
    # Such memory may hold a NaN, which a zero does not cancel.
    assert found(8, 8, 1) == [("uninitialized-read", "load", "product")] * dtype.is_floating_point


def test_an_atomic_must_not_add_to_memory_from_torch_empty():
    def launch(make):
        copy[(1,)](make(16), torch.zeros(16), 0, 16, 16, 2)

    assert kinds_and_tags({(1,): launch}, torch.empty) == [("uninitialized-read", "add")]
    assert kinds_and_tags({(1,): launch}, torch.zeros) == []


@triton.jit(do_not_specialize=["n", "kept", "case"])
def compute(out, x, n, kept, case):
    at = tl.arange(0, 8)
    if case == 0:
        values = 100 // (at - n)  # divide
    elif case == 1:
        values = at % n  # divide all
    elif case == 2:
        values = (at * 20.0 + n).to(tl.int8).to(tl.int32)  # cast
    elif case == 3:
        values = tl.gather(tl.load(x + at), at + n, 0)  # gather
    elif case == 4:
        values = tl.multiple_of(n * 2, 8) + at  # scalar hint
    elif case == 5:
        values = tl.multiple_of(n * 4 + at, 8)  # tile hint
    else:
        tl.assume(n > 2)  # assume
        values = at
    tl.store(out + at, values, at < kept)  # store


@pytest.mark.parametrize(
    ("case", "bad", "good", "finding"),
    [
        (0, (5, 6), (5, 5), ("undefined-value", "divide", "store")),
        (1, (0, 1), (0, 0), ("undefined-value", "divide all", "store")),
        (2, (8, 7), (7, 7), ("undefined-value", "cast", "store")),
        (2, (-129, 8), (-128, 8), ("undefined-value", "cast", "store")),
        (3, (2, 7), (2, 6), ("out-of-bounds", "gather", "store")),
        (4, (6, 8), (12, 8), ("false-hint", "scalar hint")),
        (5, (3, 8), (2, 8), ("false-hint", "tile hint")),
        (6, (2, 8), (3, 8), ("false-hint", "assume")),
    ],
)
def test_undefined_values_and_false_hints(case, bad, good, finding):
    out, x = np.zeros((2, 8), np.int32)
    assert kinds_and_tags(compute, out, x, *bad, case) == [finding]
    assert kinds_and_tags(compute, out, x, *good, case) == []


@triton.jit
def hinted_copy(x, out, skipped):
    at = tl.arange(0, 4)
    tl.store(out + at, tl.load(tl.multiple_of(x + skipped + at, 4096)))  # address hint


def test_an_address_hint_does_not_depend_on_where_the_host_put_the_tensor():
    x, out = torch.zeros(64), torch.zeros(4)
    assert kinds_and_tags(hinted_copy, x[4:], out, 0) == []
    assert kinds_and_tags(hinted_copy, x, out, 2) == [("false-hint", "address hint")]


@triton.jit
def variance(x, out, n):
    at = tl.arange(0, 8)
    mean = tl.sum(tl.load(x + at, at < n)) / n
    centred = tl.load(x + at, at < n, eviction_policy="evict_first") - mean  # second pass
    tl.store(out, tl.sum(centred * centred) / n)  # variance


def test_the_load_whose_zeros_do_harm_is_blamed():
    found = kinds_and_tags(variance, torch.arange(5.0), torch.zeros(1), 5)
    assert found == [("masked-lane", "second pass", "variance")]
