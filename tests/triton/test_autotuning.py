"""How a configuration is chosen with no GPU, and what the sanitizer finds in the choice."""

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

import tilework

BLOCKS = [triton.Config({"BLOCK": block}) for block in (32, 64)]


@triton.jit(do_not_specialize=["n"])
def add_to(out, x, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + 1, at < n)


@triton.jit
def sum_blocks(out, x, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + tl.program_id(0), tl.sum(tl.load(x + at)))


def covering(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


def findings_of(kernel, grid, out, x, **options):
    try:
        with tilework.check():
            triton.autotune(BLOCKS, key=[], **options)(kernel)[grid](out, x, len(x))
    except tilework.CheckError as error:
        return error.findings
    return []


@pytest.mark.parametrize(("blocks", "most"), [((32,), 1), ((32, 64), 9)])
def test_configurations_that_differ_only_for_a_gpu_count_as_one(blocks, most):
    configs = [triton.Config({"BLOCK": block}, num_stages=stages) for block in blocks for stages in (1, 2, 3)]
    launches, out = [], np.zeros(100, np.float32)
    triton.autotune(configs, key=[])(add_to)[lambda meta: launches.append(1) or covering(meta)](out, out.copy(), 100)
    assert len(blocks) <= len(launches) <= most
    assert out.tolist() == [1] * 100


def test_an_argument_that_is_changed_in_place_must_be_restored():
    x = torch.zeros(100)
    (found,) = findings_of(add_to, covering, x, x)
    assert (found.kind, found.file, found.kernel) == ("unstable-result", __file__, "add_to")
    assert found.message.startswith("out of add_to is changed in place")
    assert x.tolist() == [1] * 100
    assert findings_of(add_to, covering, x, x, restore_value=["out"]) == []
    assert x.tolist() == [2] * 100


def test_results_that_depend_on_the_configuration():
    x = np.arange(128, dtype=np.float32)
    (found,) = findings_of(add_to, (2,), np.zeros_like(x), x)
    assert found.message.endswith("element 64 of its storage is 0 or 65")
    assert findings_of(add_to, covering, np.zeros_like(x), x) == []
    assert findings_of(sum_blocks, covering, np.zeros(4, np.float32), x) == []
