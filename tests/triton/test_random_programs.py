"""Properties of the printer, the passes and the emitter, on seeded random kernels."""

import numpy as np
import pytest
from support.random_ttir import MEMORY, RESULTS, random_kernel
from support.ttir import opt

import tilework
from tilework.triton import Kernel

PIPELINE = [
    "-inline",
    "-triton-combine",
    "-canonicalize",
    "-triton-reorder-broadcast",
    "-cse",
    "-triton-licm",
    "-symbol-dce",
]
MANY_KERNELS = "\n// -----\n".join(random_kernel(seed, 300) for seed in range(20))


def results_of(text, fast_path=True):
    kernel, results = Kernel(text, fast_path=fast_path), []
    for n in (-1, 0, 1, 3, 16):
        generator = np.random.default_rng(n + 1)
        integers = generator.integers(-20, 60, MEMORY, dtype=np.int32)
        memory = [integers, generator.normal(0, 9, MEMORY).astype(np.float32)]
        memory += [np.zeros(RESULTS, np.int64), np.zeros(RESULTS, np.float64)]
        kernel[1](*memory, n)
        results += memory
    return results


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 12))])
def test_passes_and_the_fast_path_keep_results(seed):
    text = random_kernel(seed, 500)
    optimised = opt(text, *PIPELINE)
    assert optimised.count("\n") < 0.8 * text.count("\n")
    expected = results_of(text, fast_path=False)
    assert len(np.unique(np.concatenate(expected[-2:]))) > 3
    np.testing.assert_equal(results_of(text), expected, "the fast path")
    np.testing.assert_equal(results_of(optimised), expected, "the passes")


@pytest.mark.parametrize("seed", [12, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(13, 18))])
def test_the_sanitizer_finds_nothing_and_keeps_results(seed):
    text = random_kernel(seed, 300, is_portable=True)
    with tilework.check():
        checked = results_of(text)
    np.testing.assert_equal(checked, results_of(text))


@pytest.mark.parametrize("flags", [[], *([flag] for flag in PIPELINE), PIPELINE], ids=" ".join)
def test_what_is_printed_verifies_and_reads_back_the_same(flags):
    printed = opt(MANY_KERNELS, "-split-input-file", *flags)
    assert printed.count("@kernel") == 20
    assert opt(printed, "-split-input-file") == printed


def test_the_generic_form_loses_nothing():
    generic = opt(MANY_KERNELS, "-split-input-file", "-mlir-print-op-generic")
    assert '"scf.for"' in generic
    assert opt(generic, "-split-input-file") == opt(MANY_KERNELS, "-split-input-file")


def test_canonicalizing_twice_changes_nothing_more():
    once = opt(MANY_KERNELS, "-split-input-file", "-canonicalize")
    assert opt(once, "-split-input-file", "-canonicalize") == once
